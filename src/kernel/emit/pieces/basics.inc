/*
 * The pieces that a C reproducer is made of. Each starts with "//@ NAMES: HEADERS", and is written
 * out only if later code mentions one of the names. They must compile without a warning under
 * -Wall -Wextra, also against the headers of Linux 4.4.
 */

//@ main: linux/perf_event.h stdint.h sys/syscall.h unistd.h
//@ HW_BREAKPOINT_R HW_BREAKPOINT_W HW_BREAKPOINT_RW HW_BREAKPOINT_X: linux/hw_breakpoint.h
//@ clockid clock_gettime: time.h
//@ errno: errno.h
//@ open fcntl: fcntl.h
//@ poll: poll.h
//@ signal sigaction raise kill SIGCHLD: signal.h
//@ fputs snprintf fopen: stdio.h
//@ exit atoi: stdlib.h
//@ memcpy memset strcmp strlen: string.h
//@ ioctl: sys/ioctl.h
//@ mmap mprotect madvise PROT_READ PROT_EXEC: sys/mman.h
//@ prctl PR_TASK_PERF_EVENTS_DISABLE: sys/prctl.h
//@ mkdir: sys/stat.h
//@ wait waitpid: sys/wait.h

//@ PERF_EVENT_IOC_PAUSE_OUTPUT:
#ifndef PERF_EVENT_IOC_PAUSE_OUTPUT
#define PERF_EVENT_IOC_PAUSE_OUTPUT _IOW('$', 9, uint32_t)
#endif

//@ PERF_EVENT_IOC_QUERY_BPF:
#ifndef PERF_EVENT_IOC_QUERY_BPF
#define PERF_EVENT_IOC_QUERY_BPF _IOWR('$', 10, void *)
#endif

//@ PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
#ifndef PERF_EVENT_IOC_MODIFY_ATTRIBUTES
#define PERF_EVENT_IOC_MODIFY_ATTRIBUTES _IOW('$', 11, void *)
#endif

//@ PERF_EVENT_IOC_UNKNOWN:
#define PERF_EVENT_IOC_UNKNOWN _IO('$', 255)

//@ PAGE:
#define PAGE ((size_t)getpagesize())

//@ got:
static long got;

//@ values:
static uint64_t values[4096];

//@ perf_event_open:
static int perf_event_open(void *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    return syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
}

//@ open_copies: sys/resource.h
static void open_copies(uint64_t count, void *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4096, 4096});
    while (count-- && perf_event_open(attr, pid, cpu, group_fd, flags) >= 0)
        continue;
}

//@ set_bits:
/* Sets a field by its position, since older headers have no name for it. */
static void set_bits(void *attr, unsigned bit, uint64_t value)
{
    for (; value; value >>= 1, bit++)
        ((unsigned char *)attr)[bit / 8] |= (value & 1) << bit % 8;
}

//@ fenced_copy:
/* A copy that ends where accessible memory does. */
static void *fenced_copy(const void *data, size_t size, int protection)
{
    size_t usable = (size / PAGE + 1) * PAGE;
    char *start = mmap(NULL, usable + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    memcpy(start + usable - size, data, size);
    mprotect(start, usable, protection);
    mprotect(start + usable, PAGE, PROT_NONE);
    return start + usable - size;
}

//@ unaligned_copy:
static void *unaligned_copy(const void *data, size_t size, int protection)
{
    char *start = mmap(NULL, size + 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return start == MAP_FAILED ? NULL : memcpy(start + 1, data, size);
}

//@ plain_file:
static int plain_file(void)
{
    return open("/proc/self/exe", O_RDONLY);
}

//@ write_file:
static int write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    int written = write(fd, text, strlen(text)) > 0;

    close(fd);
    return written;
}

//@ read_number:
static uint64_t read_number(const char *path)
{
    unsigned long long number = 0;
    FILE *file = fopen(path, "r");

    if (!file || fscanf(file, "%llu", &number) != 1) {
        if (getenv("REPRO_RESUMED"))
            return 0;
        perror(path);
        exit(125);
    }
    fclose(file);
    return number;
}

//@ pmu_type:
static uint64_t pmu_type(const char *name)
{
    char path[512];

    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%.200s/type", name);
    return read_number(path);
}

//@ tracepoint_id:
static uint64_t tracepoint_id(const char *name)
{
    const char *tracing = access("/sys/kernel/tracing/events", F_OK) ? "debug/tracing" : "tracing";
    char path[512];

    snprintf(path, sizeof path, "/sys/kernel/%s/events/%.200s/id", tracing, name);
    if (strchr(path, ':') && strlen(name))
        *strchr(path, ':') = '/';
    return read_number(path);
}

//@ set_setting:
static void set_setting(const char *name, long long value)
{
    char path[128], text[24];

    snprintf(path, sizeof path, "%s/perf_%s",
             strcmp(name, "event_mux_interval_ms") ? "/proc/sys/kernel" : "/sys/bus/event_source/devices/software", name);
    snprintf(text, sizeof text, "%lld", value);
    write_file(path, text);
}

//@ set_cpu_online:
static void set_cpu_online(int cpu, int online)
{
    char path[64];

    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
    write_file(path, online ? "1" : "0");
}

//@ fail_nth:
/* Makes this thread's Nth allocation from now fail. It needs CONFIG_FAULT_INJECTION. */
static void fail_nth(unsigned nth)
{
    char text[16];

    snprintf(text, sizeof text, "%u", nth);
    write_file("/proc/thread-self/fail-nth", text);
}

//@ cgroup_path:
static const char *cgroup_path(int cgroup, const char *file)
{
    static const char *const folders[] = {"", "/c1", "/c1/c2", "/c3"};
    static __thread char path[128];

    snprintf(path, sizeof path, "/sys/fs/cgroup%s/repro%s%s",
             access("/sys/fs/cgroup/perf_event", F_OK) ? "" : "/perf_event", folders[cgroup], file);
    return path;
}

//@ make_cgroups:
static void make_cgroups(void)
{
    for (int cgroup = 0; cgroup < 4; cgroup++)
        mkdir(cgroup_path(cgroup, ""), 0755);
}

//@ become:
/* The raw calls change this thread alone. */
static void become(uid_t user)
{
    syscall(SYS_setgroups, 0, NULL);
    syscall(SYS_setresgid, user, user, user);
    syscall(SYS_setresuid, user, user, user);
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
}

//@ become_with: linux/capability.h
static void become_with(uid_t user, int capability)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{0, 0, 0}, {0, 0, 0}};

    sets[capability / 32].effective = sets[capability / 32].permitted = 1u << capability % 32;
    prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0);
    become(user);
    syscall(SYS_capset, &header, sets);
}

//@ limit_locked_memory: sys/resource.h
static void limit_locked_memory(rlim_t bytes)
{
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes});
}

//@ catch_signals:
/* Delivering an overflow's signal can cause the next overflow, so this has a brake. */
static void on_signal(int number)
{
    static unsigned count;

    (void)number;
    if (++count % 128 != 0)
        return;
    for (int fd = 3; fd < 64; fd++)
        ioctl(fd, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
    syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}

static void catch_signals(void)
{
    sigset_t none;

    signal(SIGTRAP, on_signal);
    signal(SIGIO, on_signal);
    signal(SIGUSR1, on_signal);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

//@ IGNORING_FAULTS: setjmp.h
static __thread sigjmp_buf recovery;

static void on_fault(int number)
{
    siglongjmp(recovery, number);
}

#define IGNORING_FAULTS(statement)     \
    do {                               \
        signal(SIGSEGV, on_fault);     \
        signal(SIGBUS, on_fault);      \
        if (!sigsetjmp(recovery, 1))   \
            statement;                 \
    } while (0)
