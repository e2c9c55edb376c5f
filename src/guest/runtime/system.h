/* What a program may change beyond its own processes, with its set-up and undo. */
#ifndef PFZ_RUNTIME_SYSTEM_H
#define PFZ_RUNTIME_SYSTEM_H

#include "guest/runtime/files.h"

struct path {
    char text[128];
};

static struct path setting_path(const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/perf_%s",
             strstr(name, "mux") ? "/sys/bus/event_source/devices/software" : "/proc/sys/kernel",
             name);
    return path;
}

static int set_setting(const char *name, uint64_t value)
{
    return write_number(setting_path(name).text, (int64_t)value);
}

static struct path cpu_path(uint64_t cpu)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "/sys/devices/system/cpu/cpu%llu/online",
             (unsigned long long)cpu);
    return path;
}

#define MOST_CPUS 1024

static int set_cpu_online(uint64_t cpu, int online)
{
    return cpu < MOST_CPUS ? write_number(cpu_path(cpu).text, online) : fail_with(ERANGE);
}

/* clang-format off */
static const char *const settings[] = {
    "event_paranoid", "event_max_stack", "event_max_contexts_per_stack", "event_mlock_kb",
    "cpu_time_max_percent", "event_max_sample_rate", "event_mux_interval_ms",
    "failslab/ignore-gfp-wait", "failslab/verbose", "fail_usercopy/verbose",
    "fail_page_alloc/ignore-gfp-wait", "fail_page_alloc/ignore-gfp-highmem",
    "fail_page_alloc/min-order", "fail_page_alloc/verbose"};
/* clang-format on */

#define SETTINGS (sizeof settings / sizeof *settings)

/* The settings, and then the CPUs. */
static struct path system_path(size_t index)
{
    struct path path =
        index < SETTINGS ? setting_path(settings[index]) : cpu_path(index - SETTINGS);

    if (index < SETTINGS && strchr(settings[index], '/'))
        snprintf(path.text, sizeof path.text, "/sys/kernel/debug/%s", settings[index]);
    return path;
}

/* By default an injected failure spares most allocations, and is logged with a stack trace. */
static void prepare_fault_injection(void)
{
    for (size_t i = 0; i < SETTINGS; i++) {
        if (strchr(settings[i], '/'))
            write_file(system_path(i).text, "0");
    }
}

static struct {
    size_t count;
    char texts[SETTINGS + MOST_CPUS][16];
} saved;

static void save_system(void)
{
    long cpus = sysconf(_SC_NPROCESSORS_CONF);

    saved.count = SETTINGS + (size_t)(cpus < MOST_CPUS ? cpus : MOST_CPUS);
    for (size_t i = 0; i < saved.count; i++)
        read_file(system_path(i).text, saved.texts[i], sizeof saved.texts[i]);
}

/* The callchain limits cannot change while an event or a BPF program is still being released. */
static void restore_system(void)
{
    char now[sizeof saved.texts[0]];

    for (size_t i = 0, waits = 0; i < saved.count; i++) {
        struct path path = system_path(i);

        while (saved.texts[i][0] &&
               strcmp(read_file(path.text, now, sizeof now), saved.texts[i]) != 0 &&
               write_file(path.text, saved.texts[i]) != 0 && errno == EBUSY && waits++ < 2500)
            usleep(2000);
    }
}

/* 2 lies inside 1, and the others inside 0. */
static struct path cgroup_path(int cgroup, const char *file)
{
    static const char *const folders[] = {"", "/c1", "/c1/c2", "/c3"};
    struct path path;

    snprintf(path.text, sizeof path.text, "/sys/fs/cgroup%s/perfuzz%s%s",
             access("/sys/fs/cgroup/perf_event", F_OK) ? "" : "/perf_event", folders[cgroup], file);
    return path;
}

static int cgroup_fd(int cgroup)
{
    int fd = open(cgroup_path(cgroup, "").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? NOT_OPEN : fd;
}

static int cgroup_enter(int cgroup)
{
    return write_file(cgroup_path(cgroup, "/cgroup.procs").text, "0");
}

static int cgroup_create(int cgroup)
{
    return mkdir(cgroup_path(cgroup, "").text, 0755);
}

static int cgroup_remove(int cgroup)
{
    return rmdir(cgroup_path(cgroup, "").text);
}

static void create_cgroups(void)
{
    for (int cgroup = 0; cgroup < 4; cgroup++)
        cgroup_create(cgroup);
}

static void remove_cgroups(void)
{
    for (int cgroup = 4; cgroup-- > 0;)
        cgroup_remove(cgroup);
}

/* Makes this thread's Nth allocation from now fail, or with 0 none. */
static int fail_nth(uint64_t nth)
{
    return write_number("/proc/thread-self/fail-nth", (int64_t)nth);
}

static int crash_through_sysrq(void)
{
    return write_file("/proc/sysrq-trigger", "c");
}

#endif
