/* What each ioctl does to its event. */
#include "common/model/steps.h"

enum {
    IOCTL_WHOLE_GROUP = 1,
    OVERFLOWS_IN_TICK = 100 /* at the default rate and the highest HZ */
};

/* After a race, a REFRESH may have been of any event. */
static void note_limit(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (c->succeeded && op_makes_ioctl(c->step, IOC_REFRESH) &&
            each->call.scope == SCOPE_CGROUP && FIELD(each, TYPE) < 64 &&
            (m->at >= m->unknown_from || each == c->named))
            m->limited_pmus |= PFZ_BIT(FIELD(each, TYPE));
    }
}

/* The handler's calls may come at any moment from here on. */
void step_on_signal(model *m, const change *c)
{
    m->unknown_from = PFZ_MIN(m->unknown_from, m->at);
    note_limit(m, c);
}

static void pause_output(model *m, const change *c)
{
    /* The header gives the argument 32 bits, and Linux looks at all 64. */
    uint64_t value = c->step->arg[ARG_VALUE];
    switch_state state = (uint32_t)value ? IS_ON : value ? IS_UNSURE : IS_OFF;
    for (ring_state *each = m->rings; each; each = each->next) {
        if (model_output_of(each->owner) != model_output_of(c->named) || each->paused == state)
            continue;
        each->paused = each == c->named->sink && !m->raced[m->at] ? state : IS_UNSURE;
        each->paused_by = c->step->task;
        each->has_been_paused = true;
    }
}

/* ENABLE, DISABLE and RESET act on each of these. */
static switch_state is_meant(const change *c, const event_state *each)
{
    if (each == c->named)
        return IS_ON;
    bool is_of_group =
        each->leader == c->named->leader && (c->step->arg[ARG_VALUE] & IOCTL_WHOLE_GROUP);
    return is_of_group ? state_unless_unsure(!each->leader->group_changed) : IS_OFF;
}

static void switch_events(model *m, const change *c)
{
    bool enables = c->step->arg[ARG_REQUEST] == IOC_ENABLE;
    FOR_EACH_EVENT (m, each) {
        /* A software event updates its control page as it goes on the PMU. */
        if (each == c->named && enables && each->state == IS_OFF && each->leader == each &&
            event_own_ring(each) && FIELD(each, TYPE) == PFZ_TYPE_SOFTWARE &&
            each->counted == 1u << c->step->task && each->call.cpu == ANY_CPU && !m->raced[m->at])
            ring_publish(each->sink);
        if (is_meant(c, each) != IS_OFF)
            model_switch(m, each, enables ? IS_ON : IS_OFF, is_meant(c, each) == IS_ON);
    }
}

/* What children that have ended have counted stays. */
static void reset_counts(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (is_meant(c, each) == IS_OFF)
            continue;
        bool is_sure = is_meant(c, each) == IS_ON && !m->raced[m->at] && event_is_software(each) &&
                       !(FIELD(each, INHERIT) && m->has_forked);
        each->meters[METER_COUNT] = (meter){{is_sure, true, .op = NO_OP}, m->at};
        if (event_own_ring(each))
            each->sink->published[METER_COUNT] = each->meters[METER_COUNT].last;
    }
}

static void refresh(model *m, const change *c)
{
    int32_t more = (int32_t)c->step->arg[ARG_VALUE];
    model_switch(m, c->named, IS_ON, true);
    c->named->leader->is_limited = true;
    c->named->limit += more > 0 ? (uint64_t)more : 0;
    c->named->may_stop |= more < 0 || c->named->limit > UINT16_MAX || m->raced[m->at];
}

/* Copies in other tasks keep the old one. */
static void set_period(model *m, const change *c)
{
    event_state *sampler = c->named;
    bool is_sure = !FIELD(sampler, FREQ) && !FIELD(sampler, INHERIT) && !m->raced[m->at];
    bool is_off = sampler->state == IS_OFF;
    sampler->longest_period =
        PFZ_MAX(sampler->longest_period, sampler->period ? sampler->period : UNBOUNDED);
    sampler->period = is_sure ? c->step->arg[ARG_VALUE] : 0;
    sampler->has_new_period = true;
    sampler->was_busy_at_new_period |= !is_off && sampler->hits.most >= OVERFLOWS_IN_TICK / 2;
    /* One that is running overflows at once, and may then go through an old period. */
    sampler->lag = is_off ? 0 : range_sum(EXACTLY(sampler->longest_period), EXACTLY(1)).most;
    sampler->hits = UP_TO(is_off || !sampler->period ? 0 : sampler->period - 1);
}

static void set_output(model *m, const change *c)
{
    model_redirect(c->named, model_likely_event(m, ARG_TO));
}

static void set_filter(model *m, const change *c)
{
    const char *filter = m->raced[m->at] ? NULL : op_text(c->step, ARG_FILTER);
    c->named->source = source_under_filter(c->named, filter, &m->kernel);
}

/* On a tracepoint or a probe, it filters for all events of that. */
static void attach_bpf(model *m, const change *c)
{
    uint64_t type = FIELD(c->named, TYPE), name = c->step->arg[ARG_BPF];
    c->named->has_bpf = true;
    m->has_tracing_bpf |= type != PFZ_TYPE_SOFTWARE && type != PFZ_TYPE_BREAKPOINT;
    c->named->passes =
        FIELD(c->named, INHERIT) || m->raced[m->at] || m->has_races || name >= PROG_BPFS ? IS_UNSURE
        : c->own->bpf_drops[name]                                                        ? IS_OFF
                                                                                         : IS_ON;
}

/* Before Linux 5.13, copies in other tasks stay as they are. */
static void modify(model *m, const change *c)
{
    event_state *breakpoint = c->named;
    const pfz_attr *attr = c->step->attr;
    bool is_sure = attr && !m->raced[m->at] &&
                   (!FIELD(breakpoint, INHERIT) || m->kernel.release_number >= RELEASE(5, 13));
    /* The kernel disables it meanwhile. */
    breakpoint->has_been_off = true;
    bool was_watchpoint =
        breakpoint->source >= COUNTS_STORES && breakpoint->source <= COUNTS_ACCESSES;
    breakpoint->source = is_sure ? source_of(c->step, attr, &breakpoint->call) : COUNTS_UNKNOWN;
    if (!is_sure) {
        m->watchpoints++;
        model_switch(m, breakpoint, IS_UNSURE, false);
        return;
    }
    if (!was_watchpoint)
        model_count_probes(m, c->step, attr, &breakpoint->call);
    breakpoint->watched = FIELD(c->step, BP_ADDR);
    breakpoint->sig_data = pfz_attr_seen(attr, PFZ_ATTR_SIG_DATA);
    model_switch(m, breakpoint, FIELD(c->step, DISABLED) ? IS_OFF : IS_ON, true);
}

void step_ioctl(model *m, const change *c)
{
    static step_function *const effects[IOC_LIMIT] = {
        [IOC_ENABLE] = switch_events,      [IOC_DISABLE] = switch_events,
        [IOC_REFRESH] = refresh,           [IOC_RESET] = reset_counts,
        [IOC_PERIOD] = set_period,         [IOC_SET_OUTPUT] = set_output,
        [IOC_SET_FILTER] = set_filter,     [IOC_SET_BPF] = attach_bpf,
        [IOC_PAUSE_OUTPUT] = pause_output, [IOC_MODIFY_ATTRIBUTES] = modify,
    };
    ioctl_request request = (ioctl_request)c->step->arg[ARG_REQUEST];
    note_limit(m, c);
    if (c->named && c->succeeded && effects[request])
        effects[request](m, c);
    /* A breakpoint that is not changed after all starts anew from its attr's `disabled`. */
    if (c->named && !c->succeeded && request == IOC_MODIFY_ATTRIBUTES &&
        FIELD(c->named, TYPE) == PFZ_TYPE_BREAKPOINT) {
        model_switch(m, c->named, IS_UNSURE, false);
        c->named->source = FIELD(c->named, INHERIT) || FIELD(c->named, SIGTRAP) ? COUNTS_UNKNOWN
                                                                                : c->named->source;
    }
}

void step_link(model *m, const change *c)
{
    if (c->succeeded && c->named)
        attach_bpf(m, c);
}
