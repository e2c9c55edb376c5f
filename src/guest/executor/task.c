#include "guest/executor/task.h"

#include "common/os/clock.h"
#include "common/os/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LIVENESS_CHECK_NS = 100 * 1000 * 1000,
    EXIT_POLL_US = 200,
    EXIT_POLLS = 500
};

process_state self;
static _Thread_local uint64_t failing_allocation;

static int (*const handlers[OP_LIMIT])(const op_call *call) = {
#define OP(id, name, ...) run_##name,
#include "common/prog/ops.def"
};

static run_state *map_run_state(int fd)
{
    run_state *run = mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return run == MAP_FAILED ? NULL : run;
}

run_state *run_state_create(void)
{
    int fd = memfd_create("perfuzz-run", 0);
    run_state *run = fd < 0 || ftruncate(fd, sizeof *run) != 0 ? NULL : map_run_state(fd);
    if (run)
        run->fd = fd;
    return run;
}

static void ring_bell(task_state *task)
{
    task->bell++;
    syscall(SYS_futex, &task->bell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void task_pass_turn(uint32_t index)
{
    run_state *run = self.run;
    const wire_op *ops = run->program.ops;
    uint32_t next = index + 1;
    while (next < run->program.count && !run->tasks[ops[next].task].alive)
        next++;
    if (!atomic_compare_exchange_strong(&run->turn, &(uint32_t){index}, next))
        return;
    for (unsigned task = 0; task < PROG_TASKS; task++) {
        bool is_due = next == run->program.count || ops[next].task == task;
        if (is_due && task != ops[index].task && run->tasks[task].alive)
            ring_bell(&run->tasks[task]);
    }
}

static bool exists(pid_t tid)
{
    return syscall(SYS_tkill, tid, 0) == 0 || errno != ESRCH;
}

/* A task can die unplanned, of a signal or a failed exec. Its turns must not hold up the rest. */
static void skip_if_dead(uint32_t turn)
{
    task_state *holder = &self.run->tasks[self.run->program.ops[turn].task];
    /* A thread that runs exec takes over its process's id. */
    if (holder->tid && !exists(holder->tid) && !(holder->exec_at && exists(holder->pid))) {
        holder->alive = false;
        task_pass_turn(turn);
    }
}

/* The index of the task's next operation, or the program's length. */
static uint32_t wait_for_turn(unsigned task)
{
    run_state *run = self.run;
    for (;;) {
        uint32_t bell = run->tasks[task].bell;
        uint32_t turn = run->turn;
        if (turn >= run->program.count || run->program.ops[turn].task == task)
            return turn;
        if (syscall(SYS_futex, &run->tasks[task].bell, FUTEX_WAIT, bell,
                    &(struct timespec){0, LIVENESS_CHECK_NS}, NULL, 0) != 0 &&
            errno == ETIMEDOUT)
            skip_if_dead(turn);
    }
}

static void wait_for_ending_task(void)
{
    pid_t tid = self.run->ending ? atomic_exchange(&self.run->ending, 0) : 0;
    for (unsigned polls = 0; tid && polls < EXIT_POLLS && exists(tid); polls++)
        clock_sleep_us(EXIT_POLL_US);
}

void *task_reserve_evidence(size_t size)
{
    evidence *seen = &self.run->seen;
    uint32_t rounded = ((uint32_t)size + 7) & ~7u, at = seen->used;
    do {
        if (rounded > EVIDENCE_BYTES - at)
            return NULL;
    } while (!atomic_compare_exchange_weak(&seen->used, &at, at + rounded));
    return seen->bytes + at;
}

void task_keep_evidence(const op_call *call, const void *reserved, size_t size)
{
    call->state->result.evidence_at = (uint32_t)((const uint8_t *)reserved - self.run->seen.bytes);
    call->state->result.evidence_size = (uint32_t)size;
}

void task_fail_next(uint64_t nth)
{
    failing_allocation = nth;
}

static void set_fail_nth(uint64_t nth)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, nth);
    file_write_text("/proc/thread-self/fail-nth", text);
}

static void run_op(uint32_t index)
{
    const wire_op *step = &self.run->program.ops[index];
    op_call call = {step, step->arg, index, &self.run->ops[index]};
    wait_for_ending_task();
    /* What follows a fork may be the child's, so a fork is always waited for. */
    if (step->async && step->kind != OP_FORK)
        task_pass_turn(index);
    uint64_t nth = failing_allocation;
    failing_allocation = 0;
    if (nth)
        set_fail_nth(nth);
    call.state->result.status = call.state->missing ? STATUS_MISSING : handlers[step->kind](&call);
    if (nth)
        set_fail_nth(0);
    task_pass_turn(index);
}

static _Noreturn void take_turns(unsigned task)
{
    for (uint32_t index; (index = wait_for_turn(task)) < self.run->program.count;)
        run_op(index);
    /* Only this thread: another may be in the middle of its last operation. */
    for (;;)
        syscall(SYS_exit, 0);
}

static void announce(unsigned task)
{
    self.run->tasks[task].pid = getpid();
    self.run->tasks[task].tid = gettid();
    if (!self.run->seen.tasks[task].tid)
        self.run->seen.tasks[task] =
            (task_ids){self.run->tasks[task].pid, self.run->tasks[task].tid};
}

void task_run(unsigned task)
{
    failing_allocation = 0;
    announce(task);
    ring_bell(&self.run->tasks[task]);
    kcov_enable(self.run->kcov_fds[task], self.run->trace_kind);
    take_turns(task);
}

/* The raw calls change this thread alone. */
int task_become(uint32_t uid, uint64_t capabilities)
{
    uint32_t low = (uint32_t)capabilities, high = (uint32_t)(capabilities >> 32);
    if (syscall(SYS_setgroups, 0, NULL) != 0 || syscall(SYS_setresgid, uid, uid, uid) != 0 ||
        (capabilities && prctl(PR_SET_KEEPCAPS, 1) != 0) ||
        syscall(SYS_setresuid, uid, uid, uid) != 0 ||
        (capabilities &&
         syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3},
                 (struct __user_cap_data_struct[]){{low, low}, {high, high}}) != 0))
        return errno;
    /* Without this the program's other tasks could not attach events to it. */
    return status_of(prctl(PR_SET_DUMPABLE, 1));
}

void task_start(run_state *run)
{
    self = (process_state){.run = run, .page_size = (size_t)getpagesize()};
    memset(&self.fds, 0xff, sizeof self.fds);
    setpgid(0, 0);
    if (run->uid != 0 && geteuid() == 0 && task_become(run->uid, 0) != 0)
        _exit(EXIT_FAILURE);
    signals_install();
    run->tasks[0].alive = true;
    announce(0);
    kcov_enable(run->kcov_fds[0], run->trace_kind);
    take_turns(0);
}

static void forget_closed(int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0 && fcntl(fds[i], F_GETFD) < 0)
            fds[i] = -1;
    }
}

void task_resume(const char *state_fd, const char *task_number)
{
    unsigned task = (unsigned)strtoul(task_number, NULL, 10) % PROG_TASKS;
    run_state *run = map_run_state((int)strtol(state_fd, NULL, 10));
    if (!run)
        _exit(EXIT_FAILURE);
    task_state *state = &run->tasks[task];
    self = (process_state){run, (size_t)getpagesize(), state->before_exec};
    forget_closed(self.fds.events, PROG_EVENTS);
    forget_closed(self.fds.bpfs, PROG_BPFS);
    set_fail_nth(0);
    signals_install();
    announce(task);
    uint32_t index = state->exec_at - 1;
    state->exec_at = 0;
    run->ops[index].result.status = 0;
    task_pass_turn(index);
    take_turns(task);
}
