/* What a process has mapped at one moment of a recording. */
#ifndef PFZ_RESOLVE_ADDRESS_SPACE_H
#define PFZ_RESOLVE_ADDRESS_SPACE_H

#include "lib/base/arena.h"

typedef struct pfz_mapped {
    uint64_t start, end;
    uint64_t bias; /* an address minus this is the offset in the object */
    struct pfz_binary *binary;
} pfz_mapped;

/* NULL is the empty space. Processes share all of one but the parts that either has changed. */
typedef struct pfz_space pfz_space;

/* Where spaces get their memory. Start from {0}; freeing the arena ends them all. */
typedef struct pfz_space_pool {
    pfz_arena arena;
    pfz_space *spare;
    size_t spare_count;
} pfz_space_pool;

/* Replaces whatever it overlaps, as mmap() does. Does nothing if the arena fails. */
void pfz_space_map(pfz_space_pool *pool, pfz_space **space, pfz_mapped added);
const pfz_mapped *pfz_space_find(const pfz_space *space, uint64_t address);
pfz_space *pfz_space_share(pfz_space *space);
/* Leaves the space empty. */
void pfz_space_drop(pfz_space_pool *pool, pfz_space **space);

#endif
