/* Finds the operations that overlap, and from where on that hides what a name stands for. */
#include "common/model/model.h"

/* Whether it changes which event or ring a name stands for, or who may do what. */
static bool is_structural(const op *step)
{
    const uint64_t harmless = PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_CONSUME) | PFZ_BIT(OP_WORK) |
                              PFZ_BIT(OP_PRCTL) | PFZ_BIT(OP_CGROUP) | PFZ_BIT(OP_HOTPLUG) |
                              PFZ_BIT(OP_LINK);
    return !((harmless >> step->kind & 1) || model_ignores(step->kind)) || op_starts_task(step) ||
           (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_SET_OUTPUT);
}

/* An async operation may overlap all that comes before its task's next one. */
void model_find_races(model *m, const op_result *results)
{
    const op *ops = m->program->ops;
    size_t count = m->program->count, race_start = 0;
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1;
        for (; ops[i].async && next < count && ops[next].task != ops[i].task; next++)
            m->raced[i] = m->raced[next] = true;
        /* If it is its task's last, it also overlaps the end, when the others close everything. */
        if (ops[i].async && next == count)
            m->unknown_from = PFZ_MIN(m->unknown_from, i);
        race_start = m->raced[i] ? race_start : i + 1;
        m->has_races |= m->raced[i];
        m->raced_consumes += m->raced[i] && ops[i].kind == OP_CONSUME;
        if ((m->raced[i] && is_structural(&ops[i])) || results[i].status == STATUS_NOT_RUN ||
            !model_follows(ops[i].kind))
            m->unknown_from = PFZ_MIN(m->unknown_from, PFZ_MIN(race_start, i));
    }
}
