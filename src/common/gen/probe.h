/* Learns what a target accepts by opening events on it. The questions are ordinary programs. */
#ifndef PFZ_GEN_PROBE_H
#define PFZ_GEN_PROBE_H

#include "common/prog/wire.h"
#include "common/target/target.h"

/* Runs the program and fills in a result for each operation. False when it got none. */
typedef bool probe_runner(void *context, const prog *program, op_result *results);

/*
 * Narrows the target to what it accepts. A question that gets no answer changes nothing. Returns
 * the status of the simplest possible open: anything above 0 means that nothing can be tested.
 */
int32_t gen_probe(target *kernel, probe_runner *run, void *context);

#endif
