// SPDX-License-Identifier: GPL-2.0
/*
 * A small uncore driver with no hardware behind it: four counters that count time, on CPU 0.
 * Its parameter switches on mistakes of kinds that real drivers have made.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#define COUNTERS 4

static char *mistakes = "";
module_param(mistakes, charp, 0);
MODULE_PARM_DESC(mistakes, "all, or any of type,group,sampling,index,unload");

static bool makes_mistake(const char *name)
{
    return strstr(mistakes, name) || strstr(mistakes, "all");
}

/* Each event divides the clock by its own power of two. */
static const u8 example_shifts[] = {0, 2, 4, 6, 8, 10};
static struct perf_event **example_counters;
static struct pmu example_pmu;

static u64 example_raw_count(const struct perf_event *event)
{
    return local_clock() >> (event->hw.config & 63);
}

static void example_read(struct perf_event *event)
{
    u64 now = example_raw_count(event);

    if (!(event->hw.state & PERF_HES_STOPPED))
        local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void example_start(struct perf_event *event, int flags)
{
    local64_set(&event->hw.prev_count, example_raw_count(event));
    event->hw.state = 0;
}

static void example_stop(struct perf_event *event, int flags)
{
    example_read(event);
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int example_add(struct perf_event *event, int flags)
{
    int free = 0;

    while (free < COUNTERS && example_counters[free])
        free++;
    if (free == COUNTERS)
        return -EAGAIN;
    example_counters[free] = event;
    event->hw.idx = free;
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    if (flags & PERF_EF_START)
        example_start(event, 0);
    return 0;
}

static void example_del(struct perf_event *event, int flags)
{
    example_stop(event, PERF_EF_UPDATE);
    example_counters[event->hw.idx] = NULL;
}

static noinline bool example_group_fits(struct perf_event *event)
{
    struct perf_event *leader = event->group_leader, *sibling, *group[COUNTERS] = {event};
    bool is_careless = makes_mistake("group");
    int count = 1;

    if (leader == event)
        return true;
    if (leader->pmu == &example_pmu)
        group[count++] = leader;
    for_each_sibling_event (sibling, leader) {
        if (sibling->pmu != &example_pmu)
            continue;
        if (count == COUNTERS && !is_careless)
            return false;
        group[count++] = sibling;
        barrier_data(group);
    }
    return true;
}

static int example_event_init(struct perf_event *event)
{
    u64 index = event->attr.config;

    /* The core offers an event of an unknown type to every driver. */
    if (event->attr.type != example_pmu.type && !makes_mistake("type"))
        return -ENOENT;
    /* It has no interrupt. */
    if (is_sampling_event(event) && !makes_mistake("sampling"))
        return -EINVAL;
    if (index >= ARRAY_SIZE(example_shifts) && !makes_mistake("index"))
        return -EINVAL;
    if (event->cpu < 0 || !example_group_fits(event))
        return -EINVAL;
    event->hw.config = example_shifts[index];
    event->cpu = 0;
    return 0;
}

PMU_FORMAT_ATTR(event, "config:0-2");
PMU_EVENT_ATTR_STRING(nanoseconds, example_nanoseconds, "event=0");
PMU_EVENT_ATTR_STRING(cpumask, example_cpumask, "0");

static struct attribute *example_formats[] = {&format_attr_event.attr, NULL};
static struct attribute *example_events[] = {&example_nanoseconds.attr.attr, NULL};
static struct attribute *example_cpus[] = {&example_cpumask.attr.attr, NULL};
static const struct attribute_group *example_groups[] = {
    &(struct attribute_group){.name = "format", .attrs = example_formats},
    &(struct attribute_group){.name = "events", .attrs = example_events},
    &(struct attribute_group){.attrs = example_cpus},
    NULL,
};

static struct pmu example_pmu = {
    .task_ctx_nr = perf_invalid_context,
    .capabilities = PERF_PMU_CAP_NO_EXCLUDE,
    .attr_groups = example_groups,
    .event_init = example_event_init,
    .add = example_add,
    .del = example_del,
    .start = example_start,
    .stop = example_stop,
    .read = example_read,
};

static int __init example_init(void)
{
    int error;

    example_pmu.module = makes_mistake("unload") ? NULL : THIS_MODULE;
    example_counters = kcalloc(COUNTERS, sizeof(*example_counters), GFP_KERNEL);
    error = example_counters ? perf_pmu_register(&example_pmu, "example", -1) : -ENOMEM;
    if (error)
        kfree(example_counters);
    return error;
}

/* Without `module`, events may still be running here. */
static void __exit example_exit(void)
{
    if (makes_mistake("unload"))
        kfree(example_counters);
    perf_pmu_unregister(&example_pmu);
    if (!makes_mistake("unload"))
        kfree(example_counters);
}

module_init(example_init);
module_exit(example_exit);
MODULE_DESCRIPTION("An example of a PMU driver, for perfuzz");
MODULE_LICENSE("GPL");
