#include "parser/command/board.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"

#include <string.h>
#include <sys/mman.h>

board *board_new(void)
{
    board *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        out_of_memory();
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&shared->adding, &attributes);
    pthread_mutexattr_destroy(&attributes);
    shared->started_ms = clock_now_ms();
    return shared;
}

void board_free(board *shared)
{
    munmap(shared, sizeof *shared);
}

uint64_t board_runs(const board *shared)
{
    uint64_t runs = 0;
    for (outcome_kind kind = 0; kind < OUTCOME_INTERRUPTED; kind++)
        runs += shared->outcomes[kind];
    return runs;
}

void board_fail(board *shared, const pfz_error *error)
{
    if (!atomic_exchange(&shared->failed, true))
        shared->failure = *error;
}

finding_group *board_find(board *shared, const char *title)
{
    for (size_t i = 0, count = shared->group_count; i < count; i++) {
        if (strcmp(shared->groups[i].title, title) == 0)
            return &shared->groups[i];
    }
    return NULL;
}

finding_group *board_add(board *shared, const outcome *result, size_t size, uint64_t times)
{
    finding_group *added = NULL;
    pthread_mutex_lock(&shared->adding);
    finding_group *known = board_find(shared, result->title);
    if (known) {
        known->count += times;
    } else if (shared->group_count < MAX_GROUPS) {
        added = &shared->groups[shared->group_count];
        memcpy(added->title, result->title, sizeof added->title);
        added->kind = result->kind;
        added->count = times;
        added->size = added->original_size = size;
        shared->group_count++;
    } else {
        shared->ungrouped++;
    }
    pthread_mutex_unlock(&shared->adding);
    return added;
}
