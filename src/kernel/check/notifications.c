/* poll, SIGIO and SIGTRAP tell of what has happened, and of nothing else. */
#include "kernel/check/checker.h"

#include <poll.h>
#include <signal.h>

#define REVENT(name, value) SEEN_AT(REVENT, #name, value, 0)
#define RECEIVED(name, value) SEEN_AT(RECEIVED, name, value, 0)

static void check_wakeup(checker *c, const event_state *named)
{
    const ring_state *ring = named->sink;
    bool is_ready = c->result.value & POLLIN;
    if (!ring || ring->is_unsure || !model_has_mapped(c->m, ring->owner))
        return;
    c->found->predicted[PREDICTED_CALLS].exact += ring->wakeups.least || !ring->wakeups.most;
    if (is_ready ? !ring->wakeups.most : ring->wakeups.least)
        REPORT(c, NOTIFICATION, ring->writer ? ring->writer : named,
               ("too %s wake-ups come for poll", is_ready ? "many" : "few"),
               {REVENT(POLLIN, is_ready), EQUALS, NUMBER(!is_ready)});
}

void check_poll(checker *c)
{
    const event_state *named = model_event(c->m, ARG_EVENT);
    if (!named || c->result.status != 0 || named->leader->group_has_hardware ||
        c->m->raced[c->m->at])
        return;
    bool hangs_up = c->result.value & POLLHUP;
    bool has_ended = named->call.scope == SCOPE_TASK && !named->may_count;
    const char *fault =
        hangs_up ? (named->counted && model_has_mapped(c->m, named) ? "POLLHUP while its task lives"
                                                                    : NULL)
        : model_never_had_ring(named) ? "no POLLHUP without a ring"
        : has_ended                   ? "no POLLHUP once its tasks have ended"
                                      : NULL;
    if (fault)
        REPORT(c, CALL_RESULT, named, ("poll gives %s", fault),
               {REVENT(POLLHUP, hangs_up), EQUALS, NUMBER(!hangs_up)});
    else if (!hangs_up)
        check_wakeup(c, named);
    c->found->predicted[PREDICTED_CALLS].exact +=
        hangs_up && (has_ended || model_never_had_ring(named));
}

static void check_signal_data(checker *c, event_signal which, const event_state *cause)
{
    pfz_bytes bytes = check_evidence(c, sizeof(work_evidence));
    const work_evidence *last = (const void *)bytes.data;
    switch_state is_at_limit = c->m->signals[which].is_at_limit;
    bool is_trap = which == SIGNAL_TRAP;
    if (!last)
        return;
    const struct {
        bool applies;
        condition expected;
    } rows[] = {
        {!is_trap && is_at_limit == IS_ON,
         {RECEIVED("code", last->code), EQUALS, SEEN_AT(NUMBER, "POLL_HUP", POLL_HUP, 0)}},
        {!is_trap && is_at_limit == IS_OFF,
         {RECEIVED("code", last->code), EQUALS, SEEN_AT(NUMBER, "POLL_IN", POLL_IN, 0)}},
        {is_trap, {RECEIVED("perf_data", last->perf_data), EQUALS, NUMBER(cause->sig_data)}},
        {is_trap && !op_text(&cause->open, ARG_PMU),
         {RECEIVED("perf_type", last->perf_type), EQUALS, NUMBER(FIELD(cause, TYPE))}},
        {is_trap && source_is_breakpoint(cause->source) && !c->m->has_run_exec,
         {RECEIVED("addr", last->addr), EQUALS,
          check_watched_address(c, cause->source, cause->watched)}},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        const condition *expected = &rows[i].expected;
        if (rows[i].applies && !condition_holds(expected))
            REPORT(c, NOTIFICATION, cause,
                   ("%s has the wrong si_%s", is_trap ? "SIGTRAP" : "SIGIO", expected->left.name),
                   *expected, {RECEIVED(is_trap ? "sigtraps" : "sigios", 1), IS_NOT, NUMBER(0)});
    }
}

/* Then even one that was under way has that event's data, which only a breakpoint can change. */
static bool is_only_trapper(const checker *c, const event_state *cause)
{
    size_t trappers = 0;
    FOR_EACH_EVENT (c->m, each)
        trappers += FIELD(each, SIGTRAP);
    return cause && trappers == 1 && FIELD(cause, TYPE) == PFZ_TYPE_SOFTWARE && !c->m->has_races;
}

void check_signals(checker *c)
{
    static const char *const names[SIGNAL_LIMIT][2] = {{"SIGIO", "sigios"},
                                                       {"SIGTRAP", "sigtraps"}};
    for (event_signal which = 0; which < SIGNAL_LIMIT && !c->m->raced[c->m->at]; which++) {
        const due_signals *due = &c->m->signals[which];
        uint64_t count = (uint32_t)(c->result.value >> 32 * which);
        operand seen = RECEIVED(names[which][1], count);
        bool is_under_way = c->m->may_be_under_way[which];
        bool has_one_cause = is_under_way ? which == SIGNAL_TRAP && is_only_trapper(c, due->cause)
                                          : !due->has_other_causes;
        if (count < due->count.least)
            REPORT(c, NOTIFICATION, due->cause, ("too few %ss come", names[which][0]),
                   {seen, IS_AT_LEAST, NUMBER(due->count.least)});
        else if (!is_under_way && count > due->count.most)
            REPORT(c, NOTIFICATION, due->cause, ("too many %ss come", names[which][0]),
                   {seen, IS_AT_MOST, NUMBER(due->count.most)});
        else if (count && has_one_cause)
            check_signal_data(c, which, due->cause);
    }
}
