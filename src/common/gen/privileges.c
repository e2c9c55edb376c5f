/* Asks for one guarded thing at a time, at each paranoid level and with each capability. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

/* Each changes an open that anyone may make. */
static const struct request {
    event_kind kind;
    pfz_attr_field field; /* gets these bits flipped from what anyone may have */
    uint64_t bits;
    uint64_t samples;
    const char *probe;
    enum {
        OWN_TASK,
        ALL_TASKS,
        FIRST_TASK
    } scope;
} requests[] = {
    {KIND_ANY, PFZ_ATTR_EXCLUDE_KERNEL, 1},
    {KIND_ANY, PFZ_ATTR_EXCLUDE_CALLCHAIN_KERNEL, 1, PFZ_SAMPLE_CALLCHAIN},
    {KIND_ANY, PFZ_ATTR_NAMESPACES, 1},
    {KIND_ANY, PFZ_ATTR_TEXT_POKE, 1},
    {KIND_ANY, .samples = PFZ_SAMPLE_PHYS_ADDR},
    {KIND_HARDWARE, PFZ_ATTR_BRANCH_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_KERNEL, PFZ_SAMPLE_BRANCH_STACK},
    {KIND_HARDWARE, PFZ_ATTR_BRANCH_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_HV, PFZ_SAMPLE_BRANCH_STACK},
    {KIND_TRACEPOINT, .samples = PFZ_SAMPLE_RAW},
    {KIND_BREAKPOINT, PFZ_ATTR_BP_ADDR, UINT64_C(0xfffffffffffff000)},
    {KIND_CLOCK, .probe = "kprobe"},
    {KIND_CLOCK, .probe = "uprobe"},
    {KIND_ANY, .scope = ALL_TASKS},
    {KIND_ANY, .scope = FIRST_TASK},
    {KIND_ANY, PFZ_ATTR_SIGTRAP, 1, .scope = FIRST_TASK},
};

static void make_probe(builder *b, op *open, const char *name)
{
    SET(open->attr, TYPE, PFZ_TYPE_RAW);
    SET(open->attr, CONFIG, 0);
    SET(open->attr, CONFIG2, 0);
    op_set_text(open, ARG_PMU, name);
    if (name[0] == 'u')
        open->arg[ARG_SITE] = SITE_CALL;
    else
        op_set_text(open, ARG_SYMBOL, kprobe_triggers[BELOW(b, kprobe_trigger_count)].name);
}

static op open_asking_for(builder *b, const struct request *wanted)
{
    op open =
        plausible_open(b, &(open_request){CHANCE(b, 70) ? GEN_SAMPLING : GEN_COUNTING, NO_EVENT,
                                          wanted->kind, true, PID_SELF, "!sigtrap"});
    pfz_attr *attr = open.attr;
    if (!pfz_attr_resize(attr, b->kernel->attr_size))
        out_of_memory();
    pfz_attr_set(attr, wanted->field, pfz_attr_get(attr, wanted->field) ^ wanted->bits);
    SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) | wanted->samples);
    if (wanted->samples & PFZ_SAMPLE_BRANCH_STACK)
        SET(attr, BRANCH_SAMPLE_TYPE, GET(attr, BRANCH_SAMPLE_TYPE) | PFZ_SAMPLE_BRANCH_ANY);
    if (GET(attr, SIGTRAP)) {
        SET(attr, REMOVE_ON_EXEC, 1);
        SET(attr, ENABLE_ON_EXEC, 0);
    }
    if (wanted->field == PFZ_ATTR_BP_ADDR) {
        open.arg[ARG_SITE] = SITE_NONE;
        SET(attr, EXCLUDE_KERNEL, 0);
    }
    if (wanted->probe && target_find_pmu(b->kernel, wanted->probe))
        make_probe(b, &open, wanted->probe);
    if (wanted->scope != OWN_TASK)
        open.arg[ARG_PID] = wanted->scope == ALL_TASKS ? PID_ALL : PID_T0;
    if (wanted->scope == ALL_TASKS)
        open.arg[ARG_CPU] = builder_pick_cpu(b);
    open.origin = GEN_REFUSED;
    return open;
}

void scenario_privileges(builder *b)
{
    if (builder_is_privileged(b)) {
        if (CHANCE(b, 60))
            EMIT(b, SYSCTL, WITH(SETTING, SETTING_PARANOID), WITH(VALUE, BELOW(b, 4) - 1));
        /* Its parent stays root, and so is another user's task. */
        int child = emit_fork(b, AS_PROCESS);
        b->task = child == NO_TASK ? b->task : (unsigned)child;
        EMIT(b, DROP, WITH(KEEP, CHANCE(b, 50) ? KEEP_NONE : BELOW(b, KEEP_LIMIT)));
    }
    for (size_t count = BETWEEN(b, 4, 12); count; count--) {
        int event =
            b->gen->mode
                ? open_event(b, (open_request){b->gen->mode, NO_EVENT})
                : emit_open(b, open_asking_for(b, &requests[BELOW(b, PFZ_COUNT(requests))]));
        if (count == 1 && holds_event(b, event)) {
            emit_attach(b, event);
            exercise_event(b, event);
        }
    }
}
