/* Chooses which event an open asks for: its PMU, type and configuration. */
#include "common/gen/builder.h"

#include <string.h>

enum {
    BREAKPOINT_SLOTS = 4,
    RETURN_PROBE = 1
};

static bool is_named(const pmu *unit, const char *name)
{
    return strcmp(unit->name, name) == 0;
}

static bool serves(builder *b, event_kind kind, const pmu *unit)
{
    switch (kind) {
    case KIND_HARDWARE:
        return unit->is_core && unit->hardware_ids;
    case KIND_CACHE:
        return unit->is_core && unit->cache_ids;
    case KIND_RAW:
        return unit->type == PFZ_TYPE_RAW;
    case KIND_SOFTWARE:
    case KIND_CLOCK:
        return unit->type == PFZ_TYPE_SOFTWARE;
    case KIND_TRACEPOINT:
        return unit->type == PFZ_TYPE_TRACEPOINT && b->kernel->tracepoint_count;
    case KIND_BREAKPOINT:
        return unit->type == PFZ_TYPE_BREAKPOINT && builder_breakpoints(b) < BREAKPOINT_SLOTS;
    case KIND_DYNAMIC:
        return !pmu_is_in_software(unit) && unit->type != UINT32_MAX;
    case KIND_KPROBE:
        return is_named(unit, "kprobe") && builder_is_privileged(b) &&
               (b->kernel->symbols & pfz_low_bits((unsigned)kprobe_trigger_count));
    case KIND_UPROBE:
        return is_named(unit, "uprobe") && builder_is_privileged(b);
    case KIND_MODULE:
        return unit->module && unit->type != UINT32_MAX;
    case KIND_ANY:
    case KIND_LIMIT:
        break;
    }
    return false;
}

/* A machine with several kinds of core needs to be told which one. */
static void name_core_pmu(builder *b, op *open, const pmu *unit)
{
    if (unit != model_pmu_of(open, b->kernel))
        op_set_text(open, ARG_PMU, unit->name);
}

static void fill_hardware(builder *b, op *open, const pmu *unit)
{
    SET(open->attr, TYPE, PFZ_TYPE_HARDWARE);
    SET(open->attr, CONFIG, builder_pick(b, unit->hardware_ids));
    name_core_pmu(b, open, unit);
}

static void fill_cache(builder *b, op *open, const pmu *unit)
{
    SET(open->attr, TYPE, PFZ_TYPE_HW_CACHE);
    SET(open->attr, CONFIG, pmu_cache_config((unsigned)builder_pick(b, unit->cache_ids)));
    name_core_pmu(b, open, unit);
}

/* A PMU that has aliases knows few other events, so most of its configurations start from one. */
static void fill_raw(builder *b, op *open, const pmu *unit)
{
    SET(open->attr, TYPE, PFZ_TYPE_RAW);
    bool from_alias = unit->alias_count && CHANCE(b, unit->format_count > 1 ? 70 : 97);
    if (from_alias) {
        const pmu_entry *alias = &unit->aliases[BELOW(b, unit->alias_count)];
        pmu_apply_terms(unit, pfz_span_of(alias->text), b->rng, open->attr);
    }
    for (size_t i = 0; i < unit->format_count; i++) {
        const pmu_format *format = &unit->formats[i];
        if (!CHANCE(b, !from_alias ? 40 : unit->format_count > 1 ? 4 : 0))
            continue;
        unsigned width = pfz_popcount(format->mask);
        uint64_t value = CHANCE(b, 30) ? pfz_rng_boundary(b->rng, width) : pfz_rng_next(b->rng);
        pmu_format_store(format, value, open->attr);
    }
}

void fill_dynamic(builder *b, op *open, const pmu *unit)
{
    fill_raw(b, open, unit);
    op_set_text(open, ARG_PMU, unit->name);
}

static void fill_software(builder *b, op *open, const pmu *unit)
{
    const uint64_t lively =
        PFZ_BIT(PFZ_COUNT_SW_PAGE_FAULTS) | PFZ_BIT(PFZ_COUNT_SW_CONTEXT_SWITCHES);
    uint64_t ids = b->kernel->software_ids & (CHANCE(b, 40) ? lively : UINT64_MAX);
    (void)unit;
    SET(open->attr, TYPE, PFZ_TYPE_SOFTWARE);
    SET(open->attr, CONFIG, ids ? builder_pick(b, ids) : PFZ_COUNT_SW_CPU_CLOCK);
}

static void fill_clock(builder *b, op *open, const pmu *unit)
{
    (void)unit;
    SET(open->attr, TYPE, PFZ_TYPE_SOFTWARE);
    SET(open->attr, CONFIG, CHANCE(b, 50) ? PFZ_COUNT_SW_CPU_CLOCK : PFZ_COUNT_SW_TASK_CLOCK);
}

static void fill_tracepoint(builder *b, op *open, const pmu *unit)
{
    const target *kernel = b->kernel;
    const char *name = tracepoint_triggers[BELOW(b, tracepoint_trigger_count)].name;
    (void)unit;
    if (!target_find_tracepoint(kernel, name) || CHANCE(b, 20))
        name = kernel->tracepoints[BELOW(b, kernel->tracepoint_count)].name;
    SET(open->attr, TYPE, PFZ_TYPE_TRACEPOINT);
    op_set_text(open, ARG_TRACEPOINT, name);
}

void fill_breakpoint(builder *b, op *step)
{
    bool x86 = target_is_x86(b->kernel);
    SET(step->attr, TYPE, PFZ_TYPE_BREAKPOINT);
    if (CHANCE(b, 30)) {
        step->arg[ARG_SITE] = CHANCE(b, 70) ? SITE_CALL : SITE_RECURSE;
        SET(step->attr, BP_TYPE, PFZ_BREAKPOINT_X);
        SET(step->attr, BP_ADDR, 0);
        SET(step->attr, BP_LEN, x86 ? 8 : 4);
        return;
    }
    uint64_t length = PFZ_BIT(BELOW(b, 4));
    step->arg[ARG_SITE] = SITE_DATA;
    SET(step->attr, BP_TYPE,
        BETWEEN(b, x86 ? PFZ_BREAKPOINT_W : PFZ_BREAKPOINT_R, PFZ_BREAKPOINT_RW));
    SET(step->attr, BP_ADDR, length * BELOW(b, 16 / length));
    SET(step->attr, BP_LEN, length);
}

static void fill_new_breakpoint(builder *b, op *open, const pmu *unit)
{
    (void)unit;
    fill_breakpoint(b, open);
}

static void fill_probe(builder *b, op *open, const pmu *unit)
{
    SET(open->attr, TYPE, PFZ_TYPE_RAW);
    SET(open->attr, CONFIG, CHANCE(b, 45) ? RETURN_PROBE : 0);
    op_set_text(open, ARG_PMU, unit->name);
}

static void fill_kprobe(builder *b, op *open, const pmu *unit)
{
    uint64_t symbols = b->kernel->symbols & pfz_low_bits((unsigned)kprobe_trigger_count);
    fill_probe(b, open, unit);
    op_set_text(open, ARG_SYMBOL, kprobe_triggers[builder_pick(b, symbols)].name);
}

static void fill_uprobe(builder *b, op *open, const pmu *unit)
{
    static const site_id sites[] = {SITE_CALL,    SITE_CALL, SITE_RECURSE,
                                    SITE_RECURSE, SITE_LOAD, SITE_FORK};
    fill_probe(b, open, unit);
    open->arg[ARG_SITE] = PFZ_RNG_PICK(b->rng, sites);
    /* The kernel refuses a probe on a trap, and one that differs from its site's others in having
     * a reference counter. */
    open->arg[ARG_SITE] = CHANCE(b, 4) ? SITE_TRAP : open->arg[ARG_SITE];
    open->arg[ARG_COUNTER] = CHANCE(b, 35);
    for (size_t i = 0; i < b->program->count; i++) {
        const op *earlier = &b->program->ops[i];
        if (earlier->kind == OP_OPEN && op_text(earlier, ARG_PMU) &&
            earlier->arg[ARG_SITE] == open->arg[ARG_SITE] && CHANCE(b, 70))
            open->arg[ARG_COUNTER] = earlier->arg[ARG_COUNTER];
    }
}

/* Closing a tracepoint or a probe waits for a grace period, so they are chosen less often. */
static const struct kind_info {
    unsigned weight;
    void (*fill)(builder *b, op *open, const pmu *unit);
} kinds[KIND_LIMIT] = {
    [KIND_HARDWARE] = {25, fill_hardware},
    [KIND_CACHE] = {10, fill_cache},
    [KIND_RAW] = {10, fill_raw},
    [KIND_SOFTWARE] = {40, fill_software},
    [KIND_CLOCK] = {25, fill_clock},
    [KIND_TRACEPOINT] = {6, fill_tracepoint},
    [KIND_BREAKPOINT] = {14, fill_new_breakpoint},
    [KIND_DYNAMIC] = {12, fill_dynamic},
    [KIND_KPROBE] = {1, fill_kprobe},
    [KIND_UPROBE] = {2, fill_uprobe},
    [KIND_MODULE] = {0, fill_dynamic},
};

bool gen_focus_has_pmu(const gen_focus *focus, const pmu *unit)
{
    for (size_t i = 0; i < focus->pmu_count; i++) {
        if (focus->pmus[i] == unit)
            return true;
    }
    return focus->pmu_count == 0;
}

typedef struct pmu_filter {
    uint64_t abilities;
    const pmu *leader;
    bool focused;
} pmu_filter;

/* One of the PMUs that fit, each as likely as the next. */
static const pmu *pick_pmu(builder *b, event_kind kind, const pmu_filter *filter)
{
    const pmu *chosen = NULL;
    unsigned fitting = 0;
    for (size_t i = 0; i < b->kernel->pmu_count; i++) {
        const pmu *unit = &b->kernel->pmus[i];
        bool joins = !filter->leader || unit == filter->leader || pmu_is_in_software(unit) ||
                     pmu_is_in_software(filter->leader);
        if (joins && (unit->abilities & filter->abilities) == filter->abilities &&
            serves(b, kind, unit) &&
            (!filter->focused || gen_focus_has_pmu(&b->gen->focus, unit)) &&
            pfz_rng_one_in(b->rng, ++fitting))
            chosen = unit;
    }
    return chosen;
}

const pmu *choose_event(builder *b, op *open, event_kind wanted, uint64_t abilities,
                        const pmu *leader)
{
    enum {
        ATTEMPTS = 400
    };
    pmu_filter filter = {abilities, leader, true};
    bool takes_any = wanted == KIND_ANY || wanted == KIND_HARDWARE || wanted == KIND_DYNAMIC;
    if (takes_any && b->kernel->module_count && CHANCE(b, 60) && pick_pmu(b, KIND_MODULE, &filter))
        wanted = KIND_MODULE;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        event_kind kind = (event_kind)(PFZ_RNG_PICK_WEIGHTED(b->rng, kinds) - kinds);
        if (wanted != KIND_ANY && attempt < 2)
            kind = attempt == 0 ? wanted : KIND_SOFTWARE;
        const pmu *unit = pick_pmu(b, kind, &filter);
        if (unit) {
            kinds[kind].fill(b, open, unit);
            return unit;
        }
    }
    fill_clock(b, open, NULL);
    return target_pmu_of_type(b->kernel, PFZ_TYPE_SOFTWARE);
}
