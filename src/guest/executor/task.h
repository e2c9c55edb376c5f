/*
 * The tasks that run one program. They pass a turn from one to the next, so a run of operations in
 * one task needs no context switch.
 */
#ifndef PFZ_EXECUTOR_TASK_H
#define PFZ_EXECUTOR_TASK_H

#include "guest/executor/executor.h"

#include <errno.h>
#include <setjmp.h>

/* The argv[0] of a task that has run exec. */
#define TASK_RESUME_NAME "perfuzz-task"
#define OWN_EXECUTABLE "/proc/self/exe"

/* What the server has to put back afterwards. */
enum {
    CHANGED_SETTINGS = 1,
    CHANGED_CPUS = 2,
    CHANGED_CGROUPS = 4
};

typedef struct descriptors {
    int events[PROG_EVENTS];
    int bpfs[PROG_BPFS];
} descriptors;

typedef struct task_state {
    _Atomic uint32_t bell; /* a futex, rung when its turn comes */
    _Atomic uint32_t alive;
    _Atomic int32_t pid, tid;
    uint32_t exec_at; /* 1 + the index of the exec that it is running, or 0 */
    descriptors before_exec;
} task_state;

typedef struct op_state {
    op_result result;
    uint64_t pmu_type, tracepoint_id;
    bool missing;
} op_state;

/* Shared by the server and all tasks, also across exec. */
typedef struct run_state {
    int fd;
    uint32_t uid;
    bool wants_ids; /* something in the program shows ids, which must then be known */
    int kcov_fds[PROG_TASKS];
    int held_events; /* an epoll instance, with each event that a BPF map keeps alive */
    trace_kind trace_kind;
    char cgroup_root[CGROUP_PATH_SIZE];
    _Atomic uint32_t turn; /* the index of the operation that may start */
    _Atomic uint32_t changed;
    _Atomic int32_t ending; /* a task that is exiting, which the next operation waits for */
    task_state tasks[PROG_TASKS];
    op_state ops[PROG_MAX_OPS];
    wire_prog program;
    evidence seen;
} run_state;

typedef struct mapping {
    uint8_t *start; /* NULL when it is not mapped */
    size_t size;
} mapping;

/* Copied by fork and shared by threads, just as the descriptors and mappings are. */
typedef struct process_state {
    run_state *run;
    size_t page_size;
    descriptors fds;
    mapping rings[PROG_RINGS];
} process_state;

extern process_state self;

/* One operation being run. */
typedef struct op_call {
    const wire_op *step;
    const uint64_t *arg;
    uint32_t index;
    op_state *state;
} op_call;

/* Each returns 0, an errno or STATUS_MISSING. */
#define OP(id, name, ...) int run_##name(const op_call *call);
#include "common/prog/ops.def"

static inline int status_of(long returned)
{
    return returned < 0 ? errno : 0;
}

/* task.c */

run_state *run_state_create(void);
_Noreturn void task_start(run_state *run);
_Noreturn void task_resume(const char *state_fd, const char *task);
/* Takes its turns until the program ends. */
_Noreturn void task_run(unsigned task);
/* Lets the operation after `index` start, unless that has happened. */
void task_pass_turn(uint32_t index);
/* Room for what an operation saw, or NULL. It counts once task_keep_evidence has been called. */
void *task_reserve_evidence(size_t size);
void task_keep_evidence(const op_call *call, const void *reserved, size_t size);
/* Makes the Nth allocation in this task's next operation fail. */
void task_fail_next(uint64_t nth);
int task_become(uint32_t uid, uint64_t capabilities);

/* signals.c */

void signals_install(void);
/* Runs the function. EFAULT if it touches memory that it may not. */
int guarded(void (*function)(const void *context), const void *context);

/* ops_event.c */

int event_fd(uint64_t word);
int bpf_fd(uint64_t word);

/* sites.c: the code and data that probes and breakpoints are set on. */

extern volatile uint64_t site_data[8];
int site_call(int value);
/* At the bottom it jumps to `escape`, if that is given. */
unsigned site_recurse(unsigned depth, jmp_buf *escape);
int site_load(const volatile int *from);
long site_fork(void);
void site_trap(void);

uintptr_t site_address(site_id site);
uint64_t site_file_offset(site_id site);
uint64_t site_counter_file_offset(void);
/* How much of the executable holds its code and data. */
size_t site_file_size(void);

#endif
