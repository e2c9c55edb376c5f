/* Gathers the findings of several campaigns, one folder for each title. */
#ifndef PFZ_CAMPAIGN_MERGE_H
#define PFZ_CAMPAIGN_MERGE_H

#include "common/os/folder.h"
#include "kernel/campaign/stats.h"
#include "kernel/triage/findings.h"

typedef struct merger {
    const char *folder;
    int lock;
    findings merged;
    name_list *campaigns; /* for each of `merged`: those that have it, in this merge */
    name_list added;      /* the campaigns' real paths */
    uint64_t programs, opens, opens_ok, boots;
} merger;

/* Creates and locks the folder, which may hold an earlier merge, but no campaign. */
pfz_status merger_open(merger *m, const char *folder, pfz_error *error);
/* Changes nothing in the campaign. It takes what it can read, and gives the first error. */
pfz_status merger_add(merger *m, const char *campaign, pfz_error *error);
/* Writes the counts and summary.json. */
pfz_status merger_save(merger *m, pfz_error *error);
void merger_close(merger *m);

#endif
