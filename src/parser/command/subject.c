/*
 * The program and all its descendants are traced. That shows where a fault happened even when a
 * handler catches it and raises it again, as perf's does, or when a shell stands in between.
 */
#include "parser/command/subject.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"
#include "parser/command/place.h"
#include "parser/command/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGES_KEPT = 32 << 10,
    POLL_MS = 10,
    STACK_SAMPLES = 40,
    LOOP_STEPS = 64,
    STACK_OVERFLOW_REACH = 64 << 10,
};

typedef struct tracee {
    pid_t id;
    bool started;       /* its first stop, which is the tracer's doing, is past */
    uint64_t cpu_ns;    /* time on a CPU */
    uint64_t queued_ns; /* time ready to run, but with no CPU */
    uint64_t resident;
} tracee;

struct subject {
    spawner spawner;
    uint64_t memory_limit;
    int child_signals;
    pfz_buf messages;
    stack_snapshot snapshot, sample;

    /* Of the run in progress. */
    spawned child;
    tracee *tracees;
    size_t tracee_count;
    uint64_t queued_ms;
    bool ended;
    int wait_status;
    int fault_signal; /* the one that `title` describes */
    pid_t fault_thread;
    int fatal_signal;
    bool any_killed; /* by a SIGKILL that was not ours */
    pfz_buf title;
    size_t function_at; /* where `title` goes on with " in FUNCTION", or 0 */
    pfz_buf reports;    /* the titles of a sanitizer's */
};

static const char *crash_signal_name(int number)
{
    static const struct {
        int number;
        const char *name;
    } names[] = {
        {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"},
        {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}, {SIGSYS, "SIGSYS"},
    };
    for (size_t i = 0; i < PFZ_COUNT(names); i++) {
        if (names[i].number == number)
            return names[i].name;
    }
    return NULL;
}

subject *subject_new(char *const *argv, const char *scratch, uint64_t memory_limit)
{
    subject *self = xcalloc(1, sizeof *self);
    spawner_init(&self->spawner, argv, scratch);
    self->memory_limit = memory_limit;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    self->child_signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return self;
}

void subject_free(subject *self)
{
    spawner_free(&self->spawner);
    close(self->child_signals);
    pfz_buf_free(&self->messages);
    pfz_buf_free(&self->title);
    pfz_buf_free(&self->reports);
    free(self);
}

void subject_symbolize(subject *self, bool symbolizes)
{
    self->spawner.symbolizes = symbolizes;
}

static tracee *tracee_of(subject *self, pid_t id)
{
    for (size_t i = 0; i < self->tracee_count; i++) {
        if (self->tracees[i].id == id)
            return &self->tracees[i];
    }
    tracee *added = XPUSH(self->tracees, self->tracee_count);
    *added = (tracee){.id = id};
    return added;
}

static void forget_tracee(subject *self, pid_t id)
{
    tracee *gone = tracee_of(self, id);
    *gone = self->tracees[--self->tracee_count];
}

static void note_fault(subject *self, pid_t thread, const siginfo_t *info)
{
    bool raised_by_handler = info->si_code <= 0 && self->fault_thread == thread;
    if (self->fatal_signal || raised_by_handler)
        return;
    self->fault_signal = info->si_signo;
    self->fault_thread = thread;
    pfz_buf_truncate(&self->title, 0);
    bool located = snapshot_take(thread, &self->snapshot);
    uintptr_t above_limit = (uintptr_t)info->si_addr - (self->snapshot.sp - STACK_OVERFLOW_REACH);
    if (located && info->si_signo == SIGSEGV && info->si_code > 0 &&
        above_limit < STACK_OVERFLOW_REACH + 4096 &&
        (self->snapshot.word_count == 0 || (uintptr_t)info->si_addr <= self->snapshot.sp)) {
        pfz_buf_puts(&self->title, STACK_OVERFLOW_TITLE);
        return;
    }
    pfz_buf_puts(&self->title, crash_signal_name(info->si_signo));
    size_t end = self->title.size;
    self->function_at = located && place_of_fault(thread, &self->snapshot, &self->title) ? end : 0;
}

/* Returns the signal to deliver. */
static int on_stop(subject *self, pid_t id, int status)
{
    tracee *stopped = tracee_of(self, id);
    int event = status >> 16;
    unsigned long other = 0;
    siginfo_t info;
    if (!stopped->started) {
        stopped->started = true;
        long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                       PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
        ptrace(PTRACE_SETOPTIONS, id, NULL, (void *)options);
        return 0;
    }
    if (event) {
        /* A thread that executes a program takes its leader's id, and leaves its own. */
        if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, id, NULL, &other) == 0 &&
            (pid_t)other != id)
            forget_tracee(self, (pid_t)other);
        return 0;
    }
    if (ptrace(PTRACE_GETSIGINFO, id, NULL, &info) != 0 || info.si_signo == SIGSTOP)
        return 0;
    if (crash_signal_name(info.si_signo))
        note_fault(self, id, &info);
    return info.si_signo;
}

static void on_wait_status(subject *self, pid_t id, int status)
{
    if (WIFSTOPPED(status)) {
        long deliver = on_stop(self, id, status);
        ptrace(PTRACE_CONT, id, NULL, (void *)deliver);
        return;
    }
    forget_tracee(self, id);
    if (WIFSIGNALED(status) && crash_signal_name(WTERMSIG(status)) && !self->fatal_signal)
        self->fatal_signal = WTERMSIG(status);
    self->any_killed |= WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (id == self->child.pid) {
        self->ended = true;
        self->wait_status = status;
    }
}

/* Takes a bounded amount, as the program may never stop writing. */
static void read_messages(subject *self)
{
    char chunk[16384];
    for (unsigned i = 0; i < 8 && self->child.messages >= 0; i++) {
        ssize_t got = read(self->child.messages, chunk, sizeof chunk);
        if (got == 0) {
            close(self->child.messages);
            self->child.messages = -1;
        }
        if (got <= 0)
            break;
        pfz_buf_append(&self->messages, chunk, (size_t)got);
    }
    if (self->messages.size > 2 * MESSAGES_KEPT) {
        char *text = self->messages.data;
        memmove(text, text + self->messages.size - MESSAGES_KEPT, MESSAGES_KEPT);
        pfz_buf_truncate(&self->messages, MESSAGES_KEPT);
    }
}

static void read_two_numbers(pid_t id, const char *name, uint64_t *first, uint64_t *second)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/%s", (int)id, name);
    FILE *file = fopen(text, "re");
    if (file && fgets(text, sizeof text, file)) {
        char *end;
        *first = strtoull(text, &end, 10);
        *second = strtoull(end, NULL, 10);
    }
    if (file)
        fclose(file);
}

/* Memory is what is resident: a limit on address space would stop sanitizers and runtimes. */
static tracee *measure(subject *self, bool by_memory)
{
    tracee *greatest = NULL;
    for (tracee *each = self->tracees; each < self->tracees + self->tracee_count; each++) {
        uint64_t mapped = 0;
        uint64_t pages = 0;
        read_two_numbers(each->id, "statm", &mapped, &pages);
        each->resident = pages * (uint64_t)sysconf(_SC_PAGESIZE);
        read_two_numbers(each->id, "schedstat", &each->cpu_ns, &each->queued_ns);
        self->queued_ms = PFZ_MAX(self->queued_ms, each->queued_ns / 1000000);
        if (!greatest ||
            (by_memory ? each->resident > greatest->resident : each->cpu_ns > greatest->cpu_ns))
            greatest = each;
    }
    return greatest;
}

/* Returns OUTCOME_ACCEPTED for any end of the program's own. */
static outcome_kind watch(subject *self, uint64_t time_limit_ms, uint64_t *milliseconds)
{
    uint64_t started = clock_now_ms();
    for (uint64_t measured = started;;) {
        struct pollfd waits[] = {{self->child_signals, POLLIN}, {self->child.messages, POLLIN}};
        struct signalfd_siginfo ignored;
        poll(waits, PFZ_COUNT(waits), POLL_MS);
        while (read(self->child_signals, &ignored, sizeof ignored) > 0)
            continue;
        int status;
        for (pid_t id; (id = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
            on_wait_status(self, id, status);
        read_messages(self);

        uint64_t now = clock_now_ms();
        const tracee *largest = now - measured >= POLL_MS ? measure(self, true) : NULL;
        /* Waiting for a CPU does not count, so that a busy machine makes no hang. */
        *milliseconds = now - started - PFZ_MIN(self->queued_ms, now - started);
        if (self->ended)
            return OUTCOME_ACCEPTED;
        if (signals_stop_requested())
            return OUTCOME_INTERRUPTED;
        if (!largest)
            continue;
        measured = now;
        if (largest->resident > self->memory_limit)
            return OUTCOME_MEMORY;
        if (*milliseconds >= time_limit_ms)
            return OUTCOME_HANG;
    }
}

/* False if the thread ends instead, or does not stop. */
static bool await_stop(subject *self, pid_t id)
{
    for (uint64_t deadline = clock_now_ms() + 500; clock_now_ms() < deadline;) {
        int status;
        pid_t got = waitpid(id, &status, __WALL | WNOHANG);
        if (got > 0 && WIFSTOPPED(status))
            return true;
        if (got > 0)
            on_wait_status(self, id, status);
        if (got != 0)
            return false;
        clock_sleep_us(100);
    }
    return false;
}

static bool stop_thread(subject *self, pid_t id)
{
    syscall(SYS_tkill, id, SIGSTOP);
    return await_stop(self, id);
}

/* Some CPUs stop a tight loop at the same instruction every time, which may lie in a callee. */
static void step_through_loop(subject *self, pid_t id)
{
    for (unsigned i = 0; i < LOOP_STEPS && !self->sample.in_system_call; i++) {
        if (ptrace(PTRACE_SINGLESTEP, id, NULL, NULL) != 0)
            return;
        if ((!await_stop(self, id) && !stop_thread(self, id)) || !snapshot_take(id, &self->sample))
            return;
        snapshot_intersect(&self->snapshot, &self->sample);
    }
}

static void describe_runaway(subject *self, outcome_kind kind)
{
    const tracee *culprit = measure(self, kind == OUTCOME_MEMORY);
    pid_t id = culprit && culprit->started ? culprit->id : 0;
    pfz_buf_truncate(&self->title, 0);
    pfz_buf_puts(&self->title, kind == OUTCOME_HANG ? "hang" : "out of memory");
    for (unsigned i = 0; id && stop_thread(self, id); i++) {
        if (!snapshot_take(id, i ? &self->sample : &self->snapshot))
            return;
        if (i)
            snapshot_intersect(&self->snapshot, &self->sample);
        if (i == STACK_SAMPLES) {
            step_through_loop(self, id);
            place_of_call(id, &self->snapshot, &self->title);
            return;
        }
        ptrace(PTRACE_CONT, id, NULL, NULL);
        read_messages(self);
        clock_sleep_us(200);
    }
}

/* The group reaches what is not traced, and the list reaches what left the group. */
static void end_processes(subject *self)
{
    kill(-self->child.pid, SIGKILL);
    for (size_t i = 0; i < self->tracee_count; i++)
        kill(self->tracees[i].id, SIGKILL);
    int status;
    for (pid_t id; (id = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR;) {
        if (id > 0 && WIFSTOPPED(status))
            kill(id, SIGKILL);
    }
    free(self->tracees);
    self->tracees = NULL;
    self->tracee_count = 0;
}

static outcome_kind judge_end(subject *self, int exit_code)
{
    sanitizer_titles(pfz_span_of_buf(&self->messages), &self->reports);
    if (!self->fatal_signal && self->reports.size) {
        pfz_buf_truncate(&self->title, 0);
        return OUTCOME_CRASH;
    }
    /* Undefined behaviour does not end a program. */
    if (exit_code == 0 && !self->fatal_signal &&
        !(messages_have_frames(pfz_span_of_buf(&self->messages)) &&
          pfz_span_has(pfz_span_of_buf(&self->messages), "Sanitizer: ")))
        return OUTCOME_ACCEPTED;
    pfz_buf report = {0};
    bool faulted = self->fatal_signal && self->fault_signal && self->fault_signal != SIGABRT;
    if (!faulted && messages_title(pfz_span_of_buf(&self->messages), &report)) {
        if (self->fatal_signal && self->function_at)
            pfz_buf_puts(&report, pfz_buf_string(&self->title) + self->function_at);
        pfz_buf_free(&self->title);
        self->title = report;
        return OUTCOME_CRASH;
    }
    if (self->fatal_signal && !self->fault_signal)
        pfz_buf_puts(&self->title, crash_signal_name(self->fatal_signal));
    if (self->fatal_signal)
        return OUTCOME_CRASH;
    /* A program may kill its own helpers, so it counts only if it is how the command ended. */
    if (!self->any_killed || exit_code != 128 + SIGKILL)
        return OUTCOME_REJECTED;
    pfz_buf_truncate(&self->title, 0);
    pfz_buf_puts(&self->title, KILLED_TITLE);
    return OUTCOME_CRASH;
}

pfz_status subject_run(subject *self, pfz_span input, uint64_t time_limit_ms, outcome *result,
                       pfz_error *error)
{
    pfz_buf_truncate(&self->messages, 0);
    pfz_buf_truncate(&self->title, 0);
    pfz_buf_truncate(&self->reports, 0);
    self->function_at = 0;
    self->ended = self->any_killed = false;
    self->queued_ms = 0;
    self->fault_thread = self->fault_signal = self->fatal_signal = self->wait_status = 0;
    *result = (outcome){0};
    pfz_status status = spawner_start(&self->spawner, input, &self->child, error);
    if (status != PFZ_OK)
        return status;
    tracee_of(self, self->child.pid);

    result->kind = watch(self, time_limit_ms, &result->milliseconds);
    if (outcome_is_finding(result->kind))
        describe_runaway(self, result->kind);
    end_processes(self);
    read_messages(self);
    result->exit_code = WIFSIGNALED(self->wait_status) ? 128 + WTERMSIG(self->wait_status)
                                                       : WEXITSTATUS(self->wait_status);
    if (result->kind == OUTCOME_ACCEPTED)
        result->kind = judge_end(self, result->exit_code);
    pfz_span title = pfz_span_of_buf(&self->title);
    result->later_titles = pfz_span_of_buf(&self->reports);
    if (!title.size)
        pfz_span_cut(&result->later_titles, '\n', &title);
    if (outcome_is_finding(result->kind))
        pfz_copy_printable(result->title, sizeof result->title, title.data, title.size);
    result->messages = pfz_span_of_buf(&self->messages);
    return spawner_finish(&self->spawner, &self->child, &result->read_input, error);
}
