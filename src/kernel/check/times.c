/* The times that `read` gives agree with each other, and with when their event was enabled. */
#include "kernel/check/checker.h"

enum {
    ENABLED_WORD = 1 /* with and without PERF_FORMAT_GROUP */
};

static void report_time(checker *c, const event_state *counter, const char *title, uint64_t value,
                        relation is, reading earlier)
{
    condition expected = {SEEN_AT(READ_WORD, "time_enabled", value, ENABLED_WORD), is,
                          SEEN_AT(EARLIER_WORD, "time", earlier.value, ENABLED_WORD)};
    if (earlier.op == NO_OP)
        expected.right = (operand)NUMBER(0);
    violation wrong = VIOLATION(c, READ_TIMES, counter, ("%s", title), expected);
    wrong.earlier = earlier.op;
    check_report(c, wrong);
}

/* The time of a task that is running elsewhere is taken from two CPUs' clocks, which may differ. */
static bool has_one_clock(const checker *c, const event_state *counter)
{
    FOR_EACH_EVENT (c->m, each) {
        if (FIELD(each, INHERIT_STAT) && c->m->has_forked)
            return false;
    }
    return counter->call.scope == SCOPE_TASK && !c->m->raced[c->m->at] && !c->m->has_run_exec &&
           (counter->counted & ~c->m->tasks.ended) == 1u << c->step->task &&
           !model_group_has_hardware(c->m, counter->leader);
}

/* Whether it was enabled whenever the other was, and in each task that the other was in. */
static bool covers(const checker *c, const event_state *counter, const event_state *other)
{
    bool goes_to_all_children = FIELD(counter, INHERIT) && !FIELD(counter, INHERIT_THREAD);
    return counter->leader == counter && !counter->has_been_off && !c->seen->events_disabled &&
           other->opened_at > counter->opened_at && other->call.subject == counter->call.subject &&
           (goes_to_all_children || !(FIELD(other, INHERIT) || FIELD(other->leader, INHERIT)));
}

void check_times(checker *c, event_state *counter, const uint64_t *words)
{
    uint64_t format = FIELD(counter, READ_FORMAT);
    if (!(format & PFZ_FORMAT_TOTAL_TIME_ENABLED))
        return;
    uint64_t enabled = words[ENABLED_WORD];
    if ((format & PFZ_FORMAT_TOTAL_TIME_RUNNING) && words[2] > enabled)
        REPORT(c, READ_TIMES, counter, ("time running exceeds time enabled"),
               {SEEN_AT(READ_WORD, "time_running", words[2], 2), IS_AT_MOST,
                SEEN_AT(READ_WORD, "time_enabled", enabled, ENABLED_WORD)});
    /* A group's read has its leader's times. */
    if (((format & PFZ_FORMAT_GROUP) && counter->leader != counter) || !has_one_clock(c, counter))
        return;
    reading last = counter->last_time;
    counter->last_time = (reading){true, model_is_off(counter), c->m->at, ENABLED_WORD, enabled};
    if (last.idle && enabled != last.value)
        report_time(c, counter, "a disabled event's time enabled changes", enabled, EQUALS, last);
    else if (enabled < last.value)
        report_time(c, counter, "time enabled goes back", enabled, IS_AT_LEAST, last);
    FOR_EACH_EVENT (c->m, other) {
        if (enabled < other->last_time.value && covers(c, counter, other))
            report_time(c, counter, "time enabled is short of a later event's on the same tasks",
                        enabled, IS_AT_LEAST, other->last_time);
    }
}
