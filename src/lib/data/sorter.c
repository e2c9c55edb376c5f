#include "lib/data/sorter.h"

#include <stdlib.h>

enum {
    ALLOCATOR_OVERHEAD = 16
};

/* Its bytes follow. */
typedef struct pfz_waiting {
    pfz_framed frame;
    uint64_t time;
    struct pfz_waiting *next; /* of its run */
} waiting;

static size_t memory_of(const waiting *record)
{
    return record->frame.bytes.size + sizeof *record + sizeof(pfz_run) + ALLOCATOR_OVERHEAD;
}

static bool precedes(const pfz_run *a, const pfz_run *b)
{
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

bool pfz_sorter_push(pfz_sorter *sorter, const pfz_framed *frame, uint64_t time)
{
    if (sorter->count == sorter->capacity) {
        size_t capacity = PFZ_MAX(2 * sorter->capacity, 16);
        pfz_run *heap = realloc(sorter->heap, capacity * sizeof *heap);
        if (!heap)
            return false;
        sorter->heap = heap;
        sorter->capacity = capacity;
    }
    waiting *copy = malloc(sizeof *copy + frame->bytes.size), *previous = sorter->pushed;
    if (!copy)
        return false;
    *copy = (waiting){*frame, time};
    copy->frame.bytes.data = memcpy(copy + 1, frame->bytes.data, frame->bytes.size);
    sorter->memory += memory_of(copy);
    sorter->pushed = copy;
    if (previous && previous->time <= time) {
        previous->next = copy;
        return true;
    }

    pfz_run run = {time, sorter->runs_begun++, copy};
    size_t at = sorter->count++;
    for (; at && precedes(&run, &sorter->heap[(at - 1) / 2]); at = (at - 1) / 2)
        sorter->heap[at] = sorter->heap[(at - 1) / 2];
    sorter->heap[at] = run;
    return true;
}

const pfz_framed *pfz_sorter_pop(pfz_sorter *sorter)
{
    pfz_run *heap = sorter->heap;
    waiting *oldest = heap[0].first, *next = oldest->next;
    free(sorter->popped);
    sorter->popped = oldest;
    sorter->pushed = sorter->pushed == oldest ? NULL : sorter->pushed;
    sorter->memory -= memory_of(oldest);

    pfz_run moved = next ? (pfz_run){next->time, heap[0].sequence, next} : heap[--sorter->count];
    size_t at = 0;
    for (size_t child = 1; child < sorter->count; at = child, child = 2 * at + 1) {
        if (child + 1 < sorter->count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (precedes(&moved, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return &oldest->frame;
}

void pfz_sorter_free(pfz_sorter *sorter)
{
    for (size_t i = 0; i < sorter->count; i++) {
        for (waiting *record = sorter->heap[i].first, *next; record; record = next) {
            next = record->next;
            free(record);
        }
    }
    free(sorter->heap);
    free(sorter->popped);
}
