/*
 * Usage: directed BUG
 *
 * Brings about one bug of bugs.txt, with no help from perfuzz. Either the kernel reports it, or
 * this prints "symptom: ...". It runs only in the guest that scripts/bench-bugs starts for it.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    RCU_US = 300000, /* in which RCU's callbacks have run */
    RACE_SECONDS = 30,
    HANG_SECONDS = 15
};

/* clang-format off */
#define ATTR(...) ((struct perf_event_attr){.size = sizeof(struct perf_event_attr), __VA_ARGS__})
#define SOFTWARE(...) ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##__VA_ARGS__)
#define TRACEPOINT(name, ...) ATTR(.type = PERF_TYPE_TRACEPOINT, \
    .config = number_in("/sys/kernel/tracing/events/" name "/id"), .sample_period = 1, __VA_ARGS__)
#define BREAKPOINT(...) ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_W, .bp_addr = (uintptr_t)values, __VA_ARGS__)
#define SIGTRAPS .sigtrap = 1, .remove_on_exec = 1
/* clang-format on */

static uint64_t values[16384];

static long need(long result, const char *what)
{
    if (result < 0) {
        printf("cannot test: %s: %s\n", what, strerror(errno));
        exit(125);
    }
    return result;
}

static void symptom_if(bool is_wrong, const char *what)
{
    if (is_wrong)
        printf("symptom: %s\n", what);
}

static uint64_t number_in(const char *path)
{
    char text[32] = "";
    int fd = (int)need(open(path, O_RDONLY), path);
    need(read(fd, text, sizeof text - 1), path);
    close(fd);
    return strtoull(text, NULL, 10);
}

static void put_number(const char *path, int number)
{
    int fd = (int)need(open(path, O_WRONLY), path);
    dprintf(fd, "%d", number);
    close(fd);
}

/* The file stays open, or opening it again could be what fails. */
static void fail_allocation(int nth)
{
    static int fd;
    char text[16];
    fd = fd ? fd : (int)need(open("/proc/thread-self/fail-nth", O_WRONLY), "fail-nth");
    size_t length = (size_t)snprintf(text, sizeof text, "%d", nth);
    /* The failure that is still pending may be this write's. */
    if (write(fd, text, length) < 0)
        need(write(fd, text, length), "fail-nth");
}

static int try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
    return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, group, 0L);
}

static int must_open(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
    return (int)need(try_open(attr, pid, cpu, group), "perf_event_open");
}

static uint64_t *map_ring(int event)
{
    char *ring = mmap(NULL, (size_t)9 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    need(ring == MAP_FAILED ? -1 : 0, "mmap");
    return (uint64_t *)(void *)(ring + PAGE);
}

static void run_on(size_t cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    need(sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
}

static void spin(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
    }
}

static pid_t spawn(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}

static void nothing(void)
{
}

static void take_signal(int number)
{
    (void)number;
}

static void nap(void)
{
    usleep(3 * RCU_US);
}

/* A warning, or KASAN's report, taints the kernel. */
static bool race_goes_on(time_t start)
{
    const uint64_t bad_page_or_warning = 1 << 5 | 1 << 9;
    return time(NULL) - start < RACE_SECONDS &&
           !(number_in("/proc/sys/kernel/tainted") & bad_page_or_warning);
}

/* Gives how many objects of the slab cache the body leaves behind. */
static int64_t growth_of(const char *cache, void (*body)(void))
{
    char shrink[64], objects[64];
    int64_t counts[2];
    snprintf(shrink, sizeof shrink, "/sys/kernel/slab/%s/shrink", cache);
    snprintf(objects, sizeof objects, "/sys/kernel/slab/%s/objects", cache);
    for (int round = 0; round < 2; round++) {
        for (int runs = 50 * round; runs; runs--)
            waitpid(spawn(body), NULL, 0);
        nap();
        put_number(shrink, 1);
        counts[round] = (int64_t)number_in(objects);
    }
    return counts[1] - counts[0];
}

static void group_size(void)
{
    uint64_t wide = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST;
    int leader = must_open(SOFTWARE(DUMMY, .disabled = 1, .read_format = wide), 0, -1, -1);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4096, 4096});
    for (int i = 0; i < 2800 && try_open(SOFTWARE(DUMMY, .disabled = 1), 0, -1, leader) >= 0; i++)
        continue;
    need(read(leader, values, sizeof values), "read");
}

/* The address of the frame makes the compiler keep a frame pointer. */
static __attribute__((noinline)) void descend(int depth)
{
    void *volatile frame = __builtin_frame_address(0);
    if (depth)
        descend(depth - 1);
    (void)frame;
}

static void max_stack(void)
{
    int event = try_open(SOFTWARE(PAGE_FAULTS, .sample_period = 1, .sample_max_stack = 4000,
                                  .sample_type = PERF_SAMPLE_CALLCHAIN),
                         0, -1, -1);
    descend(event < 0 ? 0 : 20000);
}

static void config_as_int(void)
{
    close(try_open(ATTR(.type = PERF_TYPE_SOFTWARE, .config = 0x80000000), 0, -1, -1));
}

static void freed_target(void)
{
    pid_t target = spawn(nap);
    uint32_t type = (uint32_t)number_in("/sys/bus/event_source/devices/uprobe/type");
    int event = must_open(ATTR(.type = type, .uprobe_path = (uintptr_t) "/init"), target, -1, -1);
    waitpid(target, NULL, 0);
    nap();
    close(event);
}

static void pending_task(void)
{
    pid_t sleeper = spawn(nap);
    usleep(RCU_US / 3);
    int event =
        must_open(SOFTWARE(CONTEXT_SWITCHES, .sample_period = 1, SIGTRAPS), sleeper, -1, -1);
    /* It runs, and overflows as it stops, short of its way back to user space. */
    kill(sleeper, SIGSTOP);
    usleep(RCU_US / 3);
    close(event);
    nap();
    kill(sleeper, SIGKILL);
    waitpid(sleeper, NULL, 0);
}

static void detached_sibling(void)
{
    int leader = must_open(SOFTWARE(DUMMY), -1, 1, -1);
    int sibling = must_open(SOFTWARE(DUMMY), -1, 1, leader);
    put_number("/sys/devices/system/cpu/cpu1/online", 0);
    close(leader);
    nap();
    ioctl(sibling, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
}

static void sleep_after_exec(void)
{
    usleep(RCU_US);
    execl("/bin/sleep", "sleep", "5", NULL);
}

static void exited_leader(void)
{
    pid_t target = spawn(sleep_after_exec);
    int leader = must_open(SOFTWARE(DUMMY, .remove_on_exec = 1), target, -1, -1);
    nap();
    int sibling = try_open(SOFTWARE(DUMMY), target, -1, leader);
    close(leader);
    nap();
    close(sibling);
}

static void failed_inherit(void)
{
    int event = must_open(SOFTWARE(DUMMY, .inherit = 1), 0, -1, -1);
    for (int nth = 1; nth < 100; nth++) {
        fail_allocation(nth);
        pid_t child = spawn(nothing);
        fail_allocation(0);
        if (child > 0)
            waitpid(child, NULL, 0);
    }
    nap();
    close(event);
}

static void bpf_lost_record(void)
{
    struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K}, {BPF_JMP | BPF_EXIT}};
    union bpf_attr load;
    memset(&load, 0, sizeof load);
    load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
    load.insn_cnt = 2;
    load.insns = (uintptr_t)code;
    load.license = (uintptr_t) "MIT";
    int event = must_open(
        SOFTWARE(DUMMY, .bpf_event = 1, .sample_id_all = 1, .sample_type = PERF_SAMPLE_TIME), 0, -1,
        -1);
    map_ring(event);
    for (int is_paused = 1; is_paused >= 0; is_paused--) {
        ioctl(event, PERF_EVENT_IOC_PAUSE_OUTPUT, is_paused);
        need(syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load), "bpf");
    }
}

static void huge_ring(void)
{
    int event = must_open(SOFTWARE(DUMMY), 0, -1, -1);
    munmap(mmap(NULL, ((size_t)PAGE << 20) + PAGE, PROT_READ, MAP_SHARED, event, 0), PAGE);
}

/* The overflow comes in the call that ends the task. */
static void trap_on_exit(void)
{
    must_open(TRACEPOINT("syscalls/sys_enter_exit_group", SIGTRAPS), 0, -1, -1);
}

static void sigtrap_at_exit(void)
{
    pid_t child = spawn(trap_on_exit);
    for (int waits = 0; waits < HANG_SECONDS && waitpid(child, NULL, WNOHANG) == 0; waits++)
        sleep(1);
}

static void sigtrap_twice(void)
{
    int event = must_open(
        SOFTWARE(CPU_CLOCK, .sample_period = 10000, .exclude_kernel = 1, .disabled = 1, SIGTRAPS),
        0, -1, -1);
    for (int round = 0; round < 100; round++) {
        ioctl(event, PERF_EVENT_IOC_REFRESH, 100);
        spin(10);
    }
}

static void zero_sample_rate(void)
{
    put_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
}

static void signal_on_signal(void)
{
    run_on(1);
    /* Each one's signal is the other's next overflow. */
    for (int events = 0; events < 2; events++) {
        int event = must_open(TRACEPOINT("signal/signal_generate", .disabled = 0), 0, -1, -1);
        fcntl(event, F_SETOWN, getpid());
        fcntl(event, F_SETFL, O_ASYNC);
    }
    raise(SIGIO);
}

static void tail_recursion(void)
{
    run_on(0);
    waitpid(spawn(signal_on_signal), NULL, 0);
}

static void new_namespace(void)
{
    must_open(SOFTWARE(DUMMY, .namespaces = 1), 0, -1, -1);
    need(unshare(CLONE_NEWUTS), "unshare");
}

static void namespace_path(void)
{
    symptom_if(growth_of("uts_namespace", new_namespace) >= 50, "namespaces are never freed");
}

static void open_with_failures(void)
{
    for (int nth = 1; nth < 10; nth++) {
        fail_allocation(nth);
        close(try_open(SOFTWARE(CPU_CLOCK), -1, 0, -1));
        fail_allocation(0);
    }
}

static void unfiled_event(void)
{
    symptom_if(growth_of("perf_event", open_with_failures) >= 50, "events are never freed");
}

/* It is not inherited, which also keeps a switch from swapping contexts with a child. */
static void open_on_self(void)
{
    must_open(SOFTWARE(DUMMY), 0, -1, -1);
}

static void task_reference(void)
{
    symptom_if(growth_of("task_struct", open_on_self) >= 40, "tasks are never freed");
}

static void breakpoint_slot(void)
{
    for (int slot = 0; slot < 4; slot++)
        try_open(BREAKPOINT(.bp_len = 3), -1, 0, -1);
    symptom_if(try_open(BREAKPOINT(.bp_len = 8), -1, 0, -1) < 0, "refused opens use up the slots");
}

static _Atomic int raced = -1;

static void *read_for_ever(void *unused)
{
    run_on(1);
    while (read(raced, values, sizeof values) != 0)
        continue;
    return unused;
}

static void inherited_group(void)
{
    pthread_t reader;
    struct perf_event_attr attr = SOFTWARE(DUMMY, .inherit = 1, .read_format = PERF_FORMAT_GROUP);
    need(-pthread_create(&reader, NULL, read_for_ever, NULL), "pthread_create");
    run_on(0);
    open_on_self();
    raced = must_open(attr, 0, -1, -1);
    for (time_t start = time(NULL); race_goes_on(start);) {
        int sibling = must_open(attr, 0, -1, raced), ends[2];
        need(pipe(ends), "pipe");
        for (int children = 0; children < 8; children++) {
            if (fork() == 0)
                _exit(close(sibling) + close(ends[1]) + (int)read(ends[0], values, 1));
        }
        usleep(20000);
        close(sibling);
        close(ends[0]);
        close(ends[1]);
        while (wait(NULL) > 0)
            continue;
    }
}

static void switch_for_ever(void)
{
    run_on(1);
    while (sched_yield() == 0)
        continue;
}

static void cgroup_switch(void)
{
    struct perf_event_attr attr = SOFTWARE(CPU_CLOCK);
    need(mount("cgroup", "/sys/fs/cgroup", "cgroup", 0, "perf_event"), "mount");
    need(mkdir("/sys/fs/cgroup/a", 0755) | mkdir("/sys/fs/cgroup/idle", 0755), "mkdir");
    int cgroup = (int)need(open("/sys/fs/cgroup/idle", O_RDONLY), "open");
    pid_t outside = spawn(switch_for_ever), inside = spawn(switch_for_ever);
    put_number("/sys/fs/cgroup/a/cgroup.procs", inside);
    run_on(0);
    for (time_t start = time(NULL); race_goes_on(start);) {
        for (int round = 0; round < 100; round++)
            close((int)need(
                syscall(SYS_perf_event_open, &attr, cgroup, 1, -1, PERF_FLAG_PID_CGROUP), "open"));
    }
    kill(outside, SIGKILL);
    kill(inside, SIGKILL);
}

static void partial_child(void)
{
    run_on(0);
    for (time_t start = time(NULL); race_goes_on(start);) {
        int event = must_open(SOFTWARE(DUMMY, .inherit = 1), 0, -1, -1);
        pid_t children[6];
        for (size_t i = 0; i < 6; i++) {
            if ((children[i] = fork()) != 0)
                continue;
            close(event);
            run_on(1);
            for (;;)
                waitpid(spawn(nothing), NULL, 0);
        }
        usleep(50000);
        close(event);
        for (size_t i = 0; i < 6; i++)
            kill(children[i], SIGKILL);
        while (wait(NULL) > 0)
            continue;
    }
}

static void spin_a_while(void)
{
    spin(500);
}

static void child_enabled(void)
{
    run_on(1);
    int event =
        must_open(SOFTWARE(TASK_CLOCK, .inherit = 1, .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED),
                  0, 0, -1);
    open_on_self();
    waitpid(spawn(spin_a_while), NULL, 0);
    need(read(event, values, sizeof values), "read");
    symptom_if(values[1] < 400000000, "time_enabled lacks the child's time");
}

static void shared_sample(void)
{
    struct perf_event_attr attr =
        TRACEPOINT("syscalls/sys_enter_getppid", .sample_type = PERF_SAMPLE_ID);
    uint64_t *first = map_ring(must_open(attr, 0, -1, -1));
    uint64_t *second = map_ring(must_open(attr, 0, -1, -1));
    syscall(SYS_getppid);
    need(first[1] ? 0 : -1, "no sample");
    symptom_if(first[1] == second[1], "one event's sample has the other's id");
}

static void sig_data(void)
{
    struct perf_event_attr attr = BREAKPOINT(.bp_len = 8, .sample_period = 1, SIGTRAPS);
    int event = must_open(attr, 0, -1, -1);
    attr.sig_data = 1;
    symptom_if(ioctl(event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) != 0,
               "sig_data cannot be changed");
}

static void exit_parent(void)
{
    pid_t child = spawn(nap);
    uint64_t *record = map_ring(must_open(SOFTWARE(DUMMY, .task = 1), child, -1, -1));
    waitpid(child, NULL, 0);
    need((uint32_t)record[0] == PERF_RECORD_EXIT ? 0 : -1, "no EXIT record");
    symptom_if(record[1] >> 32 != (uint64_t)getpid(), "the ppid of EXIT is not the parent's");
}

static const struct {
    const char *bug;
    void (*run)(void);
} tests[] = {
    {"group-size", group_size},
    {"max-stack", max_stack},
    {"config-as-int", config_as_int},
    {"freed-target", freed_target},
    {"pending-task", pending_task},
    {"detached-sibling", detached_sibling},
    {"exited-leader", exited_leader},
    {"failed-inherit", failed_inherit},
    {"bpf-lost-record", bpf_lost_record},
    {"huge-ring", huge_ring},
    {"sigtrap-at-exit", sigtrap_at_exit},
    {"sigtrap-twice", sigtrap_twice},
    {"zero-sample-rate", zero_sample_rate},
    {"sigtrap-release", sigtrap_at_exit},
    {"tail-recursion", tail_recursion},
    {"namespace-path", namespace_path},
    {"unfiled-event", unfiled_event},
    {"task-reference", task_reference},
    {"breakpoint-slot", breakpoint_slot},
    {"inherited-group", inherited_group},
    {"cgroup-switch", cgroup_switch},
    {"partial-child", partial_child},
    {"child-enabled", child_enabled},
    {"shared-sample", shared_sample},
    {"sig-data", sig_data},
    {"exit-parent", exit_parent},
};

int main(int argc, char **argv)
{
    char command_line[4096] = "";
    need(read(open("/proc/cmdline", O_RDONLY), command_line, sizeof command_line - 1), "cmdline");
    signal(SIGTRAP, take_signal);
    signal(SIGIO, take_signal);
    for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; i++) {
        if (strstr(command_line, "perfuzz_directed") && strcmp(argv[1], tests[i].bug) == 0) {
            put_number("/sys/kernel/debug/failslab/ignore-gfp-wait", 0);
            put_number("/sys/kernel/debug/failslab/verbose", 0);
            tests[i].run();
            return puts("the test has ended") < 0;
        }
    }
    fputs("This crashes kernels. Run it through: scripts/bench-bugs prove\n", stderr);
    return 2;
}
