/* A call on an event ends in one of the ways that the model allows. */
#include "common/os/errno_name.h"
#include "kernel/check/checker.h"

#include <errno.h>

static bool allows(const outcomes *right, int32_t error)
{
    return error ? error < 64 && (right->errors >> error & 1) : !right->fault;
}

void check_outcome(checker *c, const event_state *named, const outcomes *right)
{
    int32_t error = c->result.status;
    bool is_exact = pfz_popcount(right->errors) == (right->fault != NULL);
    /* A real machine has a security policy, and other users of its memory. */
    bool is_foreign =
        !c->m->kernel.is_guest && (error == EACCES || error == EPERM || error == ENOMEM);
    /* An event in the error state reads as empty, whatever the buffer. */
    bool is_empty = c->step->kind == OP_READ && !error && !c->result.value;
    c->found->predicted[PREDICTED_CALLS].exact += is_exact && named;
    if (is_foreign || is_empty || allows(right, error))
        return;
    const char *call = c->step->kind == OP_IOCTL
                           ? prog_args[ARG_REQUEST].words[c->step->arg[ARG_REQUEST]]
                       : c->step->kind == OP_WORK ? "fork"
                                                  : prog_ops[c->step->kind].name;
    /* Another of the right answers must not fail the test in C. */
    condition expected = {SEEN(ERRNO, error), IS_NOT, NUMBER(error)};
    if (is_exact)
        expected = (condition){SEEN(ERRNO, error), EQUALS, NUMBER(right->error)};
    if (!right->fault)
        REPORT(c, CALL_RESULT, named, ("a valid %s gets %s", call, errno_name(error).text),
               expected);
    else
        REPORT(c, CALL_RESULT, named,
               ("%s %s%s with %s", call, error ? "gets " : "succeeds",
                error ? errno_name(error).text : "", right->fault),
               expected);
}

void check_result(checker *c)
{
    outcomes right;
    const event_state *named = model_event(c->m, ARG_EVENT);
    if (c->step->kind == OP_OPEN || !model_predict(c->m, &right))
        return;
    check_outcome(c, c->step->kind == OP_WORK ? NULL : named, &right);
    /* Only an event that lacks a counter goes into the error state. */
    if (c->step->kind == OP_READ && c->result.status == 0 && c->result.value == 0 &&
        !named->leader->group_changed)
        REPORT(c, CALL_RESULT, named, ("a software event reads as empty"),
               {SEEN(ERRNO, 0), IS_NOT, NUMBER(0)}, {AT(READ_BYTES, 0), EQUALS, NUMBER(0)});
}

/* Being watched must not kill a task. Signals may, and so may a probe on a trap. */
void check_death(checker *c)
{
    const model *m = c->m;
    if (m->at != m->unknown_from || c->step->kind != OP_WORK || !c->result.started_ns ||
        m->has_races || c->step->async || c->seen->was_killed || m->has_signals ||
        m->has_failed_allocation || m->fails_next || !m->kernel.is_guest ||
        c->step->arg[ARG_KIND] == WORK_TRAP)
        return;
    REPORT(c, CALL_RESULT, NULL, ("a task dies in its workload"),
           {SEEN(RETURNS, 0), EQUALS, NUMBER(1)});
}
