/* A machine's inside, which the files of this folder share. */
#ifndef PFZ_VM_STATE_H
#define PFZ_VM_STATE_H

#include "kernel/vm/console.h"
#include "kernel/vm/launcher.h"
#include "kernel/vm/outcome.h"

enum {
    KEPT_JOBS = MACHINE_HISTORY + QUEUE_DEPTH,
    POLL_MS = 2,
    REPORT_QUIET_MS = 1500,
    MONITOR_PATIENCE_MS = 10000,
};

typedef struct guest_time {
    uint64_t started_at;
    bool has_cpu_clock;
    clockid_t cpu_clock;
    uint64_t used_ns, ran_at_ns; /* QEMU's CPU time, and when that last grew */
    uint64_t pause_ends_at;      /* in watched_ms: until then a stall is put down to a pause */
} guest_time;

typedef struct snapshot {
    pfz_buf stream; /* empty when there is none */
    console log;
    uint64_t age_ms;
} snapshot;

typedef struct debugging {
    bool is_watched, is_held;
    uint64_t resumptions;
    pfz_buf events; /* the monitor's last line, so far */
} debugging;

typedef struct machine {
    launcher *from;
    launched process;
    int queue_fd;
    queue *shared;
    console log;
    console diagnostics;
    pfz_buf facts;
    target *kernel;
    boot_notes boot;
    guest_time time;
    snapshot saved;
    debugging gdb;
    bool has_booted;         /* as it now would */
    uint64_t remapped_pages; /* since the last audit */
    uint64_t stopped_pmus;   /* since the boot */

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
} machine;

static inline bool is_guest(const machine *m)
{
    return m->from->options.kernel != NULL;
}

/* process.c */

/* With a new queue and empty consoles. `stream` is as for launcher_start. */
pfz_status process_start(machine *m, accel how, int stream, pfz_error *error);
void process_stop(machine *m);
/* Looks at the process, the console and the heartbeat once. */
void process_observe(machine *m, int wait_ms);
bool process_is_cancelled(const machine *m);
/* Call it after writing to that part of the queue, and before reading what the executor wrote. */
void process_sync_queue(const machine *m, const void *start, size_t size);
void process_copy_bulk(const machine *m, pfz_buf *to);
/* What an executor in the state EXECUTOR_FAILED gives as the reason, made printable. */
void process_describe_failure(const machine *m, char *text, size_t capacity);

/* guest_time.c */

void guest_time_start(machine *m);
void guest_time_observe(machine *m);
bool guest_was_paused(const machine *m);
bool guest_clock_runs_fast(const machine *m);
bool title_is_of_stall(const char *title);

/* trace.c: turns the answer's trace_count words of KCOV's into its trace, without most repeats. */
void trace_reduce(trace_kind kind, const uint64_t *words, queue_answer *answer);

/* monitor.c: a descriptor goes along unless it is -1. */
bool monitor_ask(const machine *m, const char *command, int fd);

/* debugging.c */

/* Says how to attach, and returns once gdb has let the guest go on. */
pfz_status debugger_await(machine *m, pfz_error *error);
void debugger_observe(machine *m);

/* snapshot.c */

void snapshot_save(machine *m);
bool snapshot_restore(machine *m);
void snapshot_forget(machine *m);

/* boot.c */

/* Waits until a new executor is ready, or says why it will not be. */
pfz_status boot_executor(machine *m, pfz_error *error);
/* What the kernel has reported since the executor began to open events. */
boot_notes boot_executor_reports(const machine *m);

#endif
