#include "common/prog/prog.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

const file_format prog_format = {"program", 1};

const op_info prog_ops[OP_LIMIT] = {
#define OP(id, name, needs, allows, attr, step, weight, calls) {#name, needs, allows, attr, weight},
#include "common/prog/ops.def"
};

op op_make(op_kind kind, unsigned task)
{
    op step = {.kind = kind, .task = (uint8_t)task};
    for (arg_id id = 0; id < ARG_FIRST_TEXT; id++)
        step.arg[id] = prog_args[id].fallback;
    return step;
}

op op_clone(const op *step)
{
    op copy = *step;
    for (size_t i = 0; i < PFZ_COUNT(copy.texts); i++)
        copy.texts[i] = step->texts[i] ? xstrdup(step->texts[i]) : NULL;
    copy.attr = step->attr ? must_have(pfz_attr_clone(step->attr)) : NULL;
    return copy;
}

void op_clear(op *step)
{
    for (size_t i = 0; i < PFZ_COUNT(step->texts); i++)
        free(step->texts[i]);
    pfz_attr_free(step->attr);
    *step = op_make(step->kind, step->task);
}

void op_set_text(op *step, arg_id id, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(step->texts[id - ARG_FIRST_TEXT]);
    step->texts[id - ARG_FIRST_TEXT] = copy;
}

prog *prog_new(void)
{
    return xcalloc(1, sizeof(prog));
}

prog *prog_clone(const prog *program)
{
    prog *copy = prog_new();
    for (size_t i = 0; i < program->count; i++)
        prog_insert(copy, i, op_clone(&program->ops[i]));
    return copy;
}

void prog_free(prog *program)
{
    if (!program)
        return;
    for (size_t i = 0; i < program->count; i++)
        op_clear(&program->ops[i]);
    free(program->ops);
    free(program);
}

op *prog_insert(prog *program, size_t index, op step)
{
    program->ops = xgrow(program->ops, program->count, sizeof step);
    op *place = &program->ops[index];
    memmove(place + 1, place, (program->count++ - index) * sizeof step);
    *place = step;
    return place;
}

void prog_remove(prog *program, size_t index)
{
    op *place = &program->ops[index];
    op_clear(place);
    memmove(place, place + 1, (--program->count - index) * sizeof *place);
}

bool prog_task_is_alive(const prog_checker *checker, unsigned task)
{
    return ((checker->forked | 1) & ~checker->ended) >> task & 1;
}

/* The executor's copy has each piece aligned, and each text ended. */
static size_t payload_of(const op *step)
{
    size_t size = step->attr ? step->attr->length + 8 : 0;
    for (size_t i = 0; i < PFZ_COUNT(step->texts); i++)
        size += step->texts[i] ? strlen(step->texts[i]) + 8 : 0;
    return size;
}

static void end_other_threads(prog_checker *checker, unsigned task)
{
    for (unsigned other = 0; other < PROG_TASKS; other++) {
        if (other != task && prog_task_is_alive(checker, other) &&
            checker->process[other] == checker->process[task])
            checker->ended |= 1u << other;
    }
    checker->process[task] = (uint8_t)task;
}

const char *prog_check_next(prog_checker *checker, const op *step)
{
    unsigned child = (unsigned)step->arg[ARG_CHILD];
    size_t payload = checker->payload + payload_of(step);
    if (checker->count == PROG_MAX_OPS)
        return "past the limit of 256 operations";
    if (payload > PROG_MAX_PAYLOAD)
        return "past the limit of 96 KiB for all attrs and texts";
    if (checker->ended >> step->task & 1)
        return "this task has ended already";
    if (!prog_task_is_alive(checker, step->task))
        return "no earlier fork makes this task";
    if (op_starts_task(step) && (checker->forked | 1) >> child & 1)
        return "that child exists already";
    if (step->kind == OP_HOLD && checker->holds == 2)
        return "past the limit of two holds, one for each side of a race";

    checker->count++;
    checker->holds += step->kind == OP_HOLD;
    checker->payload = payload;
    if (op_starts_task(step)) {
        checker->forked |= 1u << child;
        checker->process[child] =
            step->arg[ARG_AS] == AS_THREAD ? checker->process[step->task] : (uint8_t)child;
    }
    if (step->kind == OP_EXEC ||
        (step->kind == OP_EXIT && checker->process[step->task] == step->task))
        end_other_threads(checker, step->task);
    if (step->kind == OP_EXIT)
        checker->ended |= 1u << step->task;
    uint64_t victim = step->arg[ARG_PID];
    if (step->kind == OP_KILL && victim < PROG_TASKS &&
        prog_task_is_alive(checker, (unsigned)victim) &&
        checker->process[victim] != checker->process[step->task]) {
        end_other_threads(checker, (unsigned)victim);
        checker->ended |= 1u << victim;
    }
    return NULL;
}

void prog_repair(prog *program)
{
    prog_checker checker = {0};
    for (size_t i = 0; i < program->count;) {
        if (prog_check_next(&checker, &program->ops[i]))
            prog_remove(program, i);
        else
            i++;
    }
}

prog_list prog_list_clone(const prog_list *list)
{
    prog_list copy = {0};
    for (size_t i = 0; i < list->count; i++)
        *XPUSH(copy.items, copy.count) = prog_clone(list->items[i]);
    return copy;
}

void prog_list_clear(prog_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        prog_free(list->items[i]);
    free(list->items);
    *list = (prog_list){0};
}

size_t prog_list_operations(const prog_list *list)
{
    size_t sum = 0;
    for (size_t i = 0; i < list->count; i++)
        sum += list->items[i]->count;
    return sum;
}
