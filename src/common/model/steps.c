/* What each operation means: the steps that the rows of prog/ops.def name. */
#include "common/model/steps.h"

#include "common/os/alloc.h"

#include <string.h>

/* For an operation after which nothing can be told of its program's events. */
#define step_unknown NULL

static void step_nothing(model *m, const change *c)
{
    (void)m;
    (void)c;
}

void model_count_probes(model *m, const op *step, const pfz_attr *attr, const open_call *call)
{
    size_t count = step->arg[ARG_COPIES] ? PROG_EVENTS : 1;
    if (pfz_attr_get(attr, PFZ_ATTR_TYPE) == PFZ_TYPE_BREAKPOINT) {
        m->breakpoints += step->kind == OP_OPEN ? count : 0;
        m->watchpoints += pfz_attr_get(attr, PFZ_ATTR_BP_TYPE) != PFZ_BREAKPOINT_X ? count : 0;
    }
    m->uprobes += call->unit && strcmp(call->unit->name, "uprobe") == 0;
}

static event_state *add_event(model *m, const change *c)
{
    event_state **end = &m->first, *group = model_likely_event(m, ARG_GROUP);
    while (*end)
        end = &(*end)->next;
    event_state *made = *end = xcalloc(1, sizeof *made);
    *made = model_describe_open(m);
    m->event_count++;
    made->id = c->result.value;
    made->output = made;
    /* The kernel takes a member as a leader only once its own has gone. */
    made->leader = made->leader ? made->leader->leader : made;
    made->leader->group_changed |= c->step->arg[ARG_COPIES] && made->leader != made;
    made->leader->group_has_hardware |= !event_is_software(made);
    m->has_copies |= c->step->arg[ARG_COPIES] != 0;
    /* No later operation reaches the copies. */
    m->may_be_under_way[SIGNAL_TRAP] |= c->step->arg[ARG_COPIES] && FIELD(made, SIGTRAP);
    model_count_probes(m, c->step, made->attr, &made->call);
    made->started_alone = made->state != IS_OFF && made->leader->state != IS_OFF;
    if (group && (made->call.flags & PFZ_FLAG_FD_OUTPUT)) {
        made->ring_has_unknown_writers = c->step->arg[ARG_COPIES] != 0;
        model_redirect(made, group);
    }
    return made;
}

static void step_open(model *m, const change *c)
{
    uint64_t name = c->step->arg[ARG_EVENT];
    event_state *made = c->succeeded ? add_event(m, c) : NULL;
    if (c->result.status >= 0 && name < PROG_EVENTS) {
        c->own->events[name] = made;
        m->named_events |= 1u << name;
    }
}

/* Unless one of those tasks still has its descriptor. */
static void note_closing(const model *m, event_state *counter, unsigned holders)
{
    uint64_t name = counter->open.arg[ARG_EVENT];
    for (unsigned task = 0; task < PROG_TASKS && name < PROG_EVENTS; task++) {
        if ((holders >> task & 1) && prog_task_is_alive(&m->tasks, task) &&
            m->processes[m->tasks.process[task]].events[name] == counter)
            return;
    }
    counter->may_be_closed = counter->may_be_detached = counter->leader->group_changed = true;
}

static void step_close(model *m, const change *c)
{
    if (c->succeeded && c->named) {
        c->own->events[c->step->arg[ARG_EVENT]] = NULL;
        note_closing(m, c->named, EVERY_TASK);
    }
}

void model_switch(const model *m, event_state *counter, switch_state state, bool surely)
{
    switch_state other = surely && !m->raced[m->at] ? state : IS_UNSURE;
    counter->started_alone |= state != IS_OFF && counter->leader->state != IS_OFF;
    counter->state = counter->state == state ? state : other;
    for (switch_state *each = counter->states; each < counter->states + PROG_TASKS; each++)
        *each = *each == state ? state : other;
}

static void step_prctl(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (c->succeeded && each->open.task == c->step->task)
            model_switch(m, each, c->step->arg[ARG_ON] ? IS_ON : IS_OFF,
                         !(m->has_run_exec >> c->step->task & 1));
    }
}

static void step_bpf(model *m, const change *c)
{
    /* An event that goes into a map is watched through epoll. */
    step_poll(m, c);
    if (c->step->arg[ARG_BPF] < PROG_BPFS)
        c->own->bpf_drops[c->step->arg[ARG_BPF]] = c->step->arg[ARG_DOES] == DOES_DROP;
}

static void step_notify(model *m, const change *c)
{
    if (!c->named)
        return;
    c->named->notifies = !c->succeeded || m->raced[m->at] ? IS_UNSURE
                         : c->step->arg[ARG_ON]           ? IS_ON
                                                          : IS_OFF;
    c->named->notified = c->step->task;
}

static void step_work(model *m, const change *c)
{
    m->has_forked |= c->result.status >= 0 && (WORKS_THAT_FORK >> c->step->arg[ARG_KIND] & 1);
}

static void step_affinity(model *m, const change *c)
{
    if (c->succeeded)
        m->cpus[c->step->task] = m->has_hotplug ? ANY_CPU : (int32_t)c->step->arg[ARG_CPU];
}

/* It moves the other tasks too. */
static void step_hold(model *m, const change *c)
{
    (void)c;
    for (unsigned task = 0; task < PROG_TASKS; task++)
        m->cpus[task] = ANY_CPU;
}

static bool goes_to(const event_state *counter, bool is_thread)
{
    return FIELD(counter, INHERIT) && (is_thread || !FIELD(counter, INHERIT_THREAD));
}

/* A new process has its parent's descriptors, but no ring. */
static void step_fork(model *m, const change *c)
{
    unsigned parent = c->step->task, child = (unsigned)c->step->arg[ARG_CHILD];
    bool is_thread = c->step->arg[ARG_AS] == AS_THREAD;
    if (!c->succeeded)
        return;
    m->processes[child] = *c->own;
    memset(m->processes[child].rings, 0, sizeof c->own->rings);
    m->cpus[child] = m->cpus[parent];
    m->has_forked = true;
    m->forked_by[child] = (uint8_t)parent;
    m->dropped |= (m->dropped >> parent & 1) << child;
    m->half_dropped |= (m->half_dropped >> parent & 1) << child;
    m->capabilities[child] = m->capabilities[parent];
    FOR_EACH_EVENT (m, each) {
        if (each->call.scope != SCOPE_TASK)
            continue;
        /* A group is inherited as its leader says. */
        bool with_group = goes_to(each->leader, is_thread), alone = goes_to(each, is_thread);
        bool is_detached = each->leader->may_be_detached;
        each->counted |=
            (unsigned)(with_group && (alone || !is_detached)) * (each->counted >> parent & 1)
            << child;
        each->may_count |=
            (unsigned)(with_group || (alone && is_detached)) * (each->may_count >> parent & 1)
            << child;
        each->states[child] = each->states[parent];
    }
}

/* exit and kill. They may close descriptors that were a group's last, and so take it apart. */
static void step_exit(model *m, const change *c)
{
    unsigned ending = model_ending_tasks(m);
    FOR_EACH_EVENT (m, each) {
        each->leader->group_changed |= each->leader != each && (each->may_count & ending);
        each->counted &= ~ending;
        if (c->succeeded && each->call.scope == SCOPE_TASK)
            each->may_count &= ~ending;
        note_closing(m, each, ~ending);
    }
}

/* Only the first exec is sure to find the flag still set in its task's copy. */
static void enable_on_exec(model *m, event_state *counter, unsigned task)
{
    bool has_copies = FIELD(counter, INHERIT) && m->has_forked;
    bool is_sure = (counter->counted >> task & 1) && !counter->has_seen_exec;
    if (counter->has_seen_exec && !has_copies)
        return;
    if (!has_copies) {
        model_switch(m, counter, IS_ON, is_sure);
    } else if (counter->states[task] != IS_ON) {
        counter->state = IS_UNSURE;
        counter->states[task] = state_unless_unsure(is_sure);
    }
}

static void step_exec(model *m, const change *c)
{
    unsigned task = c->step->task;
    if (!c->succeeded)
        return;
    memset(c->own->rings, 0, sizeof c->own->rings);
    for (event_state **held = c->own->events; held < c->own->events + PROG_EVENTS; held++)
        *held = *held && !((*held)->call.flags & PFZ_FLAG_FD_CLOEXEC) ? *held : NULL;
    step_exit(m, c);
    m->has_run_exec |= 1u << task;
    m->capabilities[task] &= m->dropped >> task & 1 ? 0 : UINT64_MAX;
    /* An exec that leaves its task non-dumpable removes all of its events. */
    bool may_remove_all = !m->kernel.is_root || ((m->dropped | m->half_dropped) >> task & 1);
    FOR_EACH_EVENT (m, each) {
        if (each->call.scope != SCOPE_TASK || !(each->may_count >> task & 1))
            continue;
        if (FIELD(each, ENABLE_ON_EXEC))
            enable_on_exec(m, each, task);
        each->has_seen_exec = true;
        each->may_count &= ~((unsigned)FIELD(each, REMOVE_ON_EXEC) << task);
        if (FIELD(each, REMOVE_ON_EXEC) || may_remove_all) {
            each->counted &= ~(1u << task);
            each->may_be_detached = each->leader->group_changed = true;
        }
    }
}

static void step_drop(model *m, const change *c)
{
    *(c->succeeded ? &m->dropped : &m->half_dropped) |= 1u << c->step->task;
    if (c->succeeded)
        m->capabilities[c->step->task] &= kept_capabilities[c->step->arg[ARG_KEEP]];
}

static void step_cgroup(model *m, const change *c)
{
    uint64_t action = c->step->arg[ARG_ACTION];
    m->has_entered_cgroup |= c->succeeded && action == ACTION_ENTER;
    if (c->succeeded && action == ACTION_ENTER)
        c->own->cgroup = (int)c->step->arg[ARG_CGROUP];
    /* One that is made anew under its name is another. */
    FOR_EACH_EVENT (m, each) {
        each->may_stop |=
            each->call.scope == SCOPE_CGROUP &&
            (m->raced[m->at] || (c->succeeded && action == ACTION_REMOVE &&
                                 each->call.subject == PID_C0 + c->step->arg[ARG_CGROUP]));
    }
}

static void step_hotplug(model *m, const change *c)
{
    m->has_hotplug = true;
    step_hold(m, c);
    FOR_EACH_EVENT (m, each) {
        if (c->succeeded && each->call.scope != SCOPE_TASK)
            each->may_stop = each->may_be_detached = each->leader->group_changed = true;
    }
}

static void step_sysctl(model *m, const change *c)
{
    void *const places[SETTING_LIMIT] = {
        [SETTING_PARANOID] = &m->kernel.paranoid,
        [SETTING_MAX_STACK] = &m->kernel.max_stack,
        [SETTING_MAX_CONTEXTS] = &m->max_contexts,
        [SETTING_SAMPLE_RATE] = &m->kernel.max_sample_rate,
        [SETTING_MLOCK_KB] = &m->mlock_kb,
    };
    void *place = places[c->step->arg[ARG_SETTING]];
    m->has_set_rate |= c->step->arg[ARG_SETTING] == SETTING_SAMPLE_RATE;
    if (c->succeeded && place)
        memcpy(place, &c->step->arg[ARG_VALUE], sizeof(uint64_t));
}

static step_function *const steps[OP_LIMIT] = {
#define OP(id, name, needs, allows, attr, step, ...) step,
#include "common/prog/ops.def"
};

bool model_ignores(op_kind kind)
{
    return steps[kind] == step_nothing;
}

bool model_follows(op_kind kind)
{
    return steps[kind] != NULL;
}

void model_step(model *m, op_result result)
{
    const op *step = &m->program->ops[m->at];
    bool of_ring = op_takes(step->kind, ARG_RING) && !op_takes(step->kind, ARG_EVENT);
    change c = {step, result, result.status == 0, model_process(m, step->task),
                model_likely_event(m, of_ring ? ARG_RING : ARG_EVENT)};
    if (steps[step->kind])
        steps[step->kind](m, &c);
    prog_check_next(&m->tasks, step);
    /* A thread that runs exec becomes its process. */
    if (model_process(m, step->task) != c.own)
        *model_process(m, step->task) = *c.own;
    m->has_just_run_exec = step->kind == OP_EXEC && c.succeeded;
    m->has_failed_allocation |= m->fails_next >> step->task & 1;
    m->fails_next &= ~(1u << step->task);
    m->fails_next |= (unsigned)(step->kind == OP_FAIL) << step->task;
    FOR_EACH_EVENT (m, each) {
        for (meter *own = each->meters; own < each->meters + METER_LOST && !model_is_off(each);
             own++)
            own->last.idle = false;
        each->has_been_off |= each->state != IS_ON;
    }
    m->at++;
}
