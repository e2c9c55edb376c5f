/* Option structs that carry their size. */
#ifndef PFZ_DATA_OPTIONS_H
#define PFZ_DATA_OPTIONS_H

#include "perfuzz/common.h"

/* Copies the caller's options, which may come from an older or a newer header. */
bool pfz_copy_options(void *to, size_t size, const void *from, pfz_error *error);

#endif
