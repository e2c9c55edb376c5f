/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine stays in one process, and perf's commands run, one after the other, in a worker that
 * it forks. So no crash ends the engine, and the worker's leaks end with the worker.
 */
#ifndef PFZ_FUZZ_PERF_HARNESS_H
#define PFZ_FUZZ_PERF_HARNESS_H

#include "lib/base/util.h"

/* bounds.c is linked before perf's objects and after them, so these enclose what is perf's. */
extern char perf_data_start[], perf_data_end[], perf_bss_start[], perf_bss_end[];
void perf_text_start(void);
void perf_text_end(void);

/* worker.c */

/* Leaves the run's coverage in this process's counters, or none if perf has failed. */
void worker_run(const uint8_t *bytes, size_t size);
/* One byte for each edge. */
uint8_t *worker_counters(size_t *count);

/* failures.c: in the worker. Each kind of failure in each place leaves its first inputs. */

void failures_start(const char *folder);
/* Between these two, perf is at work on that input. */
void failures_watch(const uint8_t *data, size_t size);
/* False if the input was so slow that it is better not kept. */
bool failures_unwatch(void);
/* In the engine, for a worker that slept or died without a word, and so in no known place. */
void failures_note_silent(const uint8_t *data, size_t size, size_t command);

#endif
