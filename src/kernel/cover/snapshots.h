/* Turns the gcov counters that a campaign saved into coverage, with the help of gcov. */
#ifndef PFZ_COVER_SNAPSHOTS_H
#define PFZ_COVER_SNAPSHOTS_H

#include "kernel/cover/coverage.h"

typedef struct gcov_source {
    const char *campaign;
    const char *objects; /* the kernel's build folder; NULL for the one that the kernel names */
    const char *gcov;    /* the program */
} gcov_source;

/* The sum of all boots, sorted. Those of another build than the last one's are left out and
 * counted. */
pfz_status snapshots_load(const gcov_source *source, coverage *all, size_t *stale_boots,
                          pfz_error *error);

typedef struct moment {
    uint64_t seconds;
    line_share lines; /* reached by then, in any boot */
} moment;

/* Start from {0}, and free `moments`. */
typedef struct timeline {
    moment *moments;
    size_t count;
} timeline;

/* Empty for a campaign that has kept no history. */
pfz_status snapshots_load_history(const gcov_source *source, timeline *history, pfz_error *error);

#endif
