#include "common/os/xz.h"

#include "common/os/alloc.h"
#include "common/os/filter.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_UNPACKED = 1 << 30
};

pfz_status xz_unpack(const void *data, size_t size, pfz_buf *unpacked, pfz_error *error)
{
    int fd = memfd_create("packed", 0);
    char program[] = "xz", options[] = "-dc", *path = xprintf("/dev/fd/%d", fd);
    filter *xz = NULL;
    if (fd < 0 || !pfz_write_all(fd, data, size))
        pfz_fail_errno(error, "cannot hand data to xz");
    else
        xz = filter_open((char *[]){program, options, path, NULL}, error);
    pfz_status status = xz ? PFZ_OK : PFZ_ERR_IO;
    if (xz && !filter_read_rest(xz, MOST_UNPACKED, unpacked))
        status =
            pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET, "xz data unpacks to more than 1 GiB");
    filter_close(xz);
    free(path);
    if (fd >= 0)
        close(fd);
    return status;
}
