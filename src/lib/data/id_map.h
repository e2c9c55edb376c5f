/* A hash table from 64-bit ids to pointers. Start from {0}. */
#ifndef PFZ_DATA_ID_MAP_H
#define PFZ_DATA_ID_MAP_H

#include "lib/base/util.h"

typedef struct pfz_id_map {
    struct pfz_id_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
    uint64_t seed;
} pfz_id_map;

/* The first value of an id stays. False when memory runs out. */
bool pfz_id_map_add(pfz_id_map *map, uint64_t id, void *value);
/* NULL when the id is absent. */
void *pfz_id_map_get(const pfz_id_map *map, uint64_t id);
void pfz_id_map_free(pfz_id_map *map);

#endif
