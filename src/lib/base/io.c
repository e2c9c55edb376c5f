#include "lib/base/io.h"

#include "lib/base/util.h"

#include <errno.h>
#include <unistd.h>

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
