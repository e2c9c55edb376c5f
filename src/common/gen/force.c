/* Makes a validity rule's conditions true or false, from its table row alone. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

static void set_length(pfz_attr *attr, size_t length)
{
    if (!pfz_attr_set_length(attr, length))
        out_of_memory();
}

static void set_reserved_bit(pfz_attr *attr, pfz_rng *rng)
{
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    size_t end = PFZ_MIN(attr->length, sizeof known);
    for (unsigned attempt = 0; attempt < 200 && end; attempt++) {
        size_t at = pfz_rng_below(rng, end);
        if (known[at] != 0xff) {
            attr->bytes[at] |= (uint8_t)pfz_rng_bit_of(rng, (uint8_t)~known[at]);
            return;
        }
    }
}

static void set_tail_byte(pfz_attr *attr, pfz_rng *rng)
{
    size_t at = PFZ_ATTR_KNOWN_SIZE + pfz_rng_below(rng, 64);
    set_length(attr, (at + 8) / 8 * 8);
    SET(attr, SIZE, attr->length);
    attr->bytes[at] = (uint8_t)pfz_rng_between(rng, 1, 255);
}

static uint64_t value_that_holds(const pfz_condition *condition, uint64_t value, pfz_rng *rng)
{
    uint64_t field_bits = pfz_low_bits(pfz_fields[condition->field].width);
    uint64_t mask = condition->mask & field_bits;
    uint64_t choices[] = {condition->low, condition->high, 0, 0};
    switch (condition->kind) {
    case PFZ_WHEN_ANY_BIT:
        return value | pfz_rng_bit_of(rng, (mask & 7) && pfz_rng_one_in(rng, 3) ? mask & 7 : mask);
    case PFZ_WHEN_IN_RANGE:
        choices[2] = pfz_rng_between(rng, condition->low, condition->high);
        choices[3] = PFZ_MIN(condition->high, (condition->low + 7) & ~UINT64_C(7));
        return (value & ~mask) | PFZ_RNG_PICK(rng, choices);
    case PFZ_WHEN_ONE_OF:
        return pfz_popcount(pfz_rng_bit_of(rng, condition->mask) - 1);
    case PFZ_WHEN_UNKNOWN_BIT:
        return value | pfz_rng_bit_of(rng, field_bits & ~pfz_field_known_bits(condition->field));
    default:
        return (pfz_rng_one_in(rng, 2) ? pfz_rng_below(rng, 20) : pfz_rng_boundary(rng, 32)) & mask;
    }
}

void force_condition(const pfz_condition *condition, pfz_attr *attr, pfz_rng *rng)
{
    /* "Not zero" is mostly one half of "too large", so more bits are always worth a try. */
    bool wants_more = condition->kind == PFZ_WHEN_ANY_BIT && condition->mask == UINT64_MAX;
    if (!wants_more && pfz_condition_holds(condition, attr))
        return;
    if (condition->kind == PFZ_WHEN_RESERVED) {
        set_reserved_bit(attr, rng);
    } else if (condition->kind == PFZ_WHEN_TAIL) {
        set_tail_byte(attr, rng);
    } else if (condition->kind == PFZ_WHEN_CUT_SHORT) {
        SET(attr, SIZE, attr->length + pfz_rng_between(rng, 1, 64));
    } else {
        uint64_t value = pfz_attr_get(attr, condition->field);
        pfz_attr_set(attr, condition->field, value_that_holds(condition, value, rng));
    }
}

static bool asks_for_zero(const pfz_condition *condition)
{
    return condition->kind == PFZ_WHEN_IN_RANGE && condition->high == 0;
}

/* The one bit that the condition wants clear, or 0. */
static uint64_t single_clear_bit(const pfz_condition *condition)
{
    uint64_t mask = condition->mask & pfz_low_bits(pfz_fields[condition->field].width);
    return asks_for_zero(condition) && pfz_popcount(mask) == 1 ? mask : 0;
}

bool supply_prerequisite(const pfz_attr_rule *rule, pfz_attr *attr, const uint64_t *accepted)
{
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS; i++) {
        pfz_attr_field field = rule->when[i].field;
        uint64_t bit = single_clear_bit(&rule->when[i]) & accepted[field];
        if (bit && field != PFZ_ATTR_AUX_OUTPUT)
            return pfz_attr_set(attr, field, pfz_attr_get(attr, field) | bit);
    }
    return false;
}

bool undo_rule(const pfz_attr_rule *rule, pfz_attr *attr)
{
    size_t count = 0;
    while (count < PFZ_MAX_CONDITIONS && rule->when[count].kind != PFZ_WHEN_END)
        count++;
    if (count == 0)
        return false;
    const pfz_condition *last = &rule->when[count - 1];
    uint64_t value = pfz_attr_get(attr, last->field);
    if (last->kind == PFZ_WHEN_ANY_BIT)
        return pfz_attr_set(attr, last->field, value & ~last->mask);
    return single_clear_bit(last) &&
           pfz_attr_set(attr, last->field, value | single_clear_bit(last));
}
