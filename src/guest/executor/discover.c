/* Tells the host what this kernel's files say about it. */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/target/facts.h"
#include "common/target/release.h"
#include "guest/executor/executor.h"
#include "guest/runtime/system.h"

#include <sys/klog.h>
#include <sys/utsname.h>
#include <time.h>

static void add_setting(pfz_buf *facts, const char *key, setting_id setting)
{
    char value[24];
    if (*read_file(setting_path(prog_args[ARG_SETTING].words[setting]).text, value, sizeof value))
        facts_add(facts, key, pfz_span_of(value));
}

static void add_tracepoints(pfz_buf *facts, const queue *shared)
{
    facts_add_tracepoints(facts, TRACEFS);
    pfz_lines wanted = {pfz_span_of(shared->wanted_formats)};
    for (pfz_span line; pfz_lines_next(&wanted, &line);) {
        char *name = xspandup(line);
        facts_add_tracepoint_format(facts, TRACEFS, name);
        free(name);
    }
}

/* The number after the label in one of the kernel's files, or `fallback`. */
static uint64_t number_in(const char *path, const char *label, int base, uint64_t fallback)
{
    pfz_buf text = {0};
    file_read(path, 1 << 16, &text, NULL);
    const char *line = strstr(pfz_buf_string(&text), label);
    uint64_t number = line ? strtoull(line + strlen(label), NULL, base) : fallback;
    pfz_buf_free(&text);
    return number;
}

static bool has_logged(const char *text)
{
    enum {
        READ_ALL = 3,
        MOST_BYTES = 1 << 20
    };
    char *log = xcalloc(MOST_BYTES + 1, 1);
    bool has = klogctl(READ_ALL, log, MOST_BYTES) > 0 && strstr(log, text);
    free(log);
    return has;
}

/* With any other source, the clock of events and that of programs may be a tick apart. */
static bool has_fine_clock(void)
{
    char name[32];
    read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
              sizeof name);
    return strstr(name, "tsc") || strstr(name, "kvm-clock") || strstr(name, "arch_sys_counter");
}

/* Few kernels keep their configuration, but these options show as files. */
static void add_options(pfz_buf *facts, bool has_kasan)
{
    static const char *const options[][2] = {
        {"PROVE_LOCKING", "/proc/lockdep_chains"},
        {"DEBUG_OBJECTS", DEBUGFS "/debug_objects"},
        {"DEBUG_KMEMLEAK", DEBUGFS "/kmemleak"},
        {"KCSAN", DEBUGFS "/kcsan"},
        {"KFENCE", DEBUGFS "/kfence"},
        {"KCOV", DEBUGFS "/kcov"},
        {"FAULT_INJECTION", "/proc/self/fail-nth"},
        {"SLUB_DEBUG", "/sys/kernel/slab/kmalloc-64/sanity_checks"},
        {"DETECT_HUNG_TASK", "/proc/sys/kernel/hung_task_timeout_secs"},
        {"IA32_EMULATION", "/proc/sys/abi/vsyscall32"},
        {"HOTPLUG_CPU", "/sys/devices/system/cpu/cpu1/online"},
        {"EVENT_TRACING", "/sys/bus/event_source/devices/tracepoint"},
        {"KPROBE_EVENTS", "/sys/bus/event_source/devices/kprobe"},
        {"UPROBE_EVENTS", "/sys/bus/event_source/devices/uprobe"},
        {"BPF_SYSCALL", "/proc/sys/kernel/unprivileged_bpf_disabled"},
    };
    pfz_buf names = {0};
    pfz_buf_puts(&names, has_kasan ? " KASAN" : "");
    for (size_t i = 0; i < PFZ_COUNT(options); i++) {
        if (access(options[i][1], F_OK) == 0)
            pfz_buf_printf(&names, " %s", options[i][0]);
    }
    facts_add(facts, "options", pfz_span_of_buf(&names));
    facts_add_number(facts, "kasan", has_kasan);
    facts_add_file(facts, "banner", "/proc/version");
    facts_add_file(facts, "command_line", "/proc/cmdline");
    pfz_buf_free(&names);
}

void discover(queue *shared, bool has_kcov)
{
    pfz_buf facts = {0};
    struct utsname system;
    if (uname(&system) == 0) {
        facts_add(&facts, "release", pfz_span_of(system.release));
        facts_add(&facts, "version", pfz_span_of(system.version));
        facts_add(&facts, "machine", pfz_span_of(system.machine));
        extent_add_facts(&facts, release_parse(pfz_span_of(system.release)));
    }
    bool root = geteuid() == 0 && shared->uid == 0;
    facts_add_number(&facts, "page_size", (uint64_t)sysconf(_SC_PAGESIZE));
    facts_add_number(&facts, "root", root);
    if (root || geteuid() != 0)
        facts_add_number(&facts, "capabilities", number_in("/proc/self/status", "CapEff:", 16, 0));
    facts_add_number(&facts, "lockdep_is_off",
                     !number_in("/proc/lockdep_stats", " debug_locks:", 10, 1));
    add_setting(&facts, "paranoid", SETTING_PARANOID);
    facts_add_number(&facts, "guest", getppid() == 1);
    facts_add_number(&facts, "cgroups", access(cgroup_path(0, "/cgroup.procs").text, F_OK) == 0);
    facts_add_number(&facts, "compat", access("/proc/sys/abi/vsyscall32", F_OK) == 0);
    facts_add_number(&facts, "kcov", has_kcov);
    facts_add_number(&facts, "gcov", access(DEBUGFS "/gcov", F_OK) == 0);
    add_options(&facts, has_logged("KernelAddressSanitizer initialized"));
    facts_add_number(&facts, "fault_injection", root && access("/proc/self/fail-nth", F_OK) == 0);
    add_setting(&facts, "max_sample_rate", SETTING_SAMPLE_RATE);
    struct timespec tick;
    if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0)
        facts_add_number(&facts, "tick_us", (uint64_t)tick.tv_nsec / 1000);
    facts_add_number(&facts, "fine_clock", has_fine_clock());
    add_setting(&facts, "max_stack", SETTING_MAX_STACK);
    facts_add_sysfs(&facts, "/sys");
    modules_add_facts(&facts);
    add_tracepoints(&facts, shared);
    facts_add_functions(&facts, "/proc/kallsyms", pfz_span_of(shared->wanted_functions));

    shared->bulk_size = (uint32_t)PFZ_MIN(facts.size, sizeof shared->bulk);
    memcpy(shared->bulk, pfz_buf_string(&facts), shared->bulk_size);
    pfz_buf_free(&facts);
}
