#include "repro/trial.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MOST_RUNS = 300
};

void trial_start(trial *t, replayer *r, const char *title)
{
    *t = (trial){r, .audit = !title || title_is_of_leak(title)};
    snprintf(t->title, sizeof t->title, "%s", title ? title : "");
}

void trial_clear(trial *t)
{
    pfz_buf_free(&t->trace);
}

static bool is_wanted(trial *t, const char *title)
{
    if (!t->title[0])
        snprintf(t->title, sizeof t->title, "%s", title);
    if (strcmp(t->title, title) == 0)
        return true;
    snprintf(t->other, sizeof t->other, "%s", title);
    return false;
}

static trial_result judge(trial *t, const outcome *result)
{
    if (result->kind == OUTCOME_LOST) {
        snprintf(t->other, sizeof t->other, "%s", result->title);
        return TRIAL_VOID;
    }
    if (result->kind == OUTCOME_CRASH) {
        if (!is_wanted(t, result->title))
            return TRIAL_VOID;
        pfz_buf_truncate(&t->trace, 0);
        report_extract(pfz_span_skip(machine_console(t->r->m), machine_report_offset(t->r->m)),
                       &t->trace);
        return TRIAL_HIT;
    }
    for (size_t i = 0; result->kind == OUTCOME_DONE && i < result->wrong->count; i++) {
        const violation *wrong = &result->wrong->items[i];
        /* What has leaked would spoil the next run. */
        t->r->is_up &= !(CHECK_LEAKS >> wrong->check & 1);
        if (is_wanted(t, wrong->title)) {
            t->wrong = *wrong;
            return TRIAL_HIT;
        }
    }
    return TRIAL_MISS;
}

static trial_result settle(trial *t, uint64_t milliseconds)
{
    outcome result = replayer_settle(t->r, milliseconds);
    trial_result verdict = judge(t, &result);
    t->was_late = verdict == TRIAL_HIT ? true : t->was_late;
    return verdict;
}

static trial_result run_all(trial *t, const prog_list *programs, uint64_t settle_ms)
{
    for (size_t i = 0; i < programs->count; i++) {
        outcome result;
        if (t->status == PFZ_OK)
            t->status = replayer_run(t->r, programs->items[i], (job){.audit = t->audit}, &result,
                                     &t->error);
        if (t->status != PFZ_OK)
            return TRIAL_VOID;
        if (t->on_answer && result.kind == OUTCOME_DONE)
            t->on_answer(t->context, &result, i + 1 == programs->count);
        trial_result verdict = judge(t, &result);
        t->hit_at = verdict == TRIAL_HIT ? i : t->hit_at;
        if (verdict != TRIAL_MISS)
            return verdict;
    }
    trial_result verdict = settle(t, settle_ms);
    t->hit_at = verdict == TRIAL_HIT ? programs->count - 1 : t->hit_at;
    return verdict;
}

trial_result trial_run(trial *t, const prog_list *programs, uint64_t settle_ms)
{
    trial_result verdict = run_all(t, programs, settle_ms);
    t->judged += verdict != TRIAL_VOID;
    return verdict;
}

trial_result trial_run_binary(trial *t, pfz_span binary, const prog *made_from, uint64_t settle_ms)
{
    outcome result;
    if (t->status == PFZ_OK)
        t->status = replayer_run(t->r, made_from, (job){.binary = binary}, &result, &t->error);
    if (t->status != PFZ_OK)
        return TRIAL_VOID;
    if (result.kind != OUTCOME_DONE)
        return judge(t, &result);
    int status = result.answer->exit_status;
    if (title_is_of_check(t->title))
        return WIFEXITED(status) && WEXITSTATUS(status) == 1 ? TRIAL_HIT : TRIAL_MISS;
    return settle(t, settle_ms);
}

uint64_t runs_to_be_sure(uint64_t hits, uint64_t runs)
{
    uint64_t needed = 1;
    double miss = runs ? 1 - (double)hits / (double)runs : 1, all_miss = miss;
    for (; all_miss > 0.05 && needed < MOST_RUNS; needed++)
        all_miss *= miss;
    return needed;
}
