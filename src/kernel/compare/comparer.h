/* What the parts of a running comparison share. */
#ifndef PFZ_COMPARE_COMPARER_H
#define PFZ_COMPARE_COMPARER_H

#include "common/gen/gen.h"
#include "kernel/compare/options.h"
#include "kernel/compare/pair.h"

typedef struct comparer {
    const compare_options *options;
    comparison *result;
    char *run; /* this run's name within the folder */
    pair p;
    target *kernels[SIDES];
    generator gens[SIDES];
    prog *idle; /* does nothing to speak of */
    side probed;
    uint64_t started_at, ends_at;
    difference wanted; /* while shrinking */
    change *variants;  /* other programs for changes that are reported already */
    size_t variant_count;
    change *pending; /* minimal, and waiting for fresh boots */
    size_t pending_count;
    uint64_t confirm_at;
} comparer;

/* investigate.c */

/* Whether nothing that is known explains it. */
bool is_news(const comparer *c, const difference *seen, const prog *program);
/* For what the program has just shown. If it holds, it joins the pending changes. */
void investigate_suspects(comparer *c, const prog *program, difference seen);
/* Reboots both guests, and announces the pending changes that still hold. */
void confirm_pending(comparer *c);
/* Announces what only one kernel reports while it boots. */
void compare_boots(comparer *c);
bool comparison_has_title(const comparison *result, const char *title, const known_bug *known);
void change_clear(change *item);

#endif
