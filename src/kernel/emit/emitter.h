/* The emitter's inside. */
#ifndef PFZ_EMIT_EMITTER_H
#define PFZ_EMIT_EMITTER_H

#include "kernel/emit/emit.h"

typedef struct c_name {
    char text[40];
} c_name;

typedef struct emitter {
    const emit_request *request;
    const prog *program;    /* the one being written */
    const violation *wrong; /* its own, or NULL */
    bool is_supervised;     /* main runs the program in a child, and they share `state` */
    bool may_fault;         /* a ring's memory may be gone or read-only when it is touched */
    c_name attr_names[PROG_MAX_OPS];
    unsigned attrs_of_event[FD_FILE + 1];
    pfz_buf attrs;  /* their definitions */
    pfz_buf set_up; /* the statements that complete them */
} emitter;

/* attrs.c: defines the attr of the program's operation, and names it in attr_names. */
void emit_attr(emitter *e, size_t index);
/* An expression that points at it. */
c_name emit_attr_pointer(const emitter *e, size_t index);

/* ops.c: the statements of any operation but fork, exec and exit. */
void emit_op(const emitter *e, size_t index, pfz_buf *out);
void emit_string(const char *text, pfz_buf *out);
void emit_number(uint64_t value, pfz_buf *out);

/* helpers.c */

bool code_mentions(const pfz_buf *code, const char *word);
/* All that must come before the code: includes, constants that old headers lack, and helpers. */
void emit_prelude(const pfz_buf *code, pfz_buf *out);

#endif
