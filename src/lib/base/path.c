#include "lib/base/io.h"

#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    LONGEST_LINK = 4096,
};

static int descriptor_named(const char *path)
{
    pfz_span rest = pfz_span_of(path);
    uint64_t number;
    if (pfz_span_consume(&rest, "/dev/fd/") || pfz_span_consume(&rest, "/proc/self/fd/"))
        return pfz_parse_digits(rest, 10, &number) && number <= INT_MAX ? (int)number : -1;
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

bool pfz_path_follow(const char *path, pfz_buf *target, int *descriptor)
{
    /* The kernel may forbid following a link, such as a stranger's in /tmp. */
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT && descriptor_named(path) < 0)
        return false;
    pfz_buf_puts(target, path);
    for (unsigned links = 0; !target->failed && links <= MOST_LINKS; links++) {
        const char *current = pfz_buf_string(target);
        char link[LONGEST_LINK];
        *descriptor = descriptor_named(current);
        ssize_t length = *descriptor < 0 ? readlink(current, link, sizeof link) : -1;
        if (length <= 0)
            return true;
        pfz_buf_truncate(target, link[0] == '/' ? 0 : (size_t)pfz_folder_length(current));
        pfz_buf_append(target, link, (size_t)length);
    }
    errno = target->failed ? ENOMEM : ELOOP;
    return false;
}

const char *pfz_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int pfz_folder_length(const char *path)
{
    return (int)(pfz_file_name(path) - path);
}
