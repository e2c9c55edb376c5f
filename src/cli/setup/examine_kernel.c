/* What a kernel lets a campaign reach, and which bugs it can report. */
#include "cli/setup/diagnosis.h"
#include "common/gen/gen.h"
#include "common/os/errno_name.h"
#include "kernel/triage/replay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BY_SCRIPT(options) ", or use \"$(perfuzz path scripts)\"/build-kernel " options
#define AS_DEBUG BY_SCRIPT("--profile debug")
#define TEST_PMU "use KVM or --this-kernel on hardware that has it" BY_SCRIPT("--test-pmu")

typedef struct feature {
    const char *topic, *purpose, *remedy;
    /* One of these tells whether it is there. */
    const char *pmu;
    const char *function;
    size_t flag; /* where a target has it; never 0 */
    pmu_ability ability;
} feature;

static const feature features[] = {
    /* clang-format off */
    {"kallsyms", "function names in titles", "set CONFIG_KALLSYMS", .function = "perf_event_init_task"},
    {"kcov", "guidance by coverage", "set CONFIG_KCOV and CONFIG_DEBUG_FS" BY_SCRIPT("--profile coverage"),
     .flag = offsetof(target, has_kcov)},
    {"kernel-gcov", "coverage reports", "set CONFIG_GCOV_KERNEL, and GCOV_PROFILE in kernel/events/Makefile" BY_SCRIPT("--profile coverage"),
     .flag = offsetof(target, has_gcov)},
    {"kasan", "reports of bad memory accesses", "set CONFIG_KASAN" AS_DEBUG, .function = "kasan_report"},
    {"ubsan", "reports of undefined behaviour", "set CONFIG_UBSAN" AS_DEBUG, .function = "__ubsan_handle_out_of_bounds"},
    {"lockdep", "reports of wrong locking", "set CONFIG_PROVE_LOCKING" AS_DEBUG, .function = "lock_acquire"},
    {"hung-tasks", "stack traces of deadlocks", "set CONFIG_DETECT_HUNG_TASK", .function = "reset_hung_task_detector"},
    {"slab-counts", "leaks of tasks, files and other objects", "set CONFIG_SLUB_DEBUG" AS_DEBUG, .function = "get_slabinfo"},
    {"fault-injection", "failing allocations", "as root, with CONFIG_FAULT_INJECTION, CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS" AS_DEBUG,
     .flag = offsetof(target, has_fault_injection)},
    {"tracepoints", "tracepoint events and filters", "as root, with CONFIG_EVENT_TRACING", .pmu = "tracepoint"},
    {"breakpoints", "breakpoint events", "use a CPU and a kernel that have hardware breakpoints", .pmu = "breakpoint"},
    {"kprobes", "kprobe events", "as root, with CONFIG_KPROBE_EVENTS", .pmu = "kprobe"},
    {"uprobes", "uprobe events", "as root, with CONFIG_UPROBE_EVENTS", .pmu = "uprobe"},
    {"cgroups", "cgroup events", "as root, with CONFIG_CGROUP_PERF", .flag = offsetof(target, has_cgroups)},
    {"bpf", "BPF programs on events, and holds in races", "set CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS", .function = "bpf_perf_event_output"},
    {"aux", "AUX areas", TEST_PMU, .ability = PMU_AUX_AREA},
    /* clang-format on */
};

typedef struct examiner {
    replayer r;
    pfz_status status;
    pfz_error error;
    char trouble[REPORT_TITLE_SIZE]; /* the first crash or loss */
} examiner;

static bool run_probe(void *context, const prog *program, op_result *results)
{
    examiner *e = context;
    outcome result = {0};
    if (e->status == PFZ_OK)
        e->status = replayer_run(&e->r, program, (job){0}, &result, &e->error);
    if (result.kind == OUTCOME_DONE)
        memcpy(results, result.answer->results, program->count * sizeof *results);
    else if (!e->trouble[0])
        memcpy(e->trouble, result.title, sizeof e->trouble);
    return result.kind == OUTCOME_DONE;
}

static bool has_function(const target *kernel, const char *name)
{
    for (size_t i = 0; i < kernel->function_count; i++) {
        if (strcmp(kernel->functions[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool is_usable(const pmu *unit)
{
    return unit && (unit->abilities & (PMU_COUNTS_TASK | PMU_COUNTS_CPU));
}

static bool has_feature(const target *kernel, const feature *wanted)
{
    if (wanted->pmu)
        return is_usable(target_find_pmu(kernel, wanted->pmu));
    if (wanted->function)
        return has_function(kernel, wanted->function);
    if (wanted->flag)
        return *(const uint64_t *)((const char *)kernel + wanted->flag) != 0;
    return target_has_ability(kernel, wanted->ability);
}

static void describe_pmus(const target *kernel, diagnosis *out)
{
    pfz_buf names = {0};
    bool has_branches = false;
    for (const pmu *unit = kernel->pmus; unit && unit < kernel->pmus + kernel->pmu_count; unit++) {
        pfz_buf_printf(&names, "%s%s", names.size ? " " : "", unit->name);
        has_branches |= is_usable(unit) && (unit->abilities & PMU_SAMPLES) && unit->branch_bits;
    }
    diagnosis_add(out, "pmus", HEALTH_OK, NULL, "%s", pfz_buf_string(&names));
    bool has_core = is_usable(target_core_pmu(kernel));
    diagnosis_add(out, "counters", has_core ? HEALTH_OK : HEALTH_GAP, TEST_PMU,
                  "%shardware events and multiplexing", has_core ? "" : "no ");
    diagnosis_add(out, "branches", has_branches ? HEALTH_OK : HEALTH_GAP, TEST_PMU,
                  "%sbranch stacks", has_branches ? "" : "no ");
    pfz_buf_free(&names);
}

static void describe_features(const target *kernel, diagnosis *out)
{
    bool has_kallsyms = has_feature(kernel, &features[0]);
    for (const feature *each = features; each < features + PFZ_COUNT(features); each++) {
        bool has = has_feature(kernel, each);
        if (each->function && !has_kallsyms && each != features)
            diagnosis_add(out, each->topic, HEALTH_GAP, features[0].remedy,
                          "%s: cannot tell without kallsyms", each->purpose);
        else
            diagnosis_add(out, each->topic, has ? HEALTH_OK : HEALTH_GAP, each->remedy, "%s%s",
                          has ? "" : "no ", each->purpose);
    }
    describe_pmus(kernel, out);
    diagnosis_add(out, "cpus", kernel->online.count > 1 ? HEALTH_OK : HEALTH_GAP,
                  "for migration, hotplug and races: set CONFIG_SMP, and give --cpus 2 or more",
                  "%zu online", kernel->online.count);
}

static void probe(examiner *e, diagnosis *out)
{
    target *kernel = target_parse(machine_facts(e->r.m));
    diagnosis_add(out, "boot", HEALTH_OK, NULL, "Linux %s on %s (%s)", kernel->release,
                  kernel->machine,
                  e->r.from->options.kernel ? accel_names[e->r.from->accel] : "this kernel");
    const boot_notes *boot = machine_boot_notes(e->r.m);
    if (boot->count)
        diagnosis_add(out, "boot-report", HEALTH_GAP,
                      "fix it first: lockdep and WARN_ONCE say nothing more after a report", "%s",
                      boot->reports[0].title);
    int32_t status = gen_probe(kernel, run_probe, e);
    if (e->trouble[0])
        diagnosis_add(out, "probing", HEALTH_GAP, "'perfuzz fuzz' saves what led to it", "%s",
                      e->trouble);
    if (e->status != PFZ_OK)
        diagnosis_add(out, "events", HEALTH_BLOCKED, "try again", "%s", e->error.message);
    else if (status != 0)
        diagnosis_add(out, "events", HEALTH_BLOCKED,
                      status == EACCES || status == EPERM ? "give --paranoid 2, or --user root"
                                                          : "set CONFIG_PERF_EVENTS",
                      "even the simplest open fails: %s",
                      status < 0 ? "it never ends" : errno_name(status).text);
    else
        diagnosis_add(out, "events", HEALTH_OK, NULL, "they open, with attrs of up to %zu bytes",
                      kernel->attr_size);
    if (e->status == PFZ_OK && status == 0)
        describe_features(kernel, out);
    target_free(kernel);
}

static const char *boot_remedy(const char *image)
{
    if (!image)
        return "run it as root, on a kernel with CONFIG_PERF_EVENTS";
    if (access(image, R_OK) != 0)
        return "name an image that you can read, such as arch/x86/boot/bzImage in a built tree";
    return "it takes QEMU, and a bzImage or an arm64 Image with PERF_EVENTS, BLK_DEV_INITRD, "
           "BINFMT_ELF, PROC_SYSCTL, SYSFS, SHMEM, PCI, PRINTK and a serial console built in";
}

void examine_kernel(const machine_options *options, diagnosis *out)
{
    pfz_buf functions = {0};
    for (size_t i = 0; i < PFZ_COUNT(features); i++) {
        if (features[i].function)
            pfz_buf_printf(&functions, "%s\n", features[i].function);
    }
    machine_options wanted = *options;
    wanted.wanted_functions = functions.data;
    examiner e = {0};
    e.status = replayer_open(&e.r, &wanted, &e.error);
    if (e.status == PFZ_OK)
        e.status = replayer_boot(&e.r, &e.error);
    if (e.status == PFZ_OK)
        probe(&e, out);
    else
        diagnosis_add(out, "boot", HEALTH_BLOCKED, boot_remedy(options->kernel), "%s",
                      e.error.message);
    replayer_close(&e.r);
    pfz_buf_free(&functions);
}
