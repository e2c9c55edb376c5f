/* A hash table that numbers its distinct keys from 0, and may keep a value for each. */
#ifndef PFZ_PROFILE_INTERN_H
#define PFZ_PROFILE_INTERN_H

#include "lib/base/buf.h"

/* Start from {.value_size = ...}. */
typedef struct intern_table {
    size_t value_size;
    uint32_t count;
    struct intern_entry *entries;
    uint32_t *slots; /* an entry's number plus 1 */
    size_t slot_count;
    pfz_buf keys;
    void *values;
} intern_table;

/* The key's number. A new key gets the next one, and a zeroed value. Compares padding too. */
uint32_t intern(intern_table *table, const void *key, size_t size);
uint32_t intern_text(intern_table *table, const char *text);

/* These point into the table until it gets another key. A key is aligned, and a NUL follows it. */
const void *intern_key(const intern_table *table, uint32_t number);
void *intern_value(const intern_table *table, uint32_t number);
size_t intern_key_size(const intern_table *table, uint32_t number);

static inline void *intern_value_of(intern_table *table, const void *key, size_t size)
{
    return intern_value(table, intern(table, key, size));
}

/* The numbers of all keys, in the order of a comparison of two numbers. Free it with free(). */
uint32_t *intern_sorted(const intern_table *table,
                        int (*compare)(const intern_table *table, uint32_t a, uint32_t b));

void intern_free(intern_table *table);

#endif
