/* One machine's share of a campaign. */
#include "base/error.h"
#include "campaign/focus.h"
#include "campaign/gcov.h"
#include "campaign/state.h"
#include "gen/probe.h"
#include "os/alloc.h"
#include "os/clock.h"
#include "os/errno_name.h"
#include "os/file.h"
#include "os/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BOOT_ATTEMPTS = 3,
    AUDIT_EVERY = 16 /* programs */
};

typedef struct worker {
    campaign *c;
    machine *m;
    uint64_t boot; /* its number in the campaign */
    unsigned losses;
    uint64_t submitted;
    uint64_t gcov_due_at, history_due_at; /* in the campaign's time */
} worker;

static bool is_stopping(const worker *w)
{
    return w->c->stopping || signals_stop_requested();
}

/* Every function here holds the campaign's lock, except while it waits for its machine. */
#define UNLOCKED(w, statement)               \
    do {                                     \
        pthread_mutex_unlock(&(w)->c->lock); \
        statement;                           \
        pthread_mutex_lock(&(w)->c->lock);   \
    } while (0)

static void fail_boot(worker *w, const pfz_error *error)
{
    campaign *c = w->c;
    pfz_span log = machine_console(w->m);
    char *path = xprintf("%s/boot-failure.log", c->options->folder);
    campaign_fail(c, error);
    if (log.size && file_replace(path, log.data, log.size, NULL) == PFZ_OK)
        campaign_say(c, "the console's text is in %s", path);
    free(path);
}

static bool boot(worker *w)
{
    campaign *c = w->c;
    pfz_error error = {0};
    pfz_status status = PFZ_ERR_IO;
    /* A kernel that has booted once deserves another try. */
    for (unsigned left = c->kernel ? BOOT_ATTEMPTS : 1; left && status != PFZ_OK && !is_stopping(w);
         left--)
        UNLOCKED(w, status = machine_boot(w->m, &error));
    if (status != PFZ_OK) {
        if (!is_stopping(w))
            fail_boot(w, &error);
        return false;
    }
    w->boot = ++c->totals.boots;
    if (!c->kernel && machine_boot_report(w->m))
        campaign_say(c, "before any program ran, the kernel reported: %s",
                     machine_boot_report(w->m));
    return true;
}

static uint64_t campaign_ms(const campaign *c)
{
    return c->earlier_ms + clock_now_ms() - c->started_at;
}

/* Done often, as a crash takes the counters with it. Ever fewer copies are kept as history. */
static void save_gcov(worker *w, bool is_last)
{
    campaign *c = w->c;
    pfz_buf files = {0};
    pfz_error error;
    bool fetched;
    UNLOCKED(w, fetched = machine_fetch_gcov(w->m, &files));
    uint64_t now = campaign_ms(c);
    w->gcov_due_at = (now / GCOV_EVERY_MS + 1) * GCOV_EVERY_MS;
    char *folders[2] = {xprintf("%s/gcov/%" PRIu64, c->options->folder, w->boot)};
    if (is_last || now >= w->history_due_at) {
        folders[1] = xprintf("%s/gcov-history/%" PRIu64 "-%" PRIu64, c->options->folder,
                             (now + 500) / 1000, w->boot);
        w->history_due_at = now + now / 5;
    }
    for (size_t i = 0; i < PFZ_COUNT(folders); i++) {
        if (fetched && folders[i] &&
            gcov_save_files(pfz_span_of_buf(&files), folders[i], &error) != PFZ_OK)
            campaign_fail(c, &error);
        free(folders[i]);
    }
    pfz_buf_free(&files);
}

static sighting sighting_of(const worker *w, const outcome *result, const violation *wrong)
{
    const campaign *c = w->c;
    return (sighting){w->m,
                      c->from,
                      wrong ? wrong->title : result->title,
                      wrong ? wrong->detail : NULL,
                      result->job,
                      c->options->vmlinux,
                      (c->ready ? campaign_ms(c) : c->earlier_ms) / 1000};
}

/* Gives how often that title has been seen, or 0 if it could not be saved. */
static uint64_t record_finding(worker *w, const outcome *crash, const violation *wrong)
{
    campaign *c = w->c;
    pfz_error error;
    sighting seen = sighting_of(w, crash, wrong);
    findings *list = ignore_matches(&c->ignore, seen.title) ? &c->ignored : &c->found;
    const finding *saved = findings_add(list, &seen, &error);
    if (saved) {
        c->is_minimizing |= saved->repro.state == REPRO_PENDING;
        campaign_avoid_if_frequent(c, list, saved);
        if (list == &c->ignored)
            return saved->count;
        c->account->found++;
        c->stopping |= c->options->first;
        if (saved->count == 1)
            campaign_say(c, "found: %s (%s/%s)", saved->title, c->found.folder, saved->name);
        return saved->count;
    }
    /* The terminal is the one place left to put it. */
    campaign_say(c, "found, but could not save: %s", seen.title);
    pfz_buf text = {0};
    if (crash->job)
        prog_print(crash->job->program, &text);
    pfz_lines lines = {pfz_span_of_buf(&text)};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        campaign_say(c, "  %.*s", (int)line.size, line.data);
    pfz_buf_free(&text);
    campaign_fail(c, &error);
    return 0;
}

/* Deals with a crash or a loss. False when the machine cannot go on. */
static bool recover(worker *w, const outcome *failure)
{
    campaign *c = w->c;
    if (failure->kind == OUTCOME_CRASH) {
        record_finding(w, failure, NULL);
        if (c->options->gcov && c->ready)
            save_gcov(w, false);
    } else if (!signals_stop_requested() && c->failure == PFZ_OK) {
        /* Whoever has signalled perfuzz may have stopped QEMU too, and that is no loss. */
        pfz_error error;
        sighting seen = sighting_of(w, failure, NULL);
        if (loss_save(c->options->folder, ++c->totals.lost, &seen, &error) != PFZ_OK)
            campaign_fail(c, &error);
        if (machine_count_loss(&w->losses, failure, &error) != PFZ_OK)
            campaign_fail(c, &error);
        else
            campaign_say(c, "%s%s (see %s/lost/%" PRIu64 ")", failure->title,
                         c->stopping ? "" : "; starting it again", c->options->folder,
                         c->totals.lost);
    }
    return boot(w);
}

/* Numbers the job, and records it if it is about to run on this kernel. */
static bool prepare(worker *w, job *work)
{
    campaign *c = w->c;
    pfz_error error;
    work->sequence = ++c->totals.sequence;
    work->audit = ++w->submitted % AUDIT_EVERY == 0;
    if (c->options->machine.kernel || journal_add(&c->journal, work, &error) == PFZ_OK)
        return true;
    campaign_fail(c, &error);
    prog_free(work->program);
    return false;
}

static bool run_probe(void *context, const prog *program, op_result *results)
{
    worker *w = context;
    outcome result;
    if (is_stopping(w))
        return false;
    job work = {prog_clone(program)};
    if (!prepare(w, &work))
        return false;
    UNLOCKED(w, result = machine_run(w->m, work));
    if (result.kind == OUTCOME_DONE)
        memcpy(results, result.answer->results, program->count * sizeof *results);
    else if (result.kind != OUTCOME_NONE)
        recover(w, &result);
    return result.kind == OUTCOME_DONE;
}

static pfz_status refuse_closed_kernel(const campaign *c, int32_t status, pfz_error *error)
{
    bool denied = status == EACCES || status == EPERM;
    return pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                    "nothing can be tested: the kernel refuses even the simplest event with %s%s",
                    errno_name(status).text,
                    denied && c->options->machine.paranoid > 2 ? "; try --paranoid 2"
                    : status == ENOSYS                         ? "; it needs CONFIG_PERF_EVENTS"
                                                               : "");
}

static pfz_status learn_target(worker *w, pfz_error *error)
{
    campaign *c = w->c;
    const campaign_options *options = c->options;
    c->kernel = target_parse(machine_facts(w->m));
    c->gen = (generator){.kernel = c->kernel, .mode = options->mode};
    if (options->gcov && !c->kernel->has_gcov) {
        return pfz_fail(
            error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
            "--gcov needs a kernel with CONFIG_GCOV_KERNEL; 'perfuzz doctor' says how to get one");
    }
    if (options->focus && focus_resolve(options->focus, &c->gen, error) != PFZ_OK)
        return PFZ_ERR_USAGE;
    int32_t status = gen_probe(c->kernel, run_probe, w);
    return status > 0 ? refuse_closed_kernel(c, status, error) : PFZ_OK;
}

/* False when the machine cannot go on. */
static bool take(worker *w, const outcome *result)
{
    campaign *c = w->c;
    pfz_error error;
    if (result->kind == OUTCOME_DONE) {
        w->losses = 0;
        stats_add_program(&c->totals, c->kernel, result->job->program, result->answer);
    }
    if (result->job && guide_learn(c->guide, result->job, result->answer, &error) != PFZ_OK)
        campaign_fail(c, &error);
    /* The kernel may stay wrong from here on. If it is wrong anyway, reboots grow ever rarer. */
    bool is_spoiled = false;
    for (size_t i = 0; result->kind == OUTCOME_DONE && i < result->wrong->count; i++) {
        const violation *wrong = &result->wrong->items[i];
        is_spoiled |= pfz_popcount(record_finding(w, result, wrong)) == 1 ||
                      (CHECK_LEAKS >> wrong->check & 1);
    }
    if (is_spoiled && c->options->machine.kernel) {
        if (c->options->gcov)
            save_gcov(w, false);
        return boot(w);
    }
    return (result->kind != OUTCOME_CRASH && result->kind != OUTCOME_LOST) || recover(w, result);
}

static bool fuzz(worker *w)
{
    campaign *c = w->c;
    while (!is_stopping(w)) {
        while (machine_has_room(w->m)) {
            job work = guide_next(c->guide);
            if (!prepare(w, &work))
                return true;
            machine_submit(w->m, work);
        }
        outcome result;
        UNLOCKED(w, result = machine_wait(w->m));
        if (!take(w, &result))
            return false;
        if (c->options->gcov && campaign_ms(c) >= w->gcov_due_at)
            save_gcov(w, false);
    }
    return true;
}

/* A kernel that hung shortly before the end must not pass. Only Ctrl-C cuts the wait short. */
static void finish(worker *w)
{
    outcome result;
    do {
        UNLOCKED(w, result = machine_settle(w->m, MACHINE_SETTLE_MS));
        if (!take(w, &result))
            return;
    } while (result.kind != OUTCOME_NONE || (machine_pending(w->m) && !signals_stop_requested()));
}

void *worker_main(void *shared)
{
    campaign *c = shared;
    worker w = {c, machine_new(c->from)};
    pfz_error error;
    pthread_mutex_lock(&c->lock);
    if (boot(&w) && !c->ready) {
        if (learn_target(&w, &error) != PFZ_OK)
            campaign_fail(c, &error);
        c->started_at = clock_now_ms();
        c->ready = !is_stopping(&w);
    }
    if (!is_stopping(&w)) {
        if (fuzz(&w))
            finish(&w);
        if (c->options->gcov)
            save_gcov(&w, true);
    }
    c->stopping = true;
    pthread_mutex_unlock(&c->lock);
    machine_free(w.m);
    return NULL;
}
