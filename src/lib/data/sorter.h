/* Copies of records that wait their turn, oldest first. Equal times keep their order. */
#ifndef PFZ_DATA_SORTER_H
#define PFZ_DATA_SORTER_H

#include "lib/record/record.h"

/* A record and its payload, not yet decoded. */
typedef struct pfz_framed {
    pfz_bytes bytes;
    uint64_t offset;
    uint32_t part;
    bool compressed;
    const pfz_event *event;
    const pfz_layout *layout;
} pfz_framed;

/* Records that came in order, as each CPU's do. */
typedef struct pfz_run {
    uint64_t time; /* of the first */
    uint64_t sequence;
    struct pfz_waiting *first;
} pfz_run;

/* Start from {0}. */
typedef struct pfz_sorter {
    pfz_run *heap; /* the oldest is first */
    size_t count, capacity;
    size_t memory; /* of all that wait, with their overhead */
    uint64_t runs_begun;
    struct pfz_waiting *pushed, *popped; /* the last of each; `pushed` only while it waits */
} pfz_sorter;

/* False when memory runs out. */
bool pfz_sorter_push(pfz_sorter *sorter, const pfz_framed *frame, uint64_t time);
/* Takes the oldest, which is valid until the next pop. */
const pfz_framed *pfz_sorter_pop(pfz_sorter *sorter);
void pfz_sorter_free(pfz_sorter *sorter);

#endif
