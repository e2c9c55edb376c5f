/* Opens a campaign's folder, starts its workers, and keeps its files current. */
#include "kernel/campaign/campaign.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "kernel/campaign/focus.h"
#include "kernel/campaign/state.h"
#include "kernel/campaign/summary.h"
#include "lib/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_US = 20000,
    REPORT_EVERY_MS = 1000,
    IMPORT_EVERY_MS = 5000,
    MINIMIZER_GRACE_MS = 10000
};

void campaign_say(campaign *c, const char *format, ...)
{
    char message[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    c->options->on_message(c->options->context, message);
}

void campaign_fail(campaign *c, const pfz_error *error)
{
    if (c->failure == PFZ_OK) {
        account_note_gap(c->account, "%s", error->message);
        c->failure = error->status;
    }
    c->stopping = true;
}

static pfz_status open_journal(campaign *c, pfz_error *error)
{
    char *interrupted;
    pfz_status status = journal_open(&c->journal, c->options->folder, &interrupted, error);
    if (interrupted && status == PFZ_OK)
        campaign_say(c, "the last run did not end cleanly; the programs that it ran last are in %s",
                     interrupted);
    free(interrupted);
    return status;
}

/* What another campaign has left in a shared corpus is no reason to stop this one. */
static void import_corpus(campaign *c)
{
    pfz_error error;
    pfz_status status;
    while ((status = guide_import(c->guide, &error)) == PFZ_ERR_INVALID)
        campaign_say(c, "skipped: %s", error.message);
    if (status != PFZ_OK)
        campaign_fail(c, &error);
}

static pfz_status open_findings(campaign *c, pfz_error *error)
{
    const campaign_options *options = c->options;
    if (findings_open(&c->found, options->folder, "findings", error) != PFZ_OK ||
        folder_create(c->found.folder, error) != PFZ_OK ||
        findings_open(&c->ignored, options->folder, "ignored", error) != PFZ_OK)
        return PFZ_ERR_IO;
    pfz_status status = PFZ_OK;
    for (size_t i = c->found.count; i-- > 0 && status == PFZ_OK;) {
        const finding *found = &c->found.items[i];
        if (ignore_matches(options->machine.ignore, found->title, finding_bug(found)))
            status = findings_move(&c->found, i, &c->ignored, error);
    }
    return status;
}

static pfz_status open_folder(campaign *c, pfz_error *error)
{
    const campaign_options *options = c->options;
    c->corpus_folder =
        options->corpus ? xstrdup(options->corpus) : xprintf("%s/corpus", options->folder);
    if (open_findings(c, error) != PFZ_OK ||
        stats_load(&c->totals, options->folder, error) != PFZ_OK)
        return PFZ_ERR_IO;
    c->earlier_ms = c->totals.milliseconds;
    c->earlier_programs = c->totals.programs;
    c->earlier_stuck = c->totals.stuck;
    c->earlier_in_focus = c->totals.in_focus;
    folder_sweep(options->folder);
    folder_sweep(c->found.folder);
    if (store_open(&c->saved, options->folder, c->corpus_folder, error) != PFZ_OK ||
        (options->seeds && store_add_folder(&c->saved, options->seeds, error) != PFZ_OK))
        return PFZ_ERR_IO;
    pfz_status status;
    while ((status = store_recover_drafts(&c->saved, error)) == PFZ_ERR_INVALID)
        campaign_say(c, "skipped: %s", error->message);
    if (status != PFZ_OK)
        return status;
    c->guide = guide_new(&c->gen, options->seed, options->guidance, &c->saved, &c->totals);
    c->racer =
        racer_start(&c->gen, &c->totals, options->seed, c->totals.milliseconds * options->jobs);
    import_corpus(c);
    return options->machine.kernel || options->journal_to_stdout ? PFZ_OK : open_journal(c, error);
}

static void report_progress(campaign *c, uint64_t run_ms, bool is_final)
{
    c->totals.milliseconds = c->earlier_ms + run_ms;
    progress now = {
        .totals = &c->totals,
        .found = &c->found,
        .ignored = &c->ignored,
        .account = c->account,
        .kernel = c->ready ? c->kernel : NULL,
        .sizes = guide_get_sizes(c->guide),
        .accel = c->from->accel,
        .run_ms = run_ms,
        .run_programs = c->totals.programs - c->earlier_programs,
        .run_in_focus = c->totals.in_focus - c->earlier_in_focus,
        .is_final = is_final,
    };
    pfz_error error;
    if (summary_save(c->options, &now, &error) != PFZ_OK ||
        stats_save(&c->totals, c->options->folder, &error) != PFZ_OK)
        campaign_fail(c, &error);
    if (c->failure == PFZ_OK || now.run_programs)
        c->options->on_progress(c->options->context, &now);
}

static void start_workers(campaign *c, pthread_t *threads, size_t *started, size_t wanted)
{
    for (; *started < wanted && !c->stopping; ++*started) {
        pfz_error error;
        errno = pthread_create(&threads[*started], NULL, worker_main, c);
        if (errno) {
            pfz_fail_errno(&error, "cannot start a thread");
            campaign_fail(c, &error);
            return;
        }
    }
}

/* What it does not finish in time, `perfuzz minimize` or the next run takes up. */
static void await_minimizer(campaign *c, pthread_t thread)
{
    const campaign_options *options = c->options;
    uint64_t until = clock_now_ms() + MINIMIZER_GRACE_MS;
    if (options->first)
        until =
            options->seconds ? PFZ_MAX(until, c->started_at + options->seconds * 1000) : UINT64_MAX;
    for (bool waiting = true; waiting; clock_sleep_us(TICK_US)) {
        pthread_mutex_lock(&c->lock);
        waiting = c->is_minimizing && c->failure == PFZ_OK && !signals_stop_requested() &&
                  clock_now_ms() < until;
        pthread_mutex_unlock(&c->lock);
    }
    c->ending = true;
    pthread_join(thread, NULL);
}

static void settle_account(campaign *c)
{
    uint64_t programs = c->totals.programs - c->earlier_programs;
    uint64_t stuck = c->totals.stuck - c->earlier_stuck;
    if (2 * stuck > programs)
        account_note_gap(c->account,
                         "%" PRIu64 " of %" PRIu64
                         " programs got stuck and were killed; see %s/stuck",
                         stuck, programs, c->options->folder);
    if (!c->account->tested)
        account_note_gap(c->account, "nothing was tested: no program opened an event and ended");
    if (c->options->focus && focus_is_set(&c->gen) && c->totals.in_focus == c->earlier_in_focus)
        account_note_gap(c->account, "the focus was not tested: no program reached '%s'",
                         c->options->focus);
    if (c->kernel && c->kernel->has_kcov && c->options->guidance != GUIDANCE_NONE &&
        !c->gen.focus.is_on_patch && !guide_get_sizes(c->guide).edges)
        account_note_gap(c->account, "KCOV recorded nothing; have it instrument kernel/events, or "
                                     "give --unguided");
}

static void supervise(campaign *c)
{
    pthread_t minimizer;
    /* On this kernel, each further hit could be the machine's last. */
    bool minimizes = c->options->machine.kernel && !c->options->no_minimize &&
                     pthread_create(&minimizer, NULL, minimizer_main, c) == 0;
    const campaign_options *options = c->options;
    pthread_t *threads = xcalloc((size_t)options->jobs, sizeof *threads);
    size_t started = 0;
    uint64_t report_at = 0, import_at = 0;
    pfz_error error;
    while (!c->stopping) {
        pthread_mutex_lock(&c->lock);
        uint64_t now = clock_now_ms();
        uint64_t run_ms = c->ready ? now - c->started_at : 0;
        if (now >= report_at) {
            report_at = now + REPORT_EVERY_MS;
            report_progress(c, run_ms, false);
        }
        start_workers(c, threads, &started, c->ready ? (size_t)options->jobs : 1);
        if (c->ready && now >= import_at) {
            import_at = now + IMPORT_EVERY_MS;
            import_corpus(c);
        }
        if (signals_stop_requested() || (options->seconds && run_ms >= options->seconds * 1000))
            c->stopping = true;
        pthread_mutex_unlock(&c->lock);
        clock_sleep_us(c->stopping ? 0 : TICK_US);
    }
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    uint64_t run_ms = c->ready ? clock_now_ms() - c->started_at : 0;
    if (minimizes)
        await_minimizer(c, minimizer);
    if (guide_flush(c->guide, &error) != PFZ_OK)
        campaign_fail(c, &error);
    settle_account(c);
    report_progress(c, run_ms, true);
}

pfz_status campaign_run(const campaign_options *options, run_account *account)
{
    campaign *c = xcalloc(1, sizeof *c);
    pfz_buf formats = {0}, functions = {0};
    pfz_error error;
    int folder_fd = -1;
    c->options = options;
    c->account = account;
    pthread_mutex_init(&c->lock, NULL);
    if (!options->machine.kernel)
        file_sync_from_now_on();
    gen_wanted_tracepoints(&formats);
    if (options->focus)
        focus_wanted_functions(options->focus, &functions);
    if (options->changes)
        pfz_buf_append(&functions, options->changes->functions.data,
                       options->changes->functions.size);
    machine_options wanted = options->machine;
    wanted.wanted_formats = formats.data;
    wanted.wanted_functions = functions.size ? functions.data : NULL;

    if ((c->from = launcher_open(&wanted, &error)) &&
        (folder_fd = campaign_claim_folder(options->folder, &error)) >= 0 &&
        open_folder(c, &error) == PFZ_OK)
        supervise(c);
    else
        campaign_fail(c, &error);
    pfz_status result = c->failure;

    journal_close(&c->journal);
    guide_free(c->guide);
    racer_clear(&c->racer);
    store_close(&c->saved);
    findings_close(&c->found);
    findings_close(&c->ignored);
    holdback_clear(&c->held);
    stats_clear(&c->totals);
    target_free(c->kernel);
    launcher_close(c->from);
    if (folder_fd >= 0)
        close(folder_fd);
    pthread_mutex_destroy(&c->lock);
    pfz_buf_free(&formats);
    pfz_buf_free(&functions);
    focus_clear(&c->gen);
    free(c->corpus_folder);
    free(c);
    return result;
}
