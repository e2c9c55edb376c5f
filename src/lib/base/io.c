#include "lib/base/io.h"

#include "lib/base/error.h"
#include "lib/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

pfz_status pfz_read_whole(const char *path, size_t limit, pfz_buf *contents, pfz_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pfz_fail_errno(error, "%s", path);
    pfz_status status = PFZ_OK;
    char chunk[16384];
    size_t total = 0;
    for (ssize_t got; status == PFZ_OK && (got = read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0) {
            status = errno == EINTR ? PFZ_OK : pfz_fail_errno(error, "%s", path);
        } else if ((size_t)got > limit - total) {
            status = pfz_fail(error, PFZ_ERR_LIMIT, limit, "%s: larger than the limit of %zu bytes",
                              path, limit);
        } else {
            total += (size_t)got;
            pfz_buf_append(contents, chunk, (size_t)got);
            status = contents->failed ? pfz_fail_no_memory(error) : PFZ_OK;
        }
    }
    close(fd);
    return status;
}

bool pfz_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const uint8_t *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)PFZ_MAX(count, 0);
    }
    return true;
}
