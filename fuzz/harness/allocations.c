/* Stands between the code under test and the allocator, by the linker's --wrap. */
#include "harness/harness.h"

#include <errno.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);

/* An engine's own threads are none of our business. */
static _Thread_local struct {
    bool watching;
    size_t made;
    size_t failing; /* the number of the allocation that fails, from 1; or 0 */
} state;

void allocations_watch(bool on)
{
    state.watching = on;
    state.made = state.failing = 0;
}

size_t allocations_made(void)
{
    return state.made;
}

void allocations_fail_after(size_t count)
{
    state.failing = state.made + count + 1;
}

bool allocations_restore(void)
{
    bool failed = state.failing && state.made >= state.failing;
    state.failing = 0;
    return failed;
}

static bool admit(size_t count, size_t size)
{
    if (!state.watching)
        return true;
    uint64_t allocation_size;
    REQUIRE(pfz_mul(count, size, &allocation_size) && allocation_size <= HARNESS_ALLOCATION_LIMIT);
    if (++state.made != state.failing)
        return true;
    errno = ENOMEM;
    return false;
}

void *__wrap_malloc(size_t size)
{
    return admit(1, size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return admit(count, size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
    return admit(1, size) ? __real_realloc(old, size) : NULL;
}
