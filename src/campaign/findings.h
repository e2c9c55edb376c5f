/* The findings of a campaign: a folder for each title, with what its first and latest hits left. */
#ifndef PFZ_CAMPAIGN_FINDINGS_H
#define PFZ_CAMPAIGN_FINDINGS_H

#include "runner/machine.h"

#define FINDING_FILE "finding.txt"
#define FINDING_PROGRAMS "programs"

typedef struct finding {
    char *title;
    char *name; /* of its folder */
    uint64_t count;
    char *kernel; /* its release */
    char *append;
    uint64_t program; /* the sequence number of the one then running, or 0 */
    uint64_t uid;
    int64_t paranoid;
    uint64_t cpus, memory_mb; /* of the guest; 0 if there was none */
} finding;

typedef struct findings {
    char *folder;
    finding *items;
    size_t count;
} findings;

pfz_status finding_load(const char *folder, finding *found, pfz_error *error);
void finding_clear(finding *found);

/* Opens CAMPAIGN/findings, creating it if need be. */
pfz_status findings_open(findings *list, const char *campaign, pfz_error *error);
void findings_close(findings *list);

/* Saves what led to the campaign's Nth loss of an executor as CAMPAIGN/lost/N, like a finding. */
pfz_status loss_save(const char *campaign, uint64_t number, const machine *m, const outcome *loss,
                     const machine_options *options, const char *release, pfz_error *error);

/* Counts and saves the machine's crash. NULL when that fails. */
const finding *findings_add(findings *list, const machine *m, const outcome *crash,
                            const machine_options *options, const char *release, pfz_error *error);

#endif
