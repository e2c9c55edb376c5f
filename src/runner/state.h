/* A machine's inside, which process.c, boot.c and machine.c share. */
#ifndef PFZ_RUNNER_STATE_H
#define PFZ_RUNNER_STATE_H

#include "runner/console.h"
#include "runner/machine.h"

enum {
    KEPT_JOBS = MACHINE_HISTORY + QUEUE_DEPTH,
    POLL_MS = 2,
    REPORT_QUIET_MS = 1500,
};

struct machine {
    launcher *from;
    launched process;
    int queue_fd;
    queue *shared;
    console log;
    console diagnostics;
    pfz_buf facts;
    target *kernel;
    report boot_report;

    /* These count jobs since machine_new. Job N is jobs[N % KEPT_JOBS]. */
    job jobs[KEPT_JOBS];
    uint64_t submitted, delivered, first_of_boot;
    queue_answer answer;
    violations wrong;

    bool exited;
    bool abandoned; /* an executor on this kernel would not end */
    int exit_status;
    uint32_t heartbeat, turn;
    uint64_t last_tick;
    uint64_t watched_ms;                            /* time that we were awake for, and QEMU too */
    uint64_t heartbeat_at, advanced_at, console_at; /* in watched_ms */
    outcome failure;                                /* held back until the jobs before it are out */
    uint64_t failed_job;
};

static inline bool is_guest(const machine *m)
{
    return m->from->options.kernel != NULL;
}

/* process.c */

/* With a new queue and empty consoles. */
pfz_status process_start(machine *m, accel how, pfz_error *error);
void process_stop(machine *m);
/* Looks at the process, the console and the heartbeat once. */
void process_observe(machine *m, int wait_ms);
bool process_is_cancelled(const machine *m);
void process_copy_bulk(const machine *m, pfz_buf *to);
/* What an executor in the state EXECUTOR_FAILED gives as the reason, made printable. */
void process_describe_failure(const machine *m, char *text, size_t capacity);

/* boot.c */

/* Waits until a new executor is ready, or says why it will not be. */
pfz_status boot_executor(machine *m, pfz_error *error);

#endif
