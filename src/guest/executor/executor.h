/*
 * The executor's outer processes. The keeper (PID 1 in a guest) prepares the system and puts it
 * back at the end. Its child, the server, starts a fresh process for each program: see run.h.
 */
#ifndef PFZ_EXECUTOR_EXECUTOR_H
#define PFZ_EXECUTOR_EXECUTOR_H

#include "common/prog/queue.h"

#include <sys/types.h>

#define TRACEFS "/sys/kernel/tracing"
#define DEBUGFS "/sys/kernel/debug"

/* guest.c */

/* Mounts the basics and finds the queue. If it cannot, it says why on the console and stops. */
queue *guest_start(void);
/* Mounts what is missing of tracefs, debugfs and cgroups. */
void mount_interfaces(void);

/* modules.c */

/* False after it has reported a failure. */
bool modules_load(queue *shared);
/* They come after those on PMUs. */
void modules_add_facts(pfz_buf *facts);

/* audit.c: what a program may leave behind in the kernel. */

typedef struct holdings {
    uint32_t users[2];       /* root, and the one that programs run as or become */
    int64_t locked_pages[2]; /* of each; -1 is past telling */
    int64_t breakpoint_slots, probes;
    bool has_leaked_memory;
} holdings;

holdings audit_start(uint32_t uid);
/* A number that changes with the breakpoints and the probes that are set. */
int64_t audit_traps(void);
/* Notes the leaks that are still there after that long. The baseline then takes them in. */
void audit_check(holdings *baseline, uint64_t patience_ms, evidence *seen);
/* What perf_event_mlock_kb has to gain for every user to have as much left as at the start. */
int64_t audit_lost_allowance_kb(const holdings *start, const holdings *now);

/* binary.c */

/* Gives its pid, or -1. */
pid_t binary_start(const queue *shared, const queue_slot *slot, int *output);
void binary_collect(int output, evidence *seen);

/* census.c: the kernel's objects. */

void census_start(void);
/* Notes what has grown since the last one. */
void census_take(queue *shared, evidence *seen);
/* Notes a leak if some kind grows again and again. `run_again` gives false to end that. */
void census_confirm(queue *shared, bool (*run_again)(void *context), void *context, evidence *seen);

/* schedule.c: how many kprobes are set for holds. */
int64_t schedule_probes(void);

/* unkillable.c: logs where a task of that process group is, unless the kernel is about to. */
void unkillable_report(pid_t group);

/* extent.c */
void extent_add_facts(pfz_buf *facts, uint32_t release);

/* discover.c */
void discover(queue *shared, bool has_kcov);

/* gcov.c: copies the kernel's counters to the bulk area. */
void gcov_collect(queue *shared);

/* kcov.c: one buffer for each task of a program. */

bool kcov_open(int fds[PROG_TASKS]);
void kcov_enable(int fd, trace_kind kind);
/* How many words the task's trace has. It is 0 after an exec. */
uint32_t kcov_position(size_t task);
/* Empties the buffers into the answer, which has the program's results. */
void kcov_collect(trace_kind kind, const wire_prog *program, queue_answer *answer);

/* server.c */
_Noreturn void serve(queue *shared);
void report_failure(queue *shared, const char *format, ...) PFZ_PRINTF(2, 3);

#endif
