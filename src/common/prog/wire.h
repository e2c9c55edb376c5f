/* A program as the executor gets it. Both ends are one build, so this form is never stored. */
#ifndef PFZ_PROG_WIRE_H
#define PFZ_PROG_WIRE_H

#include "common/prog/plan.h"

typedef struct wire_op {
    uint8_t kind;
    uint8_t task;
    op_plan plan;
    uint32_t attr_length;
    uint64_t attr;           /* where its bytes lie in the payload, or 0 */
    uint64_t arg[ARG_LIMIT]; /* for a text: where it lies in the payload, or 0 */
} wire_op;

typedef struct wire_prog {
    uint32_t count;
    uint32_t payload_size;
    wire_op ops[PROG_MAX_OPS];
    char payload[PROG_MAX_PAYLOAD + 8];
} wire_prog;

/* An operation's status is 0, an errno, or one of these. */
enum {
    STATUS_NOT_RUN = -1, /* its task was gone, or the program was killed first */
    STATUS_MISSING = -2, /* this kernel lacks the PMU or the tracepoint that it names */
};

typedef struct op_result {
    int32_t status;
    uint32_t trace_end; /* how far its task's KCOV trace had come by its end, or 0 */
    uint64_t value; /* an event's id, the size written back with E2BIG, the bytes read, and so on */
    uint32_t evidence_at, evidence_size; /* see prog/evidence.h */
    uint64_t started_ns, ended_ns;       /* by CLOCK_MONOTONIC */
    uint32_t is_new, closes_on_exec;     /* an open's descriptor */
} op_result;

/* The program must have passed prog_check_next, which keeps it within the limits. */
void wire_encode(const prog *program, wire_prog *wire);
/* Copies only what is in use. */
void wire_copy(wire_prog *to, const wire_prog *from);

static inline const char *wire_text(const wire_prog *wire, const wire_op *step, arg_id id)
{
    return step->arg[id] ? wire->payload + step->arg[id] : NULL;
}

#endif
