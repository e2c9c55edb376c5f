/* What the workers of one session share: its settings, its counts and its groups of findings. */
#ifndef PFZ_COMMAND_BOARD_H
#define PFZ_COMMAND_BOARD_H

#include "lib/base/json.h"
#include "parser/command/subject.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_GROUPS = 1024
};

typedef struct blackbox_options {
    char *const *argv;
    const char *out;
    const char *seeds; /* a file or a folder, or NULL */
    uint64_t seed;
    uint64_t seconds; /* 0: no limit */
    uint64_t runs;    /* 0: no limit */
    uint64_t jobs;
    uint64_t timeout_ms;
    uint64_t memory_bytes;
    uint64_t max_length;
    uint64_t shrink_seconds;
} blackbox_options;

typedef struct finding_group {
    char title[TITLE_CAPACITY];
    outcome_kind kind;
    _Atomic uint64_t count;
    _Atomic uint64_t size; /* of the saved input */
    uint64_t original_size;
    atomic_bool repeats;  /* the saved input failed again when it was tried */
    atomic_bool finished; /* it is shrunk and saved */
} finding_group;

/* Lives in memory that all the workers map. */
typedef struct board {
    uint64_t started_ms;
    _Atomic uint64_t runs_begun;
    _Atomic uint64_t outcomes[OUTCOME_KIND_COUNT];
    _Atomic uint64_t mutated;     /* finished runs, but for seeds and generated files */
    _Atomic uint64_t unjudged;    /* failures that may or may not be the input's doing */
    _Atomic uint64_t unconfirmed; /* stalls and kills that did not happen a second time */
    _Atomic uint64_t ungrouped;   /* findings that came when there was no room for a new group */
    atomic_bool input_was_read;
    atomic_bool failed;
    pfz_error failure;
    char last_refusal[200]; /* the last line that the command printed for a valid file */
    pthread_mutex_t adding;
    _Atomic size_t group_count;
    finding_group groups[MAX_GROUPS];
} board;

board *board_new(void);
void board_free(board *shared);

uint64_t board_runs(const board *shared);
/* Keeps the first failure, and stops every worker. */
void board_fail(board *shared, const pfz_error *error);

finding_group *board_find(board *shared, const char *title);
/* Counts a finding. Returns its group if that is new, for the caller to shrink and save. */
finding_group *board_add(board *shared, const outcome *result, size_t size, uint64_t times);

/* findings.c: summary.json, and a folder for each group of findings. */

/* Appends "findings/<words of the title>-<hash>", which is relative to the session's folder. */
void group_folder(const finding_group *group, pfz_buf *out);

typedef struct finding_text {
    pfz_span original, input; /* as first seen, and as it now is */
    pfz_span cause;           /* paragraphs on what is wrong with it; printable */
    pfz_span messages;
} finding_text;

pfz_status group_save(const blackbox_options *options, const finding_group *group,
                      const finding_text *text, pfz_error *error);

/* Creates and locks the folder, or gives -1. It refuses one with another command's summary. */
int findings_claim_folder(const char *out, pfz_error *error);
/* Moves the findings of an earlier session, with its summary, to "earlier/<number>". */
pfz_status findings_set_aside(const char *out, pfz_error *error);

/* As the key "findings". */
void board_print_findings(const board *shared, pfz_json *json);
/* Appends one line of JSON. */
void board_print(const blackbox_options *options, const board *shared, pfz_buf *out);
pfz_status board_save(const blackbox_options *options, const board *shared, pfz_error *error);

#endif
