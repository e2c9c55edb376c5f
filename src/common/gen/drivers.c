/* What a PMU's driver has to refuse, serve or survive. These are for the PMUs of modules. */
#include "common/gen/builder.h"

enum {
    PAST_MOST_COUNTERS = 40,
    SMALL_PERIOD = 16,
    FAST_PERIOD = 20000
};

#define UNFILTERED                                                                     \
    "!disabled !freq !inherit !inherit_thread !sigtrap !write_backward !exclude_user " \
    "!exclude_kernel !exclude_hv !exclude_idle !exclude_host !exclude_guest"

/* An uncore PMU counts no task, and may not sample. */
static open_request of_driver(builder *b, bool wants_samples, const char *fields)
{
    const pmu *chosen = NULL;
    for (unsigned i = 0, seen = 0; i < b->kernel->pmu_count; i++) {
        if (b->kernel->pmus[i].module && pfz_rng_one_in(b->rng, ++seen))
            chosen = &b->kernel->pmus[i];
    }
    uint64_t abilities = chosen ? chosen->abilities : 0;
    bool of_task = (abilities & PMU_COUNTS_TASK) && CHANCE(b, 60);
    return (open_request){wants_samples && (abilities & PMU_SAMPLES) ? GEN_SAMPLING : GEN_COUNTING,
                          NO_EVENT,
                          KIND_MODULE,
                          true,
                          of_task ? PID_SELF : PID_ALL,
                          fields};
}

/* More events than there are counters, of different kinds, and those of other PMUs among them. */
static void crowded_group(builder *b)
{
    open_request request = of_driver(b, false, NULL);
    int leader = start_event(b, request);
    for (size_t count = BETWEEN(b, 1, 10); count && leader != NO_EVENT; count--) {
        request.leader = leader;
        request.kind = CHANCE(b, 75) ? KIND_MODULE : KIND_ANY;
        op open = plausible_open(b, &request);
        const pmu *other = &b->kernel->pmus[BELOW(b, b->kernel->pmu_count)];
        if (!pmu_is_in_software(other) && CHANCE(b, 25)) {
            forget_event(&open);
            SET(open.attr, CONFIG, 0);
            fill_dynamic(b, &open, other);
        }
        open.arg[ARG_COPIES] = CHANCE(b, 15) ? BETWEEN(b, 1, PAST_MOST_COUNTERS) : 0;
        emit_open(b, open);
    }
    exercise_event(b, leader);
}

/* A driver that is asked for an event checks its type and its configuration itself. */
static void odd_events(builder *b)
{
    static const pfz_attr_field fields[] = {PFZ_ATTR_CONFIG, PFZ_ATTR_CONFIG, PFZ_ATTR_CONFIG1,
                                            PFZ_ATTR_CONFIG2};
    open_request request = of_driver(b, false, "!disabled");
    for (size_t count = BETWEEN(b, 1, 4); count; count--) {
        op open = plausible_open(b, &request);
        pfz_attr_field field = PFZ_RNG_PICK(b->rng, fields);
        if (CHANCE(b, 25)) {
            forget_event(&open);
            SET(open.attr, TYPE, BETWEEN(b, UNUSED_TYPES, INT32_MAX));
        } else {
            unsigned width = CHANCE(b, 50) ? 8 : (unsigned)BETWEEN(b, 9, 64);
            pfz_attr_set(open.attr, field,
                         CHANCE(b, 50) ? pfz_rng_boundary(b->rng, width)
                                       : pfz_rng_next(b->rng) & pfz_low_bits(width));
        }
        int event = emit_open(b, open);
        if (holds_event(b, event))
            EMIT(b, READ, WITH(EVENT, event));
    }
}

/* The count between two reads tells how many overflows there were. */
static void counted_overflows(builder *b)
{
    open_request request = of_driver(b, true, UNFILTERED);
    op open = plausible_open(b, &request);
    if (request.mode == GEN_SAMPLING && op_text(&open, ARG_PMU))
        SET(open.attr, SAMPLE_PERIOD, CHANCE(b, 50) ? FAST_PERIOD : BETWEEN(b, 2, SMALL_PERIOD));
    SET(open.attr, READ_FORMAT, 0);
    int event = emit_open(b, open);
    int ring = holds_event(b, event) ? emit_mmap(b, event) : NO_RING;
    if (ring == NO_RING)
        return;
    EMIT(b, READ, WITH(EVENT, event));
    EMIT(b, WORK, WITH(KIND, WORK_BUSY), WITH(COUNT, SURE_INTERRUPT_US));
    EMIT(b, READ, WITH(EVENT, event));
    EMIT(b, CONSUME, WITH(RING, ring));
}

void scenario_driver(builder *b)
{
    static void (*const all[])(builder * b) = {crowded_group, odd_events, counted_overflows};
    PFZ_RNG_PICK(b->rng, all)(b);
}

static void emit_module(builder *b, const char *name, bool is_loaded)
{
    op step = MAKE(b, MODULE, WITH(ON, is_loaded));
    op_set_text(&step, ARG_MODULE, name);
    builder_emit(b, step);
}

/* With its events in use, or just closed. A driver that pins its module refuses the former. */
void scenario_unloading(builder *b)
{
    const char *name = b->kernel->modules[BELOW(b, b->kernel->module_count)];
    for (size_t count = BETWEEN(b, 1, 3); count; count--) {
        int event = start_event(b, of_driver(b, CHANCE(b, 50), CHANCE(b, 70) ? "!disabled" : NULL));
        add_members(b, event, BELOW(b, 3));
    }
    if (CHANCE(b, 30))
        emit_fork(b, CHANCE(b, 50) ? AS_THREAD : AS_PROCESS);
    if (CHANCE(b, 30))
        emit_release_all(b);
    emit_module(b, name, false);
    for (unsigned round = 0; round < 2; round++) {
        for (size_t count = BETWEEN(b, 2, 12); count && builder_held_events(b); count--)
            emit_quick_action(b);
        emit_linger(b);
        if (round == 0 && CHANCE(b, 50))
            emit_module(b, name, true);
    }
    emit_release_all(b);
}
