/* Makes programs as small and as plain as a test allows, and recognises them in others. */
#ifndef PFZ_TRIAGE_SHRINK_H
#define PFZ_TRIAGE_SHRINK_H

#include "common/prog/prog.h"

/* Whether the candidate still does what is wanted. */
typedef bool shrink_test(void *context, const prog_list *candidate);

/* Drops whole programs from a sequence, but never its last. */
void shrink_sequence(prog_list *programs, shrink_test *holds, void *context);
/* Drops operations, tasks, arguments and attr fields, and renumbers what is left. */
void shrink_programs(prog_list *programs, shrink_test *holds, void *context);

/*
 * Looks for the minimal program's operations in order, each with at least what that one sets. Gives
 * the place of the last, or SIZE_MAX.
 */
size_t prog_find_like(const prog *program, const prog *minimal);

#endif
