/* Adds up a recording's samples by call stack, names the functions, and prints the result. */
#ifndef PFZ_PROFILE_PROFILE_H
#define PFZ_PROFILE_PROFILE_H

#include "lib/base/buf.h"
#include "lib/symbols/symbols.h"
#include "perfuzz/data.h"

#include <time.h>

typedef struct profile profile;

typedef struct profile_cost {
    uint64_t samples, period;
} profile_cost;

/* The reader must outlive the profile. */
profile *profile_new(const pfz_reader *reader);
void profile_free(profile *p);

/* Takes every record, in time order. */
void profile_add(profile *p, const pfz_record *record);
/* Call it after the last record. */
void profile_finish(profile *p);

profile_cost profile_total(const profile *p, size_t event);
/* How many samples have a copy of the user stack in place of a user callchain. */
uint64_t profile_not_unwound(const profile *p);

/* Where names come from. Any member may be left zero. */
typedef struct profile_sources {
    const char *root;            /* holds the recorded machine's files */
    const char *cache;           /* perf's build-id cache */
    const char *jit_folder;      /* holds perf-PID.map */
    const pfz_symbols *kernel;   /* from the user */
    struct timespec recorded_by; /* a file that changed later is not the recorded one */
    /* Hears of each object whose symbols are at hand but cannot be used. */
    void (*on_refusal)(void *context, const char *object, const char *reason);
    void *context;
} profile_sources;

/* Call it once, after profile_finish and before printing. */
void profile_name(profile *p, const profile_sources *sources);

typedef struct profile_view {
    const bool *events; /* for each event, whether to print it */
    bool by_samples;    /* the cost is the number of samples, not the sum of their periods */
} profile_view;

void profile_print_callgrind(const profile *p, profile_view view, pfz_buf *out);
void profile_print_folded(const profile *p, profile_view view, pfz_buf *out);
void profile_print_json(const profile *p, profile_view view, pfz_buf *out);

#endif
