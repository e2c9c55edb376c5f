/* Calls from a signal's handler, and events that fire while their own overflow is delivered. */
#include "common/gen/builder.h"

void emit_reaction(builder *b, int event)
{
    op step = MAKE(b, ON_SIGNAL, WITH(EVENT, event), WITH(THEN, BELOW(b, THEN_LIMIT)));
    step.arg[ARG_COUNT] = BETWEEN(b, 1, 8);
    builder_emit(b, step);
}

void scenario_own_overflow(builder *b)
{
    static const char *const variants[] = {
        "!sigtrap",
        "sigtrap remove_on_exec !enable_on_exec",
        "sigtrap remove_on_exec !enable_on_exec exclude_kernel !exclude_user",
    };
    size_t variant = BELOW(b, PFZ_COUNT(variants));
    open_request request = {GEN_SAMPLING, NO_EVENT, KIND_ANY, true, PID_SELF, variants[variant]};
    if (variant < 2 && CHANCE(b, 40))
        request.tracepoint = tracepoint_that_fires(DURING_DELIVERY, b->rng);
    int event = start_event(b, request);
    if (event == NO_EVENT)
        return;
    add_members(b, event, CHANCE(b, 25));
    /* A second one can be set off by the first, and set that off in turn. */
    int twin = CHANCE(b, 40) ? start_event(b, request) : NO_EVENT;
    if (variant == 0 || CHANCE(b, 20)) {
        EMIT(b, NOTIFY, WITH(EVENT, event));
        if (twin != NO_EVENT)
            EMIT(b, NOTIFY, WITH(EVENT, twin));
    }
    if (CHANCE(b, 20))
        EMIT(b, EPOLL, WITH(EVENT, event));
    for (size_t round = BETWEEN(b, 1, 3); round && holds_event(b, event); round--) {
        if (CHANCE(b, 75))
            emit_reaction(b, builder_pick(b, builder_held_events(b)));
        emit_trigger(b, event);
        if (CHANCE(b, 40))
            emit_ioctl(b, event, CHANCE(b, 50) ? IOC_REFRESH : IOC_ENABLE);
    }
}
