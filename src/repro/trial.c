#include "repro/trial.h"

#include "os/alloc.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MOST_RUNS = 300
};

bool ignored_note(ignored_list *list, const machine_options *options, const symptom *seen)
{
    if (!ignore_matches(options->ignore, seen->title, seen->known))
        return false;
    size_t i = 0;
    while (i < list->count &&
           (list->items[i].known != seen->known || strcmp(list->items[i].title, seen->title) != 0))
        i++;
    ignored_finding *entry = i < list->count ? &list->items[i] : XPUSH(list->items, list->count);
    snprintf(entry->title, sizeof entry->title, "%s", seen->title);
    entry->known = seen->known;
    entry->count++;
    return true;
}

void trial_start(trial *t, replayer *r, const replay_case *item)
{
    *t = (trial){r, .audit = true};
    if (!item || !item->found.title)
        return;
    memcpy(t->title, item->title, sizeof t->title);
    t->known = finding_bug(&item->found);
    t->takes_any_bug = !item->found.known;
    t->at_boot = item->found.at_boot;
    t->audit = title_is_of_leak(t->title);
}

void trial_clear(trial *t)
{
    pfz_buf_free(&t->trace);
}

static bool is_wanted(const trial *t, const symptom *seen)
{
    if (strncmp(t->title, FINDING_OLD_KNOWN_TITLE, strlen(FINDING_OLD_KNOWN_TITLE)) == 0)
        return seen->known && seen->known == t->known;
    /* A bisection may pass releases that the table does not have the bug in. */
    bool is_unexpected = t->known && !seen->known &&
                         !known_bug_is_in(t->known, machine_target(t->r->m)->release_number);
    return strcmp(t->title, seen->title) == 0 &&
           (seen->known == t->known || t->takes_any_bug || is_unexpected);
}

static void take_hit(trial *t, const symptom *seen, size_t report_offset)
{
    snprintf(t->title, sizeof t->title, "%s", seen->title);
    t->known = seen->known || t->takes_any_bug ? seen->known : t->known;
    t->takes_any_bug = false;
    pfz_buf_truncate(&t->trace, 0);
    if (seen->wrong)
        t->wrong = *seen->wrong;
    else
        report_extract(pfz_span_skip(machine_console(t->r->m), report_offset), &t->trace);
}

static trial_result judge(trial *t, const outcome *result)
{
    if (result->kind == OUTCOME_LOST) {
        snprintf(t->loss, sizeof t->loss, "%s", result->title);
        return TRIAL_VOID;
    }
    symptom all[MOST_VIOLATIONS];
    const symptom *hit = NULL;
    bool is_open = !t->title[0], is_void = false;
    for (size_t i = 0, count = outcome_symptoms(result, all); i < count; i++) {
        bool fits = is_open || is_wanted(t, &all[i]);
        if (t->ignored && ignored_note(t->ignored, &t->r->from->options, &all[i])) {
            /* It may have kept the wanted one from coming. */
            is_void = !fits && result->kind == OUTCOME_CRASH;
            continue;
        }
        const symptom *other = &all[i];
        /* Of several in one program, what is new says most. */
        if (fits && (!hit || (hit->known && !all[i].known))) {
            other = hit;
            hit = &all[i];
        }
        if (other)
            snprintf(t->other, sizeof t->other, "%s%s", other->title,
                     known_mark(other->known).text);
        is_void = result->kind == OUTCOME_CRASH;
    }
    if (hit)
        take_hit(t, hit, machine_report_offset(t->r->m));
    return hit ? TRIAL_HIT : is_void ? TRIAL_VOID : TRIAL_MISS;
}

static trial_result judge_boot(trial *t)
{
    t->r->is_up = false;
    if (t->status != PFZ_OK || (t->status = replayer_boot(t->r, &t->error)) != PFZ_OK)
        return TRIAL_VOID;
    const boot_notes *notes = machine_boot_notes(t->r->m);
    for (const report *each = notes->reports; each < notes->reports + notes->count; each++) {
        symptom seen = {each->title};
        if (is_wanted(t, &seen) && !ignore_matches(t->r->from->options.ignore, seen.title, NULL)) {
            take_hit(t, &seen, each->offset);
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

static trial_result run_all(trial *t, const prog_list *programs, uint64_t settle_ms, bool *is_stuck)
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
        *is_stuck = result.kind == OUTCOME_DONE && result.answer->stuck;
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
    bool is_stuck = false;
    trial_result verdict = t->at_boot ? judge_boot(t) : run_all(t, programs, settle_ms, &is_stuck);
    t->judged += verdict == TRIAL_HIT || (verdict == TRIAL_MISS && !is_stuck);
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
