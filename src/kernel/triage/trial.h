/* Runs programs to see whether they bring about one particular finding. */
#ifndef PFZ_TRIAGE_TRIAL_H
#define PFZ_TRIAGE_TRIAL_H

#include "kernel/triage/replay.h"

typedef enum trial_result {
    TRIAL_MISS,
    TRIAL_HIT,
    TRIAL_VOID /* the run ended some other way: another crash, a lost executor, a failure */
} trial_result;

/* A finding that the user has asked to ignore, and how often it came. */
typedef struct ignored_finding {
    char title[REPORT_TITLE_SIZE];
    const known_bug *known;
    uint64_t count;
} ignored_finding;

/* Start from {0}, and free `items`. */
typedef struct ignored_list {
    ignored_finding *items;
    size_t count;
} ignored_list;

/* Counts it if the list of the options has it. */
bool ignored_note(ignored_list *list, const machine_options *options, const symptom *seen);

typedef struct trial {
    replayer *r;
    char title[REPORT_TITLE_SIZE]; /* what counts as a hit; if empty, the first finding sets it */
    const known_bug *known;        /* and which known bug it must be; NULL for none */
    bool takes_any_bug;            /* with that title, until the first hit */
    uint32_t found_on;             /* the finding's release, or 0 */
    bool needs_every_open;         /* see outcome_lacks_events */
    bool at_boot;                  /* it takes no program */
    bool audit;                    /* look for leaks after each program */
    bool repeats;                  /* the last one, to see which objects it leaks */
    bool idle_events;              /* as a campaign mostly does */
    ignored_list *ignored;         /* NULL if --ignore does not apply */
    /* May be NULL. */
    void (*on_answer)(void *context, const outcome *answered, bool is_last);
    void *context;

    char other[REPORT_TITLE_SIZE + sizeof(known_text)]; /* the latest finding that is no hit */
    char loss[REPORT_TITLE_SIZE];                       /* the cause of the latest loss */
    pfz_status status; /* after a failure to boot or an interruption, all is void */
    pfz_error error;
    uint64_t judged;       /* runs that were not void, and whose last program could have hit */
    const char *cut_short; /* why a last program did not get to its finding, or NULL */
    bool lacks_events;     /* a last program did */
    bool saw_other;        /* in the latest program */

    /* Of the latest executable. */
    int exit_code; /* a signal's number, negated, if that ended it */
    bool was_stopped;
    pfz_buf output;

    /* Of the latest hit. */
    size_t hit_at;   /* the program */
    bool was_late;   /* it came after the last program had ended */
    violation wrong; /* if the title is an ABI check's */
    pfz_buf trace;   /* that in words, or the kernel's report made printable */
} trial;

/* For the case's finding; for a program, or NULL, any finding will do. */
void trial_start(trial *t, replayer *r, const replay_case *item);
void trial_clear(trial *t);

/* Afterwards it waits `settle_ms` for a late report. */
trial_result trial_run(trial *t, const prog_list *programs, uint64_t settle_ms);
/* For a job with a static executable, which exits 1 when it sees the ABI violation. */
trial_result trial_run_binary(trial *t, job how, const prog *made_from, uint64_t settle_ms);

/* Why a run could not have hit, or NULL. */
const char *trial_hindrance(const trial *t);

/* How many runs make a miss unlikely, 1 in 20 or less, at this rate. */
uint64_t runs_to_be_sure(uint64_t hits, uint64_t runs);

#endif
