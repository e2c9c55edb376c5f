#include "common/os/alloc.h"
#include "kernel/check/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pfz_bytes check_evidence(const model *m, size_t least)
{
    const op_result *result = &m->results[m->at];
    uint32_t used = m->seen->used;
    if (result->evidence_size < least || result->evidence_at % 8 || result->evidence_at > used ||
        result->evidence_size > used - result->evidence_at)
        return (pfz_bytes){0};
    return (pfz_bytes){m->seen->bytes + result->evidence_at, result->evidence_size};
}

bool check_is_on(const model *m, check_id check)
{
    return !(m->setup->skipped >> check & 1);
}

violation check_describe(const model *m, check_id check, const event *subject, const char *format,
                         ...)
{
    violation wrong = {check, .op = m->at, .earlier = NO_OP,
                       .subject = subject ? subject->opened_at : NO_OP};
    int length =
        snprintf(wrong.title, sizeof wrong.title, CHECK_TITLE_PREFIX "%s: ", check_names[check]);
    va_list args;
    va_start(args, format);
    vsnprintf(wrong.title + length, sizeof wrong.title - (size_t)length, format, args);
    va_end(args);
    return wrong;
}

void check_report(model *m, const violation *wrong)
{
    violations *found = m->found;
    if (!check_is_on(m, wrong->check))
        return;
    const known_bug *known = known_bug_of_violation(m, wrong);
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].known == known && strcmp(found->items[i].title, wrong->title) == 0)
            return;
    }
    /* Known bugs must leave room for a new one. */
    if (found->count < (known ? MOST_VIOLATIONS / 2 : MOST_VIOLATIONS)) {
        found->items[found->count] = *wrong;
        found->items[found->count++].known = known;
    }
}

static void check_leaks(model *m)
{
    static const struct {
        check_id check;
        const char *what, *amount;
    } leaks[LEAK_LIMIT] = {
        [LEAK_LOCKED_MEMORY] = {CHECK_LEAK_MEMORY, "a user's locked memory is not given back",
                                "locked_memory()"},
        [LEAK_BREAKPOINT_SLOTS] = {CHECK_LEAK_BREAKPOINTS, "a breakpoint's slot is not given back",
                                   "free_breakpoint_slots()"},
        [LEAK_PROBES] = {CHECK_LEAK_PROBES, "a probe outlives its event", "probes_in_place()"},
    };
    m->at = NO_OP;
    for (leak_kind kind = 0; kind < LEAK_LIMIT; kind++) {
        if (!(m->seen->leaks >> kind & 1))
            continue;
        violation wrong = check_describe(m, leaks[kind].check, NULL, "%s", leaks[kind].what);
        DETAIL(wrong, "it differs from before, although every task of the program has ended");
        if (kind == LEAK_LOCKED_MEMORY && m->seen->leaked_pages > 0)
            DETAIL(wrong, "%d more pages are charged, although every task of the program has ended",
                   (int)m->seen->leaked_pages);
        C_TEST(wrong, "%s", leaks[kind].amount);
        check_report(m, &wrong);
    }
}

static void check_operation(model *m)
{
    static void (*const checks[OP_LIMIT])(model * m) = {
        [OP_CONSUME] = check_consume,
        [OP_READ] = check_read,
        [OP_WORK] = check_work,
        [OP_MMAP] = check_mmap,
    };
    const op *step = &m->program->ops[m->at];
    bool judged = m->results[m->at].status >= 0 && !(m->sabotaged >> step->task & 1);
    event opened = step->kind == OP_OPEN ? model_describe_open(m) : (event){0};
    if (judged && step->kind == OP_OPEN)
        check_open(m, &opened);
    if (judged && checks[step->kind] && m->at < m->blind_at)
        checks[step->kind](m);
    model_step(m, &opened);
}

void check_program(const check_setup *setup, const prog *program, const op_result *results,
                   const evidence *seen, violations *found)
{
    model *m = xcalloc(1, sizeof *m);
    m->setup = setup;
    m->program = program;
    m->results = results;
    m->seen = seen;
    m->found = found;
    found->count = found->remapped_pages = found->stopped_pmus = 0;
    model_start(m);
    for (; m->at < program->count; m->at++)
        check_operation(m);
    check_leaks(m);
    model_finish(m);
    free(m);
}
