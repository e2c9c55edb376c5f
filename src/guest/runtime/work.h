/* The workloads that make events fire. */
#ifndef PFZ_RUNTIME_WORK_H
#define PFZ_RUNTIME_WORK_H

#include "guest/runtime/signals.h"
#include "guest/runtime/sites.h"

#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/user.h>
#include <sys/wait.h>

/* Why this thread's workload has not done all that it was to, or 0. */
static _Thread_local int shortfall;

static int run_work(void (*work)(uint64_t count), uint64_t count)
{
    shortfall = 0;
    received.sigios = received.sigtraps = 0;
    work(count);
    return shortfall ? fail_with(shortfall) : 0;
}

/* Beneath that many frames. Taking a frame's address makes the compiler keep its pointer. */
__attribute__((noinline)) static int run_deep(void (*work)(uint64_t count), uint64_t count,
                                              uint64_t depth)
{
    void *volatile frame = __builtin_frame_address(0);
    int result =
        depth ? run_deep(work, count, (depth < 10000 ? depth : 10000) - 1) : run_work(work, count);

    return frame ? result : 0;
}

/* Reads the event before, between and after two rounds. A reading is its size and 31 words. */
static int measure(int event, void (*work)(uint64_t count), uint64_t count, uint64_t *readings)
{
    /* So that noting a reading causes no page fault of its own. */
    memset(readings, 0, sizeof(uint64_t[3][32]));
    for (int round = 0; round < 3; round++, readings += 32) {
        if (round == 1)
            run_work(work, count);
        if (round == 2)
            work(count);
        readings[0] = (uint64_t)syscall(SYS_read, event, readings + 1, sizeof(uint64_t[31]));
    }
    return shortfall ? fail_with(shortfall) : 0;
}

static void work_spin(uint64_t microseconds)
{
    for (uint64_t start = now_ns(CLOCK_MONOTONIC);
         (now_ns(CLOCK_MONOTONIC) - start) / 1000 < microseconds;) {
        for (volatile int i = 0; i < 2000; i++)
            continue;
    }
}

static long switches_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Keeps its CPU until a timer has expired there, and with that every timer that was due before. */
static void work_busy(uint64_t microseconds)
{
    struct itimerspec when = {
        .it_value = {(time_t)(microseconds / 1000000), (long)(microseconds % 1000000) * 1000 + 1}};
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK), has_kept = 0;

    for (int tries = 0; timer >= 0 && tries < 3 && !has_kept; tries++) {
        long switches = switches_so_far();

        timerfd_settime(timer, 0, &when, NULL);
        work_spin(microseconds);
        while (syscall(SYS_read, timer, &(uint64_t){0}, 8) < 0 && errno == EAGAIN)
            continue;
        has_kept = switches_so_far() == switches;
    }
    shortfall = has_kept ? shortfall : EAGAIN;
    close(timer);
}

/* Each store is at an offset in its page that a sample can be known by. */
static void fault_in(size_t size, size_t stride, int advice)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED) {
        shortfall = size ? errno : 0;
        return;
    }
    madvise(memory, size, advice);
    for (size_t at = (0 - (uintptr_t)memory) % stride; at + stride <= size; at += stride)
        site_store(memory + at + 0x5a8);
    munmap(memory, size);
}

static void work_fault(uint64_t pages)
{
    fault_in(pages * PAGE, PAGE, MADV_NOHUGEPAGE);
}

static void work_huge_fault(uint64_t pages)
{
    fault_in(((pages + 1) << 21) - 1, 1 << 21, MADV_HUGEPAGE);
}

static void work_sleep(uint64_t count)
{
    while (count--)
        usleep(50);
}

/* A signal does not cut it short. */
static void work_linger(uint64_t milliseconds)
{
    struct timespec left = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};

    for (int signals = 0; signals < 2 * SIGNALS_BEFORE_DISABLING && nanosleep(&left, &left);)
        signals++;
}

static void work_yield(uint64_t count)
{
    while (count--)
        sched_yield();
}

static void work_migrate(uint64_t count)
{
    cpu_set_t before, others;

    while (count-- && sched_getaffinity(0, sizeof before, &before) == 0) {
        memset(&others, 0xff, sizeof others);
        CPU_CLR((size_t)sched_getcpu(), &others);
        if (sched_setaffinity(0, sizeof others, &others) != 0)
            shortfall = errno;
        sched_setaffinity(0, sizeof before, &before);
    }
}

static void work_syscall(uint64_t count)
{
    while (count--)
        syscall(SYS_getppid);
}

/* Into the watched data, so that the kernel itself can hit a breakpoint. */
static void work_file(uint64_t count)
{
    for (uint64_t round = 0; round < count; round++) {
        int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);

        syscall(SYS_read, fd, site_data, sizeof *site_data << round % 2);
        close(fd);
    }
}

static void work_load(uint64_t count)
{
    while (count--) {
        (void)(site_data[0] + site_data[1]);
        site_call();
    }
}

static void work_store(uint64_t count)
{
    while (count--) {
        site_store(site_data);
        site_store(site_data + 1);
    }
}

static void work_call(uint64_t count)
{
    while (count--)
        site_call();
}

static void work_recurse(uint64_t depth)
{
    site_recurse(depth < 1000 ? depth : 1000, NULL);
}

/* Leaves return probes behind on frames that never return. */
static void work_unwind(volatile uint64_t depth)
{
    jmp_buf escape;

    if (_setjmp(escape) == 0)
        site_recurse(depth < 1000 ? depth : 1000, &escape);
    site_recurse(1, NULL);
}

static void work_bad_load(uint64_t count)
{
    for (uint64_t round = 0; round < count; round++)
        guarded(site_load, round % 2 ? &count : NULL, 0);
}

/* A trap kills a thread that has blocked its signal, as on_overflow may. */
static void work_trap(uint64_t count)
{
    while (count-- && *signal_count <= 2 * SIGNALS_BEFORE_DISABLING)
        site_trap();
}

static void work_signal(uint64_t count)
{
    while (count--)
        raise(SIGUSR1);
}

static void map_and_unmap(size_t size, int protection, int flags, int fd)
{
    void *memory = mmap(NULL, size, protection, flags, fd, 0);

    if (memory != MAP_FAILED)
        munmap(memory, size);
    else if (!(flags & MAP_LOCKED))
        shortfall = errno;
}

static void work_map_code(uint64_t count)
{
    size_t code_and_data = file_offset((uintptr_t)site_counters) + sizeof site_counters;

    for (uint64_t round = 0; round < count; round++) {
        int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);

        map_and_unmap(code_and_data, PROT_READ | (round % 2 ? PROT_WRITE : PROT_EXEC), MAP_PRIVATE,
                      fd);
        map_and_unmap(PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        close(fd);
    }
}

/* Locked memory, shared memory, the heap and the stack: a record names each differently. */
static void work_map_data(uint64_t count)
{
    for (uint64_t round = 0; round < count; round++) {
        uintptr_t inside = round % 4 == 2 ? (uintptr_t)sbrk(0) - PAGE : (uintptr_t)&round;

        if (round % 4 < 2) {
            map_and_unmap(PAGE, PROT_READ | PROT_WRITE,
                          MAP_ANONYMOUS | (round % 4 ? MAP_SHARED : MAP_PRIVATE | MAP_LOCKED), -1);
        } else {
            mprotect((void *)(inside / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
            mprotect((void *)(inside / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE);
        }
    }
}

static void work_rename(uint64_t count)
{
    for (uint64_t round = 0; round < count; round++)
        prctl(PR_SET_NAME, round % 2 ? "perfuzz" : "a-longer-name-15", 0, 0, 0);
}

static void end_child(long pid)
{
    if (pid == 0)
        _exit(0);
    if (pid > 0)
        waitpid((pid_t)pid, NULL, 0);
    else
        shortfall = errno;
}

static void work_call_fork(uint64_t count)
{
    while (count--)
        end_child(site_fork());
}

static void work_spawn(uint64_t count)
{
    while (count--)
        end_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

/* CLONE_PIDFD with a bad pointer fails late, when the child has inherited its events. */
static void work_bad_spawn(uint64_t count)
{
    while (count--)
        end_child(syscall(SYS_clone, SIGCHLD | 0x1000, 0, NULL, 0, 0));
    shortfall = 0;
}

static void work_unshare(uint64_t count)
{
    static const int kinds[] = {CLONE_NEWUTS, CLONE_NEWNS, CLONE_NEWCGROUP};

    for (uint64_t round = 0; round < count; round++) {
        if (unshare(kinds[round % 3]) != 0)
            shortfall = errno;
    }
}

/* A child in namespaces of its own leaves an event behind, which outlives both it and them. */
static void work_contain(uint64_t count)
{
    const long flags = SIGCHLD | CLONE_FILES | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWNS;

    while (count--) {
        long pid = syscall(SYS_clone, flags | (geteuid() ? CLONE_NEWUSER : 0), 0, 0, 0, 0);

        if (pid == 0)
            open_dummy(-1);
        end_child(pid);
    }
}

/* The first event of a software kind switches on its hook by patching the kernel's code. */
static void work_patch_text(uint64_t count)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ, .exclude_kernel = 1};

    while (count--)
        close(perf_event_open(&attr, 0, -1, -1, 0));
}

/* A debugger's breakpoints are perf events too, and take the same slots. */
static void work_debug(uint64_t count)
{
    sigset_t all;

    sigfillset(&all);
    while (count--) {
        pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

        /* An overflow's signal would be taken for the stop, and the real one would never end. */
        if (child == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0 &&
            ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
            kill(getpid(), SIGSTOP);
            work_store(1);
        }
        if (child > 0 && waitpid(child, NULL, 0) == child) {
#if defined(__x86_64__)
            const long watch_writes = 0x90001; /* DR7: register 0, on writes, 8 bytes */
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data);
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), watch_writes);
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data + 1);
#endif
            ptrace(PTRACE_DETACH, child, NULL, NULL);
            kill(child, SIGCONT);
        }
        end_child(child);
    }
}

#endif
