/* Many small allocations that end together. Start from {0}. */
#ifndef PFZ_BASE_ARENA_H
#define PFZ_BASE_ARENA_H

#include "lib/base/util.h"

typedef struct pfz_arena {
    struct pfz_arena_chunk *chunk; /* the newest */
    size_t used;                   /* of that chunk */
    bool failed;                   /* memory ran out since the last reset */
} pfz_arena;

/* Aligned for 64-bit values, and not zeroed. NULL when memory runs out. */
void *pfz_arena_alloc(pfz_arena *arena, size_t count, size_t size);
void *pfz_arena_zeroed(pfz_arena *arena, size_t count, size_t size);
/* Copies `count` elements to an array of `capacity`. A pointer to the old one stays good. */
void *pfz_arena_grow(pfz_arena *arena, const void *array, size_t count, size_t capacity,
                     size_t size);
/* A copy with a NUL after it. */
char *pfz_arena_copy(pfz_arena *arena, const void *data, size_t size);

/* Ends every allocation, and keeps the newest chunk for the next ones. */
void pfz_arena_reset(pfz_arena *arena);
void pfz_arena_free(pfz_arena *arena);

#endif
