/* What every part of libperfuzz shares: errors and byte orders. */
#ifndef PERFUZZ_COMMON_H
#define PERFUZZ_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PFZ_API __attribute__((visibility("default")))
#else
#define PFZ_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pfz_byte_order {
    PFZ_LITTLE_ENDIAN = 0,
    PFZ_BIG_ENDIAN = 1,
} pfz_byte_order;

typedef enum pfz_status {
    PFZ_OK = 0,
    PFZ_ERR_NO_MEMORY = 1,
    PFZ_ERR_IO = 2,          /* a system call failed; os_errno says why */
    PFZ_ERR_INVALID = 3,     /* the input is malformed */
    PFZ_ERR_TRUNCATED = 4,   /* the input ends too early */
    PFZ_ERR_LIMIT = 5,       /* the input is past a stated limit */
    PFZ_ERR_UNSUPPORTED = 6, /* the input needs something that this version lacks */
    PFZ_ERR_USAGE = 7,       /* the caller broke a function's contract */
} pfz_status;

#define PFZ_NO_OFFSET UINT64_MAX

/*
 * Filled by a function that fails, which accepts NULL in its place. The caller owns it and there is
 * nothing to free. This layout never changes.
 */
typedef struct pfz_error {
    pfz_status status;
    int os_errno;      /* with PFZ_ERR_IO, else 0 */
    uint64_t offset;   /* bytes into the input, or PFZ_NO_OFFSET */
    char message[496]; /* the cause: one line with no control characters */
} pfz_error;

#ifdef __cplusplus
}
#endif
#endif
