/*
 * What a run of a program showed, as a set of numbers: KCOV's edges, and what was observed from
 * outside, which also covers interrupts and kernels without KCOV.
 */
#ifndef PFZ_CAMPAIGN_FEATURES_H
#define PFZ_CAMPAIGN_FEATURES_H

#include "common/target/target.h"
#include "kernel/vm/machine.h"

typedef struct feature_list {
    uint64_t *items;
    size_t count;
} feature_list;

/* Sorted, without repeats, and never 0. Free `items`. */
feature_list features_of(const target *kernel, const job *work, const queue_answer *answer);
bool features_contain(const feature_list *list, uint64_t feature);
bool feature_is_edge(uint64_t feature);

typedef struct feature_state {
    uint64_t feature;
    uint32_t hits;
    uint8_t attempts; /* to make it happen again */
    bool claimed;     /* by a program of the corpus */
} feature_state;

/* Start from {0}. */
typedef struct feature_table {
    feature_state *slots;
    size_t capacity, count;
} feature_table;

/* Adds it if need be. The pointer is good until the next call. NULL when the table is full. */
feature_state *feature_table_get(feature_table *table, uint64_t feature);
void feature_table_clear(feature_table *table);

#endif
