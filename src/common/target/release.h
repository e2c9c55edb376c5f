/* Kernel releases as numbers that compare. A release only ever excuses a kernel. */
#ifndef PFZ_TARGET_RELEASE_H
#define PFZ_TARGET_RELEASE_H

#include "lib/base/text.h"

#define RELEASE(major, minor) ((uint32_t)(major) << 24 | (uint32_t)(minor) << 16)
#define RELEASE_SERIES(release) ((release) & ~UINT32_C(0xffff))

/* The newest series whose every field, bit and record the tables have. */
#define TABLES_RELEASE RELEASE(7, 3)

/* Reads the "6.12" or "6.12.122" that the text starts with, or gives 0. */
uint32_t release_parse(pfz_span text);
/* From uname. Debian's "6.1.0-59" has its real number in the version alone. */
uint32_t release_of(const char *release, pfz_span version);

static inline bool release_is_past_tables(uint32_t release)
{
    return RELEASE_SERIES(release) > TABLES_RELEASE;
}

#endif
