/* What a comparison is asked to do, and what it has found. */
#ifndef PFZ_COMPARE_OPTIONS_H
#define PFZ_COMPARE_OPTIONS_H

#include "common/os/file.h"
#include "common/os/verdict.h"
#include "kernel/compare/difference.h"
#include "kernel/cover/snapshots.h"
#include "kernel/patch/patch.h"
#include "kernel/triage/trial.h"

/* A difference that is minimal, and has held on fresh boots. */
typedef struct change {
    difference what;
    prog *program;
    char *title;
    char *path;          /* of the program, within the folder */
    char *faults[SIDES]; /* why that kernel's answer is wrong, or NULL */
    uint64_t seconds;    /* when it was confirmed */
} change;

typedef struct compare_options {
    machine_options machine; /* its kernel is the base */
    const char *patched;
    const char *vmlinux; /* the patched kernel's; may be NULL */
    const char *folder;
    uint64_t seconds, seed;
    bool first;           /* end at the first change */
    const patch *changes; /* may be NULL */
    gcov_source gcov;     /* its campaign is unused */
    void (*on_message)(const char *format, ...) PFZ_PRINTF(1, 2);
    /* Enters what a side's boots have shown. */
    void (*on_boots)(const replayer *r, bool reports_are_findings, ignored_list *ignored,
                     run_account *account);
} compare_options;

/* Start from {0}. */
typedef struct comparison {
    change *changes;
    size_t count;
    name_list unstable[SIDES]; /* titles that only this side had, but too seldom to tell */
    ignored_list ignored;
    run_account account;        /* it has tested the programs that opened an event on both sides */
    size_t walked, walk_length; /* the attr's flags and fields */
    uint64_t programs_in_patch; /* that KCOV saw in a changed function */
    bool has_lines;
    coverage lines; /* of the patched kernel, when there is a patch */
} comparison;

#endif
