/*
 * Spends a share of a campaign on races. Two operations run in turn first, which shows the places
 * that each goes through. They then run again, with the first held at one place after another.
 * Pairs of places that have not been tried come first. It is not safe for threads.
 */
#ifndef PFZ_CAMPAIGN_RACER_H
#define PFZ_CAMPAIGN_RACER_H

#include "kernel/campaign/features.h"
#include "kernel/campaign/stats.h"

typedef struct racer {
    const generator *gen;
    stats *totals;
    pfz_rng rng;
    bool cannot_hold; /* as the kernel has shown */
    feature_table tried;
    prog_list waiting;
} racer;

/* `guest_ms` is the time of all guests in all runs of the campaign. */
racer racer_start(const generator *gen, stats *totals, uint64_t seed, uint64_t guest_ms);
/* How many races a guest should run now, in a row, since their probes are slow to set. */
unsigned racer_stretch(const racer *r, uint64_t guest_ms);
/* With no sequence number yet. Its trace is TRACE_PLACES. */
job racer_next(racer *r);
void racer_learn(racer *r, const job *work, const queue_answer *answer);
void racer_clear(racer *r);

#endif
