/* Single attrs from the generator, for use without a kernel. */
#ifndef PFZ_GEN_ATTR_GEN_H
#define PFZ_GEN_ATTR_GEN_H

#include "common/gen/gen.h"

/*
 * An attr of the given mode, or with GEN_OTHER of any, for a target such as target_everything().
 * Addresses and tracepoint ids are made up. It makes no system call. Free it with pfz_attr_free.
 */
pfz_attr *gen_attr(const target *kernel, gen_mode mode, pfz_rng *rng);

#endif
