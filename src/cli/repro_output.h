/* How `perfuzz repro` prints its results: as text, KTAP or JSON Lines. */
#ifndef PFZ_CLI_REPRO_OUTPUT_H
#define PFZ_CLI_REPRO_OUTPUT_H

#include "kernel/triage/suite.h"

typedef enum repro_format {
    FORMAT_TEXT,
    FORMAT_KTAP,
    FORMAT_JSON,
    FORMAT_JUNIT /* see repro_junit.h */
} repro_format;

void repro_print_start(repro_format format, size_t case_count, pfz_buf *out);
void repro_print_case(repro_format format, const case_result *result, pfz_buf *out);
/* The trace and all else that goes with a result, each line after the prefix. */
void repro_print_evidence(const case_result *result, const char *prefix, pfz_buf *out);
/* Each operation with its result. */
void repro_print_answer(const outcome *answered, pfz_buf *out);

#endif
