/* A hash table that numbers its distinct keys from 0, and keeps a value for each. */
#ifndef PFZ_BASE_INTERN_H
#define PFZ_BASE_INTERN_H

#include "lib/base/arena.h"

/* Nothing of an entry moves until its table is freed. */
typedef struct pfz_interned {
    uint32_t number, key_size;
    void *value;    /* zeroed at first */
    uint64_t key[]; /* a NUL follows it */
} pfz_interned;

/* Start from {value_size}. */
typedef struct pfz_intern_table {
    size_t value_size;
    uint32_t count;
    pfz_interned **entries; /* by number */
    struct pfz_intern_slot *slots;
    size_t slot_count;
    pfz_arena arena; /* has failed if anything has */
} pfz_intern_table;

/* Adds the key if it is new, and compares its padding too. NULL when memory runs out. */
pfz_interned *pfz_intern(pfz_intern_table *table, const void *key, size_t size);
/* The value of a key that is there, or NULL. */
void *pfz_intern_find(const pfz_intern_table *table, const void *key, size_t size);
void pfz_intern_free(pfz_intern_table *table);

static inline void *pfz_intern_value(pfz_intern_table *table, const void *key, size_t size)
{
    const pfz_interned *entry = pfz_intern(table, key, size);
    return entry ? entry->value : NULL;
}

static inline const void *pfz_key_of(const pfz_interned *entry)
{
    return entry->key;
}

#endif
