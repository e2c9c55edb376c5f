#include "kernel/check/model.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

enum {
    IOCTL_WHOLE_GROUP = 1,
    DATA_HEAD_OFFSET = 1024, /* in the control page; data_tail follows it */
    DEFAULT_MAX_CONTEXTS = 8,
};

static const op *current(const model *m)
{
    return &m->program->ops[m->at];
}

static process *current_process(const model *m)
{
    return m->process_of[current(m)->task];
}

event *model_event(const model *m, arg_id id)
{
    uint64_t slot = current(m)->arg[id];
    return slot < PROG_EVENTS && m->at < m->blind_at ? current_process(m)->events[slot] : NULL;
}

event *model_ring(const model *m)
{
    return current_process(m)->rings[current(m)->arg[ARG_RING]];
}

event *model_output_of(event *writer)
{
    while (writer->output != writer)
        writer = writer->output;
    return writer;
}

bool model_is_off(const event *counter)
{
    return counter->state == IS_OFF ||
           (counter->leader->state == IS_OFF && !counter->leader->group_changed);
}

bool model_group_has_hardware(const model *m, const event *leader)
{
    FOR_EACH_EVENT (m, each) {
        if (each->leader == leader && !event_is_software(each))
            return true;
    }
    return false;
}

unsigned model_denied(const model *m)
{
    const op *step = current(m);
    uint64_t pid = step->arg[ARG_PID];
    /* A thread's exec changes its id, and threads may look at each other whatever their users. */
    bool is_foreign = pid < PROG_TASKS && (m->dropped >> step->task & 1) && !m->has_run_exec &&
                      !((m->dropped | m->half_dropped) >> pid & 1) &&
                      m->process_of[pid] != current_process(m);
    return privileges_denied(m->paranoid, m->capabilities[step->task]) &
           (is_foreign ? ~0u : ~(unsigned)PRIVILEGES_OVER_OTHERS);
}

uint64_t model_largest_sample(const model *m, const event *writer)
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

bool event_has_pmu(const event *counter, const char *name)
{
    return counter->call.unit && strcmp(counter->call.unit->name, name) == 0;
}

bool event_is_software(const event *counter)
{
    uint64_t type = FIELD(counter, TYPE);
    return type == PFZ_TYPE_SOFTWARE || type == PFZ_TYPE_TRACEPOINT ||
           type == PFZ_TYPE_BREAKPOINT || event_has_pmu(counter, "kprobe") ||
           event_has_pmu(counter, "uprobe");
}

/* Whether it changes which event or ring a name stands for, or who may do what. */
static bool is_structural(const op *step)
{
    const uint64_t kinds = PFZ_BIT(OP_OPEN) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_MMAP) |
                           PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_MREMAP) | PFZ_BIT(OP_FORK) |
                           PFZ_BIT(OP_EXEC) | PFZ_BIT(OP_EXIT) | PFZ_BIT(OP_SYSCTL) |
                           PFZ_BIT(OP_DROP) | PFZ_BIT(OP_SCRIBBLE);
    return (kinds >> step->kind & 1) ||
           (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_SET_OUTPUT);
}

/* An async operation may overlap all that comes before its task's next one. */
static void find_races(model *m)
{
    const op *ops = m->program->ops;
    size_t count = m->blind_at = m->program->count, race_start = 0;
    for (size_t i = 0; i < count; i++) {
        size_t next = i + 1;
        for (; ops[i].async && next < count && ops[next].task != ops[i].task; next++)
            m->raced[i] = m->raced[next] = true;
        /* If it is its task's last, it also overlaps the end, when the others close everything. */
        if (ops[i].async && next == count)
            m->blind_at = PFZ_MIN(m->blind_at, i);
        race_start = m->raced[i] ? race_start : i + 1;
        m->has_races |= m->raced[i];
        m->raced_ring_ops += m->raced[i] && ops[i].kind == OP_CONSUME;
        if ((m->raced[i] && is_structural(&ops[i])) || m->results[i].status == STATUS_NOT_RUN ||
            prog_ops[ops[i].kind].effect == EFFECT_UNKNOWN)
            m->blind_at = PFZ_MIN(m->blind_at, PFZ_MIN(race_start, i));
    }
}

void model_start(model *m)
{
    m->kernel = *m->setup->kernel;
    m->paranoid = m->setup->paranoid;
    m->max_contexts = DEFAULT_MAX_CONTEXTS;
    m->mlock_kb = m->seen->mlock_kb;
    m->capabilities[0] = m->kernel.capabilities;
    m->events = xcalloc(m->program->count + 1, sizeof *m->events);
    m->decoder = must_have(pfz_decoder_new());
    for (size_t task = 0; task < PROG_TASKS; task++)
        m->process_of[task] = &m->processes[task];
    find_races(m);
}

void model_finish(model *m)
{
    FOR_EACH_EVENT (m, each)
        pfz_attr_free(each->attr);
    free(m->events);
    pfz_decoder_free(m->decoder);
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

event model_describe_open(model *m)
{
    const op *open = current(m);
    const char *name = op_text(open, ARG_PMU);
    const pmu *named = name ? target_find_pmu(&m->kernel, name) : NULL;
    uint64_t pid = open->arg[ARG_PID], flags = open->arg[ARG_FLAGS];
    event made = {open, m->at, attr_as_seen(open, named)};
    made.leader = flags & PFZ_FLAG_FD_NO_GROUP ? NULL : model_event(m, ARG_GROUP);
    made.call = (open_call){
        .attr = made.attr,
        .unit = named ? named : target_pmu_of_type(&m->kernel, FIELD(&made, TYPE)),
        .tracepoint = op_text(open, ARG_TRACEPOINT),
        .denied = model_denied(m),
        .scope = pid == PID_ALL       ? SCOPE_ALL_TASKS
                 : pid_is_cgroup(pid) ? SCOPE_CGROUP
                                      : SCOPE_TASK,
        .subject = pid == PID_SELF ? open->task : (unsigned)pid,
        .cpu = (int32_t)open->arg[ARG_CPU],
        .flags = flags,
        .leader = made.leader ? &made.leader->call : NULL,
    };
    made.max_stack =
        FIELD(&made, SAMPLE_MAX_STACK) ? FIELD(&made, SAMPLE_MAX_STACK) : m->kernel.max_stack;
    made.counted = made.call.scope == SCOPE_TASK && made.call.subject < PROG_TASKS
                       ? 1u << made.call.subject
                       : 0;
    made.state = FIELD(&made, DISABLED) ? IS_OFF : IS_ON;
    made.last = (reading){true, true, NO_OP};
    return made;
}

static void join_outputs(event *writer, event *owner)
{
    writer = model_output_of(writer);
    owner = model_output_of(owner);
    owner->ring_overwrites |= writer->ring_overwrites;
    owner->ring_scribbled |= writer->ring_scribbled;
    owner->ring_has_strangers |= writer->ring_has_strangers;
    owner->aux_overwrites |= writer->aux_overwrites;
    owner->aux_waits |= writer->aux_waits;
    owner->aux_pages = PFZ_MAX(owner->aux_pages, writer->aux_pages);
    writer->output = owner;
}

static void step_open(model *m, event *opened)
{
    const op *open = current(m);
    event *made = NULL, *group = model_event(m, ARG_GROUP);
    if (m->results[m->at].status == 0) {
        made = &m->events[m->event_count++];
        *made = *opened;
        made->id = m->results[m->at].value;
        made->output = made;
        /* The kernel takes a member as a leader only once its own has gone. */
        made->leader = made->leader ? made->leader->leader : made;
        made->leader->group_changed |= open->arg[ARG_COPIES] && made->leader != made;
        made->started_alone = made->state != IS_OFF && made->leader->state != IS_OFF;
        if (group && (made->call.flags & PFZ_FLAG_FD_OUTPUT)) {
            made->ring_has_strangers = open->arg[ARG_COPIES] != 0;
            made->ring_was_diverted = true;
            join_outputs(made, group);
        }
    } else {
        pfz_attr_free(opened->attr);
    }
    if (m->results[m->at].status >= 0 && open->arg[ARG_EVENT] < PROG_EVENTS)
        current_process(m)->events[open->arg[ARG_EVENT]] = made;
}

static void switch_to(const model *m, event *counter, switch_state state, bool surely)
{
    counter->started_alone |= state == IS_ON && counter->leader->state != IS_OFF;
    if (counter->state != state)
        counter->state = surely && !m->raced[m->at] ? state : IS_UNSURE;
}

static void switch_by_ioctl(model *m, const event *named, switch_state state)
{
    bool whole_group = current(m)->arg[ARG_VALUE] & IOCTL_WHOLE_GROUP;
    FOR_EACH_EVENT (m, each) {
        if (each == named || (whole_group && each->leader == named->leader))
            switch_to(m, each, state, each == named || !named->leader->group_changed);
    }
}

static void step_ioctl(model *m, event *named, bool succeeded)
{
    ioctl_request request = (ioctl_request)current(m)->arg[ARG_REQUEST];
    if (request == IOC_MODIFY_ATTRIBUTES || (request == IOC_REFRESH && succeeded)) {
        named->state = IS_UNSURE;
        named->meddled = true;
    }
    if (!succeeded)
        return;
    if (request == IOC_ENABLE || request == IOC_DISABLE)
        switch_by_ioctl(m, named, request == IOC_ENABLE ? IS_ON : IS_OFF);
    named->meddled |= request == IOC_SET_BPF || request == IOC_SET_FILTER;
    named->has_bpf |= request == IOC_SET_BPF;
    named->has_new_period |= request == IOC_PERIOD;
    named->ring_was_diverted |= request == IOC_SET_OUTPUT;
    FOR_EACH_EVENT (m, each)
        each->ring_was_diverted |=
            request == IOC_PAUSE_OUTPUT && model_output_of(each) == model_output_of(named);
    if (request == IOC_SET_OUTPUT && model_event(m, ARG_TO))
        join_outputs(named, model_event(m, ARG_TO));
    FOR_EACH_EVENT (m, each)
        each->last.valid &= request != IOC_RESET || each->leader != named->leader;
}

static void step_fork(model *m)
{
    const op *fork = current(m);
    unsigned child = (unsigned)fork->arg[ARG_CHILD];
    bool is_thread = fork->arg[ARG_AS] == AS_THREAD;
    if (is_thread)
        m->process_of[child] = current_process(m);
    else
        memcpy(m->processes[child].events, current_process(m)->events,
               sizeof m->processes[child].events);
    m->has_forked = true;
    m->dropped |= (m->dropped >> fork->task & 1) << child;
    m->half_dropped |= (m->half_dropped >> fork->task & 1) << child;
    m->capabilities[child] = m->capabilities[fork->task];
    FOR_EACH_EVENT (m, each) {
        /* A group is inherited as its leader says. */
        const event *leader = each->leader;
        if (FIELD(leader, INHERIT) && (is_thread || !FIELD(leader, INHERIT_THREAD)))
            each->counted |= (each->counted >> fork->task & 1) << child;
    }
}

/* Either may close descriptors that were a group's last, and so take it apart. */
static void step_exec_or_exit(model *m)
{
    unsigned task = current(m)->task;
    FOR_EACH_EVENT (m, each) {
        each->leader->group_changed |= each->leader != each;
        each->may_be_closed = each->ring_was_diverted = true;
    }
    if (current(m)->kind == OP_EXIT)
        return;
    process *own = current_process(m);
    memset(own->rings, 0, sizeof own->rings);
    for (size_t slot = 0; slot < PROG_EVENTS; slot++) {
        if (own->events[slot] && (own->events[slot]->call.flags & PFZ_FLAG_FD_CLOEXEC))
            own->events[slot] = NULL;
    }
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

static void note_mapping(event *shared, const op *step)
{
    bool overwrites = step->arg[ARG_ACCESS] != ACCESS_RW && step->arg[ARG_ACCESS] != ACCESS_RWX;
    if (step->arg[ARG_OFFSET] == 0) {
        shared->ring_overwrites |= overwrites;
        return;
    }
    shared->aux_overwrites |= overwrites;
    shared->aux_waits |= !overwrites;
    shared->aux_pages = PFZ_MAX(shared->aux_pages, step->arg[ARG_PAGES]);
}

/* Where it cannot tell what is still mapped, it errs on the high side. */
static void note_remapping(model *m)
{
    const op *step = current(m);
    event *owner = model_event(m, ARG_EVENT);
    bool is_mapped = !owner;
    FOR_EACH_EVENT (m, each)
        is_mapped |= owner && model_output_of(each) == model_output_of(owner) &&
                     (step->arg[ARG_OFFSET] ? each->aux_pages : each->mappings > each->unmappings);
    m->found->remapped_pages += is_mapped ? step->arg[ARG_PAGES] : 0;
}

static void step_ring(model *m, bool succeeded)
{
    const op *step = current(m);
    event **ring = &current_process(m)->rings[step->arg[ARG_RING]];
    /* One that never returned may have been killed on its way out. */
    if (step->kind == OP_MMAP && m->results[m->at].status <= 0)
        note_remapping(m);
    if (step->kind == OP_MMAP && succeeded) {
        event *owner = model_event(m, ARG_EVENT);
        *ring = step->arg[ARG_OFFSET] ? NULL : owner;
        if (owner) {
            owner->mappings += !step->arg[ARG_OFFSET];
            note_mapping(model_output_of(owner), step);
        }
    }
    if (*ring && step->kind == OP_MUNMAP && succeeded && !step->arg[ARG_OFFSET] &&
        !step->arg[ARG_PAGES] && !m->has_forked && !model_output_of(*ring)->aux_pages &&
        !(*ring)->ring_was_split)
        (*ring)->unmappings++;
    if (*ring && step->kind != OP_MMAP && op_takes(step->kind, ARG_PAGES))
        (*ring)->ring_was_split |= step->arg[ARG_PAGES] || step->arg[ARG_OFFSET];
    if (*ring && step->kind == OP_CONSUME)
        (*ring)->deferred_due = 0;
    if (*ring && (step->kind == OP_MUNMAP || step->kind == OP_MREMAP))
        (*ring)->ring_was_diverted = true;
    if ((step->kind == OP_MUNMAP || (step->kind == OP_MREMAP && step->arg[ARG_PAGES])) && succeeded)
        *ring = NULL;
    if (step->kind == OP_SCRIBBLE &&
        step->arg[ARG_OFFSET] % m->kernel.page_size / 16 == DATA_HEAD_OFFSET / 16) {
        FOR_EACH_EVENT (m, each)
            each->ring_scribbled |= !*ring || each == model_output_of(*ring);
    }
}

static void step_sysctl(model *m)
{
    uint64_t setting = current(m)->arg[ARG_SETTING], value = current(m)->arg[ARG_VALUE];
    if (setting == SETTING_PARANOID)
        m->paranoid = (int64_t)value;
    if (setting == SETTING_MAX_STACK)
        m->kernel.max_stack = value;
    if (setting == SETTING_MAX_CONTEXTS)
        m->max_contexts = value;
    if (setting == SETTING_MLOCK_KB)
        m->mlock_kb = value;
    if (setting == SETTING_SAMPLE_RATE)
        m->kernel.max_sample_rate = value;
}

static void step_succeeded(model *m)
{
    const uint64_t forking_work = PFZ_BIT(WORK_SPAWN) | PFZ_BIT(WORK_BAD_SPAWN) |
                                  PFZ_BIT(WORK_CALL_FORK) | PFZ_BIT(WORK_DEBUG);
    const op *step = current(m);
    event *named = model_event(m, ARG_EVENT);
    switch (step->kind) {
    case OP_CLOSE:
        if (named) {
            named->leader->group_changed = named->may_be_closed = true;
            current_process(m)->events[step->arg[ARG_EVENT]] = NULL;
        }
        break;
    case OP_LINK:
        if (named)
            named->meddled = named->has_bpf = true;
        break;
    case OP_WORK:
        m->has_forked |= forking_work >> step->arg[ARG_KIND] & 1;
        break;
    case OP_PRCTL:
        FOR_EACH_EVENT (m, each) {
            if (each->open->task == step->task)
                switch_to(m, each, step->arg[ARG_ON] ? IS_ON : IS_OFF,
                          !(m->has_run_exec >> step->task & 1));
        }
        break;
    case OP_FORK:
        step_fork(m);
        break;
    case OP_EXEC:
    case OP_EXIT:
        step_exec_or_exit(m);
        break;
    case OP_HOTPLUG:
        FOR_EACH_EVENT (m, each)
            each->leader->group_changed |= each->call.scope != SCOPE_TASK;
        break;
    case OP_DROP:
        m->dropped |= 1u << step->task;
        m->capabilities[step->task] &= kept_capabilities[step->arg[ARG_KEEP]];
        break;
    case OP_SYSCTL:
        step_sysctl(m);
        break;
    default:
        break;
    }
}

/* After a race, a REFRESH may have been of any event. */
static void note_cgroup_limits(model *m)
{
    const op *step = current(m);
    m->has_entered_cgroup |= step->kind == OP_CGROUP && step->arg[ARG_ACTION] == ACTION_ENTER;
    FOR_EACH_EVENT (m, each) {
        if (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_REFRESH &&
            each->call.scope == SCOPE_CGROUP && FIELD(each, TYPE) < 64 &&
            (m->at >= m->blind_at || each == model_event(m, ARG_EVENT)))
            m->limited_pmus |= PFZ_BIT(FIELD(each, TYPE));
    }
    m->found->stopped_pmus = m->has_entered_cgroup ? m->limited_pmus : 0;
}

void model_step(model *m, event *opened)
{
    const op *step = current(m);
    unsigned task_bit = 1u << step->task;
    bool succeeded = m->results[m->at].status == 0;
    if (succeeded)
        note_cgroup_limits(m);
    if (step->kind == OP_OPEN)
        step_open(m, opened);
    else if (step->kind == OP_IOCTL && model_event(m, ARG_EVENT))
        step_ioctl(m, model_event(m, ARG_EVENT), succeeded);
    else if (op_takes(step->kind, ARG_RING))
        step_ring(m, succeeded);
    else if (succeeded)
        step_succeeded(m);
    else if (step->kind == OP_DROP)
        m->half_dropped |= task_bit;
    m->sabotaged = step->kind == OP_FAIL ? m->sabotaged | task_bit : m->sabotaged & ~task_bit;
    FOR_EACH_EVENT (m, each)
        each->last.idle &= model_is_off(each);
}
