/* From a difference that was seen once to one that is minimal and stable. */
#include "compare/comparer.h"
#include "os/alloc.h"
#include "os/clock.h"
#include "prog/corpus.h"
#include "repro/shrink.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUICK_RUNS = 2,
    STABLE_RUNS = 10,
    /* Kernels that hit equally often pass this less than once in 10,000 times, at any rate. */
    FINDING_HITS = 4,
    FINDING_RUNS = 12,
    INNOCENT_RUNS = 60,
    EARLIER_SUSPECTS = 3,
    SHRINKING_GRACE_MS = 30000,
    CONFIRM_AFTER_MS = 30000, /* so that several share the two boots */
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
        return c->p.status == PFZ_OK && outcome_has_finding(&c->p.results[owner], wanted->finding);
    }
    difference seen = pair_compare(&c->p, program, TRACE_NOTHING);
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

static bool often_shows(comparer *c, const prog *program, difference *wanted, unsigned hits,
                        unsigned runs)
{
    for (; hits && hits <= runs; runs--)
        hits -= shows(c, program, wanted);
    return hits == 0;
}

/* A finding may be flaky, and an answer may not. */
static bool shows_again(comparer *c, const prog *program, difference *wanted)
{
    return wanted->kind == DIFFERS_IN_FINDING ? often_shows(c, program, wanted, 1, QUICK_RUNS)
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

static bool other_side_is_innocent(comparer *c, const prog *program, const difference *found)
{
    side other = !owner_of(found);
    for (unsigned run = 1; run <= INNOCENT_RUNS; run++) {
        if (pair_run(&c->p, 1u << other, program, TRACE_NOTHING) && run == INNOCENT_RUNS)
            pair_settle(&c->p, other);
        if (c->p.status != PFZ_OK || c->p.results[other].kind != OUTCOME_DONE ||
            pair_has_seen(&c->p, other, found->finding))
            return false;
    }
    return true;
}

static bool is_stable(comparer *c, const prog *program, difference *found)
{
    if (found->kind != DIFFERS_IN_FINDING)
        return always_shows(c, program, found, STABLE_RUNS);
    return often_shows(c, program, found, FINDING_HITS, FINDING_RUNS) &&
           other_side_is_innocent(c, program, found);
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
    if (seen->kind == SAME ||
        (seen->kind == DIFFERS_IN_FINDING && pair_has_seen(&c->p, !owner_of(seen), seen->finding)))
        return false;
    return !any_explains(c->result->changes, c->result->count, seen, program) &&
           !any_explains(c->pending, c->pending_count, seen, program) &&
           !any_explains(c->variants, c->variant_count, seen, program);
}

bool comparison_has_title(const comparison *result, const char *title)
{
    for (size_t i = 0; i < result->count; i++) {
        if (strcmp(result->changes[i].title, title) == 0)
            return true;
    }
    return false;
}

static bool is_announced(const comparison *result, const change *found)
{
    return comparison_has_title(result, found->title) ||
           any_explains(result->changes, result->count, &found->what, found->program);
}

void change_clear(change *item)
{
    prog_free(item->program);
    free(item->title);
    free(item->path);
}

static void announce(comparer *c, change *found)
{
    char *folder = xprintf("%s/%s/differences", c->options->folder, c->run);
    corpus_name name = {{0}};
    found->seconds = (clock_now_ms() - c->started_at) / 1000;
    c->options->on_message("%s: %s", difference_class(&found->what), found->title);
    if ((c->p.status = folder_create(folder, &c->p.error)) == PFZ_OK)
        c->p.status = corpus_save(folder, found->program, &name, NULL, &c->p.error);
    found->path = xprintf("%s/differences/%s", c->run, name.text);
    *XPUSH(c->result->changes, c->result->count) = *found;
    free(folder);
}

/* One kernel may differ only through what earlier programs have left in it. */
void confirm_pending(comparer *c)
{
    if (c->pending_count)
        pair_reset(&c->p);
    for (change *each = c->pending; each && each < c->pending + c->pending_count; each++) {
        if (is_announced(c->result, each))
            *XPUSH(c->variants, c->variant_count) = *each;
        else if (is_stable(c, each->program, &each->what))
            announce(c, each);
        else
            change_clear(each);
    }
    c->result->is_cut_short |= c->pending_count && c->p.status != PFZ_OK;
    free(c->pending);
    c->pending = NULL;
    c->pending_count = 0;
}

/* False if the program does not show it again. */
static bool investigate(comparer *c, const prog *program, difference seen)
{
    bool repeats = shows_again(c, program, &seen) &&
                   (seen.kind != DIFFERS_IN_FINDING || other_side_is_innocent(c, program, &seen));
    c->result->is_cut_short |= c->p.status != PFZ_OK;
    if (!repeats)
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

/* NULL unless just that kernel reported something while it booted. */
static const char *own_boot_report(const comparer *c, side which)
{
    return machine_boot_report(c->p.sides[!which].m) ? NULL
                                                     : machine_boot_report(c->p.sides[which].m);
}

void compare_boots(comparer *c)
{
    for (side which = 0; which < SIDES && c->p.status == PFZ_OK; which++) {
        if (!own_boot_report(c, which))
            continue;
        change found = {{DIFFERS_IN_FINDING, .values = {which == BASE, which == PATCHED}},
                        prog_clone(c->idle),
                        xprintf("while booting: %s", own_boot_report(c, which))};
        bool holds = true;
        for (unsigned boot = 0; boot < QUICK_RUNS && holds; boot++) {
            pair_reset(&c->p);
            holds = pair_run(&c->p, 1u << BASE | 1u << PATCHED, found.program, TRACE_NOTHING) &&
                    own_boot_report(c, which);
        }
        if (holds)
            announce(c, &found);
        else
            change_clear(&found);
    }
}
