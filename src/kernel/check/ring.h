/* What the checks on one `consume` share. */
#ifndef PFZ_CHECK_RING_H
#define PFZ_CHECK_RING_H

#include "kernel/check/checker.h"

typedef struct consumed {
    event_state *owner;
    const ring_state *expected; /* NULL if it is not known what is due */
    ring_evidence state;
    bool is_backward;
    event_state *writers[PROG_MAX_OPS];
    size_t writer_count;
    uint64_t counts[RECORD_TYPES], lost;

    /* As far as the records have been judged. */
    uint64_t passed[RECORD_TYPES];
    const origin *from, *latest; /* of the one at hand, and the last in time; may be NULL */
    uint64_t index;              /* among those of its origin */
    uint64_t awaited_cookie;     /* a sample's that no record has had yet, or 0 */
    bool may_lack_cookie;
} consumed;

#define RECORDS_BEFORE(type, count) SEEN_AT(RECORDS_BEFORE, pfz_record_type_name(type), count, 0)

/* rings.c: any of its writers may be at fault, and so any one's known bug. */
void ring_report(checker *c, const consumed *r, violation wrong);

/* due.c */

bool due_has_room(const checker *c, const consumed *r, uint32_t type);
void check_due(checker *c, const consumed *r);
/* Of the next record of that type, or NULL. */
const origin *due_origin(const consumed *r, uint32_t type, uint64_t *index);
void check_order(checker *c, consumed *r, const origin *from);

/* deferred.c */

void deferred_note_record(const checker *c, consumed *r, const event_state *writer,
                          const pfz_record *record);
void check_deferred(checker *c, const consumed *r);

/* drivers.c */

void check_driver_samples(checker *c, const consumed *r);

/* page.c */

void check_control_page(checker *c, const consumed *r);

/* records.c */

enum {
    RECORD_CHECKS = 18
};

/* What is wrong with a record, if one particular event wrote it. */
typedef struct record_faults {
    violation items[RECORD_CHECKS];
    size_t count;
    size_t passed; /* the checks before the first that fails, which tell best who wrote it */
} record_faults;

void check_record(const checker *c, const consumed *r, const event_state *writer,
                  const pfz_record *record, record_faults *faults);

#endif
