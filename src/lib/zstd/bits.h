/* The bit streams of entropy-coded data, which are read from their last byte to their first. */
#ifndef PFZ_ZSTD_BITS_H
#define PFZ_ZSTD_BITS_H

#include "lib/base/bytes.h"
#include "lib/base/util.h"

/* Reading past the start yields zeros and makes `left` negative: test once, at the end. */
typedef struct pfz_bits {
    const uint8_t *start;
    ptrdiff_t left;
    uint64_t ahead; /* the next bit is the top one */
} pfz_bits;

enum {
    PFZ_BITS_PER_REFILL = 57
};

/* The position of the highest set bit of a value that is not 0. */
static inline unsigned pfz_top_bit(uint32_t value)
{
#if defined(__GNUC__)
    return 31 - (unsigned)__builtin_clz(value);
#else
    unsigned bit = 0;
    while (value >>= 1)
        bit++;
    return bit;
#endif
}

/* A little-endian number of 0 to 8 bytes. */
static inline uint64_t pfz_load_short(const uint8_t *from, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | from[size];
    return value;
}

static inline void pfz_bits_refill(pfz_bits *bits)
{
    size_t left = (size_t)bits->left, bytes = (left + 7) / 8;
    if (bits->left >= PFZ_BITS_PER_REFILL)
        bits->ahead = pfz_load64(bits->start + bytes - 8, PFZ_LITTLE_ENDIAN) << (-left & 7);
    else if (bits->left > 0)
        bits->ahead = pfz_load_short(bits->start, bytes) << (64 - left);
}

/* False when the stream lacks the set bit that marks its end. */
static inline bool pfz_bits_open(pfz_bits *bits, const uint8_t *data, size_t size)
{
    if (size == 0 || data[size - 1] == 0)
        return false;
    *bits = (pfz_bits){data, (ptrdiff_t)(8 * (size - 1) + pfz_top_bit(data[size - 1])), 0};
    pfz_bits_refill(bits);
    return true;
}

static inline void pfz_bits_skip(pfz_bits *bits, unsigned count)
{
    bits->ahead <<= count;
    bits->left -= (ptrdiff_t)count;
}

/* From 0 to 32 bits. */
static inline uint32_t pfz_bits_read(pfz_bits *bits, unsigned count)
{
    uint32_t value = (uint32_t)(bits->ahead >> 1 >> (63 - count));
    pfz_bits_skip(bits, count);
    return value;
}

#endif
