#include "lib/data/sorter.h"

#include <stdlib.h>

enum {
    ALLOCATOR_OVERHEAD = 16
};

static size_t memory_of(const pfz_framed *frame)
{
    return frame->bytes.size + sizeof *frame + sizeof(pfz_waiting) + ALLOCATOR_OVERHEAD;
}

static bool precedes(const pfz_waiting *a, const pfz_waiting *b)
{
    return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

bool pfz_sorter_push(pfz_sorter *sorter, const pfz_framed *frame, uint64_t time)
{
    if (sorter->count == sorter->capacity) {
        size_t capacity = PFZ_MAX(2 * sorter->capacity, 16);
        pfz_waiting *heap = realloc(sorter->heap, capacity * sizeof *heap);
        if (!heap)
            return false;
        sorter->heap = heap;
        sorter->capacity = capacity;
    }
    pfz_framed *copy = malloc(sizeof *copy + frame->bytes.size);
    if (!copy)
        return false;
    *copy = *frame;
    copy->bytes.data = memcpy(copy + 1, frame->bytes.data, frame->bytes.size);
    sorter->memory += memory_of(copy);

    pfz_waiting entry = {time, sorter->pushed++, copy};
    size_t at = sorter->count++;
    for (; at && precedes(&entry, &sorter->heap[(at - 1) / 2]); at = (at - 1) / 2)
        sorter->heap[at] = sorter->heap[(at - 1) / 2];
    sorter->heap[at] = entry;
    return true;
}

const pfz_framed *pfz_sorter_pop(pfz_sorter *sorter)
{
    pfz_waiting *heap = sorter->heap;
    free(sorter->popped);
    sorter->popped = heap[0].frame;
    sorter->memory -= memory_of(sorter->popped);

    pfz_waiting last = heap[--sorter->count];
    size_t at = 0;
    for (size_t child = 1; child < sorter->count; at = child, child = 2 * at + 1) {
        if (child + 1 < sorter->count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (precedes(&last, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return sorter->popped;
}

void pfz_sorter_free(pfz_sorter *sorter)
{
    for (size_t i = 0; i < sorter->count; i++)
        free(sorter->heap[i].frame);
    free(sorter->heap);
    free(sorter->popped);
}
