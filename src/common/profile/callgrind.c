/*
 * Prints the callgrind format. Viewers take a function's inclusive cost to be the sum of the calls
 * to it, so each stack must enter each of its functions once: the command calls the outermost one,
 * and a recursive call is left out.
 */
#include "common/profile/model.h"
#include "lib/base/escape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define OWN_COST UINT32_MAX

enum {
    /* A line has a number for each column up to its own. So past what viewers show, events go in
     * parts. */
    MOST_COLUMNS = 200,
    COLUMNS_OF_A_PART = 16,
};

/* A cost. Functions are the profile's, and after them one for each text as a command. */
typedef struct cost_key {
    uint32_t part;
    uint32_t function;
    uint64_t address;
    uint32_t callee; /* or OWN_COST */
    uint32_t column;
} cost_key;

typedef struct cost_value {
    profile_cost cost;
    const activation *at; /* NULL in a command */
} cost_value;

typedef struct callgrind {
    const profile *p;
    profile_view view;
    pfz_buf *out;
    uint32_t *events; /* by column */
    size_t column_count, part_size;
    pfz_intern_table costs;
    pfz_intern_table names;        /* those that were printed, with their kind */
    pfz_intern_table column_names; /* those that are taken */
    const char *file;              /* of the lines that are being printed */
} callgrind;

static void add_cost(callgrind *c, cost_key key, const activation *at, profile_cost cost)
{
    cost_value *value = intern(&c->costs, &key, sizeof key)->value;
    cost_add(&value->cost, cost);
    value->at = at;
}

static void add_stacks(callgrind *c, const uint32_t *columns)
{
    const profile *p = c->p;
    uint32_t *last_seen_in = xcalloc(p->functions.count, sizeof *last_seen_in);
    for (uint32_t i = 0; i < p->stacks.count; i++) {
        const stack *calls = stack_at(p, i);
        if (!c->view.events[calls->event])
            continue;
        uint32_t column = columns[calls->event];
        cost_key key = {(uint32_t)(column / c->part_size), p->functions.count + calls->command,
                        .column = (uint32_t)(column % c->part_size)};
        const activation *caller = NULL;
        for (size_t depth = stack_depth(p, i); depth--;) {
            const site *at = &p->sites[calls->places[depth]];
            for (size_t inner = at->count; inner--;) {
                const activation *running = &p->activations[at->first + inner];
                key.callee = running->function->number;
                if (last_seen_in[key.callee] != i + 1)
                    add_cost(c, key, caller, stack_cost(p, i));
                last_seen_in[key.callee] = i + 1;
                key.function = key.callee;
                key.address = at->frame.object_address;
                caller = running;
            }
        }
        key.callee = OWN_COST;
        add_cost(c, key, caller, stack_cost(p, i));
    }
    free(last_seen_in);
}

static void print_text(pfz_buf *out, const char *text)
{
    pfz_buf_printable(out, text, strlen(text));
}

/* A column's name is one word, which starts with a letter and is unlike the others. */
static const char *column_name(pfz_intern_table *taken, const char *event)
{
    char *word = xprintf("%s%s", isalpha((unsigned char)*event) ? "" : "e", event);
    for (char *at = word; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    uint32_t number = taken->count;
    for (uint32_t suffix = number + 1; intern_text(taken, word)->number != number; suffix++) {
        char *longer = xprintf("%s_%" PRIu32, word, suffix);
        free(word);
        word = longer;
    }
    free(word);
    return pfz_key_of(taken->entries[number]);
}

static void print_header(callgrind *c)
{
    const pfz_strings *command = &pfz_reader_features(c->p->reader)->command_line;
    pfz_buf_puts(c->out, "# callgrind format\nversion: 1\ncreator: perfuzz\ncmd:");
    for (size_t i = 0; i < command->count; i++) {
        pfz_buf_putc(c->out, ' ');
        print_text(c->out, command->items[i]);
    }
    pfz_buf_printf(c->out, "%s\ndesc: Cost: %s\n", command->count ? "" : " (not recorded)",
                   c->view.by_samples ? "samples" : "sum of periods");
}

static void print_part_header(callgrind *c, size_t part)
{
    size_t first = part * c->part_size, end = PFZ_MIN(first + c->part_size, c->column_count);
    pfz_buf names = {0}, summary = {0};
    if (c->column_count > c->part_size)
        pfz_buf_printf(c->out, "\npart: %zu\n", part + 1);
    pfz_buf_puts(c->out, "positions: instr line\n");
    for (size_t i = first; i < end; i++) {
        const char *event = pfz_reader_event(c->p->reader, c->events[i])->name;
        const char *name = column_name(&c->column_names, event);
        pfz_buf_printf(c->out, "event: %s : ", name);
        print_text(c->out, event);
        pfz_buf_putc(c->out, '\n');
        pfz_buf_printf(&names, " %s", name);
        pfz_buf_printf(&summary, " %" PRIu64, cost_in(c->view, profile_total(c->p, c->events[i])));
    }
    pfz_buf_printf(c->out, "events:%s\nsummary:%s\n", pfz_buf_string(&names),
                   pfz_buf_string(&summary));
    pfz_buf_free(&names);
    pfz_buf_free(&summary);
}

typedef enum name_kind {
    OBJECT,
    SOURCE,
    OBJECT_AS_SOURCE,
    FUNCTION
} name_kind;

/* Prints "KEY=(NUMBER)", and the first time its name. `identity` tells names of a kind apart. */
static void print_name(callgrind *c, const char *key, name_kind kind, uintptr_t identity,
                       const char *name)
{
    const uint64_t which[] = {kind, identity};
    uint32_t known = c->names.count, id = intern(&c->names, which, sizeof which)->number;
    /* The brackets keep viewers from opening the binary as text. */
    bool in_brackets = kind == OBJECT_AS_SOURCE && *name != '[';
    pfz_buf_puts(c->out, key);
    pfz_buf_puts(c->out, "=(");
    pfz_buf_decimal(c->out, id + 1);
    pfz_buf_putc(c->out, ')');
    if (id == known) {
        pfz_buf_puts(c->out, in_brackets ? " [" : " ");
        print_text(c->out, name[strspn(name, " ")] ? name : "[unknown]");
        pfz_buf_puts(c->out, in_brackets ? "]" : "");
    }
    pfz_buf_putc(c->out, '\n');
}

static function function_numbered(const profile *p, uint32_t number)
{
    if (number < p->functions.count)
        return *(const function *)p->functions.entries[number]->value;
    return (function){number, "[command]",
                      .distinct_name = text_of(p, number - p->functions.count)};
}

/* callgrind_annotate tells functions apart by source file alone, so the object stands in for it. */
static void print_file(callgrind *c, const char *key, const function *of, const char *file)
{
    const char *name = file ? file : of->path;
    print_name(c, key, file ? SOURCE : OBJECT_AS_SOURCE, (uintptr_t)name, name);
}

static void print_function(callgrind *c, const function *named, bool is_callee)
{
    print_name(c, is_callee ? "cob" : "ob", OBJECT, (uintptr_t)named->path, named->path);
    /* callgrind_annotate shortens the path of a caller, but not that of a callee. */
    if (!is_callee || !named->file || named->file != c->file)
        print_file(c, is_callee ? "cfi" : "fl", named, named->file);
    print_name(c, is_callee ? "cfn" : "fn", FUNCTION, named->number, named->distinct_name);
}

static const cost_key *key_of(const pfz_interned *entry)
{
    return pfz_key_of(entry);
}

static int compare_costs(const void *left, const void *right)
{
    const cost_key *a = key_of(*(const pfz_interned *const *)left),
                   *b = key_of(*(const pfz_interned *const *)right);
    const uint64_t pairs[][2] = {{a->part, b->part},
                                 {a->function, b->function},
                                 {a->address, b->address},
                                 {a->callee, b->callee},
                                 {a->column, b->column}};
    for (size_t i = 0; i < PFZ_COUNT(pairs); i++) {
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] < pairs[i][1] ? -1 : 1;
    }
    return 0;
}

/* Prints the costs that differ from the first in their column alone, and tells how many. */
static size_t print_line(callgrind *c, const function *own, const pfz_interned **costs, size_t left)
{
    const cost_key *key = key_of(costs[0]);
    const activation *at = ((const cost_value *)costs[0]->value)->at;
    size_t count = 0;
    uint64_t samples = 0;
    for (; count < left && memcmp(key_of(costs[count]), key, offsetof(cost_key, column)) == 0;
         count++)
        samples += ((const cost_value *)costs[count]->value)->cost.samples;
    if (at && at->file && at->file != c->file)
        print_file(c, "fi", own, c->file = at->file);
    if (key->callee != OWN_COST) {
        const function callee = function_numbered(c->p, key->callee);
        print_function(c, &callee, true);
        pfz_buf_printf(c->out, "calls=%" PRIu64 " 0 0\n", samples);
    }
    pfz_buf_hex(c->out, key->address);
    pfz_buf_putc(c->out, ' ');
    pfz_buf_decimal(c->out, at ? at->line : 0);
    for (size_t column = 0, next = 0; next < count; column++) {
        bool has_cost = key_of(costs[next])->column == column;
        pfz_buf_putc(c->out, ' ');
        pfz_buf_decimal(
            c->out,
            has_cost ? cost_in(c->view, ((const cost_value *)costs[next++]->value)->cost) : 0);
    }
    pfz_buf_putc(c->out, '\n');
    return count;
}

static void print_parts(callgrind *c)
{
    const pfz_interned **order = sorted_entries(&c->costs, compare_costs);
    size_t next = 0, count = c->costs.count;
    for (size_t part = 0; part == 0 || part * c->part_size < c->column_count; part++) {
        function own = {OWN_COST};
        print_part_header(c, part);
        while (next < count && key_of(order[next])->part == part) {
            if (own.number != key_of(order[next])->function) {
                own = function_numbered(c->p, key_of(order[next])->function);
                c->file = own.file;
                pfz_buf_putc(c->out, '\n');
                print_function(c, &own, false);
            }
            next += print_line(c, &own, order + next, count - next);
        }
    }
    free(order);
}

void profile_print_callgrind(const profile *p, profile_view view, pfz_buf *out)
{
    size_t event_count = pfz_reader_event_count(p->reader);
    uint32_t *columns = xcalloc(event_count, sizeof *columns);
    callgrind c = {p, view, out, xcalloc(event_count, sizeof *c.events),
                   .costs = {sizeof(cost_value)}};
    for (uint32_t i = 0; i < event_count; i++) {
        columns[i] = (uint32_t)c.column_count;
        if (view.events[i])
            c.events[c.column_count++] = i;
    }
    c.part_size = c.column_count > MOST_COLUMNS ? COLUMNS_OF_A_PART : MOST_COLUMNS;
    add_stacks(&c, columns);
    print_header(&c);
    print_parts(&c);
    free(columns);
    free(c.events);
    pfz_intern_free(&c.costs);
    pfz_intern_free(&c.names);
    pfz_intern_free(&c.column_names);
}
