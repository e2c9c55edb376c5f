/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes a failure without a word, and as quickly as it can. Its input is only a candidate until the
 * ordinary perf has failed on it too.
 */
#include "perf/commands.h"
#include "perf/harness.h"

#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 128,
    /* Of CPU time. A slow run is given up if it is where a hang is known, and else is one later. */
    SLOW_US = 100000,
    HANG_US = 900000,
    /* Where a loop is stopped varies, and so it is known by its outermost callers. */
    HANG_FRAMES = 9
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers' names */
const char *__asan_get_report_description(void);
void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                     unsigned *line, unsigned *column, char **address);
void __asan_on_error(void);
void __ubsan_on_report(void);
const char *__asan_default_options(void);

/* A failed allocation is perf's to handle. Where memory came from is told when it is confirmed. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:symbolize=0:allocator_may_return_null=1:max_allocation_size_mb=32:"
           "malloc_context_size=0:quarantine_size_mb=8:handle_segv=2:handle_sigbus=2:"
           "handle_sigfpe=2:handle_sigill=2:handle_abort=2:print_summary=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const char *candidates;
static const uint8_t *volatile input;
static volatile size_t input_size;
static volatile bool is_slow;

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return pfz_hash(hash, text, strlen(text));
}

/* Of the innermost or the outermost frames that are perf's own. */
static uint64_t hash_frames(const char *kind, int wanted, bool outermost)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    uint64_t hash = hash_text(PFZ_HASH_START, kind);
    for (int i = 0; i < count && wanted; i++) {
        uintptr_t frame = (uintptr_t)frames[outermost ? count - 1 - i : i];
        if (frame > (uintptr_t)perf_text_start && frame < (uintptr_t)perf_text_end) {
            hash = pfz_hash(hash, &frame, sizeof frame);
            wanted--;
        }
    }
    return hash;
}

static int open_candidate(uint64_t place, const char *ending, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64 "%s", candidates, place, ending);
    return open(path, O_WRONLY | flags, 0666);
}

static void write_and_close(int fd, const void *data, size_t size)
{
    if (fd >= 0 && write(fd, data, size) != (ssize_t)size)
        _exit(125);
    close(fd);
}

static off_t times_noted(uint64_t place)
{
    int fd = open_candidate(place, ".count", 0);
    off_t count = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    close(fd);
    return count;
}

/* The size of PLACE.count is how often it has come, and PLACE.N.data are its first inputs. */
static void note_input(uint64_t place, const uint8_t *data, size_t size)
{
    char ending[16];
    off_t count = times_noted(place);
    snprintf(ending, sizeof ending, ".%d.data", (int)PFZ_MIN(count, PERF_INPUTS_OF_A_PLACE));
    if (count < PERF_INPUTS_OF_A_PLACE)
        write_and_close(open_candidate(place, ending, O_CREAT | O_EXCL), data, size);
    write_and_close(open_candidate(place, ".count", O_CREAT | O_APPEND), "", 1);
}

static void note(uint64_t place)
{
    note_input(place, input, input_size);
}

void failures_note_silent(const uint8_t *data, size_t size, size_t command)
{
    note_input(command, data, size);
}

/* The lowest address stands for a recursion, wherever in it the stack has ended. */
static uint64_t lowest_of_recursion(void)
{
    void *frames[MOST_FRAMES];
    uintptr_t lowest = UINTPTR_MAX;
    for (int i = backtrace(frames, MOST_FRAMES); i-- > MOST_FRAMES / 4;)
        lowest = PFZ_MIN(lowest, (uintptr_t)frames[i]);
    return lowest;
}

void __asan_on_error(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    if (!input)
        return;
    const char *kind = __asan_get_report_description();
    note(strcmp(kind, "stack-overflow") == 0 ? lowest_of_recursion() : hash_frames(kind, 2, false));
    _exit(0);
}

/* perf goes on after this, so what lies behind it is still reached. */
void __ubsan_on_report(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    if (input)
        note(pfz_hash(hash_text(hash_text(PFZ_HASH_START, kind), file), &line, sizeof line));
}

static void set_timer(long microseconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, microseconds}}, NULL);
}

static void on_timer(int number)
{
    (void)number;
    uint64_t place = hash_frames("hang", HANG_FRAMES, true);
    if (is_slow || times_noted(place) >= PERF_INPUTS_OF_A_PLACE) {
        note(place);
        _exit(0);
    }
    is_slow = true;
    set_timer(HANG_US);
}

void failures_start(const char *folder)
{
    candidates = folder;
    /* Its first call loads a library. */
    backtrace(&(void *){NULL}, 1);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
}

void failures_watch(const uint8_t *data, size_t size)
{
    input = data;
    input_size = size;
    is_slow = false;
    set_timer(SLOW_US);
}

bool failures_unwatch(void)
{
    set_timer(0);
    input = NULL;
    return !is_slow;
}
