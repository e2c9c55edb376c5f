/*
 * The kernel frees most things after one of RCU's grace periods, so a use after free hits only if
 * that has happened to pass. Waiting for it makes such a program hit each time.
 */
#ifndef PFZ_TRIAGE_STEADY_H
#define PFZ_TRIAGE_STEADY_H

#include "common/prog/prog.h"

/* A copy that lingers after its last few operations that release something. */
prog *prog_with_lingering(const prog *program);
size_t prog_count_lingering(const prog *program);

#endif
