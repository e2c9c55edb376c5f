/* The workloads that make events fire. */
#include "common/os/clock.h"
#include "guest/executor/task.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    DEEPEST_RECURSION = 1000,
    SLEEP_US = 50
};

static uint64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void spin(uint64_t microseconds)
{
    for (uint64_t start = now_us(); now_us() - start < microseconds;) {
        for (volatile unsigned i = 0; i < 2000; i++)
            continue;
    }
}

static void map_and_unmap(size_t size, int protection, int flags, int fd)
{
    void *memory = mmap(NULL, size, protection, flags, fd, 0);
    if (memory != MAP_FAILED)
        munmap(memory, size);
}

static void fault_in(size_t size, size_t stride, int advice)
{
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, size, advice);
    for (size_t at = (0 - (uintptr_t)memory) % stride; at + stride <= size; at += stride)
        ((volatile uint8_t *)memory)[at] = 1;
    munmap(memory, size);
}

static void fault(uint64_t pages)
{
    fault_in((size_t)pages * self.page_size, self.page_size, MADV_NOHUGEPAGE);
}

static void huge_fault(uint64_t pages)
{
    fault_in(((size_t)pages + 1) * HUGE_PAGE_BYTES - 1, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

static void recurse(uint64_t depth)
{
    site_recurse((unsigned)PFZ_MIN(depth, DEEPEST_RECURSION), NULL);
}

/* Leaves return probes behind on frames that never return. */
static void unwind(uint64_t depth)
{
    jmp_buf escape;
    if (_setjmp(escape) == 0)
        site_recurse((unsigned)PFZ_MIN(depth, DEEPEST_RECURSION), &escape);
    site_recurse(1, NULL);
}

/* The rest are run once for each of `count`, and get the number of the round. */

static void sleep_once(uint64_t round)
{
    (void)round;
    clock_sleep_us(SLEEP_US);
}

static void yield(uint64_t round)
{
    (void)round;
    sched_yield();
}

static void migrate(uint64_t round)
{
    cpu_set_t before, others;
    int cpu = sched_getcpu();
    (void)round;
    if (cpu < 0 || sched_getaffinity(0, sizeof before, &before) != 0)
        return;
    memset(&others, 0xff, sizeof others);
    CPU_CLR((size_t)cpu, &others);
    sched_setaffinity(0, sizeof others, &others);
    sched_setaffinity(0, sizeof before, &before);
}

static void call_kernel(uint64_t round)
{
    (void)round;
    syscall(SYS_getppid);
}

static void read_file(uint64_t round)
{
    int fd = open(OWN_EXECUTABLE, O_RDONLY | O_CLOEXEC);
    /* Into the watched data, so that the kernel itself can hit a breakpoint. */
    syscall(SYS_read, fd, site_data, sizeof site_data[0] * (1 + round % 2));
    close(fd);
}

static void load(uint64_t round)
{
    (void)round;
    site_call((int)(site_data[0] + site_data[1]));
}

static void store(uint64_t round)
{
    site_data[0] = round;
    site_data[1] = round;
}

static void call(uint64_t round)
{
    site_call((int)round);
}

static void end_child(long pid)
{
    if (pid == 0)
        _exit(0);
    if (pid > 0)
        waitpid((pid_t)pid, NULL, 0);
}

static void call_fork(uint64_t round)
{
    (void)round;
    end_child(site_fork());
}

static void spawn(uint64_t round)
{
    (void)round;
    end_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

/* This fails late, when the child has inherited its events already. */
static void bad_spawn(uint64_t round)
{
    const unsigned long clone_pidfd = 0x1000;
    (void)round;
    end_child(syscall(SYS_clone, SIGCHLD | clone_pidfd, 0, NULL, 0, 0));
}

/* A debugger's breakpoints are perf events too, and take the same slots. */
static void debug(uint64_t round)
{
    sigset_t all;
    sigfillset(&all);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    /* An overflow's signal would be taken for the stop, and the real one would last for ever. */
    if (child == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0 &&
        ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
        kill(getpid(), SIGSTOP);
        store(round);
    }
    if (child > 0 && waitpid((pid_t)child, NULL, 0) == child) {
#if defined(__x86_64__)
        const uintptr_t watch_writes = 0x90001; /* DR7: register 0, on writes, 8 bytes */
        ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data);
        ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), watch_writes);
        ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data + 1);
#endif
        ptrace(PTRACE_DETACH, child, NULL, NULL);
        kill((pid_t)child, SIGCONT);
    }
    end_child(child);
}

static void load_from(const void *address)
{
    site_load(address);
}

static void bad_load(uint64_t round)
{
    static const int readable;
    guarded(load_from, round % 2 ? &readable : NULL);
}

static void trap(uint64_t round)
{
    (void)round;
    site_trap();
}

static void signal_self(uint64_t round)
{
    (void)round;
    raise(SIGUSR1);
}

static void map_code(uint64_t round)
{
    int fd = open(OWN_EXECUTABLE, O_RDONLY | O_CLOEXEC);
    map_and_unmap(site_file_size(), PROT_READ | (round % 2 ? PROT_WRITE : PROT_EXEC), MAP_PRIVATE,
                  fd);
    map_and_unmap(self.page_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    close(fd);
}

/* The kernel names each of these differently in its record. */
static void map_data(uint64_t round)
{
    uint8_t *page = round % 4 == 2 ? sbrk(0) : __builtin_frame_address(0);
    page -= (uintptr_t)page % self.page_size;
    if (round % 4 < 2) {
        map_and_unmap(self.page_size, PROT_READ | PROT_WRITE,
                      MAP_ANONYMOUS | (round % 4 ? MAP_SHARED : MAP_PRIVATE | MAP_LOCKED), -1);
        return;
    }
    page -= round % 4 == 2 ? self.page_size : 0;
    mprotect(page, self.page_size, PROT_READ | PROT_WRITE | PROT_EXEC);
    mprotect(page, self.page_size, PROT_READ | PROT_WRITE);
}

static void rename_self(uint64_t round)
{
    prctl(PR_SET_NAME, round % 2 ? "perfuzz" : "a-longer-name-15");
}

static void unshare_namespace(uint64_t round)
{
    (void)round;
    unshare(CLONE_NEWUTS);
}

/* The first event of a software kind switches on its hook by patching the kernel's code. */
static void patch_text(uint64_t round)
{
    alignas(8) uint8_t bytes[PFZ_ATTR_KNOWN_SIZE] = {0};
    pfz_attr attr = {sizeof bytes, bytes};
    (void)round;
    pfz_attr_set(&attr, PFZ_ATTR_TYPE, PFZ_TYPE_SOFTWARE);
    pfz_attr_set(&attr, PFZ_ATTR_CONFIG, PFZ_COUNT_SW_PAGE_FAULTS_MAJ);
    pfz_attr_set(&attr, PFZ_ATTR_EXCLUDE_KERNEL, 1);
    close((int)syscall(SYS_perf_event_open, bytes, 0, -1, -1, 0));
}

static void do_work(const op_call *work)
{
    static const struct {
        void (*run)(uint64_t argument);
        bool takes_count;
    } workloads[WORK_LIMIT] = {
        [WORK_SPIN] = {spin, true},
        [WORK_FAULT] = {fault, true},
        [WORK_HUGE_FAULT] = {huge_fault, true},
        [WORK_RECURSE] = {recurse, true},
        [WORK_UNWIND] = {unwind, true},
        [WORK_SLEEP] = {sleep_once},
        [WORK_YIELD] = {yield},
        [WORK_MIGRATE] = {migrate},
        [WORK_SYSCALL] = {call_kernel},
        [WORK_FILE] = {read_file},
        [WORK_LOAD] = {load},
        [WORK_STORE] = {store},
        [WORK_CALL] = {call},
        [WORK_CALL_FORK] = {call_fork},
        [WORK_BAD_LOAD] = {bad_load},
        [WORK_TRAP] = {trap},
        [WORK_SIGNAL] = {signal_self},
        [WORK_MAP_CODE] = {map_code},
        [WORK_MAP_DATA] = {map_data},
        [WORK_RENAME] = {rename_self},
        [WORK_SPAWN] = {spawn},
        [WORK_UNSHARE] = {unshare_namespace},
        [WORK_PATCH_TEXT] = {patch_text},
        [WORK_BAD_SPAWN] = {bad_spawn},
        [WORK_DEBUG] = {debug},
    };
    uint64_t kind = work->arg[ARG_KIND];
    uint64_t count = work->arg[ARG_COUNT];
    if (workloads[kind].takes_count)
        workloads[kind].run(count);
    for (uint64_t round = 0; !workloads[kind].takes_count && round < count; round++)
        workloads[kind].run(round);
}

int run_work(const op_call *work)
{
    if (work->arg[ARG_EVENT] >= PROG_EVENTS) {
        do_work(work);
        return 0;
    }
    /* On the stack, so that noting a reading causes no page fault of its own. */
    work_evidence measured;
    int fd = event_fd(work->arg[ARG_EVENT]);
    for (size_t i = 0; i < PFZ_COUNT(measured.readings); i++)
        measured.readings[i].size = 0;
    for (size_t i = 0; i < PFZ_COUNT(measured.readings); i++) {
        if (i)
            do_work(work);
        measured.readings[i].size =
            syscall(SYS_read, fd, measured.readings[i].words, sizeof measured.readings[i].words);
    }
    void *copy = task_reserve_evidence(sizeof measured);
    if (copy)
        task_keep_evidence(work, memcpy(copy, &measured, sizeof measured), sizeof measured);
    return 0;
}
