/* Prints one stack a line: folded for flame graphs, or as JSON. */
#include "common/profile/model.h"
#include "lib/base/escape.h"
#include "lib/base/io.h"
#include "lib/base/json.h"

#include <inttypes.h>
#include <stdlib.h>

/* The format has no escape for its separator, so a name's semicolons become colons. */
static void append_folded_name(pfz_buf *line, const char *name)
{
    size_t start = line->size;
    pfz_buf_printable(line, name, strlen(name));
    for (size_t i = start; i < line->size; i++)
        if (line->data[i] == ';')
            line->data[i] = ':';
}

/* The text of each place, with a separator before each frame. */
static const pfz_interned **fold_sites(const profile *p, pfz_intern_table *texts)
{
    const pfz_interned **folded = xcalloc(p->site_count, sizeof(void *));
    pfz_buf text = {0};
    for (size_t i = 0; i < p->site_count; i++) {
        pfz_buf_truncate(&text, 0);
        for (size_t depth = p->sites[i].count; depth--;) {
            const activation *running = &p->activations[p->sites[i].first + depth];
            pfz_buf_putc(&text, ';');
            append_folded_name(&text, running->function->name);
            if (running->file) {
                pfz_buf_puts(&text, " (");
                append_folded_name(&text, pfz_file_name(running->file));
                pfz_buf_printf(&text, ":%" PRIu32 ")", running->line);
            }
        }
        if (text.failed)
            out_of_memory();
        folded[i] = intern(texts, pfz_buf_string(&text), text.size);
    }
    pfz_buf_free(&text);
    return folded;
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(pfz_key_of(*(const pfz_interned *const *)left),
                  pfz_key_of(*(const pfz_interned *const *)right));
}

void profile_print_folded(const profile *p, profile_view view, pfz_buf *out)
{
    pfz_intern_table texts = {0}, lines = {sizeof(profile_cost)};
    const pfz_interned **folded = fold_sites(p, &texts);
    pfz_buf line = {0};
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = stack_at(p, i);
        if (!view.events[calls->event])
            continue;
        const char *command = text_of(p, calls->command);
        pfz_buf_truncate(&line, 0);
        append_folded_name(&line, *command ? command : "[unknown]");
        for (size_t depth = stack_depth(p, i); depth--;)
            pfz_buf_append(&line, folded[calls->places[depth]]->key,
                           folded[calls->places[depth]]->key_size);
        if (line.failed)
            out_of_memory();
        cost_add(intern(&lines, line.data, line.size)->value, stack_cost(p, i));
    }
    const pfz_interned **order = sorted_entries(&lines, compare_lines);
    for (uint32_t i = 0; i < lines.count; i++) {
        pfz_buf_append(out, order[i]->key, order[i]->key_size);
        pfz_buf_putc(out, ' ');
        pfz_buf_decimal(out, cost_in(view, *(const profile_cost *)order[i]->value));
        pfz_buf_putc(out, '\n');
    }
    free(order);
    free(folded);
    pfz_buf_free(&line);
    pfz_intern_free(&lines);
    pfz_intern_free(&texts);
}

static void print_json_frames(const profile *p, const site *at, pfz_json *json)
{
    for (size_t i = 0; i < at->count; i++) {
        const activation *running = &p->activations[at->first + i];
        pfz_json_begin_object(json, NULL);
        pfz_json_string(json, "function", running->function->name);
        pfz_json_string(json, "object", running->function->path);
        pfz_json_hex(json, "offset", at->frame.offset);
        if (running->file) {
            pfz_json_string(json, "file", running->file);
            pfz_json_uint(json, "line", running->line);
        }
        if (running->is_inlined)
            pfz_json_bool(json, "inlined", true);
        pfz_json_end_object(json);
    }
}

void profile_print_json(const profile *p, profile_view view, pfz_buf *out)
{
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = stack_at(p, i);
        if (!view.events[calls->event])
            continue;
        pfz_json json = {out};
        pfz_json_begin_object(&json, NULL);
        pfz_json_string(&json, "event", pfz_reader_event(p->reader, calls->event)->name);
        pfz_json_string(&json, "comm", text_of(p, calls->command));
        pfz_json_uint(&json, "samples", stack_cost(p, i).samples);
        pfz_json_uint(&json, "period", stack_cost(p, i).period);
        pfz_json_begin_array(&json, "frames");
        for (size_t depth = 0; depth < stack_depth(p, i); depth++)
            print_json_frames(p, &p->sites[calls->places[depth]], &json);
        pfz_json_end_array(&json);
        pfz_json_end_object(&json);
        pfz_buf_putc(out, '\n');
    }
}
