/* Makes programs for a target. The same random state and target give the same program. */
#ifndef PFZ_GEN_GEN_H
#define PFZ_GEN_GEN_H

#include "common/prog/prog.h"
#include "common/prog/wire.h"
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
    bool named_fields[PFZ_ATTR_FIELD_COUNT]; /* by a patch: favoured too, but not required */
    bool has_functions;        /* those of the target, which only guidance can steer towards */
    bool is_on_patch;          /* then only code in it and near it guides */
    struct changed_code *code; /* finds its lines and inlined functions; may be NULL */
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

/* One with a schedule that has no place yet. Those of one `variety` race alike. */
prog *gen_race(const generator *gen, pfz_rng *rng, uint64_t *variety);

/* A sampling program for each flag of the attr and each other field, known or reserved. */
prog_list gen_sweep(const generator *gen);

/* Bounds the load that a program asks for, so that no hang is of its own making. */
void gen_limit_load(prog *program, const target *kernel);

/* Makes each open the nearest that an ordinary user may make, and appends what that took. */
void gen_do_without_privilege(prog *program, const target *kernel, int32_t paranoid,
                              pfz_buf *changes);

/* Appends the names of the tracepoints whose fields the generator wants, one a line. */
void gen_wanted_tracepoints(pfz_buf *names);

/*
 * An attr of the given mode, or with GEN_OTHER of any, for a target such as target_everything().
 * Addresses and tracepoint ids are made up. It makes no system call. Free it with pfz_attr_free.
 */
pfz_attr *gen_attr(const target *kernel, gen_mode mode, pfz_rng *rng);

/* probe.c: the questions that it asks of a target are ordinary programs. */

/* Runs the program and fills in a result for each operation. False when it got none. */
typedef bool probe_runner(void *context, const prog *program, op_result *results);

/*
 * Narrows the target to what it accepts. A question that gets no answer changes nothing. Returns
 * the status of the simplest possible open: anything above 0 means that nothing can be tested.
 */
int32_t gen_probe(target *kernel, probe_runner *run, void *context);

/* mutate.c and hints.c: every result is valid, and its load is limited. */

/* The kernel compared a value of the program with `wanted`. */
typedef struct hint {
    uint16_t op;
    bool in_attr;
    uint8_t place; /* a pfz_attr_field or an arg_id */
    uint64_t wanted;
} hint;

typedef struct mutation_source {
    const prog *program;
    const prog *partner; /* to splice from */
    const hint *hints;
    size_t hint_count;
} mutation_source;

prog *gen_mutate(const generator *gen, pfz_rng *rng, const mutation_source *source);

/* Finds where the program holds the first of each pair. Returns how many hints it kept. */
size_t gen_find_hints(const prog *program, const uint64_t *pairs, size_t pair_count, pfz_rng *rng,
                      hint *hints, size_t capacity);

#endif
