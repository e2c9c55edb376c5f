/* What a campaign has done, over all its runs. */
#ifndef PFZ_CAMPAIGN_STATS_H
#define PFZ_CAMPAIGN_STATS_H

#include "common/gen/gen.h"
#include "kernel/vm/outcome.h"

enum {
    STATS_ERRNOS = 600,
    STATS_RECORD_TYPES = 64,
    STATS_MASK_BITS = 32
};

typedef struct tally {
    uint64_t tried, accepted;
} tally;

typedef struct pmu_tally {
    char *name;
    tally opens;
} pmu_tally;

typedef struct stats {
    uint64_t milliseconds;
    uint64_t boots;
    uint64_t sequence;  /* the last number given to a program */
    uint64_t generated; /* programs made from nothing, each from its own stream of the seed */
    uint64_t programs, operations, stuck, lost, in_focus;
    uint64_t held_back; /* programs that ran without what sets off a frequent finding */
    uint64_t racing_ms, holds, holds_ran_out;
    tally opens;
    tally predicted[PREDICTED_LIMIT]; /* results, and those that had just one right answer */
    tally modes[GEN_MODE_LIMIT];
    uint64_t errnos[STATS_ERRNOS];
    uint64_t records[STATS_RECORD_TYPES]; /* how many drained rings held that type */
    /* By bit for a mask with constants; for any other field, [0] counts the values other than 0. */
    tally fields[PFZ_ATTR_FIELD_COUNT][STATS_MASK_BITS];
    pmu_tally *pmus;
    size_t pmu_count;
} stats;

extern const char *const prediction_names[PREDICTED_LIMIT];

void stats_add_program(stats *totals, const target *kernel, const outcome *done);
void stats_clear(stats *totals);

typedef void attr_bit_visitor(void *context, const char *name, tally *counts);
/* Visits each flag and field as "inherit", and each bit of a mask as "sample_type.IP". */
void stats_visit_attr_bits(stats *totals, attr_bit_visitor *visit, void *context);

#define STATS_FILE "counters.txt"

/* These two use that file in a campaign's folder. A missing one reads as all zero. */
pfz_status stats_load(stats *totals, const char *folder, pfz_error *error);
pfz_status stats_save(stats *totals, const char *folder, pfz_error *error);

tally *stats_pmu(stats *totals, pfz_span name);

#endif
