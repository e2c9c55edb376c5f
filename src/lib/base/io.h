/* Writing to a descriptor. */
#ifndef PFZ_BASE_IO_H
#define PFZ_BASE_IO_H

#include <stdbool.h>
#include <stddef.h>

/* False with errno on failure. */
bool pfz_write_all(int fd, const void *data, size_t size);

#endif
