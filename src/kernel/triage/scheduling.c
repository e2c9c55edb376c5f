#include "kernel/triage/scheduling.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/prog/places.h"

#include <stdlib.h>

enum {
    MOST_NTH = 3
};

/* The async operation and its rival stand together, once in each order. It takes over the rival. */
static void add_pair(const prog *program, size_t async, size_t removed, op rival, prog_list *pairs)
{
    for (size_t is_swapped = 0; is_swapped < 2; is_swapped++) {
        prog *pair = prog_clone(program);
        if (removed != NO_OP)
            prog_remove(pair, removed);
        prog_insert(pair, async + !is_swapped, op_clone(&rival));
        pair->ops[async].async = true;
        pair->ops[async + 1].async = false;
        prog_insert(pair, async, op_make(OP_HOLD, pair->ops[async].task))->arg[ARG_CPU] = 1;
        prog_repair(pair);
        if (prog_schedule(pair).first == async + 1)
            *XPUSH(pairs->items, pairs->count) = pair;
        else
            prog_free(pair);
    }
    op_clear(&rival);
}

static prog_list pairs_of(const prog *program)
{
    prog_list pairs = {0};
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        size_t next = i + 1;
        for (; step->async && next < program->count && program->ops[next].task != step->task;
             next++)
            add_pair(program, i, next, op_clone(&program->ops[next]), &pairs);
        /* At the program's end, the other tasks exit. */
        for (unsigned task = 0; step->async && next == program->count && task < PROG_TASKS;
             task++) {
            if (task != step->task)
                add_pair(program, i, NO_OP, op_make(OP_EXIT, task), &pairs);
        }
    }
    return pairs;
}

static bool find_place(replayer *r, prog *pair, uint64_t ends_at, shrink_test *hits, void *context)
{
    outcome result;
    if (replayer_run(r, pair, (job){.trace = TRACE_PLACES}, &result, NULL) != PFZ_OK ||
        result.kind != OUTCOME_DONE)
        return false;
    kernel_path *first = xcalloc(1, sizeof *first);
    path_take(first, result.answer->trace, result.answer->trace_count, 0);
    bool has_hit = false;
    for (size_t i = 0; i < first->count && !has_hit && clock_now_ms() < ends_at; i++) {
        if (watched_functions[first->places[i].function].use == DROPS_MUTEX ||
            path_nth(first, i) > MOST_NTH)
            continue;
        hold_at_place(&pair->ops[prog_schedule(pair).holds[0]], first, i);
        has_hit = hits(context, &(prog_list){&pair, 1});
    }
    free(first);
    return has_hit;
}

prog *find_schedule(replayer *r, const prog *program, uint64_t ends_at, shrink_test *hits,
                    void *context)
{
    prog_list pairs = pairs_of(program);
    prog *found = NULL;
    for (size_t i = 0; i < pairs.count && !found && clock_now_ms() < ends_at; i++)
        found = find_place(r, pairs.items[i], ends_at, hits, context) ? prog_clone(pairs.items[i])
                                                                      : NULL;
    prog_list_clear(&pairs);
    return found;
}
