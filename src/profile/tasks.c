#include "profile/tasks.h"

#include "os/alloc.h"

#include <stdlib.h>
#include <string.h>

struct address_space {
    size_t users;
    size_t count, capacity;
    mapping mappings[]; /* disjoint, and sorted */
};

/* The index of the first mapping that ends after the address. */
static size_t first_after(const address_space *space, uint64_t address)
{
    size_t low = 0, high = space->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const mapping *space_find(const address_space *space, uint64_t address)
{
    if (!space)
        return NULL;
    size_t i = first_after(space, address);
    return i < space->count && space->mappings[i].start <= address ? &space->mappings[i] : NULL;
}

address_space *space_share(address_space *space)
{
    if (space)
        space->users++;
    return space;
}

void space_drop(address_space **space)
{
    if (*space && --(*space)->users == 0)
        free(*space);
    *space = NULL;
}

/* Makes the space its caller's own, with room for a mapping that splits another. */
static address_space *prepare_change(address_space **space)
{
    size_t count = *space ? (*space)->count : 0, capacity = count + count / 2 + 4;
    if (*space && (*space)->users == 1 && count + 2 <= (*space)->capacity)
        return *space;
    address_space *copy = xcalloc(1, sizeof *copy + capacity * sizeof(mapping));
    *copy = (address_space){1, count, capacity};
    if (count)
        memcpy(copy->mappings, (*space)->mappings, count * sizeof(mapping));
    space_drop(space);
    return *space = copy;
}

void space_map(address_space **space, mapping added)
{
    if (added.start >= added.end)
        return;
    address_space *own = prepare_change(space);
    mapping *all = own->mappings;
    size_t first = first_after(own, added.start), end = first;
    while (end < own->count && all[end].start < added.end)
        end++;

    mapping pieces[3];
    size_t count = 0;
    if (first < end && all[first].start < added.start) {
        pieces[count] = all[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < end && all[end - 1].end > added.end) {
        pieces[count] = all[end - 1];
        pieces[count++].start = added.end;
    }
    memmove(all + first + count, all + end, (own->count - end) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    own->count = own->count - (end - first) + count;
}

task *task_of(intern_table *tasks, int32_t id)
{
    return intern_value_of(tasks, &id, sizeof id);
}

void tasks_free(intern_table *tasks)
{
    for (uint32_t i = 0; i < tasks->count; i++)
        space_drop(&((task *)intern_value(tasks, i))->space);
    intern_free(tasks);
}
