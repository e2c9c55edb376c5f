/* Two guests that run the same programs side by side. */
#ifndef PFZ_COMPARE_PAIR_H
#define PFZ_COMPARE_PAIR_H

#include "kernel/compare/difference.h"
#include "kernel/triage/trial.h"

/* Start from {0}, open the replayers and findings, and set `gcov_folder` if it is wanted. */
typedef struct pair {
    replayer sides[SIDES];
    findings seen[SIDES]; /* every crash and failed check */
    ignored_list ignored;
    outcome results[SIDES];
    const char *gcov_folder; /* gets the patched kernel's counters, as a campaign's folder does */
    uint64_t boots, gcov_due_at;
    unsigned losses;
    pfz_status status; /* after a failure or an interruption, nothing runs any more */
    pfz_error error;
} pair;

/* Runs it on the sides in the mask, and fills in their results. False if the status is bad. */
bool pair_run(pair *p, unsigned mask, const prog *program, trace_kind trace);
/* The same on both sides, compared. */
difference pair_compare(pair *p, const prog *program, trace_kind trace);
/* Whether both kernels answered the last program. */
bool pair_has_answered(const pair *p);
/* Gives that kernel time to report what the last program set off, which replaces its result. */
void pair_settle(pair *p, side which);
/* The next program gets both guests as they were after their boots. */
void pair_reset(pair *p);
/* It gets new boots, which no snapshot stands for. */
void pair_reboot(pair *p);
void pair_save_gcov(pair *p);
bool pair_has_seen(const pair *p, side which, const char *title, const known_bug *known);
bool pair_ignores(const pair *p, const char *title, const known_bug *known);
void pair_close(pair *p);

#endif
