/* Minimizes a campaign's findings while it goes on. */
#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "kernel/campaign/state.h"
#include "kernel/triage/triage.h"

#include <stdlib.h>

enum {
    IDLE_US = 50000,
    FREQUENT_HITS = 2
};

/* Only a crash or a leak can cost a reboot each time. */
static bool is_costly(const finding *found)
{
    return found->count >= FREQUENT_HITS && !found->at_boot &&
           (!title_is_of_check(found->title) ||
            (title_is_of_leak(found->title) && !finding_bug(found)));
}

void campaign_note_if_costly(campaign *c, const findings *list, const finding *found)
{
    const known_bug *known = finding_bug(found);
    if (!is_costly(found) || holdback_has(&c->held, found->name))
        return;
    char *folder = xprintf("%s/%s", list->folder, found->name);
    prog_list minimal = {0};
    if (known && known->trigger)
        holdback_add(&c->held, found->name, known, NULL);
    else if (found->repro.state == REPRO_MINIMIZED &&
             finding_load_minimal(folder, &minimal, NULL) == PFZ_OK && minimal.count)
        holdback_add(&c->held, found->name, NULL, minimal.items[--minimal.count]);
    prog_list_clear(&minimal);
    free(folder);
}

/*
 * One that is tried again comes last, and a known bug after what is new. Otherwise the most
 * frequent is first, since fuzzing gains most from that.
 */
static bool goes_before(const finding *a, const finding *b)
{
    if (a->failed_attempts != b->failed_attempts)
        return a->failed_attempts < b->failed_attempts;
    if (!finding_bug(a) != !finding_bug(b))
        return !finding_bug(a);
    return (is_costly(a) ? a->count : 0) > (is_costly(b) ? b->count : 0);
}

/* An ignored one is minimized only so that it can be held back. */
static bool choose(campaign *c, findings **list, size_t *index)
{
    const finding *best = NULL;
    findings *lists[] = {&c->found, &c->ignored};
    for (size_t kind = 0; kind < PFZ_COUNT(lists); kind++) {
        for (size_t i = 0; i < lists[kind]->count; i++) {
            const finding *found = &lists[kind]->items[i];
            bool is_wanted = lists[kind] == &c->found || (is_costly(found) && !c->stopping &&
                                                          !holdback_has(&c->held, found->name));
            if (found->repro.state == REPRO_PENDING && is_wanted &&
                (!best || goes_before(found, best))) {
                best = found;
                *list = lists[kind];
                *index = i;
            }
        }
    }
    return best != NULL;
}

static triage_options open_guest(campaign *c, const replay_case *item, replayer *r)
{
    replayer_adopt(r, launcher_clone(c->from));
    r->from->options.cancel = &c->ending;
    return (triage_options){case_conditions(item, r->from->options, (chosen_options){0}),
                            c->options->vmlinux, c->options->healthy};
}

/* Learns another trigger of a frequent finding, from a program that holds none of those known. */
static bool take_escaped(campaign *c, const findings *list)
{
    prog *program = NULL;
    size_t index = list->count;
    while (!c->stopping && !program && index > 0)
        program = holdback_take_escaped(&c->held, list->items[--index].name);
    if (!program)
        return false;
    case_list cases = {0};
    char *folder = xprintf("%s/%s", list->folder, list->items[index].name);
    if (cases_add(&cases, folder, NULL) == PFZ_OK) {
        replayer r;
        triage_options options = open_guest(c, cases.items, &r);
        prog_list *programs = &cases.items->programs;
        prog_list_clear(programs);
        *XPUSH(programs->items, programs->count) = prog_clone(program);
        pthread_mutex_unlock(&c->lock);
        bool is_shrunk = triage_shrink(&r, &options, cases.items);
        replayer_close(&r);
        pthread_mutex_lock(&c->lock);
        if (is_shrunk)
            holdback_add(&c->held, list->items[index].name, NULL,
                         programs->items[--programs->count]);
    }
    cases_clear(&cases);
    prog_free(program);
    free(folder);
    return true;
}

/* Without the lock. */
static pfz_status minimize(campaign *c, const char *folder, repro_facts *facts, pfz_error *error)
{
    case_list cases = {0};
    pfz_status status = cases_add(&cases, folder, error);
    /* A report can come while no program has run. */
    *facts = (repro_facts){REPRO_FAILED};
    if (status == PFZ_OK && cases.items->programs.count) {
        replayer r;
        triage_options options = open_guest(c, cases.items, &r);
        status = triage_run(&r, &options, cases.items, error);
        *facts = cases.items->found.repro;
        replayer_close(&r);
    }
    cases_clear(&cases);
    return status;
}

static bool take_one(campaign *c, findings *list, size_t index)
{
    pfz_error error;
    repro_facts facts;
    pfz_buf result = {0};
    char *folder = xprintf("%s/%s", list->folder, list->items[index].name);
    pthread_mutex_unlock(&c->lock);
    pfz_status status = minimize(c, folder, &facts, &error);
    pthread_mutex_lock(&c->lock);
    finding *found = &list->items[index];
    if (status == PFZ_ERR_UNSUPPORTED) {
        campaign_say(c, "%s", error.message);
        facts.state = REPRO_FAILED;
    } else if (status == PFZ_OK) {
        repro_facts_print(&facts, &result);
    }
    if (status == PFZ_OK || status == PFZ_ERR_UNSUPPORTED) {
        found->repro = facts;
        found->failed_attempts += facts.state == REPRO_FAILED;
        status = finding_save(folder, found, &error);
        campaign_note_if_costly(c, list, found);
    }
    if (status == PFZ_OK && list == &c->found && result.size)
        campaign_say(c, "%s%s: %s", found->title, known_mark(finding_bug(found)).text, result.data);
    else if (status != PFZ_OK && !c->ending && !signals_stop_requested())
        campaign_say(c, "no more minimizing in this run: %s", error.message);
    pfz_buf_free(&result);
    free(folder);
    return status == PFZ_OK;
}

void *minimizer_main(void *shared)
{
    campaign *c = shared;
    for (bool working = true; !c->ending; clock_sleep_us(IDLE_US)) {
        findings *list;
        size_t index;
        pthread_mutex_lock(&c->lock);
        while (working && (take_escaped(c, &c->found) || take_escaped(c, &c->ignored)))
            continue;
        c->is_minimizing = working && c->ready && choose(c, &list, &index);
        if (c->is_minimizing)
            working = take_one(c, list, index);
        pthread_mutex_unlock(&c->lock);
    }
    return NULL;
}
