/* Makes programs as small and as plain as a test allows. */
#ifndef PFZ_TRIAGE_SHRINK_H
#define PFZ_TRIAGE_SHRINK_H

#include "common/prog/prog.h"

/* Whether the candidate still does what is wanted. */
typedef bool shrink_test(void *context, const prog_list *candidate);

/* Drops whole programs from a sequence, but never its last. */
void shrink_sequence(prog_list *programs, shrink_test *holds, void *context);
/* Drops operations, tasks, arguments and attr fields, and renumbers what is left. */
void shrink_programs(prog_list *programs, shrink_test *holds, void *context);

#endif
