/*
 * Root may ask a correct kernel to starve itself or to exhaust its memory. That would look like a
 * bug, so every generated or mutated program passes through here.
 */
#include "common/gen/builder.h"

#include <string.h>

enum {
    MOST_RING_PAGES = 4097,
    MOST_COPIES_IN_ALL = 4400,
    MOST_ENABLED_AT_ONCE = 600,
    MOST_DEPTH = 10000,
    /* Past these, a sample takes so long that interrupts could bring them faster than they end. */
    HEAVY_COPIES = 100,
    HEAVY_STACK = 1024,
    HEAVY_PERIOD_NS = 50000000,
    MOST_COSTLY_COPIES = 8,
    MOST_POLL_MS = 5,
    TRACEPOINT_ID_LIMIT = 1 << 16,
};

/* These fire while a sample's wake-up is delivered, so each sample could cause the next. */
static const char *const reentrant_systems[] = {
    "context_tracking:", "csd:",    "ipi:", "irq:",   "irq_vectors:", "lock:", "msr:", "nmi:",
    "preemptirq:",       "printk:", "rcu:", "timer:",
};

static const struct {
    int64_t least, most;
} setting_ranges[SETTING_LIMIT] = {
    [SETTING_PARANOID] = {-2, 5},
    [SETTING_MAX_STACK] = {-1, MOST_DEPTH},
    [SETTING_MAX_CONTEXTS] = {-1, 1001},
    [SETTING_MLOCK_KB] = {0, 8192},
    /* 0 and 100 switch off throttling. */
    [SETTING_CPU_PERCENT] = {1, 99},
    [SETTING_SAMPLE_RATE] = {0, 100000},
    [SETTING_MUX_INTERVAL] = {0, 1000},
};

static bool is_reentrant(const char *name)
{
    for (size_t i = 0; i < PFZ_COUNT(reentrant_systems); i++) {
        if (strncmp(name, reentrant_systems[i], strlen(reentrant_systems[i])) == 0)
            return true;
    }
    return false;
}

static bool is_cheap_to_copy(const op *open)
{
    return GET(open->attr, TYPE) == PFZ_TYPE_SOFTWARE && !GET(open->attr, SAMPLE_PERIOD) &&
           !GET(open->attr, INHERIT) && !op_text(open, ARG_PMU);
}

/* A breakpoint on the kernel's own code or data may fire without end. */
static void limit_breakpoint(op *step)
{
    const uint64_t unused_kernel_page = UINT64_C(0xfffffffffffff000);
    if (GET(step->attr, TYPE) == PFZ_TYPE_BREAKPOINT && GET(step->attr, BP_ADDR) >> 47)
        SET(step->attr, BP_ADDR, GET(step->attr, BP_ADDR) | unused_kernel_page);
}

static void limit_open(op *open, const target *kernel)
{
    pfz_attr *attr = open->attr;
    const char *point = op_text(open, ARG_TRACEPOINT);
    const pmu *unit = model_pmu_of(open, kernel);
    /* Chance may hit the number that a PMU has on this boot alone. */
    if (unit && GET(attr, TYPE) > PFZ_TYPE_BREAKPOINT && !op_text(open, ARG_PMU))
        op_set_text(open, ARG_PMU, unit->name);
    if (point && is_reentrant(point))
        SET(attr, SAMPLE_PERIOD, 0);
    /* An id by number could be any tracepoint, even the one that traces every function. */
    if (unit && unit->type == PFZ_TYPE_TRACEPOINT && !point &&
        GET(attr, CONFIG) < TRACEPOINT_ID_LIMIT)
        SET(attr, CONFIG, GET(attr, CONFIG) + TRACEPOINT_ID_LIMIT);
    /* A probe inside an instruction corrupts the code, and only its caller can know that. */
    if (open->arg[ARG_SITE] != SITE_NONE && unit && strcmp(unit->name, "uprobe") == 0) {
        const uint64_t past_the_file = UINT64_C(1) << 40;
        SET(attr, PROBE_OFFSET, GET(attr, PROBE_OFFSET) ? past_the_file : 0);
        /* A probe on a trap is refused only once it is set. Until then, that trap repeats. */
        if (open->arg[ARG_SITE] == SITE_TRAP)
            SET(attr, ENABLE_ON_EXEC, 0);
        SET(attr, CONFIG,
            GET(attr, CONFIG) & (GET(attr, CONFIG) >> 32 & 1 ? UINT64_MAX : UINT32_MAX));
    }
    uint64_t most = is_cheap_to_copy(open) ? MOST_COPIES : MOST_COSTLY_COPIES;
    open->arg[ARG_COPIES] = PFZ_MIN(open->arg[ARG_COPIES], most);
}

static void clamp_value(op *step, int64_t least, int64_t most)
{
    int64_t value = (int64_t)step->arg[ARG_VALUE];
    step->arg[ARG_VALUE] = (uint64_t)PFZ_MAX(least, PFZ_MIN(value, most));
}

static void limit_op(op *step, const target *kernel)
{
    /* The kernel refuses a larger ring before it allocates anything: it cannot list its pages. */
    const uint64_t absurd_pages = PFZ_BIT(kernel->page_size == 4096 ? 19 : 32);
    if (step->attr)
        limit_breakpoint(step);
    if (step->kind == OP_OPEN)
        limit_open(step, kernel);
    if (step->arg[ARG_PAGES] > MOST_RING_PAGES && step->arg[ARG_PAGES] <= absurd_pages)
        step->arg[ARG_PAGES] = MOST_RING_PAGES;
    if (step->kind == OP_WORK)
        step->arg[ARG_COUNT] =
            PFZ_MIN(step->arg[ARG_COUNT], work_most((work_kind)step->arg[ARG_KIND]));
    step->arg[ARG_DEPTH] = PFZ_MIN(step->arg[ARG_DEPTH], MOST_DEPTH);
    if (step->kind == OP_POLL)
        clamp_value(step, 0, MOST_POLL_MS);
    if (step->kind == OP_SYSCTL) {
        uint64_t setting = step->arg[ARG_SETTING];
        clamp_value(step, setting_ranges[setting].least, setting_ranges[setting].most);
    }
}

/* Leaves samples to the events that only the program's own steps set off. */
static void limit_interrupts(op *step)
{
    pfz_attr *attr = step->attr;
    if (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_PERIOD)
        step->arg[ARG_VALUE] = PFZ_MAX(step->arg[ARG_VALUE], HEAVY_PERIOD_NS);
    if (step->kind != OP_OPEN || !GET(attr, SAMPLE_PERIOD) || step->arg[ARG_SITE] != SITE_NONE)
        return;
    if (is_clock(attr) && GET(attr, FREQ))
        SET(attr, SAMPLE_FREQ, PFZ_MIN(GET(attr, SAMPLE_FREQ), 1000000000 / HEAVY_PERIOD_NS));
    else if (is_clock(attr))
        SET(attr, SAMPLE_PERIOD, PFZ_MAX(GET(attr, SAMPLE_PERIOD), HEAVY_PERIOD_NS));
    else if (GET(attr, TYPE) != PFZ_TYPE_SOFTWARE || op_text(step, ARG_PMU))
        SET(attr, SAMPLE_PERIOD, 0);
}

/* Each event that is enabled reschedules all the others, within one call that no signal ends. */
static void enable_one_at_most(op *step)
{
    if (step->kind == OP_PRCTL)
        step->arg[ARG_ON] = 0;
    if (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_ENABLE)
        step->arg[ARG_VALUE] = 0;
    if (step->kind == OP_ON_SIGNAL && step->arg[ARG_THEN] == THEN_ENABLE)
        step->arg[ARG_THEN] = THEN_DISABLE;
}

void gen_limit_load(prog *program, const target *kernel)
{
    uint64_t copies = 0;
    bool is_deep = false;
    for (size_t i = program->count; i-- > 0;) {
        if (program->ops[i].kind == OP_PANIC)
            prog_remove(program, i);
    }
    for (op *step = program->ops; step < program->ops + program->count; step++) {
        limit_op(step, kernel);
        step->arg[ARG_COPIES] = PFZ_MIN(step->arg[ARG_COPIES], MOST_COPIES_IN_ALL - copies);
        copies += step->arg[ARG_COPIES];
        is_deep |= step->kind == OP_SYSCTL && step->arg[ARG_SETTING] == SETTING_MAX_STACK &&
                   (int64_t)step->arg[ARG_VALUE] > HEAVY_STACK;
    }
    for (size_t i = 0; i < program->count && (is_deep || copies > HEAVY_COPIES); i++)
        limit_interrupts(&program->ops[i]);
    for (size_t i = 0; i < program->count && copies > MOST_ENABLED_AT_ONCE; i++)
        enable_one_at_most(&program->ops[i]);
}
