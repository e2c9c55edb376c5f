/* One finding on its way to a reproducer, as the steps to that share it. */
#ifndef PFZ_TRIAGE_STATE_H
#define PFZ_TRIAGE_STATE_H

#include "kernel/triage/replay.h"
#include "kernel/triage/trial.h"

enum {
    QUICK_RUNS = 3,
    SURE_RUNS = 5, /* that many hits in a row end the measuring */
    RATE_RUNS = 20,
    LATE_SETTLE_MS = 1500
};

typedef struct triage {
    const struct triage_options *options;
    replay_case *item;
    trial t;
    machine_options conditions;
    uint64_t attempts;  /* before a candidate counts as a miss */
    uint64_t missed_ms; /* spent on candidates that never hit */
    uint64_t shrinking_ends_at;
    uint64_t settle_ms;
    size_t lingering;       /* how often the program waits for RCU, if that has made it steady */
    bool is_scheduled;      /* the program has a schedule, which makes it steady */
    bool is_flaky;          /* a candidate has needed more than one run */
    bool is_guilty;         /* the programs have hit */
    bool needs_fresh_boots; /* what one run leaves in the kernel decides whether the next hits */
    bool is_refuted;        /* the C file fails on the healthy kernel too */
    bool is_narrow;         /* the C file of a race hits only with its holds */
    bool is_for_anyone;     /* the programs hit without a privilege, at paranoid 2 */
    char note[320];         /* about the C file */
} triage;

/* triage.c */

/* The number of the run that hit, or 0. */
uint64_t runs_until_hit(triage *g, const prog_list *programs, uint64_t most);
/* Starts on a fresh boot. Goes past `enough` runs only while it has too few hits to tell. */
void measure_rate(triage *g, const prog_list *programs, uint64_t sure, uint64_t enough,
                  repro_facts *rate);

/* privilege.c: says who can bring it about. Programs that any user can run replace the others. */
void find_privilege(triage *g, prog_list *programs, repro_facts *rate, pfz_buf *words);

/* confirm.c: writes the programs as C, and gives whether that hit. The note says when, or why not.
 */
bool confirm_c(triage *g, const prog_list *programs, const repro_facts *rate, pfz_buf *source);

#endif
