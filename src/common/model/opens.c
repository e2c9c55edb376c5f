/* The opens that must succeed unless they break a rule, and what else may stop them. */
#include "common/model/model.h"

#include <errno.h>

enum {
    SURE_BREAKPOINT_SLOTS = 2,
    X86_BREAKPOINT_SLOTS = 4,
    SMALL_STACK = 1024, /* frames, for which there is always memory */
    X86_REGISTERS = 0xff0fff
};

/* A release before these may refuse them. */
static const struct feature {
    pfz_attr_field field;
    uint64_t bits;
    uint32_t since;
} features[] = {
    {PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_DATA_PAGE_SIZE | PFZ_SAMPLE_CODE_PAGE_SIZE, RELEASE(5, 11)},
    {PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_WEIGHT_STRUCT, RELEASE(5, 12)},
    {PFZ_ATTR_BUILD_ID, 1, RELEASE(5, 12)},
    {PFZ_ATTR_INHERIT_THREAD, 1, RELEASE(5, 13)},
    {PFZ_ATTR_REMOVE_ON_EXEC, 1, RELEASE(5, 13)},
    {PFZ_ATTR_SIGTRAP, 1, RELEASE(5, 13)},
    {PFZ_ATTR_SIG_DATA, UINT64_MAX, RELEASE(5, 13)},
    {PFZ_ATTR_READ_FORMAT, PFZ_FORMAT_LOST, RELEASE(6, 0)},
    {PFZ_ATTR_BRANCH_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_PRIV_SAVE, RELEASE(6, 1)},
    {PFZ_ATTR_CONFIG3, UINT64_MAX, RELEASE(6, 3)},
    {PFZ_ATTR_BRANCH_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_COUNTERS, RELEASE(6, 8)},
    {PFZ_ATTR_AUX_ACTION, UINT64_MAX, RELEASE(6, 13)},
    {PFZ_ATTR_DEFER_CALLCHAIN, 1, RELEASE(6, 19)},
    {PFZ_ATTR_DEFER_OUTPUT, 1, RELEASE(6, 19)},
    {PFZ_ATTR_CONFIG4, UINT64_MAX, RELEASE(6, 19)},
};

static bool has_what_it_asks_for(const target *kernel, const event_state *opened)
{
    uint32_t release = kernel->release_number;
    uint64_t fields = FIELD(opened, SAMPLE_TYPE);
    uint64_t registers = FIELD(opened, SAMPLE_REGS_USER) | FIELD(opened, SAMPLE_REGS_INTR);
    for (const struct feature *each = features; each < features + PFZ_COUNT(features); each++) {
        if (release < each->since && (pfz_attr_get(opened->attr, each->field) & each->bits))
            return false;
    }
    return release >= RELEASE(5, 10) && target_getppid(kernel) &&
           !pfz_attr_has_tail(opened->attr, pfz_fields[PFZ_ATTR_SAMPLE_SIMD_REGS_ENABLED].offset) &&
           !(registers & ~(target_is_x86(kernel) ? X86_REGISTERS : pfz_low_bits(33))) &&
           (kernel->has_cgroups || !(fields & PFZ_SAMPLE_CGROUP)) &&
           (release >= RELEASE(6, 12) || !FIELD(opened, INHERIT) || !(fields & PFZ_SAMPLE_READ));
}

static bool has_uprobe_counter(const model *m)
{
    for (size_t i = 0; i <= m->at; i++) {
        if (m->program->ops[i].arg[ARG_COUNTER])
            return true;
    }
    return false;
}

/* Only the core and the software PMUs have a say in these. */
static bool is_plain(const model *m, const event_state *opened)
{
    const op *open = &opened->open;
    uint64_t config = FIELD(opened, CONFIG);
    if (opened->source == COUNTS_PROBED_CALLS)
        return config <= 1 && m->uprobes == 0 && !has_uprobe_counter(m) &&
               !FIELD(opened, CONFIG1) && !FIELD(opened, AUX_OUTPUT) &&
               !FIELD(opened, AUX_ACTION) &&
               !(FIELD(opened, SAMPLE_TYPE) & PFZ_SAMPLE_BRANCH_STACK);
    if (FIELD(opened, TYPE) == PFZ_TYPE_SOFTWARE)
        return !op_text(open, ARG_PMU) && !op_text(open, ARG_TRACEPOINT) &&
               (config != PFZ_COUNT_SW_CGROUP_SWITCHES ||
                m->kernel.release_number >= RELEASE(5, 13));
    if (FIELD(opened, TYPE) == PFZ_TYPE_BREAKPOINT && !target_is_x86(&m->kernel))
        return opened->source != COUNTS_UNKNOWN && pfz_popcount(FIELD(opened, BP_LEN)) == 1 &&
               (opened->source != COUNTS_CALLS || FIELD(opened, BP_LEN) == 4) &&
               FIELD(opened, BP_ADDR) % FIELD(opened, BP_LEN) == 0;
    return opened->source != COUNTS_UNKNOWN;
}

static bool has_clock_unfit_for_nmi(const event_state *opened)
{
    uint64_t clock = FIELD(opened, CLOCKID);
    return FIELD(opened, USE_CLOCKID) && clock != PFZ_CLOCK_MONOTONIC &&
           clock != PFZ_CLOCK_MONOTONIC_RAW;
}

static bool finds_subject(const model *m, const event_state *opened, outcomes *all)
{
    uint64_t pid = opened->open.arg[ARG_PID];
    bool names_cgroup = opened->call.flags & PFZ_FLAG_PID_CGROUP;
    if (names_cgroup != pid_is_cgroup(pid) || (names_cgroup && !m->kernel.has_cgroups))
        return false;
    for (size_t i = 0; names_cgroup && i < m->at; i++)
        may_fail(all, m->program->ops[i].kind == OP_CGROUP, EBADF);
    if (opened->call.scope == SCOPE_TASK) {
        must_fail(all, pid == PID_GONE, ESRCH, "a task that does not exist");
        may_fail(all, !opened->counted, ESRCH);
    }
    may_fail(all, m->has_hotplug || m->kernel.possible.count > m->kernel.online.count, ENODEV);
    return true;
}

/* Parent and child may have swapped contexts, and a thread's exec changes its id. */
static bool finds_leader(model *m, const event_state *opened, outcomes *all)
{
    const event_state *group = model_event(m, ARG_GROUP);
    uint64_t word = opened->open.arg[ARG_GROUP];
    must_fail(all, word == FD_BAD || word == FD_FILE, EBADF, "a group that is no event");
    if (!group)
        return word >= PROG_EVENTS;
    may_fail(all, m->has_copies, E2BIG);
    /* The leader's cgroup may have been removed, and its name given to another. */
    may_fail(all, opened->call.scope == SCOPE_CGROUP && group->may_stop, EINVAL);
    may_fail(all, opened->call.flags & PFZ_FLAG_FD_OUTPUT, EINVAL);
    return !group->leader->group_has_hardware && !group->leader->group_changed &&
           group->may_count && !m->has_run_exec && !(FIELD(group, INHERIT) && m->has_forked);
}

bool model_predict_open(model *m, const event_state *opened, outcomes *all)
{
    size_t slots = target_is_x86(&m->kernel) ? X86_BREAKPOINT_SLOTS : SURE_BREAKPOINT_SLOTS;
    *all = (outcomes){0};
    may_fail(all,
             FIELD(opened, TYPE) == PFZ_TYPE_BREAKPOINT &&
                 (m->breakpoints >= slots || !m->kernel.is_guest),
             ENOSPC);
    may_fail(all, m->has_copies, EMFILE);
    /* It ends where its page does. */
    may_fail(all, opened->open.attr->length < PFZ_MAX(pfz_attr_stated_size(opened->open.attr), 8),
             EFAULT);
    may_fail(all, m->kernel.max_stack > SMALL_STACK, ENOMEM);
    may_fail(all, FIELD(opened, TYPE) != PFZ_TYPE_SOFTWARE && has_clock_unfit_for_nmi(opened),
             EINVAL);
    may_fail(all, FIELD(opened, FREQ) && !model_knows_rate(m), EINVAL);
    return m->at < m->unknown_from && opened->open.arg[ARG_POINTER] == POINTER_GOOD &&
           is_plain(m, opened) && has_what_it_asks_for(&m->kernel, opened) &&
           finds_subject(m, opened, all) && finds_leader(m, opened, all);
}
