/*
 * Bounds what frequent findings cost. While reboots have taken more than their share of a run, the
 * operations that set those findings off are left out of new programs. The rest of each still runs.
 */
#ifndef PFZ_CAMPAIGN_HOLDBACK_H
#define PFZ_CAMPAIGN_HOLDBACK_H

#include "kernel/check/known.h"

/* A known bug's trigger, or else a minimal program. */
typedef struct costly_bug {
    char *name; /* of its finding's folder */
    const known_bug *known;
    prog *minimal;
    prog *escaped;     /* has set it off in a way that no entry knows; may be NULL */
    unsigned searches; /* through such programs */
} costly_bug;

/* Start from {0}. */
typedef struct holdback {
    costly_bug *bugs;
    size_t count;
    uint64_t
        lost_ms; /* from a guest's last answer before a finding to its first after the reboot */
} holdback;

bool holdback_has(const holdback *h, const char *name);
/* Takes over the program, which is NULL for a known bug with a trigger. */
void holdback_add(holdback *h, const char *name, const known_bug *known, prog *minimal);
/* One bug can have several triggers. Keeps a copy of a program that seems to hold another. */
void holdback_note_hit(holdback *h, const char *name, const prog *program);
/* Hands over such a program, or NULL. */
prog *holdback_take_escaped(holdback *h, const char *name);
/* Whether it holds all of a minimal program. */
bool holdback_would_hit(const holdback *h, const prog *program);
/* `guest_ms` is the time of all guests together. */
bool holdback_is_over_budget(const holdback *h, uint64_t guest_ms);
/* False if it left the program as it was. */
bool holdback_apply(const holdback *h, prog *program);
void holdback_clear(holdback *h);

#endif
