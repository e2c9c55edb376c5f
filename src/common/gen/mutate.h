/* Changes programs that have proved interesting. Every result is valid, and its load is limited. */
#ifndef PFZ_GEN_MUTATE_H
#define PFZ_GEN_MUTATE_H

#include "common/gen/gen.h"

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
