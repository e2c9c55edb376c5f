/* Writing to a descriptor, and where an output's path really leads. */
#ifndef PFZ_BASE_IO_H
#define PFZ_BASE_IO_H

#include "lib/base/buf.h"

#include <stdbool.h>
#include <stddef.h>

/* False with errno on failure. */
bool pfz_write_all(int fd, const void *data, size_t size);

/*
 * Follows symbolic links, even to a file that does not exist yet, and leaves the last path in
 * `target`. Sets *descriptor to the open one that this stands for, as /dev/stdout does, or to -1:
 * opening a redirection anew would overwrite what >> has kept. False with errno on failure.
 */
bool pfz_path_follow(const char *path, pfz_buf *target, int *descriptor);

#endif
