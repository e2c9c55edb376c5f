#include "check/model.h"
#include "os/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The newest release whose every field, bit and record the tables have. */
enum {
    TABLE_MAJOR = 7,
    TABLE_MINOR = 0
};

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

bool check_release_is_from(const model *m, uint64_t major, uint64_t minor)
{
    char *end;
    uint64_t its_major = strtoull(m->kernel.release, &end, 10);
    uint64_t its_minor = *end == '.' ? strtoull(end + 1, NULL, 10) : 0;
    return its_major > major || (its_major == major && its_minor >= minor);
}

bool check_kernel_is_newer(const model *m)
{
    return check_release_is_from(m, TABLE_MAJOR, TABLE_MINOR + 1);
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
    for (size_t i = 0; i < found->count; i++) {
        if (strcmp(found->items[i].title, wrong->title) == 0)
            return;
    }
    if (found->count < MOST_VIOLATIONS && check_is_on(m, wrong->check))
        found->items[found->count++] = *wrong;
}

void check_report_as(model *m, const char *known_fault, violation wrong)
{
    if (known_fault) {
        violation renamed = check_describe(m, CHECK_KNOWN, NULL, "%s", known_fault);
        wrong.check = renamed.check;
        memcpy(wrong.title, renamed.title, sizeof wrong.title);
    }
    check_report(m, &wrong);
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
        C_TEST(wrong, "%s", leaks[kind].amount);
        check_report(m, &wrong);
    }
}

static void check_operation(model *m)
{
    static void (*const checks[OP_LIMIT])(model * m) = {
        [OP_CONSUME] = check_consume, [OP_READ] = check_read, [OP_WORK] = check_work};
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
    found->count = 0;
    model_start(m);
    for (; m->at < program->count; m->at++)
        check_operation(m);
    check_leaks(m);
    model_finish(m);
    free(m);
}
