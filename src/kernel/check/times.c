/* The times that `read` gives agree with each other, and with the clock around the operations. */
#include "kernel/check/checker.h"

static const char *const names[] = {
    [METER_ENABLED] = "time_enabled", [METER_RUNNING] = "time_running"};
static const char *const words_for[] = {
    [METER_ENABLED] = "time enabled", [METER_RUNNING] = "time running"};

/* inherit_stat swaps times between the events of parent and child. */
static bool may_be_swapped(const checker *c)
{
    FOR_EACH_EVENT (c->m, each) {
        if (FIELD(each, INHERIT_STAT) && c->m->has_forked)
            return true;
    }
    return false;
}

/* The time of a task that is running elsewhere is taken from two CPUs' clocks, which may differ. */
static bool has_one_clock(const checker *c, const event_state *counter)
{
    return counter->call.scope == SCOPE_TASK && !c->m->has_run_exec &&
           counter->counted == 1u << c->step->task && counter->may_count == counter->counted;
}

void check_duration(checker *c, const event_state *counter, meter_id id, reading now)
{
    const meter *own = &counter->meters[id];
    const char *name = id == METER_COUNT ? "the count" : names[id];
    uint64_t lanes = FIELD(counter, INHERIT) && c->m->has_forked
                         ? PFZ_MAX(c->m->kernel.possible.count, c->m->kernel.online.count)
                         : 1;
    uint64_t idle = lanes == 1 ? own->idle_ns - own->idle_ns / CLOCK_TOLERANCE : 0;
    uint64_t passed = c->result.ended_ns - c->results[own->since].started_ns;
    uint64_t least = own->growth.least - own->growth.least / CLOCK_TOLERANCE;
    uint64_t most = lanes * (passed + passed / CLOCK_TOLERANCE + CLOCK_SLACK_NS) - idle;
    int64_t growth = (int64_t)(now.value - own->last.value);
    if (!c->m->kernel.has_fine_clock || !c->result.ended_ns || may_be_swapped(c))
        return;
    condition expected = {check_growth(name, now, own->last),
                          IS_AT_MOST,
                          {QUANTITY_TIME_PASSED, NULL, most, (int64_t)lanes, (int64_t)idle}};
    bool is_short = least > CLOCK_SLACK_NS && growth < (int64_t)(least - CLOCK_SLACK_NS);
    if (is_short)
        expected = (condition){expected.left, IS_AT_LEAST, NUMBER(least - CLOCK_SLACK_NS)};
    else if (!own->growth.most)
        expected.right = (operand)NUMBER(CLOCK_SLACK_NS);
    if (!is_short && growth <= (int64_t)expected.right.value)
        return;
    const char *amount = is_short ? "few" : "many";
    violation wrong = id == METER_COUNT
                          ? VIOLATION(c, COUNT_EXACT, counter,
                                      ("too %s nanoseconds are counted", amount), expected)
                          : VIOLATION(c, READ_TIMES, counter,
                                      ("too %s nanoseconds are in %s", amount, name), expected);
    wrong.earlier = own->last.op;
    wrong.since = expected.right.what == QUANTITY_TIME_PASSED ? own->since : NO_OP;
    check_report(c, wrong);
}

/* Whether it was enabled whenever the other was, and in each task that the other was in. */
static bool covers(const checker *c, const event_state *counter, const event_state *other)
{
    bool goes_to_all_children = FIELD(counter, INHERIT) && !FIELD(counter, INHERIT_THREAD);
    return counter->leader == counter && !counter->has_been_off && !counter->may_stop &&
           !c->seen->events_disabled && other->opened_at > counter->opened_at &&
           other->call.subject == counter->call.subject &&
           (goes_to_all_children || !(FIELD(other, INHERIT) || FIELD(other->leader, INHERIT)));
}

static void check_time(checker *c, event_state *counter, meter_id id, reading now)
{
    meter *own = &counter->meters[id];
    const char *what = words_for[id];
    now.is_rough = !has_one_clock(c, counter) || may_be_swapped(c);
    bool is_strict = own->last.valid && !now.is_rough && !own->last.is_rough;
    if (is_strict && own->last.idle && now.value != own->last.value)
        REPORT_SINCE(c, own->last, READ_TIMES, counter, ("a disabled event's %s changes", what),
                     check_against(names[id], now, EQUALS, own->last));
    else if (is_strict && now.value < own->last.value)
        REPORT_SINCE(c, own->last, READ_TIMES, counter, ("%s goes back", what),
                     check_against(names[id], now, IS_AT_LEAST, own->last));
    else if (own->last.valid)
        check_duration(c, counter, id, now);
    *own = (meter){now, now.op};
    FOR_EACH_EVENT (c->m, other) {
        reading theirs = other->meters[id].last;
        if (id == METER_ENABLED && !now.is_rough && !theirs.is_rough && now.value < theirs.value &&
            covers(c, counter, other))
            REPORT_SINCE(c, theirs, READ_TIMES, counter,
                         ("time enabled is short of a later event's on the same tasks"),
                         check_against(names[id], now, IS_AT_LEAST, theirs));
    }
}

/* With and without PERF_FORMAT_GROUP, they follow the first word. */
void check_times(checker *c, event_state *counter, const uint64_t *words)
{
    uint64_t format = FIELD(counter, READ_FORMAT);
    bool has_enabled = format & PFZ_FORMAT_TOTAL_TIME_ENABLED;
    bool has_running = format & PFZ_FORMAT_TOTAL_TIME_RUNNING;
    if (has_enabled && has_running && words[2] > words[1])
        REPORT(c, READ_TIMES, counter, ("time running exceeds time enabled"),
               {SEEN_AT(READ_WORD, "time_running", words[2], 2), IS_AT_MOST,
                SEEN_AT(READ_WORD, "time_enabled", words[1], 1)});
    /* A group's read has its leader's times. */
    event_state *timed = format & PFZ_FORMAT_GROUP ? counter->leader : counter;
    if (c->m->raced[c->m->at] || timed->leader->group_has_hardware ||
        (timed != counter && timed->group_changed))
        return;
    if (has_enabled)
        check_time(c, timed, METER_ENABLED, check_reading(c, timed, words, 1));
    if (has_running)
        check_time(c, timed, METER_RUNNING, check_reading(c, timed, words, 1u + has_enabled));
}
