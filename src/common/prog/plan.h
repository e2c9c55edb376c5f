/* What goes with an operation's call. The executor and a C reproducer both follow it. */
#ifndef PFZ_PROG_PLAN_H
#define PFZ_PROG_PLAN_H

#include "common/prog/prog.h"

/* The numbers that only a running program knows, each with the C that gives it. */
/* clang-format off */
#define SOURCES(X) \
    X(PMU_TYPE, number_of(pmu_type, TEXT(PMU))) \
    X(TRACEPOINT_ID, number_of(tracepoint_id, TEXT(TRACEPOINT))) \
    X(SYMBOL, (uintptr_t)TEXT(SYMBOL)) \
    X(SITE_ADDRESS, (uintptr_t)NAME(site_, SITE)) \
    X(SITE_OFFSET, file_offset((uintptr_t)NAME(site_, SITE))) \
    X(EXECUTABLE, (uintptr_t)"/proc/self/exe") \
    X(COUNTER_OFFSET, file_offset((uintptr_t)site_counters))
/* clang-format on */

typedef enum number_source {
#define SOURCE_ID(id, expression) SOURCE_##id,
    SOURCES(SOURCE_ID) SOURCE_LIMIT
#undef SOURCE_ID
} number_source;

/* Puts such a number into the attr, in place of what the operation names. */
typedef struct binding {
    uint8_t field;  /* a pfz_attr_field */
    uint8_t source; /* a number_source */
    uint8_t shift;
    bool adds; /* to the field's own value, which it otherwise replaces */
} binding;

/* A program's schedule: an async operation with a `hold`, and the next one, of another task. */
typedef struct schedule {
    size_t first;    /* NO_OP if there is none */
    size_t holds[2]; /* of each side; NO_OP for none */
} schedule;

schedule prog_schedule(const prog *program);
/* Why a hold of the program can never be kept, or NULL. */
const char *prog_schedule_fault(const prog *program);

typedef enum race_role {
    NOT_IN_RACE,
    HOLDS_FIRST,
    HOLDS_SECOND,
    RACE_FIRST,
    RACE_SECOND,
    AFTER_RACE /* it waits for both */
} race_role;

typedef struct op_plan {
    binding bindings[6];
    uint8_t binding_count;
    bool fences_attr;         /* its size is not its length, so nothing readable may follow it */
    bool passes_early;        /* the next operation starts before it, and not after it */
    bool asks_for_id;         /* with the ID ioctl, since what the program reads will show ids */
    bool is_compat;           /* its task acts as a 32-bit one */
    uint8_t idle_software_id; /* of an idle event that would make it quicker, or 0 */
    uint8_t role;             /* a race_role */
    uint32_t failing_nth;     /* the allocation that fails in it, or 0 */
} op_plan;

/* One for each operation. */
void prog_plan(const prog *program, op_plan *plans);
/* Only the part that concerns its attr. */
op_plan op_plan_attr(const op *step);
void binding_apply(const binding *how, uint64_t number, pfz_attr *attr);

#endif
