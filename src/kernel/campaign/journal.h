/* Records each program before it runs, for a kernel whose crash takes perfuzz with it. */
#ifndef PFZ_CAMPAIGN_JOURNAL_H
#define PFZ_CAMPAIGN_JOURNAL_H

#include "kernel/vm/machine.h"

typedef struct journal {
    char *folder; /* NULL for standard output */
    int folder_fd;
    bool owns_folder; /* false for one that the user has made */
    uint64_t written[MACHINE_HISTORY];
    size_t count;
} journal;

/*
 * Opens CAMPAIGN/journal. The programs left by a run that did not end cleanly are moved aside, and
 * `*interrupted` gets their new folder, to be freed.
 */
pfz_status journal_open(journal *log, const char *campaign, char **interrupted, pfz_error *error);
/* Returns once the program is on the disk itself, or has been written to standard output. */
pfz_status journal_add(journal *log, const job *work, pfz_error *error);
/* Removes the journal, since the machine has survived all of it. */
void journal_close(journal *log);

#endif
