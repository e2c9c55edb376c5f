/* Finds where a program's values meet the kernel's comparisons. */
#include "common/gen/gen.h"

typedef struct hint_pool {
    hint *hints;
    size_t capacity, seen;
    pfz_rng *rng;
} hint_pool;

/* Keeps an even sample of all that are offered. */
static void offer_hints(hint_pool *pool, hint place, uint64_t value, const uint64_t *pairs,
                        size_t pair_count)
{
    /* 0 and 1 are compared everywhere, so they say nothing about where a value came from. */
    for (size_t i = 0; value > 1 && i < pair_count; i++) {
        if (pairs[2 * i] != value)
            continue;
        size_t slot =
            pool->seen < pool->capacity ? pool->seen : pfz_rng_below(pool->rng, pool->seen + 1);
        place.wanted = pairs[2 * i + 1];
        if (slot < pool->capacity)
            pool->hints[slot] = place;
        pool->seen++;
    }
}

size_t gen_find_hints(const prog *program, const uint64_t *pairs, size_t pair_count, pfz_rng *rng,
                      hint *hints, size_t capacity)
{
    hint_pool pool = {hints, capacity, 0, rng};
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        for (arg_id id = 0; id < ARG_FIRST_TEXT; id++) {
            if (op_takes(step->kind, id) && prog_args[id].type != ARG_IS_WORD &&
                step->kind != OP_WORK)
                offer_hints(&pool, (hint){(uint16_t)i, false, (uint8_t)id}, step->arg[id], pairs,
                            pair_count);
        }
        PFZ_FOR_EACH_FIELD (field) {
            uint64_t value = step->attr ? pfz_attr_get(step->attr, field) : 0;
            offer_hints(&pool, (hint){(uint16_t)i, true, (uint8_t)field}, value, pairs, pair_count);
        }
    }
    return PFZ_MIN(pool.seen, capacity);
}
