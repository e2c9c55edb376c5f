/* How `perfuzz repro` prints its results: as text, KTAP or JSON Lines. */
#ifndef PFZ_CLI_REPRO_OUTPUT_H
#define PFZ_CLI_REPRO_OUTPUT_H

#include "kernel/triage/trial.h"

typedef enum repro_format {
    FORMAT_TEXT,
    FORMAT_KTAP,
    FORMAT_JSON
} repro_format;

/* What the runs of one case came to. */
typedef struct case_result {
    size_t number; /* from 1 */
    const char *path;
    const trial *t;
    uint64_t runs, hits, stuck;
    const char *untested; /* why it could not be tested, or NULL */
    bool is_skipped;      /* for something that this kernel lacks, and no failure */
    const char *missing;  /* what this kernel lacks for an open, or NULL */
    const ignored_list *ignored;
} case_result;

void repro_print_start(repro_format format, size_t case_count, pfz_buf *out);
void repro_print_case(repro_format format, const case_result *result, pfz_buf *out);
/* Each operation with its result. */
void repro_print_answer(const outcome *answered, pfz_buf *out);

#endif
