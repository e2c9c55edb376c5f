/* Reading a file, writing to a descriptor, and the parts of a path. */
#ifndef PFZ_BASE_IO_H
#define PFZ_BASE_IO_H

#include "lib/base/buf.h"
#include "perfuzz/common.h"

#include <stdbool.h>
#include <stddef.h>

/* Appends all of it, also of a pipe or of a file in /proc. The error names the path. */
pfz_status pfz_read_whole(const char *path, size_t limit, pfz_buf *contents, pfz_error *error);
/* False with errno on failure. */
bool pfz_write_all(int fd, const void *data, size_t size);

/* "libc.so.6" for "/lib/libc.so.6". */
const char *pfz_file_name(const char *path);
/* The length of "/lib/" for that, as "%.*s" takes it. */
int pfz_folder_length(const char *path);

/*
 * Follows symbolic links, even to a file that does not exist yet, and leaves the last path in
 * `target`. Sets *descriptor to the open one that this stands for, as /dev/stdout does, or to -1:
 * opening a redirection anew would overwrite what >> has kept. False with errno on failure.
 */
bool pfz_path_follow(const char *path, pfz_buf *target, int *descriptor);

#endif
