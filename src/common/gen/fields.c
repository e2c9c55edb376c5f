/* Fills in the fields of a plausible attr, once its event is chosen. */
#include "common/gen/builder.h"

/* A flag with no row here, such as one just added to the table, is set at the usual rate. */
enum {
    USUAL_PERCENT = 14,
    FOCUS_PERCENT = 75,
    NEVER = 0xff
};

static const uint8_t flag_percent[PFZ_ATTR_FIELD_COUNT] = {
    [PFZ_ATTR_DISABLED] = 45,
    [PFZ_ATTR_INHERIT] = 22,
    [PFZ_ATTR_PINNED] = 10,
    [PFZ_ATTR_EXCLUSIVE] = 6,
    [PFZ_ATTR_EXCLUDE_USER] = 5,
    [PFZ_ATTR_EXCLUDE_KERNEL] = 10,
    [PFZ_ATTR_FREQ] = 20,
    [PFZ_ATTR_SAMPLE_ID_ALL] = 50,
    [PFZ_ATTR_ENABLE_ON_EXEC] = 8,
    [PFZ_ATTR_REMOVE_ON_EXEC] = 6,
    [PFZ_ATTR_SIGTRAP] = 7,
    [PFZ_ATTR_INHERIT_THREAD] = 5,
    [PFZ_ATTR_WRITE_BACKWARD] = 9,
    [PFZ_ATTR_AUX_OUTPUT] = NEVER,
    [PFZ_ATTR_AUX_START_PAUSED] = NEVER,
    [PFZ_ATTR_AUX_PAUSE] = NEVER,
    [PFZ_ATTR_AUX_RESUME] = NEVER,
};

static const pfz_attr_field exclusions[] = {
    PFZ_ATTR_EXCLUDE_USER, PFZ_ATTR_EXCLUDE_KERNEL, PFZ_ATTR_EXCLUDE_HV,
    PFZ_ATTR_EXCLUDE_IDLE, PFZ_ATTR_EXCLUDE_HOST,   PFZ_ATTR_EXCLUDE_GUEST,
};

static bool wants(builder *b, pfz_attr_field field, unsigned percent)
{
    const gen_focus *focus = &b->gen->focus;
    return CHANCE(b,
                  focus->fields[field] || focus->named_fields[field] ? FOCUS_PERCENT : percent) &&
           b->kernel->accepted[field];
}

#define WANTS(b, field, percent) wants((b), PFZ_ATTR_##field, (percent))

/* Each bit of the mask with one chance, which itself varies from few bits to nearly all. */
static uint64_t some_bits(builder *b, uint64_t mask)
{
    static const uint8_t percents[] = {10, 25, 25, 50, 90};
    unsigned percent = PFZ_RNG_PICK(b->rng, percents);
    uint64_t bits = 0;
    for (; mask; mask &= mask - 1)
        bits |= CHANCE(b, percent) ? mask & (0 - mask) : 0;
    return bits;
}

static uint64_t at_least_one_bit(builder *b, uint64_t mask)
{
    uint64_t bits = some_bits(b, mask);
    return bits ? bits : pfz_rng_bit_of(b->rng, mask);
}

bool is_clock(const pfz_attr *attr)
{
    return GET(attr, TYPE) == PFZ_TYPE_SOFTWARE && GET(attr, CONFIG) <= PFZ_COUNT_SW_TASK_CLOCK;
}

uint64_t slow_period(builder *b, const pfz_attr *clock)
{
    return GET(clock, FREQ) ? BETWEEN(b, 1, 300) : BETWEEN(b, 3000000, 100000000);
}

uint64_t plausible_period(builder *b, const pfz_attr *attr)
{
    uint64_t type = GET(attr, TYPE);
    if (GET(attr, FREQ))
        return BETWEEN(b, 1, PFZ_MIN(b->kernel->max_sample_rate, CHANCE(b, 15) ? 8000 : 3000));
    if (is_clock(attr))
        return 10000 * BETWEEN(b, CHANCE(b, 10) ? 1 : 20, 80); /* nanoseconds */
    if (pfz_type_is_generic(type))
        return 1000 * BETWEEN(b, 10, 1000);
    return CHANCE(b, 55) ? 1 : BETWEEN(b, 2, CHANCE(b, 85) ? 8 : 100000);
}

static void fill_flags(builder *b, pfz_attr *attr, const pmu *unit)
{
    PFZ_FOR_EACH_FIELD (field) {
        unsigned percent = flag_percent[field] ? flag_percent[field] : USUAL_PERCENT;
        if (pfz_fields[field].width == 1 && percent != NEVER)
            pfz_attr_set(attr, field, wants(b, field, percent));
    }
    for (size_t i = 0; !(unit->abilities & PMU_EXCLUDES) && i < PFZ_COUNT(exclusions); i++)
        pfz_attr_set(attr, exclusions[i], 0);
    if (GET(attr, USE_CLOCKID)) {
        static const uint8_t clocks[] = {PFZ_CLOCK_MONOTONIC, PFZ_CLOCK_MONOTONIC_RAW,
                                         PFZ_CLOCK_REALTIME, PFZ_CLOCK_BOOTTIME, PFZ_CLOCK_TAI};
        SET(attr, CLOCKID,
            clocks[BELOW(b, unit->abilities & PMU_ANY_CLOCK ? PFZ_COUNT(clocks) : 2)]);
    }
    if (GET(attr, SIGTRAP) || WANTS(b, SIG_DATA, 2))
        SET(attr, SIG_DATA, pfz_rng_next(b->rng));
    if (unit->abilities & PMU_AUX_PAUSE)
        SET(attr, AUX_START_PAUSED, WANTS(b, AUX_START_PAUSED, 30));
}

static void fill_branches(builder *b, pfz_attr *attr, const pmu *unit)
{
    const uint64_t levels =
        PFZ_SAMPLE_BRANCH_USER | PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV;
    if (!(unit->branch_bits & ~levels) || !WANTS(b, BRANCH_SAMPLE_TYPE, 35))
        return;
    /* A real PMU takes few combinations of filters. */
    uint64_t bits = unit->branch_bits & PFZ_SAMPLE_BRANCH_ANY;
    if (CHANCE(b, 60))
        bits = pfz_rng_bit_of(b->rng, unit->branch_bits & ~levels);
    for (size_t extra = BELOW(b, 4); extra; extra--)
        bits |= pfz_rng_bit_of(b->rng, unit->branch_bits);
    SET(attr, BRANCH_SAMPLE_TYPE, bits);
    SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) | PFZ_SAMPLE_BRANCH_STACK);
}

static void fill_vector_registers(builder *b, pfz_attr *attr)
{
    SET(attr, SAMPLE_SIMD_REGS_ENABLED, 1);
    SET(attr, SAMPLE_SIMD_VEC_REG_QWORDS, 2u << BELOW(b, 3));
    SET(attr, SAMPLE_SIMD_PRED_REG_QWORDS, BELOW(b, 2));
    uint64_t predicates = GET(attr, SAMPLE_SIMD_PRED_REG_QWORDS) ? 0xff : 0;
    if (GET(attr, SAMPLE_TYPE) & PFZ_SAMPLE_REGS_INTR) {
        SET(attr, SAMPLE_SIMD_VEC_REG_INTR, at_least_one_bit(b, UINT32_MAX));
        SET(attr, SAMPLE_SIMD_PRED_REG_INTR, some_bits(b, predicates));
    }
    if (GET(attr, SAMPLE_TYPE) & PFZ_SAMPLE_REGS_USER) {
        SET(attr, SAMPLE_SIMD_VEC_REG_USER, at_least_one_bit(b, UINT32_MAX));
        SET(attr, SAMPLE_SIMD_PRED_REG_USER, some_bits(b, predicates));
    }
}

static void fill_sample_layout(builder *b, pfz_attr *attr, const pmu *unit)
{
    const uint64_t *accepted = b->kernel->accepted;
    uint64_t bits =
        some_bits(b, accepted[PFZ_ATTR_SAMPLE_TYPE] & ~(uint64_t)PFZ_SAMPLE_BRANCH_STACK);
    if ((bits & PFZ_SAMPLE_WEIGHT) && (bits & PFZ_SAMPLE_WEIGHT_STRUCT))
        bits ^= CHANCE(b, 50) ? PFZ_SAMPLE_WEIGHT : PFZ_SAMPLE_WEIGHT_STRUCT;
    bits |= WANTS(b, SAMPLE_REGS_USER, 0) ? PFZ_SAMPLE_REGS_USER : 0;
    bits |= WANTS(b, SAMPLE_REGS_INTR, 0) ? PFZ_SAMPLE_REGS_INTR : 0;
    bits |= WANTS(b, SAMPLE_STACK_USER, 0) ? PFZ_SAMPLE_STACK_USER : 0;
    bits |= WANTS(b, SAMPLE_MAX_STACK, 0) ? PFZ_SAMPLE_CALLCHAIN : 0;
    SET(attr, SAMPLE_TYPE, bits);
    if (bits & PFZ_SAMPLE_REGS_USER)
        SET(attr, SAMPLE_REGS_USER, at_least_one_bit(b, accepted[PFZ_ATTR_SAMPLE_REGS_USER]));
    if (bits & PFZ_SAMPLE_REGS_INTR)
        SET(attr, SAMPLE_REGS_INTR, at_least_one_bit(b, accepted[PFZ_ATTR_SAMPLE_REGS_INTR]));
    if (bits & PFZ_SAMPLE_STACK_USER)
        SET(attr, SAMPLE_STACK_USER, CHANCE(b, 90) ? 8 * BELOW(b, 128) : 65528 - 8 * BELOW(b, 64));
    if ((bits & PFZ_SAMPLE_CALLCHAIN) && WANTS(b, SAMPLE_MAX_STACK, 50))
        SET(attr, SAMPLE_MAX_STACK,
            BETWEEN(b, 0, PFZ_MIN(b->kernel->max_stack, CHANCE(b, 60) ? 4 : 127)));
    if (unit->is_core && (bits & (PFZ_SAMPLE_REGS_USER | PFZ_SAMPLE_REGS_INTR)) &&
        WANTS(b, SAMPLE_SIMD_REGS_ENABLED, 25))
        fill_vector_registers(b, attr);
}

static void fill_sampling(builder *b, pfz_attr *attr, const pmu *unit)
{
    uint64_t period = plausible_period(b, attr);
    bool counts_cycles = GET(attr, TYPE) == PFZ_TYPE_RAW && !pmu_is_in_software(unit);
    SET(attr, SAMPLE_PERIOD, counts_cycles && !GET(attr, FREQ) ? period * 10007 : period);
    fill_branches(b, attr, unit);
    if (WANTS(b, PRECISE_IP, unit->is_core ? 40 : 6) && unit->precise_levels)
        SET(attr, PRECISE_IP, builder_pick(b, unit->precise_levels));
    if (GET(attr, WATERMARK))
        SET(attr, WAKEUP_WATERMARK, PFZ_BIT(BELOW(b, 16)));
    else if (WANTS(b, WAKEUP_EVENTS, 45))
        SET(attr, WAKEUP_EVENTS, BETWEEN(b, 1, 5));
    if (WANTS(b, AUX_WATERMARK, unit->abilities & PMU_AUX_SAMPLES ? 50 : 2))
        SET(attr, AUX_WATERMARK, PFZ_BIT(BELOW(b, 16)));
}

/* Leaves out what perf_event_paranoid keeps from an ordinary user. */
static void hide_kernel(pfz_attr *attr)
{
    const uint64_t kernel_branches = PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV;
    SET(attr, EXCLUDE_KERNEL, 1);
    SET(attr, EXCLUDE_CALLCHAIN_KERNEL, 1);
    SET(attr, EXCLUDE_HV, 1);
    SET(attr, NAMESPACES, 0);
    SET(attr, TEXT_POKE, 0);
    SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) & ~(uint64_t)PFZ_SAMPLE_PHYS_ADDR);
    SET(attr, BRANCH_SAMPLE_TYPE, GET(attr, BRANCH_SAMPLE_TYPE) & ~kernel_branches);
}

void fill_fields(builder *b, op *open, const pmu *unit, bool sampling)
{
    pfz_attr *attr = open->attr;
    fill_flags(b, attr, unit);
    SET(attr, READ_FORMAT, some_bits(b, b->kernel->accepted[PFZ_ATTR_READ_FORMAT]));
    if (sampling || CHANCE(b, 25))
        fill_sample_layout(b, attr, unit);
    if (sampling)
        fill_sampling(b, attr, unit);
    else
        SET(attr, FREQ, 0);

    bool dropped = b->m.dropped >> b->task & 1;
    if (dropped || !(b->kernel->allows & TARGET_KERNEL_MODE))
        hide_kernel(attr);
    if (!builder_is_privileged(b) && GET(attr, TYPE) == PFZ_TYPE_TRACEPOINT)
        SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) & ~(uint64_t)PFZ_SAMPLE_RAW);
}
