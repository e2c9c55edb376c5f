#include "kernel/compare/pair.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "kernel/campaign/gcov.h"

#include <inttypes.h>
#include <stdlib.h>

void pair_save_gcov(pair *p)
{
    pfz_buf files = {0};
    p->gcov_due_at = clock_now_ms() + GCOV_EVERY_MS;
    if (p->gcov_folder && p->sides[PATCHED].is_up && p->status == PFZ_OK &&
        machine_fetch_gcov(p->sides[PATCHED].m, &files)) {
        char *folder = xprintf("%s/gcov/%" PRIu64, p->gcov_folder, p->boots);
        p->status = gcov_save_files(pfz_span_of_buf(&files), folder, &p->error);
        free(folder);
    }
    pfz_buf_free(&files);
}

void pair_reset(pair *p)
{
    pair_save_gcov(p);
    for (side which = 0; which < SIDES; which++)
        p->sides[which].is_up = false;
}

void pair_reboot(pair *p)
{
    pair_reset(p);
    for (side which = 0; which < SIDES; which++)
        machine_forget_snapshot(p->sides[which].m);
}

static void take_result(pair *p, side which)
{
    const outcome *result = &p->results[which];
    const replayer *r = &p->sides[which];
    symptom all[MOST_VIOLATIONS];
    for (size_t i = 0, count = outcome_symptoms(result, all); i < count && p->status == PFZ_OK;
         i++) {
        ignored_note(&p->ignored, &r->from->options, &all[i]);
        if (!findings_add(&p->seen[which], &(sighting){r->m, r->from, all[i], result->job},
                          &p->error))
            p->status = PFZ_ERR_IO;
    }
    if (result->kind == OUTCOME_LOST && p->status == PFZ_OK)
        p->status = machine_count_loss(&p->losses, result, &p->error);
}

bool pair_run(pair *p, unsigned mask, const prog *program, trace_kind trace)
{
    unsigned losses = p->losses;
    if (clock_now_ms() >= p->gcov_due_at)
        pair_save_gcov(p);
    for (side which = 0; which < SIDES && p->status == PFZ_OK; which++) {
        job how = {.trace = which == PATCHED ? trace : TRACE_NOTHING, .audit = true};
        if (!(mask >> which & 1))
            continue;
        p->boots += which == PATCHED && !p->sides[which].is_up;
        p->status = replayer_submit(&p->sides[which], program, how, &p->error);
    }
    for (side which = 0; which < SIDES && p->status == PFZ_OK; which++) {
        if ((mask >> which & 1) &&
            (p->status = replayer_wait(&p->sides[which], &p->results[which], &p->error)) == PFZ_OK)
            take_result(p, which);
    }
    p->losses = p->losses == losses ? 0 : p->losses;
    return p->status == PFZ_OK;
}

difference pair_compare(pair *p, const prog *program, trace_kind trace)
{
    bool ran = pair_run(p, 1u << BASE | 1u << PATCHED, program, trace);
    return ran ? difference_find(program, p->results) : (difference){SAME};
}

bool pair_has_answered(const pair *p)
{
    return p->results[BASE].kind == OUTCOME_DONE && p->results[PATCHED].kind == OUTCOME_DONE;
}

void pair_settle(pair *p, side which)
{
    outcome late =
        p->status == PFZ_OK ? replayer_settle(&p->sides[which], MACHINE_SETTLE_MS) : (outcome){0};
    if (late.kind != OUTCOME_NONE) {
        p->results[which] = late;
        take_result(p, which);
    }
}

bool pair_has_seen(const pair *p, side which, const char *title, const known_bug *known)
{
    return findings_find(&p->seen[which], title, known) != NULL;
}

bool pair_ignores(const pair *p, const char *title, const known_bug *known)
{
    return ignore_matches(p->sides[BASE].from->options.ignore, title, known);
}

void pair_close(pair *p)
{
    for (side which = 0; which < SIDES; which++) {
        replayer_close(&p->sides[which]);
        findings_close(&p->seen[which]);
    }
}
