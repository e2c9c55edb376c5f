/* Operations that make, change and end tasks. */
#include "guest/executor/task.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREAD_STACK_BYTES = 256 << 10,
    CHILD_START_WAITS = 10
};

static void *thread_main(void *task)
{
    task_run((unsigned)(uintptr_t)task);
}

static int start_thread(unsigned task)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    int status = pthread_create(&thread, &attributes, thread_main, (void *)(uintptr_t)task);
    pthread_attr_destroy(&attributes);
    return status;
}

/* A child has no ring, unless it was asked to keep it. */
static void forget_lost_rings(void)
{
    for (size_t i = 0; i < PROG_RINGS; i++) {
        if (self.rings[i].start && msync(self.rings[i].start, self.rings[i].size, MS_ASYNC) != 0)
            self.rings[i] = (mapping){0};
    }
}

static int start_process(unsigned task)
{
    pid_t pid = fork();
    if (pid == 0) {
        forget_lost_rings();
        task_run(task);
    }
    return status_of(pid);
}

int run_fork(const op_call *call)
{
    unsigned task = (unsigned)call->arg[ARG_CHILD];
    task_state *child = &self.run->tasks[task];
    int status = call->arg[ARG_AS] == AS_THREAD ? start_thread(task) : start_process(task);
    /* The next operation may name the child, so wait until it has told its id. */
    for (unsigned waits = 0; status == 0 && !child->tid && waits < CHILD_START_WAITS;) {
        waits += syscall(SYS_futex, &child->bell, FUTEX_WAIT, 0, &(struct timespec){0, 100000000},
                         NULL, 0) != 0 &&
                 errno == ETIMEDOUT;
    }
    child->alive = child->tid != 0;
    return status;
}

static void mark_other_threads_dead(unsigned task)
{
    task_state *tasks = self.run->tasks;
    for (unsigned other = 0; other < PROG_TASKS; other++) {
        if (other != task && tasks[other].pid == tasks[task].pid)
            tasks[other].alive = false;
    }
}

int run_exec(const op_call *call)
{
    unsigned task = call->step->task;
    task_state *state = &self.run->tasks[task];
    char name[] = TASK_RESUME_NAME, fd[16], number[16];
    snprintf(fd, sizeof fd, "%d", self.run->fd);
    snprintf(number, sizeof number, "%u", task);
    state->before_exec = self.fds;
    state->exec_at = call->index + 1;

    /* A signal would kill the new program before it has its handlers. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    execve(OWN_EXECUTABLE, (char *[]){name, fd, number, NULL}, (char *[]){NULL});
    int status = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    state->exec_at = 0;
    return status;
}

/* A process's first task takes its threads with it. */
int run_exit(const op_call *call)
{
    task_state *state = &self.run->tasks[call->step->task];
    bool whole_process = state->pid == state->tid;
    if (whole_process)
        mark_other_threads_dead(call->step->task);
    state->alive = false;
    call->state->result.status = 0;
    if (!call->step->async)
        self.run->ending = state->tid;
    task_pass_turn(call->index);
    return status_of(syscall(whole_process ? SYS_exit_group : SYS_exit, 0));
}

int run_prctl(const op_call *call)
{
    return status_of(
        prctl(call->arg[ARG_ON] ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE));
}

int run_drop(const op_call *call)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){call->arg[ARG_SIZE], call->arg[ARG_SIZE]});
    return task_become(PROG_NOBODY, kept_capabilities[call->arg[ARG_KEEP]]);
}

int run_fail(const op_call *call)
{
    task_fail_next(call->arg[ARG_COUNT]);
    return status_of(access("/proc/self/fail-nth", F_OK));
}
