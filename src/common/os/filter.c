#include "common/os/filter.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct filter {
    pid_t pid;
    FILE *answers; /* a socket, as a write to that can fail without a SIGPIPE */
    char *line;
    size_t capacity;
};

filter *filter_open(char *const *argv, pfz_error *error)
{
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        pfz_fail_errno(error, "cannot run %s", argv[0]);
        return NULL;
    }
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int cause = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (cause) {
        close(ends[0]);
        errno = cause;
        pfz_fail_errno(error, "cannot run %s", argv[0]);
        return NULL;
    }
    filter *other = xcalloc(1, sizeof *other);
    *other = (filter){pid, must_have(fdopen(ends[0], "r"))};
    return other;
}

void filter_close(filter *other)
{
    if (!other)
        return;
    fclose(other->answers);
    kill(other->pid, SIGKILL);
    while (waitpid(other->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(other->line);
    free(other);
}

bool filter_ask(filter *other, const char *format, ...)
{
    va_list args;
    char *text;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0)
        out_of_memory();
    bool is_sent = send(fileno(other->answers), text, (size_t)size, MSG_NOSIGNAL) == size;
    free(text);
    return is_sent;
}

bool filter_read_line(filter *other, pfz_span *line)
{
    ssize_t size = getline(&other->line, &other->capacity, other->answers);
    *line = (pfz_span){other->line, size > 0 ? (size_t)size - 1 : 0};
    return size > 0;
}

bool filter_read_rest(filter *other, size_t limit, pfz_buf *out)
{
    char chunk[16384];
    for (size_t got, total = 0; (got = fread(chunk, 1, sizeof chunk, other->answers));) {
        if ((total += got) > limit)
            return false;
        pfz_buf_append(out, chunk, got);
    }
    return !out->failed;
}
