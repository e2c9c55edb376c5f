/* Runs programs to see whether they bring about one particular finding. */
#ifndef PFZ_REPRO_TRIAL_H
#define PFZ_REPRO_TRIAL_H

#include "repro/replay.h"

typedef enum trial_result {
    TRIAL_MISS,
    TRIAL_HIT,
    TRIAL_VOID /* the run ended some other way: another crash, a lost executor, a failure */
} trial_result;

typedef struct trial {
    replayer *r;
    char title[REPORT_TITLE_SIZE]; /* what counts as a hit; if empty, the first finding sets it */
    bool audit;                    /* look for leaks after each program */
    /* May be NULL. */
    void (*on_answer)(void *context, const outcome *answered, bool is_last);
    void *context;

    char other[REPORT_TITLE_SIZE]; /* the latest finding with another title, or cause of a loss */
    pfz_status status;             /* after a failure to boot or an interruption, all is void */
    pfz_error error;
    uint64_t judged; /* runs that were not void */

    /* Of the latest hit. */
    size_t hit_at;   /* the program */
    bool was_late;   /* it came after the last program had ended */
    violation wrong; /* if the title is an ABI check's */
    pfz_buf trace;   /* else the kernel's report, made printable */
} trial;

void trial_start(trial *t, replayer *r, const char *title);
void trial_clear(trial *t);

/* Afterwards it waits `settle_ms` for a late report. */
trial_result trial_run(trial *t, const prog_list *programs, uint64_t settle_ms);
/* For a static executable, which exits 1 when it sees the ABI violation. */
trial_result trial_run_binary(trial *t, pfz_span binary, const prog *made_from, uint64_t settle_ms);

/* How many runs make a miss unlikely, 1 in 20 or less, at this rate. */
uint64_t runs_to_be_sure(uint64_t hits, uint64_t runs);

#endif
