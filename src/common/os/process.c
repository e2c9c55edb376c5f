#include "common/os/process.h"

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_from_start(int fd, pfz_buf *to)
{
    char chunk[16384];
    lseek(fd, 0, SEEK_SET);
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) > 0;)
        pfz_buf_append(to, chunk, (size_t)got);
}

/* False with errno when it could not be started. */
static bool run(char *const *argv, int output, int diagnostics, int *exit_status)
{
    posix_spawn_file_actions_t actions;
    pid_t pid;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, diagnostics, STDERR_FILENO);
    int cause = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (cause == 0 && waitpid(pid, exit_status, 0) < 0)
        cause = errno == EINTR ? 0 : errno;
    errno = cause;
    return cause == 0;
}

/* A compiler first says where it was. */
static pfz_span telling_line(pfz_span said)
{
    pfz_span first = {0};
    pfz_lines lines = {said};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (pfz_span_has(line, "error: ") || pfz_span_has(line, "undefined reference"))
            return line;
        first = first.size ? first : line;
    }
    return first;
}

pfz_status process_capture(char *const *argv, pfz_buf *output, pfz_error *error)
{
    int fds[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("diagnostics", MFD_CLOEXEC)};
    int exit_status = 0;
    pfz_status status = PFZ_OK;
    if (fds[0] < 0 || fds[1] < 0 || !run(argv, fds[0], fds[1], &exit_status)) {
        status = pfz_fail_errno(error, "cannot run %s", argv[0]);
    } else if (exit_status != 0) {
        pfz_buf said = {0};
        read_from_start(fds[1], &said);
        pfz_span line = telling_line(pfz_span_of_buf(&said));
        status = pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "%s failed: %.*s", argv[0],
                          (int)PFZ_MIN(line.size, 300), line.size ? line.data : "");
        pfz_buf_free(&said);
    } else {
        read_from_start(fds[0], output);
        status = output->failed ? pfz_fail_no_memory(error) : PFZ_OK;
    }
    for (size_t i = 0; i < PFZ_COUNT(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    return status;
}
