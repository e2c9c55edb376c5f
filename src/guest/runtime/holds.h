/*
 * Holds one side of a race at a place in the kernel, while the other side runs. The place is a call
 * of a function, on which there is a kprobe with a BPF program that waits. That needs no change to
 * the kernel, and the CPU still takes interrupts if it did before.
 */
#ifndef PFZ_RUNTIME_HOLDS_H
#define PFZ_RUNTIME_HOLDS_H

#include "guest/runtime/bpf.h"
#include "guest/runtime/symbols.h"
#include "guest/runtime/tasks.h"

#include <sched.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* Nothing else can run on the CPU of a task that is held, so the other tasks leave it. */
static int run_apart(int cpu)
{
    cpu_set_t own = {0}, others;

    if (cpu < 0 || cpu >= CPU_SETSIZE)
        return fail_with(EINVAL);
    memset(&others, 0xff, sizeof others);
    CPU_SET((size_t)cpu, &own);
    CPU_CLR((size_t)cpu, &others);
    for (const struct task *task = turns->tasks; task < turns->tasks + 4; task++) {
        if (task != self && task->is_alive)
            sched_setaffinity(task->tid, sizeof others, &others);
    }
    return sched_setaffinity(0, sizeof own, &own);
}

/* As far as `progress` tells, or until the task of the race's first operation is gone. */
static void await_progress(unsigned first, const _Atomic uint32_t *progress, uint32_t wanted)
{
    while (*progress < wanted && is_running(task_at(first)))
        usleep(50);
}

/* How far a side has come. */
#define SIDE_HAS_STARTED 1
#define SIDE_WAS_HELD 2
#define SIDE_IS_OVER 3

#define MOST_CALLS 256

/* A call of a probed function from perf's own code. */
struct call {
    uint64_t function, caller, argument, unused;
};

struct side {
    _Atomic uint32_t progress;
    uint32_t tid;                 /* while its operation runs */
    uint32_t calls_left;          /* until the one at which it is held */
    uint32_t awaited;             /* of the other side's progress */
    uint32_t was_held, last_seen; /* the other side's progress as the hold ended */
    uint32_t call_count;
    uint64_t function, caller_start, caller_end;
    struct call calls[MOST_CALLS];
};

/* A BPF map's value. */
static struct board {
    uint64_t last_function; /* that an exiting task calls */
    uint64_t noted_start, noted_end;
    uint64_t wait_bytes;
    struct side sides[2];
} * board;

/* Copying this much so often is a hold's time limit, which thus grows with how slow the CPU is. */
#define WAIT_BYTES (256 << 10)
#define WAIT_ROUNDS 256

/* clang-format off */
/* The places of the instruction pointer, the first argument and the return address in pt_regs. */
#if defined(__aarch64__)
#define REGS_IP 256
#define REGS_ARGUMENT 0
#define LOAD_CALLER(to, regs) LOAD(to, regs, 240)
#else
#define REGS_IP 128
#define REGS_ARGUMENT 112
#define LOAD_CALLER(to, regs) \
    STACK(1, 8), MOVE(2, 8), LOAD(3, regs, 152), HELPER(113 /* probe_read_kernel */), LOAD(to, 10, -8)
#endif

#define COPY(to, from) {0xbf, to, from, 0, 0}
#define COPY32(to, from) {0xbc, to, from, 0, 0}
#define ADD(to, value) {0x07, to, 0, 0, value}
#define SUBTRACT(to, from) {0x1f, to, from, 0, 0}
#define LOAD(to, base, offset) {0x79, to, base, offset, 0}
#define LOAD32(to, base, offset) {0x61, to, base, offset, 0}
#define STORE(base, offset, from) {0x7b, base, from, offset, 0}
#define STORE32(base, offset, from) {0x63, base, from, offset, 0}
#define BOARD(field) offsetof(struct board, field)
#define SIDE(field) offsetof(struct side, field)
#define NEW_CALL(field) (SIDE(calls) + offsetof(struct call, field))
#define LABEL(name) {0x05, 0, 0, 0, name}
#define IF(left, test, value, label) {test, left, 0, label, value}
#define IF_REGISTER(left, test, right, label) {(test) | 8, left, right, label, 0}

enum { IS = 0x15, IS_ABOVE = 0x25, IS_AT_LEAST = 0x35, IS_NOT = 0x55, IS_BELOW = 0xa5 };

/* 6 is pt_regs, 7 the board, 8 the task's side, and 9 the function. The other side is on the stack. */
static int load_holder(int map)
{
    enum { OURS = 1, LIVES, NOTED, WAITS, DONE };
    struct instruction code[] = {
        COPY(6, 1), HELPER(14 /* get_current_pid_tgid */), COPY32(0, 0), IF(0, IS, 0, DONE),
        {0x18, 7, 2 /* BPF_PSEUDO_MAP_VALUE */, 0, map}, {0, 0, 0, 0, 0},
        COPY(8, 7), ADD(8, BOARD(sides)), COPY(2, 8), ADD(2, sizeof(struct side)),
        LOAD32(1, 8, SIDE(tid)), IF_REGISTER(1, IS, 0, OURS),
        LOAD32(1, 2, SIDE(tid)), IF_REGISTER(1, IS_NOT, 0, DONE), COPY(1, 8), COPY(8, 2), COPY(2, 1),
    LABEL(OURS),
        STORE(10, -16, 2),
        /* A probe may lie a few bytes into its function. */
        LOAD(9, 6, REGS_IP), COPY(1, 9), LOAD(2, 7, BOARD(last_function)), SUBTRACT(1, 2),
        IF(1, IS_ABOVE, 15, LIVES), MOVE(1, SIDE_IS_OVER), STORE32(8, SIDE(progress), 1), RETURN(0),
    LABEL(LIVES),
        LOAD_CALLER(0, 6),
        LOAD(1, 7, BOARD(noted_start)), IF_REGISTER(0, IS_BELOW, 1, NOTED),
        LOAD(1, 7, BOARD(noted_end)), IF_REGISTER(0, IS_AT_LEAST, 1, NOTED),
        LOAD32(1, 8, SIDE(call_count)), IF(1, IS_AT_LEAST, MOST_CALLS, NOTED),
        COPY(2, 1), ADD(2, 1), STORE32(8, SIDE(call_count), 2),
        {0x27 /* multiply */, 1, 0, 0, sizeof(struct call)}, {0x0f /* add */, 1, 8, 0, 0},
        STORE(1, NEW_CALL(function), 9), STORE(1, NEW_CALL(caller), 0),
        LOAD(2, 6, REGS_ARGUMENT), STORE(1, NEW_CALL(argument), 2),
    LABEL(NOTED),
        LOAD(1, 8, SIDE(function)), SUBTRACT(9, 1), IF(9, IS_ABOVE, 15, DONE),
        LOAD(1, 8, SIDE(caller_start)), IF_REGISTER(1, IS_AT_LEAST, 0, DONE),
        LOAD(1, 8, SIDE(caller_end)), IF_REGISTER(1, IS_BELOW, 0, DONE),
        LOAD32(1, 8, SIDE(calls_left)), IF(1, IS, 0, DONE),
        ADD(1, -1), STORE32(8, SIDE(calls_left), 1), IF(1, IS_NOT, 0, DONE),
        MOVE(1, SIDE_WAS_HELD), STORE32(8, SIDE(was_held), 1), STORE32(8, SIDE(progress), 1),
        LOAD(9, 10, -16), MOVE(6, WAIT_ROUNDS),
    LABEL(WAITS),
        LOAD(2, 7, BOARD(wait_bytes)), IF(2, IS_ABOVE, WAIT_BYTES, DONE),
        COPY(1, 7), ADD(1, sizeof(struct board)), COPY(3, 1), HELPER(113),
        LOAD32(1, 9, SIDE(progress)), STORE32(8, SIDE(last_seen), 1),
        LOAD32(2, 8, SIDE(awaited)), IF_REGISTER(1, IS_AT_LEAST, 2, DONE),
        ADD(6, -1), IF(6, IS_NOT, 0, WAITS),
    LABEL(DONE),
        RETURN(0),
    };
    const int count = sizeof code / sizeof *code;
    int places[DONE + 1];

    /* A label is left as a jump to the next instruction. */
    for (int at = 0; at < count; at++) {
        if (code[at].code == 0x05) {
            places[code[at].value] = at;
            code[at].value = 0;
        }
    }
    for (int at = 0; at < count; at++) {
        if ((code[at].code & 7) == 5 && code[at].offset)
            code[at].offset = (int16_t)(places[code[at].offset] - at - 1);
    }
    return load_bpf(hook_kprobe, code, sizeof code);
}
/* clang-format on */

/* NULL if no hold has been prepared. */
static struct board *find_board(void)
{
    if (!board && turns->board_fd) {
        void *memory =
            mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, turns->board_fd, 0);
        board = memory == MAP_FAILED ? NULL : memory;
    }
    return board;
}

static int holder = -1;

/* Before Linux 5.11 it counts as locked memory, so it is charged to a user that has no other. */
static int make_board(void)
{
    uint32_t create[] = {2 /* BPF_MAP_TYPE_ARRAY */, 4, sizeof *board + WAIT_BYTES, 1,
                         1 << 10 /* BPF_F_MMAPABLE */};
    struct rlimit limit;
    uid_t user = getuid();

    getrlimit(RLIMIT_MEMLOCK, &limit);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    syscall(SYS_setresuid, 65533, -1, -1);
    int map = (int)syscall(SYS_bpf, 0 /* BPF_MAP_CREATE */, create, sizeof create);
    holder = map < 0 ? -1 : load_holder(map);
    syscall(SYS_setresuid, user, -1, -1);
    setrlimit(RLIMIT_MEMLOCK, &limit);
    if (holder < 0) {
        close(map);
        return -1;
    }
    fcntl(map, F_SETFD, 0);
    turns->board_fd = map;
    return 0;
}

#define MOST_PROBES 32

static struct probe {
    const struct symbol *function;
    int event; /* -1 if the kernel has refused it */
} probes[MOST_PROBES], *probes_end = probes;

/* Until the kernel has turned a new kprobe into a jump, that would hold with interrupts off. */
#define OPTIMIZING_MS 400

/* Its event counts nothing. NULL if the kernel lacks the function, or cannot probe it. */
static const struct symbol *probe_function(const char *name)
{
    const struct symbol *function = find_symbol(name);
    struct probe *probe = probes;

    if (!function || (holder < 0 && make_board() != 0) || !find_board())
        return NULL;
    while (probe < probes_end && probe->function != function)
        probe++;
    if (probe == probes_end && probe < probes + MOST_PROBES) {
        struct perf_event_attr attr = {.type = (uint32_t)pmu_type("kprobe"),
                                       .size = sizeof attr,
                                       .disabled = 1,
                                       .config2 = function->address};
        *probes_end++ =
            (struct probe){function, perf_event_open(&attr, 0, -1, -1, 8 /* CLOEXEC */)};
        if (ioctl(probe->event, PERF_EVENT_IOC_SET_BPF, holder) != 0)
            close_event(&probe->event);
    }
    return probe < probes_end && probe->event >= 0 ? function : NULL;
}

/* Before each run. */
static int prepare_race(void)
{
    const struct symbol *last = probe_function("do_task_dead");

    if (!last)
        return -1;
    board->last_function = last->address;
    board->wait_bytes = WAIT_BYTES;
    for (uint32_t side = 0; side < 2; side++) {
        memset(&board->sides[side], 0, SIDE(calls));
        board->sides[side].awaited = side ? SIDE_IS_OVER : SIDE_WAS_HELD;
    }
    return 0;
}

/* At the Nth call of `at` by `in`, or by anything if that is NULL. */
static int prepare_hold(unsigned side, const char *at, const char *in, uint64_t nth)
{
    const struct symbol *function = probe_function(at), *caller = in ? find_symbol(in) : NULL;

    if (!function || (in && !caller))
        return -1;
    board->sides[side].function = function->address;
    board->sides[side].caller_start = caller ? caller->address : 0;
    board->sides[side].caller_end = caller ? caller[1].address : UINT64_MAX;
    board->sides[side].calls_left = nth > UINT32_MAX ? 0 : (uint32_t)nth;
    return 0;
}

static struct side *race_sides(void)
{
    if (!find_board())
        _exit(125);
    return board->sides;
}

/* `first` is the race's first operation. */
static void start_side(unsigned side, unsigned first)
{
    struct side *sides = race_sides();

    if (side)
        await_progress(first, &sides[0].progress, SIDE_WAS_HELD);
    sides[side].progress = SIDE_HAS_STARTED;
    sides[side].tid = (uint32_t)self->tid;
}

static void end_side(unsigned side)
{
    race_sides()[side].tid = 0;
    board->sides[side].progress = SIDE_IS_OVER;
}

static void await_sides(unsigned first)
{
    await_progress(first, &race_sides()[0].progress, SIDE_IS_OVER);
}

#endif
