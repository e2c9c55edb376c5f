/* One run of a program, as the server and the program's tasks share it, also across exec. */
#ifndef PFZ_EXECUTOR_RUN_H
#define PFZ_EXECUTOR_RUN_H

#include "common/prog/queue.h"

#include <sys/types.h>

typedef struct op_state {
    op_result result;
    int32_t pmu_type, tracepoint_id; /* on this boot */
    bool is_missing;                 /* the kernel lacks what it names */
} op_state;

typedef struct run_state {
    uint32_t uid;
    int kcov_fds[PROG_TASKS];
    int map_watch; /* see runtime/bpf.h */
    trace_kind trace_kind;
    size_t race; /* its first operation, or NO_OP if there is none or the kernel cannot hold */
    _Atomic uint32_t latest;      /* the operation that started last */
    uint32_t exec_at[PROG_TASKS]; /* the exec that each task is in */
    op_state ops[PROG_MAX_OPS];
    wire_prog program;
    evidence seen;
} run_state;

/* idle.c */

void idle_events_open(const run_state *run);
void idle_events_close(void);

/* schedule.c */

struct turns;

/* Setting a probe is slow, so those of one race may stay for the next. */
bool schedule_keeps_probes(const wire_prog *program);
/* Gives whether there were any. */
bool schedule_remove_probes(void);
void schedule_prepare(run_state *run, struct turns *shared);
/* Into an answer that has the results and no trace. */
void schedule_collect(const run_state *run, queue_answer *answer);

/* tasks.c */

/* NULL on failure. */
run_state *tasks_share_state(void);
/* Gives the pid of the first. */
pid_t tasks_start(void);
/* Once they have all ended. */
void tasks_note_end(void);
/* Returns only if this process is no task that has run exec. */
void tasks_resume(int argc, char **argv);

#endif
