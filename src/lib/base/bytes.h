/* Unaligned loads and stores in either byte order, and a cursor that cannot leave its buffer. */
#ifndef PFZ_BASE_BYTES_H
#define PFZ_BASE_BYTES_H

#include "perfuzz/common.h"

#include <string.h>

static inline pfz_byte_order pfz_host_order(void)
{
    const uint16_t one = 1;
    return *(const uint8_t *)&one ? PFZ_LITTLE_ENDIAN : PFZ_BIG_ENDIAN;
}

static inline uint16_t pfz_swap16(uint16_t value)
{
    return (uint16_t)(value << 8 | value >> 8);
}

static inline uint32_t pfz_swap32(uint32_t value)
{
    return value << 24 | (value & 0xff00) << 8 | (value >> 8 & 0xff00) | value >> 24;
}

static inline uint64_t pfz_swap64(uint64_t value)
{
    return (uint64_t)pfz_swap32((uint32_t)value) << 32 | pfz_swap32((uint32_t)(value >> 32));
}

/*
 * A read past the end yields zero or NULL and sets `overrun`, which stays set: decode a whole
 * structure, then test once.
 */
typedef struct pfz_cursor {
    const uint8_t *at;
    size_t left;
    pfz_byte_order order;
    bool overrun;
} pfz_cursor;

static inline pfz_cursor pfz_cursor_over(const void *data, size_t size, pfz_byte_order order)
{
    return (pfz_cursor){.at = data, .left = size, .order = order};
}

/* Steps over `size` bytes and returns where they start. */
static inline const uint8_t *pfz_take(pfz_cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;
    if (size > cursor->left) {
        cursor->overrun = true;
        cursor->left = 0;
        return NULL;
    }
    if (size) {
        cursor->at += size;
        cursor->left -= (size_t)size;
    }
    return start;
}

static inline uint8_t pfz_take8(pfz_cursor *cursor)
{
    const uint8_t *at = pfz_take(cursor, 1);
    return at ? *at : 0;
}

/* Defines pfz_loadN, pfz_storeN and pfz_takeN. */
#define PFZ_DEFINE_ACCESSORS(bits)                                                           \
    static inline uint##bits##_t pfz_load##bits(const void *from, pfz_byte_order order)      \
    {                                                                                        \
        uint##bits##_t value;                                                                \
        memcpy(&value, from, sizeof value);                                                  \
        return order == pfz_host_order() ? value : pfz_swap##bits(value);                    \
    }                                                                                        \
    static inline void pfz_store##bits(void *to, uint##bits##_t value, pfz_byte_order order) \
    {                                                                                        \
        value = order == pfz_host_order() ? value : pfz_swap##bits(value);                   \
        memcpy(to, &value, sizeof value);                                                    \
    }                                                                                        \
    static inline uint##bits##_t pfz_take##bits(pfz_cursor *cursor)                          \
    {                                                                                        \
        const uint8_t *at = pfz_take(cursor, (bits) / 8);                                    \
        return at ? pfz_load##bits(at, cursor->order) : 0;                                   \
    }

PFZ_DEFINE_ACCESSORS(16)
PFZ_DEFINE_ACCESSORS(32)
PFZ_DEFINE_ACCESSORS(64)

/* These two are for a number whose size, of 1, 2, 4 or 8 bytes, comes from a table. */
static inline uint64_t pfz_load_sized(const void *from, size_t size, pfz_byte_order order)
{
    return size == 8   ? pfz_load64(from, order)
           : size == 4 ? pfz_load32(from, order)
           : size == 2 ? pfz_load16(from, order)
                       : *(const uint8_t *)from;
}

static inline void pfz_store_sized(void *to, uint64_t value, size_t size, pfz_byte_order order)
{
    if (size == 8)
        pfz_store64(to, value, order);
    else if (size == 4)
        pfz_store32(to, (uint32_t)value, order);
    else if (size == 2)
        pfz_store16(to, (uint16_t)value, order);
    else
        *(uint8_t *)to = (uint8_t)value;
}

#endif
