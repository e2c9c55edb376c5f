/* Unpacks data with the xz command. */
#ifndef PFZ_OS_XZ_H
#define PFZ_OS_XZ_H

#include "lib/base/buf.h"

/* Appends to `unpacked`. More than 1 GiB is PFZ_ERR_LIMIT. */
pfz_status xz_unpack(const void *data, size_t size, pfz_buf *unpacked, pfz_error *error);

#endif
