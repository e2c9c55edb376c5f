/*
 * Validity rules as data. A rule is broken when all its conditions hold, so the same row lets a
 * checker test it and a generator break it or mend it.
 */
#ifndef PFZ_ATTR_RULES_H
#define PFZ_ATTR_RULES_H

#include "lib/attr/attr.h"

typedef enum pfz_condition_kind {
    PFZ_WHEN_END,         /* closes the list */
    PFZ_WHEN_ANY_BIT,     /* the field has a bit of `mask` */
    PFZ_WHEN_IN_RANGE,    /* (field & mask) lies from `low` to `high` */
    PFZ_WHEN_ONE_OF,      /* the field's value is the number of a bit of `mask` */
    PFZ_WHEN_UNKNOWN_BIT, /* the field has a bit with no constant */
    PFZ_WHEN_UNNAMED,     /* no constant describes the bits of the field under `mask` */
    PFZ_WHEN_RESERVED,    /* a bit between the fields is set */
    PFZ_WHEN_TAIL,        /* a byte after the last field is set */
    PFZ_WHEN_CUT_SHORT,   /* the attr has fewer bytes than its size says */
} pfz_condition_kind;

typedef struct pfz_condition {
    pfz_condition_kind kind;
    pfz_attr_field field;
    uint64_t mask, low, high;
} pfz_condition;

/* clang-format off */
#define PFZ_HAS(field, mask) {PFZ_WHEN_ANY_BIT, PFZ_ATTR_##field, (mask)}
#define PFZ_LACKS(field, mask) {PFZ_WHEN_IN_RANGE, PFZ_ATTR_##field, (mask), 0, 0}
#define PFZ_SET(field) PFZ_HAS(field, UINT64_MAX)
#define PFZ_CLEAR(field) PFZ_LACKS(field, UINT64_MAX)
#define PFZ_BETWEEN(field, low, high) {PFZ_WHEN_IN_RANGE, PFZ_ATTR_##field, UINT64_MAX, (low), (high)}
#define PFZ_IS(field, value) PFZ_BETWEEN(field, value, value)
/* clang-format on */

/* Where in the system call a rule is tested. The earliest broken rule gives the errno. */
typedef enum pfz_rule_stage {
    PFZ_STAGE_FLAGS,
    PFZ_STAGE_SIZE,
    PFZ_STAGE_COPY,
    PFZ_STAGE_FIELDS,
    PFZ_STAGE_PERMISSION,
    PFZ_STAGE_CALL,
    PFZ_STAGE_PMU,
    PFZ_STAGE_INSTALL,
} pfz_rule_stage;

enum {
    PFZ_MAX_CONDITIONS = 4
};

struct pfz_attr_rule {
    const char *name;
    pfz_rule_stage stage;
    int error_number;
    pfz_condition when[PFZ_MAX_CONDITIONS]; /* the last is the one to undo */
    const char *explanation;
};

extern const pfz_attr_rule pfz_attr_rules[];
extern const size_t pfz_attr_rule_count;

/* The field as a kernel sees it, which reads no more than `size` bytes. */
uint64_t pfz_attr_seen(const pfz_attr *attr, pfz_attr_field field);
/* Whether a kernel sees a byte that is not zero, from `offset` on. */
bool pfz_attr_has_tail(const pfz_attr *attr, size_t offset);

bool pfz_condition_holds(const pfz_condition *condition, const pfz_attr *attr);
bool pfz_rule_conditions_hold(const pfz_attr_rule *rule, const pfz_attr *attr);

#endif
