#include "kernel/triage/trial.h"

#include "common/os/alloc.h"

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
    *t = (trial){r, .audit = true, .needs_every_open = true};
    if (!item || !item->found.title)
        return;
    memcpy(t->title, item->title, sizeof t->title);
    t->known = finding_bug(&item->found);
    t->takes_any_bug = !item->found.known;
    t->found_on = item->found.kernel ? release_parse(pfz_span_of(item->found.kernel)) : 0;
    /* Until it is minimized, a finding may hold opens that failed where it was found as well. */
    t->needs_every_open = item->found.repro.state == REPRO_MINIMIZED;
    t->at_boot = item->found.at_boot;
    t->audit = title_is_of_leak(t->title);
    t->repeats = check_of_title(t->title) == CHECK_LEAK_OBJECTS;
}

void trial_clear(trial *t)
{
    pfz_buf_free(&t->trace);
    pfz_buf_free(&t->output);
}

/* Such a title names whichever function of the loop the detector came upon. */
static bool is_of_spinning(const char *title)
{
    pfz_span text = pfz_span_of(title);
    return pfz_span_consume(&text, "RCU stall in ") || pfz_span_consume(&text, "soft lockup in ") ||
           pfz_span_consume(&text, "hard lockup in ") ||
           pfz_span_consume(&text, "unkillable task in ");
}

static bool is_wanted(const trial *t, const symptom *seen)
{
    if (strncmp(t->title, FINDING_OLD_KNOWN_TITLE, strlen(FINDING_OLD_KNOWN_TITLE)) == 0)
        return seen->known && seen->known == t->known;
    /* A bisection may pass releases that the table does not have the bug in. */
    bool is_unexpected =
        t->known
            ? !seen->known && !known_bug_is_in(t->known, machine_target(t->r->m)->release_number)
            : seen->known && !known_bug_is_in(seen->known, t->found_on);
    bool is_same_loop =
        is_of_spinning(t->title) && is_of_spinning(seen->title) && !seen->known && !t->known;
    return (is_same_loop || strcmp(t->title, seen->title) == 0) &&
           (seen->known == t->known || t->takes_any_bug || is_unexpected);
}

static void take_hit(trial *t, const symptom *seen, size_t report_offset)
{
    bool is_first = !t->title[0] || t->takes_any_bug;
    if (!is_of_spinning(t->title))
        snprintf(t->title, sizeof t->title, "%s", seen->title);
    t->known = is_first ? seen->known : t->known;
    t->takes_any_bug = false;
    pfz_buf_truncate(&t->trace, 0);
    t->wrong = seen->wrong ? *seen->wrong : t->wrong;
    if (seen->wrong)
        violation_print(seen->wrong, &t->trace);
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
    t->saw_other = false;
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
        t->saw_other |= other != NULL;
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
    machine_forget_snapshot(t->r->m);
    if (t->status != PFZ_OK)
        return TRIAL_VOID;
    pfz_status booted = replayer_boot(t->r, &t->error);
    const boot_notes *notes = machine_boot_notes(t->r->m);
    for (const report *each = notes->reports; each < notes->reports + notes->count; each++) {
        symptom seen = {each->title};
        if (is_wanted(t, &seen) && !ignore_matches(t->r->from->options.ignore, seen.title, NULL)) {
            take_hit(t, &seen, each->offset);
            return TRIAL_HIT;
        }
    }
    return (t->status = booted) == PFZ_OK ? TRIAL_MISS : TRIAL_VOID;
}

static trial_result settle(trial *t, uint64_t milliseconds)
{
    outcome result = replayer_settle(t->r, milliseconds);
    trial_result verdict = judge(t, &result);
    t->was_late = verdict == TRIAL_HIT ? true : t->was_late;
    return verdict;
}

/* Gives whether the last program was kept from showing anything. */
static bool note_hindrance(trial *t, const outcome *last)
{
    const char *cause = outcome_cut_short(last);
    /* Being refused is how a broken rule is mended. */
    bool lacks = !cause && (outcome_lacks_events(last, t->needs_every_open) ||
                            (outcome_was_refused(last) && check_of_title(t->title) != CHECK_RULES));
    t->cut_short = cause ? cause : t->cut_short;
    t->lacks_events |= lacks;
    return cause || lacks;
}

const char *trial_hindrance(const trial *t)
{
    return t->loss[0]        ? t->loss
           : t->cut_short    ? t->cut_short
           : t->lacks_events ? "its events are missing or forbidden here"
                             : NULL;
}

static trial_result run_all(trial *t, const prog_list *programs, uint64_t settle_ms,
                            bool *is_hindered)
{
    for (size_t i = 0; i < programs->count; i++) {
        outcome result;
        job how = {.audit = t->audit, .idle_events = t->idle_events};
        how.census = t->repeats && i + 1 == programs->count ? CENSUS_REPEATING : CENSUS_NONE;
        if (t->status == PFZ_OK)
            t->status = replayer_run(t->r, programs->items[i], how, &result, &t->error);
        if (t->status != PFZ_OK)
            return TRIAL_VOID;
        if (t->on_answer && result.kind == OUTCOME_DONE)
            t->on_answer(t->context, &result, i + 1 == programs->count);
        *is_hindered = i + 1 == programs->count && note_hindrance(t, &result);
        trial_result verdict = judge(t, &result);
        if (verdict == TRIAL_MISS && t->saw_other && i + 1 == programs->count)
            t->cut_short = "it failed another check, which may hide this one";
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
    bool is_hindered = false;
    trial_result verdict =
        t->at_boot ? judge_boot(t) : run_all(t, programs, settle_ms, &is_hindered);
    t->judged += verdict == TRIAL_HIT || (verdict == TRIAL_MISS && !is_hindered);
    return verdict;
}

trial_result trial_run_binary(trial *t, job how, const prog *made_from, uint64_t settle_ms)
{
    outcome result;
    t->exit_code = 0;
    t->was_stopped = t->saw_other = false;
    pfz_buf_truncate(&t->output, 0);
    if (t->status == PFZ_OK)
        t->status = replayer_run(t->r, made_from, how, &result, &t->error);
    if (t->status != PFZ_OK)
        return TRIAL_VOID;
    if (result.kind != OUTCOME_DONE)
        return judge(t, &result);
    int status = result.answer->exit_status;
    const evidence *seen = &result.answer->seen;
    t->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    t->was_stopped = result.answer->stuck;
    pfz_buf_append(&t->output, seen->bytes, PFZ_MIN(seen->used, BINARY_OUTPUT_BYTES));
    if (title_is_of_check(t->title))
        return t->exit_code == 1 ? TRIAL_HIT : TRIAL_MISS;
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
