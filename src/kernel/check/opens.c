/* What perf_event_open must refuse and must allow, and what it must answer to a wrong size. */
#include "common/os/alloc.h"
#include "common/os/errno_name.h"
#include "kernel/check/checker.h"
#include "kernel/check/known.h"

#include <errno.h>

/* The executor fills in fields that only it knows the values of. */
static bool reads_rewritten_field(const op *open, const pfz_attr_rule *rule)
{
    /* The site `data` is aligned, so it changes nothing that a rule says of a small offset. */
    bool keeps_address = open->arg[ARG_SITE] == SITE_NONE ||
                         (open->arg[ARG_SITE] == SITE_DATA &&
                          pfz_attr_get(open->attr, PFZ_ATTR_BP_ADDR) <= UINT32_MAX);
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS && rule->when[i].kind != PFZ_WHEN_END; i++) {
        pfz_attr_field field = rule->when[i].field;
        if ((field == PFZ_ATTR_CONFIG &&
             (op_text(open, ARG_TRACEPOINT) || op_text(open, ARG_PMU))) ||
            (field == PFZ_ATTR_BP_ADDR && (op_text(open, ARG_SYMBOL) || !keeps_address)))
            return true;
    }
    return false;
}

/* Takes from the call what the kernel was seen to know beyond the tables. False if it has none. */
static bool forget_newer(const checker *c, pfz_attr *attr, uint64_t *flags)
{
    const newer_knowledge *newer = &c->m->kernel.newer;
    bool has_any = *flags & newer->open_flags;
    *flags &= ~newer->open_flags;
    for (size_t at = 0;
         at < attr->length && at < PFZ_MAX(c->m->kernel.attr_extent, sizeof newer->attr_bits);
         at++) {
        uint8_t bits =
            attr->bytes[at] & (at < sizeof newer->attr_bits ? newer->attr_bits[at] : 0xff);
        has_any |= bits != 0;
        attr->bytes[at] &= (uint8_t)~bits;
    }
    for (size_t i = 0; i < ID_RANGES; i++) {
        const id_range *ids = &id_ranges[i];
        uint64_t value = pfz_attr_get(attr, ids->field);
        uint64_t id = pfz_type_is_generic(ids->type) ? value & UINT8_MAX : value;
        const pfz_condition is_unnamed = {PFZ_WHEN_UNNAMED, ids->field,
                                          pfz_type_is_generic(ids->type) ? UINT8_MAX : UINT64_MAX};
        if ((ids->field == PFZ_ATTR_CLOCKID || pfz_attr_get(attr, PFZ_ATTR_TYPE) == ids->type) &&
            id < 64 && (newer->ids[i] >> id & 1) && pfz_condition_holds(&is_unnamed, attr)) {
            /* Every range has an id 1 or 2. */
            pfz_attr_set(attr, ids->field, value - id + 1 + (ids->type == PFZ_TYPE_BREAKPOINT));
            has_any = true;
        }
    }
    return has_any;
}

size_t check_broken_rules(const checker *c, const event_state *opened, const open_call *call,
                          const pfz_attr_rule *broken[MAX_BROKEN_RULES])
{
    size_t sure = 0;
    for (size_t i = 0, count = target_check(&c->m->kernel, call, false, broken); i < count; i++) {
        /* A race may have changed a sysctl, or a task's user, at any moment. */
        bool is_of_attr =
            broken[i] >= pfz_attr_rules && broken[i] < pfz_attr_rules + pfz_attr_rule_count;
        if (!reads_rewritten_field(&opened->open, broken[i]) &&
            (c->m->at < c->m->unknown_from || is_of_attr))
            broken[sure++] = broken[i];
    }
    return sure;
}

static void report_broken_rules(checker *c, const event_state *opened, const open_call *call)
{
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    for (size_t i = 0, count = check_broken_rules(c, opened, call, broken); i < count; i++) {
        violation wrong =
            VIOLATION(c, RULES, opened, ("an open that breaks %s succeeds", broken[i]->name),
                      {SEEN(ERRNO, 0), IS_NOT, NUMBER(0)});
        wrong.reason = broken[i]->explanation;
        check_report(c, wrong);
        /* One missing check is one finding, but a known one must hide no other. */
        if (!known_bug_of_violation(c, &wrong))
            return;
    }
}

static void check_accepted(checker *c, const event_state *opened)
{
    open_call call = opened->call, leader;
    if (opened->leader) {
        leader = *call.leader;
        call.leader = &leader;
        leader.leader = opened->leader->leader->group_changed ? NULL : leader.leader;
        /* A parent and its child may have swapped contexts, and a thread's exec changes its id. */
        if (call.scope == SCOPE_TASK && (FIELD(opened->leader, INHERIT) || c->m->has_run_exec))
            leader.subject = call.subject;
    }
    pfz_attr *attr = must_have(pfz_attr_clone(opened->attr));
    call.attr = attr;
    /* What such a feature does to records, reads and other events is unknown. */
    if (forget_newer(c, attr, &call.flags))
        c->m->unknown_from = PFZ_MIN(c->m->unknown_from, c->m->at);
    report_broken_rules(c, opened, &call);
    pfz_attr_free(attr);
}

/* A driver may guard more than the core does, and so may the security policy of a real machine. */
static void check_denied(checker *c, const event_state *opened)
{
    const op *open = &opened->open;
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    bool is_of_other_task = opened->call.scope == SCOPE_TASK && opened->call.subject != open->task;
    if (!c->m->kernel.is_guest || c->m->at >= c->m->unknown_from || c->m->kernel.paranoid > 2 ||
        is_of_other_task || (c->m->half_dropped >> open->task & 1) || !opened->call.unit ||
        !pmu_is_in_software(opened->call.unit) ||
        (event_has_pmu(opened, "uprobe") && open->arg[ARG_SITE] == SITE_NONE) ||
        target_check(&c->m->kernel, &opened->call, false, broken))
        return;
    REPORT(c, PRIVILEGE, opened, ("an open that its user may make gets EACCES"),
           {SEEN(ERRNO, EACCES), IS_NOT, ERROR(EACCES)});
}

/* A backport can make it larger, as Debian's 7.3.8 does, but never smaller. */
static uint64_t least_attr_size(const checker *c)
{
    static const struct {
        uint32_t release, size;
    } sizes[] = {{RELEASE(6, 19), 144},
                 {RELEASE(6, 3), 136},
                 {RELEASE(5, 13), 128},
                 {RELEASE(5, 5), 120},
                 {RELEASE(4, 1), 112}};
    for (size_t i = 0; i < PFZ_COUNT(sizes); i++) {
        if (c->m->kernel.release_number >= sizes[i].release)
            return sizes[i].size;
    }
    return PFZ_ATTR_FIRST_SIZE;
}

static void check_size_written_back(checker *c, const event_state *opened)
{
    const pfz_attr *attr = opened->open.attr;
    uint64_t stated = pfz_attr_stated_size(attr), told = c->result.value;
    uint64_t right = PFZ_MAX(c->m->kernel.attr_extent, least_attr_size(c));
    bool bad_size = stated < PFZ_ATTR_FIRST_SIZE || stated > c->m->kernel.page_size;
    /* A group that is too large, and a probe's name that is too long, get E2BIG as well. */
    bool other_cause = !bad_size && !pfz_attr_has_tail(attr, (size_t)right) &&
                       told == pfz_attr_get(attr, PFZ_ATTR_SIZE);
    if (other_cause || told == right || opened->open.arg[ARG_POINTER] != POINTER_GOOD ||
        attr->length < 8 || !c->m->kernel.attr_extent)
        return;
    REPORT(c, E2BIG_SIZE, opened, ("E2BIG does not write back the kernel's attr size"),
           {SEEN(ATTR_SIZE, told), EQUALS, SEEN(KERNEL_ATTR_SIZE, right)},
           {AT(ERRNO, 0), EQUALS, ERROR(E2BIG)});
}

static void check_descriptor(checker *c, const event_state *opened)
{
    const op_result *result = &c->result;
    condition has_succeeded = {AT(ERRNO, 0), EQUALS, NUMBER(0)};
    bool closes = opened->call.flags & PFZ_FLAG_FD_CLOEXEC;
    if (!result->is_new)
        REPORT(c, CALL_RESULT, opened, ("open gives a descriptor that is in use"),
               {SEEN(IS_NEW, 0), EQUALS, NUMBER(1)}, has_succeeded);
    else if (!result->closes_on_exec == closes)
        REPORT(c, CALL_RESULT, opened, ("close-on-exec does not follow PERF_FLAG_FD_CLOEXEC"),
               {SEEN(CLOSES_ON_EXEC, !closes), EQUALS, NUMBER(closes)}, has_succeeded);
    else if (c->plans[c->m->at].asks_for_id && !result->value)
        REPORT(c, CALL_RESULT, opened, ("the ID ioctl gives no id"),
               {SEEN(NEW_ID, 0), IS_NOT, NUMBER(0)}, has_succeeded);
    FOR_EACH_EVENT (c->m, other) {
        if (other->id && other->id == result->value)
            REPORT(c, CALL_RESULT, other, ("two events have one id"),
                   {SEEN(NEW_ID, result->value), IS_NOT, SEEN(EVENT_ID, other->id)}, has_succeeded);
    }
}

/* Where a call has several faults, the kernel may name any of them. */
static void check_errno(checker *c, const event_state *opened)
{
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    int32_t error = c->result.status;
    outcomes right;
    if (!model_predict_open(c->m, opened, &right))
        return;
    size_t count = target_check(&c->m->kernel, &opened->call, false, broken);
    /* check_denied judges that. */
    may_fail(&right, error == EACCES && !count, EACCES);
    may_fail(&right, count && opened->call.denied, EACCES);
    if (!count) {
        check_outcome(c, opened, &right);
        return;
    }
    bool is_allowed = !error || (error < 64 && (right.errors >> error & 1)), is_exact = true;
    for (size_t i = 0; i < count; i++) {
        is_exact &= broken[i]->error_number == broken[0]->error_number;
        /* An attr that ends sooner has no such bits. */
        is_allowed |= error == broken[i]->error_number ||
                      (error == E2BIG && pfz_attr_has_tail(opened->attr, c->m->kernel.attr_extent));
    }
    c->found->predicted[PREDICTED_CALLS].exact += is_exact && !(right.errors & ~PFZ_BIT(EACCES));
    if (is_allowed || !c->m->kernel.is_guest || release_is_past_tables(c->m->kernel.release_number))
        return;
    violation wrong =
        VIOLATION(c, RULES, opened,
                  ("an open that breaks %s gets %s", broken[0]->name, errno_name(error).text),
                  {SEEN(ERRNO, error), IS_NOT, NUMBER(error)});
    wrong.reason = broken[0]->explanation;
    check_report(c, wrong);
}

void check_open(checker *c)
{
    /* What lies past an unaligned attr that is cut short is readable, and unknown. */
    if (c->step->arg[ARG_POINTER] == POINTER_UNALIGNED &&
        c->step->attr->length < pfz_attr_stated_size(c->step->attr))
        return;
    event_state opened = model_describe_open(c->m);
    if (c->result.status == 0)
        check_accepted(c, &opened);
    else if (c->result.status == EACCES)
        check_denied(c, &opened);
    else if (c->result.status == E2BIG)
        check_size_written_back(c, &opened);
    if (c->result.status == 0 && c->m->at < c->m->unknown_from)
        check_descriptor(c, &opened);
    check_errno(c, &opened);
    pfz_attr_free(opened.attr);
}
