#include "kernel/triage/interleaving.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PERF_FOLDER "kernel/events/"

enum {
    COLUMN = 44,
    CONTEXT_LINES = 3,
    MOST_SOURCE_BYTES = 16 << 20
};

/* Whatever another build has added to either name. */
static bool is_same_function(const char *a, const char *b)
{
    size_t stem = strcspn(a, ".");
    return stem == strcspn(b, ".") && strncmp(a, b, stem) == 0;
}

static void take_places(const queue_answer *answer, unsigned number, told_side *side)
{
    const char *at = side->hold ? op_text(side->hold, ARG_AT) : NULL;
    const char *in = at ? op_text(side->hold, ARG_IN) : NULL;
    uint64_t calls = 0;
    for (size_t i = 0; i < answer->trace_count && !side->ends_in_hold; i += PLACE_WORDS) {
        seen_place place;
        memcpy(&place, answer->trace + i, sizeof place);
        if (place.side != number)
            continue;
        side->ends_in_hold = at && strcmp(at, watched_functions[place.function].name) == 0 &&
                             (!in || is_same_function(in, place.caller)) &&
                             ++calls == side->hold->arg[ARG_COUNT];
        bool is_new = true;
        for (size_t told = 0; told < side->count; told++)
            is_new &= strcmp(side->places[told].place.caller, place.caller) != 0;
        if (side->ends_in_hold || (is_new && side->count < MOST_TOLD_PLACES - 1))
            side->places[side->count++] = (told_place){place};
    }
}

/* That side is not held, so the finding stays away, and the run gives an answer. */
static void observe_side(replayer *r, const prog *program, schedule at, unsigned number,
                         told_side *side)
{
    prog *calm = prog_clone(program);
    for (unsigned each = side->hold ? number : 0; each < 2 && at.holds[each] != NO_OP; each++)
        calm->ops[at.holds[each]].arg[ARG_COUNT] = 0;
    /* After all of the first, the second may have nothing left to do. */
    if (number && !side->hold) {
        op_clear(&calm->ops[at.first]);
        calm->ops[at.first] = op_make(OP_WORK, calm->ops[at.first].task);
        calm->ops[at.first].async = true;
    }
    outcome result;
    if (replayer_run(r, calm, (job){.trace = TRACE_PLACES}, &result, NULL) == PFZ_OK &&
        result.kind == OUTCOME_DONE)
        take_places(result.answer, number, side);
    prog_free(calm);
}

/* addr2line gives each address, and then its lines from the innermost function out. */
static void find_lines(told_side *side, const char *vmlinux)
{
    char *words[MOST_TOLD_PLACES + 4] = {xstrdup("addr2line"), xstrdup("-ai"),
                                         xprintf("--exe=%s", vmlinux)};
    for (size_t i = 0; i < side->count; i++)
        words[3 + i] =
            xprintf("%s+%#" PRIx32, side->places[i].place.caller, side->places[i].place.offset - 1);
    pfz_buf text = {0};
    process_capture(words, &text, NULL);
    pfz_lines lines = {pfz_span_of_buf(&text)};
    size_t count = 0;
    for (pfz_span line, file, number; pfz_lines_next(&lines, &line);) {
        count += pfz_span_consume(&line, "0x");
        told_place *told = count && count <= side->count ? &side->places[count - 1] : NULL;
        if (told && !told->file && pfz_span_has(line, PERF_FOLDER) &&
            pfz_span_cut(&line, ':', &file) && pfz_span_next_word(&line, &number) &&
            pfz_parse_uint(number, &told->line) && told->line)
            told->file = xspandup(file);
    }
    pfz_buf_free(&text);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
}

interleaving interleaving_observe(replayer *r, const prog *program, const char *vmlinux)
{
    schedule at = prog_schedule(program);
    interleaving race = {0};
    for (unsigned number = 0; number < 2 && at.first != NO_OP; number++) {
        told_side *side = &race.sides[number];
        side->step = &program->ops[at.first + number];
        side->hold = at.holds[number] == NO_OP ? NULL : &program->ops[at.holds[number]];
        observe_side(r, program, at, number, side);
        if (vmlinux && side->count)
            find_lines(side, vmlinux);
    }
    return race;
}

void interleaving_clear(interleaving *race)
{
    for (told_side *side = race->sides; side < race->sides + 2; side++) {
        while (side->count)
            free(side->places[--side->count].file);
    }
}

/* It takes over the text. */
static void print_row(unsigned column, char *text, pfz_buf *out)
{
    pfz_buf_printf(out, "  %*s", (int)(column * COLUMN), "");
    pfz_buf_printable(out, text, strlen(text));
    pfz_buf_putc(out, '\n');
    free(text);
}

static void print_line(const told_place *told, unsigned column, pfz_buf *out)
{
    if (told->file)
        print_row(column, xprintf("    %s:%" PRIu64, strstr(told->file, PERF_FOLDER), told->line),
                  out);
}

static bool is_held(const told_side *side)
{
    return side->hold && op_text(side->hold, ARG_AT);
}

static void print_side(const told_side *side, unsigned column, pfz_buf *out)
{
    op plain = *side->step;
    pfz_buf text = {0};
    plain.attr = NULL;
    op_print(&plain, &text);
    print_row(column, xstrdup(strchr(strchr(text.data, ' ') + 1, ' ') + 1), out);
    pfz_buf_free(&text);
    for (size_t i = 0; i < side->count - side->ends_in_hold; i++) {
        print_row(column, xprintf("  %s", side->places[i].place.caller), out);
        print_line(&side->places[i], column, out);
    }
    if (!is_held(side))
        return;
    const char *in = op_text(side->hold, ARG_IN);
    print_row(column, xprintf("  %s", in ? in : "any function"), out);
    if (side->ends_in_hold)
        print_line(&side->places[side->count - 1], column, out);
    print_row(column,
              xprintf("    waits at call %" PRIu64 " of %s", side->hold->arg[ARG_COUNT],
                      op_text(side->hold, ARG_AT)),
              out);
}

void interleaving_print(const interleaving *race, pfz_buf *out)
{
    if (!race->sides[0].step || !is_held(&race->sides[0]))
        return;
    pfz_buf_printf(out, "\nIt is a race, in this order:\n\n  t%-*ut%u\n", COLUMN - 1,
                   race->sides[0].step->task, race->sides[1].step->task);
    print_side(&race->sides[0], 0, out);
    print_side(&race->sides[1], 1, out);
    for (unsigned column = 0; column < 2; column++) {
        if (is_held(&race->sides[column]))
            print_row(column, xstrdup("    goes on"), out);
    }
}

typedef struct source {
    pfz_buf text;
    pfz_span *lines;
    size_t count;
} source;

static void print_insertion(const source *file, const char *path, size_t before, pfz_span indent,
                            const char *text, pfz_buf *out)
{
    size_t first = before - PFZ_MIN(before, CONTEXT_LINES);
    size_t end = PFZ_MIN(before + CONTEXT_LINES, file->count);
    pfz_buf_printf(out, "--- a/%s\n+++ b/%s\n@@ -%zu,%zu +%zu,%zu @@\n", path, path, first + 1,
                   end - first, first + 1, end - first + 1);
    for (size_t i = first; i < end; i++) {
        if (i == before)
            pfz_buf_printf(out, "+%.*s%s\n", (int)indent.size, indent.data, text);
        pfz_buf_printf(out, " %.*s\n", (int)file->lines[i].size, file->lines[i].data);
    }
}

/* So a statement may follow. */
static bool ends_statement(pfz_span line)
{
    line = pfz_span_trim(line);
    return !line.size || strchr(";{}:/", line.data[line.size - 1]);
}

/* If not, the file has changed since the kernel was built. */
static bool has_call(pfz_span line, const told_place *told)
{
    const char *function = watched_functions[told->place.function].name;
    return pfz_span_has(line, function + (*function == '_')) || pfz_span_has(line, "guard(");
}

static bool print_delay(const told_place *told, const char *delay, bool includes, pfz_buf *out)
{
    source file = {0};
    file_read(told->file, MOST_SOURCE_BYTES, &file.text, NULL);
    size_t include = SIZE_MAX;
    for (pfz_span rest = pfz_span_of_buf(&file.text), line; rest.size;) {
        pfz_span_cut(&rest, '\n', &line);
        *XPUSH(file.lines, file.count) = line;
        if (include == SIZE_MAX && pfz_span_consume(&line, "#include "))
            include = file.count - 1;
    }
    bool is_there = told->line <= file.count && include != SIZE_MAX &&
                    has_call(file.lines[told->line - 1], told);
    if (is_there) {
        const char *path = strstr(told->file, PERF_FOLDER);
        size_t start = (size_t)told->line - 1;
        while (start && !ends_statement(file.lines[start - 1]))
            start--;
        pfz_span indent = {file.lines[start].data, strspn(file.lines[start].data, " \t")};
        print_insertion(&file, path, start, indent, delay, out);
        if (includes)
            print_insertion(&file, path, include, pfz_span_of(""), "#include <linux/delay.h>", out);
    }
    free(file.lines);
    pfz_buf_free(&file.text);
    return is_there;
}

bool interleaving_print_patch(const interleaving *race, pfz_buf *out)
{
    /* The second side has to outwait the first. */
    static const char *const delays[] = {"mdelay(10);", "mdelay(30);"};
    const char *previous = "";
    pfz_buf_puts(out, "Widens the window of a race, to test for it. It is no fix.\n\n");
    for (size_t number = 0; number < 2 && is_held(&race->sides[number]); number++) {
        const told_side *side = &race->sides[number];
        const told_place *told = side->ends_in_hold ? &side->places[side->count - 1] : NULL;
        if (!told || !told->file ||
            !print_delay(told, delays[number], strcmp(previous, told->file) != 0, out))
            return false;
        previous = told->file;
    }
    return *previous;
}
