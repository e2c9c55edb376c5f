/* Adds up a resolver's samples by call stack, and prints the result. */
#ifndef PFZ_PROFILE_PROFILE_H
#define PFZ_PROFILE_PROFILE_H

#include "lib/base/buf.h"
#include "perfuzz/resolver.h"

typedef struct profile profile;

typedef struct profile_cost {
    uint64_t samples, period;
} profile_cost;

/* The reader and its resolver must outlive the profile. */
profile *profile_new(const pfz_reader *reader);
void profile_free(profile *p);

void profile_add(profile *p, const pfz_resolved_sample *sample);

profile_cost profile_total(const profile *p, size_t event);
/* How many samples have a copy of the user stack that was of no use. */
uint64_t profile_not_unwound(const profile *p);

typedef struct profile_naming {
    bool mangled, lines, inlined;
    void (*say)(const char *format, ...) PFZ_PRINTF(1, 2); /* with the last two: where they fail */
} profile_naming;

/* Call it once, before printing. If binutils fail, the profile is still whole without their part.
 */
pfz_status profile_name(profile *p, profile_naming naming, pfz_error *error);

typedef struct profile_view {
    const bool *events; /* for each event, whether to print it */
    bool by_samples;    /* the cost is the number of samples, not the sum of their periods */
} profile_view;

void profile_print_callgrind(const profile *p, profile_view view, pfz_buf *out);
void profile_print_folded(const profile *p, profile_view view, pfz_buf *out);
void profile_print_json(const profile *p, profile_view view, pfz_buf *out);

/* An object with a problem, and the samples that have a frame without a name in it. */
typedef struct profile_gap {
    const pfz_object *object;
    uint64_t samples;
} profile_gap;

/* The costliest first. Free it with free(). */
profile_gap *profile_gaps(const profile *p, profile_view view, size_t *count);
/* Which file, what it cost, and what to do. */
void profile_gap_describe(const profile_gap *gap, pfz_buf *out);

#endif
