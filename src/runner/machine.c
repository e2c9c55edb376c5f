#include "runner/machine.h"

#include "base/error.h"
#include "base/escape.h"
#include "os/alloc.h"
#include "os/clock.h"
#include "os/signals.h"
#include "runner/console.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KEPT_JOBS = MACHINE_HISTORY + QUEUE_DEPTH,
    POLL_MS = 2,
    LONGEST_TICK_MS = 500,
    KVM_FIRST_OUTPUT_MS = 10000,
    BOOT_MS = 600000,
    REPORT_QUIET_MS = 1500,
    REPORT_MS = 15000,
    GCOV_MS = 20000,
    RESTORE_MS = 10000,
    CONSOLE_MARK_MS = 5000,
};

struct machine {
    launcher *from;
    launched process;
    int queue_fd;
    queue *shared;
    console log;
    console diagnostics;
    pfz_buf facts;
    target *kernel;
    report boot_report;

    /* These count jobs since machine_new. Job N is jobs[N % KEPT_JOBS]. */
    job jobs[KEPT_JOBS];
    uint64_t submitted, delivered, first_of_boot;
    queue_answer answer;
    violations wrong;

    bool exited;
    bool abandoned; /* an executor on this kernel would not end */
    int exit_status;
    uint32_t heartbeat;
    uint64_t last_tick;
    uint64_t watched_ms;              /* time that we were awake for, and QEMU too */
    uint64_t progress_at, console_at; /* in watched_ms */
    outcome failure;                  /* held back until the jobs before it are out */
    uint64_t failed_job;
};

static bool is_guest(const machine *m)
{
    return m->from->options.kernel != NULL;
}

static bool is_cancelled(const machine *m)
{
    return signals_stop_requested() || (m->from->options.cancel && *m->from->options.cancel);
}

static bool is_stopped(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

/* Looks at the process, the console and the heartbeat once. */
static void observe(machine *m, int wait_ms)
{
    if (wait_ms)
        poll(&(struct pollfd){m->exited ? -1 : m->process.console, POLLIN}, 1, wait_ms);
    if (!m->exited)
        m->exited = waitpid(m->process.pid, &m->exit_status, WNOHANG) == m->process.pid;
    uint64_t now = clock_now_ms();
    if (now != m->last_tick && (m->exited || !is_stopped(m->process.pid)))
        m->watched_ms += PFZ_MIN(now - m->last_tick, LONGEST_TICK_MS);
    m->last_tick = now;
    if (console_read(&m->log, m->process.console, !is_guest(m)))
        m->console_at = m->watched_ms;
    console_read(&m->diagnostics, m->process.diagnostics, false);
    if (m->heartbeat != m->shared->heartbeat) {
        m->heartbeat = m->shared->heartbeat;
        m->progress_at = m->watched_ms;
    }
}

static void stop(machine *m)
{
    if (m->process.pid) {
        /* The executor on this kernel has settings to restore, and is never killed. */
        if (!m->exited)
            kill(m->process.pid, is_guest(m) ? SIGKILL : SIGTERM);
        for (uint64_t until = m->watched_ms + RESTORE_MS; !m->exited && m->watched_ms < until;)
            observe(m, POLL_MS);
        m->abandoned |= !m->exited && !is_guest(m);
        close(m->process.console);
        close(m->process.diagnostics);
        m->process = (launched){0};
    }
    if (m->shared)
        munmap(m->shared, QUEUE_BYTES);
    if (m->queue_fd >= 0)
        close(m->queue_fd);
    m->shared = NULL;
    m->queue_fd = -1;
}

machine *machine_new(launcher *from)
{
    machine *m = xcalloc(1, sizeof *m);
    m->from = from;
    m->queue_fd = -1;
    return m;
}

void machine_free(machine *m)
{
    if (!m)
        return;
    stop(m);
    for (size_t i = 0; i < KEPT_JOBS; i++)
        prog_free(m->jobs[i].program);
    pfz_buf_free(&m->log.text);
    pfz_buf_free(&m->diagnostics.text);
    pfz_buf_free(&m->facts);
    target_free(m->kernel);
    free(m);
}

static pfz_status create_queue(machine *m, pfz_error *error)
{
    const machine_options *options = &m->from->options;
    m->queue_fd = memfd_create("perfuzz-queue", MFD_CLOEXEC);
    queue *shared = MAP_FAILED;
    if (m->queue_fd >= 0 && ftruncate(m->queue_fd, QUEUE_BYTES) == 0)
        shared = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, m->queue_fd, 0);
    if (shared == MAP_FAILED)
        return pfz_fail_errno(error, "cannot make the memory to share with the executor");
    shared->magic = QUEUE_MAGIC;
    shared->uid = options->uid;
    shared->paranoid = options->paranoid;
    shared->stuck_ms = (uint32_t)options->stuck_ms;
    if (options->wanted_formats)
        snprintf(shared->wanted_formats, sizeof shared->wanted_formats, "%s",
                 options->wanted_formats);
    if (options->wanted_functions)
        snprintf(shared->wanted_functions, sizeof shared->wanted_functions, "%s",
                 options->wanted_functions);
    m->shared = shared;
    return PFZ_OK;
}

static void copy_bulk(const machine *m, pfz_buf *to)
{
    size_t size = *(const volatile uint32_t *)&m->shared->bulk_size;
    pfz_buf_truncate(to, 0);
    pfz_buf_append(to, m->shared->bulk, PFZ_MIN(size, sizeof m->shared->bulk));
}

static void describe_executor_failure(const machine *m, char *text, size_t capacity)
{
    char failure[sizeof m->shared->failure];
    memcpy(failure, m->shared->failure, sizeof failure);
    pfz_copy_printable(text, capacity, failure, strnlen(failure, sizeof failure));
}

#define BOOT_ERROR(error, ...) pfz_fail((error), PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, __VA_ARGS__)

static pfz_status explain_exit_at_boot(const machine *m, pfz_error *error)
{
    pfz_span text = pfz_span_of_buf(&m->log.text);
    pfz_span said = console_last_line(&m->diagnostics);
    report found;
    if (is_guest(m) && report_find(text, &found)) {
        bool no_init = pfz_span_find(text, "Unable to mount root") != SIZE_MAX ||
                       pfz_span_find(text, "No working init") != SIZE_MAX;
        return BOOT_ERROR(error, "the kernel died while booting: %s%s", found.title,
                          no_init ? " (it needs CONFIG_BLK_DEV_INITRD and CONFIG_BINFMT_ELF)" : "");
    }
    if (said.size)
        return BOOT_ERROR(error, "%.*s", (int)PFZ_MIN(said.size, 300), said.data);
    return BOOT_ERROR(error, "%s ended before the executor was ready",
                      is_guest(m) ? "the guest" : "a process");
}

/* PFZ_OK while there is still hope. */
static pfz_status check_boot(const machine *m, accel how, uint64_t started, pfz_error *error)
{
    pfz_span last_line = console_last_line(&m->log);
    uint64_t quiet_ms = m->watched_ms - m->console_at;
    bool mute = m->log.text.size == 0;
    if (is_cancelled(m))
        return BOOT_ERROR(error, "interrupted while booting");
    if (m->shared->state == EXECUTOR_FAILED) {
        char text[sizeof m->shared->failure];
        describe_executor_failure(m, text, sizeof text);
        return BOOT_ERROR(error, "%s", text);
    }
    if (m->exited)
        return explain_exit_at_boot(m, error);
    size_t fatal_at = quiet_ms > REPORT_QUIET_MS
                          ? pfz_span_find(pfz_span_of_buf(&m->log.text), EXECUTOR_FATAL_MARK)
                          : SIZE_MAX;
    if (fatal_at != SIZE_MAX) {
        const char *reason = m->log.text.data + fatal_at + strlen(EXECUTOR_FATAL_MARK);
        return BOOT_ERROR(error, "%.*s", (int)strcspn(reason, "\r\n"), reason);
    }
    uint64_t patience =
        mute && how == ACCEL_KVM ? KVM_FIRST_OUTPUT_MS : m->from->options.silence_ms;
    if (quiet_ms < patience && m->watched_ms - started < BOOT_MS)
        return PFZ_OK;
    if (mute)
        return BOOT_ERROR(error, "the guest printed nothing (it needs %s)",
                          architectures[m->from->arch].console_option);
    return BOOT_ERROR(error, "the guest stopped while booting, after: %.*s",
                      PFZ_SPAN_ARGS(last_line));
}

/* A run whose reports go nowhere would look clean. */
static pfz_status check_console(machine *m, pfz_error *error)
{
    uint64_t until = m->watched_ms + CONSOLE_MARK_MS;
    while (pfz_span_find(machine_console(m), EXECUTOR_CONSOLE_MARK) == SIZE_MAX) {
        if (m->watched_ms > until) {
            return BOOT_ERROR(error,
                              "the kernel's warnings do not reach the serial console (it needs "
                              "CONFIG_PRINTK and %s)",
                              architectures[m->from->arch].console_option);
        }
        observe(m, POLL_MS);
    }
    return PFZ_OK;
}

static pfz_status boot_with(machine *m, accel how, pfz_error *error)
{
    stop(m);
    if (m->abandoned)
        return BOOT_ERROR(error, "the executor hangs in the kernel; reboot this machine");
    pfz_buf_free(&m->log.text);
    pfz_buf_free(&m->diagnostics.text);
    m->log = m->diagnostics = (console){0};
    m->exited = false;
    m->heartbeat = 0;
    m->last_tick = clock_now_ms();
    uint64_t started = m->console_at = m->watched_ms;
    pfz_status status = create_queue(m, error);
    if (status == PFZ_OK)
        status = launcher_start(m->from, how, m->queue_fd, &m->process, error);
    while (status == PFZ_OK && m->shared->state != EXECUTOR_READY) {
        observe(m, 10 * POLL_MS);
        status = check_boot(m, how, started, error);
    }
    return status == PFZ_OK && is_guest(m) ? check_console(m, error) : status;
}

static void send(machine *m, uint64_t number)
{
    const job *work = &m->jobs[number % KEPT_JOBS];
    uint32_t position = (uint32_t)(number - m->first_of_boot);
    queue_slot *slot = &m->shared->slots[position % QUEUE_DEPTH];
    slot->sequence = work->sequence;
    slot->trace_kind = work->trace;
    slot->audit = work->audit && (~m->from->options.skipped_checks & CHECK_LEAKS);
    slot->binary_size = (uint32_t)PFZ_MIN(work->binary.size, sizeof m->shared->bulk);
    if (slot->binary_size)
        memcpy(m->shared->bulk, work->binary.data, slot->binary_size);
    wire_encode(work->program, &slot->program);
    m->shared->submitted = position + 1;
}

pfz_status machine_boot(machine *m, pfz_error *error)
{
    accel how = m->from->accel;
    pfz_status status = boot_with(m, how, error);
    /* /dev/kvm can be there and not work, as inside many virtual machines. */
    if (status != PFZ_OK && how == ACCEL_KVM && m->from->options.accel == ACCEL_AUTO &&
        !is_cancelled(m)) {
        status = boot_with(m, ACCEL_TCG, error);
        if (status == PFZ_OK)
            m->from->accel = ACCEL_TCG;
    }
    if (status != PFZ_OK) {
        stop(m);
        return status;
    }
    observe(m, 0);
    copy_bulk(m, &m->facts);
    target_free(m->kernel);
    m->kernel = target_parse(machine_facts(m));
    if (!report_find(console_watched_text(&m->log), &m->boot_report))
        m->boot_report.title[0] = '\0';
    console_watch_from_here(&m->log);
    m->progress_at = m->watched_ms;
    m->failure = (outcome){0};
    m->first_of_boot = m->delivered;
    for (uint64_t number = m->delivered; number < m->submitted; number++)
        send(m, number);
    return PFZ_OK;
}

pfz_span machine_facts(const machine *m)
{
    return pfz_span_of_buf(&m->facts);
}

const target *machine_target(const machine *m)
{
    return m->kernel;
}

const char *machine_boot_report(const machine *m)
{
    return m->boot_report.title[0] ? m->boot_report.title : NULL;
}

pfz_span machine_console(const machine *m)
{
    return pfz_span_of_buf(&m->log.text);
}

size_t machine_report_offset(const machine *m)
{
    report found;
    bool has_report = report_find(console_watched_text(&m->log), &found);
    return has_report ? m->log.watched + found.offset : m->log.text.size;
}

size_t machine_pending(const machine *m)
{
    return (size_t)(m->submitted - m->delivered);
}

/* On this kernel the last program recorded must be the one that runs. */
bool machine_has_room(const machine *m)
{
    return machine_pending(m) < (is_guest(m) ? QUEUE_DEPTH : 1);
}

void machine_submit(machine *m, job work)
{
    job *place = &m->jobs[m->submitted % KEPT_JOBS];
    prog_free(place->program);
    *place = work;
    send(m, m->submitted++);
}

const job *machine_history(const machine *m, size_t age)
{
    bool kept = age < MACHINE_HISTORY && age < m->delivered - m->first_of_boot;
    return kept ? &m->jobs[(m->delivered - 1 - age) % KEPT_JOBS] : NULL;
}

/* The number of the first job that the executor has not finished, or UINT64_MAX for nonsense. */
static uint64_t first_unfinished(const machine *m)
{
    uint32_t ahead = m->shared->finished - (uint32_t)(m->delivered - m->first_of_boot);
    return ahead <= machine_pending(m) ? m->delivered + ahead : UINT64_MAX;
}

static outcome deliver(machine *m)
{
    const job *work = &m->jobs[m->delivered % KEPT_JOBS];
    const queue_answer *answer =
        &m->shared->slots[(m->delivered++ - m->first_of_boot) % QUEUE_DEPTH].answer;
    memcpy(&m->answer, answer,
           offsetof(queue_answer, results) + work->program->count * sizeof(op_result));
    m->answer.trace_count = PFZ_MIN(m->answer.trace_count, TRACE_WORDS);
    memcpy(m->answer.trace, answer->trace, m->answer.trace_count * sizeof(uint64_t));
    evidence_copy(&m->answer.seen, &answer->seen);
    const machine_options *options = &m->from->options;
    check_setup setup = {m->kernel, is_guest(m) ? options->paranoid : m->shared->paranoid,
                         options->skipped_checks, options->on_record, options->record_context};
    check_program(&setup, work->program, m->answer.results, &m->answer.seen, &m->wrong);
    return (outcome){OUTCOME_DONE, work, &m->answer, &m->wrong};
}

static void fail_with(machine *m, outcome_kind kind, const char *title)
{
    m->failure.kind = kind;
    snprintf(m->failure.title, sizeof m->failure.title, "%s", title);
    uint64_t unfinished = first_unfinished(m);
    m->failed_job = unfinished == UINT64_MAX ? m->delivered : unfinished;
}

/* Reads to the report's end, and finds the program during which it came. */
static void take_report(machine *m)
{
    fail_with(m, OUTCOME_CRASH, "unreadable report");
    uint64_t until = m->watched_ms + REPORT_MS;
    while (!m->log.has_mark && !m->exited && m->watched_ms - m->console_at < REPORT_QUIET_MS &&
           m->watched_ms < until)
        observe(m, POLL_MS);
    report found;
    if (!report_find(console_watched_text(&m->log), &found))
        return;
    memcpy(m->failure.title, found.title, sizeof found.title);
    for (uint64_t number = m->delivered; number < m->submitted; number++) {
        if (m->jobs[number % KEPT_JOBS].sequence == found.program)
            m->failed_job = number;
    }
}

/* QEMU ends with status 0 when the guest resets, but also when someone tells it to stop. */
static bool guest_has_reset(const machine *m)
{
    return is_guest(m) && WIFEXITED(m->exit_status) && WEXITSTATUS(m->exit_status) == 0 &&
           !strstr(pfz_buf_string(&m->diagnostics.text), "terminating on signal");
}

static void look_for_failure(machine *m)
{
    char cause[REPORT_TITLE_SIZE];
    if (m->log.has_report) {
        take_report(m);
    } else if (m->shared->state == EXECUTOR_FAILED) {
        describe_executor_failure(m, cause, sizeof cause);
        fail_with(m, OUTCOME_LOST, cause);
    } else if (m->exited && guest_has_reset(m)) {
        fail_with(m, OUTCOME_CRASH, "the machine reset without a report");
    } else if (m->exited) {
        fail_with(m, OUTCOME_LOST,
                  is_guest(m) ? "QEMU was stopped or has crashed" : "the executor was stopped");
    } else if (first_unfinished(m) == UINT64_MAX) {
        fail_with(m, OUTCOME_LOST, "the memory shared with the executor is corrupt");
    } else if (m->watched_ms - m->progress_at > m->from->options.silence_ms) {
        fail_with(m, OUTCOME_CRASH, MACHINE_SILENT_TITLE);
    }
}

outcome machine_wait(machine *m)
{
    /* Results are counted before the console is read, so a report never comes after its program. */
    uint64_t unfinished = first_unfinished(m);
    if (m->failure.kind == OUTCOME_NONE) {
        observe(m, unfinished == m->delivered ? POLL_MS : 0);
        look_for_failure(m);
    }
    if (m->failure.kind == OUTCOME_NONE)
        return unfinished > m->delivered && unfinished != UINT64_MAX ? deliver(m) : (outcome){0};
    if (m->delivered < m->failed_job)
        return deliver(m);
    if (m->delivered == m->failed_job && m->delivered < m->submitted)
        m->failure.job = &m->jobs[m->delivered++ % KEPT_JOBS];
    return m->failure;
}

outcome machine_finish(machine *m)
{
    outcome result = {0};
    while (result.kind == OUTCOME_NONE && !is_cancelled(m))
        result = machine_wait(m);
    return result;
}

outcome machine_run(machine *m, job work)
{
    machine_submit(m, work);
    return machine_finish(m);
}

outcome machine_settle(machine *m, uint64_t milliseconds)
{
    outcome result = {0};
    for (uint64_t until = m->watched_ms + milliseconds;
         result.kind == OUTCOME_NONE && m->watched_ms < until;) {
        observe(m, POLL_MS);
        result = machine_wait(m);
    }
    return result;
}

bool machine_fetch_gcov(machine *m, pfz_buf *files)
{
    if (!m->shared)
        return false;
    uint32_t request = ++m->shared->gcov_asked;
    for (uint64_t until = m->watched_ms + GCOV_MS; m->shared->gcov_answered != request;) {
        if (m->exited || m->watched_ms > until)
            return false;
        observe(m, POLL_MS);
    }
    copy_bulk(m, files);
    return true;
}
