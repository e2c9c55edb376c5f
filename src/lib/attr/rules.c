/* The rules that concern the attr alone, in the order in which the kernel tests them. */
#include "lib/attr/rules.h"

#include <errno.h>

enum {
    BRANCH_LEVELS = PFZ_SAMPLE_BRANCH_USER | PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV,
    TYPES_WITHOUT_PMU_HARDWARE =
        1 << PFZ_TYPE_SOFTWARE | 1 << PFZ_TYPE_TRACEPOINT | 1 << PFZ_TYPE_BREAKPOINT,
};

/* clang-format off */
#define SAMPLES(bit) PFZ_HAS(SAMPLE_TYPE, PFZ_SAMPLE_##bit)
#define IN_SOFTWARE {PFZ_WHEN_ONE_OF, PFZ_ATTR_TYPE, TYPES_WITHOUT_PMU_HARDWARE}
#define UNKNOWN_BIT(field) {PFZ_WHEN_UNKNOWN_BIT, PFZ_ATTR_##field}
#define UNNAMED(field, mask) {PFZ_WHEN_UNNAMED, PFZ_ATTR_##field, (mask)}

const pfz_attr_rule pfz_attr_rules[] = {
    {"size-too-small", PFZ_STAGE_SIZE, E2BIG, {PFZ_BETWEEN(SIZE, 1, PFZ_ATTR_FIRST_SIZE - 1)},
     "size must be at least 64, or 0, which means 64"},
    {"bytes-missing", PFZ_STAGE_COPY, EFAULT, {{PFZ_WHEN_CUT_SHORT}},
     "the attr has fewer bytes than its size says, so the kernel reads past its end"},
    {"unknown-tail", PFZ_STAGE_COPY, E2BIG, {{PFZ_WHEN_TAIL}},
     "the bytes after the last known field must be zero"},
    {"reserved-bits", PFZ_STAGE_FIELDS, EINVAL, {{PFZ_WHEN_RESERVED}},
     "reserved bits and fields must be zero (the errno is E2BIG where the kernel's attr ends before them)"},
    {"unknown-sample-bit", PFZ_STAGE_FIELDS, EINVAL, {UNKNOWN_BIT(SAMPLE_TYPE)},
     "sample_type has a bit that no kernel defines"},
    {"unknown-read-format", PFZ_STAGE_FIELDS, EINVAL, {UNKNOWN_BIT(READ_FORMAT)},
     "read_format has a bit that no kernel defines"},
    {"unknown-branch-bit", PFZ_STAGE_FIELDS, EINVAL,
     {SAMPLES(BRANCH_STACK), UNKNOWN_BIT(BRANCH_SAMPLE_TYPE)},
     "branch_sample_type has a bit that no kernel defines"},
    {"no-branch-type", PFZ_STAGE_FIELDS, EINVAL,
     {PFZ_LACKS(BRANCH_SAMPLE_TYPE, ~(uint64_t)BRANCH_LEVELS), SAMPLES(BRANCH_STACK)},
     "BRANCH_STACK needs a branch_sample_type bit besides USER, KERNEL and HV"},
    {"no-user-regs", PFZ_STAGE_FIELDS, EINVAL,
     {PFZ_CLEAR(SAMPLE_REGS_USER), SAMPLES(REGS_USER)},
     "REGS_USER needs at least one register in sample_regs_user"},
    {"stack-too-large", PFZ_STAGE_FIELDS, EINVAL,
     {SAMPLES(STACK_USER), PFZ_BETWEEN(SAMPLE_STACK_USER, UINT16_MAX, UINT32_MAX)},
     "sample_stack_user must be less than 65535, as a record's size has 16 bits"},
    {"stack-unaligned", PFZ_STAGE_FIELDS, EINVAL,
     {SAMPLES(STACK_USER), PFZ_HAS(SAMPLE_STACK_USER, 7)},
     "sample_stack_user must be a multiple of 8"},
    {"no-intr-regs", PFZ_STAGE_FIELDS, EINVAL,
     {PFZ_CLEAR(SAMPLE_REGS_INTR), SAMPLES(REGS_INTR)},
     "REGS_INTR needs at least one register in sample_regs_intr"},
    {"simd-unsupported", PFZ_STAGE_FIELDS, EINVAL,
     {IN_SOFTWARE, PFZ_HAS(SAMPLE_TYPE, PFZ_SAMPLE_REGS_USER | PFZ_SAMPLE_REGS_INTR),
      PFZ_SET(SAMPLE_SIMD_REGS_ENABLED)},
     "software, tracepoint and breakpoint events have no SIMD registers (the errno is EOPNOTSUPP where a PMU has them)"},
    {"both-weights", PFZ_STAGE_FIELDS, EINVAL, {SAMPLES(WEIGHT), SAMPLES(WEIGHT_STRUCT)},
     "WEIGHT and WEIGHT_STRUCT share one place in a sample: choose one"},
    {"inherit-thread-alone", PFZ_STAGE_FIELDS, EINVAL, {PFZ_CLEAR(INHERIT), PFZ_SET(INHERIT_THREAD)},
     "inherit_thread needs inherit"},
    {"enable-and-remove-on-exec", PFZ_STAGE_FIELDS, EINVAL,
     {PFZ_SET(REMOVE_ON_EXEC), PFZ_SET(ENABLE_ON_EXEC)},
     "enable_on_exec and remove_on_exec exclude each other"},
    {"sigtrap-survives-exec", PFZ_STAGE_FIELDS, EINVAL, {PFZ_CLEAR(REMOVE_ON_EXEC), PFZ_SET(SIGTRAP)},
     "sigtrap needs remove_on_exec"},
    {"period-too-large", PFZ_STAGE_CALL, EINVAL,
     {PFZ_CLEAR(FREQ), PFZ_HAS(SAMPLE_PERIOD, PFZ_BIT(63))},
     "sample_period must be less than 2^63"},
    {"inherited-read-without-tid", PFZ_STAGE_CALL, EINVAL,
     {PFZ_SET(INHERIT), PFZ_LACKS(SAMPLE_TYPE, PFZ_SAMPLE_TID), SAMPLES(READ)},
     "with inherit, a sample_type with READ needs TID too"},
    {"branch-stack-unsupported", PFZ_STAGE_PMU, EOPNOTSUPP,
     {IN_SOFTWARE, SAMPLES(BRANCH_STACK)},
     "software, tracepoint and breakpoint events have no BRANCH_STACK"},
    {"unknown-software-id", PFZ_STAGE_PMU, ENOENT,
     {PFZ_IS(TYPE, PFZ_TYPE_SOFTWARE), UNNAMED(CONFIG, UINT64_MAX)},
     "config is no software event"},
    {"unknown-hardware-id", PFZ_STAGE_PMU, EINVAL,
     {PFZ_IS(TYPE, PFZ_TYPE_HARDWARE), UNNAMED(CONFIG, UINT32_MAX)},
     "config is no generic hardware event (the errno is ENOENT where there is no PMU)"},
    {"unknown-cache-id", PFZ_STAGE_PMU, EINVAL,
     {PFZ_IS(TYPE, PFZ_TYPE_HW_CACHE), UNNAMED(CONFIG, 0xffffff)},
     "config must hold a known cache, operation and result (the errno is ENOENT where there is no PMU)"},
    {"unknown-breakpoint-type", PFZ_STAGE_PMU, EINVAL,
     {PFZ_IS(TYPE, PFZ_TYPE_BREAKPOINT), UNNAMED(BP_TYPE, UINT64_MAX)},
     "bp_type must be R, W, RW or X"},
    {"aux-output-unsupported", PFZ_STAGE_PMU, EOPNOTSUPP,
     {IN_SOFTWARE, PFZ_SET(AUX_OUTPUT)},
     "software, tracepoint and breakpoint events have no aux_output"},
    {"aux-output-and-pause", PFZ_STAGE_PMU, EOPNOTSUPP, {PFZ_SET(AUX_OUTPUT), PFZ_HAS(AUX_ACTION, 6)},
     "aux_output excludes aux_pause and aux_resume"},
    {"aux-pause-and-resume", PFZ_STAGE_PMU, EINVAL, {PFZ_SET(AUX_PAUSE), PFZ_SET(AUX_RESUME)},
     "aux_pause and aux_resume exclude each other"},
    {"aux-start-paused-unsupported", PFZ_STAGE_PMU, EOPNOTSUPP, {IN_SOFTWARE, PFZ_SET(AUX_START_PAUSED)},
     "software, tracepoint and breakpoint events have no AUX area to start paused"},
    {"unknown-clock", PFZ_STAGE_INSTALL, EINVAL, {PFZ_SET(USE_CLOCKID), UNNAMED(CLOCKID, UINT64_MAX)},
     "clockid must be MONOTONIC, MONOTONIC_RAW, REALTIME, BOOTTIME or TAI"},
    {"aux-output-and-sample", PFZ_STAGE_INSTALL, EINVAL,
     {PFZ_SET(AUX_OUTPUT), PFZ_SET(AUX_SAMPLE_SIZE)},
     "aux_output and aux_sample_size exclude each other"},
};
/* clang-format on */

const size_t pfz_attr_rule_count = PFZ_COUNT(pfz_attr_rules);

/* A size that is too small is refused for itself, and hides nothing. */
static size_t seen_length(const pfz_attr *attr)
{
    uint64_t size = PFZ_MAX(pfz_attr_stated_size(attr), PFZ_ATTR_FIRST_SIZE);
    return (size_t)PFZ_MIN(size, attr->length);
}

uint64_t pfz_attr_seen(const pfz_attr *attr, pfz_attr_field field)
{
    const pfz_field_info *info = &pfz_fields[field];
    size_t first_bit = 8u * info->offset + info->bit;
    size_t end_bit = 8 * seen_length(attr);
    size_t bits = end_bit > first_bit ? PFZ_MIN(end_bit - first_bit, 64) : 0;
    return pfz_attr_get(attr, field) & pfz_low_bits((unsigned)bits);
}

bool pfz_attr_has_tail(const pfz_attr *attr, size_t offset)
{
    for (size_t end = seen_length(attr); offset < end; offset++) {
        if (attr->bytes[offset])
            return true;
    }
    return false;
}

static bool has_reserved_bit(const pfz_attr *attr)
{
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    for (size_t at = 0, end = PFZ_MIN(seen_length(attr), sizeof known); at < end; at++) {
        if (attr->bytes[at] & ~known[at])
            return true;
    }
    return false;
}

static bool is_unnamed(const pfz_constant_set *set, uint64_t value, uint64_t mask)
{
    for (size_t i = 0; i < set->count; i++) {
        if ((value & set->items[i].mask) == pfz_constant_value(&set->items[i]))
            mask &= ~set->items[i].mask;
    }
    return mask != 0;
}

bool pfz_condition_holds(const pfz_condition *condition, const pfz_attr *attr)
{
    uint64_t value = pfz_attr_seen(attr, condition->field);
    uint64_t masked = value & condition->mask;
    switch (condition->kind) {
    case PFZ_WHEN_END:
        break;
    case PFZ_WHEN_ANY_BIT:
        return masked != 0;
    case PFZ_WHEN_IN_RANGE:
        return masked >= condition->low && masked <= condition->high;
    case PFZ_WHEN_ONE_OF:
        return value < 64 && (condition->mask >> value & 1);
    case PFZ_WHEN_UNKNOWN_BIT:
        return (value & ~pfz_field_known_bits(condition->field)) != 0;
    case PFZ_WHEN_UNNAMED:
        return is_unnamed(pfz_attr_constants_of(attr, condition->field), value, condition->mask);
    case PFZ_WHEN_RESERVED:
        return has_reserved_bit(attr);
    case PFZ_WHEN_TAIL:
        return pfz_attr_has_tail(attr, PFZ_ATTR_KNOWN_SIZE);
    case PFZ_WHEN_CUT_SHORT:
        return attr->length < pfz_attr_stated_size(attr);
    }
    return true;
}

bool pfz_rule_conditions_hold(const pfz_attr_rule *rule, const pfz_attr *attr)
{
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS && rule->when[i].kind != PFZ_WHEN_END; i++) {
        if (!pfz_condition_holds(&rule->when[i], attr))
            return false;
    }
    return true;
}

const pfz_attr_rule *pfz_attr_check(const pfz_attr *attr, const pfz_attr_rule *after)
{
    for (size_t i = after ? (size_t)(after - pfz_attr_rules) + 1 : 0; i < pfz_attr_rule_count;
         i++) {
        if (pfz_rule_conditions_hold(&pfz_attr_rules[i], attr))
            return &pfz_attr_rules[i];
    }
    return NULL;
}

const char *pfz_attr_rule_name(const pfz_attr_rule *rule)
{
    return rule->name;
}

const char *pfz_attr_rule_explanation(const pfz_attr_rule *rule)
{
    return rule->explanation;
}

int pfz_attr_rule_errno(const pfz_attr_rule *rule)
{
    return rule->error_number;
}
