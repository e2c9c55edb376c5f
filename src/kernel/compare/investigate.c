/* From a difference that was seen once to one that is minimal and stable. */
#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/prog/corpus.h"
#include "kernel/compare/comparer.h"
#include "kernel/triage/shrink.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUICK_RUNS = 2,
    STABLE_RUNS = 10,
    /*
     * A finding must hit on each of so many boots, and never in so many times as many runs on the
     * other kernel. Kernels that hit equally often pass that less than once in 10,000 times, at any
     * rate. Where a boot's layout of memory decides all of its runs alike, it is once in 64 at
     * worst.
     */
    FINDING_BOOTS = 4,
    INNOCENT_RUNS_FOR_EACH = 10,
    MOST_FINDING_RUNS = 40,
    LEAST_INNOCENT_RUNS = 15,
    EARLIER_SUSPECTS = 3,
    SHRINKING_GRACE_MS = 30000,
    CONFIRM_AFTER_MS = 30000, /* so that several share the boots */
};

static side owner_of(const difference *found)
{
    return found->values[PATCHED] ? PATCHED : BASE;
}

/* A finding is looked for on its own side alone. */
static bool shows(comparer *c, const prog *program, difference *wanted)
{
    if (wanted->kind == DIFFERS_IN_FINDING) {
        side owner = owner_of(wanted);
        if (pair_run(&c->p, 1u << owner, program, TRACE_NOTHING) &&
            !title_is_of_check(wanted->finding))
            pair_settle(&c->p, owner);
        return c->p.status == PFZ_OK &&
               outcome_has_finding(&c->p.results[owner], wanted->finding, wanted->known);
    }
    difference seen = pair_compare(&c->p, program, TRACE_NOTHING);
    /* A guest that was lost or has crashed meanwhile has not answered alike. */
    for (unsigned left = QUICK_RUNS; left && c->p.status == PFZ_OK && !pair_has_answered(&c->p);
         left--)
        seen = pair_compare(&c->p, program, TRACE_NOTHING);
    while (seen.kind != SAME && !differences_are_equal(&seen, wanted) &&
           !difference_is_plainer(&seen, wanted))
        seen = difference_next(&seen, program, c->p.results);
    *wanted = seen.kind == SAME ? *wanted : seen;
    return seen.kind != SAME;
}

static bool always_shows(comparer *c, const prog *program, difference *wanted, unsigned runs)
{
    while (runs && shows(c, program, wanted))
        runs--;
    return runs == 0;
}

/* How many runs it took to hit, or 0. */
static unsigned runs_to_show(comparer *c, const prog *program, difference *wanted, unsigned most)
{
    for (unsigned runs = 1; runs <= most; runs++) {
        if (shows(c, program, wanted))
            return runs;
    }
    return 0;
}

/* A finding may be flaky, and an answer may not. */
static bool shows_again(comparer *c, const prog *program, difference *wanted)
{
    return wanted->kind == DIFFERS_IN_FINDING ? runs_to_show(c, program, wanted, QUICK_RUNS) != 0
                                              : always_shows(c, program, wanted, QUICK_RUNS);
}

static bool still_differs(void *context, const prog_list *candidate)
{
    comparer *c = context;
    difference seen = c->wanted;
    if (clock_now_ms() > c->ends_at + SHRINKING_GRACE_MS)
        return false;
    bool holds = shows_again(c, candidate->items[0], &seen);
    c->wanted = holds ? seen : c->wanted;
    return holds;
}

static bool other_side_is_innocent(comparer *c, const prog *program, const difference *found,
                                   unsigned runs)
{
    side other = !owner_of(found);
    for (unsigned run = 1; run <= runs; run++) {
        if (pair_run(&c->p, 1u << other, program, TRACE_NOTHING) && run == runs)
            pair_settle(&c->p, other);
        if (c->p.status != PFZ_OK || c->p.results[other].kind != OUTCOME_DONE ||
            pair_has_seen(&c->p, other, found->finding, found->known))
            return false;
    }
    return true;
}

static bool holds_on_this_boot(comparer *c, const prog *program, difference *found)
{
    if (found->kind != DIFFERS_IN_FINDING)
        return always_shows(c, program, found, STABLE_RUNS);
    unsigned runs = runs_to_show(c, program, found, MOST_FINDING_RUNS);
    return runs &&
           other_side_is_innocent(c, program, found,
                                  PFZ_MAX(INNOCENT_RUNS_FOR_EACH * runs, LEAST_INNOCENT_RUNS));
}

static bool any_explains(const change *known, size_t count, const difference *seen,
                         const prog *program)
{
    for (size_t i = 0; i < count; i++) {
        if (difference_is_explained(seen, program, &known[i].what, known[i].program))
            return true;
    }
    return false;
}

bool is_news(const comparer *c, const difference *seen, const prog *program)
{
    if (seen->kind == SAME || (seen->kind == DIFFERS_IN_FINDING &&
                               (pair_has_seen(&c->p, !owner_of(seen), seen->finding, seen->known) ||
                                pair_ignores(&c->p, seen->finding, seen->known))))
        return false;
    return !any_explains(c->result->changes, c->result->count, seen, program) &&
           !any_explains(c->pending, c->pending_count, seen, program) &&
           !any_explains(c->variants, c->variant_count, seen, program);
}

bool comparison_has_title(const comparison *result, const char *title, const known_bug *known)
{
    for (size_t i = 0; i < result->count; i++) {
        if (strcmp(result->changes[i].title, title) == 0 && result->changes[i].what.known == known)
            return true;
    }
    return false;
}

static bool is_announced(const comparison *result, const change *found)
{
    return comparison_has_title(result, found->title, found->what.known) ||
           any_explains(result->changes, result->count, &found->what, found->program);
}

void change_clear(change *item)
{
    prog_free(item->program);
    free(item->title);
    free(item->path);
    for (side which = 0; which < SIDES; which++)
        free(item->faults[which]);
}

/* By the last run. A kernel that alone has a finding is wrong whatever the other answers. */
static void note_faults(const comparer *c, change *found)
{
    for (side which = 0; which < SIDES; which++) {
        const violation *wrong = NULL;
        pfz_buf text = {0};
        if (found->what.kind == DIFFERS_IN_FINDING)
            pfz_buf_puts(&text, found->what.values[which] ? found->title : "");
        else if ((wrong = difference_fault(&found->what, &c->p.results[which])))
            pfz_buf_printf(&text, "%s%s", wrong->title, known_mark(wrong->known).text);
        found->faults[which] = text.size ? xstrdup(pfz_buf_string(&text)) : NULL;
        pfz_buf_free(&text);
    }
}

static void announce(comparer *c, change *found)
{
    char *folder = xprintf("%s/%s/differences", c->options->folder, c->run);
    corpus_name name = {{0}};
    found->seconds = (clock_now_ms() - c->started_at) / 1000;
    c->options->on_message("%s: %s%s", difference_class(&found->what), found->title,
                           known_mark(found->what.known).text);
    c->result->account.found++;
    note_faults(c, found);
    if ((c->p.status = folder_create(folder, &c->p.error)) == PFZ_OK)
        c->p.status = corpus_save(folder, found->program, &name, NULL, &c->p.error);
    found->path = xprintf("%s/differences/%s", c->run, name.text);
    *XPUSH(c->result->changes, c->result->count) = *found;
    free(folder);
}

/* Leaves pending those that need another boot. */
static void confirm_on_boot(comparer *c, unsigned boot)
{
    size_t left = 0;
    for (change *each = c->pending; each < c->pending + c->pending_count; each++) {
        if (is_announced(c->result, each))
            *XPUSH(c->variants, c->variant_count) = *each;
        else if (!holds_on_this_boot(c, each->program, &each->what))
            change_clear(each);
        else if (each->what.kind != DIFFERS_IN_FINDING || boot == FINDING_BOOTS)
            announce(c, each);
        else
            c->pending[left++] = *each;
    }
    c->pending_count = left;
}

/* One kernel may differ only through what earlier programs have left in it. */
void confirm_pending(comparer *c)
{
    for (unsigned boot = 1; c->pending_count; boot++) {
        (boot == 1 ? pair_reset : pair_reboot)(&c->p);
        confirm_on_boot(c, boot);
    }
    free(c->pending);
    c->pending = NULL;
}

/* False if the program does not show it again. */
static bool investigate(comparer *c, const prog *program, difference seen)
{
    /* A known bug that is rare is not worth the wait. */
    unsigned patience = seen.known ? QUICK_RUNS : MOST_FINDING_RUNS;
    if (seen.kind == DIFFERS_IN_FINDING
            ? !runs_to_show(c, program, &seen, patience) ||
                  !other_side_is_innocent(c, program, &seen, FINDING_BOOTS * LEAST_INNOCENT_RUNS)
            : !shows_again(c, program, &seen))
        return false;
    prog *minimal = prog_clone(program);
    while (seen.kind != DIFFERS_IN_FINDING && minimal->count > seen.at + 1)
        prog_remove(minimal, minimal->count - 1);
    c->wanted = seen;
    shrink_programs(&(prog_list){&minimal, 1}, still_differs, c);
    pfz_buf title = {0};
    difference_print(&c->wanted, minimal, &title);
    change found = {c->wanted, minimal, xstrdup(pfz_buf_string(&title))};
    pfz_buf_free(&title);
    if (is_announced(c->result, &found)) {
        *XPUSH(c->variants, c->variant_count) = found;
        return true;
    }
    if (c->pending_count == 0)
        c->confirm_at = c->options->first ? 0 : clock_now_ms() + CONFIRM_AFTER_MS;
    *XPUSH(c->pending, c->pending_count) = found;
    return true;
}

/* A crash in an RCU callback or a workqueue comes while a later program runs. */
void investigate_suspects(comparer *c, const prog *program, difference seen)
{
    prog_list earlier = {0};
    side owner = owner_of(&seen);
    bool is_crash = seen.kind == DIFFERS_IN_FINDING && c->p.results[owner].kind == OUTCOME_CRASH;
    for (const job *past; is_crash && earlier.count < EARLIER_SUSPECTS &&
                          (past = machine_history(c->p.sides[owner].m, earlier.count + 1));)
        *XPUSH(earlier.items, earlier.count) = prog_clone(past->program);
    bool is_found = investigate(c, program, seen);
    for (size_t i = 0; i < earlier.count && !is_found && is_news(c, &seen, program); i++)
        is_found = investigate(c, earlier.items[i], seen);
    prog_list_clear(&earlier);
}

static bool is_own_boot_report(const comparer *c, side which, const char *title)
{
    return boot_notes_have(machine_boot_notes(c->p.sides[which].m), title) &&
           !boot_notes_have(&c->p.sides[!which].boots, title);
}

static void compare_boot_report(comparer *c, side which, const char *title)
{
    bool holds = is_own_boot_report(c, which, title) && !pair_ignores(&c->p, title, NULL);
    for (unsigned boot = 0; boot < QUICK_RUNS && holds; boot++) {
        pair_reboot(&c->p);
        holds = pair_run(&c->p, 1u << BASE | 1u << PATCHED, c->idle, TRACE_NOTHING) &&
                is_own_boot_report(c, which, title);
    }
    if (holds)
        announce(c, &(change){{DIFFERS_IN_FINDING, .values = {which == BASE, which == PATCHED}},
                              prog_clone(c->idle),
                              xprintf("while booting: %s", title)});
}

void compare_boots(comparer *c)
{
    for (side which = 0; which < SIDES; which++) {
        const boot_notes *notes = &c->p.sides[which].boots;
        for (size_t i = 0; i < notes->count && c->p.status == PFZ_OK; i++)
            compare_boot_report(c, which, notes->reports[i].title);
    }
}
