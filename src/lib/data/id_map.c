#include "lib/data/id_map.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    LARGEST_UNSEEDED = 1024,
};

struct pfz_id_slot {
    uint64_t id;
    void *value;
};

static struct pfz_id_slot *find_slot(const pfz_id_map *map, uint64_t id)
{
    uint64_t hash = (id ^ map->seed) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    size_t at = (size_t)(hash >> 32) & (map->capacity - 1);
    while (map->slots[at].value && map->slots[at].id != id)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(pfz_id_map *map)
{
    pfz_id_map bigger = {.capacity = PFZ_MAX(2 * map->capacity, FIRST_CAPACITY),
                         .count = map->count};
    bigger.slots = calloc(bigger.capacity, sizeof *bigger.slots);
    if (!bigger.slots)
        return false;
    /* An address is what a file cannot know, so it cannot choose ids that all collide. */
    if (bigger.capacity > LARGEST_UNSEEDED)
        bigger.seed = (uintptr_t)bigger.slots;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value)
            *find_slot(&bigger, map->slots[i].id) = map->slots[i];
    }
    free(map->slots);
    *map = bigger;
    return true;
}

bool pfz_id_map_add(pfz_id_map *map, uint64_t id, void *value)
{
    if (map->count >= map->capacity / 2 && !grow(map))
        return false;
    struct pfz_id_slot *slot = find_slot(map, id);
    if (!slot->value) {
        *slot = (struct pfz_id_slot){id, value};
        map->count++;
    }
    return true;
}

void *pfz_id_map_get(const pfz_id_map *map, uint64_t id)
{
    return map->count ? find_slot(map, id)->value : NULL;
}

void pfz_id_map_free(pfz_id_map *map)
{
    free(map->slots);
}
