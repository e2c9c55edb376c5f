/* Takes programs from the queue, runs each in fresh processes, and cleans up after it. */
#include "common/os/clock.h"
#include "guest/executor/executor.h"
#include "guest/executor/run.h"
#include "guest/runtime/modules.h"
#include "guest/runtime/system.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    IDLE_SLEEP_NS = 300 * 1000,
    WATCH_NS = 250 * 1000 * 1000,
    RETRY_US = 2000,
    /* What a BPF map holds is released in the background. */
    AUDIT_PATIENCE_MS = 500,
    AUDIT_PATIENCE_AFTER_BPF_MS = 5000,
};

typedef struct server {
    queue *shared;
    run_state *run;
    holdings holdings_at_start, holdings;
    int64_t mlock_kb_at_start, mlock_kb;
    int64_t traps; /* audit_traps() between programs */
    bool used_bpf; /* since the last audit */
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

/* Closing thousands of events is slow, but no hang while they become fewer. */
static void watch_killed(server *s, pid_t group, uint64_t *waited_ms, int64_t *files)
{
    int64_t now = read_number("/proc/sys/fs/file-nr", "");
    if (now < *files) {
        *files = now;
        *waited_ms = 0;
        s->shared->heartbeat++;
    } else if (*waited_ms > s->shared->unkillable_ms) {
        unkillable_report(group);
        *waited_ms = 0;
    }
}

/* Waits until every task is gone. Tasks that even SIGKILL does not end stop the heartbeat. */
static bool supervise(server *s, pid_t first_task, queue_slot *slot)
{
    bool killed = false;
    uint32_t turn = 0;
    uint64_t waited_ms = 0;
    int64_t files = INT64_MAX;
    uint64_t before = clock_now_ms();
    do {
        wait_for_signal(s, WATCH_NS);
        /* A long gap means that the whole machine was paused, which is not the program's fault. */
        uint64_t now = clock_now_ms();
        waited_ms += PFZ_MIN(now - before, 2 * WATCH_NS / 1000000);
        before = now;
        if (turn != s->run->latest) {
            s->shared->turn = turn = s->run->latest;
            waited_ms = 0;
            s->shared->heartbeat++;
        }
        /* A binary takes no turns, and may well repeat itself. */
        killed |= waited_ms > (slot->binary_size ? slot->binary_ms : s->shared->stuck_ms);
        s->shared->heartbeat += slot->binary_size && !killed;
        if (killed || s->stopping) {
            kill(-first_task, SIGKILL);
            kill(first_task, SIGKILL);
        }
        /* Its tasks may have left their group. A guest has no others but init. */
        if (killed && slot->binary_size && getppid() == 1)
            kill(-1, SIGKILL);
        if (killed)
            watch_killed(s, first_task, &waited_ms, &files);
    } while (has_children(first_task, &slot->answer.exit_status));
    return killed;
}

/* The cache is small, because the server's memory makes every fork slower. */
static int32_t look_up(int64_t (*find)(const char *name), const char *name)
{
    static struct {
        uint32_t hash;
        int32_t number;
    } cache[256];
    if (!name)
        return 0;
    uint64_t hash = pfz_hash(PFZ_HASH_START + (find == pmu_type), name, strlen(name));
    size_t place = hash % PFZ_COUNT(cache);
    if (cache[place].hash != hash >> 32) {
        cache[place].hash = (uint32_t)(hash >> 32);
        cache[place].number = (int32_t)find(name);
    }
    return cache[place].number;
}

/* Gives the kinds of its operations, as a mask. */
static uint64_t prepare(server *s, const queue_slot *slot)
{
    run_state *run = s->run;
    uint64_t kinds = 0;
    wire_copy(&run->program, &slot->program);
    run->latest = 0;
    memset(&run->seen, 0, offsetof(evidence, bytes));
    run->seen.mlock_kb = (uint32_t)s->mlock_kb;
    for (size_t i = 0; i < run->program.count; i++) {
        const wire_op *step = &run->program.ops[i];
        kinds |= PFZ_BIT(step->kind);
        run->ops[i] =
            (op_state){{STATUS_NOT_RUN},
                       look_up(pmu_type, wire_text(&run->program, step, ARG_PMU)),
                       look_up(tracepoint_id, wire_text(&run->program, step, ARG_TRACEPOINT))};
        run->ops[i].is_missing = run->ops[i].pmu_type < 0 || run->ops[i].tracepoint_id < 0;
    }
    run->race = NO_OP;
    if (slot->binary_size || !schedule_keeps_probes(&run->program))
        s->used_bpf |= schedule_remove_probes();
    if (slot->idle_events && !slot->census)
        idle_events_open(run);
    else
        idle_events_close();
    return kinds;
}

/* An event that lingers in a BPF map would disturb the next program's counts and samples. */
static void await_events_in_maps(server *s)
{
    char path[48], watched[512];
    int64_t traps;
    uint64_t until = clock_now_ms() + AUDIT_PATIENCE_AFTER_BPF_MS;
    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", s->run->map_watch);
    while (strstr(read_file(path, watched, sizeof watched), "tfd:") && clock_now_ms() < until)
        clock_sleep_us(RETRY_US);
    while ((traps = audit_traps()) != s->traps && clock_now_ms() < until)
        clock_sleep_us(RETRY_US);
    s->traps = traps;
    s->used_bpf = true;
}

static void undo(server *s, uint64_t kinds)
{
    if (kinds & (PFZ_BIT(OP_SYSCTL) | PFZ_BIT(OP_HOTPLUG)))
        restore_system();
    if (kinds >> OP_MODULE & 1)
        restore_modules();
    if (kinds >> OP_CGROUP & 1)
        create_cgroups();
    if (kinds >> OP_BPF & 1)
        await_events_in_maps(s);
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
    restore_system();
    char mark[64];
    snprintf(mark, sizeof mark, "<4>" EXECUTOR_PROGRAM_MARK "%" PRIu64 "\n", sequence);
    write_file("/dev/kmsg", mark);
    lseek(s->kernel_log, 0, SEEK_END);
}

/* Locked memory that has leaked is made up for, so that it takes no reboot to go on. */
static void audit(server *s, evidence *seen)
{
    audit_check(&s->holdings, s->used_bpf ? AUDIT_PATIENCE_AFTER_BPF_MS : AUDIT_PATIENCE_MS, seen);
    s->used_bpf = false;
    if (seen->leaked_pages <= 0)
        return;
    s->mlock_kb =
        s->mlock_kb_at_start + audit_lost_allowance_kb(&s->holdings_at_start, &s->holdings);
    restore_system();
    set_setting("event_mlock_kb", (uint64_t)s->mlock_kb);
    save_system();
}

/* Gives whether it got stuck. */
static bool run_once(server *s, queue_slot *slot, trace_kind trace)
{
    uint64_t kinds = prepare(s, slot) | (slot->binary_size ? UINT64_MAX : 0);
    s->run->trace_kind = s->has_kcov || trace == TRACE_PLACES ? trace : TRACE_NOTHING;
    int output = -1;
    pid_t first_task = slot->binary_size ? binary_start(s->shared, slot, &output) : tasks_start();
    if (first_task < 0)
        fail(s->shared, "fork");
    bool is_stuck = supervise(s, first_task, slot);
    if (slot->binary_size)
        binary_collect(output, &s->run->seen);
    undo(s, kinds);
    /* A reference to a cgroup shows only once that has been removed. */
    if (slot->census) {
        s->used_bpf |= slot->census != CENSUS_REPEATING && schedule_remove_probes();
        remove_cgroups();
        create_cgroups();
    }
    return is_stuck;
}

static bool run_again(void *context)
{
    server *s = context;
    queue_slot *slot = &s->shared->slots[s->shared->finished % QUEUE_DEPTH];
    return !s->stopping && !run_once(s, slot, TRACE_NOTHING);
}

static void run_slot(server *s, queue_slot *slot)
{
    uint64_t started = clock_now_ms();
    s->shared->clock_ms = started;
    slot->answer.stuck = run_once(s, slot, (trace_kind)slot->trace_kind);
    tasks_note_end();
    s->run->seen.was_killed = slot->answer.stuck || s->stopping;
    slot->answer.milliseconds = (uint32_t)(clock_now_ms() - started);
    for (size_t i = 0; i < s->run->program.count; i++)
        slot->answer.results[i] = s->run->ops[i].result;
    evidence_copy(&slot->answer.seen, &s->run->seen);
    kcov_collect(s->run->trace_kind, &s->run->program, &slot->answer);
    schedule_collect(s->run, &slot->answer);
    if (slot->audit && !s->stopping)
        audit(s, &slot->answer.seen);
    if (slot->census)
        census_take(s->shared, &slot->answer.seen);
    if (slot->census == CENSUS_REPEATING && !slot->answer.stuck) {
        census_confirm(s->shared, run_again, s, &slot->answer.seen);
        /* What the repeats have leaked is not the next program's. */
        audit(s, &s->run->seen);
    }
    slot->answer.sequence = slot->sequence;
    s->shared->turn = 0;
    mark_kernel_log(s, slot->sequence);
}

static void start(server *s)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    madvise(s->shared, QUEUE_BYTES, MADV_DONTFORK);
    s->run = tasks_share_state();
    if (!s->run)
        fail(s->shared, "share memory with its tasks (does the kernel have CONFIG_SHMEM?)");
    s->run->uid = s->shared->uid;
    s->run->map_watch = epoll_create1(0);
    s->has_kcov = kcov_open(s->run->kcov_fds);
    save_system();
    s->mlock_kb = s->mlock_kb_at_start = read_number(setting_path("event_mlock_kb").text, "");
    s->holdings = s->holdings_at_start = audit_start(s->run->uid);
    s->traps = audit_traps();
    discover(s->shared, s->has_kcov);
    s->kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    lseek(s->kernel_log, 0, SEEK_END);
    bool is_guest = getppid() == 1;
    if (is_guest)
        census_start();
    s->shared->clock_ms = clock_now_ms();
    s->shared->state = EXECUTOR_READY;
}

void serve(queue *shared)
{
    server s = {.shared = shared};
    start(&s);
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
