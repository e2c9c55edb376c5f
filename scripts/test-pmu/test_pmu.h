/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two PMUs with no hardware behind them, for testing the perf core. Every function's name starts
 * with test_pmu_, which is how a report is seen to involve this driver.
 */
#ifndef TEST_PMU_H
#define TEST_PMU_H

#include <linux/perf_event.h>

#define TEST_PMU_BRANCHES 8

/* tick.c: one timer for each CPU stands in for both PMUs' interrupts. */
void test_pmu_need_ticks(void);

/* These run on each tick, with interrupts off, and say whether they need another. */
bool test_pmu_counters_tick(struct pt_regs *regs);
bool test_pmu_trace_tick(struct pt_regs *regs);

int test_pmu_register_counters(void);
int test_pmu_register_trace(void);

/* samples.c. Nonzero when the core wants the event stopped. */
int test_pmu_sample(struct perf_event *event, struct pt_regs *regs);

/* trace.c */
bool test_pmu_is_trace(const struct perf_event *event);
void test_pmu_trace_sample(struct perf_event *tracer, u64 ip, u64 id);

static inline bool test_pmu_excludes(const struct perf_event *event, struct pt_regs *regs)
{
    return user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel;
}

#endif
