/* What a reproducer has in place of the executor's server. It is quoted as the runtime is. */
#ifndef PFZ_EMIT_STANDALONE_H
#define PFZ_EMIT_STANDALONE_H

#include "guest/runtime/files.h"

#include <err.h>
#include <sys/wait.h>

static _Thread_local long got;

static _Thread_local uint64_t values[4096];

static struct perf_event_attr *passed;

#define TRY(what) ((long)(what) == -1 ? warn("%s", #what) : (void)0)

static int error_of(long returned)
{
    return returned < 0 ? errno : 0;
}

static long show(int operation, long returned)
{
    int error = error_of(returned);

    dprintf(1, "%d: returns %ld, errno %d\n", operation, returned, error);
    errno = error;
    return returned;
}

/* Sets a field by its position, since older headers have no name for it. */
static void set_bits(void *attr, unsigned bit, uint64_t value)
{
    for (; value; value >>= 1, bit++)
        ((unsigned char *)attr)[bit / 8] |= (value & 1) << bit % 8;
}

/* The environment keeps it for after an exec, when the task may no longer be allowed to look. */
static uint64_t number_of(int64_t (*find)(const char *name), const char *name)
{
    int64_t number = find(name);
    char text[24];

    if (number < 0 && !getenv(name)) {
        fprintf(stderr, "this kernel lacks %s\n", name);
        exit(125);
    }
    snprintf(text, sizeof text, "%lld", (long long)number);
    setenv(name, text, number >= 0);
    return strtoull(getenv(name), NULL, 10);
}

static void await_probes(void)
{
    static const struct probe *awaited;

    if (awaited != probes_end)
        usleep(1000 * OPTIMIZING_MS);
    awaited = probes_end;
}

static unsigned sweep;

/* Both sides start at once, but for a delay that goes from none to long as the rounds go by. */
static void start_racing(unsigned side)
{
    volatile unsigned spins = 1 << 26;

    for (turns->progress++; turns->progress < 2 && spins; spins--)
        continue;
    spins = sweep % 2 == side ? (sweep / 2 % 32) << (2 + sweep / 64 % 8 * 3 / 2) : 0;
    while (spins)
        spins--;
}

/* Waits for all of its tasks. */
static void run_program(const char *task_of, task_body *body)
{
    int status, has_failed = start_program(task_of, body) < 0;

    while (wait(&status) > 0)
        has_failed |= WIFEXITED(status) && WEXITSTATUS(status) == 125;
    if (has_failed && !turns->exit_code)
        turns->exit_code = 125;
}

#endif
