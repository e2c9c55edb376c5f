/* What the model knows of a number, or of a condition. */
#ifndef PFZ_MODEL_RANGE_H
#define PFZ_MODEL_RANGE_H

#include "lib/base/util.h"

#define UNBOUNDED UINT64_MAX

typedef enum switch_state {
    IS_OFF,
    IS_ON,
    IS_UNSURE
} switch_state;

typedef struct range {
    uint64_t least, most;
} range;

#define EXACTLY(count) ((range){count, count})
#define UP_TO(count) ((range){0, count})
#define AT_LEAST(count) ((range){count, UNBOUNDED})

static inline switch_state state_and(switch_state a, switch_state b)
{
    return a == IS_OFF || b == IS_OFF ? IS_OFF : a == IS_ON ? b : IS_UNSURE;
}

/* For something that holds if `is_sure`, and otherwise may. */
static inline switch_state state_unless_unsure(bool is_sure)
{
    return is_sure ? IS_ON : IS_UNSURE;
}

static inline bool range_is_exact(range r)
{
    return r.least == r.most;
}

static inline range range_if(switch_state state, range r)
{
    return (range){state == IS_ON ? r.least : 0, state == IS_OFF ? 0 : r.most};
}

static inline range range_sum(range a, range b)
{
    range sum;
    sum.least = pfz_add(a.least, b.least, &sum.least) ? sum.least : UNBOUNDED - 1;
    sum.most = pfz_add(a.most, b.most, &sum.most) ? sum.most : UNBOUNDED;
    return sum;
}

static inline range range_product(range a, range b)
{
    range product;
    product.least = pfz_mul(a.least, b.least, &product.least) ? product.least : UNBOUNDED - 1;
    product.most = pfz_mul(a.most, b.most, &product.most) ? product.most : UNBOUNDED;
    return product;
}

/* How many multiples of `every` a number passes, as it grows from `before` by `added`. */
static inline range range_crossings(range before, range added, uint64_t every)
{
    range after = range_sum(before, added);
    range passed = {added.least / every, UNBOUNDED};
    if (before.most != UNBOUNDED && after.least / every > before.most / every)
        passed.least = PFZ_MAX(passed.least, after.least / every - before.most / every);
    if (added.most != UNBOUNDED)
        passed.most = added.most / every + (added.most % every != 0);
    if (after.most != UNBOUNDED)
        passed.most = PFZ_MIN(passed.most, after.most / every - before.least / every);
    return passed;
}

#endif
