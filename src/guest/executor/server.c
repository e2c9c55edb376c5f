/* Takes programs from the queue, runs each in fresh processes, and cleans up after it. */
#include "common/os/clock.h"
#include "common/os/file.h"
#include "guest/executor/executor.h"
#include "guest/executor/task.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    IDLE_SLEEP_NS = 300 * 1000,
    WATCH_NS = 250 * 1000 * 1000,
    RESTORE_RETRY_MS = 10,
    OPEN_FILES = 4096,
    /* What a BPF map holds is released in the background. */
    AUDIT_PATIENCE_MS = 500,
    AUDIT_PATIENCE_AFTER_BPF_MS = 5000,
};

typedef struct server {
    queue *shared;
    run_state *run;
    settings baseline;
    holdings held_at_start, held;
    int64_t mlock_kb_at_start, mlock_kb;
    uint64_t traps; /* audit_traps() between programs */
    bool used_bpf;  /* since the last audit */
    int kernel_log;
    bool has_kcov;
    bool stopping;
} server;

void report_failure(queue *shared, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(shared->failure, sizeof shared->failure, format, args);
    va_end(args);
    shared->state = EXECUTOR_FAILED;
}

static _Noreturn void fail(queue *shared, const char *what)
{
    report_failure(shared, "the executor cannot %s: %s", what, strerror(errno));
    _exit(EXIT_FAILURE);
}

/* Returns when a child ends, the keeper says stop, or the time is up. */
static void wait_for_signal(server *s, long nanoseconds)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    s->stopping |= sigtimedwait(&signals, NULL, &(struct timespec){0, nanoseconds}) == SIGTERM;
}

static bool has_children(pid_t first_task, int32_t *its_status)
{
    pid_t reaped;
    for (int status; (reaped = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
        *its_status = reaped == first_task ? status : *its_status;
    return reaped == 0;
}

/* Waits until every task is gone. Tasks that even SIGKILL does not end stop the heartbeat. */
static bool supervise(server *s, pid_t first_task, queue_slot *slot)
{
    bool killed = false;
    uint32_t turn = 0;
    uint64_t waited_ms = 0;
    uint64_t before = clock_now_ms();
    do {
        wait_for_signal(s, WATCH_NS);
        /* A long gap means that the whole machine was paused, which is not the program's fault. */
        uint64_t now = clock_now_ms();
        waited_ms += PFZ_MIN(now - before, 2 * WATCH_NS / 1000000);
        before = now;
        if (turn != s->run->turn) {
            s->shared->turn = turn = s->run->turn;
            waited_ms = 0;
            s->shared->heartbeat++;
        }
        /* A binary takes no turns, and may well repeat itself. */
        killed |= waited_ms >
                  (uint64_t)s->shared->stuck_ms * (slot->binary_size ? BINARY_STUCK_FACTOR : 1);
        s->shared->heartbeat += slot->binary_size && !killed;
        if (killed || s->stopping) {
            kill(-first_task, SIGKILL);
            kill(first_task, SIGKILL);
        }
    } while (has_children(first_task, &slot->answer.exit_status));
    return killed;
}

static void prepare(server *s, const queue_slot *slot)
{
    run_state *run = s->run;
    wire_copy(&run->program, &slot->program);
    run->trace_kind = s->has_kcov ? (trace_kind)slot->trace_kind : TRACE_NOTHING;
    run->turn = run->changed = 0;
    run->ending = 0;
    run->wants_ids = false;
    memset(run->tasks, 0, sizeof run->tasks);
    memset(&run->seen, 0, offsetof(evidence, bytes));
    run->seen.mlock_kb = (uint32_t)s->mlock_kb;
    for (size_t i = 0; i < run->program.count; i++) {
        const wire_op *step = &run->program.ops[i];
        const char *pmu = wire_text(&run->program, step, ARG_PMU);
        const char *point = wire_text(&run->program, step, ARG_TRACEPOINT);
        op_state *state = &run->ops[i];
        run->wants_ids |=
            step->kind == OP_CONSUME || step->kind == OP_READ || step->kind == OP_WORK;
        s->used_bpf |= step->kind == OP_BPF;
        *state = (op_state){.result.status = STATUS_NOT_RUN};
        state->missing = (pmu && !resolve_pmu(pmu, &state->pmu_type)) ||
                         (point && !resolve_tracepoint(point, &state->tracepoint_id));
    }
}

static void undo_changes(server *s)
{
    if (s->run->changed & CHANGED_CPUS)
        settings_restore_cpus(&s->baseline);
    /* The callchain limits cannot change while an event or a BPF program is still being released.
     */
    for (unsigned waited_ms = 0;
         (s->run->changed & CHANGED_SETTINGS) && !settings_restore_values(&s->baseline) &&
         waited_ms < AUDIT_PATIENCE_AFTER_BPF_MS;
         waited_ms += RESTORE_RETRY_MS)
        clock_sleep_us(UINT64_C(1000) * RESTORE_RETRY_MS);
    if (s->run->changed & CHANGED_CGROUPS)
        cgroups_create(s->run->cgroup_root);
}

/* An event leaves an epoll instance when it is released. */
static bool maps_hold_events(const server *s)
{
    char path[48];
    pfz_buf watched = {0};
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", s->run->held_events);
    file_read(path, 1 << 20, &watched, NULL);
    bool holds = strstr(pfz_buf_string(&watched), "tfd:") != NULL;
    pfz_buf_free(&watched);
    return holds;
}

/* An event that lingers in a BPF map would disturb the next program's counts and samples. */
static void await_held_events(server *s)
{
    bool has_bpf = false;
    for (size_t i = 0; i < s->run->program.count; i++)
        has_bpf |= s->run->program.ops[i].kind == OP_BPF;
    if (!has_bpf)
        return;
    uint64_t traps, until = clock_now_ms() + AUDIT_PATIENCE_AFTER_BPF_MS;
    while (maps_hold_events(s) && clock_now_ms() < until)
        clock_sleep_us(UINT64_C(1000) * RESTORE_RETRY_MS);
    while ((traps = audit_traps()) != s->traps && clock_now_ms() < until)
        clock_sleep_us(UINT64_C(1000) * RESTORE_RETRY_MS);
    s->traps = traps;
}

static bool kernel_has_logged(const server *s)
{
    char record[2048];
    bool logged =
        read(s->kernel_log, record, sizeof record) > 0 || errno == EPIPE || errno == EINVAL;
    if (logged)
        lseek(s->kernel_log, 0, SEEK_END);
    return logged;
}

/* A mark after every program would cost more on a serial console than the program does. */
static void mark_kernel_log(const server *s, uint64_t sequence)
{
    if (s->kernel_log < 0 || !kernel_has_logged(s))
        return;
    /* When interrupts take too long, the kernel lowers the sample rate's limit, and logs that. */
    settings_restore_values(&s->baseline);
    char mark[64];
    snprintf(mark, sizeof mark, "<4>" EXECUTOR_PROGRAM_MARK "%" PRIu64 "\n", sequence);
    file_write_text("/dev/kmsg", mark);
    lseek(s->kernel_log, 0, SEEK_END);
}

/* It starts as root, and changes its user itself. */
static _Noreturn void become_binary(int fd)
{
    char name[] = "repro";
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    fexecve(fd, (char *[]){name, NULL}, (char *[]){NULL});
    _exit(127);
}

static pid_t start_binary(server *s, size_t size)
{
    int fd = memfd_create("repro", MFD_CLOEXEC);
    if (fd < 0 || !pfz_write_all(fd, s->shared->bulk, PFZ_MIN(size, sizeof s->shared->bulk)))
        fail(s->shared, "store a reproducer");
    s->run->changed = CHANGED_SETTINGS | CHANGED_CPUS;
    pid_t pid = fork();
    if (pid == 0)
        become_binary(fd);
    close(fd);
    return pid;
}

/* Locked memory that has leaked is made up for, so that it takes no reboot to go on. */
static void audit(server *s, evidence *seen)
{
    audit_check(&s->held, s->used_bpf ? AUDIT_PATIENCE_AFTER_BPF_MS : AUDIT_PATIENCE_MS, seen);
    s->used_bpf = false;
    if (seen->leaked_pages <= 0)
        return;
    s->mlock_kb = s->mlock_kb_at_start + audit_lost_allowance_kb(&s->held_at_start, &s->held);
    setting_write(SETTING_MLOCK_KB, s->mlock_kb);
    setting_read(SETTING_MLOCK_KB, s->baseline.values[SETTING_MLOCK_KB],
                 sizeof s->baseline.values[SETTING_MLOCK_KB]);
}

static void run_slot(server *s, queue_slot *slot)
{
    uint64_t started = s->shared->clock_ms = clock_now_ms();
    prepare(s, slot);
    pid_t first_task = slot->binary_size ? start_binary(s, slot->binary_size) : fork();
    if (first_task == 0) {
        close(s->kernel_log);
        task_start(s->run);
    }
    if (first_task < 0)
        fail(s->shared, "fork");
    slot->answer.stuck = supervise(s, first_task, slot);
    undo_changes(s);
    await_held_events(s);
    slot->answer.milliseconds = (uint32_t)(clock_now_ms() - started);
    for (size_t i = 0; i < s->run->program.count; i++)
        slot->answer.results[i] = s->run->ops[i].result;
    evidence_copy(&slot->answer.seen, &s->run->seen);
    kcov_collect(s->run->trace_kind, &slot->answer);
    if (slot->audit && !s->stopping)
        audit(s, &slot->answer.seen);
    slot->answer.sequence = slot->sequence;
    s->shared->turn = 0;
    mark_kernel_log(s, slot->sequence);
}

static void start(server *s, const char *cgroup_root)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES, OPEN_FILES});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    madvise(s->shared, QUEUE_BYTES, MADV_DONTFORK);
    s->run = run_state_create();
    if (!s->run)
        fail(s->shared, "share memory with its tasks (does the kernel have CONFIG_SHMEM?)");
    s->run->uid = s->shared->uid;
    snprintf(s->run->cgroup_root, sizeof s->run->cgroup_root, "%s", cgroup_root);
    s->has_kcov = kcov_open(s->run->kcov_fds);
    settings_save(&s->baseline);
    s->run->held_events = epoll_create1(0);
    s->mlock_kb = s->mlock_kb_at_start = strtoll(s->baseline.values[SETTING_MLOCK_KB], NULL, 10);
    s->held = s->held_at_start = audit_start(s->run->uid);
    s->traps = audit_traps();
    discover(s->shared, cgroup_root[0] != '\0', s->has_kcov);
    s->kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    lseek(s->kernel_log, 0, SEEK_END);
    s->shared->clock_ms = clock_now_ms();
    s->shared->state = EXECUTOR_READY;
}

void serve(queue *shared, const char *cgroup_root)
{
    server s = {.shared = shared};
    start(&s, cgroup_root);
    for (uint32_t finished = 0; !s.stopping; shared->heartbeat++) {
        uint32_t gcov_asked = shared->gcov_asked;
        if (gcov_asked != shared->gcov_answered) {
            gcov_collect(shared);
            shared->gcov_answered = gcov_asked;
        } else if (finished != shared->submitted) {
            run_slot(&s, &shared->slots[finished % QUEUE_DEPTH]);
            shared->finished = ++finished;
        } else {
            wait_for_signal(&s, IDLE_SLEEP_NS);
        }
    }
    _exit(EXIT_SUCCESS);
}
