/* Prints one stack a line: folded for flame graphs, or as JSON. */
#include "common/os/alloc.h"
#include "common/profile/model.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"

#include <stdlib.h>
#include <string.h>

static const function *function_at(const profile *p, uint32_t frame_number)
{
    const frame_name *named = intern_value(&p->frames, frame_number);
    return intern_key(&p->functions, named->function);
}

/* The format has no escape for its separator, so a name's semicolons become colons. */
static void append_folded_name(pfz_buf *line, const char *name)
{
    size_t start = line->size;
    pfz_buf_printable(line, name, strlen(name));
    for (size_t i = start; i < line->size; i++)
        if (line->data[i] == ';')
            line->data[i] = ':';
}

static int compare_lines(const intern_table *lines, uint32_t a, uint32_t b)
{
    return strcmp(intern_key(lines, a), intern_key(lines, b));
}

void profile_print_folded(const profile *p, profile_view view, pfz_buf *out)
{
    intern_table lines = {.value_size = sizeof(profile_cost)};
    pfz_buf line = {0};
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = intern_key(&p->stacks, i);
        if (!view.events[calls->event])
            continue;
        const char *command = text_of(p, calls->command);
        pfz_buf_truncate(&line, 0);
        append_folded_name(&line, *command ? command : "[unknown]");
        for (size_t depth = stack_depth(p, i); depth--;) {
            pfz_buf_putc(&line, ';');
            append_folded_name(&line, text_of(p, function_at(p, calls->frames[depth])->name));
        }
        if (line.failed)
            out_of_memory();
        cost_add(intern_value_of(&lines, line.data, line.size), stack_cost(p, i));
    }
    uint32_t *order = intern_sorted(&lines, compare_lines);
    for (uint32_t i = 0; i < lines.count; i++) {
        pfz_buf_puts(out, intern_key(&lines, order[i]));
        pfz_buf_putc(out, ' ');
        pfz_buf_decimal(out, cost_in(view, *(profile_cost *)intern_value(&lines, order[i])));
        pfz_buf_putc(out, '\n');
    }
    free(order);
    pfz_buf_free(&line);
    intern_free(&lines);
}

static void print_json_frame(const profile *p, uint32_t number, pfz_json *json)
{
    const frame *at = intern_key(&p->frames, number);
    const object *holder = intern_key(&p->objects, at->object);
    const function *named = function_at(p, number);
    pfz_json_begin_object(json, NULL);
    pfz_json_string(json, "function", text_of(p, named->name));
    pfz_json_string(json, "object", text_of(p, named->path));
    pfz_json_hex(json, "offset", offset_in(holder, at));
    pfz_json_end_object(json);
}

void profile_print_json(const profile *p, profile_view view, pfz_buf *out)
{
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = intern_key(&p->stacks, i);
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
            print_json_frame(p, calls->frames[depth], &json);
        pfz_json_end_array(&json);
        pfz_json_end_object(&json);
        pfz_buf_putc(out, '\n');
    }
}
