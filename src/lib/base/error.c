#include "lib/base/error.h"

#include "lib/base/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_SIZE = sizeof(((pfz_error *)0)->message)
};

/* Sets the message to "<format>" or "<format>: <suffix>". */
static void PFZ_PRINTF(3, 0)
    set_message(pfz_error *error, const char *suffix, const char *format, va_list args)
{
    char text[2 * MESSAGE_SIZE + 2];
    /* A long context must not push out the cause that follows it. */
    size_t room =
        suffix ? MESSAGE_SIZE - PFZ_MIN(strlen(suffix) + 2, MESSAGE_SIZE / 2) : MESSAGE_SIZE;
    vsnprintf(text, room, format, args);
    size_t length = strlen(text);
    if (suffix)
        snprintf(text + length, sizeof text - length, ": %s", suffix);
    pfz_copy_printable(error->message, MESSAGE_SIZE, text, strlen(text));
}

pfz_status pfz_fail(pfz_error *error, pfz_status status, uint64_t offset, const char *format, ...)
{
    if (error) {
        va_list args;
        va_start(args, format);
        set_message(error, NULL, format, args);
        va_end(args);
        error->status = status;
        error->os_errno = 0;
        error->offset = offset;
    }
    return status;
}

pfz_status pfz_fail_errno(pfz_error *error, const char *format, ...)
{
    int os_errno = errno;
    if (error) {
        char cause[128];
        if (strerror_r(os_errno, cause, sizeof cause) != 0)
            snprintf(cause, sizeof cause, "error %d", os_errno);
        va_list args;
        va_start(args, format);
        set_message(error, cause, format, args);
        va_end(args);
        error->status = PFZ_ERR_IO;
        error->os_errno = os_errno;
        error->offset = PFZ_NO_OFFSET;
    }
    return PFZ_ERR_IO;
}

pfz_status pfz_fail_no_memory(pfz_error *error)
{
    return pfz_fail(error, PFZ_ERR_NO_MEMORY, PFZ_NO_OFFSET, "out of memory");
}

void pfz_error_prefix(pfz_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    set_message(error, error->message, format, args);
    va_end(args);
}
