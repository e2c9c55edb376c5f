/* The programs, devices and files that perfuzz uses on this machine. */
#include "cli/setup/diagnosis.h"
#include "cli/setup/shipped.h"
#include "common/os/alloc.h"
#include "common/os/process.h"
#include "common/target/facts.h"
#include "kernel/triage/compile.h"
#include "kernel/vm/launcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void examine_program(const char *topic, const char *program, const char *package,
                            const char *purpose, health if_missing, diagnosis *out)
{
    pfz_buf printed = {0};
    pfz_span version = {0};
    pfz_error error;
    const char *words[] = {program, "--version", NULL};
    char *remedy = xprintf("%s: apt install %s", purpose, package);
    if (process_capture((char *const *)words, &printed, &error) == PFZ_OK) {
        pfz_lines_next(&(pfz_lines){pfz_span_of_buf(&printed)}, &version);
        diagnosis_add(out, topic, HEALTH_OK, NULL, "%.*s", PFZ_SPAN_ARGS(version));
    } else {
        diagnosis_add(out, topic, if_missing, remedy, "%s", error.message);
    }
    pfz_buf_free(&printed);
    free(remedy);
}

static void examine_compiler(const char *topic, arch_id arch, const char *remedy, diagnosis *out)
{
    pfz_buf source = {0}, binary = {0};
    pfz_error error;
    pfz_buf_puts(&source, "#include <linux/perf_event.h>\nint main(void) { return 0; }\n");
    if (compile_static(arch, &source, &binary, &error) == PFZ_OK)
        diagnosis_add(out, topic, HEALTH_OK, NULL, "%s links static programs", compiler_for(arch));
    else
        diagnosis_add(out, topic, HEALTH_GAP, remedy, "%s", error.message);
    pfz_buf_free(&source);
    pfz_buf_free(&binary);
}

static void examine_guests(const machine_options *options, bool needs_qemu, diagnosis *out)
{
    const architecture *own = &architectures[ARCH_NATIVE == ARCH_ARM64 ? ARCH_ARM64 : ARCH_X86_64];
    examine_program("qemu", options->qemu ? options->qemu : own->qemu, own->qemu_package,
                    "to run any guest", needs_qemu ? HEALTH_BLOCKED : HEALTH_GAP, out);
    int cause = access("/dev/kvm", R_OK | W_OK) == 0 ? 0 : errno;
    diagnosis_add(out, "kvm", cause ? HEALTH_GAP : HEALTH_OK,
                  cause == EACCES ? "for faster guests with a real PMU: join the group kvm"
                                  : "for faster guests with a real PMU: enable virtualization, or "
                                    "nested virtualization, and load the module kvm",
                  "/dev/kvm: %s",
                  cause ? strerror(cause) : "it can be opened; a boot tells whether it works");
    examine_compiler("compiler", ARCH_NATIVE,
                     "to confirm C reproducers: apt install gcc libc6-dev, or set $CC", out);
}

static void examine_arm64(diagnosis *out)
{
    const architecture *arm64 = &architectures[ARCH_ARM64];
    bool has_executor = executor_image(ARCH_ARM64).size != 0;
    diagnosis_add(out, "arm64-executor", has_executor ? HEALTH_OK : HEALTH_GAP,
                  "for arm64 guests: apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross, and "
                  "build perfuzz again",
                  "%s", has_executor ? "built in" : "not built in");
    if (!has_executor)
        return;
    examine_program("arm64-qemu", arm64->qemu, arm64->qemu_package, "for arm64 guests", HEALTH_GAP,
                    out);
    examine_compiler("arm64-compiler", ARCH_ARM64,
                     "to confirm C reproducers on arm64: apt install gcc-aarch64-linux-gnu "
                     "libc6-dev-arm64-cross",
                     out);
}

static void examine_files(diagnosis *out)
{
    for (shipped_id id = 0; id < SHIPPED_LIMIT; id++) {
        pfz_error error;
        char *path = shipped_find(id, &error);
        diagnosis_add(out, shipped_name(id), path ? HEALTH_OK : HEALTH_GAP,
                      "install the package, or run cmake --install", "%s",
                      path ? path : error.message);
        free(path);
    }
    int cause = access(".", W_OK) == 0 ? 0 : errno;
    diagnosis_add(out, "working-folder", cause ? HEALTH_GAP : HEALTH_OK,
                  "give --out a folder that you may write to", "%s",
                  cause ? strerror(cause) : "it can be written to");
}

/* From sysfs alone. */
static void examine_own_pmu(diagnosis *out)
{
    pfz_buf facts = {0};
    facts_add_sysfs(&facts, "/sys");
    target *host = target_parse(pfz_span_of_buf(&facts));
    const pmu *core = target_core_pmu(host);
    diagnosis_add(out, "host-pmu", core ? HEALTH_OK : HEALTH_GAP,
                  "for real counters under KVM or --this-kernel: use a machine that has them", "%s",
                  core ? core->name : "this machine shows no hardware counters");
    target_free(host);
    pfz_buf_free(&facts);
}

void examine_host(const machine_options *options, bool needs_qemu, diagnosis *out)
{
    examine_guests(options, needs_qemu, out);
    if (ARCH_NATIVE != ARCH_ARM64)
        examine_arm64(out);
    examine_program("addr2line", "addr2line", "binutils", "for source lines in traces", HEALTH_GAP,
                    out);
    examine_program("gcov", "gcov", "gcc", "for 'perfuzz cover'", HEALTH_GAP, out);
    examine_own_pmu(out);
    examine_files(out);
}
