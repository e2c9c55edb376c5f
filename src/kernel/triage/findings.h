/* The findings of a campaign: a folder for each title, with what its first and latest hits left. */
#ifndef PFZ_TRIAGE_FINDINGS_H
#define PFZ_TRIAGE_FINDINGS_H

#include "kernel/triage/finding_file.h"
#include "kernel/vm/machine.h"

/* A crash, a loss or a violation, while the machine still has what led to it. */
typedef struct sighting {
    const machine *m;
    const launcher *from;
    symptom what;
    const job *running;    /* may be NULL */
    const char *vmlinux;   /* may be NULL */
    uint64_t seconds;      /* into the campaign */
    const report *at_boot; /* NULL but for a report from the boot */
} sighting;

typedef struct findings {
    char *folder;
    finding *items;
    size_t count;
} findings;

/* Opens CAMPAIGN/KIND, which is made when the first is added. On failure it lists all that it could
 * read. */
pfz_status findings_open(findings *list, const char *campaign, const char *kind, pfz_error *error);
void findings_close(findings *list);
/* NULL if there is none. A known bug's finding is apart from others with its title. */
finding *findings_find(const findings *list, const char *title, const known_bug *known);
/* Moves one to the other list, unless that has its title already. */
pfz_status findings_move(findings *from, size_t index, findings *to, pfz_error *error);
/* Counts and saves it. NULL when that fails. The result is good until the next call. */
finding *findings_add(findings *list, const sighting *seen, pfz_error *error);

/* Saves what led to a loss or to a stuck program as CAMPAIGN/SERIES/NUMBER, like a finding. */
pfz_status mishap_save(const char *campaign, const char *series, uint64_t number,
                       const sighting *seen, pfz_error *error);

#endif
