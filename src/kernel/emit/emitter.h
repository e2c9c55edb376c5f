/* The emitter's inside. */
#ifndef PFZ_EMIT_EMITTER_H
#define PFZ_EMIT_EMITTER_H

#include "common/prog/plan.h"
#include "kernel/emit/emit.h"

typedef struct c_name {
    char text[40];
} c_name;

typedef struct emitter {
    const emit_request *request;
    const prog *program;    /* the one being written */
    size_t number;          /* its place among several, from 1; or 0 */
    const violation *wrong; /* its own, or NULL */
    bool stays_root;        /* main changes the user */
    op_plan plans[PROG_MAX_OPS];
    c_name attr_names[PROG_MAX_OPS];
    unsigned attrs_of_event[FD_FILE + 1];
    pfz_buf attrs;  /* their definitions */
    pfz_buf set_up; /* the statements that complete them */
    pfz_buf prototypes, functions;
} emitter;

/* attrs.c: defines the attr of the program's operation, and names it in attr_names. */
void emit_attr(emitter *e, size_t index);
/* An expression that points at it. */
c_name emit_attr_pointer(const emitter *e, size_t index);

/* calls.c */

/* The operation's call, as its row in prog/ops.def has it. */
void emit_call(const emitter *e, size_t index, pfz_buf *out);
/* Any text with the placeholders of those rows. */
void emit_expanded(const emitter *e, size_t index, pfz_span text, pfz_buf *out);
/* Of the function that a task runs from its start, or with an `exec` from that operation on. */
c_name emit_function_name(const emitter *e, unsigned task, size_t exec);
void emit_string(const char *text, pfz_buf *out);
void emit_number(uint64_t value, pfz_buf *out);

/* tasks.c: the functions of the program's tasks. */
void emit_tasks(emitter *e);

/* test.c */

/* Whether the violation's test stands before its operation, and not after it. */
bool test_comes_first(const violation *wrong);
/* Or in main, since its task may not get past it. */
bool test_comes_last(const violation *wrong);
bool test_measures(const violation *wrong, quantity what);
void emit_test(const emitter *e, pfz_buf *out);
/* The statement before the operation `since`. */
void emit_clock_reading(const emitter *e, pfz_buf *out);
/* For a leak: the amount that must not change. */
void emit_amount(const emitter *e, pfz_buf *out);

/* heading.c */
#define HEADING_EXIT_CODES \
    " * It exits 1 if the kernel is wrong, 0 if not, and 125 if it cannot tell."

void emit_heading(const emit_request *request, bool needs_root, const char *flags, pfz_buf *out);

/* includes.c: whether code that is quoted from a file with that system header has a use for it. */
bool code_needs_header(const pfz_buf *code, const char *header);

/* quote.c */

/* Of the identifier or the number that the text starts with, or 0. */
size_t c_word_length(pfz_span text);
/* Outside its comments and strings, where a program's own text could say anything. */
bool code_mentions(const pfz_buf *code, const char *word);
bool code_mentions_prefix(const pfz_buf *code, pfz_span prefix);
/* All that must come before the code: includes, new constants, and what it needs of the runtime. */
void emit_prelude(const pfz_buf *code, pfz_buf *out);

#endif
