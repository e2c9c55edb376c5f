/* The single things that a program does with its events, rings and tasks. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

#include <stdlib.h>

enum {
    LONG_PROGRAM = 12 /* operations */
};

/* Where the fields that user space may write lie in a ring's control page. */
static const uint16_t control_offsets[] = {8, 1024, 1032, 1032, 1040, 1048, 1056, 1064, 1072, 1080};

static int pick_event(builder *b)
{
    return builder_pick(b, builder_held_events(b));
}

/* Mostly an event that the task holds, but now and then any descriptor. */
static uint64_t pick_descriptor(builder *b)
{
    int event = pick_event(b);
    return event == NO_EVENT || CHANCE(b, 10) ? BETWEEN(b, FD_LAST_EVENT, FD_FILE)
                                              : (uint64_t)event;
}

void emit_work(builder *b, work_kind work)
{
    EMIT(b, WORK, WITH(KIND, work), WITH(COUNT, work_amount(work, b->rng)));
}

/* If there is none, one that no operation can start. */
static unsigned unused_task(const builder *b)
{
    unsigned task = 1;
    while (b->m.tasks.forked >> task & 1)
        task++;
    return task % PROG_TASKS;
}

int emit_fork(builder *b, child_kind as)
{
    unsigned child = unused_task(b);
    return EMIT(b, FORK, WITH(CHILD, child), WITH(AS, as)) ? (int)child : NO_TASK;
}

static void append_comparison(builder *b, const tracepoint *point, pfz_buf *filter)
{
    static const char *const number_tests[] = {"==", "!=", "<", "<=", ">", ">=", "&"};
    static const char *const text_tests[] = {"== \"perfuzz\"", "!= \"x\"", "~ \"p*\"",
                                             "~ \"*[a-m]?*\""};
    const tracepoint_field *field =
        point && point->field_count ? &point->fields[BELOW(b, point->field_count)] : NULL;
    pfz_buf_printf(filter, "%.64s ", field ? field->name : "common_pid");
    if (field && field->is_text) {
        pfz_buf_puts(filter, PFZ_RNG_PICK(b->rng, text_tests));
    } else {
        pfz_buf_printf(filter, "%s ", PFZ_RNG_PICK(b->rng, number_tests));
        pfz_buf_decimal(filter, pfz_rng_boundary(b->rng, 15));
    }
}

static void set_filter(builder *b, op *step, const op *open)
{
    static const char *const others[] = {"filter 0x1000/0x2000@/init", "start 0x1000", "0", "(",
                                         ""};
    const char *name = op_text(open, ARG_TRACEPOINT);
    const pmu *unit = model_pmu_of(open, b->kernel);
    pfz_buf filter = {0};
    if (unit && unit->address_filters && CHANCE(b, 90)) {
        make_address_filters(b, unit, &filter);
    } else if (CHANCE(b, name ? 10 : 60)) {
        pfz_buf_puts(&filter, PFZ_RNG_PICK(b->rng, others));
    } else {
        const tracepoint *point = name ? target_find_tracepoint(b->kernel, name) : NULL;
        append_comparison(b, point, &filter);
        while (CHANCE(b, 35)) {
            pfz_buf_puts(&filter, CHANCE(b, 50) ? " && !(" : " || (");
            append_comparison(b, point, &filter);
            pfz_buf_putc(&filter, ')');
        }
    }
    op_set_text(step, ARG_FILTER, pfz_buf_string(&filter));
    pfz_buf_free(&filter);
}

/* The kernel takes a new attr only if it differs in nothing but where and what to watch. */
static void set_modified_attr(builder *b, op *step, const op *open)
{
    step->attr = must_have(pfz_attr_clone(open->attr));
    if (GET(open->attr, TYPE) == PFZ_TYPE_BREAKPOINT && CHANCE(b, 65))
        fill_breakpoint(b, step);
    else if (GET(open->attr, TYPE) == PFZ_TYPE_BREAKPOINT)
        step->arg[ARG_SITE] = open->arg[ARG_SITE];
    SET(step->attr, DISABLED, CHANCE(b, 25));
    if (GET(step->attr, SIGTRAP))
        SET(step->attr, SIG_DATA, pfz_rng_next(b->rng));
    if (CHANCE(b, 20))
        set_boundary_field(step->attr, b->rng);
}

/* Loads a program of the kind that the event takes. */
static uint64_t emit_bpf(builder *b, const op *open)
{
    bpf_hook hook = op_text(open, ARG_TRACEPOINT) ? HOOK_TRACEPOINT : HOOK_PERF_EVENT;
    if (op_text(open, ARG_PMU) && (op_text(open, ARG_SYMBOL) || open->arg[ARG_SITE] != SITE_NONE))
        hook = HOOK_KPROBE;
    if (CHANCE(b, 10))
        hook = (bpf_hook)BELOW(b, HOOK_LIMIT);
    op load = MAKE(b, BPF, WITH(BPF, BELOW(b, PROG_BPFS)), WITH(HOOK, hook));
    load.arg[ARG_DOES] = CHANCE(b, 30) ? BETWEEN(b, DOES_OUTPUT, DOES_READ) : BELOW(b, DOES_LIMIT);
    if (load.arg[ARG_DOES] == DOES_OUTPUT || load.arg[ARG_DOES] == DOES_READ)
        load.arg[ARG_EVENT] = pick_descriptor(b);
    uint64_t slot = load.arg[ARG_BPF];
    builder_emit(b, load);
    return slot;
}

static uint64_t ioctl_value(builder *b, const pfz_attr *attr, ioctl_request request)
{
    if (CHANCE(b, 8))
        return pfz_rng_boundary(b->rng, 64);
    if (request == IOC_PERIOD)
        return (is_clock(attr) && b->program->count > LONG_PROGRAM ? slow_period
                                                                   : plausible_period)(b, attr);
    /* For the rest: a number of overflows or ids, a pause, or the flag for the whole group. */
    return BELOW(b, request == IOC_REFRESH || request == IOC_QUERY_BPF ? 5 : 2);
}

void emit_ioctl(builder *b, int event, ioctl_request request)
{
    op step = MAKE(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, request));
    const op *open = builder_open_of(b, event);
    if (request == IOC_SET_OUTPUT)
        step.arg[ARG_TO] = pick_descriptor(b);
    else if (request == IOC_SET_FILTER)
        set_filter(b, &step, open);
    else if (request == IOC_MODIFY_ATTRIBUTES)
        set_modified_attr(b, &step, open);
    else if (request == IOC_SET_BPF)
        step.arg[ARG_BPF] =
            builder_is_privileged(b) && CHANCE(b, 90) ? emit_bpf(b, open) : BPF_NONE;
    else if (request != IOC_ID)
        step.arg[ARG_VALUE] = ioctl_value(b, open->attr, request);
    if (CHANCE(b, 3))
        step.arg[ARG_POINTER] = BELOW(b, POINTER_LIMIT);
    builder_emit(b, step);
}

int emit_mmap(builder *b, int event)
{
    static const uint8_t sizes[] = {2, 2, 2, 3, 3, 5, 9, 17, 33, 1};
    int ring = builder_pick(b, ~b->m.named_rings & pfz_low_bits(PROG_RINGS));
    if (ring == NO_RING)
        return NO_RING;
    op step = MAKE(b, MMAP, WITH(RING, ring), WITH(EVENT, event),
                   WITH(PAGES, PFZ_RNG_PICK(b->rng, sizes)));
    int mapped = builder_event(b, event)->ring;
    uint64_t mapped_pages = builder_event(b, event)->ring_pages;
    if (mapped != NO_RING && CHANCE(b, 70))
        step.arg[ARG_PAGES] = mapped_pages;
    if (mapped != NO_RING && CHANCE(b, 40)) {
        step.arg[ARG_CONTROL] = (uint64_t)mapped;
        step.arg[ARG_OFFSET] = mapped_pages - CHANCE(b, 10);
        step.arg[ARG_PAGES] = PFZ_BIT(BELOW(b, 3)) + CHANCE(b, 10);
    } else if (CHANCE(b, 6)) {
        step.arg[CHANCE(b, 75) ? ARG_PAGES : ARG_OFFSET] = large_ring_pages(b);
    }
    bool backward = GET(builder_event(b, event)->call.attr, WRITE_BACKWARD);
    if (CHANCE(b, backward ? 70 : 15))
        step.arg[ARG_ACCESS] = CHANCE(b, 85) ? ACCESS_RO : BELOW(b, ACCESS_LIMIT);
    return builder_emit(b, step) ? ring : NO_RING;
}

void emit_attach(builder *b, int event)
{
    const open_call *call = &builder_event(b, event)->call;
    const pfz_attr *attr = call->attr;
    bool sampling = GET(attr, SAMPLE_PERIOD) != 0;
    bool redirected = call->flags & PFZ_FLAG_FD_OUTPUT;
    bool traces = call->unit && (call->unit->abilities & PMU_AUX_AREA);
    if (!redirected && CHANCE(b, sampling || traces ? 85 : 40))
        emit_mmap(b, event);
    if (traces && CHANCE(b, 90))
        emit_aux_area(b, event);
    if (sampling && CHANCE(b, 15))
        EMIT(b, NOTIFY, WITH(EVENT, event));
    if ((GET(attr, TYPE) == PFZ_TYPE_TRACEPOINT || (call->unit && call->unit->address_filters)) &&
        CHANCE(b, 30))
        emit_ioctl(b, event, IOC_SET_FILTER);
    if (GET(attr, DISABLED) && !GET(attr, ENABLE_ON_EXEC) && CHANCE(b, 90))
        emit_ioctl(b, event,
                   sampling && !GET(attr, INHERIT) && CHANCE(b, 25) ? IOC_REFRESH : IOC_ENABLE);
}

void emit_side_band(builder *b, const pfz_attr *attr, bool surely)
{
    work_kind work = work_for_side_band(attr, b->rng);
    /* Loading a BPF program and making a cgroup are slow. */
    bool may_be_slow = builder_is_privileged(b) && CHANCE(b, surely ? 70 : 10);
    if (may_be_slow && (GET(attr, KSYMBOL) || GET(attr, BPF_EVENT)) &&
        (!GET(attr, CGROUP) || CHANCE(b, 60))) {
        EMIT(b, BPF, WITH(BPF, 0), WITH(HOOK, HOOK_PERF_EVENT), WITH(DOES, DOES_ACCEPT));
    } else if (may_be_slow && GET(attr, CGROUP) && b->kernel->has_cgroups) {
        EMIT(b, CGROUP, WITH(ACTION, ACTION_REMOVE), WITH(CGROUP, PROG_CGROUPS - 1));
        EMIT(b, CGROUP, WITH(ACTION, ACTION_CREATE), WITH(CGROUP, PROG_CGROUPS - 1));
    } else if (work != WORK_LIMIT && (surely || CHANCE(b, 70))) {
        emit_work(b, work);
    }
}

void emit_trigger(builder *b, int event)
{
    const open_call *call = &builder_event(b, event)->call;
    unsigned before = b->task;
    if (call->scope == SCOPE_TASK && call->subject < PROG_TASKS &&
        (builder_live_tasks(b) >> call->subject & 1))
        b->task = call->subject;
    if (call->cpu >= 0 && CHANCE(b, 80))
        EMIT(b, AFFINITY, WITH(CPU, call->cpu));
    if (call->scope == SCOPE_CGROUP && CHANCE(b, 80))
        EMIT(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, call->subject - PID_C0));
    work_kind work = work_that_fires(builder_open_of(b, event));
    if (work == WORK_RECURSE && CHANCE(b, 35))
        work = WORK_UNWIND;
    if ((work == WORK_STORE || work == WORK_FAULT) && CHANCE(b, 10))
        work = work == WORK_STORE ? WORK_LOAD : WORK_HUGE_FAULT;
    bool is_measured = (builder_held_events(b) >> event & 1) &&
                       (work == WORK_FAULT || work == WORK_STORE || work == WORK_CALL) &&
                       CHANCE(b, GET(call->attr, SAMPLE_PERIOD) ? 15 : 70);
    EMIT(b, WORK, WITH(KIND, work), WITH(COUNT, work_amount(work, b->rng)),
         WITH(EVENT, is_measured ? event : FD_NONE));
    emit_side_band(b, call->attr, false);
    b->task = before;
}

static void act_read(builder *b, int event)
{
    op step = MAKE(b, READ, WITH(EVENT, event));
    if (CHANCE(b, 15))
        step.arg[ARG_SIZE] = CHANCE(b, 60) ? 8 * BELOW(b, 8) : 32768;
    if (CHANCE(b, 4))
        step.arg[ARG_POINTER] = BELOW(b, POINTER_LIMIT);
    builder_emit(b, step);
}

static void act_poll(builder *b, int event)
{
    EMIT(b, POLL, WITH(EVENT, event), WITH(VALUE, CHANCE(b, 10)));
}

void emit_collect(builder *b, int event)
{
    int ring = builder_event(b, event)->ring;
    if (CHANCE(b, 15))
        act_poll(b, event);
    if (ring != NO_RING && CHANCE(b, 85))
        EMIT(b, CONSUME, WITH(RING, ring));
    if (CHANCE(b, ring == NO_RING ? 85 : 40))
        act_read(b, event);
}

static void act_ioctl(builder *b, int event)
{
    ioctl_request request = (ioctl_request)BELOW(b, CHANCE(b, 40) ? IOC_SET_OUTPUT : IOC_LIMIT);
    /* Loading a BPF program is slow. */
    emit_ioctl(b, event, request == IOC_SET_BPF && CHANCE(b, 60) ? IOC_DISABLE : request);
    /* An ioctl that has the wrong effect shows only if the event is used afterwards. */
    if (CHANCE(b, 15)) {
        EMIT(b, READ, WITH(EVENT, event));
        emit_trigger(b, event);
        emit_collect(b, event);
    }
}

static void act_mmap(builder *b, int event)
{
    emit_mmap(b, event);
}

static void act_on_ring(builder *b, int event)
{
    int ring = builder_pick(b, builder_held_rings(b));
    if (ring == NO_RING) {
        emit_mmap(b, event);
        return;
    }
    size_t what = BELOW(b, 10);
    op step = MAKE(b, MUNMAP, WITH(RING, ring));
    if (what < 3) {
        step = MAKE(b, TOUCH, WITH(RING, ring), WITH(HOW, BELOW(b, HOW_LIMIT)));
    } else if (what < 5) {
        step = MAKE(b, SCRIBBLE, WITH(RING, ring),
                    WITH(OFFSET, PFZ_RNG_PICK(b->rng, control_offsets)));
        step.arg[ARG_VALUE] = pfz_rng_boundary(b->rng, CHANCE(b, 50) ? 14 : 64);
    } else if (what < 6) {
        step = MAKE(b, MREMAP, WITH(RING, ring), WITH(PAGES, CHANCE(b, 60) ? 0 : BETWEEN(b, 1, 9)));
    } else if (what < 7) {
        step.arg[ARG_OFFSET] = BELOW(b, 3);
        step.arg[ARG_PAGES] = BETWEEN(b, 1, 2);
    }
    builder_emit(b, step);
}

static void act_close(builder *b, int event)
{
    EMIT(b, CLOSE, WITH(EVENT, event));
}

static void act_notify(builder *b, int event)
{
    EMIT(b, NOTIFY, WITH(EVENT, event), WITH(ON, CHANCE(b, 70)));
    if (CHANCE(b, 25))
        emit_reaction(b, pick_event(b));
}

static void act_link(builder *b, int event)
{
    if (builder_is_privileged(b))
        EMIT(b, LINK, WITH(EVENT, event), WITH(BPF, emit_bpf(b, builder_open_of(b, event))));
}

static void act_open(builder *b, int event)
{
    open_request request = {.mode = choose_mode(b)};
    request.leader = CHANCE(b, 50) ? event : NO_EVENT;
    event = open_event(b, request);
    if (event != NO_EVENT && (builder_held_events(b) >> event & 1) && CHANCE(b, 60))
        emit_attach(b, event);
}

static void act_work(builder *b, int event)
{
    (void)event;
    emit_work(b, (work_kind)BELOW(b, WORK_LIMIT));
}

static void act_on_task(builder *b, int event)
{
    size_t what = BELOW(b, 20);
    (void)event;
    if (what < 7)
        emit_fork(b, CHANCE(b, 50) ? AS_THREAD : AS_PROCESS);
    else if (what < 9)
        EMIT_BARE(b, EXEC);
    else if (what < 12 && pfz_popcount(builder_live_tasks(b)) > 1 && b->task != 0)
        EMIT_BARE(b, EXIT);
    else if (what < 12 && builder_live_tasks(b) > 1)
        EMIT(b, KILL, WITH(PID, builder_pick(b, builder_live_tasks(b) & ~1u)));
    else if (what < 16)
        EMIT(b, PRCTL, WITH(ON, CHANCE(b, 50)));
    else
        EMIT(b, AFFINITY, WITH(CPU, CHANCE(b, 25) ? UINT64_MAX : builder_pick_cpu(b)));
}

enum {
    CALL_WEIGHTS = 0
#define OP(id, name, needs, allows, attr, step, weight, calls) +(weight) /* NOLINT: a sum */
#include "common/prog/ops.def"
};

static uint64_t any_value(builder *b, arg_id id, int event, int ring)
{
    if (id == ARG_EVENT || id == ARG_RING)
        return (uint64_t)(id == ARG_EVENT ? event : ring);
    if (arg_names_event(id))
        return pick_descriptor(b);
    if (id == ARG_CHILD)
        return unused_task(b);
    if (id == ARG_CPU)
        return builder_pick_cpu(b);
    if (prog_args[id].type == ARG_IS_WORD)
        return BELOW(b, prog_args[id].word_count);
    return CHANCE(b, 70) ? BELOW(b, 9) : pfz_rng_boundary(b->rng, 64);
}

/* A row with a weight needs no code here: its arguments' types say enough. */
static void act_call(builder *b, int event)
{
    op step = op_make((op_kind)(PFZ_RNG_PICK_WEIGHTED(b->rng, prog_ops) - prog_ops), b->task);
    int ring = builder_pick(b, builder_held_rings(b));
    if (op_takes(step.kind, ARG_RING) && ring == NO_RING && (ring = emit_mmap(b, event)) == NO_RING)
        return;
    for (arg_id id = 0; id < ARG_FIRST_TEXT; id++) {
        if ((prog_ops[step.kind].needs >> id & 1) || (op_takes(step.kind, id) && CHANCE(b, 50)))
            step.arg[id] = any_value(b, id, event, ring);
    }
    builder_emit(b, step);
    if (CHANCE(b, 60))
        emit_trigger(b, event);
}

static void act_quick_ioctl(builder *b, int event)
{
    ioctl_request request = (ioctl_request)BELOW(b, CHANCE(b, 40) ? IOC_SET_OUTPUT : IOC_LIMIT);
    emit_ioctl(b, event, request == IOC_SET_BPF ? IOC_ENABLE : request);
}

/* Just enough for the event's count to move. */
static void act_quick_trigger(builder *b, int event)
{
    work_kind work = work_that_fires(builder_open_of(b, event));
    bool is_exact = work == WORK_FAULT || work == WORK_STORE || work == WORK_CALL;
    EMIT(b, WORK, WITH(KIND, is_exact ? work : WORK_RENAME), WITH(COUNT, BETWEEN(b, 1, 3)),
         WITH(EVENT, is_exact ? event : FD_NONE));
}

static void act_consume(builder *b, int event)
{
    if (builder_held_rings(b))
        EMIT(b, CONSUME, WITH(RING, builder_pick(b, builder_held_rings(b))));
    else
        EMIT(b, POLL, WITH(EVENT, event));
}

static void act_prctl(builder *b, int event)
{
    (void)event;
    EMIT(b, PRCTL, WITH(ON, CHANCE(b, 70)));
}

void emit_quick_action(builder *b)
{
    static const struct {
        unsigned weight;
        void (*act)(builder *b, int event);
    } actions[] = {
        {100, act_quick_ioctl}, {50, act_read}, {14, act_quick_trigger}, {12, act_consume},
        {4, act_on_ring},       {2, act_mmap},  {3, act_prctl},          {1, act_close},
    };
    int event = pick_event(b);
    PFZ_RNG_PICK_WEIGHTED(b->rng, actions)->act(b, event);
}

void emit_action(builder *b)
{
    static const struct {
        unsigned weight;
        bool needs_event;
        void (*act)(builder *b, int event);
    } actions[] = {
        {50, true, act_ioctl},    {32, true, emit_trigger},
        {16, true, emit_collect}, {10, true, act_read},
        {6, true, act_poll},      {8, true, act_mmap},
        {22, true, act_on_ring},  {14, true, act_close},
        {3, true, act_notify},    {1, true, act_link},
        {36, false, act_open},    {8, false, act_work},
        {14, false, act_on_task}, {CALL_WEIGHTS, true, act_call},
    };
    if (builder_live_tasks(b) && CHANCE(b, 30))
        b->task = (unsigned)builder_pick(b, builder_live_tasks(b));
    int event = pick_event(b);
    size_t row = (size_t)(PFZ_RNG_PICK_WEIGHTED(b->rng, actions) - actions);
    (actions[row].needs_event && event == NO_EVENT ? act_open : actions[row].act)(b, event);
}
