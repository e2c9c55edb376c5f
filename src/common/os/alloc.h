/* Allocation for the tool, which stops with a message if memory ends. Never for the library. */
#ifndef PFZ_OS_ALLOC_H
#define PFZ_OS_ALLOC_H

#include "lib/base/text.h"

_Noreturn void out_of_memory(void);

/* Returns the pointer, unless it is NULL. */
static inline void *must_have(void *pointer)
{
    if (!pointer)
        out_of_memory();
    return pointer;
}

/* Zeroed. */
void *xcalloc(size_t count, size_t size);
char *xstrdup(const char *text);
char *xspandup(pfz_span text);
char *xprintf(const char *format, ...) PFZ_PRINTF(1, 2);

/* Makes room for a zeroed element after the first `count` of an array that only this has grown. */
void *xgrow(void *array, size_t count, size_t size);

/* Appends a zeroed element to a heap array, and gives a pointer to it. */
#define XPUSH(array, count) \
    ((array) = xgrow((array), (count), sizeof(*(array))), &(array)[(count)++])

#endif
