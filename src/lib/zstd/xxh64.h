/* XXH64 with seed 0, whose low half is a frame's checksum. */
#ifndef PFZ_ZSTD_XXH64_H
#define PFZ_ZSTD_XXH64_H

#include <stddef.h>
#include <stdint.h>

typedef struct pfz_xxh64 {
    uint64_t lanes[4];
    uint64_t size;
    uint8_t stripe[32]; /* the bytes that do not fill a stripe yet */
} pfz_xxh64;

void pfz_xxh64_begin(pfz_xxh64 *hash);
void pfz_xxh64_add(pfz_xxh64 *hash, const uint8_t *data, size_t size);
uint64_t pfz_xxh64_value(const pfz_xxh64 *hash);

#endif
