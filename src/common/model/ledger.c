/* Enters what each event counts during an operation, and the overflows that come of that. */
#include "common/model/model.h"

enum {
    TIMER_SLACK_NS = 100000,
    OVERFLOWS_AT_NEW_PERIOD = 3
};

/* What one event does during the operation. */
typedef struct activity {
    range hits, overflows;
    switch_state reaches_limit;
} activity;

/* With PERF_SAMPLE_PERIOD, a software event samples each occurrence and gives it a period of 1. */
static uint64_t period_of(const event_state *sampler)
{
    return sampler->period && (FIELD(sampler, SAMPLE_TYPE) & PFZ_SAMPLE_PERIOD) ? 1
                                                                                : sampler->period;
}

/* Its timer interrupts either mode, and may be late, but not later than the workload's own. */
static range clock_overflows(const model *m, const event_state *clock, range hits)
{
    unsigned task = m->program->ops[m->at].task;
    bool is_due = clock->period && !FIELD(clock, EXCLUDE_USER) && !FIELD(clock, EXCLUDE_KERNEL) &&
                  model_runs_with(m, clock, task) == IS_ON &&
                  hits.least / 4 > clock->period + TIMER_SLACK_NS;
    return AT_LEAST(is_due);
}

static range overflows_of(const model *m, const event_state *sampler, range hits)
{
    uint64_t period = period_of(sampler);
    if (!FIELD(sampler, SAMPLE_PERIOD) || !hits.most)
        return EXACTLY(0);
    if (sampler->source == COUNTS_TIME)
        return clock_overflows(m, sampler, hits);
    /* A new period, which a frequency brings at any tick, begins with an overflow of its own. */
    if (!period)
        return UP_TO(range_sum(hits, hits).most);
    /* Each task's copy has a period of its own, and a switch may swap two of them. */
    if (period > 1 && FIELD(sampler, INHERIT) && m->has_forked)
        return UP_TO(hits.most);
    range overflows = range_crossings(sampler->hits, hits, period);
    if (!sampler->lag || period == 1)
        return overflows;
    uint64_t after_lag = hits.least - PFZ_MIN(hits.least, sampler->lag);
    return (range){after_lag / period, range_sum(overflows, EXACTLY(OVERFLOWS_AT_NEW_PERIOD)).most};
}

/* Cuts the activity short where REFRESH's limit disables the event. */
static void apply_limit(event_state *sampler, activity *now)
{
    uint64_t limit = sampler->limit, period = period_of(sampler);
    if (!limit || !now->overflows.most)
        return;
    if (sampler->has_bpf || sampler->may_stop) {
        *now = (activity){UP_TO(now->hits.most), UP_TO(now->overflows.most), IS_UNSURE};
    } else if (now->overflows.least >= limit) {
        bool is_exact = range_is_exact(now->overflows) && range_is_exact(sampler->hits);
        uint64_t last = is_exact ? limit * period - sampler->hits.least % period : 0;
        *now = (activity){is_exact ? EXACTLY(last) : UP_TO(now->hits.most), EXACTLY(limit), IS_ON};
        sampler->limit = 0;
        sampler->has_used_up_limit = true;
    } else if (range_is_exact(now->overflows)) {
        sampler->limit -= now->overflows.least;
    } else {
        *now = (activity){UP_TO(now->hits.most),
                          {now->overflows.least, PFZ_MIN(now->overflows.most, limit)},
                          IS_UNSURE};
    }
    sampler->may_stop |= now->reaches_limit == IS_UNSURE;
}

/* Whether none of the tasks that it may run with can run while the operation's own keeps its CPU.
 */
static bool is_displaced(const model *m, const event_state *counter,
                         switch_state (*runs)(const model *, const event_state *, unsigned))
{
    unsigned own = m->program->ops[m->at].task;
    for (unsigned task = 0; task < PROG_TASKS; task++) {
        bool waits = task != own && m->cpus[task] == m->cpus[own] && m->cpus[own] != ANY_CPU &&
                     counter->call.scope != SCOPE_ALL_TASKS;
        if (!waits && ((m->tasks.forked | 1) >> task & 1) && runs(m, counter, task) != IS_OFF)
            return false;
    }
    return true;
}

/* A task's event is enabled wherever the task runs, and a cgroup's only on its own CPU. */
static void account_times(const model *m, event_state *counter, op_result result, bool may_run)
{
    const op *step = &m->program->ops[m->at];
    call_scope scope = counter->call.scope;
    bool is_busy = step->kind == OP_WORK && step->arg[ARG_KIND] == WORK_BUSY;
    uint64_t ns = is_busy ? range_product(model_rounds(m, result), EXACTLY(1000)).least : 0;
    for (meter_id id = METER_ENABLED; id <= METER_RUNNING; id++) {
        meter *time = &counter->meters[id];
        bool is_anywhere = scope == SCOPE_ALL_TASKS || (scope == SCOPE_TASK && id == METER_ENABLED);
        bool may_grow =
            may_run || (is_anywhere && counter->call.cpu != ANY_CPU && counter->state != IS_OFF);
        switch_state (*runs)(const model *, const event_state *, unsigned) =
            is_anywhere ? model_is_enabled : model_runs_with;
        range growth = {ns && runs(m, counter, step->task) == IS_ON ? ns : 0,
                        may_grow ? UNBOUNDED : 0};
        time->growth = range_sum(time->growth, growth);
        uint64_t idle_ns = ns && is_displaced(m, counter, runs) ? ns : 0;
        time->idle_ns += idle_ns;
        if (id == METER_RUNNING && counter->source == COUNTS_TIME)
            counter->meters[METER_COUNT].idle_ns += idle_ns;
    }
}

/* Two that come at once may be delivered as one. */
static void send_signal(model *m, event_signal which, const event_state *cause, range count,
                        switch_state reaches_limit)
{
    due_signals *due = &m->signals[which];
    if (!count.most)
        return;
    due->has_other_causes |= due->cause != NULL;
    due->cause = !due->cause || count.least > due->count.least ? cause : due->cause;
    due->count = (range){PFZ_MAX(due->count.least, count.least), range_sum(due->count, count).most};
    due->is_at_limit = reaches_limit;
    m->may_be_under_way[which] |= count.most == UNBOUNDED;
}

/* SIGIO may come for each overflow and each wake-up, and must for the first. */
static void account_signals(model *m, const event_state *sampler, const activity *now)
{
    unsigned task = m->program->ops[m->at].task;
    range overflows = range_if(state_unless_unsure(!sampler->has_bpf), now->overflows);
    switch_state is_here = state_unless_unsure(sampler->notified == task && !m->has_run_exec);
    /* Hits beyond the workload's may use up a limit before the task returns to take the first. */
    bool may_be_one = now->reaches_limit != IS_OFF && !range_is_exact(now->hits);
    range sigtraps = {may_be_one ? overflows.least != 0 : overflows.least, overflows.most};
    if (FIELD(sampler, SIGTRAP))
        send_signal(m, SIGNAL_TRAP, sampler, sigtraps, IS_OFF);
    range sigios = {overflows.least != 0, range_sum(overflows, overflows).most};
    send_signal(m, SIGNAL_IO, sampler, range_if(state_and(sampler->notifies, is_here), sigios),
                sampler->may_stop ? IS_UNSURE : now->reaches_limit);
    m->may_be_under_way[SIGNAL_IO] |=
        sampler->notifies != IS_OFF && overflows.most && is_here != IS_ON;
}

static void write_samples(model *m, event_state *sampler, const activity *now)
{
    const meter *count = &sampler->meters[METER_COUNT];
    unsigned task = m->program->ops[m->at].task;
    uint64_t period = period_of(sampler);
    origin from = {PFZ_RECORD_SAMPLE, task, m->cpus[task], m->at, 0, sampler->source,
                   sampler->watched};
    if (period && count->last.valid && count->last.op == NO_OP && range_is_exact(count->growth) &&
        range_is_exact(sampler->hits) && !sampler->lag && !FIELD(sampler, INHERIT)) {
        from.period = period;
        from.first_value = count->growth.least + period - sampler->hits.least % period;
    }
    /* Where more may come at any time, even those up to a limit need not be the workload's. */
    from.op = now->hits.most == UNBOUNDED ? NO_OP : from.op;
    bool takes_bpf_output = FIELD(sampler, TYPE) == PFZ_TYPE_SOFTWARE &&
                            FIELD(sampler, CONFIG) == PFZ_COUNT_SW_BPF_OUTPUT;
    ring_write(m, sampler, from,
               takes_bpf_output ? UP_TO(UNBOUNDED) : range_if(sampler->passes, now->overflows));
}

static void set_states(event_state *counter, switch_state state)
{
    counter->state = state;
    for (unsigned task = 0; task < PROG_TASKS; task++)
        counter->states[task] = state;
}

void model_account(model *m, op_result result)
{
    event_state *stopped[PROG_MAX_OPS];
    size_t stopped_count = 0;
    m->signals[SIGNAL_IO] = m->signals[SIGNAL_TRAP] = (due_signals){0};
    FOR_EACH_EVENT (m, each) {
        bool may_run = model_may_run(m, each);
        activity now = {may_run ? model_occurrences(m, each, result) : EXACTLY(0)};
        now.overflows = overflows_of(m, each, now.hits);
        apply_limit(each, &now);
        /* Its members, which come later, run for a part of the operation. */
        if (now.reaches_limit == IS_ON)
            set_states(stopped[stopped_count++] = each, IS_UNSURE);
        account_times(m, each, result, may_run);
        account_signals(m, each, &now);
        write_samples(m, each, &now);
        meter *count = &each->meters[METER_COUNT];
        count->growth = range_sum(count->growth, now.hits);
        each->latest_hits = now.hits;
        each->hits = range_sum(each->hits, now.hits);
        each->lag -= PFZ_MIN(now.hits.least, each->lag);
    }
    m->may_be_under_way[SIGNAL_IO] |= model_account_side_band(m, result);
    while (stopped_count)
        set_states(stopped[--stopped_count], IS_OFF);
}
