/* Filling a pfz_error. Each function accepts a NULL error, and returns the status that it set. */
#ifndef PFZ_BASE_ERROR_H
#define PFZ_BASE_ERROR_H

#include "lib/base/util.h"
#include "perfuzz/common.h"

/* Control characters in the message are escaped, so it may quote the input. */
pfz_status pfz_fail(pfz_error *error, pfz_status status, uint64_t offset, const char *format, ...)
    PFZ_PRINTF(4, 5);

/* "<message>: <what errno says>". */
pfz_status pfz_fail_errno(pfz_error *error, const char *format, ...) PFZ_PRINTF(2, 3);

pfz_status pfz_fail_no_memory(pfz_error *error);

/* Puts "<context>: " before the message, to name the file or the line. */
void pfz_error_prefix(pfz_error *error, const char *format, ...) PFZ_PRINTF(2, 3);

#endif
