// SPDX-License-Identifier: GPL-2.0
/* test_core: four counters that count time. It serves the generic events if no real PMU does. */
#include "test_pmu.h"

#include <linux/sched/clock.h>
#include <linux/slab.h>

#define COUNTERS 4
#define PRECISE_COUNTERS 2 /* only a transaction's end finds that there are too few */
#define EVENT_MASK 0xff
#define SLOW_SHIFT 8 /* config:8-9 divides the rate by 1, 2, 4 or 8 */
#define CONFIG_MASK 0x3ff
#define LEAST_PERIOD 2

struct test_pmu_counters {
    struct perf_event *events[COUNTERS];
    unsigned int transaction;
};

static DEFINE_PER_CPU(struct test_pmu_counters, test_pmu_counters);
static struct pmu test_pmu_core;

static u64 test_pmu_raw_count(const struct perf_event *event)
{
    return local_clock() >> (event->hw.config >> SLOW_SHIFT);
}

static void test_pmu_read(struct perf_event *event)
{
    struct hw_perf_event *hw = &event->hw;
    u64 now, delta;

    if (hw->state & PERF_HES_STOPPED)
        return;
    now = test_pmu_raw_count(event);
    delta = now - local64_xchg(&hw->prev_count, now);
    local64_add(delta, &event->count);
    local64_sub(delta, &hw->period_left);
}

static void test_pmu_reload(struct hw_perf_event *hw)
{
    if (local64_read(&hw->period_left) > 0)
        return;
    hw->last_period = hw->sample_period;
    local64_set(&hw->period_left, hw->sample_period);
}

static void test_pmu_start(struct perf_event *event, int flags)
{
    if (!(event->hw.state & PERF_HES_STOPPED))
        return;
    if (is_sampling_event(event)) {
        test_pmu_reload(&event->hw);
        test_pmu_need_ticks();
    }
    local64_set(&event->hw.prev_count, test_pmu_raw_count(event));
    event->hw.state = 0;
    perf_event_update_userpage(event);
}

static void test_pmu_stop(struct perf_event *event, int flags)
{
    s64 left = local64_read(&event->hw.period_left);

    test_pmu_read(event);
    /* An overflow that no tick has seen yet waits for the next start. */
    if (left > 0 && local64_read(&event->hw.period_left) <= 0)
        local64_set(&event->hw.period_left, 1);
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int test_pmu_add(struct perf_event *event, int flags)
{
    struct test_pmu_counters *cpu = this_cpu_ptr(&test_pmu_counters);
    int free = 0;

    while (free < COUNTERS && cpu->events[free])
        free++;
    if (free == COUNTERS)
        return -EAGAIN;
    cpu->events[free] = event;
    event->hw.idx = free;
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    if (has_branch_stack(event))
        perf_sched_cb_inc(event->pmu);
    if (event->attr.aux_output)
        perf_report_aux_output_id(event, free);
    if (flags & PERF_EF_START)
        test_pmu_start(event, PERF_EF_RELOAD);
    return 0;
}

static void test_pmu_del(struct perf_event *event, int flags)
{
    test_pmu_stop(event, PERF_EF_UPDATE);
    this_cpu_ptr(&test_pmu_counters)->events[event->hw.idx] = NULL;
    if (has_branch_stack(event))
        perf_sched_cb_dec(event->pmu);
    perf_event_update_userpage(event);
}

bool test_pmu_counters_tick(struct pt_regs *regs)
{
    struct test_pmu_counters *cpu = this_cpu_ptr(&test_pmu_counters);
    bool again = false;

    for (int i = 0; i < COUNTERS; i++) {
        struct perf_event *event = cpu->events[i];

        if (!event || !is_sampling_event(event) || (event->hw.state & PERF_HES_STOPPED))
            continue;
        again = true;
        test_pmu_read(event);
        if (local64_read(&event->hw.period_left) > 0 || test_pmu_excludes(event, regs))
            continue;
        test_pmu_reload(&event->hw);
        if (test_pmu_sample(event, regs))
            test_pmu_stop(event, 0);
    }
    return again;
}

static void test_pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
    this_cpu_ptr(&test_pmu_counters)->transaction = flags;
}

static int test_pmu_commit_txn(struct pmu *pmu)
{
    struct test_pmu_counters *cpu = this_cpu_ptr(&test_pmu_counters);
    int precise = 0;

    for (int i = 0; i < COUNTERS && (cpu->transaction & PERF_PMU_TXN_ADD); i++)
        precise += cpu->events[i] && cpu->events[i]->attr.precise_ip;
    return precise > PRECISE_COUNTERS ? -EAGAIN : 0;
}

/* The core takes back what it added, and nothing else has changed. */
static void test_pmu_cancel_txn(struct pmu *pmu)
{
}

/* The branches are made up afresh for each sample, so there is nothing to save. */
static void test_pmu_sched_task(struct perf_event_pmu_context *context, struct task_struct *task,
                                bool in)
{
}

static bool test_pmu_group_fits(struct perf_event *event)
{
    struct perf_event *leader = event->group_leader, *sibling;
    int count = 1;

    if (leader == event)
        return true;
    count += leader->pmu == &test_pmu_core;
    for_each_sibling_event (sibling, leader)
        count += sibling->pmu == &test_pmu_core;
    return count <= COUNTERS;
}

static int test_pmu_choose(const struct perf_event_attr *attr, u64 *config)
{
    u64 id = attr->config;

    if (attr->type == PERF_TYPE_HARDWARE) {
        *config = id | (id & 1) << SLOW_SHIFT;
        return id < PERF_COUNT_HW_MAX ? 0 : -EINVAL;
    }
    if (attr->type == PERF_TYPE_HW_CACHE) {
        *config = id & EVENT_MASK;
        if ((id & 0xff) >= PERF_COUNT_HW_CACHE_MAX ||
            (id >> 8 & 0xff) >= PERF_COUNT_HW_CACHE_OP_MAX ||
            id >> 16 >= PERF_COUNT_HW_CACHE_RESULT_MAX)
            return -EINVAL;
        return (id & 0xff) <= PERF_COUNT_HW_CACHE_LL ? 0 : -ENOENT;
    }
    *config = id & CONFIG_MASK;
    return attr->type == test_pmu_core.type ? 0 : -ENOENT;
}

static int test_pmu_event_init(struct perf_event *event)
{
    int error = test_pmu_choose(&event->attr, &event->hw.config);

    if (error)
        return error;
    if ((event->attr.precise_ip || has_branch_stack(event)) && !is_sampling_event(event))
        return -EINVAL;
    if ((event->attr.aux_output && !event->attr.precise_ip) || !test_pmu_group_fits(event))
        return -EINVAL;
    /* A real PMU keeps a call stack for each task. */
    if (has_branch_stack(event) && (event->attach_state & PERF_ATTACH_TASK) &&
        (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        event->attach_state |= PERF_ATTACH_TASK_DATA;
    return 0;
}

static int test_pmu_aux_output_match(struct perf_event *leader)
{
    return test_pmu_is_trace(leader);
}

static int test_pmu_check_period(struct perf_event *event, u64 period)
{
    return period < LEAST_PERIOD ? -EINVAL : 0;
}

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(slow, "config:8-9");
PMU_EVENT_ATTR_STRING(cpu_cycles, test_pmu_cycles, "event=0x00");
PMU_EVENT_ATTR_STRING(instructions, test_pmu_instructions, "event=0x01,slow=1");
PMU_EVENT_ATTR_STRING(max_precise, test_pmu_max_precise, "3");
PMU_EVENT_ATTR_STRING(branches, test_pmu_branches, __stringify(TEST_PMU_BRANCHES));

static struct attribute *test_pmu_formats[] = {&format_attr_event.attr, &format_attr_slow.attr,
                                               NULL};
static struct attribute *test_pmu_events[] = {&test_pmu_cycles.attr.attr,
                                              &test_pmu_instructions.attr.attr, NULL};
static struct attribute *test_pmu_caps[] = {&test_pmu_max_precise.attr.attr,
                                            &test_pmu_branches.attr.attr, NULL};
static const struct attribute_group *test_pmu_groups[] = {
    &(struct attribute_group){.name = "format", .attrs = test_pmu_formats},
    &(struct attribute_group){.name = "events", .attrs = test_pmu_events},
    &(struct attribute_group){.name = "caps", .attrs = test_pmu_caps},
    NULL,
};

static struct pmu test_pmu_core = {
    .task_ctx_nr = perf_hw_context,
    .capabilities = PERF_PMU_CAP_AUX_OUTPUT | PERF_PMU_CAP_EXTENDED_HW_TYPE,
    .attr_groups = test_pmu_groups,
    .event_init = test_pmu_event_init,
    .add = test_pmu_add,
    .del = test_pmu_del,
    .start = test_pmu_start,
    .stop = test_pmu_stop,
    .read = test_pmu_read,
    .start_txn = test_pmu_start_txn,
    .commit_txn = test_pmu_commit_txn,
    .cancel_txn = test_pmu_cancel_txn,
    .sched_task = test_pmu_sched_task,
    .aux_output_match = test_pmu_aux_output_match,
    .check_period = test_pmu_check_period,
};

int __init test_pmu_register_counters(void)
{
    struct x86_pmu_capability real;

    perf_get_x86_pmu_capability(&real);
    test_pmu_core.task_ctx_cache = kmem_cache_create("test_pmu_task", sizeof(u64), 0, 0, NULL);
    if (!test_pmu_core.task_ctx_cache)
        return -ENOMEM;
    return perf_pmu_register(&test_pmu_core, "test_core",
                             real.num_counters_gp ? -1 : PERF_TYPE_RAW);
}
