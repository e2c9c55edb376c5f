// SPDX-License-Identifier: GPL-2.0
/* test_uncore: a few counters for the whole machine. One CPU serves them, and hotplug moves them.
 */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/version.h>

#undef MODULE_PARAM_PREFIX
#ifdef MODULE
#define MODULE_PARAM_PREFIX ""
static unsigned int uncore_counters = 2;
#else
#define MODULE_PARAM_PREFIX "test_pmu."
static unsigned int uncore_counters;
#endif
module_param(uncore_counters, uint, 0);

static struct pmu test_pmu_uncore;
static atomic_t test_pmu_busy;
static int test_pmu_cpu, test_pmu_hotplug;

static void test_pmu_uncore_read(struct perf_event *event)
{
    u64 now = local_clock();

    if (!event->hw.state)
        local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void test_pmu_uncore_start(struct perf_event *event, int flags)
{
    local64_set(&event->hw.prev_count, local_clock());
    event->hw.state = 0;
}

static void test_pmu_uncore_stop(struct perf_event *event, int flags)
{
    test_pmu_uncore_read(event);
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int test_pmu_uncore_add(struct perf_event *event, int flags)
{
    if (!atomic_add_unless(&test_pmu_busy, 1, uncore_counters))
        return -EAGAIN;
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    if (flags & PERF_EF_START)
        test_pmu_uncore_start(event, 0);
    return 0;
}

static void test_pmu_uncore_del(struct perf_event *event, int flags)
{
    test_pmu_uncore_stop(event, PERF_EF_UPDATE);
    atomic_dec(&test_pmu_busy);
}

static int test_pmu_uncore_event_init(struct perf_event *event)
{
    struct perf_event *leader = event->group_leader, *sibling;
    unsigned int count = 1;

    if (event->attr.type != test_pmu_uncore.type)
        return -ENOENT;
    if (leader != event) {
        count += leader->pmu == &test_pmu_uncore;
        for_each_sibling_event (sibling, leader)
            count += sibling->pmu == &test_pmu_uncore;
    }
    if (event->cpu < 0 || is_sampling_event(event) || count > uncore_counters)
        return -EINVAL;
    event->cpu = READ_ONCE(test_pmu_cpu);
    return 0;
}

static int test_pmu_uncore_offline(unsigned int cpu)
{
    unsigned int other = cpumask_any_but(cpu_online_mask, cpu);

    if (cpu == test_pmu_cpu && other < nr_cpu_ids) {
        WRITE_ONCE(test_pmu_cpu, other);
        perf_pmu_migrate_context(&test_pmu_uncore, cpu, other);
    }
    return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *text)
{
    return sysfs_emit(text, "%d\n", READ_ONCE(test_pmu_cpu));
}
static DEVICE_ATTR_RO(cpumask);

PMU_FORMAT_ATTR(event, "config:0-7");

static struct attribute *test_pmu_uncore_formats[] = {&format_attr_event.attr, NULL};
static struct attribute *test_pmu_uncore_cpus[] = {&dev_attr_cpumask.attr, NULL};
static const struct attribute_group *test_pmu_uncore_groups[] = {
    &(struct attribute_group){.name = "format", .attrs = test_pmu_uncore_formats},
    &(struct attribute_group){.attrs = test_pmu_uncore_cpus},
    NULL,
};

static struct pmu test_pmu_uncore = {
/* From 6.16 on, a PMU may go away under its events. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
    .module = THIS_MODULE,
#endif
    .task_ctx_nr = perf_invalid_context,
    .capabilities = PERF_PMU_CAP_NO_EXCLUDE,
    .attr_groups = test_pmu_uncore_groups,
    .event_init = test_pmu_uncore_event_init,
    .add = test_pmu_uncore_add,
    .del = test_pmu_uncore_del,
    .start = test_pmu_uncore_start,
    .stop = test_pmu_uncore_stop,
    .read = test_pmu_uncore_read,
};

static int __init test_pmu_uncore_init(void)
{
    int error;

    if (!uncore_counters)
        return IS_ENABLED(MODULE) ? -EINVAL : 0;
    /* The last CPU, since the first cannot go offline. */
    test_pmu_cpu = cpumask_last(cpu_online_mask);
    error = perf_pmu_register(&test_pmu_uncore, "test_uncore", -1);
    if (error)
        return error;
    test_pmu_hotplug = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perf/test_pmu:online", NULL,
                                                 test_pmu_uncore_offline);
    if (test_pmu_hotplug < 0)
        perf_pmu_unregister(&test_pmu_uncore);
    return min(test_pmu_hotplug, 0);
}

static void __exit test_pmu_uncore_exit(void)
{
    cpuhp_remove_state_nocalls(test_pmu_hotplug);
    perf_pmu_unregister(&test_pmu_uncore);
}

late_initcall(test_pmu_uncore_init);
module_exit(test_pmu_uncore_exit);
MODULE_DESCRIPTION("perfuzz's uncore test PMU");
MODULE_LICENSE("GPL");
