/* A made-up x86-64 machine whose kernel has every feature that the tables know. */
#include "common/target/target.h"

#include <string.h>

static const char facts[] =
    "release \"everything\"\n"
    "machine \"x86_64\"\n"
    "root \"1\"\n"
    "cgroups \"1\"\n"
    "fault_injection \"1\"\n"
    "cpu/online \"0-3\"\n"
    "cpu/possible \"0-3\"\n"
    "pmu/breakpoint/type \"5\"\n"
    "pmu/cpu/type \"4\"\n"
    "pmu/cpu/caps/max_precise \"3\"\n"
    "pmu/cpu/format/event \"config:0-7,32-35\"\n"
    "pmu/cpu/format/umask \"config:8-15\"\n"
    "pmu/cpu/format/edge \"config:18\"\n"
    "pmu/cpu/format/cmask \"config:24-31\"\n"
    "pmu/cpu/format/offcore_rsp \"config1:0-63\"\n"
    "pmu/cpu/events/cpu-cycles \"event=0x3c\"\n"
    "pmu/cpu/events/mem-loads \"event=0xcd,umask=0x1\"\n"
    "pmu/kprobe/type \"6\"\n"
    "pmu/kprobe/format/retprobe \"config:0\"\n"
    "pmu/software/type \"1\"\n"
    "pmu/trace/type \"8\"\n"
    "pmu/trace/nr_addr_filters \"2\"\n"
    "pmu/trace/format/options \"config:0-15\"\n"
    "pmu/trace/format/filter \"config1:0-63\"\n"
    "pmu/trace/format/latency \"config2:0-63\"\n"
    "pmu/trace/format/inverse_filter \"config3:0-63\"\n"
    "pmu/trace/format/source_filter \"config4:0-63\"\n"
    "pmu/tracepoint/type \"2\"\n"
    "compat \"1\"\n"
    "pmu/uncore/type \"9\"\n"
    "pmu/uncore/cpumask \"0\"\n"
    "pmu/uncore/format/event \"config:0-7\"\n"
    "pmu/uncore/events/clockticks \"event=0xff\"\n"
    "pmu/uprobe/type \"7\"\n"
    "pmu/uprobe/format/retprobe \"config:0\"\n"
    "pmu/uprobe/format/ref_ctr_offset \"config:32-63\"\n"
    "tracepoint \"irq:softirq_entry\"\n"
    "tracepoint \"sched:sched_switch\"\n"
    "tracepoint \"syscalls:sys_enter_getppid\"\n"
    "tracepoint \"task:task_rename\"\n"
    "format/task:task_rename \"field:pid_t pid;\\x0afield:char newcomm[16];\"\n";

target *target_everything(void)
{
    const uint64_t x86_registers = 0xff0fff;
    target *kernel = target_parse(pfz_span_of(facts));
    kernel->accepted[PFZ_ATTR_SAMPLE_REGS_USER] = x86_registers;
    kernel->accepted[PFZ_ATTR_SAMPLE_REGS_INTR] = x86_registers;
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        pmu *unit = &kernel->pmus[i];
        if (strcmp(unit->name, "trace") == 0)
            unit->abilities = PMU_EVERYTHING;
        else if (strcmp(unit->name, "uncore") == 0)
            unit->abilities = PMU_COUNTS_CPU;
        else if (unit->type == PFZ_TYPE_SOFTWARE)
            unit->abilities |= PMU_ANY_CLOCK;
    }
    return kernel;
}
