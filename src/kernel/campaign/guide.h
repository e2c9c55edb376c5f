/*
 * Decides what runs next, and learns from the answers. A program that shows a new feature is run
 * again to confirm it, shrunk, saved, and from then on mutated. It is not safe for threads.
 */
#ifndef PFZ_CAMPAIGN_GUIDE_H
#define PFZ_CAMPAIGN_GUIDE_H

#include "kernel/campaign/stats.h"
#include "kernel/campaign/store.h"
#include "kernel/vm/machine.h"

typedef struct guide guide;

typedef struct guide_sizes {
    size_t programs, edges, observations;
} guide_sizes;

/* Each replays the corpus first. */
typedef enum guidance {
    GUIDANCE_KEEPS, /* it generates, and keeps a corpus in a small share of its time */
    GUIDANCE_NONE,
    GUIDANCE_MUTATES
} guidance;

guide *guide_new(const generator *gen, uint64_t seed, guidance how, store *saved, stats *totals);
void guide_free(guide *g);

/* Queues the programs in the corpus folder that it has not seen. It stops at a malformed one. */
pfz_status guide_import(guide *g, pfz_error *error);
/* With no sequence number yet. One with no owner is new, and the caller may change it. */
job guide_next(guide *g);
/* `answer` is NULL for a job that got none. Fails when a program cannot be saved. */
pfz_status guide_learn(guide *g, const job *work, const queue_answer *answer, pfz_error *error);
/* Saves the programs that are confirmed but not fully shrunk. */
pfz_status guide_flush(guide *g, pfz_error *error);

guide_sizes guide_get_sizes(const guide *g);

#endif
