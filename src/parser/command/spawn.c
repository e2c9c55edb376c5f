#include "parser/command/spawn.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WRITTEN_FILE_LIMIT = 1 << 30
};

void expand_input_mark(const char *word, const char *path, pfz_buf *out)
{
    for (const char *mark; (mark = strstr(word, "@@")); word = mark + 2)
        pfz_buf_printf(out, "%.*s%s", (int)(mark - word), word, path);
    pfz_buf_puts(out, word);
}

void spawner_init(spawner *self, char *const *argv, const char *scratch)
{
    size_t count = 0;
    while (argv[count])
        count++;
    *self = (spawner){
        .argv = xcalloc(count + 1, sizeof *self->argv),
        .input_path = xprintf("%s/perf.data", scratch),
        .home = xprintf("%s/home", scratch),
        .input_is_stdin = true,
        .input_watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
    };
    for (size_t i = 0; i < count; i++) {
        pfz_buf word = {0};
        expand_input_mark(argv[i], self->input_path, &word);
        self->argv[i] = xstrdup(pfz_buf_string(&word));
        self->input_is_stdin &= !strstr(argv[i], "@@");
        pfz_buf_free(&word);
    }
}

void spawner_free(spawner *self)
{
    for (char **word = self->argv; *word; word++)
        free(*word);
    free(self->argv);
    free(self->input_path);
    free(self->home);
    if (self->input_watch >= 0)
        close(self->input_watch);
}

/* The user's own options come last, and so win. */
static void prepend_options(const char *variable, const char *options)
{
    const char *theirs = getenv(variable);
    char *joined = xprintf("%s:%s", options, theirs ? theirs : "");
    setenv(variable, joined, 1);
    free(joined);
}

static void set_environment(const spawner *self)
{
    static const char *const scratch_folders[] = {
        "HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PERF_BUILDID_DIR",
    };
    for (size_t i = 0; i < PFZ_COUNT(scratch_folders); i++)
        setenv(scratch_folders[i], self->home, 1);
    setenv("DEBUGINFOD_URLS", "", 1);
    prepend_options("ASAN_OPTIONS", SPAWN_ASAN_OPTIONS);
    prepend_options("UBSAN_OPTIONS", "print_summary=1:print_stacktrace=1:report_error_type=1");
    if (!self->symbolizes) {
        prepend_options("ASAN_OPTIONS", "symbolize=0");
        prepend_options("UBSAN_OPTIONS", "symbolize=0");
    }
}

static bool redirect(int target, const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC);
    return fd >= 0 && dup2(fd, target) >= 0;
}

static _Noreturn void become_program(const spawner *self, int messages, int verdict)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WRITTEN_FILE_LIMIT, WRITTEN_FILE_LIMIT});
    /* As under a debugger, so that a wild pointer does the same thing each time. */
    personality(ADDR_NO_RANDOMIZE);
    set_environment(self);
    if (redirect(STDIN_FILENO, self->input_is_stdin ? self->input_path : "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, "/dev/null", O_WRONLY) && dup2(messages, STDERR_FILENO) >= 0) {
        /* Where tracing is forbidden the program still runs, and findings lack a place. */
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(self->argv[0], self->argv);
    }
    int cause = errno;
    pfz_write_all(verdict, &cause, sizeof cause);
    _exit(127);
}

/* Everything is made anew, as the last run may have changed, moved or removed it. */
static pfz_status prepare_files(spawner *self, pfz_span input, pfz_error *error)
{
    folder_remove(self->home);
    folder_remove(self->input_path);
    pfz_status status = folder_create(self->home, error);
    if (status == PFZ_OK)
        status = file_replace(self->input_path, input.data, input.size, error);
    uint32_t sign_of_reading = self->input_is_stdin ? IN_ACCESS : IN_OPEN;
    if (status == PFZ_OK && self->input_watch >= 0 &&
        inotify_add_watch(self->input_watch, self->input_path, sign_of_reading | IN_ONESHOT) < 0) {
        close(self->input_watch);
        self->input_watch = -1;
    }
    return status;
}

pfz_status spawner_start(spawner *self, pfz_span input, spawned *child, pfz_error *error)
{
    pfz_status status = prepare_files(self, input, error);
    if (status != PFZ_OK)
        return status;
    int messages[2] = {-1, -1};
    int verdict[2] = {-1, -1};
    pid_t pid = pipe2(messages, O_CLOEXEC) == 0 && pipe2(verdict, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        become_program(self, messages[1], verdict[1]);
    if (pid < 0) {
        status = pfz_fail_errno(error, "cannot start %s", self->argv[0]);
        close(messages[0]);
        close(verdict[0]);
    } else {
        fcntl(messages[0], F_SETFL, O_NONBLOCK);
    }
    close(messages[1]);
    close(verdict[1]);
    *child = (spawned){pid, messages[0], verdict[0]};
    return status;
}

static bool input_was_read(const spawner *self)
{
    bool seen = self->input_watch < 0;
    /* The watch is on a file, so no event has a name after it. */
    for (struct inotify_event event; read(self->input_watch, &event, sizeof event) > 0;)
        seen |= (event.mask & (IN_OPEN | IN_ACCESS)) != 0;
    return seen;
}

pfz_status spawner_finish(spawner *self, spawned *child, bool *read_input, pfz_error *error)
{
    int cause = 0;
    bool executed = read(child->verdict, &cause, sizeof cause) <= 0;
    close(child->verdict);
    if (child->messages >= 0)
        close(child->messages);
    *read_input = input_was_read(self);
    errno = cause;
    return executed ? PFZ_OK : pfz_fail_errno(error, "cannot run %s", self->argv[0]);
}
