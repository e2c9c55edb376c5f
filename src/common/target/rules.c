#include "common/target/rules.h"

#include <errno.h>
#include <string.h>

#define SEEN(call, field) pfz_attr_seen((call)->attr, PFZ_ATTR_##field)
#define RULE_TEST(name, condition)                                \
    static bool name(const open_call *call, const target *kernel) \
    {                                                             \
        (void)call;                                               \
        (void)kernel;                                             \
        return condition;                                         \
    }

static uint64_t cpu_limit(const target *kernel)
{
    const cpu_list *list = kernel->possible.count ? &kernel->possible : &kernel->online;
    return list->cpus[list->count - 1] + UINT64_C(1);
}

/* -1 stands for the default clock. */
static int64_t clock_of(const open_call *call)
{
    return SEEN(call, USE_CLOCKID) ? (int64_t)SEEN(call, CLOCKID) : -1;
}

static bool lacks_registers(const open_call *call, const target *kernel, pfz_attr_field field)
{
    /* Bits from 32 up are x86's vector registers, which only some PMUs have. */
    uint64_t judged = target_is_x86(kernel) ? UINT32_MAX : UINT64_MAX;
    return !SEEN(call, SAMPLE_SIMD_REGS_ENABLED) &&
           (pfz_attr_seen(call->attr, field) & judged & ~kernel->accepted[field]);
}

static bool is_power_of_two(uint64_t value)
{
    return pfz_popcount(value) == 1;
}

static bool has_pmu(const open_call *call, const char *name)
{
    return call->unit && strcmp(call->unit->name, name) == 0;
}

/* Its driver moves each event to the one CPU that serves the package. */
static bool is_uncore(const open_call *call)
{
    return call->unit && call->unit->cpus.count && !call->unit->is_core;
}

/* With no level of its own, a branch stack takes those of its event. */
static bool wants_kernel_branches(const open_call *call)
{
    const uint64_t privileged = PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV;
    uint64_t levels = SEEN(call, BRANCH_SAMPLE_TYPE) & (privileged | PFZ_SAMPLE_BRANCH_USER);
    return levels ? levels & privileged : !SEEN(call, EXCLUDE_KERNEL) || !SEEN(call, EXCLUDE_HV);
}

/* Anyone may see a task's own system calls, and a tracepoint given by number may be one. */
static bool is_secret_tracepoint(const open_call *call)
{
    pfz_span name = pfz_span_of(call->tracepoint ? call->tracepoint : "syscalls:");
    bool of_system_calls =
        pfz_span_consume(&name, "syscalls:") || pfz_span_consume(&name, "raw_syscalls:");
    return call->scope != SCOPE_TASK || !of_system_calls;
}

#define LACKS(privilege) ((call->denied & PRIVILEGE_##privilege) != 0)

/* clang-format off */
RULE_TEST(unknown_flag,
          (call->flags & ~pfz_constants_union(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS))) != 0)
RULE_TEST(larger_than_page, SEEN(call, SIZE) > kernel->page_size)
RULE_TEST(newer_than_kernel, pfz_attr_has_tail(call->attr, kernel->attr_size) &&
                             !pfz_attr_has_tail(call->attr, PFZ_ATTR_KNOWN_SIZE))
RULE_TEST(bad_user_register, lacks_registers(call, kernel, PFZ_ATTR_SAMPLE_REGS_USER))
RULE_TEST(bad_intr_register, lacks_registers(call, kernel, PFZ_ATTR_SAMPLE_REGS_INTR))
RULE_TEST(kernel_forbidden, LACKS(KERNEL))
RULE_TEST(branches_forbidden, LACKS(KERNEL) && wants_kernel_branches(call))
RULE_TEST(cpus_forbidden, LACKS(CPU) && call->scope != SCOPE_TASK)
RULE_TEST(raw_forbidden, LACKS(TRACEPOINT) && is_secret_tracepoint(call))
RULE_TEST(functions_forbidden, LACKS(TRACEPOINT) && call->tracepoint &&
                               strcmp(call->tracepoint, "ftrace:function") == 0)
RULE_TEST(lacks_perfmon, LACKS(PERFMON))
RULE_TEST(kprobe_forbidden, LACKS(PERFMON) && has_pmu(call, "kprobe"))
RULE_TEST(uprobe_forbidden, LACKS(SYS_ADMIN) && has_pmu(call, "uprobe"))
RULE_TEST(lacks_sys_admin, LACKS(SYS_ADMIN))
RULE_TEST(task_forbidden, LACKS(OBSERVE))
RULE_TEST(signal_forbidden, LACKS(SIGNAL))
RULE_TEST(frequency_too_high, SEEN(call, SAMPLE_FREQ) > kernel->max_sample_rate)
RULE_TEST(cgroup_without_cpu, call->scope == SCOPE_CGROUP && call->cpu == -1)
RULE_TEST(nothing_to_count, call->scope == SCOPE_ALL_TASKS && call->cpu == -1)
RULE_TEST(no_such_cpu, call->cpu != -1 && (uint64_t)call->cpu >= cpu_limit(kernel))
RULE_TEST(without_task, call->scope != SCOPE_TASK)
RULE_TEST(no_inherited_read, !(kernel->allows & TARGET_INHERITED_READ))
RULE_TEST(without_pmu, !call->unit)
RULE_TEST(on_x86, target_is_x86(kernel))
RULE_TEST(x86_execute_length, target_is_x86(kernel) && SEEN(call, BP_LEN) != 8)
RULE_TEST(x86_data_length, target_is_x86(kernel) && !is_power_of_two(SEEN(call, BP_LEN)))
RULE_TEST(x86_unaligned, target_is_x86(kernel) && is_power_of_two(SEEN(call, BP_LEN)) &&
                         (SEEN(call, BP_ADDR) & (SEEN(call, BP_LEN) - 1)))
RULE_TEST(stack_too_deep, SEEN(call, SAMPLE_MAX_STACK) > kernel->max_stack)
RULE_TEST(in_group, call->leader != NULL)
RULE_TEST(leader_is_member, call->leader && call->leader->leader)
RULE_TEST(inherit_differs, call->leader && call->scope == SCOPE_TASK &&
                           SEEN(call, INHERIT) != SEEN(call->leader, INHERIT))
RULE_TEST(clock_differs, call->leader && clock_of(call) != clock_of(call->leader))
RULE_TEST(cpu_differs, call->leader && call->cpu != call->leader->cpu && !is_uncore(call) &&
                       !is_uncore(call->leader))
RULE_TEST(cgroup_differs, call->leader && call->scope == SCOPE_CGROUP &&
          (call->leader->scope != SCOPE_CGROUP || call->subject != call->leader->subject))
RULE_TEST(without_aux_leader, !call->leader ||
          (call->leader->unit && pmu_is_in_software(call->leader->unit)))
RULE_TEST(task_differs, call->leader &&
          ((call->scope == SCOPE_TASK) != (call->leader->scope == SCOPE_TASK) ||
           (call->scope == SCOPE_TASK && call->subject != call->leader->subject)))

#define SAMPLES(bit) PFZ_HAS(SAMPLE_TYPE, PFZ_SAMPLE_##bit)
#define BREAKPOINT PFZ_IS(TYPE, PFZ_TYPE_BREAKPOINT)
#define WRITES PFZ_BETWEEN(BP_TYPE, PFZ_BREAKPOINT_W, PFZ_BREAKPOINT_RW)
#define ANY_ATTR {{PFZ_WHEN_END}}
#define TRACEPOINT PFZ_IS(TYPE, PFZ_TYPE_TRACEPOINT)
#define OF_KERNEL(test) NEEDS_ATTR, test
#define OF_CALL(test) NEEDS_CALL, test

const target_rule target_rules[] = {
    {{"unknown-open-flag", PFZ_STAGE_FLAGS, EINVAL, ANY_ATTR,
      "flags has a bit that no kernel defines"}, OF_CALL(unknown_flag)},
    {{"size-too-large", PFZ_STAGE_SIZE, E2BIG, {PFZ_BETWEEN(SIZE, 4097, UINT32_MAX)},
      "size must be at most one page"}, OF_KERNEL(larger_than_page)},
    {{"newer-than-kernel", PFZ_STAGE_COPY, E2BIG, ANY_ATTR,
      "a field is set that lies past the end of this kernel's attr"}, OF_KERNEL(newer_than_kernel)},
    {{"unknown-user-register", PFZ_STAGE_FIELDS, EINVAL,
      {SAMPLES(REGS_USER), PFZ_SET(SAMPLE_REGS_USER)},
      "sample_regs_user has a register that this architecture cannot sample"},
     OF_KERNEL(bad_user_register)},
    {{"unknown-intr-register", PFZ_STAGE_FIELDS, EINVAL,
      {SAMPLES(REGS_INTR), PFZ_SET(SAMPLE_REGS_INTR)},
      "sample_regs_intr has a register that this architecture cannot sample"},
     OF_KERNEL(bad_intr_register)},
    {{"kernel-forbidden", PFZ_STAGE_PERMISSION, EACCES, {PFZ_CLEAR(EXCLUDE_KERNEL)},
      "perf_event_paranoid makes this user set exclude_kernel"}, OF_CALL(kernel_forbidden)},
    {{"kernel-branches-forbidden", PFZ_STAGE_PERMISSION, EACCES, {SAMPLES(BRANCH_STACK)},
      "perf_event_paranoid keeps the kernel's and the hypervisor's branches from this user"},
     OF_CALL(branches_forbidden)},
    {{"kernel-callchain-forbidden", PFZ_STAGE_PERMISSION, EACCES,
      {SAMPLES(CALLCHAIN), PFZ_CLEAR(EXCLUDE_CALLCHAIN_KERNEL)},
      "perf_event_paranoid makes this user set exclude_callchain_kernel"}, OF_CALL(kernel_forbidden)},
    {{"text-poke-forbidden", PFZ_STAGE_PERMISSION, EACCES, {PFZ_SET(TEXT_POKE)},
      "perf_event_paranoid keeps the kernel's code from this user"}, OF_CALL(kernel_forbidden)},
    {{"namespaces-forbidden", PFZ_STAGE_PERMISSION, EACCES, {PFZ_SET(NAMESPACES)},
      "namespaces needs CAP_PERFMON"}, OF_CALL(lacks_perfmon)},
    {{"phys-addr-forbidden", PFZ_STAGE_CALL, EACCES, {SAMPLES(PHYS_ADDR)},
      "perf_event_paranoid keeps physical addresses from this user"}, OF_CALL(kernel_forbidden)},
    {{"raw-tracepoint-forbidden", PFZ_STAGE_PMU, EPERM, {TRACEPOINT, SAMPLES(RAW)},
      "perf_event_paranoid keeps a tracepoint's raw data from this user"}, OF_CALL(raw_forbidden)},
    {{"function-trace-forbidden", PFZ_STAGE_PMU, EPERM, {TRACEPOINT},
      "perf_event_paranoid keeps the function tracer from this user"}, OF_CALL(functions_forbidden)},
    {{"kprobe-forbidden", PFZ_STAGE_PMU, EACCES, ANY_ATTR,
      "a kprobe needs CAP_PERFMON"}, OF_CALL(kprobe_forbidden)},
    {{"uprobe-forbidden", PFZ_STAGE_PMU, EACCES, ANY_ATTR,
      "a uprobe needs CAP_SYS_ADMIN"}, OF_CALL(uprobe_forbidden)},
    {{"kernel-breakpoint-forbidden", PFZ_STAGE_PMU, EPERM, {BREAKPOINT, PFZ_HAS(BP_ADDR, PFZ_BIT(63))},
      "a breakpoint on a kernel address needs CAP_SYS_ADMIN"}, OF_CALL(lacks_sys_admin)},
    {{"task-forbidden", PFZ_STAGE_INSTALL, EACCES, ANY_ATTR,
      "another user's task needs CAP_PERFMON or CAP_SYS_PTRACE"}, OF_CALL(task_forbidden)},
    {{"sigtrap-forbidden", PFZ_STAGE_INSTALL, EACCES, {PFZ_SET(REMOVE_ON_EXEC), PFZ_SET(SIGTRAP)},
      "sigtrap for another user's task needs CAP_KILL or CAP_SYS_PTRACE"}, OF_CALL(signal_forbidden)},
    {{"frequency-too-high", PFZ_STAGE_CALL, EINVAL, {PFZ_SET(SAMPLE_FREQ), PFZ_SET(FREQ)},
      "sample_freq must be at most perf_event_max_sample_rate, by default 100000"},
     OF_KERNEL(frequency_too_high)},
    {{"cgroup-without-cpu", PFZ_STAGE_CALL, EINVAL, ANY_ATTR,
      "a cgroup event needs a cpu"}, OF_CALL(cgroup_without_cpu)},
    {{"inherit-differs", PFZ_STAGE_CALL, EINVAL, ANY_ATTR,
      "the events of a task's group must agree on inherit"}, OF_CALL(inherit_differs)},
    {{"no-task-and-no-cpu", PFZ_STAGE_CALL, EINVAL, ANY_ATTR,
      "pid and cpu cannot both be -1"}, OF_CALL(nothing_to_count)},
    {{"no-such-cpu", PFZ_STAGE_CALL, EINVAL, ANY_ATTR,
      "cpu must be -1 or a possible CPU"}, OF_CALL(no_such_cpu)},
    {{"sigtrap-without-task", PFZ_STAGE_CALL, EINVAL, {PFZ_SET(REMOVE_ON_EXEC), PFZ_SET(SIGTRAP)},
      "sigtrap needs a task to signal"}, OF_CALL(without_task)},
    {{"inherited-read", PFZ_STAGE_CALL, EINVAL, {PFZ_SET(INHERIT), SAMPLES(TID), SAMPLES(READ)},
      "this kernel refuses inherit together with the sample bit READ"}, OF_KERNEL(no_inherited_read)},
    {{"no-such-pmu", PFZ_STAGE_PMU, ENOENT, {PFZ_BETWEEN(TYPE, UNUSED_TYPES, UINT32_MAX)},
      "type must be the number of a PMU"}, OF_KERNEL(without_pmu)},
    {{"x86-read-breakpoint", PFZ_STAGE_PMU, EINVAL, {BREAKPOINT, PFZ_IS(BP_TYPE, PFZ_BREAKPOINT_R)},
      "x86 cannot watch for reads alone: use RW"}, OF_KERNEL(on_x86)},
    {{"x86-execute-length", PFZ_STAGE_PMU, EINVAL, {BREAKPOINT, PFZ_IS(BP_TYPE, PFZ_BREAKPOINT_X)},
      "on x86-64 an execute breakpoint needs bp_len 8"}, OF_KERNEL(x86_execute_length)},
    {{"x86-breakpoint-length", PFZ_STAGE_PMU, EINVAL, {BREAKPOINT, WRITES},
      "on x86 bp_len must be a power of two"}, OF_KERNEL(x86_data_length)},
    {{"x86-breakpoint-unaligned", PFZ_STAGE_PMU, EINVAL, {BREAKPOINT, WRITES, PFZ_SET(BP_ADDR)},
      "on x86 bp_addr must be a multiple of bp_len"}, OF_KERNEL(x86_unaligned)},
    {{"callchain-too-deep", PFZ_STAGE_INSTALL, EOVERFLOW,
      {SAMPLES(CALLCHAIN), PFZ_SET(SAMPLE_MAX_STACK)},
      "sample_max_stack must be at most perf_event_max_stack, by default 127"},
     OF_KERNEL(stack_too_deep)},
    {{"cpu-forbidden", PFZ_STAGE_INSTALL, EACCES, ANY_ATTR,
      "perf_event_paranoid lets this user count tasks only"}, OF_CALL(cpus_forbidden)},
    {{"leader-is-a-member", PFZ_STAGE_INSTALL, EINVAL, ANY_ATTR,
      "group_fd must be a group's leader"}, OF_CALL(leader_is_member)},
    {{"clock-differs", PFZ_STAGE_INSTALL, EINVAL, ANY_ATTR,
      "the events of a group must use one clock"}, OF_CALL(clock_differs)},
    {{"cpu-differs", PFZ_STAGE_INSTALL, EINVAL, ANY_ATTR,
      "the events of a group must have one cpu"}, OF_CALL(cpu_differs)},
    {{"cgroup-differs", PFZ_STAGE_INSTALL, EINVAL, ANY_ATTR,
      "a cgroup event must have its leader's cgroup"}, OF_CALL(cgroup_differs)},
    {{"task-differs", PFZ_STAGE_INSTALL, EINVAL, ANY_ATTR,
      "the events of a group must count one task"}, OF_CALL(task_differs)},
    {{"pinned-member", PFZ_STAGE_INSTALL, EINVAL, {PFZ_SET(PINNED)},
      "only a group's leader may be pinned"}, OF_CALL(in_group)},
    {{"exclusive-member", PFZ_STAGE_INSTALL, EINVAL, {PFZ_SET(EXCLUSIVE)},
      "only a group's leader may be exclusive"}, OF_CALL(in_group)},
    {{"aux-sample-without-leader", PFZ_STAGE_INSTALL, EINVAL,
      {PFZ_CLEAR(AUX_OUTPUT), PFZ_SET(AUX_SAMPLE_SIZE)},
      "aux_sample_size needs a group whose leader has an AUX area"}, OF_CALL(without_aux_leader)},
    {{"aux-pause-without-leader", PFZ_STAGE_INSTALL, EINVAL, {PFZ_HAS(AUX_ACTION, 6)},
      "aux_pause and aux_resume need a group whose leader can pause its AUX area"},
     NEEDS_CALL_IF_SAMPLING, without_aux_leader},
};
/* clang-format on */

const size_t target_rule_count = PFZ_COUNT(target_rules);

static size_t insert_by_stage(const pfz_attr_rule **rules, size_t count, const pfz_attr_rule *rule)
{
    if (count == MAX_BROKEN_RULES)
        return count;
    size_t at = count;
    for (; at > 0 && rules[at - 1]->stage > rule->stage; at--)
        rules[at] = rules[at - 1];
    rules[at] = rule;
    return count + 1;
}

size_t target_check(const target *kernel, const open_call *call, bool attr_only,
                    const pfz_attr_rule *broken[MAX_BROKEN_RULES])
{
    size_t count = 0;
    for (const pfz_attr_rule *rule = NULL; (rule = pfz_attr_check(call->attr, rule));) {
        /* The kernel refuses a wrong size before it reads the bytes. */
        bool never_read =
            rule->stage == PFZ_STAGE_COPY &&
            (larger_than_page(call, kernel) || (count && broken[0]->stage == PFZ_STAGE_SIZE));
        if (!never_read)
            count = insert_by_stage(broken, count, rule);
    }
    for (size_t i = 0; i < target_rule_count; i++) {
        const target_rule *rule = &target_rules[i];
        bool needs_call = rule->needs == NEEDS_CALL ||
                          (rule->needs == NEEDS_CALL_IF_SAMPLING && SEEN(call, SAMPLE_PERIOD));
        if (!(attr_only && needs_call) && pfz_rule_conditions_hold(&rule->base, call->attr) &&
            rule->test(call, kernel))
            count = insert_by_stage(broken, count, &rule->base);
    }
    return count;
}
