/* Runs another program on one input, under limits, and says what became of it. */
#ifndef PFZ_COMMAND_SUBJECT_H
#define PFZ_COMMAND_SUBJECT_H

#include "lib/base/text.h"

enum {
    TITLE_CAPACITY = 240
};

/* Of a crash by a SIGKILL from elsewhere, such as the kernel's when memory runs out. */
#define KILLED_TITLE "SIGKILL"
/* A recursion runs out of stack at any of its instructions, so no place is given. */
#define STACK_OVERFLOW_TITLE "stack overflow"

typedef enum outcome_kind {
    OUTCOME_ACCEPTED, /* exit code 0 */
    OUTCOME_REJECTED, /* any other orderly end */
    OUTCOME_CRASH,
    OUTCOME_HANG,
    OUTCOME_MEMORY,
    OUTCOME_INTERRUPTED, /* we were asked to stop, so the run says nothing */
    OUTCOME_KIND_COUNT,
} outcome_kind;

typedef struct outcome {
    outcome_kind kind;
    int exit_code;
    uint64_t milliseconds;
    bool read_input;
    char title[TITLE_CAPACITY]; /* of a finding; the same for the same bug */
    /* These two are valid until the next run. */
    pfz_span later_titles; /* one a line: a program goes on after undefined behaviour */
    pfz_span messages;     /* the end of standard error */
} outcome;

static inline bool outcome_is_finding(outcome_kind kind)
{
    return kind == OUTCOME_CRASH || kind == OUTCOME_HANG || kind == OUTCOME_MEMORY;
}

typedef struct subject subject;

/*
 * Each @@ in `argv` stands for the input's path; with none, the input is standard input. `scratch`
 * is an empty folder for this command alone. The caller must have no other child process.
 */
subject *subject_new(char *const *argv, const char *scratch, uint64_t memory_limit);
void subject_free(subject *self);
/* Whether a sanitizer names its frames, which it does not at first. */
void subject_symbolize(subject *self, bool symbolizes);

/* Fails only when the program cannot be started. No process of it is left afterwards. */
pfz_status subject_run(subject *self, pfz_span input, uint64_t time_limit_ms, outcome *result,
                       pfz_error *error);

/* messages.c: what the program's standard error tells. */

/*
 * Appends a title if the text holds the report of a sanitizer, a failed assertion, a panic or a
 * damaged heap. Numbers that change with the input are left out of it.
 */
bool messages_title(pfz_span messages, pfz_buf *title);

/* A hash of the line's first words, without their numbers. */
uint64_t message_kind(pfz_span line);

/* sanitizer.c */

/* Appends a line for each report whose stack has a function of the program's own. */
void sanitizer_titles(pfz_span messages, pfz_buf *titles);
bool messages_have_frames(pfz_span messages);

#endif
