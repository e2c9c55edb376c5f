/* The queue of jobs: sends them, takes their answers, and tells a crash from a loss. */
#include "kernel/vm/machine.h"

#include "common/os/alloc.h"
#include "kernel/vm/state.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    REPORT_MS = 15000,
    GCOV_MS = 20000,
    LAST_ERRNO = 4095,
    LOSSES_IN_A_ROW = 5,
    REPEATING_FACTOR = 4, /* of the time that a program may take, when it runs dozens of times */
    LATE_REPORT_PROGRAMS = 4, /* how far back the trigger of a report may lie */
};

#define CORRUPT_QUEUE "the memory shared with the executor is corrupt"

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
    process_stop(m);
    snapshot_forget(m);
    for (size_t i = 0; i < KEPT_JOBS; i++)
        prog_free(m->jobs[i].program);
    pfz_buf_free(&m->log.text);
    pfz_buf_free(&m->diagnostics.text);
    pfz_buf_free(&m->facts);
    target_free(m->kernel);
    free(m);
}

static uint32_t binary_time(const machine *m, const job *work)
{
    enum {
        OPERATIONS = 10
    };
    return work->binary_ms ? work->binary_ms : (uint32_t)(OPERATIONS * m->from->options.stuck_ms);
}

static void send(machine *m, uint64_t number)
{
    const job *work = &m->jobs[number % KEPT_JOBS];
    uint32_t position = (uint32_t)(number - m->first_of_boot);
    queue_slot *slot = &m->shared->slots[position % QUEUE_DEPTH];
    slot->sequence = work->sequence;
    slot->trace_kind = work->trace;
    slot->audit = work->audit && (~m->from->options.skipped_checks & CHECK_LEAKS);
    /* On this kernel, other programs make objects too. */
    bool counts_objects =
        is_guest(m) && !(m->from->options.skipped_checks >> CHECK_LEAK_OBJECTS & 1);
    slot->census = counts_objects ? work->census : CENSUS_NONE;
    slot->idle_events = work->idle_events;
    slot->binary_size = (uint32_t)PFZ_MIN(work->binary.size, sizeof m->shared->bulk);
    slot->binary_ms = binary_time(m, work);
    slot->binary_uid = work->binary_uid;
    if (slot->binary_size)
        memcpy(m->shared->bulk, work->binary.data, slot->binary_size);
    wire_encode(work->program, &slot->program);
    process_sync_queue(m, m->shared->bulk, slot->binary_size);
    process_sync_queue(m, slot, offsetof(queue_slot, answer));
    m->shared->submitted = position + 1;
    process_sync_queue(m, m->shared, offsetof(queue, state));
}

pfz_status machine_boot(machine *m, pfz_error *error)
{
    pfz_status status = boot_executor(m, error);
    if (status != PFZ_OK) {
        m->boot = boot_executor_reports(m);
        m->kernel = m->kernel || !m->boot.count ? m->kernel : target_parse((pfz_span){0});
        return status;
    }
    process_observe(m, 0);
    process_copy_bulk(m, &m->facts);
    target_free(m->kernel);
    m->kernel = target_parse(machine_facts(m));
    m->boot =
        (boot_notes){.lost_detector = m->kernel->lockdep_is_off ? "lockdep" : m->log.lost_detector};
    boot_notes_read(&m->boot, machine_console(m));
    for (size_t i = m->boot.count; guest_was_paused(m) && i-- > 0;) {
        if (title_is_of_stall(m->boot.reports[i].title))
            m->boot.reports[i] = m->boot.reports[--m->boot.count];
    }
    m->remapped_pages = m->stopped_pmus = 0;
    console_watch_from_here(&m->log);
    m->heartbeat_at = m->advanced_at = m->watched_ms;
    m->turn = 0;
    m->failure = (outcome){0};
    m->first_of_boot = m->delivered;
    if (m->from->options.gdb && debugger_await(m, error) != PFZ_OK)
        return PFZ_ERR_IO;
    for (uint64_t number = m->delivered; number < m->submitted; number++)
        send(m, number);
    return PFZ_OK;
}

void machine_forget_snapshot(machine *m)
{
    snapshot_forget(m);
    m->has_booted = false;
}

pfz_span machine_facts(const machine *m)
{
    return pfz_span_of_buf(&m->facts);
}

const target *machine_target(const machine *m)
{
    return m->kernel;
}

const boot_notes *machine_boot_notes(const machine *m)
{
    return &m->boot;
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

/* Copies first, since the guest may still be writing. False if it cannot be the job's answer. */
static bool fetch_answer(machine *m, const job *work)
{
    const queue_answer *answer =
        &m->shared->slots[(m->delivered - m->first_of_boot) % QUEUE_DEPTH].answer;
    process_sync_queue(m, answer, sizeof *answer);
    memcpy(&m->answer, answer,
           offsetof(queue_answer, results) + work->program->count * sizeof(op_result));
    trace_reduce(work->trace, answer->trace, &m->answer);
    evidence_copy(&m->answer.seen, &answer->seen);
    bool is_sound = m->answer.sequence == work->sequence && !(m->answer.seen.leaks >> LEAK_LIMIT);
    for (size_t i = 0; i < work->program->count; i++) {
        int32_t status = m->answer.results[i].status;
        is_sound &= status >= STATUS_MISSING && status <= LAST_ERRNO;
    }
    return is_sound;
}

static check_setup setup_of(const machine *m)
{
    const machine_options *options = &m->from->options;
    return (check_setup){m->kernel,
                         is_guest(m) ? options->paranoid : m->shared->paranoid,
                         options->skipped_checks,
                         options->on_record,
                         options->record_context,
                         m->remapped_pages,
                         m->stopped_pmus,
                         options->other_release};
}

static outcome deliver(machine *m, const job *work)
{
    check_setup setup = setup_of(m);
    check_program(&setup, work->program, m->answer.results, &m->answer.seen, &m->wrong);
    m->remapped_pages = work->audit ? 0 : m->remapped_pages + m->wrong.remapped_pages;
    m->stopped_pmus |= m->wrong.stopped_pmus;
    m->delivered++;
    m->advanced_at = m->watched_ms;
    m->turn = 0;
    return (outcome){OUTCOME_DONE, work, &m->answer, &m->wrong};
}

static void fail_with(machine *m, outcome_kind kind, const char *title)
{
    m->failure.kind = kind;
    snprintf(m->failure.title, sizeof m->failure.title, "%s", title);
    uint64_t unfinished = first_unfinished(m);
    m->failed_job = unfinished == UINT64_MAX ? m->delivered : unfinished;
}

static const known_bug *known_bug_of_failure(const machine *m)
{
    check_setup setup = setup_of(m);
    const known_bug *known = NULL;
    uint64_t end = PFZ_MIN(m->failed_job + 1, m->submitted);
    for (uint64_t age = 1; !known && age <= LATE_REPORT_PROGRAMS && end >= m->first_of_boot + age;
         age++)
        known =
            known_bug_of_report(&setup, m->failure.title, m->jobs[(end - age) % KEPT_JOBS].program);
    return known;
}

/* The first report that counts. A stall that a pause has caused does the kernel no harm. */
static bool find_report(machine *m, bool was_paused, report *found)
{
    while (report_find(console_watched_text(&m->log), found)) {
        if (!was_paused || !title_is_of_stall(found->title))
            return true;
        pfz_span rest = pfz_span_skip(console_watched_text(&m->log), found->offset), line;
        pfz_span_cut(&rest, '\n', &line);
        m->log.watched = m->log.text.size - rest.size;
    }
    return false;
}

/* Reads to the report's end, and finds the program during which it came. */
static void take_report(machine *m)
{
    bool was_paused = guest_was_paused(m);
    size_t watched = m->log.watched;
    fail_with(m, OUTCOME_CRASH, "unreadable report");
    uint64_t until = m->watched_ms + REPORT_MS;
    while (!m->log.has_mark && !console_is_full(&m->log) && !m->exited &&
           m->watched_ms - m->console_at < REPORT_QUIET_MS && m->watched_ms < until)
        process_observe(m, POLL_MS);
    report found;
    if (!find_report(m, was_paused, &found)) {
        if (m->log.watched != watched) {
            m->failure = (outcome){0};
            console_watch_from_here(&m->log);
        }
        return;
    }
    if (title_is_of_stall(found.title) && guest_clock_runs_fast(m)) {
        fail_with(m, OUTCOME_LOST, MACHINE_FAST_CLOCK);
        return;
    }
    memcpy(m->failure.title, found.title, sizeof found.title);
    for (uint64_t number = m->delivered; number < m->submitted; number++) {
        if (m->jobs[number % KEPT_JOBS].sequence == found.program)
            m->failed_job = number;
    }
    m->failure.known = known_bug_of_failure(m);
}

/* QEMU ends with status 0 when the guest resets, but also when someone tells it to stop. */
static bool guest_has_reset(const machine *m)
{
    return is_guest(m) && WIFEXITED(m->exit_status) && WEXITSTATUS(m->exit_status) == 0 &&
           !strstr(pfz_buf_string(&m->diagnostics.text), "terminating on signal");
}

/* Garbage can look like a heartbeat for ever, but a program has only so many turns. */
static bool has_stalled(machine *m)
{
    const machine_options *options = &m->from->options;
    const job *work = &m->jobs[m->delivered % KEPT_JOBS];
    uint32_t turn = m->shared->turn;
    if (!machine_pending(m) || (turn > m->turn && turn <= work->program->count)) {
        m->turn = machine_pending(m) ? turn : 0;
        m->advanced_at = m->watched_ms;
    }
    return m->watched_ms - m->advanced_at >
           2 * options->silence_ms * (work->census == CENSUS_REPEATING ? REPEATING_FACTOR : 1) +
               (work->binary.size ? binary_time(m, work) : 0);
}

static void look_for_failure(machine *m)
{
    char cause[REPORT_TITLE_SIZE];
    if (m->log.has_report) {
        take_report(m);
    } else if (m->log.lost_detector) {
        /* What ran since it said so was not watched by it. */
        snprintf(cause, sizeof cause, "%s has switched itself off", m->log.lost_detector);
        fail_with(m, OUTCOME_LOST, cause);
        m->failed_job = m->delivered;
    } else if (m->shared->magic != QUEUE_MAGIC ||
               (!m->exited && first_unfinished(m) == UINT64_MAX)) {
        fail_with(m, OUTCOME_LOST, CORRUPT_QUEUE);
    } else if (m->shared->state == EXECUTOR_FAILED) {
        process_describe_failure(m, cause, sizeof cause);
        fail_with(m, OUTCOME_LOST, cause);
    } else if (m->exited && guest_has_reset(m)) {
        fail_with(m, OUTCOME_CRASH, "the machine reset without a report");
    } else if (m->exited) {
        fail_with(m, OUTCOME_LOST,
                  is_guest(m) ? "QEMU was stopped or has crashed" : "the executor was stopped");
    } else if (m->watched_ms - m->heartbeat_at > m->from->options.silence_ms) {
        fail_with(m, OUTCOME_CRASH, MACHINE_SILENT_TITLE);
        m->failure.known = known_bug_of_failure(m);
    } else if (has_stalled(m)) {
        fail_with(m, OUTCOME_LOST, "the executor seems alive, but finishes nothing");
    }
}

outcome machine_wait(machine *m)
{
    /* Results are counted before the console is read, so a report never comes after its program. */
    uint64_t unfinished = first_unfinished(m);
    if (m->failure.kind == OUTCOME_NONE) {
        process_observe(m, unfinished == m->delivered ? POLL_MS : 0);
        look_for_failure(m);
    }
    bool has_failed = m->failure.kind != OUTCOME_NONE;
    const job *oldest = &m->jobs[m->delivered % KEPT_JOBS];
    if (has_failed ? m->delivered < m->failed_job
                   : m->delivered < unfinished && unfinished != UINT64_MAX) {
        if (fetch_answer(m, oldest))
            return deliver(m, oldest);
        if (!has_failed)
            fail_with(m, OUTCOME_LOST, CORRUPT_QUEUE);
        m->failed_job = m->delivered;
    }
    if (m->failure.kind != OUTCOME_NONE && m->delivered == m->failed_job && machine_pending(m)) {
        m->failure.job = oldest;
        m->delivered++;
    }
    return m->failure;
}

outcome machine_finish(machine *m)
{
    outcome result = {0};
    while (result.kind == OUTCOME_NONE && !process_is_cancelled(m))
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
        process_observe(m, POLL_MS);
        result = machine_wait(m);
    }
    return result;
}

pfz_status machine_count_loss(unsigned *losses, const outcome *loss, pfz_error *error)
{
    if (++*losses < LOSSES_IN_A_ROW)
        return PFZ_OK;
    return pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "giving up: %s, again and again",
                    loss->title);
}

bool machine_fetch_gcov(machine *m, pfz_buf *files)
{
    if (!m->shared)
        return false;
    uint32_t request = ++m->shared->gcov_asked;
    for (uint64_t until = m->watched_ms + GCOV_MS; m->shared->gcov_answered != request;) {
        if (m->exited || m->watched_ms > until)
            return false;
        process_observe(m, POLL_MS);
    }
    process_copy_bulk(m, files);
    return true;
}
