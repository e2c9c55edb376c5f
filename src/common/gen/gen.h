/* Makes programs for a target. The same random state and target give the same program. */
#ifndef PFZ_GEN_GEN_H
#define PFZ_GEN_GEN_H

#include "common/prog/prog.h"
#include "common/target/target.h"
#include "lib/base/rng.h"

/* How an open was made. It is kept as the operation's `origin`. */
typedef enum gen_mode {
    GEN_OTHER, /* read from a file, mutated, or part of probing; as a request, any mode */
    GEN_COUNTING,
    GEN_SAMPLING,
    GEN_SYSTEM_WIDE,
    GEN_REFUSED, /* plausible, but for one thing that probing showed the target to refuse */
    GEN_BROKEN_RULE,
    GEN_BOUNDARY,
    GEN_RANDOM,
    GEN_MODE_LIMIT,
} gen_mode;

/* In the order of gen_mode, and then NULL. */
extern const char *const gen_mode_names[];

static inline bool gen_mode_is_plausible(gen_mode mode)
{
    return mode >= GEN_COUNTING && mode <= GEN_SYSTEM_WIDE;
}

/* What to dwell on. All zero means nothing in particular. */
typedef struct gen_focus {
    const pmu **pmus;
    size_t pmu_count;
    bool fields[PFZ_ATTR_FIELD_COUNT];
    bool has_functions; /* those of the target, which only guidance can steer towards */
} gen_focus;

/* True for any PMU when none is in focus. */
bool gen_focus_has_pmu(const gen_focus *focus, const pmu *unit);

typedef struct generator {
    const target *kernel;
    gen_focus focus;
    gen_mode mode; /* of every open that the generator may choose for */
} generator;

prog *gen_program(const generator *gen, pfz_rng *rng);
/* A program that opens an event with an attr that was recorded elsewhere, and makes it fire. */
prog *gen_program_around(const generator *gen, pfz_rng *rng, op open);

/* A sampling program for each flag of the attr and each other field, known or reserved. */
prog_list gen_sweep(const generator *gen);

/* Bounds the load that a program asks for, so that no hang is of its own making. */
void gen_limit_load(prog *program, const target *kernel);

/* Appends the names of the tracepoints whose fields the generator wants, one a line. */
void gen_wanted_tracepoints(pfz_buf *names);

#endif
