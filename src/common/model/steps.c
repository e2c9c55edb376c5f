/* What each operation means: the steps that the rows of prog/ops.def name. */
#include "common/model/model.h"
#include "common/os/alloc.h"

#include <string.h>

enum {
    IOCTL_WHOLE_GROUP = 1,
    DATA_HEAD_OFFSET = 1024, /* in the control page; data_tail follows it */
};

/* The operation that is being taken in. */
typedef struct change {
    const op *step;
    op_result result;
    bool succeeded;
    process *own;
    event_state *named; /* by its `event`, or else by its `ring`; may be NULL */
} change;

/* For an operation after which nothing can be told of its program's events. */
#define step_unknown NULL

static void step_nothing(model *m, const change *c)
{
    (void)m;
    (void)c;
}

static void join_outputs(event_state *writer, event_state *owner)
{
    writer = model_output_of(writer);
    owner = model_output_of(owner);
    owner->ring_overwrites |= writer->ring_overwrites;
    owner->ring_scribbled |= writer->ring_scribbled;
    owner->ring_has_unknown_writers |= writer->ring_has_unknown_writers;
    owner->aux_overwrites |= writer->aux_overwrites;
    owner->aux_waits |= writer->aux_waits;
    owner->aux_pages = PFZ_MAX(owner->aux_pages, writer->aux_pages);
    writer->output = owner;
}

static void redirect(event_state *writer, event_state *to)
{
    writer->was_redirected = true;
    writer->sink = to ? to->sink : NULL;
    if (to)
        join_outputs(writer, to);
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
    made->started_alone = made->state != IS_OFF && made->leader->state != IS_OFF;
    if (group && (made->call.flags & PFZ_FLAG_FD_OUTPUT)) {
        made->ring_has_unknown_writers = c->step->arg[ARG_COPIES] != 0;
        redirect(made, group);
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

static void step_close(model *m, const change *c)
{
    (void)m;
    if (c->succeeded && c->named) {
        c->named->leader->group_changed = c->named->may_be_closed = true;
        c->own->events[c->step->arg[ARG_EVENT]] = NULL;
    }
}

static void switch_to(const model *m, event_state *counter, switch_state state, bool surely)
{
    counter->started_alone |= state == IS_ON && counter->leader->state != IS_OFF;
    if (counter->state != state)
        counter->state = surely && !m->raced[m->at] ? state : IS_UNSURE;
}

static void step_prctl(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (c->succeeded && each->open.task == c->step->task)
            switch_to(m, each, c->step->arg[ARG_ON] ? IS_ON : IS_OFF,
                      !(m->has_run_exec >> c->step->task & 1));
    }
}

/* After a race, a REFRESH may have been of any event. */
static void note_limit(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (c->succeeded && op_makes_ioctl(c->step, IOC_REFRESH) &&
            each->call.scope == SCOPE_CGROUP && FIELD(each, TYPE) < 64 &&
            (m->at >= m->unknown_from || each == c->named))
            m->limited_pmus |= PFZ_BIT(FIELD(each, TYPE));
    }
}

/* The handler's calls may come at any moment from here on. */
static void step_on_signal(model *m, const change *c)
{
    m->unknown_from = PFZ_MIN(m->unknown_from, m->at);
    note_limit(m, c);
}

static void pause_output(const model *m, event_state *writer, switch_state state)
{
    FOR_EACH_EVENT (m, each) {
        if (model_output_of(each) != model_output_of(writer) || each->paused == state)
            continue;
        each->paused = each == writer->sink && !m->raced[m->at] ? state : IS_UNSURE;
        each->was_paused = true;
    }
}

static void step_ioctl(model *m, const change *c)
{
    ioctl_request request = (ioctl_request)c->step->arg[ARG_REQUEST];
    event_state *named = c->named, *to = model_likely_event(m, ARG_TO);
    note_limit(m, c);
    if (named && (request == IOC_MODIFY_ATTRIBUTES || (request == IOC_REFRESH && c->succeeded))) {
        named->state = IS_UNSURE;
        named->may_miss_counts = true;
    }
    if (!named || !c->succeeded)
        return;
    named->may_miss_counts |= request == IOC_SET_BPF || request == IOC_SET_FILTER;
    named->has_bpf |= request == IOC_SET_BPF;
    named->has_new_period |= request == IOC_PERIOD;
    if (request == IOC_SET_OUTPUT)
        redirect(named, to);
    if (request == IOC_PAUSE_OUTPUT)
        pause_output(m, named, c->step->arg[ARG_VALUE] ? IS_ON : IS_OFF);
    FOR_EACH_EVENT (m, each) {
        bool in_group = each->leader == named->leader;
        if ((request == IOC_ENABLE || request == IOC_DISABLE) &&
            (each == named || (in_group && (c->step->arg[ARG_VALUE] & IOCTL_WHOLE_GROUP))))
            switch_to(m, each, request == IOC_ENABLE ? IS_ON : IS_OFF,
                      each == named || !named->leader->group_changed);
        each->last.valid &= request != IOC_RESET || !in_group;
    }
}

static void step_link(model *m, const change *c)
{
    (void)m;
    if (c->succeeded && c->named)
        c->named->may_miss_counts = c->named->has_bpf = true;
}

/* Where it cannot tell what is still mapped, it errs on the high side. */
static bool is_mapped_already(model *m, bool is_aux)
{
    event_state *owner = model_event(m, ARG_EVENT);
    FOR_EACH_EVENT (m, each) {
        if (owner && model_output_of(each) == model_output_of(owner) &&
            (is_aux ? each->aux_pages : each->mappings > each->unmappings))
            return true;
    }
    return !owner;
}

static void step_mmap(model *m, const change *c)
{
    const uint64_t *arg = c->step->arg;
    /* The call takes bytes, which may wrap. */
    uint64_t pages = arg[ARG_PAGES] * m->kernel.page_size / m->kernel.page_size;
    bool is_aux = arg[ARG_OFFSET] * m->kernel.page_size != 0;
    bool overwrites = arg[ARG_ACCESS] != ACCESS_RW && arg[ARG_ACCESS] != ACCESS_RWX;
    /* One that never returned may have been killed on its way out. */
    if (c->result.status <= 0 && is_mapped_already(m, is_aux))
        m->remapped_pages += arg[ARG_PAGES];
    m->named_rings |= 1u << arg[ARG_RING];
    if (c->succeeded)
        c->own->rings[arg[ARG_RING]] = (mapping){c->named, !is_aux};
    if (!c->succeeded || !c->named)
        return;
    event_state *shared = model_output_of(c->named);
    if (is_aux) {
        shared->aux_overwrites |= overwrites;
        shared->aux_waits |= !overwrites;
        shared->aux_pages = PFZ_MAX(shared->aux_pages, arg[ARG_PAGES]);
    } else {
        shared->ring_overwrites |= overwrites;
        /* A mapping past 32 bits is itself reported, and nobody knows what ring it has made. */
        c->named->sink = model_never_had_ring(c->named) && pages <= UINT32_MAX ? c->named : NULL;
        c->named->must_be_empty = c->named->sink;
        c->named->mappings++;
        c->named->ring = (int)arg[ARG_RING];
        c->named->ring_pages = pages;
    }
}

/* munmap and mremap. */
static void step_remap(model *m, const change *c)
{
    mapping *ring = &c->own->rings[c->step->arg[ARG_RING]];
    bool unmaps = c->step->kind == OP_MUNMAP;
    bool in_part = c->step->arg[ARG_PAGES] || c->step->arg[ARG_OFFSET];
    if (c->named && ring->is_whole_ring) {
        c->named->unmappings += unmaps && c->succeeded && !in_part && !m->has_forked &&
                                !model_output_of(c->named)->aux_pages && !c->named->ring_was_split;
        c->named->ring_was_split |= in_part;
    }
    if (c->succeeded && (unmaps || in_part))
        *ring = (mapping){in_part ? c->named : NULL, false};
    /* An allocation may fail when the old mapping is already gone. */
    if (!c->succeeded && (m->fails_next >> c->step->task & 1))
        ring->is_whole_ring = false;
}

/* A child that was asked to keep a ring has one that the model does not know. */
static void step_consume(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        if (each->sink == each && (each == c->named || (!c->named && c->succeeded)))
            memset(each->due, 0, sizeof each->due);
    }
}

static void step_scribble(model *m, const change *c)
{
    event_state *owner = model_event(m, ARG_RING);
    if (c->step->arg[ARG_OFFSET] % m->kernel.page_size / 16 != DATA_HEAD_OFFSET / 16)
        return;
    FOR_EACH_EVENT (m, each)
        each->ring_scribbled |= !owner || each == model_output_of(owner);
}

static void step_work(model *m, const change *c)
{
    m->has_forked |= c->succeeded && (WORKS_THAT_FORK >> c->step->arg[ARG_KIND] & 1);
}

/* A new process has its parent's descriptors, but no ring. */
static void step_fork(model *m, const change *c)
{
    unsigned parent = c->step->task, child = (unsigned)c->step->arg[ARG_CHILD];
    bool is_thread = c->step->arg[ARG_AS] == AS_THREAD;
    if (!c->succeeded)
        return;
    memcpy(m->processes[child].events, c->own->events, sizeof c->own->events);
    m->has_forked = true;
    m->forked_by[child] = (uint8_t)parent;
    m->dropped |= (m->dropped >> parent & 1) << child;
    m->half_dropped |= (m->half_dropped >> parent & 1) << child;
    m->capabilities[child] = m->capabilities[parent];
    FOR_EACH_EVENT (m, each) {
        /* A group is inherited as its leader says. */
        if (FIELD(each->leader, INHERIT) && (is_thread || !FIELD(each->leader, INHERIT_THREAD)))
            each->counted |= (each->counted >> parent & 1) << child;
    }
}

/* It may close descriptors that were a group's last, and so take it apart. */
static void step_exit(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each) {
        each->leader->group_changed |= c->succeeded && each->leader != each;
        each->may_be_closed |= c->succeeded;
    }
}

static void step_exec(model *m, const change *c)
{
    unsigned task = c->step->task;
    if (!c->succeeded)
        return;
    step_exit(m, c);
    memset(c->own->rings, 0, sizeof c->own->rings);
    for (event_state **held = c->own->events; held < c->own->events + PROG_EVENTS; held++)
        *held = *held && !((*held)->call.flags & PFZ_FLAG_FD_CLOEXEC) ? *held : NULL;
    m->has_run_exec |= 1u << task;
    m->capabilities[task] &= m->dropped >> task & 1 ? 0 : UINT64_MAX;
    FOR_EACH_EVENT (m, each) {
        each->has_seen_exec |= each->counted == 1u << task;
        if (FIELD(each, ENABLE_ON_EXEC))
            switch_to(m, each, IS_ON, false);
        /* An exec that leaves its task non-dumpable removes all of its events. */
        if (FIELD(each, REMOVE_ON_EXEC) || !m->kernel.is_root || (m->dropped >> task & 1))
            each->counted &= ~(1u << task);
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
    m->has_entered_cgroup |= c->succeeded && c->step->arg[ARG_ACTION] == ACTION_ENTER;
}

static void step_hotplug(model *m, const change *c)
{
    FOR_EACH_EVENT (m, each)
        each->leader->group_changed |= c->succeeded && each->call.scope != SCOPE_TASK;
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
    if (c->succeeded && place)
        memcpy(place, &c->step->arg[ARG_VALUE], sizeof(uint64_t));
}

static void (*const steps[OP_LIMIT])(model *m, const change *c) = {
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
    m->fails_next &= ~(1u << step->task);
    m->fails_next |= (unsigned)(step->kind == OP_FAIL) << step->task;
    FOR_EACH_EVENT (m, each) {
        each->last.idle &= model_is_off(each);
        each->last_time.idle &= model_is_off(each);
        each->has_been_off |= each->state != IS_ON;
    }
    m->at++;
}
