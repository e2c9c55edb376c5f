/* The inside of a mutator. */
#ifndef PFZ_MUTATOR_STATE_H
#define PFZ_MUTATOR_STATE_H

#include "parser/mutator/editor.h"

struct mutator {
    editor ed;
    model file, donor;
    struct target *kernel;
    bool prefers_small;
    pfz_buf out;
    pfz_buf sites; /* of `out` */
    pfz_buf description;
};

/* Damages one thing on purpose, as the last step: either in the model or in the emitted bytes. */
typedef struct breakage {
    const char *name;
    unsigned weight;
    mutation_fn *in_model;
    bool (*in_bytes)(editor *ed, pfz_buf *out, const pfz_buf *sites);
} breakage;

extern const breakage breakages[];
extern const size_t breakage_count;

#endif
