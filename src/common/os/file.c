#include "common/os/file.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pfz_status file_read(const char *path, size_t limit, pfz_buf *contents, pfz_error *error)
{
    inputs_add(path);
    return pfz_read_whole(path, limit, contents, error);
}

static int sync_flag;

void file_sync_from_now_on(void)
{
    sync_flag = O_DSYNC;
}

static bool write_and_close(int fd, const void *data, size_t size)
{
    if (fd < 0)
        return false;
    if (pfz_write_all(fd, data, size))
        return close(fd) == 0;
    int cause = errno;
    close(fd);
    errno = cause;
    return false;
}

static int create_beside(const char *path, char **hidden)
{
    for (;;) {
        *hidden = partial_path_beside(path);
        int fd = open(*hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | sync_flag, 0666);
        if (fd >= 0 || errno != EEXIST)
            return fd;
        free(*hidden);
    }
}

static char *give_up(char *hidden, const char *path, pfz_error *error)
{
    pfz_fail_errno(error, "cannot write %s", path);
    unlink(hidden);
    free(hidden);
    return NULL;
}

char *file_write_beside(const char *path, const void *data, size_t size, pfz_error *error)
{
    char *hidden;
    int fd = create_beside(path, &hidden);
    return write_and_close(fd, data, size) ? hidden : give_up(hidden, path, error);
}

pfz_status file_replace(const char *path, const void *data, size_t size, pfz_error *error)
{
    char *hidden = file_write_beside(path, data, size, error);
    if (hidden && rename(hidden, path) != 0)
        hidden = give_up(hidden, path, error);
    pfz_status status = hidden ? PFZ_OK : PFZ_ERR_IO;
    free(hidden);
    return status;
}

static bool file_holds(const char *path, const void *data, size_t size)
{
    struct stat info;
    pfz_buf held = {0};
    bool same = stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                file_read(path, size, &held, NULL) == PFZ_OK && held.size == size &&
                (size == 0 || memcmp(held.data, data, size) == 0);
    pfz_buf_free(&held);
    return same;
}

pfz_status file_create(const char *path, const void *data, size_t size, pfz_error *error)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return file_replace(path, data, size, error);
    if (file_holds(path, data, size))
        return PFZ_OK;
    return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                    "%s: exists, and holds something else; name another folder, or move it away",
                    path);
}

pfz_status file_replace_in(const char *folder, const char *name, const pfz_buf *contents,
                           pfz_error *error)
{
    if (contents->failed)
        return pfz_fail_no_memory(error);
    char *path = xprintf("%s/%s", folder, name);
    pfz_status status = file_replace(path, contents->data, contents->size, error);
    free(path);
    return status;
}

void file_remove_in(const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    unlink(path);
    free(path);
}

/* No report replaces one, since `-o *.data` names the first of several as the output. */
static bool is_source_of_outputs(const char *path)
{
    static const char *const starts[] = {"PERFILE2", "2ELIFREP", "perfuzz-program"};
    struct stat info;
    char start[16] = "";
    int fd =
        stat(path, &info) == 0 && S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool has_start = fd >= 0 && read(fd, start, sizeof start) > 0, is_source = false;
    for (size_t i = 0; has_start && i < PFZ_COUNT(starts); i++)
        is_source |= strncmp(start, starts[i], strlen(starts[i])) == 0;
    if (fd >= 0)
        close(fd);
    return is_source;
}

pfz_status file_write_output(const char *path, const pfz_buf *contents, pfz_error *error)
{
    struct stat info;
    if (contents->failed)
        return pfz_fail_no_memory(error);
    if (inputs_check_output(path, error) != PFZ_OK)
        return file_holds(path, contents->data, contents->size) ? PFZ_OK : PFZ_ERR_USAGE;
    if (is_source_of_outputs(path))
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                        "writing %s would overwrite a recording or a program; name another output",
                        path);
    pfz_buf target = {0};
    pfz_status status = PFZ_OK;
    int named;
    bool done = pfz_path_follow(path, &target, &named);
    if (done && named >= 0)
        done = pfz_write_all(named, contents->data, contents->size);
    else if (done && stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        done = write_and_close(open(path, O_WRONLY | O_CLOEXEC), contents->data, contents->size);
    else if (done)
        status = file_replace(pfz_buf_string(&target), contents->data, contents->size, error);
    if (!done)
        status = pfz_fail_errno(error, "cannot write %s", path);
    pfz_buf_free(&target);
    return status;
}
