/* What each event counts, when it runs, and which operations set it off. */
#include "common/model/model.h"

#include <string.h>

enum {
    UNTHROTTLED_PERIOD_NS = 50000,
    DEFAULT_SAMPLE_RATE = 100000,
    SYSTEM_CALL_LIMIT = 1000
};

#define WORK(kind) PFZ_BIT(WORK_##kind)
/* The kernel's own accesses may or may not count, and a debugger's child stores too. */
#define NEAR_DATA (WORK(FILE) | WORK(DEBUG))

/* clang-format off */
static const struct source {
    const char *name;
    uint64_t once_by; /* the workloads that set it off once in each round */
    uint64_t also_by; /* those that may; with all, it can fire at any time */
    enum { IN_USER = 1, IN_KERNEL = 2 } modes;
} sources[COUNTS_LIMIT] = {
    [COUNTS_UNKNOWN]      = {"occurrences", 0, UINT64_MAX},
    [COUNTS_NOTHING]      = {"occurrences"},
    [COUNTS_TIME]         = {"nanoseconds", WORK(BUSY), UINT64_MAX},
    [COUNTS_FAULTS]       = {"page faults", WORK(FAULT), UINT64_MAX, IN_USER},
    [COUNTS_SWITCHES]     = {"context switches", WORK(MIGRATE), UINT64_MAX, IN_KERNEL},
    [COUNTS_MIGRATIONS]   = {"migrations", WORK(MIGRATE), UINT64_MAX, IN_KERNEL},
    [COUNTS_STORES]       = {"breakpoint hits", WORK(STORE), NEAR_DATA, IN_USER},
    [COUNTS_LOADS]        = {"breakpoint hits", WORK(LOAD), NEAR_DATA, IN_USER},
    [COUNTS_ACCESSES]     = {"breakpoint hits", WORK(STORE) | WORK(LOAD), NEAR_DATA, IN_USER},
    [COUNTS_CALLS]        = {"breakpoint hits", WORK(CALL) | WORK(LOAD), 0, IN_USER},
    [COUNTS_PROBED_CALLS] = {"uprobe hits", WORK(CALL) | WORK(LOAD)},
    [COUNTS_GETPPID]      = {"system calls", WORK(SYSCALL), 0, IN_USER | IN_KERNEL},
    [COUNTS_SYSTEM_CALLS] = {"system calls", WORK(SYSCALL), UINT64_MAX, IN_USER | IN_KERNEL},
};
/* clang-format on */

const char *source_name(event_source source)
{
    return sources[source].name;
}

work_kind source_work(event_source source)
{
    uint64_t works = sources[source].once_by;
    return works ? (work_kind)pfz_popcount((works & (0 - works)) - 1) : WORK_LIMIT;
}

static event_source breakpoint_source(const op *step, const pfz_attr *attr)
{
    static const event_source watching[] = {COUNTS_UNKNOWN, COUNTS_LOADS, COUNTS_STORES,
                                            COUNTS_ACCESSES};
    uint64_t access = pfz_attr_seen(attr, PFZ_ATTR_BP_TYPE);
    uint64_t offset = pfz_attr_seen(attr, PFZ_ATTR_BP_ADDR);
    uint64_t length = pfz_attr_seen(attr, PFZ_ATTR_BP_LEN);
    if (access == PFZ_BREAKPOINT_X)
        return step->arg[ARG_SITE] == SITE_CALL && offset == 0 ? COUNTS_CALLS : COUNTS_UNKNOWN;
    bool is_in_one_word = offset < 16 && length && length <= 8 - offset % 8;
    return step->arg[ARG_SITE] == SITE_DATA && is_in_one_word && access < PFZ_COUNT(watching)
               ? watching[access]
               : COUNTS_UNKNOWN;
}

event_source source_of(const op *step, const pfz_attr *attr, const open_call *call)
{
    static const event_source software[] = {
        [PFZ_COUNT_SW_CPU_CLOCK] = COUNTS_TIME,
        [PFZ_COUNT_SW_TASK_CLOCK] = COUNTS_TIME,
        [PFZ_COUNT_SW_PAGE_FAULTS] = COUNTS_FAULTS,
        [PFZ_COUNT_SW_CONTEXT_SWITCHES] = COUNTS_SWITCHES,
        [PFZ_COUNT_SW_CPU_MIGRATIONS] = COUNTS_MIGRATIONS,
        [PFZ_COUNT_SW_PAGE_FAULTS_MIN] = COUNTS_FAULTS,
        [PFZ_COUNT_SW_DUMMY] = COUNTS_NOTHING,
    };
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_TYPE), config = pfz_attr_get(attr, PFZ_ATTR_CONFIG);
    const char *point = op_text(step, ARG_TRACEPOINT), *unit = op_text(step, ARG_PMU);
    if (op_text(step, ARG_SYMBOL) || (point && type != PFZ_TYPE_TRACEPOINT))
        return COUNTS_UNKNOWN;
    /* The site's offset reaches the kernel only in an attr that is long enough. */
    if (unit)
        return call->unit && strcmp(unit, "uprobe") == 0 && type == call->unit->type &&
                       step->arg[ARG_SITE] == SITE_CALL &&
                       !pfz_attr_get(attr, PFZ_ATTR_PROBE_OFFSET) &&
                       attr->length >= pfz_fields[PFZ_ATTR_PROBE_OFFSET].since
                   ? COUNTS_PROBED_CALLS
                   : COUNTS_UNKNOWN;
    if (point)
        return strcmp(point, "raw_syscalls:sys_enter") == 0 ? COUNTS_SYSTEM_CALLS
               : strcmp(point, "syscalls:sys_enter_getppid") == 0 ||
                       strcmp(point, "syscalls:sys_exit_getppid") == 0
                   ? COUNTS_GETPPID
                   : COUNTS_UNKNOWN;
    if (type == PFZ_TYPE_BREAKPOINT)
        return breakpoint_source(step, attr);
    return type == PFZ_TYPE_SOFTWARE && config < PFZ_COUNT(software) ? software[config]
                                                                     : COUNTS_UNKNOWN;
}

/* It knows one comparison of a system call's number. */
event_source source_under_filter(const event_state *counter, const char *filter,
                                 const target *kernel)
{
    pfz_span rest = pfz_span_of(filter ? filter : ""), field = {0}, test = {0};
    uint64_t own = target_getppid(kernel), number;
    bool is_of_all = counter->source == COUNTS_SYSTEM_CALLS;
    pfz_span_next_word(&rest, &field);
    pfz_span_next_word(&rest, &test);
    if (!own || !(is_of_all || counter->source == COUNTS_GETPPID) ||
        !pfz_span_equals(field, is_of_all ? "id" : "__syscall_nr") ||
        !pfz_parse_digits(pfz_span_trim(rest), 10, &number) || number > INT16_MAX ||
        (number && *pfz_span_trim(rest).data == '0'))
        return COUNTS_UNKNOWN;
    const struct {
        const char *sign;
        bool passes;
    } tests[] = {{"==", own == number}, {"!=", own != number}, {"<", own < number},
                 {"<=", own <= number}, {">", own > number},   {">=", own >= number}};
    for (size_t i = 0; i < PFZ_COUNT(tests); i++) {
        if (!pfz_span_equals(test, tests[i].sign))
            continue;
        if (!is_of_all || (i == 0 && (number == own || number >= SYSTEM_CALL_LIMIT)))
            return tests[i].passes ? COUNTS_GETPPID : COUNTS_NOTHING;
        return tests[i].passes ? COUNTS_SYSTEM_CALLS : COUNTS_UNKNOWN;
    }
    return COUNTS_UNKNOWN;
}

/* c2 lies inside c1, and all lie inside c0. */
static bool is_in_cgroup(int own, int wanted)
{
    return own != NO_CGROUP && (own == wanted || wanted == 0 || (own == 2 && wanted == 1));
}

static switch_state follows(const model *m, const event_state *counter, unsigned task)
{
    if (counter->call.scope == SCOPE_TASK)
        return !(counter->may_count >> task & 1)
                   ? IS_OFF
                   : state_unless_unsure(counter->counted >> task & 1);
    if (counter->call.scope == SCOPE_ALL_TASKS)
        return IS_ON;
    int own = m->processes[m->tasks.process[task]].cgroup;
    return counter->may_stop                                             ? IS_UNSURE
           : is_in_cgroup(own, (int)counter->call.subject - (int)PID_C0) ? IS_ON
                                                                         : IS_OFF;
}

/* A mapping keeps its event open. */
static switch_state own_state(const model *m, const event_state *counter, unsigned task)
{
    bool may_have_gone = counter->may_stop || m->may_be_disabled ||
                         (counter->may_be_closed && !model_has_mapped(m, counter));
    return state_and(counter->states[task], state_unless_unsure(!may_have_gone));
}

switch_state model_is_enabled(const model *m, const event_state *counter, unsigned task)
{
    const event_state *leader = counter->leader;
    /* A lack of counters stops a whole group, and may put it into the error state. */
    switch_state state = leader->group_has_hardware ? IS_UNSURE : own_state(m, counter, task);
    if (leader != counter && !leader->group_has_hardware)
        state = state_and(state, leader->may_be_detached ? IS_UNSURE : own_state(m, leader, task));
    return state_and(state, follows(m, counter, task));
}

switch_state model_runs_with(const model *m, const event_state *counter, unsigned task)
{
    int64_t cpu = counter->call.cpu, own = m->cpus[task];
    return state_and(model_is_enabled(m, counter, task), cpu == ANY_CPU || cpu == own ? IS_ON
                                                         : own == ANY_CPU             ? IS_UNSURE
                                                                                      : IS_OFF);
}

bool model_may_run(const model *m, const event_state *counter)
{
    const op *step = &m->program->ops[m->at];
    bool is_of_cgroup = counter->call.scope == SCOPE_CGROUP;
    bool moves = step->kind == OP_AFFINITY || step->kind == OP_HOLD || step->kind == OP_HOTPLUG ||
                 (step->kind == OP_WORK && step->arg[ARG_KIND] == WORK_MIGRATE);
    /* A tracepoint may count what another CPU does to its task. */
    bool is_anywhere = moves || counter->call.scope == SCOPE_ALL_TASKS ||
                       (counter->source == COUNTS_UNKNOWN && !is_of_cgroup);
    /* One exec may enable it and then remove it. */
    if (step->kind == OP_EXEC &&
        (FIELD(counter, ENABLE_ON_EXEC) || FIELD(counter->leader, ENABLE_ON_EXEC)) &&
        (counter->may_count >> step->task & 1))
        return true;
    if (m->raced[m->at] || (is_of_cgroup && counter->state != IS_OFF && m->has_entered_cgroup &&
                            step->kind != OP_WORK))
        return true;
    for (unsigned task = 0; task < PROG_TASKS; task++) {
        bool may_live = counter->call.scope == SCOPE_TASK || prog_task_is_alive(&m->tasks, task);
        if (may_live &&
            (is_anywhere ? model_is_enabled : model_runs_with)(m, counter, task) != IS_OFF)
            return true;
    }
    return is_of_cgroup && step->kind == OP_CGROUP && counter->state != IS_OFF;
}

/* It begins with interrupts, or with several overflows at once. An idle CPU has no tick to end it.
 */
static bool can_be_throttled(const model *m, const event_state *sampler)
{
    if (!FIELD(sampler, SAMPLE_PERIOD))
        return false;
    bool is_rate_low =
        m->has_set_rate || !model_knows_rate(m) || m->kernel.max_sample_rate < DEFAULT_SAMPLE_RATE;
    if (sampler->source != COUNTS_TIME)
        return FIELD(sampler, FREQ) || sampler->source == COUNTS_UNKNOWN ||
               (sampler->has_new_period && (is_rate_low || sampler->was_busy_at_new_period));
    return sampler->period < UNTHROTTLED_PERIOD_NS || sampler->has_new_period ||
           sampler->call.scope != SCOPE_TASK || is_rate_low;
}

/* It stops a whole group. */
bool model_may_throttle(const model *m, const event_state *counter)
{
    FOR_EACH_EVENT (m, each) {
        if (each->leader == counter->leader && can_be_throttled(m, each))
            return true;
    }
    return false;
}

range model_rounds(const model *m, op_result result)
{
    const op *step = &m->program->ops[m->at];
    uint64_t runs = step->arg[ARG_EVENT] < PROG_EVENTS ? 2 : 1;
    bool is_sure = result.status == 0 && !m->raced[m->at] && !(m->fails_next >> step->task & 1);
    return step->kind != OP_WORK
               ? EXACTLY(0)
               : range_if(state_unless_unsure(is_sure),
                          range_product(EXACTLY(step->arg[ARG_COUNT]), EXACTLY(runs)));
}

/* Whether it may miss some of its source's occurrences, or count others. */
static bool is_inexact(const model *m, const event_state *counter)
{
    if (counter->source == COUNTS_PROBED_CALLS)
        return m->has_tracing_bpf || m->has_failed_allocation;
    if (FIELD(counter, TYPE) == PFZ_TYPE_TRACEPOINT)
        return m->has_tracing_bpf;
    /*
     * A uprobe changes the instruction that a breakpoint is on. QEMU charges a watchpoint's hit to
     * others on its page. Without x86's resume flag, an instruction that a signal has come before
     * hits again. An exec may load the sites elsewhere.
     */
    return FIELD(counter, TYPE) == PFZ_TYPE_BREAKPOINT &&
           (m->uprobes || (counter->source != COUNTS_CALLS && m->watchpoints > 1) ||
            (m->has_signals && !target_is_x86(&m->kernel)) || m->has_run_exec);
}

static switch_state is_included(const event_state *counter)
{
    unsigned modes = sources[counter->source].modes;
    unsigned excluded = (FIELD(counter, EXCLUDE_USER) ? IN_USER : 0u) |
                        (FIELD(counter, EXCLUDE_KERNEL) ? IN_KERNEL : 0u);
    /* Which mode a system call's tracepoint is in has changed between releases. */
    if (modes == (IN_USER | IN_KERNEL))
        return state_unless_unsure(!(excluded & IN_KERNEL));
    if (!(modes & excluded))
        return IS_ON;
    return counter->source == COUNTS_FAULTS && !(excluded & IN_KERNEL) ? IS_UNSURE : IS_OFF;
}

range model_occurrences(const model *m, const event_state *counter, op_result result)
{
    const op *step = &m->program->ops[m->at];
    const struct source *source = &sources[counter->source];
    uint64_t work = step->kind == OP_WORK ? PFZ_BIT(step->arg[ARG_KIND]) : 0;
    bool is_seen_by_others = counter->call.scope == SCOPE_ALL_TASKS && !m->kernel.is_guest;
    if (m->raced[m->at])
        return UP_TO(counter->source == COUNTS_NOTHING ? 0 : UNBOUNDED);
    range hits = EXACTLY(0);
    if (source->once_by & work) {
        bool is_time = counter->source == COUNTS_TIME;
        switch_state runs = is_time && counter->call.scope == SCOPE_ALL_TASKS
                                ? model_is_enabled(m, counter, step->task)
                                : model_runs_with(m, counter, step->task);
        runs = state_and(runs, state_unless_unsure(!model_may_throttle(m, counter)));
        hits = range_product(model_rounds(m, result), EXACTLY(is_time ? 1000 : 1));
        hits = range_if(state_and(runs, is_included(counter)), hits);
    }
    bool may_be_more = (source->also_by == UINT64_MAX && is_included(counter) != IS_OFF) ||
                       (source->also_by != UINT64_MAX && (source->also_by & work)) ||
                       (is_seen_by_others && source->once_by);
    if ((source->once_by & work) && is_inexact(m, counter))
        return UP_TO(hits.most ? UNBOUNDED : 0);
    /* A stray hit may come with another breakpoint's, or with a uprobe's step. */
    may_be_more |= work && FIELD(counter, TYPE) == PFZ_TYPE_BREAKPOINT && is_inexact(m, counter);
    return (range){hits.least, may_be_more && model_may_run(m, counter) ? UNBOUNDED : hits.most};
}
