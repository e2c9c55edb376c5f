/* What the threads of a running campaign share. */
#ifndef PFZ_CAMPAIGN_STATE_H
#define PFZ_CAMPAIGN_STATE_H

#include "kernel/campaign/holdback.h"
#include "kernel/campaign/journal.h"
#include "kernel/campaign/options.h"
#include "kernel/campaign/racer.h"
#include "perfuzz/common.h"

#include <pthread.h>

typedef struct campaign {
    const campaign_options *options;
    launcher *from;
    char *corpus_folder;
    _Atomic bool stopping;
    _Atomic bool ending; /* the minimizer must stop too */
    _Atomic bool ready;  /* the target is known, and the guide exists */

    pthread_mutex_t lock; /* guards all that follows */
    target *kernel;
    bool saves_gcov;
    generator gen;
    store saved;
    guide *guide;
    racer racer;
    stats totals;
    findings found, ignored;
    holdback held;
    bool is_minimizing; /* the minimizer has work, or has not looked since some came */
    journal journal;
    uint64_t started_at, earlier_ms;
    uint64_t earlier_programs, earlier_stuck, earlier_in_focus;
    run_account *account;
    pfz_status failure;
} campaign;

/* These need the lock. */
void campaign_say(campaign *c, const char *format, ...) PFZ_PRINTF(2, 3);
/* Ends the run because of the error. */
void campaign_fail(campaign *c, const pfz_error *error);

/* A thread's function. The first also learns the target; start the others once it is `ready`. */
void *worker_main(void *shared);
/* Another's, which takes each pending finding to a reproducer in a guest of its own. */
void *minimizer_main(void *shared);

/* With the lock: lets a finding that keeps costing reboots be held back, once it is clear how. */
void campaign_note_if_costly(campaign *c, const findings *list, const finding *found);

/* Creates and locks the folder, or gives -1. It refuses one where a run would replace what no
 * campaign has written. */
int campaign_claim_folder(const char *folder, pfz_error *error);

#endif
