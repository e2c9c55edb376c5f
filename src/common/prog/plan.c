#include "common/prog/plan.h"

#include <string.h>

enum {
    UPROBE_COUNTER_SHIFT = 32
};

op_plan op_plan_attr(const op *step)
{
    const char *unit = op_text(step, ARG_PMU);
    bool is_generic = pfz_type_is_generic(pfz_attr_get(step->attr, PFZ_ATTR_TYPE));
    bool has_site = step->arg[ARG_SITE] != SITE_NONE;
    bool is_uprobe = has_site && unit && strcmp(unit, "uprobe") == 0;
    const struct {
        bool applies;
        binding how;
    } rows[] = {
        {unit && is_generic, {PFZ_ATTR_CONFIG, SOURCE_PMU_TYPE, PFZ_PMU_TYPE_SHIFT, true}},
        {unit && !is_generic, {PFZ_ATTR_TYPE, SOURCE_PMU_TYPE}},
        {op_text(step, ARG_TRACEPOINT), {PFZ_ATTR_CONFIG, SOURCE_TRACEPOINT_ID}},
        {op_text(step, ARG_SYMBOL), {PFZ_ATTR_CONFIG1, SOURCE_SYMBOL}},
        {has_site && !is_uprobe, {PFZ_ATTR_CONFIG1, SOURCE_SITE_ADDRESS, 0, true}},
        {is_uprobe, {PFZ_ATTR_CONFIG1, SOURCE_EXECUTABLE}},
        {is_uprobe, {PFZ_ATTR_CONFIG2, SOURCE_SITE_OFFSET, 0, true}},
        {is_uprobe && step->arg[ARG_COUNTER],
         {PFZ_ATTR_CONFIG, SOURCE_COUNTER_OFFSET, UPROBE_COUNTER_SHIFT, true}},
    };
    op_plan plan = {.fences_attr = step->attr->length != pfz_attr_stated_size(step->attr) ||
                                   step->attr->length % 8};
    /* The clocks patch nothing, and `work kind=patch_text` counts on the major faults doing so. */
    uint64_t config = pfz_attr_get(step->attr, PFZ_ATTR_CONFIG);
    if (pfz_attr_get(step->attr, PFZ_ATTR_TYPE) == PFZ_TYPE_SOFTWARE &&
        config > PFZ_COUNT_SW_TASK_CLOCK && config <= PFZ_COUNT_SW_CGROUP_SWITCHES &&
        config != PFZ_COUNT_SW_PAGE_FAULTS_MAJ)
        plan.idle_software_id = (uint8_t)config;
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        const pfz_field_info *field = &pfz_fields[rows[i].how.field];
        if (rows[i].applies && (size_t)field->offset + field->bytes <= step->attr->length)
            plan.bindings[plan.binding_count++] = rows[i].how;
    }
    return plan;
}

void binding_apply(const binding *how, uint64_t number, pfz_attr *attr)
{
    pfz_attr_field field = (pfz_attr_field)how->field;
    pfz_attr_set(attr, field, (how->adds ? pfz_attr_get(attr, field) : 0) + (number << how->shift));
}

/* The last operation of that one's task before it, if that is a `hold`. */
static size_t hold_of(const prog *program, size_t index)
{
    for (size_t i = index; i-- > 0;) {
        if (program->ops[i].task == program->ops[index].task)
            return program->ops[i].kind == OP_HOLD ? i : NO_OP;
    }
    return NO_OP;
}

schedule prog_schedule(const prog *program)
{
    for (size_t i = 0; i + 1 < program->count; i++) {
        const op *step = &program->ops[i];
        if (step->async && !op_starts_task(step) && step->task != step[1].task &&
            step->kind != OP_HOLD && step[1].kind != OP_HOLD && hold_of(program, i) != NO_OP)
            return (schedule){i, {hold_of(program, i), hold_of(program, i + 1)}};
    }
    return (schedule){NO_OP, {NO_OP, NO_OP}};
}

const char *prog_schedule_fault(const prog *program)
{
    schedule race = prog_schedule(program);
    bool has_place = false, has_hotplug = false;
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        has_hotplug |= step->kind == OP_HOTPLUG;
        if (op_text(step, ARG_IN) && !op_text(step, ARG_AT))
            return "a hold has 'in' without 'at'";
        if (!op_text(step, ARG_AT))
            continue;
        has_place = true;
        if (step->arg[ARG_COUNT] == 0)
            return "a hold has count=0, and calls count from 1";
        if (i != race.holds[0] && i != race.holds[1])
            return "a hold belongs to no race: its task's next operation must be async, no fork, "
                   "and followed at once by another task's";
    }
    return has_place && has_hotplug ? "a hold cannot be kept in a program with hotplug" : NULL;
}

static void plan_race(const prog *program, op_plan *plans)
{
    schedule found = prog_schedule(program);
    if (found.first == NO_OP)
        return;
    plans[found.first + 1].passes_early = false;
    const size_t places[] = {found.holds[0], found.holds[1], found.first, found.first + 1,
                             found.first + 2};
    for (size_t i = 0; i < PFZ_COUNT(places); i++) {
        if (places[i] < program->count)
            plans[places[i]].role = (uint8_t)(HOLDS_FIRST + i);
    }
}

void prog_plan(const prog *program, op_plan *plans)
{
    uint32_t failing[PROG_TASKS] = {0};
    bool shows_ids = false, has_read = false, is_compat[PROG_TASKS] = {0};
    for (size_t i = 0; i < program->count; i++) {
        shows_ids |= program->ops[i].kind == OP_CONSUME;
        has_read |= program->ops[i].kind == OP_READ;
    }
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        plans[i] = step->attr ? op_plan_attr(step) : (op_plan){0};
        /* What follows may be the child's, so the start of a task is always waited for. */
        plans[i].passes_early = step->async && !op_starts_task(step);
        plans[i].is_compat = is_compat[step->task];
        if (step->kind == OP_COMPAT)
            is_compat[step->task] = step->arg[ARG_ON];
        if (op_starts_task(step))
            is_compat[step->arg[ARG_CHILD]] = is_compat[step->task];
        plans[i].failing_nth = failing[step->task];
        failing[step->task] = step->kind == OP_FAIL ? (uint32_t)step->arg[ARG_COUNT] : 0;
        shows_ids |= has_read && step->kind == OP_OPEN &&
                     (pfz_attr_get(step->attr, PFZ_ATTR_READ_FORMAT) & PFZ_FORMAT_ID);
    }
    for (size_t i = 0; shows_ids && i < program->count; i++)
        plans[i].asks_for_id = program->ops[i].kind == OP_OPEN;
    plan_race(program, plans);
}
