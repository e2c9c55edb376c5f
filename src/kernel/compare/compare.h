/* Finds what differs between two kernels, by running the same programs on both. */
#ifndef PFZ_COMPARE_COMPARE_H
#define PFZ_COMPARE_COMPARE_H

#include "kernel/compare/options.h"

/* After a failure the result still has what was found. */
void compare_kernels(const compare_options *options, comparison *result);
void comparison_clear(comparison *result);

#endif
