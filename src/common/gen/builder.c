#include "common/gen/builder.h"

builder builder_start(const generator *gen, pfz_rng *rng)
{
    return (builder){.gen = gen,
                     .kernel = gen->kernel,
                     .rng = rng,
                     .program = prog_new(),
                     .capabilities = {gen->kernel->capabilities},
                     .paranoid = gen->kernel->paranoid};
}

op builder_op(const builder *b, op_kind kind, const arg_value *args, size_t count)
{
    op step = op_make(kind, b->task);
    for (size_t i = 0; i < count; i++)
        step.arg[args[i].id] = args[i].value;
    return step;
}

const op *builder_open_of(const builder *b, int event)
{
    return &b->program->ops[b->events[event].opened_at];
}

const pmu *gen_pmu_of(const op *open, const target *kernel)
{
    const char *name = op_text(open, ARG_PMU);
    if (name)
        return target_find_pmu(kernel, name);
    uint64_t type = GET(open->attr, TYPE);
    return pfz_type_is_of_core(type) ? target_core_pmu(kernel) : target_pmu_of_type(kernel, type);
}

static unsigned denied_to(const builder *b, const op *open)
{
    uint64_t pid = open->arg[ARG_PID];
    bool is_foreign =
        pid < PROG_TASKS && (b->dropped >> open->task & 1) && !(b->dropped >> pid & 1);
    /* A security module may refuse what the settings allow. */
    return (privileges_denied(b->paranoid, b->capabilities[open->task]) &
            (is_foreign ? ~0u : ~(unsigned)PRIVILEGES_OVER_OTHERS)) |
           (b->kernel->allows & TARGET_KERNEL_MODE ? 0u : PRIVILEGE_KERNEL) |
           (b->kernel->allows & TARGET_CPU_SCOPE ? 0u : PRIVILEGE_CPU);
}

open_call builder_call_of(const builder *b, const op *open)
{
    uint64_t pid = open->arg[ARG_PID];
    uint64_t group = open->arg[ARG_GROUP];
    bool grouped = group < PROG_EVENTS && group != open->arg[ARG_EVENT] &&
                   (b->events[group].holders >> open->task & 1) &&
                   !(open->arg[ARG_FLAGS] & PFZ_FLAG_FD_NO_GROUP);
    return (open_call){
        .attr = open->attr,
        .unit = gen_pmu_of(open, b->kernel),
        .tracepoint = op_text(open, ARG_TRACEPOINT),
        .denied = denied_to(b, open),
        .scope = pid == PID_ALL       ? SCOPE_ALL_TASKS
                 : pid_is_cgroup(pid) ? SCOPE_CGROUP
                                      : SCOPE_TASK,
        .subject = pid == PID_SELF ? open->task : (unsigned)pid,
        .cpu = (int32_t)open->arg[ARG_CPU],
        .flags = open->arg[ARG_FLAGS],
        .leader = grouped ? &b->events[group].call : NULL,
    };
}

bool builder_is_privileged(const builder *b)
{
    return b->kernel->is_root && !(b->dropped >> b->task & 1);
}

int builder_pick(builder *b, uint64_t mask)
{
    return mask ? (int)pfz_popcount(pfz_rng_bit_of(b->rng, mask) - 1) : -1;
}

uint64_t builder_pick_cpu(builder *b)
{
    return b->kernel->online.cpus[BELOW(b, b->kernel->online.count)];
}

unsigned builder_held_events(const builder *b)
{
    unsigned held = 0;
    for (unsigned event = 0; event < PROG_EVENTS; event++)
        held |= (b->events[event].holders >> b->task & 1) << event;
    return held;
}

unsigned builder_breakpoints(const builder *b)
{
    unsigned count = 0;
    for (size_t i = 0; i < PROG_EVENTS; i++)
        count += b->events[i].holders && GET(b->events[i].call.attr, TYPE) == PFZ_TYPE_BREAKPOINT;
    return count;
}

unsigned builder_held_rings(const builder *b)
{
    unsigned held = 0;
    for (unsigned ring = 0; ring < PROG_RINGS; ring++)
        held |= (b->rings[ring].holders >> b->task & 1) << ring;
    return held;
}

unsigned builder_live_tasks(const builder *b)
{
    return (b->checker.forked | 1) & ~b->checker.ended;
}

static unsigned threads_of(const builder *b, unsigned task)
{
    unsigned threads = 0;
    for (unsigned other = 0; other < PROG_TASKS; other++)
        threads |= (unsigned)(b->checker.process[other] == b->checker.process[task]) << other;
    return threads & builder_live_tasks(b);
}

static void note_fork(builder *b, const op *step)
{
    unsigned child = (unsigned)step->arg[ARG_CHILD];
    b->dropped |= (b->dropped >> step->task & 1) << child;
    b->capabilities[child] = b->capabilities[step->task];
    for (size_t i = 0; i < PROG_EVENTS; i++)
        b->events[i].holders |= (b->events[i].holders >> step->task & 1) << child;
    /* A new process does not inherit a ring's mapping. */
    for (size_t i = 0; i < PROG_RINGS && step->arg[ARG_AS] == AS_THREAD; i++)
        b->rings[i].holders |= (b->rings[i].holders >> step->task & 1) << child;
}

static void note_exec(builder *b, unsigned threads)
{
    for (size_t i = 0; i < PROG_EVENTS; i++) {
        if (b->events[i].call.flags & PFZ_FLAG_FD_CLOEXEC)
            b->events[i].holders &= ~threads;
    }
    for (size_t i = 0; i < PROG_RINGS; i++)
        b->rings[i].holders &= ~threads;
}

static void note_effect(builder *b, const op *step)
{
    unsigned threads = threads_of(b, step->task);
    uint64_t event = step->arg[ARG_EVENT];
    uint64_t ring = step->arg[ARG_RING];
    if (step->kind == OP_OPEN && event < PROG_EVENTS) {
        /* An open that was spoiled on purpose will most likely fail. */
        bool opens = step->origin == GEN_OTHER || gen_mode_is_plausible(step->origin);
        b->events[event] = (event_state){opens ? threads : 0, b->program->count - 1,
                                         builder_call_of(b, step), NO_RING};
        b->used_events |= 1u << event;
    } else if (step->kind == OP_CLOSE && event < PROG_EVENTS) {
        b->events[event].holders &= ~threads;
    } else if (step->kind == OP_MMAP && event < PROG_EVENTS && (b->used_events >> event & 1)) {
        b->rings[ring] = (ring_state){threads, (int)event, step->arg[ARG_PAGES]};
        b->events[event].ring =
            step->arg[ARG_CONTROL] == RING_NONE ? (int)ring : b->events[event].ring;
        b->used_rings |= 1u << ring;
    } else if (step->kind == OP_MUNMAP && step->arg[ARG_PAGES] == 0) {
        b->rings[ring].holders &= ~threads;
    } else if (step->kind == OP_FORK) {
        note_fork(b, step);
    } else if (step->kind == OP_EXEC) {
        note_exec(b, threads);
        b->capabilities[step->task] &= b->dropped >> step->task & 1 ? 0 : UINT64_MAX;
    } else if (step->kind == OP_DROP) {
        b->dropped |= 1u << step->task;
        b->capabilities[step->task] &= kept_capabilities[step->arg[ARG_KEEP]];
    } else if (step->kind == OP_SYSCTL && step->arg[ARG_SETTING] == SETTING_PARANOID) {
        b->paranoid = (int64_t)step->arg[ARG_VALUE];
    }
}

bool builder_emit(builder *b, op step)
{
    if (prog_check_next(&b->checker, &step)) {
        op_clear(&step);
        return false;
    }
    note_effect(b, prog_insert(b->program, b->program->count, step));
    unsigned live = builder_live_tasks(b);
    if (live && !(live >> b->task & 1))
        b->task = pfz_popcount((live & (0 - live)) - 1);
    return true;
}
