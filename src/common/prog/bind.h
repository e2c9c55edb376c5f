/* Puts the numbers of one boot into an attr, in place of what a program names. */
#ifndef PFZ_PROG_BIND_H
#define PFZ_PROG_BIND_H

#include "lib/attr/attr.h"

/* Each part is 0 or NULL when the operation does not name it. */
typedef struct binding {
    const char *pmu_name;
    uint64_t pmu_type;
    uint64_t tracepoint_id;
    uint64_t symbol;         /* the address of its name */
    uint64_t site_address;   /* in memory */
    uint64_t site_offset;    /* in the executable */
    uint64_t executable;     /* the address of its path */
    uint64_t counter_offset; /* in the executable */
} binding;

void bind_attr(pfz_attr *attr, const binding *numbers);

#endif
