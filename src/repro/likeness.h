/* Recognises programs that would only hit a known bug again. */
#ifndef PFZ_REPRO_LIKENESS_H
#define PFZ_REPRO_LIKENESS_H

#include "prog/prog.h"

/* Whether it has the minimal program's operations in order, each with at least what that one sets.
 */
bool prog_contains(const prog *program, const prog *minimal);

#endif
