#include "lib/attr/constants.h"

#include "lib/base/error.h"
#include "perfuzz/abi.h"

#include <string.h>

/* clang-format off */
#define VALUE(prefix, name, mask, shift) {#name, prefix##name, mask, shift}
#define BIT(prefix, name) {#name, prefix##name, prefix##name, 0}

#define TYPE(name) VALUE(PFZ_TYPE_, name, UINT64_MAX, 0)
static const pfz_constant types[] = {
    TYPE(HARDWARE), TYPE(SOFTWARE), TYPE(TRACEPOINT), TYPE(HW_CACHE), TYPE(RAW), TYPE(BREAKPOINT),
};

#define HW(name) VALUE(PFZ_COUNT_HW_, name, UINT32_MAX, 0)
static const pfz_constant hardware_ids[] = {
    HW(CPU_CYCLES), HW(INSTRUCTIONS), HW(CACHE_REFERENCES), HW(CACHE_MISSES),
    HW(BRANCH_INSTRUCTIONS), HW(BRANCH_MISSES), HW(BUS_CYCLES), HW(STALLED_CYCLES_FRONTEND),
    HW(STALLED_CYCLES_BACKEND), HW(REF_CPU_CYCLES),
};

#define SW(name) VALUE(PFZ_COUNT_SW_, name, UINT64_MAX, 0)
static const pfz_constant software_ids[] = {
    SW(CPU_CLOCK), SW(TASK_CLOCK), SW(PAGE_FAULTS), SW(CONTEXT_SWITCHES), SW(CPU_MIGRATIONS),
    SW(PAGE_FAULTS_MIN), SW(PAGE_FAULTS_MAJ), SW(ALIGNMENT_FAULTS), SW(EMULATION_FAULTS),
    SW(DUMMY), SW(BPF_OUTPUT), SW(CGROUP_SWITCHES),
};

#define CACHE(name, byte) VALUE(PFZ_COUNT_HW_CACHE_, name, 0xff << 8 * (byte), 8 * (byte))
static const pfz_constant cache_ids[] = {
    CACHE(L1D, 0), CACHE(L1I, 0), CACHE(LL, 0), CACHE(DTLB, 0), CACHE(ITLB, 0), CACHE(BPU, 0),
    CACHE(NODE, 0),
    CACHE(OP_READ, 1), CACHE(OP_WRITE, 1), CACHE(OP_PREFETCH, 1),
    CACHE(RESULT_ACCESS, 2), CACHE(RESULT_MISS, 2),
};

#define SAMPLE(name) BIT(PFZ_SAMPLE_, name)
static const pfz_constant sample_bits[] = {
    SAMPLE(IP), SAMPLE(TID), SAMPLE(TIME), SAMPLE(ADDR), SAMPLE(READ), SAMPLE(CALLCHAIN),
    SAMPLE(ID), SAMPLE(CPU), SAMPLE(PERIOD), SAMPLE(STREAM_ID), SAMPLE(RAW), SAMPLE(BRANCH_STACK),
    SAMPLE(REGS_USER), SAMPLE(STACK_USER), SAMPLE(WEIGHT), SAMPLE(DATA_SRC), SAMPLE(IDENTIFIER),
    SAMPLE(TRANSACTION), SAMPLE(REGS_INTR), SAMPLE(PHYS_ADDR), SAMPLE(AUX), SAMPLE(CGROUP),
    SAMPLE(DATA_PAGE_SIZE), SAMPLE(CODE_PAGE_SIZE), SAMPLE(WEIGHT_STRUCT),
};

#define FORMAT(name) BIT(PFZ_FORMAT_, name)
static const pfz_constant read_formats[] = {
    FORMAT(TOTAL_TIME_ENABLED), FORMAT(TOTAL_TIME_RUNNING), FORMAT(ID), FORMAT(GROUP),
    FORMAT(LOST),
};

#define BRANCH(name) BIT(PFZ_SAMPLE_BRANCH_, name)
static const pfz_constant branch_bits[] = {
    BRANCH(USER), BRANCH(KERNEL), BRANCH(HV), BRANCH(ANY), BRANCH(ANY_CALL), BRANCH(ANY_RETURN),
    BRANCH(IND_CALL), BRANCH(ABORT_TX), BRANCH(IN_TX), BRANCH(NO_TX), BRANCH(COND),
    BRANCH(CALL_STACK), BRANCH(IND_JUMP), BRANCH(CALL), BRANCH(NO_FLAGS), BRANCH(NO_CYCLES),
    BRANCH(TYPE_SAVE), BRANCH(HW_INDEX), BRANCH(PRIV_SAVE), BRANCH(COUNTERS),
};

#define ACCESS(name) VALUE(PFZ_BREAKPOINT_, name, UINT64_MAX, 0)
static const pfz_constant breakpoint_types[] = {ACCESS(R), ACCESS(W), ACCESS(RW), ACCESS(X)};

#define CLOCK(name) VALUE(PFZ_CLOCK_, name, UINT64_MAX, 0)
static const pfz_constant clocks[] = {
    CLOCK(REALTIME), CLOCK(MONOTONIC), CLOCK(MONOTONIC_RAW), CLOCK(BOOTTIME), CLOCK(TAI),
};

#define FLAG(name) BIT(PFZ_FLAG_, name)
static const pfz_constant open_flags[] = {
    FLAG(FD_NO_GROUP), FLAG(FD_OUTPUT), FLAG(PID_CGROUP), FLAG(FD_CLOEXEC),
};

#define SET(prefix, items) {prefix, items, PFZ_COUNT(items)}
/* clang-format on */

static const pfz_constant_set sets[PFZ_CONSTANTS_COUNT] = {
    [PFZ_CONSTANTS_NONE] = {"", NULL, 0},
    [PFZ_CONSTANTS_TYPES] = SET("PERF_TYPE_", types),
    [PFZ_CONSTANTS_HARDWARE_IDS] = SET("PERF_COUNT_HW_", hardware_ids),
    [PFZ_CONSTANTS_SOFTWARE_IDS] = SET("PERF_COUNT_SW_", software_ids),
    [PFZ_CONSTANTS_CACHE_IDS] = SET("PERF_COUNT_HW_CACHE_", cache_ids),
    [PFZ_CONSTANTS_SAMPLE_BITS] = SET("PERF_SAMPLE_", sample_bits),
    [PFZ_CONSTANTS_READ_FORMATS] = SET("PERF_FORMAT_", read_formats),
    [PFZ_CONSTANTS_BRANCH_BITS] = SET("PERF_SAMPLE_BRANCH_", branch_bits),
    [PFZ_CONSTANTS_BREAKPOINT_TYPES] = SET("HW_BREAKPOINT_", breakpoint_types),
    [PFZ_CONSTANTS_CLOCKS] = SET("CLOCK_", clocks),
    [PFZ_CONSTANTS_OPEN_FLAGS] = SET("PERF_FLAG_", open_flags),
};

const pfz_constant_set *pfz_constants(pfz_constants_id id)
{
    return &sets[id];
}

static bool describes(const pfz_constant *constant, uint64_t value)
{
    return (value & constant->mask) == pfz_constant_value(constant);
}

uint64_t pfz_constants_union(const pfz_constant_set *set)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < set->count; i++)
        bits |= pfz_constant_value(&set->items[i]);
    return bits;
}

const pfz_constant *pfz_constants_find(const pfz_constant_set *set, uint64_t value)
{
    for (size_t i = 0; i < set->count; i++) {
        if (describes(&set->items[i], value))
            return &set->items[i];
    }
    return NULL;
}

bool pfz_constants_print(const pfz_constant_set *set, uint64_t value, pfz_buf *out)
{
    uint64_t named = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (!describes(&set->items[i], value))
            continue;
        if (named)
            pfz_buf_putc(out, '|');
        pfz_buf_puts(out, set->items[i].name);
        named |= set->items[i].mask;
    }
    if (named && (value & ~named)) {
        pfz_buf_putc(out, '|');
        pfz_buf_hex(out, value & ~named);
    }
    return named != 0;
}

void pfz_constants_print_c(const pfz_constant_set *set, uint64_t value, pfz_buf *out)
{
    uint64_t named = 0;
    for (const pfz_constant *item = set->items; item && item < set->items + set->count; item++) {
        if (!describes(item, value))
            continue;
        pfz_buf_printf(out, "%s%s%s", named ? " | " : "", set->prefix, item->name);
        if (item->shift)
            pfz_buf_printf(out, " << %u", item->shift);
        named |= item->mask;
    }
    if (named && !(value & ~named))
        return;
    pfz_buf_puts(out, named ? " | " : "");
    (value > 9 ? pfz_buf_hex : pfz_buf_decimal)(out, value & ~named);
}

static const pfz_constant *find_name(const pfz_constant_set *set, pfz_span name, pfz_error *error)
{
    pfz_nearest nearest = {.typed = name};
    pfz_span_consume_any_case(&nearest.typed, set->prefix);
    for (size_t i = 0; i < set->count; i++) {
        if (pfz_span_is(nearest.typed, set->items[i].name))
            return &set->items[i];
    }
    if (set->count && name.size && memchr(name.data, ',', name.size)) {
        pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "'%.*s' has a comma; join names with |",
                 PFZ_SPAN_ARGS(name));
        return NULL;
    }
    for (size_t i = 0; i < set->count; i++)
        pfz_nearest_offer(&nearest, set->items[i].name);
    pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "'%.*s' is not a 64-bit number%s%s%s%s%s%s",
             PFZ_SPAN_ARGS(name), set->count ? " or a known " : "", set->prefix,
             !set->count    ? ""
             : *set->prefix ? " name"
                            : "name",
             PFZ_NEAREST_ARGS(nearest));
    return NULL;
}

pfz_status pfz_constants_parse(const pfz_constant_set *set, pfz_span text, uint64_t *value,
                               pfz_error *error)
{
    uint64_t named = 0;
    *value = 0;
    for (bool more = true; more;) {
        pfz_span part;
        uint64_t number;
        more = pfz_span_cut(&text, '|', &part);
        if (!pfz_parse_uint(part, &number)) {
            const pfz_constant *constant = find_name(set, part, error);
            if (!constant)
                return PFZ_ERR_INVALID;
            if ((named & constant->mask) && !describes(constant, *value)) {
                return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                                "%s excludes the name before it", constant->name);
            }
            named |= constant->mask;
            number = pfz_constant_value(constant);
        }
        *value |= number;
    }
    return PFZ_OK;
}
