/* The triggers of the known bugs. */
#ifndef PFZ_CHECK_TRIGGERS_H
#define PFZ_CHECK_TRIGGERS_H

#include "kernel/check/checker.h"

#define SILENT(name, what, titles, seen_in, fixed_in, fix, test) \
    bool test(const checker *c, const violation *wrong);
#define REPORTED(name, what, titles, seen_in, fixed_in, fix, test) size_t test(const prog *program);
#include "kernel/check/known_bugs.def"

#endif
