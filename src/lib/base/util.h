/* Small macros and checked arithmetic. */
#ifndef PFZ_BASE_UTIL_H
#define PFZ_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFZ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PFZ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PFZ_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PFZ_BIT(n) (UINT64_C(1) << (n))

#if defined(__GNUC__)
#define PFZ_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#else
#define PFZ_PRINTF(format_at, args_at)
#endif

/* The low `width` bits, for any width from 0 to 64. */
static inline uint64_t pfz_low_bits(unsigned width)
{
    return width >= 64 ? UINT64_MAX : PFZ_BIT(width) - 1;
}

static inline unsigned pfz_popcount(uint64_t value)
{
    unsigned count = 0;
    for (; value; value &= value - 1)
        count++;
    return count;
}

/* These two return false on overflow. */
static inline bool pfz_add(uint64_t a, uint64_t b, uint64_t *sum)
{
    *sum = a + b;
    return *sum >= a;
}

static inline bool pfz_mul(uint64_t a, uint64_t b, uint64_t *product)
{
    *product = a * b;
    return (a | b) >> 32 == 0 || a == 0 || *product / a == b;
}

#define PFZ_HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a. Stored file names depend on it, so it never changes. Chain calls through `hash`. */
static inline uint64_t pfz_hash(uint64_t hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
