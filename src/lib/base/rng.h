/*
 * A seeded random source that gives the same numbers on every machine. C leaves the order of a
 * call's arguments and of most operands open, so draw at most once in each such expression.
 */
#ifndef PFZ_BASE_RNG_H
#define PFZ_BASE_RNG_H

#include "lib/base/util.h"

typedef struct pfz_rng {
    uint64_t state;
} pfz_rng;

/* Each stream of one seed is an independent sequence. */
pfz_rng pfz_rng_seeded(uint64_t seed, uint64_t stream);

uint64_t pfz_rng_next(pfz_rng *rng);
/* From 0 to bound - 1, or 0 when bound is 0. */
size_t pfz_rng_below(pfz_rng *rng, size_t bound);
/* From low to high, both included. */
uint64_t pfz_rng_between(pfz_rng *rng, uint64_t low, uint64_t high);
bool pfz_rng_one_in(pfz_rng *rng, unsigned n);
bool pfz_rng_percent(pfz_rng *rng, unsigned percent);
/* One of the set bits of `mask`, or 0 when it has none. */
uint64_t pfz_rng_bit_of(pfz_rng *rng, uint64_t mask);
/* A value of `width` bits where limits tend to lie: 0, all ones, a power of two or a neighbour. */
uint64_t pfz_rng_boundary(pfz_rng *rng, unsigned width);
void pfz_rng_fill(pfz_rng *rng, void *data, size_t size);

/* An index below `count`, in proportion to weights that lie `stride` bytes apart. */
size_t pfz_rng_weighted(pfz_rng *rng, const unsigned *weights, size_t count, size_t stride);

#define PFZ_RNG_PICK(rng, array) ((array)[pfz_rng_below((rng), PFZ_COUNT(array))])
/* A pointer to a row of a table whose rows have an `unsigned weight`. */
#define PFZ_RNG_PICK_WEIGHTED(rng, table) \
    (&(table)[pfz_rng_weighted((rng), &(table)[0].weight, PFZ_COUNT(table), sizeof((table)[0]))])

#endif
