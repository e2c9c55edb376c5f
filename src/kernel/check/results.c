/* A call on an event ends in one of the ways that the model allows. */
#include "common/os/errno_name.h"
#include "kernel/check/checker.h"

#include <errno.h>
#include <poll.h>

void check_result(checker *c)
{
    outcomes right;
    int32_t error = c->result.status;
    /* A real machine has a security policy, and other users of its memory. */
    bool is_foreign = !c->m->kernel.is_guest && (error == EACCES || error == ENOMEM);
    if (is_foreign || !model_predict(c->m, &right) ||
        (error ? error < 64 && (right.errors >> error & 1) : !right.fault))
        return;
    const event_state *named = model_event(c->m, ARG_EVENT);
    /* An event in the error state reads as empty, whatever the buffer. */
    if (c->step->kind == OP_READ && !error && !c->result.value)
        return;
    const char *call = c->step->kind == OP_IOCTL
                           ? prog_args[ARG_REQUEST].words[c->step->arg[ARG_REQUEST]]
                           : prog_ops[c->step->kind].name;
    /* Another of the right answers must not fail the test in C. */
    condition expected = {SEEN(ERRNO, error), IS_NOT, NUMBER(error)};
    if (pfz_popcount(right.errors) == (right.fault != NULL))
        expected = (condition){SEEN(ERRNO, error), EQUALS, NUMBER(right.error)};
    if (!right.fault)
        REPORT(c, CALL_RESULT, named, ("a valid %s gets %s", call, errno_name(error).text),
               expected);
    else
        REPORT(c, CALL_RESULT, named,
               ("%s %s%s with %s", call, error ? "gets " : "succeeds",
                error ? errno_name(error).text : "", right.fault),
               expected);
}

void check_poll(checker *c)
{
    const event_state *named = model_event(c->m, ARG_EVENT);
    if (!named || c->result.status != 0 || model_group_has_hardware(c->m, named->leader))
        return;
    bool hangs_up = c->result.value & POLLHUP;
    bool is_alive = named->counted == 1u << c->step->task && !FIELD(named, INHERIT) &&
                    !c->m->has_run_exec && model_holds_ring(c->m, named);
    if (hangs_up ? is_alive : model_never_had_ring(named))
        REPORT(c, CALL_RESULT, named,
               (hangs_up ? "poll gives POLLHUP while its task lives"
                         : "poll gives no POLLHUP without a ring"),
               {SEEN(HANGS_UP, hangs_up), EQUALS, NUMBER(!hangs_up)});
}
