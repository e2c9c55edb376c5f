#include "common/model/model.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

model model_start(const prog *program, const target *kernel)
{
    return (model){program,
                   .kernel = *kernel,
                   .max_contexts = DEFAULT_MAX_CONTEXTS,
                   .processes = {{.cgroup = NO_CGROUP}},
                   .capabilities = {kernel->capabilities},
                   .cpus = {ANY_CPU},
                   .unknown_from = NO_OP};
}

void model_finish(model *m)
{
    for (event_state *each; (each = m->first); free(each)) {
        m->first = each->next;
        pfz_attr_free(each->attr);
    }
    for (ring_state *each; (each = m->rings); free(each))
        m->rings = each->next;
}

process *model_process(model *m, unsigned task)
{
    return &m->processes[m->tasks.process[task]];
}

static event_state *named_by(model *m, const op *step, arg_id id)
{
    return step->arg[id] < PROG_EVENTS ? model_process(m, step->task)->events[step->arg[id]] : NULL;
}

event_state *model_likely_event(model *m, arg_id id)
{
    const op *step = &m->program->ops[m->at];
    return id == ARG_RING ? model_process(m, step->task)->rings[step->arg[id]].owner
                          : named_by(m, step, id);
}

event_state *model_event(model *m, arg_id id)
{
    const op *step = &m->program->ops[m->at];
    bool is_sure =
        m->at < m->unknown_from &&
        (id != ARG_RING || model_process(m, step->task)->rings[step->arg[id]].is_whole_ring);
    return is_sure ? model_likely_event(m, id) : NULL;
}

const pmu *model_pmu_of(const op *open, const target *kernel)
{
    const char *name = op_text(open, ARG_PMU);
    if (name)
        return target_find_pmu(kernel, name);
    uint64_t type = FIELD(open, TYPE);
    return pfz_type_is_of_core(type) ? target_core_pmu(kernel) : target_pmu_of_type(kernel, type);
}

unsigned model_denied(const model *m, const op *step)
{
    uint64_t pid = step->arg[ARG_PID];
    /* A thread's exec changes its id, and threads may look at each other whatever their users. */
    bool is_foreign = pid < PROG_TASKS && (m->dropped >> step->task & 1) && !m->has_run_exec &&
                      !((m->dropped | m->half_dropped) >> pid & 1) &&
                      m->tasks.process[pid] != m->tasks.process[step->task];
    return privileges_denied(m->kernel.paranoid, m->capabilities[step->task]) &
           (is_foreign ? ~0u : ~(unsigned)PRIVILEGES_OVER_OTHERS);
}

static event_state *leader_of(model *m, const op *open)
{
    return open->arg[ARG_FLAGS] & PFZ_FLAG_FD_NO_GROUP ? NULL : named_by(m, open, ARG_GROUP);
}

open_call model_call_of(model *m, const op *open)
{
    uint64_t pid = open->arg[ARG_PID];
    const event_state *leader = leader_of(m, open);
    return (open_call){
        .attr = open->attr,
        .unit = model_pmu_of(open, &m->kernel),
        .tracepoint = op_text(open, ARG_TRACEPOINT),
        .denied = model_denied(m, open),
        .scope = pid == PID_ALL       ? SCOPE_ALL_TASKS
                 : pid_is_cgroup(pid) ? SCOPE_CGROUP
                                      : SCOPE_TASK,
        .subject = pid == PID_SELF ? open->task : (unsigned)pid,
        .cpu = (int32_t)open->arg[ARG_CPU],
        .flags = open->arg[ARG_FLAGS],
        .leader = leader ? &leader->call : NULL,
    };
}

/* The kernel reads no more than `size` bytes. A length that falls short is left as it is. */
static pfz_attr *attr_as_seen(const op *open, const pmu *named)
{
    pfz_attr *attr = must_have(pfz_attr_clone(open->attr));
    uint64_t size = PFZ_MAX(pfz_attr_stated_size(attr), PFZ_ATTR_FIRST_SIZE);
    if (size < attr->length)
        pfz_attr_set_length(attr, (size_t)size);
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_TYPE);
    if (named && !pfz_type_is_generic(type))
        pfz_attr_set(attr, PFZ_ATTR_TYPE, named->type);
    return attr;
}

event_state model_describe_open(model *m)
{
    const op *open = &m->program->ops[m->at];
    event_state made = {*open,
                        m->at,
                        .call = model_call_of(m, open),
                        .passes = IS_ON,
                        .leader = leader_of(m, open),
                        .ring = NO_RING};
    made.call.attr = made.attr = attr_as_seen(open, op_text(open, ARG_PMU) ? made.call.unit : NULL);
    made.max_stack =
        FIELD(&made, SAMPLE_MAX_STACK) ? FIELD(&made, SAMPLE_MAX_STACK) : m->kernel.max_stack;
    /* A thread that has run exec has the id of one that has ended. */
    if (made.call.scope == SCOPE_TASK && made.call.subject < PROG_TASKS &&
        prog_task_is_alive(&m->tasks, made.call.subject))
        made.counted = 1u << made.call.subject;
    made.may_count = made.counted ? made.counted : EVERY_TASK;
    made.state = FIELD(&made, DISABLED) ? IS_OFF : IS_ON;
    for (unsigned task = 0; task < PROG_TASKS; task++)
        made.states[task] = made.state;
    for (meter_id id = 0; id < METER_LIMIT; id++)
        made.meters[id] = (meter){{true, true, .op = NO_OP}, m->at};
    made.source = source_of(open, made.attr, &made.call);
    made.watched = FIELD(&made, BP_ADDR);
    made.period = FIELD(&made, FREQ) ? 0 : FIELD(&made, SAMPLE_PERIOD);
    made.sig_data = FIELD(&made, SIG_DATA);
    return made;
}

event_state *model_output_of(event_state *writer)
{
    while (writer->output != writer)
        writer = writer->output;
    return writer;
}

bool model_is_off(const event_state *counter)
{
    return counter->state == IS_OFF ||
           (counter->leader->state == IS_OFF && !counter->leader->group_changed);
}

/* It does so when the interrupts of a hardware PMU take too long. */
bool model_knows_rate(const model *m)
{
    return m->kernel.is_guest && !target_core_pmu(&m->kernel);
}

unsigned model_ending_tasks(const model *m)
{
    const op *step = &m->program->ops[m->at];
    prog_checker after = m->tasks;
    if (step->kind == OP_EXIT || step->kind == OP_KILL || step->kind == OP_EXEC)
        prog_check_next(&after, step);
    return after.ended & ~m->tasks.ended;
}

static bool maps_ring_of(const model *m, unsigned task, const event_state *owner)
{
    const mapping *rings = m->processes[m->tasks.process[task]].rings;
    for (const mapping *each = rings; each < rings + PROG_RINGS; each++) {
        if (each->owner == owner && each->is_whole_ring)
            return true;
    }
    return false;
}

bool model_holds_ring(const model *m, const event_state *owner)
{
    return maps_ring_of(m, m->program->ops[m->at].task, owner);
}

bool model_has_mapped(const model *m, const event_state *owner)
{
    for (unsigned task = 0; task < PROG_TASKS && owner->mappings; task++) {
        if (prog_task_is_alive(&m->tasks, task) && maps_ring_of(m, task, owner))
            return true;
    }
    return false;
}

bool model_never_had_ring(const event_state *counter)
{
    return !counter->mappings && !counter->was_redirected;
}

uint64_t model_largest_sample(const model *m, const event_state *writer)
{
    const struct {
        uint64_t field, bytes;
    } parts[] = {
        {UINT64_MAX, 256},
        {PFZ_SAMPLE_READ, 24 * (m->event_count + (writer->leader->group_changed ? 1024 : 0))},
        {PFZ_SAMPLE_CALLCHAIN, 8 * (writer->max_stack + DEFAULT_MAX_CONTEXTS)},
        {PFZ_SAMPLE_RAW, FIELD(writer, TYPE) == PFZ_TYPE_SOFTWARE ? 0 : 1024},
        {PFZ_SAMPLE_BRANCH_STACK, 2048},
        {PFZ_SAMPLE_REGS_USER, UINT64_C(8) * pfz_popcount(FIELD(writer, SAMPLE_REGS_USER))},
        {PFZ_SAMPLE_REGS_INTR, UINT64_C(8) * pfz_popcount(FIELD(writer, SAMPLE_REGS_INTR))},
        {PFZ_SAMPLE_STACK_USER, FIELD(writer, SAMPLE_STACK_USER)},
        {PFZ_SAMPLE_AUX, FIELD(writer, AUX_SAMPLE_SIZE)},
    };
    uint64_t bytes = 0;
    for (size_t i = 0; i < PFZ_COUNT(parts); i++)
        bytes += FIELD(writer, SAMPLE_TYPE) & parts[i].field ? parts[i].bytes : 0;
    return bytes;
}

bool event_has_pmu(const event_state *counter, const char *name)
{
    return counter->call.unit && strcmp(counter->call.unit->name, name) == 0;
}

bool event_is_software(const event_state *counter)
{
    uint64_t type = FIELD(counter, TYPE);
    return type == PFZ_TYPE_SOFTWARE || type == PFZ_TYPE_TRACEPOINT ||
           type == PFZ_TYPE_BREAKPOINT || event_has_pmu(counter, "kprobe") ||
           event_has_pmu(counter, "uprobe");
}
