#include "lib/zstd/xxh64.h"

#include "lib/base/bytes.h"
#include "lib/base/util.h"

#define PRIME1 UINT64_C(0x9e3779b185ebca87)
#define PRIME2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define PRIME3 UINT64_C(0x165667b19e3779f9)
#define PRIME4 UINT64_C(0x85ebca77c2b2ae63)
#define PRIME5 UINT64_C(0x27d4eb2f165667c5)

enum {
    STRIPE = sizeof(((pfz_xxh64 *)0)->stripe)
};

static uint64_t rotate(uint64_t value, unsigned bits)
{
    return value << bits | value >> (64 - bits);
}

static uint64_t mix(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * PRIME2, 31) * PRIME1;
}

void pfz_xxh64_begin(pfz_xxh64 *hash)
{
    *hash = (pfz_xxh64){.lanes = {PRIME1 + PRIME2, PRIME2, 0, -PRIME1}};
}

static void add_stripes(uint64_t lanes[4], const uint8_t *data, size_t count)
{
    uint64_t a = lanes[0], b = lanes[1], c = lanes[2], d = lanes[3];
    for (; count; count--, data += STRIPE) {
        a = mix(a, pfz_load64(data, PFZ_LITTLE_ENDIAN));
        b = mix(b, pfz_load64(data + 8, PFZ_LITTLE_ENDIAN));
        c = mix(c, pfz_load64(data + 16, PFZ_LITTLE_ENDIAN));
        d = mix(d, pfz_load64(data + 24, PFZ_LITTLE_ENDIAN));
    }
    lanes[0] = a;
    lanes[1] = b;
    lanes[2] = c;
    lanes[3] = d;
}

void pfz_xxh64_add(pfz_xxh64 *hash, const uint8_t *data, size_t size)
{
    size_t held = hash->size % STRIPE;
    hash->size += size;
    if (held) {
        size_t part = PFZ_MIN(size, STRIPE - held);
        memcpy(hash->stripe + held, data, part);
        if (held + part < STRIPE)
            return;
        add_stripes(hash->lanes, hash->stripe, 1);
        data += part;
        size -= part;
    }
    add_stripes(hash->lanes, data, size / STRIPE);
    memcpy(hash->stripe, data + size - size % STRIPE, size % STRIPE);
}

uint64_t pfz_xxh64_value(const pfz_xxh64 *hash)
{
    const uint64_t *lanes = hash->lanes;
    uint64_t value = PRIME5;
    if (hash->size >= STRIPE) {
        value =
            rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
        for (size_t i = 0; i < PFZ_COUNT(hash->lanes); i++)
            value = (value ^ mix(0, lanes[i])) * PRIME1 + PRIME4;
    }
    value += hash->size;

    pfz_cursor rest = pfz_cursor_over(hash->stripe, hash->size % STRIPE, PFZ_LITTLE_ENDIAN);
    while (rest.left >= 8)
        value = rotate(value ^ mix(0, pfz_take64(&rest)), 27) * PRIME1 + PRIME4;
    if (rest.left >= 4)
        value = rotate(value ^ pfz_take32(&rest) * PRIME1, 23) * PRIME2 + PRIME3;
    while (rest.left)
        value = rotate(value ^ pfz_take8(&rest) * PRIME5, 11) * PRIME1;

    value = (value ^ value >> 33) * PRIME2;
    value = (value ^ value >> 29) * PRIME3;
    return value ^ value >> 32;
}
