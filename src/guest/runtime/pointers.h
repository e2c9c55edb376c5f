/* What a call gets in place of its data, for each word of the argument `pointer`. */
#ifndef PFZ_RUNTIME_POINTERS_H
#define PFZ_RUNTIME_POINTERS_H

#include "guest/runtime/calls.h"

#include <string.h>
#include <sys/mman.h>

#define pointer_good(data, size) ((void *)(data))

#define pointer_null(data, size) ((void)(data), NULL)

#define pointer_unmapped(data, size) ((void)(data), (void *)0x1000)

#define pointer_kernel(data, size) ((void)(data), (void *)-4096L)

/* Inaccessible memory follows its last page. */
static void *mapped_copy(const void *data, size_t size, int at_end, int is_read_only)
{
    size_t usable = (size / PAGE + 1) * PAGE, offset = at_end ? usable - size : 1;
    char *start =
        mmap(NULL, usable + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    memcpy(start + offset, data, size);
    if (is_read_only)
        mprotect(start, usable, PROT_READ);
    mprotect(start + usable, PAGE, PROT_NONE);
    return start + offset;
}

#define pointer_fenced(data, size) mapped_copy(data, size, 1, 0)

#define pointer_read_only(data, size) mapped_copy(data, size, 1, 1)

#define pointer_unaligned(data, size) mapped_copy(data, size, 0, 0)

#endif
