/* Recognises programs that would only hit a known bug again. */
#ifndef PFZ_TRIAGE_LIKENESS_H
#define PFZ_TRIAGE_LIKENESS_H

#include "common/prog/prog.h"

/*
 * Looks for the minimal program's operations in order, each with at least what that one sets. Gives
 * the place of the last, or SIZE_MAX.
 */
size_t prog_find_like(const prog *program, const prog *minimal);

#endif
