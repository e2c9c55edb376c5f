/*
 * Prints the callgrind format. Viewers take a function's inclusive cost to be the sum of the calls
 * to it, so each stack must enter each of its functions once: the command calls the outermost one,
 * and a recursive call is left out.
 */
#include "common/os/alloc.h"
#include "common/profile/model.h"
#include "lib/base/escape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define OWN_COST UINT32_MAX

/* A line of costs. Functions are the profile's, and after them one for each text as a command. */
typedef struct cost_line {
    uint64_t address;
    uint32_t function;
    uint32_t callee; /* or OWN_COST */
    uint64_t column;
} cost_line;

typedef struct callgrind {
    const profile *p;
    profile_view view;
    pfz_buf *out;
    size_t *columns;    /* for each event */
    intern_table lines; /* cost_line to profile_cost */
    intern_table names; /* those that were printed, with their kind */
} callgrind;

static void add_line(callgrind *c, cost_line line, profile_cost cost)
{
    cost_add(intern_value_of(&c->lines, &line, sizeof line), cost);
}

static void add_stacks(callgrind *c)
{
    const profile *p = c->p;
    uint32_t *last_seen_in = xcalloc(p->functions.count, sizeof *last_seen_in);
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = intern_key(&p->stacks, i);
        if (!c->view.events[calls->event])
            continue;
        cost_line line = {.function = p->functions.count + calls->command,
                          .column = c->columns[calls->event]};
        for (size_t depth = stack_depth(p, i); depth--;) {
            const frame_name *named = intern_value(&p->frames, calls->frames[depth]);
            line.callee = named->function;
            if (last_seen_in[line.callee] != i + 1)
                add_line(c, line, stack_cost(p, i));
            last_seen_in[line.callee] = i + 1;
            line.function = named->function;
            line.address = named->address;
        }
        line.callee = OWN_COST;
        add_line(c, line, stack_cost(p, i));
    }
    free(last_seen_in);
}

static void print_text(pfz_buf *out, const char *text)
{
    pfz_buf_printable(out, text, strlen(text));
}

/* A column's name is one word, which starts with a letter and is unlike the others. */
static const char *column_name(intern_table *taken, const char *event)
{
    char *word = xprintf("%s%s", isalpha((unsigned char)*event) ? "" : "e", event);
    for (char *at = word; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    uint32_t number = taken->count;
    for (uint32_t suffix = number + 1; intern_text(taken, word) != number; suffix++) {
        char *longer = xprintf("%s_%" PRIu32, word, suffix);
        free(word);
        word = longer;
    }
    free(word);
    return intern_key(taken, number);
}

static void print_header(callgrind *c)
{
    const pfz_strings *command = &pfz_reader_features(c->p->reader)->command_line;
    pfz_buf_puts(c->out, "# callgrind format\nversion: 1\ncreator: perfuzz\ncmd:");
    for (size_t i = 0; i < command->count; i++) {
        pfz_buf_putc(c->out, ' ');
        print_text(c->out, command->items[i]);
    }
    pfz_buf_printf(c->out, "%s\ndesc: Cost: %s\npositions: instr line\n",
                   command->count ? "" : " (not recorded)",
                   c->view.by_samples ? "samples" : "sum of periods");

    intern_table names = {0};
    pfz_buf summary = {0};
    const pfz_event *event;
    for (size_t i = 0; (event = pfz_reader_event(c->p->reader, i)); i++) {
        if (!c->view.events[i])
            continue;
        c->columns[i] = names.count;
        pfz_buf_printf(c->out, "event: %s : ", column_name(&names, event->name));
        print_text(c->out, event->name);
        pfz_buf_putc(c->out, '\n');
        pfz_buf_printf(&summary, " %" PRIu64, cost_in(c->view, profile_total(c->p, i)));
    }
    pfz_buf_puts(c->out, "events:");
    for (uint32_t i = 0; i < names.count; i++)
        pfz_buf_printf(c->out, " %s", (const char *)intern_key(&names, i));
    pfz_buf_printf(c->out, "\nsummary:%s\n", pfz_buf_string(&summary));
    pfz_buf_free(&summary);
    intern_free(&names);
}

/* Prints "KEY=(NUMBER)". True the first time, when the name has to follow. */
static bool print_reference(callgrind *c, const char *key, uint32_t kind, uint32_t number)
{
    uint32_t known = c->names.count, name[] = {kind, number};
    uint32_t id = intern(&c->names, name, sizeof name);
    pfz_buf_printf(c->out, "%s=(%" PRIu32 ")%s", key, id + 1, id == known ? " " : "");
    return id == known;
}

static void print_function(callgrind *c, uint32_t number, bool is_callee)
{
    enum {
        OBJECT,
        SOURCE,
        FUNCTION
    };
    const profile *p = c->p;
    bool is_command = number >= p->functions.count;
    function named = is_command ? (function){UINT32_MAX, number - p->functions.count}
                                : *(const function *)intern_key(&p->functions, number);
    const char *path = is_command ? "[command]" : text_of(p, named.path);
    const char *name = text_of(p, named.name);

    if (print_reference(c, is_callee ? "cob" : "ob", OBJECT, named.path))
        print_text(c->out, path);
    pfz_buf_putc(c->out, '\n');
    /*
     * callgrind_annotate tells functions apart by source file alone, so the object stands in for
     * it. The brackets keep viewers from opening the binary as text.
     */
    if (print_reference(c, is_callee ? "cfi" : "fl", SOURCE, named.path)) {
        pfz_buf_puts(c->out, *path == '[' ? "" : "[");
        print_text(c->out, path);
        pfz_buf_puts(c->out, *path == '[' ? "" : "]");
    }
    pfz_buf_putc(c->out, '\n');
    if (print_reference(c, is_callee ? "cfn" : "fn", FUNCTION, number))
        print_text(c->out, name[strspn(name, " ")] ? name : "[unknown]");
    pfz_buf_putc(c->out, '\n');
}

static int compare_lines(const intern_table *lines, uint32_t a, uint32_t b)
{
    const cost_line *left = intern_key(lines, a), *right = intern_key(lines, b);
    if (left->function != right->function)
        return left->function < right->function ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return (a > b) - (a < b);
}

static void print_lines(callgrind *c)
{
    uint32_t *order = intern_sorted(&c->lines, compare_lines);
    const cost_line *previous = NULL;
    for (uint32_t i = 0; i < c->lines.count; i++) {
        const cost_line *line = intern_key(&c->lines, order[i]);
        const profile_cost *cost = intern_value(&c->lines, order[i]);
        if (!previous || previous->function != line->function) {
            pfz_buf_putc(c->out, '\n');
            print_function(c, line->function, false);
        }
        previous = line;
        if (line->callee != OWN_COST) {
            print_function(c, line->callee, true);
            pfz_buf_printf(c->out, "calls=%" PRIu64 " 0 0\n", cost->samples);
        }
        pfz_buf_hex(c->out, line->address);
        /* The source line, which is unknown, and the columns of earlier events. */
        for (size_t zeros = 0; zeros <= line->column; zeros++)
            pfz_buf_puts(c->out, " 0");
        pfz_buf_printf(c->out, " %" PRIu64 "\n", cost_in(c->view, *cost));
    }
    free(order);
}

void profile_print_callgrind(const profile *p, profile_view view, pfz_buf *out)
{
    callgrind c = {p, view, out, .lines = {.value_size = sizeof(profile_cost)}};
    c.columns = xcalloc(pfz_reader_event_count(p->reader), sizeof *c.columns);
    print_header(&c);
    add_stacks(&c);
    print_lines(&c);
    free(c.columns);
    intern_free(&c.lines);
    intern_free(&c.names);
}
