#include "lib/base/arena.h"

#include <stdlib.h>
#include <string.h>

/* AddressSanitizer sees only whole chunks, unless it is told where each allocation ends. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MARKS_ALLOCATIONS
#endif
#endif
#if defined(MARKS_ALLOCATIONS) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define GAP 8
#else
#define GAP 0
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    FIRST_CHUNK_SIZE = 1024,
    LARGEST_SPARE_SIZE = 256 << 10,
};

struct pfz_arena_chunk {
    struct pfz_arena_chunk *older;
    size_t size;
    uint64_t words[];
};

static bool add_chunk(pfz_arena *arena, size_t needed)
{
    size_t size = FIRST_CHUNK_SIZE;
    if (arena->chunk)
        size = 2 * PFZ_MIN(arena->chunk->size, LARGEST_SPARE_SIZE / 2);
    size = PFZ_MAX(size, needed);
    struct pfz_arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = arena->chunk;
    chunk->size = size;
    ASAN_POISON_MEMORY_REGION(chunk->words, size);
    arena->chunk = chunk;
    arena->used = 0;
    return true;
}

void *pfz_arena_alloc(pfz_arena *arena, size_t count, size_t size)
{
    uint64_t total;
    bool possible = pfz_mul(count, size, &total) && total < SIZE_MAX / 2;
    size_t needed = (size_t)(total + 7) / 8 * 8 + GAP;
    bool fits = arena->chunk && needed <= arena->chunk->size - arena->used;
    if (!possible || (!fits && !add_chunk(arena, needed))) {
        arena->failed = true;
        return NULL;
    }
    void *start = arena->chunk->words + arena->used / 8;
    arena->used += needed;
    ASAN_UNPOISON_MEMORY_REGION(start, (size_t)total);
    return start;
}

void *pfz_arena_zeroed(pfz_arena *arena, size_t count, size_t size)
{
    void *start = pfz_arena_alloc(arena, count, size);
    return start ? memset(start, 0, count * size) : NULL;
}

void *pfz_arena_grow(pfz_arena *arena, const void *array, size_t count, size_t capacity,
                     size_t size)
{
    void *bigger = pfz_arena_alloc(arena, capacity, size);
    return bigger && count ? memcpy(bigger, array, count * size) : bigger;
}

char *pfz_arena_copy(pfz_arena *arena, const void *data, size_t size)
{
    char *copy = pfz_arena_alloc(arena, size + 1, 1);
    if (copy && size)
        memcpy(copy, data, size);
    if (copy)
        copy[size] = '\0';
    return copy;
}

void pfz_arena_reset(pfz_arena *arena)
{
    while (arena->chunk && arena->chunk->older) {
        struct pfz_arena_chunk *older = arena->chunk->older;
        arena->chunk->older = older->older;
        free(older);
    }
    if (arena->chunk)
        ASAN_POISON_MEMORY_REGION(arena->chunk->words, arena->used);
    arena->used = 0;
    arena->failed = false;
}

void pfz_arena_free(pfz_arena *arena)
{
    pfz_arena_reset(arena);
    free(arena->chunk);
    arena->chunk = NULL;
}
