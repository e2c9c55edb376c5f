/* A finding's schedule, as a maintainer would tell it and as a patch that widens its window. */
#ifndef PFZ_TRIAGE_INTERLEAVING_H
#define PFZ_TRIAGE_INTERLEAVING_H

#include "common/prog/places.h"
#include "kernel/triage/replay.h"

enum {
    MOST_TOLD_PLACES = 6
};

typedef struct told_place {
    seen_place place;
    char *file; /* as the kernel was built; NULL if unknown */
    uint64_t line;
} told_place;

typedef struct told_side {
    const op *step, *hold;               /* the hold may be NULL */
    told_place places[MOST_TOLD_PLACES]; /* one for each function that it was seen in */
    size_t count;
    bool ends_in_hold; /* the last place is that of the hold */
} told_side;

/* The first side's step is NULL if the program has no schedule. */
typedef struct interleaving {
    told_side sides[2];
} interleaving;

/* Runs parts of the program to see where each side goes. `vmlinux` may be NULL. */
interleaving interleaving_observe(replayer *r, const prog *program, const char *vmlinux);
void interleaving_clear(interleaving *race);

void interleaving_print(const interleaving *race, pfz_buf *out);
/* Puts a delay at each hold. False unless their source files can be read. */
bool interleaving_print_patch(const interleaving *race, pfz_buf *out);

#endif
