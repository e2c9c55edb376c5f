/* A test program: a short list of operations over numbered tasks, events, rings and cgroups. */
#ifndef PFZ_PROG_PROG_H
#define PFZ_PROG_PROG_H

#include "common/os/keyed.h"
#include "common/prog/args.h"
#include "lib/attr/attr.h"

enum {
    PROG_MAX_OPS = 256,
    PROG_MAX_PAYLOAD = 96 << 10, /* bytes of all attrs and texts together */
    PROG_MAX_FILE = 1 << 20,
};

#define NO_OP SIZE_MAX
#define PROG_SUFFIX ".prog"

extern const file_format prog_format;

typedef enum op_kind {
#define OP(id, ...) OP_##id,
#include "common/prog/ops.def"
    OP_LIMIT
} op_kind;

typedef struct op_info {
    const char *name;
    uint64_t needs; /* bit N: argument N */
    uint64_t allows;
    enum {
        ATTR_NEVER,
        ATTR_OPTIONAL,
        ATTR_NEEDED
    } attr;
    unsigned weight; /* among the generator's actions; 0 if that has code for it */
} op_info;

extern const op_info prog_ops[OP_LIMIT];

typedef struct op {
    op_kind kind;
    uint8_t task;
    bool async;     /* the next operation starts without waiting for this one */
    uint8_t origin; /* the generator's note of how it made an open; never saved */
    uint64_t arg[ARG_FIRST_TEXT];
    char *texts[ARG_LIMIT - ARG_FIRST_TEXT];
    pfz_attr *attr;
} op;

typedef struct prog {
    op *ops;
    size_t count;
} prog;

static inline bool op_takes(op_kind kind, arg_id id)
{
    return (prog_ops[kind].needs | prog_ops[kind].allows) >> id & 1;
}

static inline bool op_starts_task(const op *step)
{
    return op_takes(step->kind, ARG_CHILD);
}

/* Itself, or later from a signal's handler. */
static inline bool op_makes_ioctl(const op *step, ioctl_request request)
{
    return step->kind == OP_IOCTL ? step->arg[ARG_REQUEST] == request
                                  : step->kind == OP_ON_SIGNAL && request <= IOC_PERIOD &&
                                        step->arg[ARG_THEN] == request;
}

/* NULL when it is not given. */
static inline const char *op_text(const op *step, arg_id id)
{
    return step->texts[id - ARG_FIRST_TEXT];
}

/* With each argument at its fallback. */
op op_make(op_kind kind, unsigned task);
op op_clone(const op *step);
void op_clear(op *step);
/* Copies the text, which may be NULL. */
void op_set_text(op *step, arg_id id, const char *text);

prog *prog_new(void);
prog *prog_clone(const prog *program);
void prog_free(prog *program);
/* Takes over what the operation owns. The pointer is good until the program next changes. */
op *prog_insert(prog *program, size_t index, op step);
void prog_remove(prog *program, size_t index);

/* Programs that run one after another. It owns them. */
typedef struct prog_list {
    prog **items;
    size_t count;
} prog_list;

prog_list prog_list_clone(const prog_list *list);
void prog_list_clear(prog_list *list);
size_t prog_list_operations(const prog_list *list);

/* Follows a program's tasks and size from its start. Begin with {0}. */
typedef struct prog_checker {
    unsigned forked, ended; /* bit N: task N */
    uint8_t process[PROG_TASKS];
    size_t count, payload, holds;
} prog_checker;

bool prog_task_is_alive(const prog_checker *checker, unsigned task);
/* Steps over the operation, or returns why it cannot come next. */
const char *prog_check_next(prog_checker *checker, const op *step);
/* Removes each operation that cannot stand where it does. */
void prog_repair(prog *program);

/* The text form. A message names the line. */
prog *prog_parse(pfz_span text, pfz_error *error);
prog *prog_load(const char *path, pfz_error *error);
void prog_print(const prog *program, pfz_buf *out);
void op_print(const op *step, pfz_buf *out);

#endif
