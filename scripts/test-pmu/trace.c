// SPDX-License-Identifier: GPL-2.0
/* test_trace: writes packets to an AUX area. One event at a time has a CPU's tracer. */
#include "test_pmu.h"

#include <linux/sched/clock.h>
#include <linux/slab.h>

#define FILTERS 2
#define BURST_MASK 0x7f /* config:0-6: how many more packets a tick writes */
#define ALIGNED BIT(7)  /* config:7: each piece of trace starts at a multiple of ALIGNMENT */
#define PARTIAL BIT(8)  /* config:8: each says that it has gaps */
#define ALIGNMENT 256

struct test_pmu_packet {
    u64 ip, value;
};

struct test_pmu_area {
    void **pages;
    unsigned long size;
    bool overwrites;
};

struct test_pmu_tracer {
    struct perf_event *event;
    struct perf_output_handle handle; /* open while it has an event */
    unsigned long written;
    bool is_full;
};

static DEFINE_PER_CPU(struct test_pmu_tracer, test_pmu_tracer);
static struct pmu test_pmu_trace;

bool test_pmu_is_trace(const struct perf_event *event)
{
    return event->pmu == &test_pmu_trace;
}

static void test_pmu_trace_begin(struct test_pmu_tracer *tracer)
{
    struct perf_output_handle *handle = &tracer->handle;
    struct test_pmu_area *area;

    tracer->written = 0;
    tracer->is_full = false;
    area = perf_aux_output_begin(handle, tracer->event);
    if (!area)
        return;
    if ((tracer->event->attr.config & ALIGNED) && !area->overwrites)
        tracer->is_full = perf_aux_output_skip(handle, -handle->head % ALIGNMENT) != 0;
    test_pmu_need_ticks();
}

static void test_pmu_trace_end(struct test_pmu_tracer *tracer)
{
    struct perf_output_handle *handle = &tracer->handle;
    struct test_pmu_area *area = perf_get_aux(handle);

    if (!area)
        return;
    if (tracer->is_full)
        perf_aux_output_flag(handle, PERF_AUX_FLAG_TRUNCATED);
    if (tracer->written && (tracer->event->attr.config & PARTIAL))
        perf_aux_output_flag(handle, PERF_AUX_FLAG_PARTIAL);
    if (area->overwrites)
        handle->head += tracer->written;
    perf_aux_output_end(handle, min(tracer->written, area->size));
}

static void test_pmu_trace_write(struct test_pmu_tracer *tracer, u64 ip, u64 value)
{
    struct test_pmu_area *area = perf_get_aux(&tracer->handle);
    struct test_pmu_packet packet = {ip, value};
    unsigned long at;

    if (!area)
        return;
    tracer->is_full |= !area->overwrites && tracer->written + sizeof(packet) > tracer->handle.size;
    if (tracer->is_full)
        return;
    /* Every size is a multiple of a packet's, so none crosses a page. */
    at = (tracer->handle.head + tracer->written) % area->size;
    memcpy(area->pages[at >> PAGE_SHIFT] + offset_in_page(at), &packet, sizeof(packet));
    tracer->written += sizeof(packet);
}

void test_pmu_trace_sample(struct perf_event *event, u64 ip, u64 id)
{
    struct test_pmu_tracer *tracer = this_cpu_ptr(&test_pmu_tracer);

    if (event && tracer->event == event)
        test_pmu_trace_write(tracer, ip, id);
}

static bool test_pmu_trace_wants(const struct perf_event *event, struct pt_regs *regs)
{
    const struct perf_addr_filter_range *ranges = event->hw.addr_filters;
    bool has_range = false;

    if (test_pmu_excludes(event, regs))
        return false;
#ifdef PERF_PMU_CAP_AUX_PAUSE
    if (event->hw.aux_paused)
        return false;
#endif
    for (int i = 0; i < FILTERS; i++) {
        if (instruction_pointer(regs) - ranges[i].start < ranges[i].size)
            return true;
        has_range |= ranges[i].size != 0;
    }
    return !has_range;
}

bool test_pmu_trace_tick(struct pt_regs *regs)
{
    struct test_pmu_tracer *tracer = this_cpu_ptr(&test_pmu_tracer);
    struct test_pmu_area *area = perf_get_aux(&tracer->handle);

    if (!area)
        return false;
    for (int i = 0; i <= (tracer->event->attr.config & BURST_MASK); i++) {
        if (test_pmu_trace_wants(tracer->event, regs))
            test_pmu_trace_write(tracer, instruction_pointer(regs), local_clock());
    }
    /* The core disables an event whose area is full. */
    if (tracer->is_full) {
        test_pmu_trace_end(tracer);
    } else if (!area->overwrites &&
               tracer->handle.head + tracer->written >= tracer->handle.wakeup) {
        test_pmu_trace_end(tracer);
        test_pmu_trace_begin(tracer);
    }
    return true;
}

/* A pause needs nothing done: each tick looks at the core's flag. */
static bool test_pmu_trace_is_pause(int flags)
{
#ifdef PERF_PMU_CAP_AUX_PAUSE
    return flags & (PERF_EF_PAUSE | PERF_EF_RESUME);
#else
    return false;
#endif
}

static void test_pmu_trace_start(struct perf_event *event, int flags)
{
    struct test_pmu_tracer *tracer = this_cpu_ptr(&test_pmu_tracer);

    if (test_pmu_trace_is_pause(flags) || perf_get_aux(&tracer->handle))
        return;
    event->hw.state = 0;
    perf_event_addr_filters_sync(event);
    perf_event_itrace_started(event);
    test_pmu_trace_begin(tracer);
}

static void test_pmu_trace_stop(struct perf_event *event, int flags)
{
    if (test_pmu_trace_is_pause(flags))
        return;
    test_pmu_trace_end(this_cpu_ptr(&test_pmu_tracer));
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int test_pmu_trace_add(struct perf_event *event, int flags)
{
    struct test_pmu_tracer *tracer = this_cpu_ptr(&test_pmu_tracer);

    if (tracer->event)
        return -EBUSY;
    tracer->event = event;
    event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
    if (flags & PERF_EF_START)
        test_pmu_trace_start(event, 0);
    return 0;
}

static void test_pmu_trace_del(struct perf_event *event, int flags)
{
    test_pmu_trace_stop(event, PERF_EF_UPDATE);
    this_cpu_ptr(&test_pmu_tracer)->event = NULL;
}

/* It counts nothing. */
static void test_pmu_trace_read(struct perf_event *event)
{
}

/* The core has made room for `size` bytes, and warns if it gets fewer. */
static long test_pmu_trace_snapshot(struct perf_event *event, struct perf_output_handle *sample,
                                    unsigned long size)
{
    struct test_pmu_tracer *tracer = this_cpu_ptr(&test_pmu_tracer);
    struct test_pmu_area *area = tracer->event == event ? perf_get_aux(&tracer->handle) : NULL;
    unsigned long end = tracer->handle.head + tracer->written;

    if (area && size <= area->size)
        return perf_output_copy_aux(&tracer->handle, sample, end - size, end);
    for (unsigned long done = 0; done < size; done += PAGE_SIZE)
        perf_output_copy(sample, page_address(ZERO_PAGE(0)), min(size - done, PAGE_SIZE));
    return size;
}

static void *test_pmu_trace_setup_aux(struct perf_event *event, void **pages, int count,
                                      bool overwrites)
{
    struct test_pmu_area *area = kmalloc(sizeof(*area), GFP_KERNEL);

    if (area)
        *area = (struct test_pmu_area){pages, (unsigned long)count << PAGE_SHIFT, overwrites};
    return area;
}

static void test_pmu_trace_free_aux(void *area)
{
    kfree(area);
}

static int test_pmu_trace_validate_filters(struct list_head *filters)
{
    struct perf_addr_filter *filter;
    int count = 0;

    list_for_each_entry (filter, filters, entry) {
        if (++count > FILTERS || filter->action == PERF_ADDR_FILTER_ACTION_STOP)
            return -EOPNOTSUPP;
    }
    return 0;
}

static void test_pmu_trace_sync_filters(struct perf_event *event)
{
    memcpy(event->hw.addr_filters, event->addr_filter_ranges,
           FILTERS * sizeof(*event->addr_filter_ranges));
}

static void test_pmu_trace_destroy(struct perf_event *event)
{
    kfree(event->hw.addr_filters);
}

static int test_pmu_trace_event_init(struct perf_event *event)
{
    if (event->attr.type != test_pmu_trace.type)
        return -ENOENT;
    if (has_branch_stack(event))
        return -EOPNOTSUPP;
    if (event->attr.config & ~(u64)(BURST_MASK | ALIGNED | PARTIAL))
        return -EINVAL;
    event->hw.addr_filters = kcalloc(FILTERS, sizeof(struct perf_addr_filter_range), GFP_KERNEL);
    if (!event->hw.addr_filters)
        return -ENOMEM;
    event->destroy = test_pmu_trace_destroy;
    return 0;
}

PMU_FORMAT_ATTR(burst, "config:0-6");
PMU_FORMAT_ATTR(aligned, "config:7");
PMU_FORMAT_ATTR(partial, "config:8");

static struct attribute *test_pmu_trace_formats[] = {
    &format_attr_burst.attr, &format_attr_aligned.attr, &format_attr_partial.attr, NULL};
static const struct attribute_group *test_pmu_trace_groups[] = {
    &(struct attribute_group){.name = "format", .attrs = test_pmu_trace_formats},
    NULL,
};

static struct pmu test_pmu_trace = {
    /* So that it can lead a group of another PMU's events. */
    .task_ctx_nr = perf_sw_context,
    .capabilities = PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE | PERF_PMU_CAP_AUX_NO_SG,
    .attr_groups = test_pmu_trace_groups,
    .nr_addr_filters = FILTERS,
    .event_init = test_pmu_trace_event_init,
    .add = test_pmu_trace_add,
    .del = test_pmu_trace_del,
    .start = test_pmu_trace_start,
    .stop = test_pmu_trace_stop,
    .read = test_pmu_trace_read,
    .setup_aux = test_pmu_trace_setup_aux,
    .free_aux = test_pmu_trace_free_aux,
    .snapshot_aux = test_pmu_trace_snapshot,
    .addr_filters_validate = test_pmu_trace_validate_filters,
    .addr_filters_sync = test_pmu_trace_sync_filters,
};

int __init test_pmu_register_trace(void)
{
#ifdef PERF_PMU_CAP_AUX_PAUSE
    test_pmu_trace.capabilities |= PERF_PMU_CAP_AUX_PAUSE;
#endif
    return perf_pmu_register(&test_pmu_trace, "test_trace", -1);
}
