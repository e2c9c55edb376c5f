/* Makes a whole plausible open: scope, group, flags and attr, in agreement with each other. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

#include <string.h>

const char *const gen_mode_names[] = {
    "any",         "counting", "sampling", "system-wide", "refused",
    "broken-rule", "boundary", "random",   NULL,
};

gen_mode choose_mode(builder *b)
{
    static const struct {
        unsigned weight;
    } modes[GEN_MODE_LIMIT] = {
        [GEN_COUNTING] = {20}, [GEN_SAMPLING] = {42},   [GEN_SYSTEM_WIDE] = {16},
        [GEN_REFUSED] = {3},   [GEN_BROKEN_RULE] = {9}, [GEN_BOUNDARY] = {8},
        [GEN_RANDOM] = {2},
    };
    return b->gen->mode ? b->gen->mode : (gen_mode)(PFZ_RNG_PICK_WEIGHTED(b->rng, modes) - modes);
}

static bool may_count_cpus(const builder *b)
{
    return (b->kernel->allows & TARGET_CPU_SCOPE) && !(b->m.dropped >> b->task & 1);
}

static pid_word choose_pid(builder *b, const open_request *request)
{
    if (request->leader != NO_EVENT) {
        const open_call *leader = &builder_event(b, request->leader)->call;
        return leader->scope == SCOPE_TASK && leader->subject == b->task
                   ? PID_SELF
                   : (pid_word)leader->subject;
    }
    if (request->has_pid)
        return request->pid;
    if (request->mode == GEN_SYSTEM_WIDE && may_count_cpus(b)) {
        bool in_cgroup = b->kernel->has_cgroups && CHANCE(b, 25);
        return in_cgroup ? (pid_word)BETWEEN(b, PID_C0, PID_C3) : PID_ALL;
    }
    bool may_choose = !(b->m.dropped >> b->task & 1);
    return may_choose && CHANCE(b, 45) ? (pid_word)builder_pick(b, builder_live_tasks(b))
                                       : PID_SELF;
}

static void choose_cpu(builder *b, op *open, const pmu *unit, bool of_task)
{
    /* A ring is refused to an inherited event that is not bound to one CPU. */
    unsigned bound_percent = GET(open->attr, INHERIT) && GET(open->attr, SAMPLE_PERIOD) ? 85 : 15;
    if (of_task && !CHANCE(b, bound_percent))
        return;
    open->arg[ARG_CPU] =
        unit->cpus.count ? unit->cpus.cpus[BELOW(b, unit->cpus.count)] : builder_pick_cpu(b);
}

static void use_leaders_aux_area(builder *b, pfz_attr *attr, const pmu *leader)
{
    size_t use = BELOW(b, 4);
    if (use == 0 && (leader->abilities & PMU_AUX_OUTPUT) && GET(attr, PRECISE_IP) &&
        GET(attr, TYPE) != PFZ_TYPE_SOFTWARE) {
        SET(attr, AUX_OUTPUT, 1);
    } else if (use <= 1 && (leader->abilities & PMU_AUX_SAMPLES)) {
        SET(attr, AUX_SAMPLE_SIZE, PFZ_BIT(BETWEEN(b, 3, 14)));
        SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) | PFZ_SAMPLE_AUX);
    } else if (use == 2 && (leader->abilities & PMU_AUX_PAUSE) && GET(attr, SAMPLE_PERIOD)) {
        pfz_attr_set(attr, CHANCE(b, 50) ? PFZ_ATTR_AUX_PAUSE : PFZ_ATTR_AUX_RESUME, 1);
    }
}

static void join_group(builder *b, op *open, int event)
{
    static const pfz_attr_field shared[] = {PFZ_ATTR_INHERIT, PFZ_ATTR_USE_CLOCKID,
                                            PFZ_ATTR_CLOCKID};
    const event_state *leader = builder_event(b, event);
    open->arg[ARG_GROUP] = (uint64_t)event;
    open->arg[ARG_CPU] = (uint64_t)leader->call.cpu;
    for (size_t i = 0; i < PFZ_COUNT(shared); i++)
        pfz_attr_set(open->attr, shared[i], pfz_attr_get(leader->call.attr, shared[i]));
    SET(open->attr, INHERIT_THREAD, GET(open->attr, INHERIT_THREAD) & GET(open->attr, INHERIT));
    if (CHANCE(b, 75))
        SET(open->attr, DISABLED, 0);
    if (leader->call.unit)
        use_leaders_aux_area(b, open->attr, leader->call.unit);
    bool has_ring = leader->ring != NO_RING && (leader->call.cpu >= 0 || !GET(open->attr, INHERIT));
    if (has_ring && CHANCE(b, 50)) {
        open->arg[ARG_FLAGS] |= PFZ_FLAG_FD_OUTPUT;
        open->arg[ARG_FLAGS] |= CHANCE(b, 30) ? PFZ_FLAG_FD_NO_GROUP : 0;
        SET(open->attr, WRITE_BACKWARD, GET(leader->call.attr, WRITE_BACKWARD));
    }
}

static void apply_fields(builder *b, pfz_attr *attr, const char *text)
{
    pfz_span words = pfz_span_of(text);
    for (pfz_span word; pfz_span_next_word(&words, &word);) {
        bool clear = pfz_span_consume(&word, "!");
        pfz_attr_field field;
        pfz_nearest unused;
        if (pfz_field_find(word, &field, &unused))
            pfz_attr_set(attr, field, !clear && b->kernel->accepted[field]);
    }
}

/* Most callers pass the kernel's own size, but older and newer ones must work too. */
static void choose_size(builder *b, op *open)
{
    pfz_attr *attr = open->attr;
    size_t size = b->kernel->attr_size;
    if (CHANCE(b, 25)) {
        size_t needed = pfz_attr_used_length(attr);
        size_t through_config2 = pfz_fields[PFZ_ATTR_CONFIG2].since;
        if (CHANCE(b, 30) && !(GET(attr, CONFIG3) | GET(attr, CONFIG4) | GET(attr, USE_CLOCKID)))
            needed = GET(attr, CONFIG2) ? through_config2 : 0;
        if (open->arg[ARG_SITE] != SITE_NONE || op_text(open, ARG_SYMBOL))
            needed = PFZ_MAX(needed, through_config2);
        size = pfz_attr_abi_size(CHANCE(b, 60) ? needed : BETWEEN(b, needed, PFZ_ATTR_KNOWN_SIZE));
    }
    if (!pfz_attr_resize(attr, size))
        out_of_memory();
    if (size == PFZ_ATTR_FIRST_SIZE && CHANCE(b, 50))
        SET(attr, SIZE, 0);
}

void mend_open(builder *b, op *open)
{
    enum {
        ROUNDS = 24,
        ROUNDS_THAT_ADD = 4
    };
    open_call call = builder_call_of(b, open);
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    for (unsigned round = 0; round < ROUNDS && target_check(b->kernel, &call, false, broken);
         round++) {
        if (round < ROUNDS_THAT_ADD &&
            supply_prerequisite(broken[0], open->attr, b->kernel->accepted))
            continue;
        if (!undo_rule(broken[0], open->attr))
            return;
    }
}

static uint64_t abilities_needed(const builder *b, const open_request *request, bool of_task,
                                 bool sampling)
{
    uint64_t needed = (of_task ? PMU_COUNTS_TASK : PMU_COUNTS_CPU) | (sampling ? PMU_SAMPLES : 0);
    if (!(b->kernel->allows & TARGET_KERNEL_MODE) || (b->m.dropped >> b->task & 1))
        needed |= PMU_EXCLUDES;
    if (request->leader != NO_EVENT) {
        const pfz_attr *leader = builder_event(b, request->leader)->call.attr;
        uint64_t clock = GET(leader, CLOCKID);
        if (GET(leader, USE_CLOCKID) && clock != PFZ_CLOCK_MONOTONIC &&
            clock != PFZ_CLOCK_MONOTONIC_RAW)
            needed |= PMU_ANY_CLOCK;
    }
    return needed;
}

static op make_open(builder *b, const open_request *request, uint64_t extra_abilities)
{
    static char no_name[] = "";
    static const pmu unknown_pmu = {.name = no_name, .abilities = PMU_EXCLUDES};
    pid_word pid = choose_pid(b, request);
    bool of_task = pid != PID_ALL && !pid_is_cgroup(pid);
    bool sampling =
        request->mode == GEN_SAMPLING || (request->mode != GEN_COUNTING && CHANCE(b, 65));
    const pmu *leader =
        request->leader == NO_EVENT ? NULL : builder_event(b, request->leader)->call.unit;

    op open = MAKE(b, OPEN, WITH(PID, pid));
    open.attr = must_have(pfz_attr_new(PFZ_ATTR_KNOWN_SIZE));
    open.origin = (uint8_t)request->mode;
    /* A cgroup event needs a PMU that can follow tasks. */
    uint64_t abilities = abilities_needed(b, request, pid != PID_ALL, sampling) | extra_abilities;
    bool is_named = request->tracepoint && target_find_tracepoint(b->kernel, request->tracepoint);
    const pmu *unit =
        choose_event(b, &open, is_named ? KIND_TRACEPOINT : request->kind, abilities, leader);
    if (is_named && op_text(&open, ARG_TRACEPOINT))
        op_set_text(&open, ARG_TRACEPOINT, request->tracepoint);
    unit = unit ? unit : &unknown_pmu;
    fill_fields(b, &open, unit, sampling);
    if (request->fields)
        apply_fields(b, open.attr, request->fields);
    if (sampling && request->fields && pmu_is_in_software(unit))
        SET(open.attr, SAMPLE_PERIOD, plausible_period(b, open.attr));

    if (sampling && request->samples_slowly && is_clock(open.attr))
        SET(open.attr, SAMPLE_PERIOD, slow_period(b, open.attr));

    open.arg[ARG_FLAGS] = CHANCE(b, 25) ? PFZ_FLAG_FD_CLOEXEC : 0;
    open.arg[ARG_FLAGS] |= pid_is_cgroup(pid) ? PFZ_FLAG_PID_CGROUP : 0;
    if (request->leader == NO_EVENT)
        choose_cpu(b, &open, unit, of_task);
    else
        join_group(b, &open, request->leader);
    choose_size(b, &open);
    mend_open(b, &open);
    return open;
}

op plausible_open(builder *b, const open_request *request)
{
    return make_open(b, request, 0);
}

/* An unused number if there is one, and else that of an event that nobody holds. */
static int free_event(builder *b)
{
    unsigned open = builder_open_events(b);
    int unheld = NO_EVENT;
    for (int event = 0; event < PROG_EVENTS; event++) {
        if (b->reserved_events >> event & 1)
            continue;
        if (!(b->m.named_events >> event & 1))
            return event;
        unheld = open >> event & 1 ? unheld : event;
    }
    return unheld;
}

int emit_open(builder *b, op open)
{
    int event = free_event(b);
    if (event == NO_EVENT) {
        op_clear(&open);
        return NO_EVENT;
    }
    open.arg[ARG_EVENT] = (uint64_t)event;
    return builder_emit(b, open) ? event : NO_EVENT;
}

static bool can_lead(builder *b, int event)
{
    if (!(builder_held_events(b) >> event & 1))
        return false;
    const open_call *call = &builder_event(b, event)->call;
    bool subject_lives = call->subject < PROG_TASKS && (builder_live_tasks(b) >> call->subject & 1);
    return !call->leader && (call->scope == SCOPE_TASK ? subject_lives : may_count_cpus(b));
}

int open_event(builder *b, open_request request)
{
    if (request.leader != NO_EVENT && !can_lead(b, request.leader))
        request.leader = NO_EVENT;
    bool plausible = gen_mode_is_plausible(request.mode);
    return emit_open(b, plausible ? plausible_open(b, &request) : invalid_open(b, &request));
}

int open_aux_leader(builder *b)
{
    if (!target_has_ability(b->kernel, PMU_AUX_AREA))
        return NO_EVENT;
    /* A tracer that starts before it has an area stays stopped. */
    open_request request = {CHANCE(b, 75) ? GEN_COUNTING : GEN_SYSTEM_WIDE, NO_EVENT, KIND_DYNAMIC};
    request.fields = CHANCE(b, 80) ? "disabled !enable_on_exec" : NULL;
    return emit_open(b, make_open(b, &request, PMU_AUX_AREA));
}
