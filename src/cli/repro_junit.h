/* The results of `perfuzz repro` as JUnit's XML, whose totals come before its cases. */
#ifndef PFZ_CLI_REPRO_JUNIT_H
#define PFZ_CLI_REPRO_JUNIT_H

#include "common/os/verdict.h"
#include "kernel/triage/suite.h"

/* Start from {0}. */
typedef struct junit {
    pfz_buf cases;
    uint64_t tests, failures, errors, skipped, milliseconds;
} junit;

void junit_add(junit *suite, const case_result *result);
/* What failed the run outside any case becomes a case of its own. It frees the suite. */
void junit_finish(junit *suite, const run_account *account, pfz_buf *out);

#endif
