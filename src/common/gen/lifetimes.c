/* What events depend on goes away first, in every order and by every means. The rest is then used.
 */
#include "common/gen/builder.h"

typedef enum subject {
    OF_CHILD,
    OF_SELF,
    OF_CGROUP,
    OF_CPU,
    OF_FILE
} subject;

typedef struct cast {
    subject what;
    unsigned watcher; /* stays to the end, and holds the events */
    int child;        /* that the events count, or NO_TASK */
    pid_word cgroup;
    uint64_t cpu;
} cast;

void emit_linger(builder *b)
{
    /* Until then, a use of what RCU is to free goes unnoticed. */
    EMIT(b, WORK, WITH(KIND, WORK_LINGER),
         WITH(COUNT, BETWEEN(b, 4, 10) * b->kernel->tick_us / 1000));
}

void emit_release_all(builder *b)
{
    for (unsigned held; (held = builder_held_rings(b));) {
        if (!EMIT(b, MUNMAP, WITH(RING, builder_pick(b, held))))
            return;
    }
    for (unsigned held; (held = builder_held_events(b));) {
        if (!EMIT(b, CLOSE, WITH(EVENT, builder_pick(b, held))))
            return;
    }
}

static bool lives(const builder *b, int task)
{
    return task != NO_TASK && (builder_live_tasks(b) >> task & 1);
}

/* Every kind is about as likely, since each has its own way of holding on to things. */
static void open_dependent(builder *b, const cast *c)
{
    static const event_kind kinds[] = {KIND_ANY,        KIND_SOFTWARE,   KIND_SOFTWARE,
                                       KIND_CLOCK,      KIND_TRACEPOINT, KIND_TRACEPOINT,
                                       KIND_BREAKPOINT, KIND_UPROBE,     KIND_KPROBE};
    static const char *const variants[] = {
        "!disabled",
        "!disabled inherit",
        "remove_on_exec !enable_on_exec",
        "sigtrap remove_on_exec !enable_on_exec !disabled !exclude_kernel",
    };
    bool of_task = c->what != OF_CGROUP && c->what != OF_CPU;
    open_request request = {CHANCE(b, 75) ? GEN_SAMPLING : GEN_COUNTING, NO_EVENT, .has_pid = true};
    request.kind = c->what == OF_FILE ? KIND_UPROBE : PFZ_RNG_PICK(b->rng, kinds);
    request.pid = c->what == OF_CGROUP ? c->cgroup
                  : !of_task           ? PID_ALL
                  : lives(b, c->child) ? (pid_word)c->child
                                       : (pid_word)c->watcher;
    request.fields = variants[BELOW(b, !of_task ? 1 : builder_is_privileged(b) ? 4 : 3)];
    request.samples_slowly = CHANCE(b, 50);
    if (request.kind == KIND_TRACEPOINT && of_task)
        request.tracepoint = tracepoint_that_fires(DURING_EXIT, b->rng);
    op open = plausible_open(b, &request);
    if (c->what == OF_CPU)
        open.arg[ARG_CPU] = c->cpu;
    if (c->what == OF_FILE && open.arg[ARG_SITE] != SITE_NONE && op_text(&open, ARG_PMU)) {
        open.arg[ARG_SITE] = SITE_NONE;
        op_set_text(&open, ARG_SYMBOL, PROG_PROBED_FILE);
    }
    int event = emit_open(b, open);
    if (!holds_event(b, event))
        return;
    emit_attach(b, event);
    add_members(b, event, BELOW(b, 3));
    if (c->what == OF_FILE)
        EMIT(b, FILE, WITH(USE, USE_CALL));
    else if (CHANCE(b, 70))
        emit_trigger(b, event);
}

static void end_subject(builder *b, const cast *c)
{
    size_t way = BELOW(b, 3);
    if (c->what == OF_CGROUP) {
        EMIT(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, 0));
        for (uint64_t cgroup = PROG_CGROUPS - 1; cgroup > 0; cgroup--)
            EMIT(b, CGROUP, WITH(ACTION, ACTION_REMOVE), WITH(CGROUP, cgroup));
    } else if (c->what == OF_CPU) {
        EMIT(b, HOTPLUG, WITH(CPU, c->cpu), WITH(ON, 0));
        if (way == 0)
            EMIT(b, HOTPLUG, WITH(CPU, c->cpu), WITH(ON, 1));
    } else if (c->what == OF_FILE) {
        EMIT(b, FILE, WITH(USE, way ? USE_REMOVE : USE_TRUNCATE));
        EMIT(b, FILE, WITH(USE, USE_CALL));
    } else if (!lives(b, c->child)) {
        if (way == 0)
            EMIT_BARE(b, EXEC);
        else
            emit_work(b, way == 1 ? WORK_BAD_SPAWN : WORK_CONTAIN);
    } else if (b->m.tasks.process[c->child] == b->m.tasks.process[c->watcher]) {
        builder_emit(b, op_make(OP_EXIT, (unsigned)c->child));
    } else if (way == 0) {
        EMIT(b, KILL, WITH(PID, c->child));
    } else {
        builder_emit(b, op_make(way == 1 ? OP_EXIT : OP_EXEC, (unsigned)c->child));
    }
}

/* Its oldest event is likely to lead a group, or to own a ring. */
static void end_event_or_ring(builder *b)
{
    unsigned held = builder_held_events(b);
    int event = builder_pick(b, CHANCE(b, 50) ? held & (0 - held) : held);
    if (event == NO_EVENT)
        return;
    int ring = builder_event(b, event)->ring;
    if (ring != NO_RING && CHANCE(b, 80))
        EMIT(b, MUNMAP, WITH(RING, ring));
    if (ring == NO_RING || CHANCE(b, 85))
        EMIT(b, CLOSE, WITH(EVENT, event));
}

static void use_what_is_left(builder *b)
{
    for (int event = 0; event < PROG_EVENTS; event++) {
        if (!holds_event(b, event))
            continue;
        size_t use = BELOW(b, 8);
        if (use < 2)
            add_members(b, event, 1);
        else if (use < 4)
            EMIT(b, IOCTL, WITH(EVENT, event), WITH(VALUE, 1),
                 WITH(REQUEST, CHANCE(b, 40) ? IOC_RESET : BELOW(b, IOC_REFRESH)));
        else if (use < 5)
            exercise_event(b, event);
        else if (use < 6)
            emit_collect(b, event);
        else if (holds_event(b, event))
            emit_quick_action(b);
    }
}

static cast choose_cast(builder *b)
{
    const cpu_list *online = &b->kernel->online;
    size_t share = builder_is_privileged(b) ? BELOW(b, 100) : BELOW(b, 76);
    cast c = {share < 58 ? OF_CHILD : OF_SELF, b->task, NO_TASK};
    if (share >= 76 && share < 86 && b->kernel->has_cgroups) {
        c.what = OF_CGROUP;
        c.cgroup = (pid_word)BETWEEN(b, PID_C1, PID_C3);
    } else if (share >= 86 && share < 92 && online->count > 1 && b->kernel->has_kasan) {
        /* Hotplug is slow, and has a scenario of its own for what shows without KASAN. */
        c.what = OF_CPU;
        c.cpu = online->cpus[BETWEEN(b, 1, online->count - 1)];
    } else if (share >= 92) {
        c.what = OF_FILE;
        EMIT(b, FILE, WITH(USE, USE_CREATE));
    } else if (c.what == OF_CHILD) {
        c.child = emit_fork(b, CHANCE(b, 25) ? AS_THREAD : AS_PROCESS);
    }
    return c;
}

void scenario_lifetimes(builder *b)
{
    cast c = choose_cast(b);
    /* A thread opens the events, and so owns them. They outlive it. */
    int owner = CHANCE(b, 20) ? emit_fork(b, AS_THREAD) : NO_TASK;
    b->task = owner == NO_TASK ? c.watcher : (unsigned)owner;
    for (size_t count = BETWEEN(b, 1, 3); count; count--)
        open_dependent(b, &c);
    if (owner != NO_TASK)
        EMIT_BARE(b, EXIT);
    b->task = c.watcher;
    size_t steps = BETWEEN(b, 2, 3), subject_goes = CHANCE(b, 65) ? 0 : BELOW(b, steps);
    for (size_t step = 0; step < steps; step++) {
        if (step == subject_goes)
            end_subject(b, &c);
        else
            end_event_or_ring(b);
        if (CHANCE(b, step + 1 == steps ? 80 : 25))
            emit_linger(b);
        use_what_is_left(b);
    }
}
