/* What a campaign is asked to do, and what it tells of its progress. */
#ifndef PFZ_CAMPAIGN_OPTIONS_H
#define PFZ_CAMPAIGN_OPTIONS_H

#include "common/os/verdict.h"
#include "kernel/campaign/guide.h"
#include "kernel/patch/patch.h"
#include "kernel/triage/findings.h"

/* A campaign at one moment. */
typedef struct progress {
    const stats *totals;
    const findings *found, *ignored;
    const run_account *account;
    const target *kernel; /* NULL until the first boot */
    guide_sizes sizes;
    accel accel;
    uint64_t run_ms;                     /* since this run began to fuzz */
    uint64_t run_programs, run_in_focus; /* of this run */
    bool is_final;
} progress;

typedef struct campaign_options {
    machine_options machine;
    const char *folder;
    const char *corpus;   /* NULL for FOLDER/corpus */
    const char *seeds;    /* a folder of programs to add to it; may be NULL */
    const char *focus;    /* may be NULL */
    const patch *changes; /* it dwells on them and saves counters, where it can; may be NULL */
    uint64_t seconds;     /* 0 for no end */
    uint64_t seed;
    uint64_t jobs;
    gen_mode mode;
    guidance guidance;
    bool gcov;
    bool no_schedules;
    bool no_minimize;
    bool first;          /* stop fuzzing at the first finding, and end once that is minimized */
    const char *vmlinux; /* may be NULL */
    launcher *healthy;   /* as in triage_options */
    bool journal_to_stdout;

    /* Never called from two threads at once. Messages may hold any text. */
    void (*on_message)(void *context, const char *message);
    void (*on_progress)(void *context, const progress *now);
    void *context;
} campaign_options;

#endif
