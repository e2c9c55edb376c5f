/* The openings of programs: each leads the kernel into a state that chance alone seldom reaches. */
#include "common/gen/builder.h"

bool holds_event(builder *b, int event)
{
    return event != NO_EVENT && (builder_held_events(b) >> event & 1);
}

int start_event(builder *b, open_request request)
{
    if (b->gen->mode)
        request.mode = b->gen->mode;
    int event = open_event(b, request);
    if (!holds_event(b, event))
        return NO_EVENT;
    emit_attach(b, event);
    return event;
}

static open_request of_self(builder *b, event_kind kind, const char *fields)
{
    return (open_request){
        CHANCE(b, 70) ? GEN_SAMPLING : GEN_COUNTING, NO_EVENT, kind, true, PID_SELF, fields};
}

void exercise_event(builder *b, int event)
{
    if (event == NO_EVENT)
        return;
    emit_trigger(b, event);
    if (holds_event(b, event))
        emit_collect(b, event);
}

static child_kind any_child(builder *b)
{
    return CHANCE(b, 40) ? AS_THREAD : AS_PROCESS;
}

static void one_event(builder *b)
{
    if (CHANCE(b, 12))
        emit_fork(b, any_child(b));
    exercise_event(b, start_event(b, (open_request){choose_mode(b), NO_EVENT}));
}

/* An open costs a small part of what starting a program does, so some programs do little else. */
static const event_kind cheap[] = {KIND_CLOCK,    KIND_CLOCK,      KIND_SOFTWARE, KIND_SOFTWARE,
                                   KIND_SOFTWARE, KIND_BREAKPOINT, KIND_DYNAMIC,  KIND_HARDWARE};

static void many_opens(builder *b)
{
    for (size_t count = BETWEEN(b, 48, 128); count; count--) {
        open_request request = {choose_mode(b), NO_EVENT, PFZ_RNG_PICK(b->rng, cheap)};
        request.leader = CHANCE(b, 35) ? builder_pick(b, builder_held_events(b)) : NO_EVENT;
        request.samples_slowly = true;
        open_event(b, request);
        if (pfz_popcount(builder_held_events(b)) > PROG_EVENTS / 2)
            EMIT(b, CLOSE, WITH(EVENT, builder_pick(b, builder_held_events(b))));
    }
}

void add_members(builder *b, int leader, size_t count)
{
    for (size_t i = 0; leader != NO_EVENT && i < count; i++) {
        int member = open_event(b, (open_request){choose_mode(b), leader});
        if (holds_event(b, member) && CHANCE(b, 30))
            emit_attach(b, member);
    }
}

/* A call on an open event costs less still, and each leaves the next another state. */
static void many_calls(builder *b)
{
    int leader = NO_EVENT;
    for (size_t count = BETWEEN(b, 2, 6); count; count--) {
        open_request request = of_self(b, PFZ_RNG_PICK(b->rng, cheap), NULL);
        request.leader = CHANCE(b, 50) ? leader : NO_EVENT;
        request.has_pid = CHANCE(b, 85);
        request.mode = request.has_pid ? request.mode : GEN_SYSTEM_WIDE;
        request.samples_slowly = true;
        int event = start_event(b, request);
        leader = request.leader == NO_EVENT ? event : leader;
    }
    if (CHANCE(b, 20))
        emit_fork(b, any_child(b));
    for (size_t count = BETWEEN(b, 100, 200); count && builder_held_events(b); count--)
        emit_quick_action(b);
}

static void group(builder *b)
{
    int leader = CHANCE(b, 20) ? open_aux_leader(b) : NO_EVENT;
    if (leader == NO_EVENT)
        leader = start_event(
            b, (open_request){(gen_mode)BETWEEN(b, GEN_COUNTING, GEN_SYSTEM_WIDE), NO_EVENT});
    add_members(b, leader, BETWEEN(b, 1, CHANCE(b, 85) ? 3 : 10));
    exercise_event(b, leader);
    if (holds_event(b, leader) && CHANCE(b, 35))
        EMIT(b, CLOSE, WITH(EVENT, leader));
}

static void set_copies(builder *b, int event, uint64_t copies)
{
    if (event != NO_EVENT)
        builder_open_of(b, event)->arg[ARG_COPIES] = copies;
}

static void inheritance(builder *b)
{
    static const char *const variants[] = {
        "inherit",
        "inherit inherit_stat",
        "inherit inherit_stat !disabled",
        "inherit inherit_stat !inherit_thread !disabled",
        "inherit inherit_thread",
        "inherit disabled enable_on_exec !sigtrap !remove_on_exec",
        "inherit remove_on_exec !enable_on_exec",
        "inherit inherit_stat remove_on_exec !enable_on_exec",
        "inherit sigtrap remove_on_exec !enable_on_exec",
    };
    const char *fields = PFZ_RNG_PICK(b->rng, variants);
    int event = start_event(b, of_self(b, KIND_ANY, fields));
    add_members(b, event, BELOW(b, 3));
    /* A child's last count goes to the ring. */
    if (event != NO_EVENT && builder_event(b, event)->ring != NO_RING && CHANCE(b, 40))
        emit_work(b, WORK_SPAWN);
    unsigned parent = b->task;
    int child = emit_fork(b, any_child(b));
    if (event == NO_EVENT || child == NO_TASK)
        return;
    /* Contexts are swapped, not switched, when parent and child share a CPU. */
    uint64_t cpu = builder_event(b, event)->call.cpu >= 0
                       ? (uint64_t)builder_event(b, event)->call.cpu
                       : builder_pick_cpu(b);
    EMIT(b, AFFINITY, WITH(CPU, cpu));
    b->task = (unsigned)child;
    EMIT(b, AFFINITY, WITH(CPU, cpu));
    if (CHANCE(b, 25))
        emit_fork(b, any_child(b));
    const pfz_attr *attr = builder_open_of(b, event)->attr;
    if (CHANCE(b, GET(attr, REMOVE_ON_EXEC) || GET(attr, ENABLE_ON_EXEC) ? 70 : 15))
        EMIT_BARE(b, EXEC);
    emit_work(b, work_that_fires(builder_open_of(b, event)));
    for (size_t count = BELOW(b, 3); count; count--)
        emit_action(b);
    if (b->task == (unsigned)child && CHANCE(b, 60))
        EMIT_BARE(b, EXIT);
    if (builder_live_tasks(b) >> parent & 1)
        b->task = parent;
    exercise_event(b, event);
}

/* A task's rings are gone before its exec is reported, so another task has to watch. */
static void watch_another_task(builder *b)
{
    static const char *const variants[] = {
        "comm comm_exec mmap mmap2 task",
        "disabled enable_on_exec !sigtrap !remove_on_exec",
        "remove_on_exec !enable_on_exec",
        "task",
        "",
    };
    unsigned watcher = b->task;
    int child = emit_fork(b, CHANCE(b, 20) ? AS_THREAD : AS_PROCESS);
    if (child == NO_TASK)
        return;
    open_request request = of_self(b, KIND_ANY, NULL);
    request.pid = (pid_word)child;
    request.fields = PFZ_RNG_PICK(b->rng, variants);
    int event = start_event(b, request);
    add_members(b, event, BELOW(b, 2));
    exercise_event(b, event);
    /* Opens that are under way while their task ends or runs exec. */
    request = (open_request){GEN_COUNTING, NO_EVENT, KIND_CLOCK, true, (pid_word)child};
    int late = b->task == watcher && CHANCE(b, 50) ? open_event(b, request) : NO_EVENT;
    set_copies(b, late, BETWEEN(b, 20, 60));
    if (late != NO_EVENT)
        builder_open_of(b, late)->async = true;
    b->task = (unsigned)child;
    if (CHANCE(b, late == NO_EVENT ? 50 : 20))
        EMIT_BARE(b, EXEC);
    if (CHANCE(b, 60) && (builder_live_tasks(b) >> watcher & 1))
        EMIT_BARE(b, EXIT);
    if (builder_live_tasks(b) >> watcher & 1)
        b->task = watcher;
    exercise_event(b, event);
}

/* A task's event also counts what others do to that task, but only on the event's own CPU. */
static void neighbours(builder *b)
{
    static const char *const variants[] = {"", "!disabled", "inherit !disabled",
                                           "sigtrap remove_on_exec !enable_on_exec !disabled"};
    uint64_t cpu = builder_pick_cpu(b);
    EMIT(b, AFFINITY, WITH(CPU, cpu));
    open_request request = of_self(b, KIND_ANY, NULL);
    request.fields = PFZ_RNG_PICK(b->rng, variants);
    request.tracepoint = tracepoint_that_fires(FOR_ANOTHER_TASK, b->rng);
    op open = plausible_open(b, &request);
    open.arg[ARG_CPU] = cpu;
    int event = emit_open(b, open);
    if (!holds_event(b, event))
        return;
    emit_attach(b, event);
    add_members(b, event, BELOW(b, 2));
    int tasks[2] = {(int)b->task, emit_fork(b, any_child(b))};
    /* Each wakes the other as it passes the turn. */
    for (size_t count = BETWEEN(b, 2, 6); count && tasks[1] != NO_TASK; count--) {
        if (builder_live_tasks(b) >> tasks[count % 2] & 1)
            b->task = (unsigned)tasks[count % 2];
        emit_work(b, CHANCE(b, 50) ? WORK_SLEEP : WORK_YIELD);
    }
    exercise_event(b, event);
}

static void shared_ring(builder *b)
{
    const char *fields = "!write_backward !use_clockid !inherit !inherit_thread";
    int owner = start_event(b, of_self(b, KIND_ANY, fields));
    int writer = open_event(b, of_self(b, KIND_ANY, fields));
    if (owner == NO_EVENT || writer == NO_EVENT)
        return;
    EMIT(b, IOCTL, WITH(EVENT, writer), WITH(REQUEST, IOC_SET_OUTPUT), WITH(TO, owner));
    emit_ioctl(b, writer, IOC_ENABLE);
    exercise_event(b, writer);
    if (builder_event(b, owner)->ring != NO_RING && CHANCE(b, 50))
        EMIT(b, MUNMAP, WITH(RING, builder_event(b, owner)->ring));
    exercise_event(b, CHANCE(b, 50) ? owner : writer);
}

/* The record that says how many were lost goes with the next one, of whatever kind that is. */
static void lost_records(builder *b)
{
#define LOSING "!inherit !inherit_thread !freq comm !exclude_user !disabled "
    static const char *const variants[] = {
        LOSING,
        LOSING "mmap mmap2 mmap_data",
        LOSING "task context_switch",
        LOSING "ksymbol bpf_event cgroup",
    };
    open_request request = of_self(b, KIND_SOFTWARE, NULL);
    request.fields = PFZ_RNG_PICK(b->rng, variants);
    int event = start_event(b, request);
    if (event == NO_EVENT)
        return;
    if (builder_event(b, event)->ring == NO_RING)
        emit_mmap(b, event);
    bool pause = CHANCE(b, 40);
    if (pause)
        EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_PAUSE_OUTPUT), WITH(VALUE, 1));
    EMIT(b, WORK, WITH(KIND, WORK_RENAME), WITH(COUNT, pause ? 2 : work_most(WORK_RENAME)));
    if (pause)
        EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_PAUSE_OUTPUT));
    emit_collect(b, event);
    if (CHANCE(b, 80))
        emit_side_band(b, builder_event(b, event)->call.attr, true);
    exercise_event(b, event);
}

void spin_past_tick(builder *b)
{
    uint64_t tick = b->kernel->tick_us;
    EMIT(b, WORK, WITH(KIND, WORK_SPIN), WITH(COUNT, BETWEEN(b, tick + 1, tick + tick / 5)));
}

/* Frequencies are adjusted and throttles are lifted on the timer tick. */
void scenario_across_ticks(builder *b)
{
    /* A clock turns its frequency into a period once and for all, so it can only be throttled. */
    bool throttles = builder_is_privileged(b) && CHANCE(b, 50);
    if (throttles)
        EMIT(b, SYSCTL, WITH(SETTING, SETTING_SAMPLE_RATE), WITH(VALUE, BETWEEN(b, 1, 1000)));
    open_request request = of_self(b, throttles && CHANCE(b, 70) ? KIND_CLOCK : KIND_SOFTWARE,
                                   throttles ? "!freq !disabled" : "freq !disabled");
    request.mode = GEN_SAMPLING;
    int event = start_event(b, request);
    for (size_t round = BETWEEN(b, 1, 3); event != NO_EVENT && round; round--) {
        emit_trigger(b, event);
        spin_past_tick(b);
        if (CHANCE(b, 40))
            emit_ioctl(b, event, (ioctl_request)BELOW(b, IOC_SET_OUTPUT));
    }
    exercise_event(b, event);
}

static void breakpoints(builder *b)
{
    open_request request = of_self(b, KIND_BREAKPOINT, NULL);
    int event = NO_EVENT;
    for (size_t count = BETWEEN(b, 1, 3); count; count--) {
        request.mode = (gen_mode)BETWEEN(b, GEN_COUNTING, GEN_SYSTEM_WIDE);
        request.has_pid = request.mode != GEN_SYSTEM_WIDE;
        event = start_event(b, request);
    }
    if (CHANCE(b, 30))
        set_copies(b, event, BETWEEN(b, 1, 5));
    if (CHANCE(b, 15))
        emit_work(b, WORK_DEBUG);
    if (CHANCE(b, 20))
        emit_fork(b, any_child(b));
    if (event != NO_EVENT && CHANCE(b, 70))
        emit_ioctl(b, event, IOC_MODIFY_ATTRIBUTES);
    exercise_event(b, event);
}

static void uprobes(builder *b)
{
    open_request request = of_self(b, KIND_UPROBE, NULL);
    request.has_pid = CHANCE(b, 75);
    if (!request.has_pid)
        request.mode = GEN_SYSTEM_WIDE;
    int event = start_event(b, request);
    if (CHANCE(b, 45))
        exercise_event(b, start_event(b, of_self(b, KIND_UPROBE, NULL)));
    exercise_event(b, event);
    int child = CHANCE(b, 50) ? emit_fork(b, any_child(b)) : NO_TASK;
    if (child != NO_TASK)
        b->task = (unsigned)child;
    if (CHANCE(b, 25))
        EMIT_BARE(b, EXEC);
    if (CHANCE(b, 60))
        emit_work(b, CHANCE(b, 75) ? WORK_MAP_CODE : WORK_TRAP);
    work_kind work = event == NO_EVENT ? WORK_CALL : work_that_fires(builder_open_of(b, event));
    /* Return probes nest only so deep. */
    EMIT(b, WORK, WITH(KIND, work),
         WITH(COUNT,
              work == WORK_RECURSE && CHANCE(b, 50) ? work_most(work) : work_amount(work, b->rng)));
}

/* A BPF program on one event, which may write to another or read it. */
static void with_bpf(builder *b)
{
    static const event_kind hosts[] = {KIND_SOFTWARE, KIND_CLOCK, KIND_CLOCK, KIND_BREAKPOINT,
                                       KIND_TRACEPOINT};
    const char *fields = "!inherit !inherit_thread ksymbol bpf_event !disabled !enable_on_exec";
    op output = plausible_open(
        b, &(open_request){GEN_SAMPLING, NO_EVENT, KIND_SOFTWARE, true, PID_SELF, fields});
    if (GET(output.attr, TYPE) == PFZ_TYPE_SOFTWARE && CHANCE(b, 80))
        SET(output.attr, CONFIG, PFZ_COUNT_SW_BPF_OUTPUT);
    int partner = emit_open(b, output);
    event_kind kind = PFZ_RNG_PICK(b->rng, hosts);
    if (partner == NO_EVENT)
        return;
    emit_attach(b, partner);
    open_request request = of_self(b, kind, "!disabled !exclude_user");
    request.mode = GEN_SAMPLING;
    int event = start_event(b, request);
    if (event == NO_EVENT)
        return;
    emit_ioctl(b, event, IOC_SET_BPF);
    if (CHANCE(b, 30))
        emit_ioctl(b, event, IOC_QUERY_BPF);
    exercise_event(b, event);
    emit_collect(b, partner);
}

static void cgroups(builder *b)
{
    int event = NO_EVENT;
    for (size_t count = BETWEEN(b, 1, 3); count; count--) {
        pid_word cgroup = (pid_word)BETWEEN(b, PID_C0, PID_C3);
        event = start_event(b, (open_request){GEN_SYSTEM_WIDE, NO_EVENT, KIND_ANY, true, cgroup});
    }
    add_members(b, event, BELOW(b, 2));
    exercise_event(b, event);
    for (size_t count = BETWEEN(b, 1, 3); count; count--) {
        op step = MAKE(b, CGROUP, WITH(ACTION, CHANCE(b, 70) ? ACTION_ENTER : ACTION_REMOVE));
        step.arg[ARG_CGROUP] = BELOW(b, PROG_CGROUPS);
        builder_emit(b, step);
        emit_work(b, WORK_SLEEP);
    }
    exercise_event(b, event);
}

static void hotplug(builder *b)
{
    const cpu_list *online = &b->kernel->online;
    uint64_t cpu = online->cpus[BETWEEN(b, 1, online->count - 1)];
    int event = start_event(b, (open_request){GEN_SYSTEM_WIDE, NO_EVENT});
    add_members(b, event, BELOW(b, 2));
    int child = CHANCE(b, 40) ? emit_fork(b, AS_THREAD) : NO_TASK;
    op unplug = MAKE(b, HOTPLUG, WITH(CPU, cpu), WITH(ON, 0));
    unplug.async = child != NO_TASK;
    builder_emit(b, unplug);
    if (child != NO_TASK)
        b->task = (unsigned)child;
    start_event(b, (open_request){GEN_SYSTEM_WIDE, NO_EVENT});
    for (size_t count = BETWEEN(b, 1, 4); count; count--)
        emit_action(b);
    if (CHANCE(b, 70))
        EMIT(b, HOTPLUG, WITH(CPU, cpu), WITH(ON, 1));
    exercise_event(b, holds_event(b, event) ? event : NO_EVENT);
}

static void settings(builder *b)
{
    if (CHANCE(b, 50))
        one_event(b);
    /* A write is cheap, so a setting goes through several values before one is put to use. */
    uint64_t setting = BELOW(b, SETTING_LIMIT);
    for (size_t count = BETWEEN(b, 1, 12); count; count--) {
        EMIT(b, SYSCTL, WITH(SETTING, setting),
             WITH(VALUE, CHANCE(b, 60) ? BELOW(b, 6) - 1 : pfz_rng_boundary(b->rng, 17)));
    }
    one_event(b);
}

static void without_privilege(builder *b)
{
    /* What root has opened is still there afterwards, to be used and to be inherited. */
    event_kind kind = CHANCE(b, 30) ? (event_kind)BETWEEN(b, KIND_KPROBE, KIND_UPROBE) : KIND_ANY;
    int earlier = CHANCE(b, 60) ? start_event(b, of_self(b, kind, CHANCE(b, 60) ? "inherit" : NULL))
                                : NO_EVENT;
    add_members(b, earlier, BELOW(b, 2));
    if (CHANCE(b, 40))
        EMIT(b, SYSCTL, WITH(SETTING, SETTING_MLOCK_KB), WITH(VALUE, 4 * BELOW(b, 8)));
    if (CHANCE(b, 30))
        EMIT(b, SYSCTL, WITH(SETTING, SETTING_PARANOID), WITH(VALUE, BELOW(b, 4) - 1));
    EMIT(b, DROP, WITH(SIZE, 4096 * BELOW(b, 24)));
    if (earlier != NO_EVENT)
        emit_work(b, WORK_SPAWN);
    one_event(b);
}

/* Pairs of operations on the same events, from two tasks at once. */
static void race(builder *b)
{
    one_event(b);
    unsigned tasks[2] = {b->task, 0};
    int child = emit_fork(b, CHANCE(b, 70) ? AS_THREAD : AS_PROCESS);
    if (child == NO_TASK)
        return;
    tasks[1] = (unsigned)child;
    size_t first = b->program->count;
    for (size_t count = BETWEEN(b, 2, 8); count; count--) {
        if (builder_live_tasks(b) >> tasks[count % 2] & 1)
            b->task = tasks[count % 2];
        if (count <= 2 && CHANCE(b, 30))
            builder_emit(b, op_make(CHANCE(b, 70) ? OP_EXIT : OP_EXEC, b->task));
        else
            emit_action(b);
    }
    for (op *step = b->program->ops + first; step + 1 < b->program->ops + b->program->count; step++)
        step->async = step->task != step[1].task && !op_starts_task(step);
}

/* A clock shows the registers and the frames of 32-bit code. */
static void as_compat_task(builder *b)
{
    const uint64_t code_segment = PFZ_BIT(10);
    EMIT(b, COMPAT, WITH(ON, 1));
    if (CHANCE(b, 70)) {
        emit_scenario(b);
        return;
    }
    open_request request = {GEN_SAMPLING, NO_EVENT, KIND_CLOCK,
                            true,         PID_SELF, "!exclude_user !exclude_callchain_user"};
    op open = plausible_open(b, &request);
    if (pfz_attr_stated_size(open.attr) >= pfz_fields[PFZ_ATTR_SAMPLE_REGS_USER].since) {
        SET(open.attr, SAMPLE_TYPE,
            GET(open.attr, SAMPLE_TYPE) | PFZ_SAMPLE_REGS_USER | PFZ_SAMPLE_CALLCHAIN);
        SET(open.attr, SAMPLE_REGS_USER, GET(open.attr, SAMPLE_REGS_USER) | code_segment);
        mend_open(b, &open);
    }
    int event = emit_open(b, open);
    if (!holds_event(b, event))
        return;
    emit_attach(b, event);
    exercise_event(b, event);
}

enum need {
    NEEDS_ROOT = 1,
    NEEDS_CGROUPS = 2,
    NEEDS_CPUS = 4,
    NEEDS_FAULTS = 8,
    NEEDS_NO_KCOV = 16,
    NEEDS_COUNTERS = 32,
    NEEDS_AUX_AREA = 64,
    NEEDS_KASAN = 128,
    NEEDS_NO_KASAN = 256,
    NEEDS_MODULE = 512,
    NEEDS_MODULES_PMU = 1024,
    NEEDS_COMPAT = 2048
};

void emit_scenario(builder *b)
{
    static const struct scenario {
        unsigned weight;
        unsigned needs;
        void (*emit)(builder *b);
    } scenarios[] = {
        {300, 0, one_event},
        {160, 0, group},
        {60, 0, many_opens},
        /* With no edges to follow, what an open answers is most of what can be seen. */
        {340, NEEDS_NO_KCOV, many_opens},
        {150, 0, many_calls},
        /* Without KASAN a use after free mostly goes unseen, so the time goes to checked calls. */
        {100, NEEDS_NO_KASAN, many_opens},
        {600, NEEDS_NO_KASAN, many_calls},
        {130, NEEDS_KASAN, scenario_lifetimes},
        {5, 0, scenario_large_group},
        {1, 0, scenario_all_descriptors},
        {15, 0, scenario_deep_stack},
        {50, 0, scenario_lifetimes},
        {100, 0, scenario_own_overflow},
        {30, 0, scenario_pending_overflow},
        {70, 0, inheritance},
        {50, 0, watch_another_task},
        {50, 0, shared_ring},
        {40, 0, lost_records},
        {25, 0, scenario_across_ticks},
        {50, 0, breakpoints},
        {400, 0, scenario_decidable},
        {15, 0, scenario_at_limits},
        {30, 0, scenario_one_source},
        {60, 0, race},
        {25, 0, scenario_privileges},
        {10, NEEDS_ROOT, neighbours},
        {26, NEEDS_ROOT, uprobes},
        {26, NEEDS_ROOT, with_bpf},
        {30, NEEDS_ROOT | NEEDS_KASAN, uprobes},
        {40, NEEDS_ROOT | NEEDS_KASAN, with_bpf},
        {25, NEEDS_ROOT, settings},
        {25, NEEDS_ROOT, without_privilege},
        {25, NEEDS_ROOT | NEEDS_CGROUPS, cgroups},
        {4, NEEDS_ROOT | NEEDS_CPUS, hotplug},
        {50, NEEDS_FAULTS, scenario_failing_allocation},
        {50, NEEDS_FAULTS, scenario_each_allocation_fails},
        {70, NEEDS_COUNTERS, scenario_multiplexing},
        {140, NEEDS_AUX_AREA, scenario_tracing},
        {6000, NEEDS_MODULES_PMU, scenario_driver},
        /* The guest starts afresh after each. */
        {15, NEEDS_ROOT | NEEDS_MODULE, scenario_unloading},
        {60, NEEDS_COMPAT, as_compat_task},
    };
    const target *kernel = b->kernel;
    unsigned has =
        (builder_is_privileged(b) ? NEEDS_ROOT : 0u) | (kernel->has_cgroups ? NEEDS_CGROUPS : 0u) |
        (kernel->online.count > 1 ? NEEDS_CPUS : 0u) |
        (kernel->has_fault_injection ? NEEDS_FAULTS : 0u) |
        (kernel->has_kasan ? NEEDS_KASAN : NEEDS_NO_KASAN) |
        (kernel->has_kcov ? 0u : NEEDS_NO_KCOV) | (kernel->module_count ? NEEDS_MODULE : 0u) |
        (kernel->has_compat ? NEEDS_COMPAT : 0u) |
        (target_has_ability(kernel, PMU_AUX_AREA) ? NEEDS_AUX_AREA : 0u);
    for (size_t i = 0; i < kernel->pmu_count; i++)
        has |= (kernel->pmus[i].hardware_ids ? NEEDS_COUNTERS : 0u) |
               (kernel->pmus[i].module ? NEEDS_MODULES_PMU : 0u);
    const struct scenario *chosen;
    do
        chosen = PFZ_RNG_PICK_WEIGHTED(b->rng, scenarios);
    while (chosen->needs & ~has);
    chosen->emit(b);
}
