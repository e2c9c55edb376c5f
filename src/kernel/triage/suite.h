/* Replays many cases, on several guests at once, and gives their results in order. */
#ifndef PFZ_TRIAGE_SUITE_H
#define PFZ_TRIAGE_SUITE_H

#include "kernel/triage/trial.h"

/* What the runs of one case came to. */
typedef struct case_result {
    size_t number; /* from 1 */
    const replay_case *item;
    trial t;
    uint64_t runs, hits, stuck, opens, opened;
    const char *untested; /* why it could not be tested, or NULL */
    bool is_skipped;      /* for something that this kernel lacks, and no failure */
    pfz_buf missing;      /* the first thing that an operation lacked */
    pfz_buf reason;       /* holds `untested` of a C file */
    uint64_t milliseconds;
    pfz_buf answers; /* what print_answer wrote */
    ignored_list ignored;
} case_result;

typedef struct suite_options {
    machine_options machine;
    chosen_options chosen;
    uint64_t runs;                                               /* 0 leaves it to each case */
    uint64_t seconds;                                            /* that a C file may run */
    const char *vmlinux;                                         /* may be NULL */
    uint64_t jobs;                                               /* the most guests */
    void (*print_answer)(const outcome *answered, pfz_buf *out); /* may be NULL */
    /* Never called from two threads at once. False ends the run. */
    bool (*on_result)(void *context, const case_result *result);
    void *context;
} suite_options;

/* foreign.c: compiles the result's C file, runs it and judges how it ends. */
void replay_c_file(const suite_options *options, case_result *result);

/* The replayer gets the notes of every guest's boots. True if idle events were held. */
bool suite_run(replayer *r, const suite_options *options, const case_list *cases);

#endif
