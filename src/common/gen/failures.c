/* Makes the kernel's allocations fail. The model had best think that they did not. */
#include "common/gen/builder.h"

enum {
    ALLOCATIONS_OF_A_CALL = 10,
    ALLOCATIONS_OF_A_FORK = 36
};

void scenario_failing_allocation(builder *b)
{
    exercise_event(b, start_event(b, (open_request){choose_mode(b), NO_EVENT}));
    size_t at = b->program->count;
    emit_action(b);
    at = CHANCE(b, 60) ? BELOW(b, at + 1) : at;
    if (at == b->program->count || b->program->count == PROG_MAX_OPS)
        return;
    op fail = op_make(OP_FAIL, b->program->ops[at].task);
    fail.arg[ARG_COUNT] = BETWEEN(b, 1, CHANCE(b, 70) ? 6 : 60);
    prog_insert(b->program, at, fail);
    b->m.at = ++b->m.tasks.count;
}

/* Repeats the last operation, so that each of its allocations fails in turn. */
static void fail_each(builder *b, size_t allocations)
{
    size_t last = b->program->count - 1;
    for (size_t nth = 1; nth <= allocations && !op_starts_task(&b->program->ops[last]); nth++) {
        b->task = b->program->ops[last].task;
        EMIT(b, FAIL, WITH(COUNT, nth));
        builder_emit(b, op_clone(&b->program->ops[last]));
    }
}

/* What the failures have left is used afterwards, once anything that they freed is gone. */
void scenario_each_allocation_fails(builder *b)
{
    bool forks = CHANCE(b, 30);
    open_request request = {choose_mode(b), NO_EVENT, .has_pid = forks, PID_SELF,
                            forks ? "inherit !inherit_thread" : NULL};
    int event = forks || CHANCE(b, 60) ? start_event(b, request) : NO_EVENT;
    add_members(b, event, BELOW(b, 2));
    if (forks)
        EMIT(b, WORK, WITH(KIND, WORK_SPAWN));
    else if (event == NO_EVENT)
        open_event(b, request);
    else
        emit_action(b);
    if (b->program->count)
        fail_each(b, forks ? ALLOCATIONS_OF_A_FORK : ALLOCATIONS_OF_A_CALL);
    if (CHANCE(b, 50))
        emit_linger(b);
    exercise_event(b, holds_event(b, event) ? event : NO_EVENT);
}
