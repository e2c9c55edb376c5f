/* What a sample must not show: what its attr excludes, and the kernel to a user without leave. */
#include "kernel/check/subject.h"

bool is_excluded(const subject *s)
{
    const event_state *w = s->writer;
    bool in_user = mode_of(s) == PFZ_RECORD_MISC_USER;
    if (!is_exact_sample(s))
        return false;
    if (FIELD(w, EXCLUDE_KERNEL) && !in_user) {
        return WRONG(s, EXCLUDE, ("a kernel sample despite exclude_kernel"),
                     {MODE(s), EQUALS, CONSTANT(RECORD_MISC_USER)});
    }
    if (in_user && is_kernel_address(s->sample->ip)) {
        return WRONG(s, EXCLUDE, ("a user sample has a kernel ip"),
                     {SEEN_AT(U64_AT, "the ip", s->sample->ip, offset_of(s, PFZ_SAMPLE_IP)),
                      IS_BELOW, KERNEL_HALF},
                     {MODE(s), EQUALS, CONSTANT(RECORD_MISC_USER)});
    }
    /* Tracepoints and probes ignore exclude_user. */
    bool obeys = FIELD(w, TYPE) == PFZ_TYPE_SOFTWARE || FIELD(w, TYPE) == PFZ_TYPE_BREAKPOINT;
    return obeys && FIELD(w, EXCLUDE_USER) && in_user &&
           WRONG(s, EXCLUDE, ("a user sample despite exclude_user"),
                 {MODE(s), IS_NOT, CONSTANT(RECORD_MISC_USER)});
}

static const pfz_branch *kernel_branch(const subject *s, bool by_either_end)
{
    for (size_t i = 0; i < s->sample->branches.count; i++) {
        const pfz_branch *branch = &s->sample->branches.entries[i];
        if (is_kernel_address(branch->from | (by_either_end ? branch->to : 0)))
            return branch;
    }
    return NULL;
}

/* A user's branch may lead into the kernel, but none starts there. */
bool has_wrong_branch(const subject *s)
{
    const uint64_t all_levels =
        PFZ_SAMPLE_BRANCH_USER | PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV;
    uint64_t levels = FIELD(s->writer, BRANCH_SAMPLE_TYPE) & all_levels;
    /* Where the kernel is the hypervisor, its branches are both. */
    bool may_see_kernel = levels
                              ? levels != PFZ_SAMPLE_BRANCH_USER
                              : !FIELD(s->writer, EXCLUDE_KERNEL) || !FIELD(s->writer, EXCLUDE_HV);
    const pfz_branch *branch = may_see_kernel ? NULL : kernel_branch(s, false);
    return branch && WRONG(s, BRANCHES, ("a kernel branch in a stack of user branches"),
                           {SEEN_AT(KERNEL_BRANCH, NULL, branch->from, false), EQUALS, NUMBER(0)});
}

/* Skid is no excuse here. Only root can have a BPF program write to the event. */
static bool is_confined(const subject *s)
{
    return is_sample(s) && (s->writer->call.denied & PRIVILEGE_KERNEL) && !is_bpf_output(s->writer);
}

bool shows_kernel_ip(const subject *s)
{
    return is_confined(s) && is_kernel_address(s->sample->ip) &&
           WRONG(s, KERNEL_IP, ("an unprivileged user gets a kernel ip"),
                 {SEEN_AT(U64_AT, "the ip", s->sample->ip, offset_of(s, PFZ_SAMPLE_IP)), IS_BELOW,
                  KERNEL_HALF});
}

/* A task may load anything into most of its registers, but the executor's ip and sp are its own. */
static bool is_suspect(const subject *s, bool of_interrupt, unsigned number, uint64_t value)
{
    const uint64_t kernel_start = UINT64_C(0xffff000000000000), negative = UINT64_MAX << 24;
    uint64_t ip_and_sp =
        target_is_x86(&s->c->m->kernel) ? PFZ_BIT(7) | PFZ_BIT(8) : PFZ_BIT(31) | PFZ_BIT(32);
    if (ip_and_sp >> number & 1)
        return is_kernel_address(value);
    return of_interrupt && mode_of(s) == PFZ_RECORD_MISC_KERNEL && value >= kernel_start &&
           value < negative;
}

bool shows_kernel_registers(const subject *s)
{
    for (unsigned of_interrupt = 0; is_confined(s) && of_interrupt <= 1; of_interrupt++) {
        const pfz_regs *regs = of_interrupt ? &s->sample->regs_intr : &s->sample->regs_user;
        uint64_t left = regs->mask;
        for (size_t i = 0; i < regs->count; i++, left &= left - 1) {
            unsigned number = pfz_popcount((left & (0 - left)) - 1);
            if (is_suspect(s, of_interrupt, number, regs->values[i]))
                return WRONG(s, KERNEL_IP, ("an unprivileged user gets kernel registers"),
                             {{QUANTITY_KERNEL_REGISTER, of_interrupt ? "REGS_INTR" : "REGS_USER",
                               regs->values[i], of_interrupt, (int64_t)i},
                              EQUALS,
                              NUMBER(0)});
        }
    }
    return false;
}

bool shows_kernel_branch(const subject *s)
{
    const pfz_branch *branch = is_confined(s) ? kernel_branch(s, true) : NULL;
    return branch && WRONG(s, KERNEL_IP, ("an unprivileged user gets a kernel branch"),
                           {SEEN_AT(KERNEL_BRANCH, NULL, PFZ_MAX(branch->from, branch->to), true),
                            EQUALS, NUMBER(0)});
}
