#include "kernel/check/check.h"

#include "common/os/alloc.h"
#include "kernel/check/checker.h"

#include <stdlib.h>
#include <string.h>

static void check_leaks(checker *c)
{
    int32_t pages = c->seen->leaked_pages;
    if (c->seen->leaks >> LEAK_LOCKED_MEMORY & 1)
        REPORT(c, LEAK_MEMORY, NULL, ("a user's locked memory is not given back"),
               {{QUANTITY_LOCKED_MEMORY, .value = (uint64_t)pages, .is_unknown = pages <= 0},
                EQUALS,
                NUMBER(0)});
    if (c->seen->leaks >> LEAK_BREAKPOINT_SLOTS & 1)
        REPORT(c, LEAK_BREAKPOINTS, NULL, ("a breakpoint's slot is not given back"),
               {UNKNOWN(BREAKPOINT_SLOTS), EQUALS, NUMBER(0)});
    if (c->seen->leaks >> LEAK_PROBES & 1)
        REPORT(c, LEAK_PROBES, NULL, ("a probe outlives its event"),
               {UNKNOWN(PROBES), EQUALS, NUMBER(0)});
    const char *kind = object_kinds[c->seen->leaked_kind % OBJECT_KINDS];
    if (c->seen->leaks >> LEAK_OBJECTS & 1)
        REPORT(c, LEAK_OBJECTS, NULL, ("each run leaves more in %s", kind),
               {SEEN_AT(OBJECTS, kind, c->seen->leaked_objects, 0), EQUALS, NUMBER(0)});
}

static void check_operation(checker *c)
{
    static void (*const checks[OP_LIMIT])(checker * c) = {
        [OP_OPEN] = check_open, [OP_CONSUME] = check_consume, [OP_READ] = check_read,
        [OP_WORK] = check_work, [OP_MMAP] = check_mmap,       [OP_POLL] = check_poll,
    };
    const uint64_t calls = PFZ_BIT(OP_OPEN) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_READ) |
                           PFZ_BIT(OP_POLL) | PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_MMAP);
    op_kind kind = c->step->kind;
    bool is_known = c->m->at < c->m->unknown_from, has_succeeded = c->result.status == 0;
    c->found->predicted[PREDICTED_CALLS].all += c->result.status >= 0 && (calls >> kind & 1);
    c->found->predicted[PREDICTED_COUNTS].all += has_succeeded && kind == OP_READ;
    c->found->predicted[PREDICTED_RINGS].all += has_succeeded && kind == OP_CONSUME;
    if (is_known)
        model_account(c->m, c->result);
    if (c->result.status == STATUS_NOT_RUN)
        check_death(c);
    /* The rules on an attr alone hold whatever the other operations have done. */
    if (c->result.status < 0 || (c->m->fails_next >> c->step->task & 1) ||
        !(is_known || kind == OP_OPEN))
        return;
    if (is_known)
        check_result(c);
    if (checks[kind])
        checks[kind](c);
}

/* The first operation that waits for a task to end. */
static size_t first_end(const prog *program)
{
    for (size_t i = 0; i < program->count; i++) {
        if (program->ops[i].kind == OP_EXIT || program->ops[i].kind == OP_KILL)
            return i;
    }
    return NO_OP;
}

static void check_in_order(const check_setup *setup, const prog *program, const op_result *results,
                           const evidence *seen, size_t ordered, violations *found)
{
    model m = model_start(program, setup->kernel);
    op_plan plans[PROG_MAX_OPS];
    checker c = {&m, .setup = setup, seen, found, must_have(pfz_decoder_new()), results, plans};
    prog_plan(program, plans);
    m.kernel.paranoid = setup->paranoid;
    m.mlock_kb = seen->mlock_kb;
    m.has_signals = seen->signalled;
    m.may_be_disabled = seen->events_disabled;
    m.unknown_from = seen->has_ended_late ? first_end(program) : NO_OP;
    found->count = found->stopped_pmus = 0;
    memset(found->predicted, 0, sizeof found->predicted);
    model_find_races(&m, results, ordered);
    while (m.at < program->count) {
        c.step = &program->ops[m.at];
        c.result = results[m.at];
        check_operation(&c);
        model_step(&m, c.result);
        found->stopped_pmus = m.has_entered_cgroup ? m.limited_pmus : 0;
    }
    found->remapped_pages = m.remapped_pages;
    c.step = NULL;
    check_leaks(&c);
    pfz_decoder_free(c.decoder);
    model_finish(&m);
}

/* The program as if its race had gone the other way. */
typedef struct other_order {
    op ops[PROG_MAX_OPS];
    op_result results[PROG_MAX_OPS];
    violations as_written, found;
} other_order;

static bool has_title(const violations *found, const char *title)
{
    for (size_t i = 0; i < found->count; i++) {
        if (strcmp(found->items[i].title, title) == 0)
            return true;
    }
    return false;
}

/* Adds what is wrong with one order, if something is with the other as well. */
static void check_both_orders(check_setup setup, const prog *program, const op_result *results,
                              const evidence *seen, size_t first, violations *found)
{
    other_order *other = xcalloc(1, sizeof *other);
    size_t places[PROG_MAX_OPS];
    setup.on_record = NULL;
    for (size_t i = 0; i < program->count; i++) {
        places[i] = i == first ? i + 1 : i == first + 1 ? first : i;
        other->ops[i] = program->ops[places[i]];
        other->results[i] = results[places[i]];
    }
    check_in_order(&setup, program, results, seen, first, &other->as_written);
    if (other->as_written.count)
        check_in_order(&setup, &(prog){other->ops, program->count}, other->results, seen, first,
                       &other->found);
    for (size_t i = 0; i < other->as_written.count * other->found.count; i++) {
        violation one = other->as_written.items[i / other->found.count];
        const violation *rival = &other->found.items[i % other->found.count];
        if (one.op == NO_OP || rival->op == NO_OP || has_title(found, one.title) ||
            found->count == MOST_VIOLATIONS)
            continue;
        bool is_same = rival->op == places[one.op] && rival->check == one.check;
        /* Only what is new rules an order out. */
        if (!is_same && (one.known || rival->known || has_title(found, rival->title)))
            continue;
        if (!is_same || one.conditions->right.value != rival->conditions->right.value)
            one.untestable = "the two orders of its race have different right answers";
        one.known = one.known ? one.known : rival->known;
        found->items[found->count++] = one;
    }
    free(other);
}

void check_program(const check_setup *setup, const prog *program, const op_result *results,
                   const evidence *seen, violations *found)
{
    size_t first = model_race_of_two_orders(program, results);
    check_in_order(setup, program, results, seen, NO_OP, found);
    if (first != NO_OP)
        check_both_orders(*setup, program, results, seen, first, found);
}

void check_refusals(const target *kernel, const prog *program, refusal_visitor *visit,
                    void *context)
{
    model m = model_start(program, kernel);
    m.kernel.paranoid = 2;
    m.capabilities[0] = UINT64_MAX;
    model_find_races(&m, (const op_result[PROG_MAX_OPS]){{0}}, NO_OP);
    while (m.at < program->count) {
        const pfz_attr_rule *broken[MAX_BROKEN_RULES];
        size_t count = 0;
        if (program->ops[m.at].kind == OP_OPEN) {
            event_state opened = model_describe_open(&m);
            count = check_broken_rules(&(checker){&m}, &opened, &opened.call, broken);
            visit(context, m.at, broken, count);
            pfz_attr_free(opened.attr);
        }
        model_step(&m, (op_result){count ? broken[0]->error_number : 0});
    }
    model_finish(&m);
}
