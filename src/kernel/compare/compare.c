#include "kernel/compare/compare.h"

#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/errno_name.h"
#include "common/os/signals.h"
#include "kernel/campaign/campaign.h"
#include "kernel/campaign/focus.h"
#include "kernel/compare/comparer.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FROM_BASE_ONE_IN = 4,
    PROGRESS_EVERY_MS = 10000,
};

static bool run_probe(void *context, const prog *program, op_result *results)
{
    comparer *c = context;
    const outcome *result = &c->p.results[c->probed];
    if (!pair_run(&c->p, 1u << c->probed, program, TRACE_NOTHING) || result->kind != OUTCOME_DONE)
        return false;
    memcpy(results, result->answer->results, program->count * sizeof *results);
    return true;
}

static void learn_target(comparer *c, side which)
{
    if (!pair_run(&c->p, 1u << which, c->idle, TRACE_NOTHING))
        return;
    target *kernel = c->kernels[which] = target_parse(machine_facts(c->p.sides[which].m));
    /* One bug must not be known on one side and new on the other. */
    c->p.sides[!which].from->options.other_release = kernel->release_number;
    /* Which allocation is the Nth differs between any two builds. */
    kernel->has_fault_injection = false;
    c->options->on_message("%s: Linux %s on %s", side_names[which], kernel->release,
                           kernel->machine);
    c->gens[which].kernel = kernel;
}

static void probe_target(comparer *c, side which)
{
    c->probed = which;
    int32_t status = gen_probe(c->kernels[which], run_probe, c);
    if (status > 0 && c->p.status == PFZ_OK)
        c->p.status = pfz_fail(&c->p.error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                               "%s: the kernel refuses even the simplest event with %s",
                               c->p.sides[which].from->options.kernel, errno_name(status).text);
}

/* Takes over the job's program. `learner` may be NULL. False if a guest was lost meanwhile. */
static bool try_job(comparer *c, job work, guide *learner)
{
    /* A race has no one right answer. */
    for (size_t i = 0; i < work.program->count; i++)
        work.program->ops[i].async = false;
    difference seen = pair_compare(&c->p, work.program, work.trace);
    bool has_run = c->p.status == PFZ_OK && !c->p.losses;
    if (c->p.status == PFZ_OK) {
        c->result->account.tested +=
            outcome_has_tested(&c->p.results[BASE]) && outcome_has_tested(&c->p.results[PATCHED]);
        if (learner)
            c->p.status = guide_learn(learner, &work, c->p.results[PATCHED].answer, &c->p.error);
        while (seen.kind != SAME && !is_news(c, &seen, work.program))
            seen = difference_next(&seen, work.program, c->p.results);
        if (seen.kind != SAME)
            investigate_suspects(c, work.program, seen);
    }
    if (clock_now_ms() >= c->confirm_at)
        confirm_pending(c);
    prog_free(work.program);
    return has_run;
}

static bool goes_on(const comparer *c)
{
    return c->p.status == PFZ_OK && !signals_stop_requested() && clock_now_ms() < c->ends_at &&
           !(c->options->first && c->result->count);
}

static void explore(comparer *c)
{
    char *corpus = xprintf("%s/corpus", c->options->folder);
    stats totals = {0};
    store saved;
    guide *steering = guide_new(&c->gens[PATCHED], c->options->seed, true, &saved, &totals);
    if ((c->p.status = store_open(&saved, c->options->folder, corpus, &c->p.error)) == PFZ_OK)
        c->p.status = guide_import(steering, &c->p.error);
    prog_list sweep = gen_sweep(&c->gens[PATCHED]);
    uint64_t progress_at = c->started_at + PROGRESS_EVERY_MS;
    comparison *result = c->result;
    result->walk_length = sweep.count;
    for (uint64_t round = 0; goes_on(c); round++) {
        pfz_rng rng = pfz_rng_seeded(~c->options->seed, round);
        if (result->walked < sweep.count)
            result->walked += try_job(c, (job){prog_clone(sweep.items[result->walked])}, NULL);
        /* Only these use what the patched kernel has lost. */
        else if (round % FROM_BASE_ONE_IN == 0)
            try_job(c, (job){gen_program(&c->gens[BASE], &rng)}, NULL);
        else
            try_job(c, guide_next(steering), steering);
        if (clock_now_ms() >= progress_at) {
            progress_at = clock_now_ms() + PROGRESS_EVERY_MS;
            c->options->on_message("%" PRIu64 " s: %" PRIu64
                                   " programs compared, %zu differences, %zu to confirm",
                                   (clock_now_ms() - c->started_at) / 1000, result->account.tested,
                                   c->result->count, c->pending_count);
        }
    }
    confirm_pending(c);
    for (side which = 0; which < SIDES; which++)
        pair_settle(&c->p, which);
    result->programs_in_patch = totals.in_focus;
    prog_list_clear(&sweep);
    if (c->p.status == PFZ_OK)
        c->p.status = guide_flush(steering, &c->p.error);
    guide_free(steering);
    store_close(&saved);
    stats_clear(&totals);
    free(corpus);
}

static void aim_at_patch(comparer *c, char **scratch)
{
    const target *kernel = c->kernels[PATCHED];
    const char *hindrance =
        focus_on_patch(&c->gens[PATCHED], c->options->changes, c->options->vmlinux);
    if (hindrance)
        c->options->on_message("cannot steer towards the patch: %s", hindrance);
    if (!kernel->has_gcov)
        c->options->on_message("cannot list the lines not reached: the patched kernel has no gcov");
    else if (!(c->p.gcov_folder = *scratch = folder_create_scratch(&c->p.error)))
        c->p.status = PFZ_ERR_IO;
}

static void load_lines(comparer *c)
{
    gcov_source source = c->options->gcov;
    size_t stale = 0;
    pfz_error error;
    source.campaign = c->p.gcov_folder;
    pair_save_gcov(&c->p);
    c->result->has_lines = snapshots_load(&source, &c->result->lines, &stale, &error) == PFZ_OK;
    if (!c->result->has_lines)
        c->options->on_message("cannot list the lines not reached: %s", error.message);
}

/* What only one kernel had, but too seldom to blame on the series, leaves the question open. */
static void list_unstable(comparer *c)
{
    for (side which = SIDES; which-- > 0;) {
        name_list *list = &c->result->unstable[which];
        for (size_t i = 0; i < c->p.seen[which].count; i++) {
            const char *title = c->p.seen[which].items[i].title;
            const known_bug *known = finding_bug(&c->p.seen[which].items[i]);
            if (pair_has_seen(&c->p, !which, title, known) ||
                comparison_has_title(c->result, title, known) || pair_ignores(&c->p, title, known))
                continue;
            *XPUSH(list->names, list->count) = xprintf("%s%s", title, known_mark(known).text);
            /* Chance alone decides on which side a rare bug shows that both releases have. */
            if (!known || !known_bug_is_in(known, c->kernels[!which]->release_number))
                account_note_gap(&c->result->account,
                                 "only the %s kernel had '%s', but too seldom to tell whether that "
                                 "is a difference",
                                 side_names[which], title);
        }
    }
}

static void settle_account(comparer *c)
{
    comparison *result = c->result;
    run_account *account = &result->account;
    if (signals_stop_requested())
        account_note_gap(account, "it was stopped before its time was up");
    else if (c->p.status != PFZ_OK)
        account_note_gap(account, "%s", c->p.error.message);
    if (c->kernels[BASE] && c->kernels[PATCHED])
        list_unstable(c);
    for (side which = 0; which < SIDES; which++)
        c->options->on_boots(&c->p.sides[which], false, &c->p.ignored, account);
    result->ignored = c->p.ignored;
    if (result->walked < result->walk_length && !(c->options->first && result->count))
        account_note_gap(account,
                         "it walked through only %zu of the attr's %zu flags and fields; give it "
                         "more time",
                         result->walked, result->walk_length);
    if (!account->tested && !result->count)
        account_note_gap(account,
                         "nothing was compared: no program opened an event on both kernels");
}

/* What earlier runs have found was of other kernels. */
static char *name_run(const char *folder)
{
    for (unsigned number = 1;; number++) {
        char *path = xprintf("%s/run-%u", folder, number);
        bool is_taken = folder_exists(path);
        free(path);
        if (!is_taken)
            return xprintf("run-%u", number);
    }
}

static void warn_if_same_image(const comparer *c)
{
    pfz_buf images[SIDES] = {0};
    file_read(c->options->machine.kernel, INT32_MAX, &images[BASE], NULL);
    file_read(c->options->patched, INT32_MAX, &images[PATCHED], NULL);
    if (images[BASE].size && images[BASE].size == images[PATCHED].size &&
        memcmp(images[BASE].data, images[PATCHED].data, images[BASE].size) == 0)
        c->options->on_message("warning: the two images are the same; was the kernel rebuilt?");
    for (side which = 0; which < SIDES; which++)
        pfz_buf_free(&images[which]);
}

static pfz_status open_side(comparer *c, side which, machine_options guest)
{
    char *kind = xprintf("%s/%s", c->run, side_names[which]);
    pfz_status status = findings_open(&c->p.seen[which], c->options->folder, kind, &c->p.error);
    guest.kernel = which == BASE ? guest.kernel : c->options->patched;
    free(kind);
    return status == PFZ_OK ? replayer_open(&c->p.sides[which], &guest, &c->p.error) : status;
}

void compare_kernels(const compare_options *options, comparison *result)
{
    comparer *c = xcalloc(1, sizeof *c);
    pfz_buf formats = {0};
    char *scratch = NULL;
    c->options = options;
    c->result = result;
    c->idle = prog_new();
    prog_insert(c->idle, 0, op_make(OP_WORK, 0));
    gen_wanted_tracepoints(&formats);
    machine_options guest = options->machine;
    guest.wanted_formats = formats.data;
    guest.wanted_functions = options->changes ? options->changes->functions.data : NULL;
    int lock = folder_lock(options->folder, "another run is at work here; give each its own --out",
                           &c->p.error);
    c->p.status = lock < 0 ? PFZ_ERR_IO : PFZ_OK;
    c->run = name_run(options->folder);
    for (side which = 0; which < SIDES && c->p.status == PFZ_OK; which++)
        c->p.status = open_side(c, which, guest);
    if (c->p.status == PFZ_OK)
        warn_if_same_image(c);
    for (side which = 0; which < SIDES && c->p.status == PFZ_OK; which++)
        learn_target(c, which);
    for (side which = 0; which < SIDES && c->p.status == PFZ_OK; which++)
        probe_target(c, which);
    if (c->p.status == PFZ_OK && options->changes)
        aim_at_patch(c, &scratch);
    c->started_at = clock_now_ms();
    c->ends_at = c->started_at + 1000 * options->seconds;
    compare_boots(c);
    if (c->p.status == PFZ_OK)
        explore(c);
    if (scratch) {
        load_lines(c);
        folder_remove(scratch);
    }
    settle_account(c);

    pair_close(&c->p);
    for (side which = 0; which < SIDES; which++)
        target_free(c->kernels[which]);
    focus_clear(&c->gens[PATCHED]);
    for (size_t i = 0; i < c->variant_count; i++)
        change_clear(&c->variants[i]);
    if (lock >= 0)
        close(lock);
    pfz_buf_free(&formats);
    prog_free(c->idle);
    free(c->run);
    free(scratch);
    free(c->variants);
    free(c);
}

void comparison_clear(comparison *result)
{
    for (size_t i = 0; i < result->count; i++)
        change_clear(&result->changes[i]);
    for (side which = 0; which < SIDES; which++)
        name_list_free(&result->unstable[which]);
    free(result->changes);
    free(result->ignored.items);
    coverage_clear(&result->lines);
    *result = (comparison){0};
}
