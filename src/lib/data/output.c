#include "lib/data/output.h"

#include "lib/base/error.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITE_SIZE = 128 << 10,
    NAME_ATTEMPTS = 100,
};

pfz_status pfz_output_use_fd(pfz_output *output, int fd, bool seeks, pfz_error *error)
{
    output->fd = fd;
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return pfz_fail_errno(error, "cannot write");
    off_t start = seeks ? lseek(fd, 0, SEEK_CUR) : 0;
    if (start < 0 || (seeks && flags & O_APPEND)) {
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                        "the file form needs an output that can seek; use the pipe form");
    }
    output->fd_start = (uint64_t)start;
    return PFZ_OK;
}

/* Like perf's own, it is private: a recording shows addresses and may hold stacks. */
static int create_beside(const char *path, pfz_buf *name)
{
    int fd = -1;
    errno = EEXIST;
    for (unsigned attempt = 0; fd < 0 && errno == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        pfz_buf_truncate(name, 0);
        pfz_buf_printf(name, "%.*s.perfuzz-%ld-%u", pfz_folder_length(path), path, (long)getpid(),
                       attempt);
        errno = ENOMEM;
        fd = name->failed ? -1 : open(name->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (fd < 0)
        pfz_buf_truncate(name, 0);
    return fd;
}

pfz_status pfz_output_open(pfz_output *output, const char *path, bool seeks, pfz_error *error)
{
    int named;
    if (!pfz_path_follow(path, &output->path, &named)) {
        return output->path.failed ? pfz_fail_no_memory(error)
                                   : pfz_fail_errno(error, "cannot create the file");
    }
    if (named >= 0)
        return pfz_output_use_fd(output, named, seeks, error);
    struct stat status;
    bool in_place = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int fd = in_place ? open(path, O_WRONLY | O_CLOEXEC)
                      : create_beside(pfz_buf_string(&output->path), &output->temporary_path);
    if (fd < 0)
        return pfz_fail_errno(error, "cannot create the file");
    output->owns_fd = true;
    return pfz_output_use_fd(output, fd, seeks, error);
}

static pfz_status flush(pfz_output *output, size_t least, pfz_error *error)
{
    if (output->pending.failed)
        return pfz_fail_no_memory(error);
    if (output->fd < 0 || output->pending.size < least)
        return PFZ_OK;
    if (!pfz_write_all(output->fd, output->pending.data, output->pending.size))
        return pfz_fail_errno(error, "cannot write");
    output->flushed += output->pending.size;
    pfz_buf_truncate(&output->pending, 0);
    return PFZ_OK;
}

pfz_status pfz_output_drain(pfz_output *output, pfz_error *error)
{
    return flush(output, WRITE_SIZE, error);
}

pfz_status pfz_output_finish(pfz_output *output, const pfz_buf *head, pfz_error *error)
{
    output->pending.failed |= head->failed;
    pfz_status status = flush(output, 0, error);
    if (status != PFZ_OK)
        return status;
    if (head->size && output->fd < 0)
        memcpy(output->pending.data, head->data, head->size);
    else if (head->size && pwrite(output->fd, head->data, head->size, (off_t)output->fd_start) !=
                               (ssize_t)head->size)
        return pfz_fail_errno(error, "cannot write");
    bool owned = output->owns_fd;
    output->owns_fd = false;
    if (owned && close(output->fd) != 0)
        return pfz_fail_errno(error, "cannot write");
    if (output->temporary_path.size && rename(output->temporary_path.data, output->path.data) != 0)
        return pfz_fail_errno(error, "cannot replace the file");
    pfz_buf_truncate(&output->temporary_path, 0);
    return PFZ_OK;
}

void pfz_output_close(pfz_output *output)
{
    if (output->owns_fd)
        close(output->fd);
    if (output->temporary_path.size)
        unlink(output->temporary_path.data);
    pfz_buf_free(&output->pending);
    pfz_buf_free(&output->path);
    pfz_buf_free(&output->temporary_path);
}
