#include "common/os/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void)
{
    enum {
        COULD_NOT_TEST = 125
    };
    fputs("perfuzz: out of memory\n", stderr);
    _Exit(COULD_NOT_TEST);
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return must_have(strdup(text));
}

char *xspandup(pfz_span text)
{
    return must_have(strndup(text.size ? text.data : "", text.size));
}

char *xprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must_have(length < 0 ? NULL : text);
}

void *xgrow(void *array, size_t count, size_t size)
{
    /* The capacity is implied: the least power of two that holds the elements. */
    if ((count & (count - 1)) == 0)
        array = must_have(reallocarray(array, count ? 2 * count : 1, size));
    memset((char *)array + count * size, 0, size);
    return array;
}
