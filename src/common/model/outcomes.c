/* What a correct kernel may answer to a call on an event, by perf_event_open(2). */
#include "common/model/model.h"
#include "common/os/alloc.h"

#include <errno.h>
#include <string.h>

enum {
    SMALL_RING_PAGES = 33 /* for which there is always memory */
};

static bool points_nowhere(const op *step)
{
    uint64_t kind = step->arg[ARG_POINTER];
    return kind == POINTER_NULL || kind == POINTER_UNMAPPED || kind == POINTER_KERNEL;
}

static void reads_pointer(outcomes *all, const op *step)
{
    must_fail(all, points_nowhere(step), EFAULT, "a bad pointer");
}

static void writes_pointer(outcomes *all, const op *step)
{
    reads_pointer(all, step);
    must_fail(all, step->arg[ARG_POINTER] == POINTER_READ_ONLY, EFAULT, "a read-only buffer");
}

/* Each of these is false if it cannot tell. */
typedef bool prediction(model *m, const op *step, const event_state *named, outcomes *all);

static bool succeeds(model *m, const op *step, const event_state *named, outcomes *all)
{
    (void)m, (void)step, (void)named, (void)all;
    return true;
}

static bool is_unknown(model *m, const op *step, const event_state *named, outcomes *all)
{
    (void)m, (void)step, (void)named;
    must_fail(all, true, ENOTTY, "an unknown request");
    return true;
}

/* Whether ENOSPC is right is a matter of the read's layout. */
static bool reads(model *m, const op *step, const event_state *named, outcomes *all)
{
    may_fail(all, step->arg[ARG_SIZE] < 8 * (3 + 3 * m->event_count) || m->has_copies, ENOSPC);
    may_fail(all, (FIELD(named, READ_FORMAT) & PFZ_FORMAT_GROUP) && m->has_forked, ECHILD);
    writes_pointer(all, step);
    return !named->leader->group_has_hardware;
}

static bool gives_id(model *m, const op *step, const event_state *named, outcomes *all)
{
    (void)m, (void)named;
    writes_pointer(all, step);
    return true;
}

/* A clock turns its frequency into a period of whole nanoseconds, once and for all. */
static void needs_sampling(outcomes *all, const event_state *named)
{
    must_fail(all, !FIELD(named, SAMPLE_PERIOD), EINVAL, "an event that does not sample");
    may_fail(all, FIELD(named, FREQ) && FIELD(named, SAMPLE_PERIOD) > 1000000000, EINVAL);
}

static bool refreshes(model *m, const op *step, const event_state *named, outcomes *all)
{
    (void)m, (void)step;
    needs_sampling(all, named);
    must_fail(all, FIELD(named, INHERIT), EINVAL, "an inherited event");
    return true;
}

/* A driver may refuse a period. */
static bool sets_period(model *m, const op *step, const event_state *named, outcomes *all)
{
    uint64_t value = step->arg[ARG_VALUE];
    bool is_frequency = FIELD(named, FREQ) && named->source != COUNTS_TIME;
    reads_pointer(all, step);
    needs_sampling(all, named);
    must_fail(all, value == 0, EINVAL, "a period of 0");
    must_fail(all, value >> 63, EINVAL, "a negative period");
    must_fail(all, is_frequency && model_knows_rate(m) && value > m->kernel.max_sample_rate, EINVAL,
              "a frequency past perf_event_max_sample_rate");
    may_fail(all, !event_is_software(named) || (is_frequency && !model_knows_rate(m) && value > 1),
             EINVAL);
    return true;
}

static bool pauses(model *m, const op *step, const event_state *named, outcomes *all)
{
    bool has_ring = model_holds_ring(m, named);
    (void)step;
    must_fail(all, model_never_had_ring(named), EINVAL, "an event that has no ring");
    must_fail(all, has_ring && named->ring_pages == 1, EINVAL, "a ring that has no data");
    may_fail(all, !has_ring || named->ring_pages > UINT32_MAX, EINVAL);
    return true;
}

static bool filters(model *m, const op *step, const event_state *named, outcomes *all)
{
    uint64_t type = FIELD(named, TYPE);
    (void)m;
    reads_pointer(all, step);
    must_fail(all, true, EINVAL, "an event that takes no filter");
    return type == PFZ_TYPE_SOFTWARE || type == PFZ_TYPE_BREAKPOINT;
}

uint64_t model_clock_of(const event_state *counter)
{
    return FIELD(counter, USE_CLOCKID) ? FIELD(counter, CLOCKID) : UINT64_MAX;
}

static bool redirects(model *m, const op *step, const event_state *named, outcomes *all)
{
    const event_state *to = model_event(m, ARG_TO);
    uint64_t word = step->arg[ARG_TO];
    must_fail(all, model_holds_ring(m, named), EINVAL, "an event that is mapped");
    may_fail(all, named->mappings, EINVAL);
    must_fail(all, word == FD_BAD || word == FD_FILE, EBADF, "a descriptor that is no event");
    if (!to)
        return word >= PROG_EVENTS;
    /* Parent and child may have swapped contexts, and a thread's exec changes its id. */
    bool is_of_task = named->call.cpu == -1;
    bool are_tasks_sure = !FIELD(named, INHERIT) && !FIELD(to, INHERIT) && !m->has_run_exec;
    must_fail(all, to == named, EINVAL, "the event itself");
    must_fail(all, to->call.cpu != named->call.cpu, EINVAL, "another CPU's event");
    must_fail(all, is_of_task && are_tasks_sure && to->call.subject != named->call.subject, EINVAL,
              "another task's event");
    must_fail(all, model_clock_of(to) != model_clock_of(named), EINVAL,
              "an event with another clock");
    must_fail(all, FIELD(to, WRITE_BACKWARD) != FIELD(named, WRITE_BACKWARD), EINVAL,
              "an event that writes in the other direction");
    must_fail(all, model_never_had_ring(to), EINVAL, "an event that has no ring");
    may_fail(all, (is_of_task && !are_tasks_sure) || !model_holds_ring(m, to), EINVAL);
    return event_is_software(named) && event_is_software(to);
}

/* A breakpoint takes its own attr back, with any `disabled` and `sig_data`. */
static bool modifies(model *m, const op *step, const event_state *named, outcomes *all)
{
    const op *open = &named->open;
    (void)all;
    if (!step->attr || FIELD(open, TYPE) != PFZ_TYPE_BREAKPOINT || op_text(open, ARG_PMU) ||
        op_text(open, ARG_SYMBOL) || op_text(open, ARG_TRACEPOINT) ||
        step->arg[ARG_POINTER] != POINTER_GOOD || open->arg[ARG_POINTER] != POINTER_GOOD ||
        step->arg[ARG_SITE] != open->arg[ARG_SITE] || open->arg[ARG_SITE] == SITE_NONE ||
        FIELD(open, BP_ADDR) > UINT32_MAX)
        return false;
    /* The kernel's own copy has changed, or a default in it. */
    if (named->has_new_period || FIELD(open, BRANCH_SAMPLE_TYPE) ||
        (FIELD(open, ENABLE_ON_EXEC) && m->has_run_exec) ||
        (!FIELD(open, SAMPLE_MAX_STACK) && named->max_stack != m->kernel.max_stack))
        return false;
    pfz_attr *same = must_have(pfz_attr_clone(step->attr));
    pfz_attr_set(same, PFZ_ATTR_DISABLED, FIELD(open, DISABLED));
    if (FIELD(named, SIGTRAP) && m->kernel.attr_extent >= pfz_fields[PFZ_ATTR_SIG_DATA].since)
        pfz_attr_set(same, PFZ_ATTR_SIG_DATA, FIELD(open, SIG_DATA));
    bool is_same = step->attr->length == open->attr->length && same->length == open->attr->length &&
                   memcmp(same->bytes, open->attr->bytes, same->length) == 0;
    pfz_attr_free(same);
    return is_same;
}

static bool maps(model *m, const op *step, const event_state *named, outcomes *all)
{
    uint64_t pages = step->arg[ARG_PAGES], access = step->arg[ARG_ACCESS];
    bool has_ring = model_holds_ring(m, named) && !named->was_redirected;
    must_fail(all, pages == 0 || pfz_popcount(pages - 1) > 1, EINVAL,
              "a size that is not 1 + 2^n pages");
    must_fail(all, access == ACCESS_PRIVATE, EINVAL, "MAP_PRIVATE");
    must_fail(all, named->call.cpu == -1 && FIELD(named, INHERIT), EINVAL,
              "an inherited event on all CPUs");
    must_fail(all, has_ring && pages != named->ring_pages, EINVAL, "another size than its ring's");
    may_fail(all, !has_ring && !model_never_had_ring(named), EINVAL);
    may_fail(all, named->was_redirected, EBUSY);
    may_fail(all, pages > SMALL_RING_PAGES, ENOMEM);
    must_fail(all, pages > UINT32_MAX, ENOMEM, "more pages than any ring can have");
    may_fail(all,
             (model_denied(m, step) & PRIVILEGE_UNLIMITED_RINGS) ||
                 (m->half_dropped >> step->task & 1),
             EPERM);
    return event_is_software(named) && !step->arg[ARG_OFFSET] && access != ACCESS_RWX &&
           pages < UINT64_MAX / m->kernel.page_size;
}

/* Other kinds of event may lack a slot for their copy, or the leave to have one. */
static bool forks(const model *m, const op *step)
{
    const uint64_t plain = PFZ_BIT(WORK_SPAWN) | PFZ_BIT(WORK_CALL_FORK);
    if (step->kind != OP_FORK && (step->kind != OP_WORK || !(plain >> step->arg[ARG_KIND] & 1)))
        return false;
    FOR_EACH_EVENT (m, each) {
        bool has_slot = FIELD(each, TYPE) == PFZ_TYPE_BREAKPOINT && m->breakpoints == 1 &&
                        each->source != COUNTS_UNKNOWN;
        if (FIELD(each, INHERIT) && FIELD(each, TYPE) != PFZ_TYPE_SOFTWARE && !has_slot)
            return false;
    }
    return m->kernel.is_guest && !m->has_copies;
}

bool model_predict(model *m, outcomes *all)
{
    static prediction *const of_calls[OP_LIMIT] = {
        [OP_CLOSE] = succeeds, [OP_READ] = reads, [OP_MMAP] = maps};
    static prediction *const of_ioctls[IOC_LIMIT] = {
        [IOC_ENABLE] = succeeds,     [IOC_DISABLE] = succeeds,
        [IOC_RESET] = succeeds,      [IOC_REFRESH] = refreshes,
        [IOC_PERIOD] = sets_period,  [IOC_SET_OUTPUT] = redirects,
        [IOC_SET_FILTER] = filters,  [IOC_ID] = gives_id,
        [IOC_PAUSE_OUTPUT] = pauses, [IOC_MODIFY_ATTRIBUTES] = modifies,
        [IOC_UNKNOWN] = is_unknown,
    };
    const op *step = &m->program->ops[m->at];
    prediction *predicts =
        step->kind == OP_IOCTL ? of_ioctls[step->arg[ARG_REQUEST]] : of_calls[step->kind];
    const event_state *named = predicts ? model_event(m, ARG_EVENT) : NULL;
    *all = (outcomes){0};
    return named ? predicts(m, step, named, all) : forks(m, step);
}
