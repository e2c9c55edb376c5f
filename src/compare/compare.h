/* Finds what differs between two kernels, by running the same programs on both. */
#ifndef PFZ_COMPARE_COMPARE_H
#define PFZ_COMPARE_COMPARE_H

#include "compare/difference.h"
#include "cover/snapshots.h"
#include "os/file.h"
#include "patch/patch.h"

/* A difference that is minimal, and has held on fresh boots. */
typedef struct change {
    difference what;
    prog *program;
    char *title;
    char *path;       /* of the program, within the folder */
    uint64_t seconds; /* when it was confirmed */
} change;

typedef struct compare_options {
    machine_options machine; /* its kernel is the base */
    const char *patched;
    const char *folder;
    uint64_t seconds, seed;
    bool first;           /* end at the first change */
    const patch *changes; /* may be NULL */
    gcov_source gcov;     /* its campaign is unused */
    void (*on_message)(const char *format, ...) PFZ_PRINTF(1, 2);
} compare_options;

/* Start from {0}. */
typedef struct comparison {
    change *changes;
    size_t count;
    name_list unstable[SIDES]; /* titles that only this side had, but too seldom to tell */
    uint64_t programs;         /* that opened an event on both sides */
    bool is_cut_short;         /* by Ctrl-C, before it could confirm what it had seen */
    bool has_walked_attr;
    bool has_lines;
    coverage lines; /* of the patched kernel, when there is a patch */
} comparison;

/* After a failure the result still has what was found. */
pfz_status compare_kernels(const compare_options *options, comparison *result, pfz_error *error);
void comparison_clear(comparison *result);

#endif
