/*
 * The tasks of a program. They pass a turn from one operation to the next through shared memory,
 * which survives exec, so a run of operations in one task needs no context switch.
 */
#ifndef PFZ_RUNTIME_TASKS_H
#define PFZ_RUNTIME_TASKS_H

#include "guest/runtime/files.h"
#include "guest/runtime/rings.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>

typedef void task_body(void);

struct task {
    _Atomic unsigned bell; /* a futex, rung when it has started and when its turn comes */
    _Atomic int is_alive, pid, tid;
    uint64_t body; /* what it runs next, from the start of this program's code; 0 once it does */
    int events[sizeof events / sizeof *events], bpf_progs[sizeof bpf_progs / sizeof *bpf_progs];
};

static struct turns {
    int fd, board_fd, exit_code, has_tested, has_ended_late;
    _Atomic unsigned turn, signals; /* the operations up to `turn` may start */
    _Atomic uint32_t progress;      /* of a race that has no hold */
    _Atomic int ending;             /* a task that the next operation waits for */
    struct task tasks[4];
    char task_of[264]; /* a digit for each operation */
} * turns;

static _Thread_local struct task *self;

/* `more` bytes follow the turns. */
static int share_turns(size_t more)
{
    int fd = (int)syscall(SYS_memfd_create, "turns", 0);

    if (ftruncate(fd, (off_t)(sizeof *turns + more)) != 0)
        return -1;
    turns = mmap(NULL, sizeof *turns + more, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (turns == MAP_FAILED)
        return -1;
    turns->fd = fd;
    return prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

static pid_t tid_of(int task)
{
    return turns->tasks[task].tid ? turns->tasks[task].tid : NO_SUCH_PID;
}

/* NULL past the last operation. */
static struct task *task_at(unsigned turn)
{
    return turns->task_of[turn] ? &turns->tasks[turns->task_of[turn] - '0'] : NULL;
}

static void ring_bell(struct task *task)
{
    task->bell++;
    syscall(SYS_futex, &task->bell, FUTEX_WAKE, 2, NULL, NULL, 0);
}

/* False when a tenth of a second has passed. */
static int await_bell(struct task *task, unsigned bell)
{
    struct timespec patience = {0, 100000000};

    return syscall(SYS_futex, &task->bell, FUTEX_WAIT, bell, &patience, NULL, 0) == 0 ||
           errno != ETIMEDOUT;
}

/* Lets the operation after this one start. */
static void pass_turn(unsigned index)
{
    unsigned next = index + 1, turn = turns->turn;

    while (task_at(next) && !task_at(next)->is_alive)
        next++;
    while (turn < next && !atomic_compare_exchange_weak(&turns->turn, &turn, next))
        continue;
    for (struct task *task = turns->tasks; turn < next && task < turns->tasks + 4; task++) {
        if (task != self && task->is_alive && (!task_at(next) || task_at(next) == task))
            ring_bell(task);
    }
}

static int exists(pid_t tid)
{
    return syscall(SYS_tkill, tid, 0) == 0 || errno == EPERM;
}

/* A task can die unplanned. A thread that runs exec takes over its process's id. */
static int is_running(const struct task *task)
{
    return (task->body && exists(task->pid)) || exists(task->tid);
}

static void await_end(pid_t tid)
{
    for (int polls = 0; tid && exists(tid); usleep(200)) {
        if (++polls == 500) {
            turns->has_ended_late = 1;
            return;
        }
    }
}

static void await_turn(unsigned index)
{
    for (unsigned bell, turn; bell = self->bell, (turn = turns->turn) < index;) {
        struct task *holder = task_at(turn);

        if (!await_bell(self, bell) && !is_running(holder)) {
            holder->is_alive = 0;
            pass_turn(turn);
        }
    }
    await_end(turns->ending && task_at(index) ? atomic_exchange(&turns->ending, 0) : 0);
}

static void *run_task(void *task)
{
    self = task;
    task_body *body = (task_body *)((uintptr_t)run_task + (uintptr_t)self->body);
    self->pid = getpid();
    self->tid = (pid_t)syscall(SYS_gettid);
    self->is_alive = 1;
    self->body = 0;
    ring_bell(self);
    body();
    unsigned count = (unsigned)strlen(turns->task_of);
    if (count && task_at(count - 1) == self)
        pass_turn(count - 1);
    await_turn(count);
    /* Only this thread: another may be in the middle of its last operation. */
    return (void *)syscall(SYS_exit, 0);
}

static struct task *give_body(struct task *task, task_body *body)
{
    task->body = (uintptr_t)body - (uintptr_t)run_task;
    return task;
}

static void run_process(struct task *task)
{
    signal_count = &turns->signals;
    signal(SIGCHLD, SIG_IGN);
    catch_signals();
    run_task(task);
}

/* Gives the pid of its first task. */
static pid_t start_program(const char *task_of, task_body *body)
{
    *turns = (struct turns){turns->fd, turns->board_fd, turns->exit_code,
                            .has_tested = turns->has_tested};
    memcpy(turns->task_of, task_of, strlen(task_of));
    pid_t pid = fork();
    if (pid == 0)
        run_process(give_body(turns->tasks, body));
    return pid;
}

/* The next operation may name the child, so this waits until it has told its id. */
static int await_start(struct task *child)
{
    for (int waits = 0; !child->bell && waits < 50;)
        waits += !await_bell(child, 0);
    return 0;
}

/* `call` returns as fork does. */
static int start_with(pid_t (*call)(void), int child, task_body *body)
{
    struct task *task = give_body(&turns->tasks[child], body);
    pid_t pid = call();

    if (pid == 0) {
        forget_lost_rings();
        run_task(task);
    }
    return pid < 0 ? -1 : await_start(task);
}

static int start_process(int child, task_body *body)
{
    return start_with(fork, child, body);
}

static int start_thread(int child, task_body *body)
{
    struct task *task = give_body(&turns->tasks[child], body);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    int error = pthread_create(&thread, &attributes, run_task, task);
    return error ? fail_with(error) : await_start(task);
}

/* A process's first task takes its threads with it. */
static int end_task(unsigned index)
{
    int is_first = self->pid == self->tid;

    if (turns->turn <= index)
        turns->ending = self->tid;
    for (struct task *task = turns->tasks; task < turns->tasks + 4; task++) {
        if (task == self || (is_first && task->pid == self->pid))
            task->is_alive = 0;
    }
    pass_turn(index);
    return (int)syscall(is_first ? SYS_exit_group : SYS_exit, 0);
}

/* The whole of another process, wherever its tasks are. */
static int kill_task(int victim)
{
    pid_t pid = turns->tasks[victim].pid;

    if (!turns->tasks[victim].is_alive || pid == self->pid)
        return fail_with(ESRCH);
    if (kill(pid, SIGKILL) != 0)
        return -1;
    for (struct task *task = turns->tasks; task < turns->tasks + 4; task++)
        task->is_alive &= task->pid != pid;
    await_end(pid);
    return 0;
}

/* Runs this program again, whose main calls resume_after_exec. */
static int exec_self(task_body *rest)
{
    char name[] = "perfuzz-task", word[24];
    sigset_t all, before;

    snprintf(word, sizeof word, "%d", 4 * turns->fd + (int)(self - turns->tasks));
    memcpy(self->events, events, sizeof events);
    memcpy(self->bpf_progs, bpf_progs, sizeof bpf_progs);
    give_body(self, rest);
    /* A signal would kill the new program before it has its handlers. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    execv("/proc/self/exe", (char *[]){name, word, NULL});
    sigprocmask(SIG_SETMASK, &before, NULL);
    self->body = 0;
    return -1;
}

static void keep_if_open(int *kept, const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kept[i] = fds[i] >= 0 && fcntl(fds[i], F_GETFD) >= 0 ? fds[i] : -1;
}

/* Returns only if exec_self has not started this process. */
static void resume_after_exec(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[0], "perfuzz-task") != 0)
        return;
    int word = (int)strtol(argv[1], NULL, 10), fd = word / 4;
    turns = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (turns == MAP_FAILED)
        _exit(125);
    struct task *task = &turns->tasks[word % 4];
    keep_if_open(events, task->events, sizeof events / sizeof *events);
    keep_if_open(bpf_progs, task->bpf_progs, sizeof bpf_progs / sizeof *bpf_progs);
    run_process(task);
}

#endif
