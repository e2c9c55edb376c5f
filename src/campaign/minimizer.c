/* Minimizes a campaign's findings while it goes on. */
#include "campaign/state.h"
#include "os/alloc.h"
#include "os/clock.h"
#include "os/signals.h"
#include "repro/triage.h"

#include <stdlib.h>

enum {
    IDLE_US = 50000,
    FREQUENT_HITS = 3
};

/* Only a crash or a leak costs a reboot. */
static bool is_costly(const finding *found)
{
    return found->count >= FREQUENT_HITS &&
           (!title_is_of_check(found->title) || title_is_of_leak(found->title));
}

void campaign_avoid_if_frequent(campaign *c, const findings *list, const finding *found)
{
    if (!is_costly(found) || found->repro.state != REPRO_MINIMIZED ||
        guide_avoids(c->guide, found->title))
        return;
    char *folder = xprintf("%s/%s", list->folder, found->name);
    prog_list minimal = {0};
    if (finding_load_minimal(folder, &minimal, NULL) == PFZ_OK && minimal.count)
        guide_avoid(c->guide, found->title, minimal.items[--minimal.count]);
    prog_list_clear(&minimal);
    free(folder);
}

/* The most frequent first, since fuzzing gains most from that. An ignored one only for that gain.
 */
static bool choose(campaign *c, findings **list, size_t *index)
{
    uint64_t most = 0;
    findings *lists[] = {&c->found, &c->ignored};
    for (size_t kind = 0; kind < PFZ_COUNT(lists); kind++) {
        for (size_t i = 0; i < lists[kind]->count; i++) {
            const finding *found = &lists[kind]->items[i];
            bool is_wanted = lists[kind] == &c->found || (is_costly(found) && !c->stopping);
            uint64_t rank = is_costly(found) ? found->count : 1;
            if (found->repro.state == REPRO_PENDING && is_wanted && rank > most) {
                most = rank;
                *list = lists[kind];
                *index = i;
            }
        }
    }
    return most != 0;
}

/* Without the lock. */
static pfz_status minimize(campaign *c, const char *folder, repro_facts *facts, pfz_error *error)
{
    case_list cases = {0};
    replayer r;
    replayer_adopt(&r, launcher_clone(c->from));
    r.from->options.cancel = &c->ending;
    pfz_status status = cases_add(&cases, folder, error);
    /* A report can come while no program has run. */
    *facts = (repro_facts){REPRO_FAILED};
    if (status == PFZ_OK && cases.items->programs.count) {
        triage_options options = {
            case_conditions(cases.items, r.from->options, (chosen_options){0}),
            c->options->vmlinux};
        status = triage_run(&r, &options, cases.items, error);
        *facts = cases.items->found.repro;
    }
    replayer_close(&r);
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
    if (status == PFZ_OK) {
        found->repro = facts;
        status = finding_save(folder, found, &error);
        campaign_avoid_if_frequent(c, list, found);
        repro_facts_print(&facts, &result);
    }
    if (status == PFZ_OK && list == &c->found)
        campaign_say(c, "%s: %s", found->title, pfz_buf_string(&result));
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
        c->is_minimizing = working && c->ready && choose(c, &list, &index);
        if (c->is_minimizing)
            working = take_one(c, list, index);
        pthread_mutex_unlock(&c->lock);
    }
    return NULL;
}
