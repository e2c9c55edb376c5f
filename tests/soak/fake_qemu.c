/*
 * Stands for QEMU, a kernel and the executor together. It answers programs without running them, so
 * the host's side meets thousands a second. Words on the kernel's command line, or in its image,
 * make it misbehave:
 *
 *   fake.crash            some operations panic
 *   fake.polls            both `poll` and `epoll` do, alike
 *   fake.rarely           they do so one time in five
 *   fake.once             the 300th program panics, unless the file `once` exists, which it makes
 *   fake.two-boots        close-on-exec is wrong on the boots that make the files `boot-1` and
 * `boot-2` fake.dies             `close event=e13` ends QEMU without a word fake.leaks `close
 * event=e12` leaks locked memory fake.needs-held       a second software event of a kind panics,
 * also if the first is held fake.stuck            every program is killed fake.slow every program
 * takes 20 ms fake.boot=KIND        warning or lockdep, while it boots; or fatal, once the executor
 * has begun fake.later=KIND       lockdep, kcov, hang, stall or fast-stall, once it has run for a
 * while fake.sleeper          it reports a stall when it is continued fake.audits           the
 * file `audited` says whether the last program was audited fake.flood=KIND       text, bytes or
 * reports, without end; or boot, for early reports fake.garbage=KIND     everything, answers, facts
 * or heartbeat
 */
#include "common/prog/queue.h"
#include "lib/base/io.h"
#include "lib/base/rng.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    BOOT_FLOOD_CHUNKS = 1000,
    IDLE_US = 200,
    HONEST_PROGRAMS = 30, /* before all turns to garbage */
    LATER = 300,          /* programs, well past the probes */
    LEAKING_EVENT = 12,
    FATAL_EVENT = 13
};

static const char facts[] = "release \"6.12.0-fake\"\nmachine \"x86_64\"\nroot \"1\"\nkcov \"1\"\n"
                            "gcov \"1\"\ncpu/online \"0-1\"\ncpu/possible \"0-1\"\n"
                            "pmu/software/type \"1\"\npmu/breakpoint/type \"5\"\n"
                            "pmu/cpu/type \"4\"\npmu/cpu/format/event \"config:0-7\"\n";

static const char *command_line = "";
static char image[1 << 16];
static queue *shared;
static bool inverts_close_on_exec;

static bool is_asked(const char *word)
{
    return strstr(command_line, word) || strstr(image, word);
}

static void read_image(const char *path)
{
    FILE *file = fopen(path, "rb");
    size_t size = 0;
    for (int byte; file && size + 1 < sizeof image && (byte = getc(file)) != EOF;) {
        if (byte)
            image[size++] = (char)byte;
    }
    if (file)
        fclose(file);
}

static void say(const char *text)
{
    pfz_write_all(STDOUT_FILENO, text, strlen(text));
}

static void scramble(pfz_rng *rng, void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = pfz_rng_next(rng);
        memcpy((char *)memory + at, &word, PFZ_MIN(sizeof word, size - at));
    }
}

static void write_chunk(pfz_rng *rng, const char *line)
{
    char chunk[4096];
    if (!line)
        scramble(rng, chunk, sizeof chunk);
    for (size_t at = 0; line && at < sizeof chunk; at++)
        chunk[at] = line[at % strlen(line)];
    pfz_write_all(STDOUT_FILENO, chunk, sizeof chunk);
}

/* Each line divides a chunk. */
static const char chatter[] = "the same line, again and again.\n";
static const char report[] = "BUG: \033[2J\"<b>\\ $(false) '*/ in \n";

static void *flood(void *line)
{
    for (pfz_rng rng = pfz_rng_seeded(1, 1);;)
        write_chunk(&rng, line);
    return NULL;
}

static void start_flood(void)
{
    static const struct {
        const char *word, *line;
    } floods[] = {{"flood=text", chatter}, {"flood=bytes", NULL}, {"flood=reports", report}};
    pthread_t thread;
    for (size_t i = 0; i < PFZ_COUNT(floods); i++) {
        if (is_asked(floods[i].word))
            pthread_create(&thread, NULL, flood, (void *)floods[i].line);
    }
}

#define STALL                                                                              \
    "\nrcu: INFO: rcu_preempt self-detected stall on CPU\nRIP: 0010:perf_poll+0x10/0x20\n" \
    "Call Trace:\n <TASK>\n perf_poll+0x10/0x20\n </TASK>\n"
#define WARNING                                                                     \
    "\nWARNING: CPU: 0 PID: 0 at kernel/rcu/tree.c:9 rcu_init_geometry+0x10/0x20\n" \
    "Call Trace:\n---[ end trace 0000000000000000 ]---\n"
#define LOCKDEP_OFF \
    "\nBUG: MAX_LOCKDEP_ENTRIES too low!\nturning off the locking correctness validator.\n"

static void report_stall(int signal_number)
{
    (void)signal_number;
    (void)!write(STDOUT_FILENO, STALL, sizeof STALL - 1);
}

static bool is_first_to_make(const char *path)
{
    return open(path, O_CREAT | O_EXCL, 0600) >= 0;
}

static void misbehave_later(void)
{
    if (is_asked("later=fast-stall"))
        shared->clock_ms = UINT32_MAX;
    if (is_asked("later=stall") || is_asked("later=fast-stall"))
        say(STALL);
    if (is_asked("later=lockdep"))
        say(LOCKDEP_OFF);
    if (is_asked("fake.once") && is_first_to_make("once")) {
        say("\nKernel panic - not syncing: a ring was moved\n");
        _exit(EXIT_SUCCESS);
    }
    if (is_asked("later=hang") && creat("hangs", 0600) >= 0) {
        for (;;)
            usleep(IDLE_US);
    }
}

static bool is_spared(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return is_asked("fake.rarely") && now.tv_nsec / 1000 % 5;
}

static void crash_on(const wire_op *step)
{
    if (step->kind == OP_CLOSE && step->arg[ARG_EVENT] == FATAL_EVENT && is_asked("fake.dies"))
        raise(SIGKILL);
    bool polls = step->kind == OP_POLL || step->kind == OP_EPOLL;
    const char *cause = step->kind == OP_PANIC                      ? "sysrq triggered crash"
                        : polls && is_asked("fake.polls")           ? "an event was polled"
                        : !is_asked("fake.crash")                   ? NULL
                        : step->kind == OP_MREMAP                   ? "a ring was moved"
                        : step->kind == OP_EPOLL && step->task != 0 ? "a child has polled"
                                                                    : NULL;
    if (!cause || is_spared())
        return;
    /* In one write, or a flood would tear the line. */
    char line[128];
    snprintf(line, sizeof line, "\nKernel panic - not syncing: %s\n", cause);
    say(line);
    _exit(EXIT_SUCCESS);
}

static void keep_accounts(queue_slot *slot)
{
    static int32_t leaked_pages;
    uint64_t open_ids = 0;
    for (const wire_op *step = slot->program.ops; step < slot->program.ops + slot->program.count;
         step++) {
        uint64_t id = PFZ_BIT(step->plan.idle_software_id) & ~UINT64_C(1);
        if (id && shared->finished >= HONEST_PROGRAMS * slot->idle_events &&
            (slot->idle_events || (open_ids & id)) && is_asked("fake.needs-held")) {
            say("\nKernel panic - not syncing: a second event\n");
            _exit(EXIT_SUCCESS);
        }
        open_ids |= id;
        if (step->kind == OP_CLOSE && step->arg[ARG_EVENT] == LEAKING_EVENT &&
            is_asked("fake.leaks"))
            leaked_pages += 3;
    }
    if (slot->audit && leaked_pages) {
        slot->answer.seen.leaks = 1 << LEAK_LOCKED_MEMORY;
        slot->answer.seen.leaked_pages = leaked_pages;
        leaked_pages = 0;
    }
}

/* Each pair of neighbouring operations is an edge, so the corpus grows and then levels off. */
static void answer_honestly(const wire_prog *program, queue_answer *answer)
{
    memset(answer, 0, offsetof(queue_answer, seen.bytes));
    for (size_t i = 0; i < program->count; i++) {
        const wire_op *step = &program->ops[i];
        crash_on(step);
        const char *unit = wire_text(program, step, ARG_PMU);
        answer->results[i].status = unit && strcmp(unit, "missing") == 0     ? STATUS_MISSING
                                    : step->arg[ARG_POINTER] == POINTER_GOOD ? 0
                                                                             : EFAULT;
        answer->results[i].is_new = true;
        answer->results[i].closes_on_exec =
            step->kind == OP_OPEN &&
            !(step->arg[ARG_FLAGS] & PFZ_FLAG_FD_CLOEXEC) == inverts_close_on_exec;
        answer->trace[answer->trace_count++] =
            1u << 16 | (uint32_t)step->kind << 8 | (i ? step[-1].kind : 0u);
    }
    if (shared->finished >= LATER && is_asked("later=kcov"))
        answer->trace_count = 0;
    answer->stuck = is_asked("fake.stuck");
    if (answer->stuck)
        answer->results[program->count - 1].status = STATUS_NOT_RUN;
}

/* Just plausible enough to be taken for an answer, with numbers of every size. */
static void answer_with_garbage(pfz_rng *rng, const wire_prog *program, queue_answer *answer)
{
    scramble(rng, answer, offsetof(queue_answer, seen.bytes));
    for (size_t at = 0; at < 4096; at += sizeof(uint64_t))
        memcpy(answer->seen.bytes + at, &(uint64_t){pfz_rng_boundary(rng, 64)}, sizeof(uint64_t));
    scramble(rng, answer->trace, 64 * sizeof *answer->trace);
    answer->stuck = answer->seen.leaks = 0;
    for (size_t i = 0; i < program->count; i++) {
        op_result *result = &answer->results[i];
        result->status = pfz_rng_percent(rng, 90) ? 0 : (int32_t)pfz_rng_below(rng, 4098) - 2;
        result->value = pfz_rng_boundary(rng, 64);
        result->evidence_at = (uint32_t)pfz_rng_boundary(rng, pfz_rng_percent(rng, 80) ? 10 : 32);
        result->evidence_size = (uint32_t)pfz_rng_boundary(rng, pfz_rng_percent(rng, 80) ? 12 : 32);
    }
}

static _Noreturn void scramble_for_ever(pfz_rng *rng)
{
    for (bool everything = is_asked("garbage=everything");; usleep(IDLE_US)) {
        scramble(rng, shared, everything ? offsetof(queue, bulk) : 0);
        shared->heartbeat++;
        shared->turn = (uint32_t)pfz_rng_below(rng, PROG_MAX_OPS);
    }
}

static void get_ready(pfz_rng *rng)
{
    for (unsigned i = 0; is_asked("flood=boot") && i < BOOT_FLOOD_CHUNKS; i++)
        write_chunk(rng, report);
    say(is_asked("boot=warning") ? WARNING : is_asked("boot=lockdep") ? LOCKDEP_OFF : "");
    if (is_asked("fake.sleeper"))
        signal(SIGCONT, report_stall);
    inverts_close_on_exec =
        is_asked("fake.two-boots") && (is_first_to_make("boot-1") || is_first_to_make("boot-2"));
    memcpy(shared->bulk, facts, sizeof facts);
    shared->bulk_size = sizeof facts - 1;
    if (is_asked("garbage=facts")) {
        for (unsigned i = 0; i < 8; i++)
            scramble(rng, shared->bulk + pfz_rng_below(rng, sizeof facts), 1);
        scramble(rng, shared->bulk + sizeof facts, sizeof shared->bulk - sizeof facts);
        shared->bulk_size = UINT32_MAX;
    }
    say(EXECUTOR_CONSOLE_MARK "\n");
    if (is_asked("boot=fatal")) {
        say(WARNING);
        exit(0);
    }
    shared->state = EXECUTOR_READY;
}

static _Noreturn void serve(pfz_rng *rng)
{
    for (int audits = is_asked("fake.audits") ? creat("audited", 0600) : -1;; shared->heartbeat++) {
        shared->gcov_answered = shared->gcov_asked;
        if (shared->finished == shared->submitted) {
            usleep(IDLE_US);
            continue;
        }
        if (shared->finished == 0)
            start_flood();
        if (shared->finished == HONEST_PROGRAMS &&
            (is_asked("garbage=everything") || is_asked("garbage=heartbeat")))
            scramble_for_ever(rng);
        if (is_asked("fake.slow"))
            usleep(20000);
        if (shared->finished == LATER)
            misbehave_later();
        queue_slot *slot = &shared->slots[shared->finished % QUEUE_DEPTH];
        (void)!pwrite(audits, slot->audit ? "yes" : "no ", 3, 0);
        if (is_asked("garbage=answers") && shared->finished)
            answer_with_garbage(rng, &slot->program, &slot->answer);
        else
            answer_honestly(&slot->program, &slot->answer);
        keep_accounts(slot);
        slot->answer.sequence = slot->sequence;
        shared->finished++;
    }
}

int main(int argc, char **argv)
{
    int fd = -1;
    for (int i = 1; i < argc; i++) {
        const char *path = strstr(argv[i], "mem-path=");
        fd = path ? open(path + strlen("mem-path="), O_RDWR) : fd;
        /* It has no monitor, and so no snapshot is taken of it. */
        if (strstr(argv[i], "id=monitor,fd="))
            close((int)strtol(strrchr(argv[i], '=') + 1, NULL, 10));
        command_line = strcmp(argv[i - 1], "-append") == 0 ? argv[i] : command_line;
        if (strcmp(argv[i - 1], "-kernel") == 0)
            read_image(argv[i]);
    }
    shared = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED) {
        perror("fake_qemu: the queue");
        return EXIT_FAILURE;
    }
    pfz_rng rng = pfz_rng_seeded(1, 0);
    get_ready(&rng);
    serve(&rng);
}
