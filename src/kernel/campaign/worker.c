/* One machine's share of a campaign. */
#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/errno_name.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "kernel/campaign/focus.h"
#include "kernel/campaign/gcov.h"
#include "kernel/campaign/leaks.h"
#include "kernel/campaign/state.h"
#include "lib/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BOOT_ATTEMPTS = 3,
    AUDIT_EVERY = 32, /* programs */
    UNTRACED_IN_A_ROW = 3,
    BETWEEN_RACES = 32,     /* other programs, at the least */
    LAST_ANSWER_MS = 2000,  /* after a Ctrl-C, on top of the time that makes a program stuck */
    LAST_SEARCH_MS = 20000, /* after a Ctrl-C, for a leak. Slurm kills after 30 s */
};

typedef struct worker {
    campaign *c;
    machine *m;
    uint64_t boot; /* its number in the campaign */
    unsigned losses;
    unsigned untraced;   /* programs in a row that have opened an event, and left KCOV empty */
    unsigned races_left; /* of its stretch */
    uint64_t since_races;
    uint64_t submitted;
    uint64_t answered_at;
    bool is_recovering;                   /* from a finding, since then */
    bool is_audited;                      /* nothing has run since the last look for leaks */
    uint64_t gcov_due_at, history_due_at; /* in the campaign's time */
    leak_search leaks;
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

static uint64_t run_ms(const campaign *c)
{
    return c->ready ? clock_now_ms() - c->started_at : 0;
}

static uint64_t campaign_ms(const campaign *c)
{
    return c->earlier_ms + run_ms(c);
}

static bool is_over_budget(const campaign *c)
{
    return holdback_is_over_budget(&c->held, run_ms(c) * c->options->jobs);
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
    uint64_t every = now < GCOV_EVERY_MS ? GCOV_EVERY_MS / 5 : GCOV_EVERY_MS;
    w->gcov_due_at = (now / every + 1) * every;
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

static sighting sighting_of(const worker *w, const job *running, symptom what)
{
    const campaign *c = w->c;
    return (sighting){w->m, c->from, what, running, c->options->vmlinux, campaign_ms(c) / 1000};
}

/* Gives how often it has been seen, or 0 if it could not be saved. */
static uint64_t record_finding(worker *w, const sighting *seen)
{
    campaign *c = w->c;
    pfz_error error;
    const symptom *what = &seen->what;
    bool is_ignored = ignore_matches(c->options->machine.ignore, what->title, what->known);
    findings *list = is_ignored ? &c->ignored : &c->found;
    const finding *saved = findings_add(list, seen, &error);
    c->account->found += !is_ignored;
    if (saved) {
        c->is_minimizing |= saved->repro.state == REPRO_PENDING;
        campaign_note_if_costly(c, list, saved);
        if (seen->running && !what->wrong)
            holdback_note_hit(&c->held, saved->name, seen->running->program);
        c->stopping |= c->options->first && !is_ignored;
        if (saved->count == 1 && !is_ignored)
            campaign_say(c, "found%s: %s%s (%s/%s)", seen->at_boot ? " while booting" : "",
                         what->title, known_mark(what->known).text, list->folder, saved->name);
        return saved->count;
    }
    /* The terminal is the one place left to put it. */
    campaign_say(c, "found, but could not save: %s%s", what->title, known_mark(what->known).text);
    pfz_buf text = {0};
    if (seen->running)
        prog_print(seen->running->program, &text);
    pfz_lines lines = {pfz_span_of_buf(&text)};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        campaign_say(c, "  %.*s", (int)line.size, line.data);
    pfz_buf_free(&text);
    campaign_fail(c, &error);
    return 0;
}

static bool boot(worker *w)
{
    campaign *c = w->c;
    pfz_error error = {0};
    pfz_status status = PFZ_ERR_IO;
    w->is_audited = true;
    leaks_forget(&w->leaks);
    /* A kernel that has booted once deserves another try. */
    for (unsigned left = c->kernel ? BOOT_ATTEMPTS : 1; left && status != PFZ_OK && !is_stopping(w);
         left--)
        UNLOCKED(w, status = machine_boot(w->m, &error));
    bool has_failed = status != PFZ_OK && !is_stopping(w);
    if (status != PFZ_OK && !has_failed)
        return false;
    w->boot = c->totals.boots += !has_failed;
    const boot_notes *notes = machine_boot_notes(w->m);
    for (const report *each = notes->reports; each < notes->reports + notes->count; each++) {
        sighting seen = sighting_of(w, NULL, (symptom){each->title});
        seen.at_boot = each;
        record_finding(w, &seen);
    }
    if (notes->lost_detector)
        account_note_gap(c->account, MACHINE_DETECTOR_OFF, notes->lost_detector);
    if (has_failed)
        fail_boot(w, &error);
    return !has_failed;
}

static void record_mishap(worker *w, const char *series, uint64_t number, const job *running,
                          const char *title)
{
    pfz_error error;
    sighting seen = sighting_of(w, running, (symptom){title});
    if (mishap_save(w->c->options->folder, series, number, &seen, &error) != PFZ_OK)
        campaign_fail(w->c, &error);
}

static void record_loss(worker *w, const outcome *loss)
{
    campaign *c = w->c;
    pfz_error error;
    if (is_stopping(w))
        account_note_gap(c->account, "the last programs were not judged: %s", loss->title);
    /* Whoever has signalled perfuzz may have stopped QEMU too, and that is no loss. */
    if (signals_stop_requested() || c->failure != PFZ_OK)
        return;
    record_mishap(w, "lost", ++c->totals.lost, loss->job, loss->title);
    if (machine_count_loss(&w->losses, loss, &error) != PFZ_OK)
        campaign_fail(c, &error);
    else
        campaign_say(c, "%s%s (see %s/lost/%" PRIu64 ")", loss->title,
                     c->stopping ? "" : "; starting it again", c->options->folder, c->totals.lost);
}

/* Gives whether the kernel may stay wrong from here on. */
static bool record_symptoms(worker *w, const outcome *result)
{
    symptom all[MOST_VIOLATIONS];
    bool is_damaged = result->kind == OUTCOME_CRASH || outcome_has_lasting_damage(result);
    for (size_t i = 0, count = outcome_symptoms(result, all); i < count; i++) {
        sighting seen = sighting_of(w, result->job, all[i]);
        /* If it is wrong on every boot, reboots grow rarer. A known one says if it lasts. */
        is_damaged |=
            pfz_popcount(record_finding(w, &seen)) == 1 && !all[i].known && !is_over_budget(w->c);
    }
    return is_damaged && (result->kind == OUTCOME_CRASH || w->c->options->machine.kernel);
}

/* Saves what an outcome shows, and reboots if need be. False when the machine cannot go on. */
static bool record(worker *w, const outcome *result)
{
    if (result->kind == OUTCOME_LOST) {
        record_loss(w, result);
        return boot(w);
    }
    if (!record_symptoms(w, result))
        return true;
    w->is_recovering = true;
    if (w->c->saves_gcov && w->c->ready)
        save_gcov(w, false);
    return boot(w);
}

/* Numbers the job, and records it if it is about to run on this kernel. */
static bool prepare(worker *w, job *work)
{
    campaign *c = w->c;
    pfz_error error;
    work->sequence = ++c->totals.sequence;
    work->idle_events = job_may_have_idle_events(work->sequence);
    if (c->options->machine.kernel)
        leaks_note_job(&w->leaks, work, work->audit);
    work->audit |= ++w->submitted % AUDIT_EVERY == 0;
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
    record(w, &result);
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

/* A driver whose device the guest lacks loads all the same. */
static void introduce_modules(campaign *c)
{
    const target *kernel = c->kernel;
    for (size_t i = 0; i < kernel->module_count; i++) {
        pfz_buf names = {0};
        for (const pmu *unit = kernel->pmus; unit < kernel->pmus + kernel->pmu_count; unit++) {
            if (unit->module == kernel->modules[i])
                pfz_buf_printf(&names, " %s", unit->name);
        }
        if (names.size)
            campaign_say(c, "the module %s has brought these PMUs:%s", kernel->modules[i],
                         pfz_buf_string(&names));
        else
            campaign_say(c, "the module %s has brought no PMU, so no event of it is tested",
                         kernel->modules[i]);
        pfz_buf_free(&names);
    }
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
    if (release_is_past_tables(c->kernel->release_number))
        campaign_say(c, MACHINE_NEWER_KERNEL, c->kernel->release);
    if (options->focus && focus_resolve(options->focus, &c->gen, error) != PFZ_OK)
        return PFZ_ERR_USAGE;
    c->saves_gcov = c->kernel->has_gcov && (options->gcov || options->changes);
    const char *hindrance =
        options->changes ? focus_on_patch(&c->gen, options->changes, options->vmlinux) : NULL;
    if (hindrance)
        campaign_say(c, "cannot steer towards the patch: %s", hindrance);
    introduce_modules(c);
    int32_t status = gen_probe(c->kernel, run_probe, w);
    return status > 0 ? refuse_closed_kernel(c, status, error) : PFZ_OK;
}

static void count_answer(worker *w, const outcome *result)
{
    campaign *c = w->c;
    uint64_t now = clock_now_ms();
    c->held.lost_ms += w->is_recovering ? now - PFZ_MAX(w->answered_at, c->started_at) : 0;
    w->answered_at = now;
    w->is_recovering = false;
    w->is_audited = result->job->audit && (result->job->census || !c->options->machine.kernel);
    stats_add_program(&c->totals, c->kernel, result);
    if (result->answer->stuck)
        record_mishap(w, "stuck", c->totals.stuck, result->job,
                      "a program got stuck and was killed");
    if (!outcome_has_tested(result))
        return;
    c->account->tested++;
    if (result->job->trace == TRACE_EDGES && guide_get_sizes(c->guide).edges)
        w->untraced = result->answer->trace_count ? 0 : w->untraced + 1;
    w->losses = w->untraced ? w->losses : 0;
}

static void learn_from_race(worker *w, const outcome *result)
{
    racer *r = &w->c->racer;
    bool could_hold = !r->cannot_hold;
    if (result->kind == OUTCOME_DONE)
        racer_learn(r, result->job, result->answer);
    if (could_hold && r->cannot_hold)
        campaign_say(w->c, "races get no schedules: that takes KPROBE_EVENTS and BPF_EVENTS");
}

/* False when the machine cannot go on. */
static bool take(worker *w, const outcome *result)
{
    campaign *c = w->c;
    pfz_error error;
    if (result->kind == OUTCOME_DONE) {
        count_answer(w, result);
        leaks_note_answer(&w->leaks, result->job, &result->answer->seen);
    }
    if (result->job && result->job->trace == TRACE_PLACES)
        learn_from_race(w, result);
    else if (result->job && guide_learn(c->guide, result->job, result->answer, &error) != PFZ_OK)
        campaign_fail(c, &error);
    if (!record(w, result))
        return false;
    if (w->untraced < UNTRACED_IN_A_ROW)
        return true;
    w->untraced = 0;
    return record(w, &(outcome){OUTCOME_LOST, .title = "KCOV has switched itself off"});
}

/* On this kernel, a probe on each lock would slow everything else down as well. */
static bool is_racing(worker *w)
{
    campaign *c = w->c;
    const campaign_options *options = c->options;
    w->since_races = w->races_left ? 0 : w->since_races + 1;
    if (w->since_races > BETWEEN_RACES && options->machine.kernel && !options->no_schedules &&
        !options->mode)
        w->races_left = racer_stretch(&c->racer, campaign_ms(c) * options->jobs);
    return w->races_left && w->races_left-- && !c->racer.cannot_hold;
}

static job next_job(worker *w)
{
    campaign *c = w->c;
    while (is_racing(w)) {
        job work = racer_next(&c->racer);
        if (!is_over_budget(c) || !holdback_would_hit(&c->held, work.program))
            return work;
        c->totals.held_back++;
        prog_free(work.program);
    }
    for (pfz_error error;;) {
        job work = guide_next(c->guide);
        if (!is_over_budget(c))
            return work;
        if (!work.owner)
            c->totals.held_back += holdback_apply(&c->held, work.program);
        if (!work.owner || !holdback_would_hit(&c->held, work.program))
            return work;
        /* The guide wants just this program, and takes no answer as it would the crash. */
        c->totals.held_back++;
        if (guide_learn(c->guide, &work, NULL, &error) != PFZ_OK)
            campaign_fail(c, &error);
        prog_free(work.program);
    }
}

static void submit_leak_search(worker *w)
{
    for (job work; w->leaks.is_narrowing && machine_has_room(w->m) &&
                   leaks_next_job(&w->leaks, &work) && prepare(w, &work);)
        machine_submit(w->m, work);
}

static bool fuzz(worker *w)
{
    campaign *c = w->c;
    while (!is_stopping(w)) {
        submit_leak_search(w);
        while (!w->leaks.is_narrowing && machine_has_room(w->m)) {
            job work = next_job(w);
            if (!prepare(w, &work))
                return true;
            machine_submit(w->m, work);
        }
        outcome result;
        UNLOCKED(w, result = machine_wait(w->m));
        if (!take(w, &result))
            return false;
        if (c->saves_gcov && campaign_ms(c) >= w->gcov_due_at)
            save_gcov(w, false);
    }
    return true;
}

static void submit_last_audit(worker *w)
{
    job work = {prog_new(), .audit = true};
    prog_insert(work.program, 0, op_make(OP_WORK, 0));
    if (prepare(w, &work))
        machine_submit(w->m, work);
    w->is_audited = true;
}

/* A kernel that has hung or leaked shortly before the end must not pass. */
static void finish(worker *w)
{
    campaign *c = w->c;
    uint64_t patience = c->options->machine.stuck_ms + LAST_ANSWER_MS, waits_from = clock_now_ms();
    uint64_t signalled_at = waits_from;
    for (outcome result = {OUTCOME_DONE}; result.kind != OUTCOME_NONE || machine_pending(w->m);) {
        if (!signals_stop_requested())
            signalled_at = clock_now_ms();
        if (result.kind != OUTCOME_NONE || !signals_stop_requested())
            waits_from = clock_now_ms();
        if (clock_now_ms() - waits_from > patience) {
            account_note_gap(c->account, "the run was stopped while the kernel did not answer");
            return;
        }
        bool varies = w->leaks.kind >= FIRST_VARYING_KIND;
        bool gives_up = signals_stop_requested() && w->leaks.is_narrowing &&
                        (varies || clock_now_ms() - signalled_at > LAST_SEARCH_MS);
        if (gives_up && !varies)
            account_note_gap(c->account,
                             "the run was stopped before the growth of %s was explained",
                             object_kinds[w->leaks.kind]);
        /* With --first, the one finding is all that is asked for. */
        if (gives_up || (c->options->first && c->account->found))
            leaks_forget(&w->leaks);
        submit_leak_search(w);
        if (!machine_pending(w->m) && !w->is_audited)
            submit_last_audit(w);
        UNLOCKED(w, result = machine_settle(w->m, MACHINE_SETTLE_MS));
        if (!take(w, &result))
            return;
    }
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
        if (c->saves_gcov)
            save_gcov(&w, true);
    }
    c->stopping = true;
    pthread_mutex_unlock(&c->lock);
    leaks_forget(&w.leaks);
    machine_free(w.m);
    return NULL;
}
