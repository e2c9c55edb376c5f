/* Chooses few and short programs that between them show all that a corpus does. */
#ifndef PFZ_CAMPAIGN_PRUNE_H
#define PFZ_CAMPAIGN_PRUNE_H

#include "common/os/folder.h"
#include "kernel/campaign/features.h"
#include "kernel/triage/trial.h"

typedef struct prune_candidate {
    prog *program;
    feature_list features; /* what it showed on every run */
    bool keep;
} prune_candidate;

/*
 * Runs the program and fills in its features. One that has a finding, gets stuck or lacks something
 * is marked to be kept. `last` is what its last run came to.
 */
pfz_status prune_measure(replayer *r, prune_candidate *candidate, outcome *last, pfz_error *error);
/* Marks the folder's symbolic links and what they point at, since moving either breaks the link. */
void prune_keep_linked(const char *folder, const name_list *names, prune_candidate *candidates);
/* Marks those to keep. */
void prune_choose(prune_candidate *candidates, size_t count);
/* Moves a program's file to the corpus's CORPUS_PRUNED folder. */
pfz_status prune_set_aside(const char *folder, const char *name, pfz_error *error);

#endif
