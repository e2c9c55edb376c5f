/* What the generator's attrs cover. */
#include "common/gen/gen.h"
#include "common/target/rules.h"
#include "support/test.h"

enum {
    ATTRS = 20000,
    LEAST_USES = 20
};

static size_t check(const target *kernel, const pfz_attr *attr, const pfz_attr_rule **broken)
{
    return target_check(kernel, &(open_call){.attr = attr}, true, broken);
}

/* The bits that have a meaning of their own. For a plain number: none. */
static uint64_t flag_bits(pfz_attr_field field)
{
    uint64_t known = pfz_field_known_bits(field);
    return pfz_fields[field].width <= 2 || known != pfz_low_bits(pfz_fields[field].width) ? known
                                                                                          : 0;
}

TEST(every_known_bit_is_set_in_20_valid_attrs_of_20000)
{
    static unsigned by_field[PFZ_ATTR_FIELD_COUNT], by_bit[PFZ_ATTR_FIELD_COUNT][64];
    target *kernel = target_everything();
    for (uint64_t i = 0; i < ATTRS; i++) {
        const pfz_attr_rule *broken[MAX_BROKEN_RULES];
        pfz_rng rng = pfz_rng_seeded(1, i);
        pfz_attr *attr = gen_attr(kernel, GEN_OTHER, &rng);
        bool valid = check(kernel, attr, broken) == 0;
        PFZ_FOR_EACH_FIELD (field) {
            uint64_t value = valid ? pfz_attr_seen(attr, field) : 0;
            by_field[field] += value != 0;
            for (unsigned bit = 0; bit < 64; bit++)
                by_bit[field][bit] += value >> bit & 1;
        }
        pfz_attr_free(attr);
    }
    PFZ_FOR_EACH_FIELD (field) {
        if (by_field[field] < LEAST_USES)
            FAIL("%s is set %u times", pfz_fields[field].name, by_field[field]);
        for (unsigned bit = 0; bit < 64; bit++) {
            if ((flag_bits(field) >> bit & 1) && by_bit[field][bit] < LEAST_USES)
                FAIL("bit %u of %s is set %u times", bit, pfz_fields[field].name,
                     by_bit[field][bit]);
        }
    }
    target_free(kernel);
}

TEST(plausible_attrs_break_no_rule)
{
    target *kernel = target_everything();
    for (uint64_t i = 0; i < 3000; i++) {
        const pfz_attr_rule *broken[MAX_BROKEN_RULES];
        pfz_rng rng = pfz_rng_seeded(2, i);
        pfz_attr *attr = gen_attr(kernel, (gen_mode)(GEN_COUNTING + i % 3), &rng);
        if (check(kernel, attr, broken))
            FAIL("attr %u breaks %s", (unsigned)i, broken[0]->name);
        pfz_attr_free(attr);
    }
    target_free(kernel);
}

TEST(each_rule_is_broken_alone)
{
    bool seen[MAX_BROKEN_RULES] = {0};
    target *kernel = target_everything();
    for (uint64_t i = 0; i < 1500; i++) {
        const pfz_attr_rule *broken[MAX_BROKEN_RULES];
        pfz_rng rng = pfz_rng_seeded(3, i);
        pfz_attr *attr = gen_attr(kernel, GEN_BROKEN_RULE, &rng);
        test_context("attr %u", (unsigned)i);
        size_t count = check(kernel, attr, broken);
        if (count != 1)
            FAIL("it breaks %s, and %s", count ? broken[0]->name : "nothing",
                 count ? broken[1]->name : "no more");
        for (size_t rule = 0; rule < pfz_attr_rule_count; rule++)
            seen[rule] |= broken[0] == &pfz_attr_rules[rule];
        pfz_attr_free(attr);
    }
    for (size_t rule = 0; rule < pfz_attr_rule_count; rule++) {
        if (!seen[rule])
            FAIL("%s is never broken", pfz_attr_rules[rule].name);
    }
    target_free(kernel);
}

TEST(boundary_sizes_are_short_long_and_inside_fields)
{
    unsigned too_short = 0, too_long = 0, inside = 0;
    target *kernel = target_everything();
    for (uint64_t i = 0; i < 1000; i++) {
        pfz_rng rng = pfz_rng_seeded(4, i);
        pfz_attr *attr = gen_attr(kernel, GEN_BOUNDARY, &rng);
        uint64_t size = pfz_attr_stated_size(attr);
        too_short += size < PFZ_ATTR_FIRST_SIZE;
        too_long += size > PFZ_ATTR_KNOWN_SIZE;
        inside += size > PFZ_ATTR_FIRST_SIZE && size < PFZ_ATTR_KNOWN_SIZE && size % 4;
        pfz_attr_free(attr);
    }
    CHECK(too_short >= LEAST_USES && too_long >= LEAST_USES && inside >= LEAST_USES);
    target_free(kernel);
}
