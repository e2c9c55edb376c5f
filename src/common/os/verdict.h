/* Decides what a run may claim. Every command that tests gets its exit code here. */
#ifndef PFZ_OS_VERDICT_H
#define PFZ_OS_VERDICT_H

#include "lib/base/util.h"

/* Each is its exit code, as `git bisect run` reads them. */
typedef enum verdict {
    VERDICT_PASS = 0,
    VERDICT_FINDING = 1,
    VERDICT_UNTESTED = 125
} verdict;

/* What a run has done of what it was asked. Start from {0}, which has tested nothing. */
typedef struct run_account {
    uint64_t tested; /* programs or inputs that ran to their end, and were judged */
    uint64_t found;  /* findings that are not ignored */
    char gap[512];   /* the first thing that was asked for and not tested, or "" */
} run_account;

void account_note_gap(run_account *account, const char *format, ...) PFZ_PRINTF(2, 3);

/* A finding stands whatever else went wrong. A pass needs something tested, and no gap. */
verdict verdict_of(const run_account *account);

#endif
