#include "common/gen/builder.h"

#include <errno.h>

builder builder_start(const generator *gen, pfz_rng *rng)
{
    prog *program = prog_new();
    return (builder){gen, gen->kernel, rng, program, model_start(program, gen->kernel)};
}

prog *builder_finish(builder *b)
{
    model_finish(&b->m);
    return b->program;
}

bool builder_emit(builder *b, op step)
{
    prog_checker tasks = b->m.tasks;
    if (prog_check_next(&tasks, &step)) {
        op_clear(&step);
        return false;
    }
    prog_insert(b->program, b->program->count, step);
    /* An open that was made invalid on purpose will most likely fail. */
    bool succeeds = step.origin == GEN_OTHER || gen_mode_is_plausible(step.origin);
    model_step(&b->m, (op_result){succeeds ? 0 : EINVAL});
    unsigned live = builder_live_tasks(b);
    if (live && !(live >> b->task & 1))
        b->task = pfz_popcount((live & (0 - live)) - 1);
    return true;
}

op builder_op(const builder *b, op_kind kind, const arg_value *args, size_t count)
{
    op step = op_make(kind, b->task);
    for (size_t i = 0; i < count; i++)
        step.arg[args[i].id] = args[i].value;
    return step;
}

int builder_pick(builder *b, uint64_t mask)
{
    return mask ? (int)pfz_popcount(pfz_rng_bit_of(b->rng, mask) - 1) : -1;
}

uint64_t builder_pick_cpu(builder *b)
{
    return b->kernel->online.cpus[BELOW(b, b->kernel->online.count)];
}

op *builder_open_of(const builder *b, int name)
{
    op *open = &b->program->ops[b->program->count - 1];
    while (open->kind != OP_OPEN || open->arg[ARG_EVENT] != (uint64_t)name)
        open--;
    return open;
}

const event_state *builder_event(const builder *b, int name)
{
    const event_state *latest = NULL;
    FOR_EACH_EVENT (&b->m, each)
        latest = each->open.arg[ARG_EVENT] == (uint64_t)name ? each : latest;
    return latest;
}

open_call builder_call_of(builder *b, const op *open)
{
    open_call call = model_call_of(&b->m, open);
    /* A security module may refuse what the settings allow. */
    call.denied |= (b->kernel->allows & TARGET_KERNEL_MODE ? 0u : PRIVILEGE_KERNEL) |
                   (b->kernel->allows & TARGET_CPU_SCOPE ? 0u : PRIVILEGE_CPU);
    return call;
}

bool builder_is_privileged(const builder *b)
{
    return b->kernel->is_root && !(b->m.dropped >> b->task & 1);
}

static unsigned events_of(builder *b, unsigned task)
{
    unsigned held = 0;
    for (unsigned name = 0; name < PROG_EVENTS; name++)
        held |= (unsigned)(model_process(&b->m, task)->events[name] != NULL) << name;
    return held;
}

unsigned builder_held_events(builder *b)
{
    return events_of(b, b->task);
}

unsigned builder_open_events(builder *b)
{
    unsigned held = 0;
    for (unsigned task = 0; task < PROG_TASKS; task++)
        held |= builder_live_tasks(b) >> task & 1 ? events_of(b, task) : 0;
    return held;
}

unsigned builder_breakpoints(builder *b)
{
    unsigned count = 0, open = builder_open_events(b);
    for (int name = 0; name < PROG_EVENTS; name++)
        count += (open >> name & 1) && FIELD(builder_event(b, name), TYPE) == PFZ_TYPE_BREAKPOINT;
    return count;
}

unsigned builder_held_rings(builder *b)
{
    unsigned held = 0;
    for (unsigned name = 0; name < PROG_RINGS; name++)
        held |= (unsigned)(model_process(&b->m, b->task)->rings[name].owner != NULL) << name;
    return held;
}

unsigned builder_live_tasks(const builder *b)
{
    return (b->m.tasks.forked | 1) & ~b->m.tasks.ended;
}
