#include "lib/data/input.h"

#include "lib/base/error.h"
#include "lib/base/io.h"
#include "lib/data/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 4 << 10,
    USUAL_CAPACITY = 128 << 10,
    LARGEST_COPY_IN_MEMORY = 8 << 20,
};

pfz_input pfz_input_of_memory(const void *data, size_t size)
{
    const uint8_t *bytes = size ? data : (const void *)"";
    return (pfz_input){bytes, size, .end = size, .seekable = true, .size = size, .memory = bytes};
}

pfz_input pfz_input_of_stream(pfz_read_fn *read, void *context)
{
    return (pfz_input){.end = UINT64_MAX, .read = read, .context = context};
}

pfz_input pfz_input_of_fd(int fd, bool owns_fd)
{
    pfz_input input = {.end = UINT64_MAX, .fd = fd, .owns_fd = owns_fd};
    struct stat status;
    off_t start = lseek(fd, 0, SEEK_CUR);
    if (start >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        input.seekable = true;
        input.fd_start = (uint64_t)start;
        input.end = input.size = (uint64_t)PFZ_MAX(status.st_size - start, 0);
    }
    return input;
}

void pfz_input_close(pfz_input *input)
{
    if (input->owns_fd)
        close(input->fd);
    free(input->buffer);
    *input = pfz_input_of_memory(NULL, 0);
}

static ptrdiff_t read_some(const pfz_input *input, uint64_t offset, void *to, size_t size)
{
    ptrdiff_t count;
    do {
        count = input->read       ? input->read(input->context, to, size)
                : input->seekable ? pread(input->fd, to, size, (off_t)(input->fd_start + offset))
                                  : read(input->fd, to, size);
    } while (count < 0 && errno == EINTR);
    return count;
}

/* Moves the window to the front of the buffer. That grows only as fast as bytes really arrive. */
static bool make_room(pfz_input *input)
{
    if (input->left && input->at != input->buffer)
        memmove(input->buffer, input->at, input->left);
    input->at = input->buffer;
    bool busy = input->capacity < USUAL_CAPACITY && input->offset >= input->capacity;
    if (input->left < input->capacity && !busy)
        return true;
    size_t capacity = PFZ_MAX(2 * input->capacity, FIRST_CAPACITY);
    uint8_t *buffer = realloc(input->buffer, capacity);
    if (!buffer)
        return false;
    input->at = input->buffer = buffer;
    input->capacity = capacity;
    return true;
}

pfz_status pfz_input_fill(pfz_input *input, size_t size, pfz_error *error)
{
    while (input->left < size && input->offset + input->left < input->end) {
        if (!make_room(input))
            return pfz_fail_no_memory(error);
        uint64_t next = input->offset + input->left;
        size_t room = (size_t)PFZ_MIN(input->capacity - input->left, input->end - next);
        ptrdiff_t count = read_some(input, next, input->buffer + input->left, room);
        if (count < 0)
            return pfz_fail_errno(error, "cannot read");
        if (count == 0)
            break;
        input->left += (size_t)count;
    }
    return PFZ_OK;
}

static int open_temporary_file(void)
{
    const char *folder = getenv("TMPDIR");
    pfz_buf path = {0};
    pfz_buf_printf(&path, "%s/perfuzz-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = path.failed ? -1 : mkstemp(path.data);
    if (fd >= 0) {
        unlink(path.data);
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    pfz_buf_free(&path);
    return fd;
}

static pfz_status copy_to_file(pfz_input *input, pfz_error *error)
{
    int fd = open_temporary_file();
    if (fd < 0)
        return pfz_fail_errno(error, "cannot create a temporary file to copy the stream to");
    pfz_status status = PFZ_OK;
    while (status == PFZ_OK && input->left) {
        if (!pfz_write_all(fd, input->at, input->left))
            status = pfz_fail_errno(error, "cannot copy the stream to a temporary file");
        pfz_input_skip(input, input->left);
        status = status ? status : pfz_input_fill(input, 1, error);
    }
    pfz_input_close(input);
    lseek(fd, 0, SEEK_SET);
    *input = pfz_input_of_fd(fd, true);
    return status;
}

pfz_status pfz_input_make_seekable(pfz_input *input, pfz_error *error)
{
    if (input->seekable)
        return PFZ_OK;
    pfz_status status = pfz_input_fill(input, LARGEST_COPY_IN_MEMORY, error);
    if (status != PFZ_OK)
        return status;
    if (input->left >= LARGEST_COPY_IN_MEMORY)
        return copy_to_file(input, error);
    input->memory = input->at;
    input->end = input->size = input->left;
    input->seekable = true;
    return PFZ_OK;
}

void pfz_input_select(pfz_input *input, uint64_t offset, uint64_t size)
{
    input->offset = offset;
    input->end = offset + size;
    input->at = input->memory ? input->memory + offset : input->buffer;
    input->left = input->memory ? (size_t)size : 0;
}

pfz_status pfz_input_read_at(const pfz_input *input, uint64_t offset, void *to, size_t size,
                             pfz_error *error)
{
    if (input->memory) {
        memcpy(to, input->memory + offset, size);
        return PFZ_OK;
    }
    for (size_t done = 0; done < size;) {
        ptrdiff_t count = read_some(input, offset + done, (uint8_t *)to + done, size - done);
        if (count < 0)
            return pfz_fail_errno(error, "cannot read");
        if (count == 0)
            return pfz_fail(error, PFZ_ERR_TRUNCATED, offset, "the file shrank while it was read");
        done += (size_t)count;
    }
    return PFZ_OK;
}
