/* Calls from a signal's handler, and events that fire while their own overflow is delivered. */
#include "common/gen/builder.h"

void emit_reaction(builder *b, int event)
{
    op step = MAKE(b, ON_SIGNAL, WITH(EVENT, event), WITH(THEN, BELOW(b, THEN_LIMIT)));
    step.arg[ARG_COUNT] = BETWEEN(b, 1, 8);
    builder_emit(b, step);
}

/* Mostly with an overflow for each occurrence, which ends in a SIGTRAP or a SIGIO. */
static op signalling_open(builder *b, pid_word pid, moment when)
{
    static const char *const variants[] = {
        "!sigtrap !disabled !exclude_kernel",
        "!sigtrap !disabled !exclude_kernel",
        "sigtrap remove_on_exec !enable_on_exec !disabled !exclude_kernel",
        "sigtrap remove_on_exec !enable_on_exec !disabled !exclude_kernel",
        "sigtrap remove_on_exec !enable_on_exec exclude_kernel !exclude_user",
    };
    open_request request = {GEN_SAMPLING, NO_EVENT, KIND_ANY, true, pid};
    size_t variant = builder_is_privileged(b) ? BELOW(b, PFZ_COUNT(variants)) : 4;
    request.fields = builder_is_privileged(b) || CHANCE(b, 50) ? variants[variant] : "!sigtrap";
    if (variant < 4 && CHANCE(b, 55))
        request.tracepoint = tracepoint_that_fires(when, b->rng);
    op open = plausible_open(b, &request);
    const pmu *unit = model_pmu_of(&open, b->kernel);
    if (unit && pmu_is_in_software(unit) && !is_clock(open.attr) && CHANCE(b, 70)) {
        SET(open.attr, FREQ, 0);
        SET(open.attr, SAMPLE_PERIOD, 1);
    }
    return open;
}

static int start_signalling(builder *b, op open)
{
    bool traps = GET(open.attr, SIGTRAP);
    int event = emit_open(b, open);
    if (!holds_event(b, event))
        return NO_EVENT;
    if (CHANCE(b, 50))
        emit_attach(b, event);
    if (!traps || CHANCE(b, 20))
        EMIT(b, NOTIFY, WITH(EVENT, event));
    if (CHANCE(b, 20))
        EMIT(b, EPOLL, WITH(EVENT, event));
    return event;
}

void scenario_own_overflow(builder *b)
{
    op open = signalling_open(b, PID_SELF, DURING_DELIVERY);
    /* A second one can be set off by the first, and set that off in turn. */
    if (CHANCE(b, 45))
        start_signalling(b, op_clone(&open));
    int event = start_signalling(b, open);
    add_members(b, event, CHANCE(b, 25));
    for (size_t round = BETWEEN(b, 1, 3); round && holds_event(b, event); round--) {
        if (CHANCE(b, 75))
            emit_reaction(b, builder_pick(b, builder_held_events(b)));
        emit_trigger(b, event);
        if (CHANCE(b, 40))
            emit_ioctl(b, event, CHANCE(b, 50) ? IOC_REFRESH : IOC_ENABLE);
    }
}

/* A task that overflows as it goes to sleep gets its signal only once it wakes. */
void scenario_pending_overflow(builder *b)
{
    int child = emit_fork(b, CHANCE(b, 40) ? AS_THREAD : AS_PROCESS);
    int event = child == NO_TASK
                    ? NO_EVENT
                    : start_signalling(b, signalling_open(b, (pid_word)child, BEFORE_SLEEP));
    if (event == NO_EVENT)
        return;
    emit_trigger(b, event);
    for (size_t count = BELOW(b, 3); count && builder_held_events(b); count--)
        emit_quick_action(b);
    if (CHANCE(b, 60)) {
        emit_release_all(b);
        emit_linger(b);
    }
    builder_emit(b, op_make(CHANCE(b, 70)   ? OP_WORK
                            : CHANCE(b, 50) ? OP_EXIT
                                            : OP_EXEC,
                            (unsigned)child));
}
