#include "kernel/campaign/prune.h"

#include "common/os/alloc.h"
#include "common/prog/corpus.h"
#include "lib/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RUNS = 2
};

static bool is_judged(const outcome *run)
{
    return run->kind == OUTCOME_DONE && !run->wrong->count && !outcome_cut_short(run) &&
           !outcome_lacks_events(run, true) && !outcome_was_refused(run);
}

static void intersect(feature_list *list, const feature_list *other)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (features_contain(other, list->items[i]))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

pfz_status prune_measure(replayer *r, prune_candidate *candidate, outcome *last, pfz_error *error)
{
    for (unsigned run = 0; run < RUNS && !candidate->keep; run++) {
        job how = {.trace = TRACE_EDGES, .audit = true};
        if (replayer_run(r, candidate->program, how, last, error) != PFZ_OK)
            return PFZ_ERR_IO;
        candidate->keep = !is_judged(last);
        if (candidate->keep)
            break;
        feature_list seen = features_of(machine_target(r->m), last->job, last->answer);
        if (run)
            intersect(&seen, &candidate->features);
        free(candidate->features.items);
        candidate->features = seen;
    }
    return PFZ_OK;
}

void prune_keep_linked(const char *folder, const name_list *names, prune_candidate *candidates)
{
    struct stat *files = xcalloc(names->count + 1, sizeof *files);
    bool *is_link = xcalloc(names->count + 1, sizeof *is_link);
    for (size_t i = 0; i < names->count; i++) {
        char *path = xprintf("%s/%s", folder, names->names[i]);
        is_link[i] = lstat(path, &files[i]) == 0 && S_ISLNK(files[i].st_mode);
        stat(path, &files[i]);
        free(path);
    }
    for (size_t link = 0; link < names->count; link++) {
        for (size_t i = 0; is_link[link] && i < names->count; i++)
            candidates[i].keep |=
                files[i].st_dev == files[link].st_dev && files[i].st_ino == files[link].st_ino;
    }
    free(is_link);
    free(files);
}

/* Forgets the features that are shown already, and gives what the rest are worth per operation. */
static double worth(prune_candidate *candidate, feature_table *shown)
{
    feature_list *list = &candidate->features;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const feature_state *state = feature_table_get(shown, list->items[i]);
        if (!state || !state->claimed)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return (double)kept / (double)candidate->program->count;
}

void prune_choose(prune_candidate *candidates, size_t count)
{
    feature_table shown = {0};
    for (;;) {
        prune_candidate *best = NULL;
        double most = 0;
        for (size_t i = 0; i < count; i++) {
            prune_candidate *rival = &candidates[i];
            /* A program's worth only falls, so most need no second look. */
            if (rival->keep ||
                (double)rival->features.count <= most * (double)rival->program->count)
                continue;
            double value = worth(rival, &shown);
            best = value > most ? rival : best;
            most = PFZ_MAX(most, value);
        }
        if (!best)
            break;
        best->keep = true;
        for (size_t i = 0; i < best->features.count; i++) {
            feature_state *state = feature_table_get(&shown, best->features.items[i]);
            if (state)
                state->claimed = true;
        }
    }
    feature_table_clear(&shown);
}

pfz_status prune_set_aside(const char *folder, const char *name, pfz_error *error)
{
    char *aside = xprintf("%s/" CORPUS_PRUNED, folder);
    char *from = xprintf("%s/%s", folder, name);
    char *to = xprintf("%s/%s", aside, name);
    pfz_status status = folder_create(aside, error);
    /* A name that people gave may be there already, for another program. */
    for (unsigned copy = 2; status == PFZ_OK && access(to, F_OK) == 0; copy++) {
        free(to);
        to = xprintf("%s/%u-%s", aside, copy, name);
    }
    if (status == PFZ_OK && rename(from, to) != 0 && errno != ENOENT)
        status = pfz_fail_errno(error, "cannot move %s to %s", from, aside);
    free(aside);
    free(from);
    free(to);
    return status;
}
