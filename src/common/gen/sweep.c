/* Programs that walk through the attr, and leave nothing to chance. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

enum {
    TRAILER = PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_ID | PFZ_SAMPLE_STREAM_ID |
              PFZ_SAMPLE_CPU | PFZ_SAMPLE_IDENTIFIER,
    MASK_BYTES = 4, /* of a mask of 8, the rest is far from any use */
};

/* Whether each of its bits has a meaning of its own, or may get one. */
static bool holds_flags(size_t byte)
{
    PFZ_FOR_EACH_FIELD (field) {
        const pfz_field_info *info = &pfz_fields[field];
        bool is_mask = field == PFZ_ATTR_SAMPLE_TYPE || field == PFZ_ATTR_READ_FORMAT;
        if ((is_mask || pfz_field_is_bitfield(field)) &&
            byte - info->offset < (is_mask ? MASK_BYTES : info->bytes))
            return true;
    }
    return false;
}

static prog *try_bit(const generator *gen, size_t byte, unsigned bit)
{
    pfz_rng rng = pfz_rng_seeded(byte, bit);
    builder b = builder_start(gen, &rng);
    op open = MAKE(&b, OPEN, WITH(EVENT, 0));
    pfz_attr *attr = open.attr = must_have(pfz_attr_new(PFZ_ATTR_KNOWN_SIZE));
    SET(attr, TYPE, PFZ_TYPE_SOFTWARE);
    SET(attr, CONFIG, PFZ_COUNT_SW_TASK_CLOCK);
    SET(attr, SAMPLE_PERIOD, 200000);
    SET(attr, SAMPLE_TYPE, TRAILER);
    SET(attr, SAMPLE_ID_ALL, 1);
    SET(attr, EXCLUDE_KERNEL, 1);
    attr->bytes[byte] ^= (uint8_t)(1u << bit);
    const pfz_attr_rule *rule = pfz_attr_check(attr, NULL);
    if (rule)
        supply_prerequisite(rule, attr, gen->kernel->accepted);
    work_kind work = work_for_side_band(attr, &rng);
    builder_emit(&b, open);
    EMIT(&b, MMAP, WITH(RING, 0), WITH(EVENT, 0), WITH(PAGES, 5));
    EMIT(&b, WORK, WITH(KIND, WORK_SPIN), WITH(COUNT, 500));
    if (work != WORK_LIMIT)
        EMIT(&b, WORK, WITH(KIND, work), WITH(COUNT, 1));
    EMIT(&b, CONSUME, WITH(RING, 0));
    EMIT(&b, READ, WITH(EVENT, 0));
    return builder_finish(&b);
}

prog_list gen_sweep(const generator *gen)
{
    prog_list programs = {0};
    for (size_t byte = pfz_fields[PFZ_ATTR_SAMPLE_TYPE].offset; byte < PFZ_ATTR_KNOWN_SIZE;
         byte++) {
        /* No other field, and no gap between two, is shorter than two bytes. */
        for (unsigned bit = 0, bits = holds_flags(byte) ? 8 : byte % 2 == 0; bit < bits; bit++)
            *XPUSH(programs.items, programs.count) = try_bit(gen, byte, bit);
    }
    return programs;
}
