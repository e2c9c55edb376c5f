/* What perf_event_open must refuse, and what it must answer to a wrong size. */
#include "check/model.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static bool has_condition(const pfz_attr_rule *rule, uint64_t kinds)
{
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS && rule->when[i].kind != PFZ_WHEN_END; i++) {
        if (kinds >> rule->when[i].kind & 1)
            return true;
    }
    return false;
}

static bool is_waived(const model *m, const event *opened, const pfz_attr_rule *rule)
{
    const uint64_t reserved = PFZ_BIT(PFZ_WHEN_UNKNOWN_BIT) | PFZ_BIT(PFZ_WHEN_UNNAMED) |
                              PFZ_BIT(PFZ_WHEN_RESERVED) | PFZ_BIT(PFZ_WHEN_TAIL);
    const op *open = opened->open;
    /* The executor fills in fields that only it knows the values of. */
    bool rewritten = op_text(open, ARG_SYMBOL) || op_text(open, ARG_TRACEPOINT) ||
                     (open->arg[ARG_SITE] != SITE_NONE && open->arg[ARG_SITE] != SITE_DATA);
    /* A race may have changed a sysctl, or a task's user, at any moment. */
    bool is_of_attr = rule >= pfz_attr_rules && rule < pfz_attr_rules + pfz_attr_rule_count;
    return (rewritten && rule->stage == PFZ_STAGE_PMU) || (m->at >= m->blind_at && !is_of_attr) ||
           (has_condition(rule, reserved) && check_kernel_is_newer(m));
}

static void check_accepted(model *m, const event *opened)
{
    target kernel = m->kernel;
    if (model_is_confined(m)) {
        kernel.allows &= m->paranoid >= 2 ? ~(uint64_t)TARGET_KERNEL_MODE : UINT64_MAX;
        kernel.allows &= m->paranoid >= 1 ? ~(uint64_t)TARGET_CPU_SCOPE : UINT64_MAX;
    }
    open_call call = opened->call, leader;
    if (opened->leader) {
        leader = *call.leader;
        call.leader = &leader;
        leader.leader = opened->leader->leader->group_changed ? NULL : leader.leader;
        /* A parent and its child may have swapped contexts, and a thread's exec changes its id. */
        if (FIELD(opened->leader, INHERIT) || m->has_run_exec)
            leader.subject = call.subject;
    }
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    for (size_t i = 0, count = target_check(&kernel, &call, false, broken); i < count; i++) {
        if (is_waived(m, opened, broken[i]))
            continue;
        violation wrong = check_describe(m, CHECK_RULES, opened, "an open that breaks %s succeeds",
                                         broken[i]->name);
        DETAIL(wrong, "%s", broken[i]->explanation);
        C_TEST(wrong, "$fd >= 0");
        check_report(m, &wrong);
        return;
    }
}

/* A backport can make it larger, but never smaller. */
static uint64_t least_attr_size(const model *m)
{
    static const struct {
        uint8_t major, minor, size;
    } releases[] = {{6, 19, 144}, {6, 3, 136}, {5, 13, 128}, {5, 5, 120}, {4, 1, 112}};
    for (size_t i = 0; i < PFZ_COUNT(releases); i++) {
        if (check_release_is_from(m, releases[i].major, releases[i].minor))
            return releases[i].size;
    }
    return PFZ_ATTR_FIRST_SIZE;
}

static void check_size_written_back(model *m, const event *opened)
{
    const pfz_attr *attr = opened->open->attr;
    uint64_t stated = pfz_attr_stated_size(attr), told = m->results[m->at].value;
    uint64_t least = least_attr_size(m);
    bool bad_size = stated < PFZ_ATTR_FIRST_SIZE || stated > m->kernel.page_size;
    /* A group that is too large, and a probe's name that is too long, get E2BIG as well. */
    bool other_cause = !bad_size && !pfz_attr_has_tail(attr, PFZ_ATTR_KNOWN_SIZE) &&
                       (told == pfz_attr_get(attr, PFZ_ATTR_SIZE) || check_kernel_is_newer(m));
    if (other_cause || opened->open->arg[ARG_POINTER] != POINTER_GOOD || attr->length < 8)
        return;
    bool is_a_size = told <= PFZ_ATTR_KNOWN_SIZE ? pfz_attr_abi_size((size_t)told) == told
                                                 : told % 8 == 0 && check_kernel_is_newer(m);
    if (is_a_size && told >= least && (bad_size || pfz_attr_has_tail(attr, (size_t)told)))
        return;
    violation wrong = check_describe(m, CHECK_E2BIG_SIZE, opened,
                                     "E2BIG does not write back the kernel's attr size");
    DETAIL(wrong, "size was %" PRIu64 " and is now %" PRIu64 "; this release has at least %" PRIu64,
           stated, told, least);
    C_TEST(wrong, "$fd < 0 && errno == E2BIG && ($attr)->size == %" PRIu64, told);
    check_report(m, &wrong);
}

void check_open(model *m, const event *opened)
{
    const op *open = opened->open;
    /* What lies past an unaligned attr that is cut short is readable, and unknown. */
    if (open->arg[ARG_POINTER] == POINTER_UNALIGNED &&
        open->attr->length < pfz_attr_stated_size(open->attr))
        return;
    if (m->results[m->at].status == 0)
        check_accepted(m, opened);
    else if (m->results[m->at].status == E2BIG)
        check_size_written_back(m, opened);
}
