/* Where two kernels' answers to one program first part ways. */
#ifndef PFZ_COMPARE_DIFFERENCE_H
#define PFZ_COMPARE_DIFFERENCE_H

#include "kernel/vm/machine.h"

typedef enum side {
    BASE,
    PATCHED,
    SIDES
} side;

extern const char *const side_names[SIDES];

typedef enum difference_kind {
    SAME,
    DIFFERS_IN_STATUS,
    DIFFERS_IN_SIZE, /* of a read, or the one that E2BIG writes back */
    DIFFERS_IN_RECORD,
    DIFFERS_IN_FINDING,
} difference_kind;

typedef struct difference {
    difference_kind kind;
    size_t at; /* the operation; for a finding, how many differ up to this one */
    op_kind operation;
    uint64_t detail;       /* an ioctl's request, or a record's type */
    int64_t values[SIDES]; /* statuses or sizes; for a finding, 1 on the side that has it */
    char finding[REPORT_TITLE_SIZE];
    const known_bug *known; /* that the finding is, or NULL */
} difference;

/* Counts, times, addresses and ids are never compared, and nothing is after a missing event. */
difference difference_find(const prog *program, const outcome results[SIDES]);
/* The one after it, unless that one has left the kernels in different states. */
difference difference_next(const difference *last, const prog *program,
                           const outcome results[SIDES]);
bool outcome_has_finding(const outcome *result, const char *title, const known_bug *known);
/* The check that one side fails where the two part ways, or NULL. */
const violation *difference_fault(const difference *found, const outcome *result);

/* But for their places. */
bool differences_are_equal(const difference *a, const difference *b);
/* Whether `plain` is an open that one kernel accepts, and the other refuses as in `other`. */
bool difference_is_plainer(const difference *plain, const difference *other);
/* Whether the one seen in `program` is just the known one of that minimal program again. */
bool difference_is_explained(const difference *seen, const prog *program, const difference *known,
                             const prog *minimal);

/* "accepted", "errno", "layout", "new-finding" or "vanished-finding". */
const char *difference_class(const difference *found);
/* Such as "open with config3: E2BIG -> ok". It has no number that the program chose. */
void difference_print(const difference *found, const prog *minimal, pfz_buf *out);

#endif
