#include "lib/base/intern.h"

#include <stdlib.h>
#include <string.h>

typedef struct pfz_intern_slot {
    pfz_interned *entry;
    uint32_t hash;
} slot;

/* Keys are mostly arrays of numbers, for which a hash of single bytes is too slow. */
static uint32_t hash_words(const uint8_t *key, size_t size)
{
    uint64_t hash = pfz_hash(PFZ_HASH_START, key, size % 8);
    for (size_t at = size % 8; at < size; at += 8) {
        uint64_t word;
        memcpy(&word, key + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static bool grow(pfz_intern_table *table)
{
    size_t count = PFZ_MAX(2 * table->slot_count, 16);
    slot *slots = table->count < UINT32_MAX / 4 ? calloc(count, sizeof *slots) : NULL;
    pfz_interned **entries = slots ? realloc(table->entries, count / 2 * sizeof(void *)) : NULL;
    if (!entries) {
        free(slots);
        return false;
    }
    for (size_t i = 0; i < table->slot_count; i++) {
        size_t at = table->slots[i].hash;
        if (!table->slots[i].entry)
            continue;
        while (slots[at &= count - 1].entry)
            at++;
        slots[at] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    table->entries = entries;
    return true;
}

static slot *slot_of(const pfz_intern_table *table, const void *key, size_t size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        slot *found = &table->slots[at & (table->slot_count - 1)];
        if (!found->entry || (found->hash == hash && found->entry->key_size == size &&
                              memcmp(found->entry->key, key, size) == 0))
            return found;
    }
}

void *pfz_intern_find(const pfz_intern_table *table, const void *key, size_t size)
{
    const pfz_interned *entry =
        table->count ? slot_of(table, key, size, hash_words(key, size))->entry : NULL;
    return entry ? entry->value : NULL;
}

pfz_interned *pfz_intern(pfz_intern_table *table, const void *key, size_t size)
{
    if (size > INT32_MAX || (table->count >= table->slot_count / 2 && !grow(table))) {
        table->arena.failed = true;
        return NULL;
    }
    uint32_t hash = hash_words(key, size);
    slot *found = slot_of(table, key, size, hash);
    if (found->entry)
        return found->entry;
    size_t key_words = size / 8 + 1;
    pfz_interned *entry =
        pfz_arena_zeroed(&table->arena, 1, sizeof *entry + 8 * key_words + table->value_size);
    if (!entry)
        return NULL;
    entry->number = table->count;
    entry->key_size = (uint32_t)size;
    entry->value = entry->key + key_words;
    memcpy(entry->key, key, size);
    *found = (slot){entry, hash};
    return table->entries[table->count++] = entry;
}

void pfz_intern_free(pfz_intern_table *table)
{
    free(table->entries);
    free(table->slots);
    pfz_arena_free(&table->arena);
    *table = (pfz_intern_table){table->value_size};
}
