/* Names for values. One form serves enumerations, bit masks and packed ids. */
#ifndef PFZ_ATTR_CONSTANTS_H
#define PFZ_ATTR_CONSTANTS_H

#include "lib/base/text.h"

/* Describes a value when (value & mask) == number << shift. */
typedef struct pfz_constant {
    const char *name; /* without the set's prefix */
    uint64_t number;  /* as in the kernel's header */
    uint64_t mask;
    unsigned shift;
} pfz_constant;

typedef struct pfz_constant_set {
    const char *prefix; /* of the names in the kernel's header */
    const pfz_constant *items;
    size_t count;
} pfz_constant_set;

typedef enum pfz_constants_id {
    PFZ_CONSTANTS_NONE,
    PFZ_CONSTANTS_TYPES,
    PFZ_CONSTANTS_HARDWARE_IDS,
    PFZ_CONSTANTS_SOFTWARE_IDS,
    PFZ_CONSTANTS_CACHE_IDS,
    PFZ_CONSTANTS_SAMPLE_BITS,
    PFZ_CONSTANTS_READ_FORMATS,
    PFZ_CONSTANTS_BRANCH_BITS,
    PFZ_CONSTANTS_BREAKPOINT_TYPES,
    PFZ_CONSTANTS_CLOCKS,
    PFZ_CONSTANTS_OPEN_FLAGS,
    PFZ_CONSTANTS_COUNT,
} pfz_constants_id;

const pfz_constant_set *pfz_constants(pfz_constants_id id);

static inline uint64_t pfz_constant_value(const pfz_constant *constant)
{
    return constant->number << constant->shift;
}

/* Every bit that some constant of the set has. */
uint64_t pfz_constants_union(const pfz_constant_set *set);
/* The first constant that describes the value, or NULL. */
const pfz_constant *pfz_constants_find(const pfz_constant_set *set, uint64_t value);

/* Appends "A|B|0x40": the names that apply, then the other bits. False when no name applies. */
bool pfz_constants_print(const pfz_constant_set *set, uint64_t value, pfz_buf *out);
/* The same as a C expression, "PERF_A | PERF_B | 0x40". The bare number when no name applies. */
void pfz_constants_print_c(const pfz_constant_set *set, uint64_t value, pfz_buf *out);

/* Reads names, with or without the prefix, and numbers, joined by '|'. */
pfz_status pfz_constants_parse(const pfz_constant_set *set, pfz_span text, uint64_t *value,
                               pfz_error *error);

#endif
