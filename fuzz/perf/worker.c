/* SPDX-License-Identifier: GPL-2.0 */
/* Calls perf's main again and again. Before each call, perf's variables are as they were at first.
 */
#include "perf/commands.h"
#include "perf/confine.h"
#include "perf/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Those below are perf's, and are closed after each run. */
    INPUT_FD = 900,
    ENGINE_FD,
    MOST_INPUT = 1 << 20,
    RUNS_OF_A_WORKER = 2000,
    MOST_RESIDENT_KB = 1 << 20,
    /* For a worker that sleeps. One that computes has a timer of its own. */
    PATIENCE_MS = 10000
};

/* The names that the linker and the compiler's runtime give. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];
extern uint8_t __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* perf's objects have their main, exit, fclose and atexit renamed to these. */
int perf_main(int argc, char **argv);
_Noreturn void perf_exit(int status);
int perf_fclose(FILE *file);
int perf_atexit(void (*function)(void));

/* A part of memory, and room for a copy that both processes see. */
typedef struct mirror {
    uint8_t *own, *copy;
    size_t size;
} mirror;

static mirror data, bss, edges, lines;
static uint8_t *input;
static const char *root;
static pid_t worker;
static int to_worker;
static jmp_buf after_main;

static _Noreturn void give_up(const char *what)
{
    perror(what);
    _exit(125);
}

/* Sanitizers guard the gaps between variables, so this must not be memcpy. */
__attribute__((noinline)) static void copy(uint8_t *to, const uint8_t *from, size_t size)
{
    typedef uint64_t block __attribute__((vector_size(16), aligned(1), may_alias));
    size_t done = 0;
    for (; done + sizeof(block) <= size; done += sizeof(block))
        *(volatile block *)(to + done) = *(const block *)(from + done);
    for (; done < size; done++)
        ((volatile uint8_t *)to)[done] = from[done];
}

static mirror mirror_of(void *start, const void *end)
{
    size_t size = (uintptr_t)end - (uintptr_t)start;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        give_up("cannot share memory with perf");
    copy(room, start, size);
    return (mirror){start, room, size};
}

void perf_exit(int status)
{
    (void)status;
    longjmp(after_main, 1);
}

int perf_fclose(FILE *file)
{
    return file == stdout || file == stderr || file == stdin ? 0 : fclose(file);
}

int perf_atexit(void (*function)(void))
{
    (void)function;
    return 0;
}

static bool run_once(size_t size)
{
    static perf_command command;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", INPUT_FD);
    perf_command_make(&command, perf_command_index(input, size), "perf", root, path);
    copy(data.own, data.copy, data.size);
    copy(bss.own, bss.copy, bss.size);
    memset(edges.own, 0, edges.size);
    failures_watch(input, size);
    if (setjmp(after_main) == 0)
        perf_main(command.count, command.words);
    bool is_quick = failures_unwatch();
    close_range(STDERR_FILENO + 1, INPUT_FD - 1, 0);
    copy(edges.copy, edges.own, edges.size);
    copy(lines.copy, lines.own, lines.size);
    return is_quick;
}

static _Noreturn void serve(int engine)
{
    int nowhere = open("/dev/null", O_RDWR);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    /* perf would spend most of each run looking for this machine's PMUs. */
    setenv("SYSFS_PATH", root, 1);
    setenv("PROCFS_PATH", root, 1);
    dup2(engine, ENGINE_FD);
    if (!confine(false))
        give_up("cannot confine perf");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    struct rusage usage = {0};
    size_t size;
    for (unsigned runs = 1; read(ENGINE_FD, &size, sizeof size) == sizeof size; runs++) {
        bool answer[2] = {run_once(size)};
        getrusage(RUSAGE_SELF, &usage);
        answer[1] = runs < RUNS_OF_A_WORKER && usage.ru_maxrss < MOST_RESIDENT_KB;
        if (write(ENGINE_FD, answer, sizeof answer) != sizeof answer)
            break;
    }
    _exit(0);
}

static void set_up(void)
{
    const char *folder = getenv("PERFUZZ_CANDIDATES");
    int file = memfd_create("perf.data", 0);
    root = getenv("PERFUZZ_SYMFS");
    errno = EINVAL;
    if (!root || !folder)
        give_up("scripts/fuzz-perf runs this, and sets PERFUZZ_SYMFS and PERFUZZ_CANDIDATES");
    if (dup2(file, INPUT_FD) < 0 || (input = mmap(NULL, MOST_INPUT, PROT_READ | PROT_WRITE,
                                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED)
        give_up("cannot make a file in memory");
    close(file);
    failures_start(folder);
    data = mirror_of(perf_data_start, perf_data_end);
    bss = mirror_of(perf_bss_start, perf_bss_end);
    edges = mirror_of(__start___sancov_cntrs, __stop___sancov_cntrs);
    lines = mirror_of(__start___llvm_prf_cnts, __stop___llvm_prf_cnts);
}

static void start_worker(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0 || (worker = fork()) < 0)
        give_up("cannot start a process for perf");
    if (worker == 0)
        serve(ends[1]);
    close(ends[1]);
    to_worker = ends[0];
}

/* Gives its status. */
static int stop_worker(void)
{
    int status = 0;
    kill(worker, SIGKILL);
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == 125)
        _exit(125);
    close(to_worker);
    worker = 0;
    return status;
}

void worker_run(const uint8_t *bytes, size_t size)
{
    bool answer[2] = {false, false}; /* whether its coverage counts, and whether it goes on */
    if (!input)
        set_up();
    if (size > MOST_INPUT)
        return;
    if (!worker)
        start_worker();
    memcpy(input, bytes, size);
    if (ftruncate(INPUT_FD, (off_t)size) != 0 || pwrite(INPUT_FD, bytes, size, 0) != (ssize_t)size)
        give_up("cannot store the input");
    send(to_worker, &size, sizeof size, MSG_NOSIGNAL);
    int ready = 0;
    /* An engine's timer interrupts the wait each second at most. */
    for (int waits = 0; ready <= 0 && waits < PATIENCE_MS / 1000; waits++)
        ready = poll(&(struct pollfd){to_worker, POLLIN}, 1, 1000);
    if (ready > 0 && read(to_worker, answer, sizeof answer) == sizeof answer && answer[0]) {
        copy(edges.own, edges.copy, edges.size);
        copy(lines.own, lines.copy, lines.size);
    }
    int status = answer[1] ? 0 : stop_worker();
    if (ready <= 0 || (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL))
        failures_note_silent(bytes, size, perf_command_index(bytes, size));
}

uint8_t *worker_counters(size_t *count)
{
    *count = (size_t)(__stop___sancov_cntrs - __start___sancov_cntrs);
    return __start___sancov_cntrs;
}
