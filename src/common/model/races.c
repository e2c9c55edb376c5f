/* Finds the operations that overlap, and from where on that hides what a name stands for. */
#include "common/model/model.h"

/* Whether it changes which event or ring a name stands for, or who may do what. */
static bool is_structural(const op *step)
{
    const uint64_t harmless = PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_CONSUME) | PFZ_BIT(OP_WORK) |
                              PFZ_BIT(OP_PRCTL) | PFZ_BIT(OP_CGROUP) | PFZ_BIT(OP_HOTPLUG) |
                              PFZ_BIT(OP_LINK) | PFZ_BIT(OP_POLL) | PFZ_BIT(OP_EPOLL) |
                              PFZ_BIT(OP_TOUCH) | PFZ_BIT(OP_BPF) | PFZ_BIT(OP_NOTIFY) |
                              PFZ_BIT(OP_AFFINITY) | PFZ_BIT(OP_HOLD);
    return !((harmless >> step->kind & 1) || model_ignores(step->kind)) || op_starts_task(step) ||
           (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_SET_OUTPUT);
}

/* Whether the kernel lets others see it either done or not begun. */
static bool is_atomic(const op *step)
{
    const uint64_t kinds = PFZ_BIT(OP_OPEN) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_MMAP) |
                           PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_EXIT);
    return !is_structural(step) || ((kinds >> step->kind & 1) && !step->arg[ARG_COPIES]);
}

static size_t scheduled_race(const prog *program, const op_result *results)
{
    schedule race = prog_schedule(program);
    /* At a program's end nothing waits for the first side. */
    bool is_awaited = race.first != NO_OP && race.first + 2 < program->count;
    return is_awaited && results[race.holds[0]].status >= 0 ? race.first : NO_OP;
}

size_t model_race_of_two_orders(const prog *program, const op_result *results)
{
    size_t first = scheduled_race(program, results);
    if (first == NO_OP)
        return NO_OP;
    const op *sides = &program->ops[first];
    for (size_t i = 0; i <= first + 1; i++) {
        if (i != first && program->ops[i].async)
            return NO_OP;
    }
    return is_atomic(sides) && is_atomic(sides + 1) ? first : NO_OP;
}

/*
 * An async operation may overlap all that comes before its task's next one. With a schedule, that
 * is just one operation.
 */
void model_find_races(model *m, const op_result *results, size_t ordered)
{
    const op *ops = m->program->ops;
    size_t count = m->program->count, race_start = 0;
    size_t pair = ordered == NO_OP ? scheduled_race(m->program, results) : ordered;
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1;
        bool is_of_pair = pair != NO_OP && i - pair < 2;
        m->raced[i] |= is_of_pair;
        bool runs_on = ops[i].async && i != pair && !(is_of_pair && ordered != NO_OP);
        for (; runs_on && next < count && ops[next].task != ops[i].task; next++)
            m->raced[i] = m->raced[next] = true;
        /* If it is its task's last, it also overlaps the end, when the others close everything. */
        if (runs_on && next == count)
            m->unknown_from = PFZ_MIN(m->unknown_from, i);
        race_start = m->raced[i] ? race_start : i + 1;
        m->has_races |= m->raced[i];
        m->raced_consumes += m->raced[i] && ops[i].kind == OP_CONSUME;
        if ((m->raced[i] && is_structural(&ops[i]) && !(is_of_pair && ordered != NO_OP)) ||
            results[i].status == STATUS_NOT_RUN || !model_follows(ops[i].kind))
            m->unknown_from = PFZ_MIN(m->unknown_from, PFZ_MIN(race_start, i));
    }
}
