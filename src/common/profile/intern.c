#include "common/profile/intern.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

struct intern_entry {
    size_t offset;
    uint32_t size, hash;
};

/* Keys are mostly long arrays of numbers, for which a hash of single bytes is too slow. */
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

static void grow_slots(intern_table *table)
{
    if (table->count > UINT32_MAX / 4)
        out_of_memory();
    free(table->slots);
    table->slot_count = PFZ_MAX(2 * table->slot_count, 64);
    table->slots = xcalloc(table->slot_count, sizeof *table->slots);
    for (uint32_t i = 0; i < table->count; i++) {
        size_t slot = table->entries[i].hash;
        while (table->slots[slot &= table->slot_count - 1])
            slot++;
        table->slots[slot] = i + 1;
    }
}

uint32_t intern(intern_table *table, const void *key, size_t size)
{
    if (table->count >= table->slot_count / 2)
        grow_slots(table);
    uint32_t hash = hash_words(key, size);
    size_t slot = hash;
    for (; table->slots[slot &= table->slot_count - 1]; slot++) {
        const struct intern_entry *entry = &table->entries[table->slots[slot] - 1];
        if (entry->hash == hash && entry->size == size &&
            memcmp(table->keys.data + entry->offset, key, size) == 0)
            return table->slots[slot] - 1;
    }
    if (table->value_size)
        table->values = xgrow(table->values, table->count, table->value_size);
    *XPUSH(table->entries, table->count) =
        (struct intern_entry){table->keys.size, (uint32_t)size, hash};
    pfz_buf_append(&table->keys, key, size);
    pfz_buf_zeros(&table->keys, 8 - size % 8);
    if (table->keys.failed)
        out_of_memory();
    table->slots[slot] = table->count;
    return table->count - 1;
}

uint32_t intern_text(intern_table *table, const char *text)
{
    return intern(table, text, strlen(text));
}

const void *intern_key(const intern_table *table, uint32_t number)
{
    return table->keys.data + table->entries[number].offset;
}

size_t intern_key_size(const intern_table *table, uint32_t number)
{
    return table->entries[number].size;
}

void *intern_value(const intern_table *table, uint32_t number)
{
    return (char *)table->values + number * table->value_size;
}

typedef struct ordering {
    const intern_table *table;
    int (*compare)(const intern_table *table, uint32_t a, uint32_t b);
} ordering;

static int compare_numbers(const void *a, const void *b, void *context)
{
    const ordering *order = context;
    return order->compare(order->table, *(const uint32_t *)a, *(const uint32_t *)b);
}

uint32_t *intern_sorted(const intern_table *table,
                        int (*compare)(const intern_table *table, uint32_t a, uint32_t b))
{
    uint32_t *numbers = xcalloc(table->count, sizeof *numbers);
    for (uint32_t i = 0; i < table->count; i++)
        numbers[i] = i;
    qsort_r(numbers, table->count, sizeof *numbers, compare_numbers, &(ordering){table, compare});
    return numbers;
}

void intern_free(intern_table *table)
{
    free(table->entries);
    free(table->slots);
    free(table->values);
    pfz_buf_free(&table->keys);
    *table = (intern_table){.value_size = table->value_size};
}
