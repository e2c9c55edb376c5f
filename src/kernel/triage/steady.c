#include "kernel/triage/steady.h"

enum {
    LINGER_MS = 60,
    MOST_ADDED = 12
};

static bool is_work(const op *step, uint64_t kinds)
{
    return step->kind == OP_WORK && (kinds >> step->arg[ARG_KIND] & 1);
}

static bool releases(const op *step)
{
    const uint64_t kinds = PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_EXIT) |
                           PFZ_BIT(OP_EXEC) | PFZ_BIT(OP_KILL) | PFZ_BIT(OP_CGROUP) |
                           PFZ_BIT(OP_HOTPLUG) | PFZ_BIT(OP_FILE);
    return (kinds >> step->kind & 1) || is_work(step, WORKS_THAT_FORK | PFZ_BIT(WORK_LINGER));
}

prog *prog_with_lingering(const prog *program)
{
    prog *copy = prog_clone(program);
    for (size_t at = copy->count, added = 0; at && added < MOST_ADDED && copy->count < PROG_MAX_OPS;
         at--) {
        const op *step = &copy->ops[at - 1];
        if (!releases(step) || step->async)
            continue;
        /* A task that has ended cannot wait, but the next one can. */
        op linger = op_make(OP_WORK, step->kind != OP_EXIT ? step->task
                                     : at < copy->count    ? step[1].task
                                                           : 0);
        linger.arg[ARG_KIND] = WORK_LINGER;
        linger.arg[ARG_COUNT] = LINGER_MS;
        prog_insert(copy, at, linger);
        added++;
    }
    prog_repair(copy);
    return copy;
}

size_t prog_count_lingering(const prog *program)
{
    size_t count = 0;
    for (size_t i = 0; i < program->count; i++)
        count += is_work(&program->ops[i], PFZ_BIT(WORK_LINGER)) &&
                 program->ops[i].arg[ARG_COUNT] >= LINGER_MS;
    return count;
}
