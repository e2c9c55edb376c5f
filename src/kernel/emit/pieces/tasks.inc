//@ state:
/* Shared by all tasks, also across exec. */
static struct {
    volatile int turn, exit_code;
    volatile pid_t pids[4], tids[4];
    int fd, descriptors[32];
    uint64_t event_id, earlier[4096];
} *state;

//@ share_state:
static void share_state(void)
{
    int fd = syscall(SYS_memfd_create, "state", 0);

    if (ftruncate(fd, sizeof *state) != 0)
        exit(125);
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    state->fd = fd;
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}

//@ announce:
static void announce(int task)
{
    state->pids[task] = getpid();
    state->tids[task] = syscall(SYS_gettid);
}

//@ tid_of:
static pid_t tid_of(int task)
{
    return state->tids[task] ? state->tids[task] : 0x3fffff;
}

//@ misnames:
/* Whether the ids are wrong for the task. `must_be_it`: no other task can be meant. */
static int misnames(int task, int must_be_it, pid_t pid, pid_t tid)
{
    return pid > 0 && tid > 0 && (tid == state->tids[task] ? pid != state->pids[task] : must_be_it);
}

//@ run:
/* Runs the task in a new process, and waits for all that it starts. */
static void run(void (*first_task)(void))
{
    state->turn = 0;
    memset((void *)state->tids, 0, sizeof state->tids);
    if (fork() == 0) {
        signal(SIGCHLD, SIG_IGN);
        announce(0);
        first_task();
        syscall(SYS_exit, 0);
    }
    while (wait(NULL) > 0)
        continue;
}

//@ pass_turn: linux/futex.h
/* Lets the task that waits for this turn go on. */
static void pass_turn(int turn)
{
    state->turn = turn;
    syscall(SYS_futex, &state->turn, FUTEX_WAKE, 4, NULL, NULL, 0);
}

//@ await_turn: linux/futex.h time.h
static void await_turn(int turn)
{
    for (int now; (now = state->turn) < turn;) {
        if (syscall(SYS_futex, &state->turn, FUTEX_WAIT, now, &(struct timespec){20, 0}, NULL, 0) && errno == ETIMEDOUT)
            _exit(0);
    }
}

//@ await_exit:
static void await_exit(int task)
{
    for (int tries = 0; tries < 500 && syscall(SYS_tkill, state->tids[task], 0) == 0; tries++)
        usleep(200);
}

//@ end_task:
/* A process's first task takes its threads with it. */
static void end_task(void)
{
    syscall(syscall(SYS_gettid) == getpid() ? SYS_exit_group : SYS_exit, 0);
}

//@ await_start:
static void await_start(int task)
{
    for (int tries = 0; tries < 5000 && !state->tids[task]; tries++)
        usleep(200);
}

//@ start_process:
static void start_process(int task, void (*body)(void))
{
    if (fork() == 0) {
        announce(task);
        body();
        syscall(SYS_exit, 0);
    }
    await_start(task);
}

//@ start_thread: pthread.h
static void (*thread_bodies[4])(void);

static void *thread_main(void *task)
{
    announce((intptr_t)task);
    thread_bodies[(intptr_t)task]();
    return (void *)syscall(SYS_exit, 0);
}

static void start_thread(intptr_t task, void (*body)(void))
{
    pthread_t thread;

    thread_bodies[task] = body;
    pthread_create(&thread, NULL, thread_main, (void *)task);
    await_start(task);
}

//@ exec_self:
/* Runs this program again, whose main then calls resume. */
static void exec_self(int part, int *const *descriptors)
{
    char words[2][16];
    sigset_t all;

    for (int i = 0; descriptors[i]; i++)
        state->descriptors[i] = *descriptors[i];
    snprintf(words[0], sizeof words[0], "%d", part);
    snprintf(words[1], sizeof words[1], "%d", state->fd);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_IGN);
    execle("/proc/self/exe", "repro", words[0], words[1], (char *)NULL, (char *[]){"REPRO_RESUMED=1", NULL});
}

//@ resume:
static void resume(void (*const *parts)(void), char **argv, int *const *descriptors)
{
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[2]), 0);
    for (int i = 0; descriptors[i]; i++)
        *descriptors[i] = fcntl(state->descriptors[i], F_GETFD) < 0 ? -1 : state->descriptors[i];
    parts[atoi(argv[1])]();
    syscall(SYS_exit, 0);
}
