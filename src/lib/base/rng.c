#include "lib/base/rng.h"

#include <string.h>

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t pfz_rng_next(pfz_rng *rng)
{
    uint64_t mixed = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

pfz_rng pfz_rng_seeded(uint64_t seed, uint64_t stream)
{
    pfz_rng rng = {seed};
    rng.state = pfz_rng_next(&rng) ^ stream;
    rng.state = pfz_rng_next(&rng);
    return rng;
}

size_t pfz_rng_below(pfz_rng *rng, size_t bound)
{
    return bound ? (size_t)(pfz_rng_next(rng) % bound) : 0;
}

uint64_t pfz_rng_between(pfz_rng *rng, uint64_t low, uint64_t high)
{
    uint64_t span = high - low + 1;
    return span ? low + pfz_rng_next(rng) % span : pfz_rng_next(rng);
}

bool pfz_rng_one_in(pfz_rng *rng, unsigned n)
{
    return pfz_rng_below(rng, n) == 0;
}

bool pfz_rng_percent(pfz_rng *rng, unsigned percent)
{
    return pfz_rng_below(rng, 100) < percent;
}

uint64_t pfz_rng_bit_of(pfz_rng *rng, uint64_t mask)
{
    for (size_t skip = pfz_rng_below(rng, pfz_popcount(mask)); skip; skip--)
        mask &= mask - 1;
    return mask & (0 - mask);
}

uint64_t pfz_rng_boundary(pfz_rng *rng, unsigned width)
{
    uint64_t all = pfz_low_bits(width);
    uint64_t power = pfz_rng_bit_of(rng, all);
    uint64_t top = all ^ all >> 1;
    const uint64_t values[] = {0,       1,     all,       all - 1,   top,
                               top - 1, power, power - 1, power + 1, ~power};
    return PFZ_RNG_PICK(rng, values) & all;
}

void pfz_rng_fill(pfz_rng *rng, void *data, size_t size)
{
    uint8_t *bytes = data;
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++) {
        word = i % 8 ? word >> 8 : pfz_rng_next(rng);
        bytes[i] = (uint8_t)word;
    }
}

static unsigned weight_at(const unsigned *weights, size_t index, size_t stride)
{
    unsigned weight;
    memcpy(&weight, (const char *)weights + index * stride, sizeof weight);
    return weight;
}

size_t pfz_rng_weighted(pfz_rng *rng, const unsigned *weights, size_t count, size_t stride)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += weight_at(weights, i, stride);
    size_t point = pfz_rng_below(rng, total);
    for (size_t i = 0; i < count; i++) {
        unsigned weight = weight_at(weights, i, stride);
        if (point < weight)
            return i;
        point -= weight;
    }
    return 0;
}
