// SPDX-License-Identifier: GPL-2.0
#include "test_pmu.h"

#include <asm/irq_regs.h>
#include <linux/hrtimer.h>
#include <linux/sched/clock.h>
#include <linux/version.h>

#define TICK_NS (200 * NSEC_PER_USEC)

static DEFINE_PER_CPU(struct hrtimer, test_pmu_timer);

static enum hrtimer_restart test_pmu_tick(struct hrtimer *timer)
{
    struct pt_regs *regs = get_irq_regs();
    u64 start = local_clock();
    bool again;

    /* The timers of a CPU that goes offline move to another. */
    if (timer != this_cpu_ptr(&test_pmu_timer))
        return HRTIMER_NORESTART;
    again = !regs;
    if (regs) {
        again |= test_pmu_trace_tick(regs);
        again |= test_pmu_counters_tick(regs);
    }
    if (!again)
        return HRTIMER_NORESTART;
    /* However slow the emulator is, samples take at most a third of its time. */
    hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), TICK_NS + 2 * (local_clock() - start)));
    return HRTIMER_RESTART;
}

/* Nothing cancels the timer: it ends at the first tick that has no work. */
void test_pmu_need_ticks(void)
{
    struct hrtimer *timer = this_cpu_ptr(&test_pmu_timer);

    if (!hrtimer_active(timer))
        hrtimer_start(timer, ns_to_ktime(TICK_NS), HRTIMER_MODE_REL_PINNED_HARD);
}

static int __init test_pmu_init(void)
{
    int cpu;

    for_each_possible_cpu (cpu) {
        struct hrtimer *timer = per_cpu_ptr(&test_pmu_timer, cpu);

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
        hrtimer_setup(timer, test_pmu_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
#else
        hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
        timer->function = test_pmu_tick;
#endif
    }
    return test_pmu_register_counters() ?: test_pmu_register_trace();
}
late_initcall(test_pmu_init);
