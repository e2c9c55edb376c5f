/* Programs that decide what the kernel must answer, so that the checks can tell. */
#include "common/gen/builder.h"

enum {
    MOST_EVENTS = 4
};

/* What the program looks at. */
typedef enum theme {
    OF_COUNTS,
    OF_TIMES,
    OF_SAMPLES,
    OF_SIDE_BAND
} theme;

typedef struct setting {
    theme theme;
    open_request like; /* all its events */
    uint64_t cpu;
    bool inherits;
    int events[MOST_EVENTS];
    size_t count;
} setting;

static void emit_filter(builder *b, int event)
{
    static const char *const tests[] = {"==", "==", "==", "!=", "<", "<=", ">", ">="};
    op step = MAKE(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_SET_FILTER));
    bool is_of_all = builder_event(b, event)->source == COUNTS_SYSTEM_CALLS;
    uint64_t number = target_getppid(b->kernel);
    pfz_buf text = {0};
    pfz_buf_printf(&text, "%s %s ", is_of_all ? "id" : "__syscall_nr", PFZ_RNG_PICK(b->rng, tests));
    pfz_buf_decimal(&text, CHANCE(b, 70) ? number : CHANCE(b, 50) ? number + 1 : 9999);
    op_set_text(&step, ARG_FILTER, pfz_buf_string(&text));
    pfz_buf_free(&text);
    builder_emit(b, step);
}

/* A source whose occurrences a workload decides. Only one watchpoint at a time is exact. */
static void choose_source(builder *b, const setting *s, op *open)
{
    static const uint8_t ids[] = {PFZ_COUNT_SW_PAGE_FAULTS,      PFZ_COUNT_SW_PAGE_FAULTS_MIN,
                                  PFZ_COUNT_SW_PAGE_FAULTS,      PFZ_COUNT_SW_PAGE_FAULTS_MIN,
                                  PFZ_COUNT_SW_CONTEXT_SWITCHES, PFZ_COUNT_SW_CPU_MIGRATIONS};
    pfz_attr *attr = open->attr;
    if (GET(attr, TYPE) == PFZ_TYPE_SOFTWARE && !is_clock(attr))
        SET(attr, CONFIG,
            s->theme == OF_SIDE_BAND ? PFZ_COUNT_SW_DUMMY : PFZ_RNG_PICK(b->rng, ids));
    if (GET(attr, TYPE) == PFZ_TYPE_BREAKPOINT && b->m.watchpoints) {
        SET(attr, BP_TYPE, PFZ_BREAKPOINT_X);
        SET(attr, BP_ADDR, 0);
        SET(attr, BP_LEN, target_is_x86(b->kernel) ? 8 : 4);
    }
    if (open->arg[ARG_SITE] != SITE_NONE &&
        (op_text(open, ARG_PMU) || GET(attr, BP_TYPE) == PFZ_BREAKPOINT_X))
        open->arg[ARG_SITE] = SITE_CALL;
}

static void choose_sampling(builder *b, pfz_attr *attr)
{
    uint64_t fields = GET(attr, SAMPLE_TYPE);
    if (is_clock(attr)) {
        SET(attr, SAMPLE_PERIOD, BETWEEN(b, 100000, 250000));
        return;
    }
    SET(attr, SAMPLE_PERIOD, BETWEEN(b, 1, 3));
    SET(attr, SAMPLE_STACK_USER, GET(attr, SAMPLE_STACK_USER) % 512);
    /* With it, every occurrence is sampled. */
    fields &= CHANCE(b, 70) ? ~(uint64_t)PFZ_SAMPLE_PERIOD : UINT64_MAX;
    fields |= CHANCE(b, 50) ? PFZ_SAMPLE_IP | PFZ_SAMPLE_ADDR : 0;
    /* Samples of one size fill a ring at a known point. */
    if (CHANCE(b, 30))
        fields &= pfz_low_bits(10) & ~(uint64_t)(PFZ_SAMPLE_READ | PFZ_SAMPLE_CALLCHAIN);
    SET(attr, SAMPLE_TYPE, fields);
    if (GET(attr, WATERMARK))
        SET(attr, WAKEUP_WATERMARK, 8 * BETWEEN(b, 1, 100));
}

static void add_event(builder *b, setting *s)
{
#define PLAIN "!freq !exclude_user !inherit_thread "
#define QUIET                                                                                     \
    PLAIN "!inherit_stat !mmap !mmap2 !mmap_data !context_switch !ksymbol !bpf_event !text_poke " \
          "!defer_output "
    static const char *const variants[][4] = {
        [OF_COUNTS] = {QUIET, QUIET "!enable_on_exec",
                       QUIET "disabled enable_on_exec !sigtrap !remove_on_exec", ""},
        [OF_TIMES] = {QUIET, QUIET "!disabled", QUIET "!disabled", ""},
        [OF_SAMPLES] = {QUIET "!write_backward",
                        QUIET "!write_backward !comm !task !namespaces !cgroup",
                        QUIET "sigtrap remove_on_exec !enable_on_exec", PLAIN},
        [OF_SIDE_BAND] = {QUIET "comm task mmap sample_id_all",
                          QUIET "comm namespaces cgroup mmap mmap2",
                          PLAIN "context_switch mmap_data ksymbol bpf_event",
                          PLAIN "inherit_stat task"},
    };
    static const event_kind kinds[][4] = {
        [OF_COUNTS] = {KIND_BREAKPOINT, KIND_BREAKPOINT, KIND_SOFTWARE, KIND_SOFTWARE},
        [OF_TIMES] = {KIND_CLOCK, KIND_CLOCK, KIND_CLOCK, KIND_SOFTWARE},
        [OF_SAMPLES] = {KIND_BREAKPOINT, KIND_BREAKPOINT, KIND_BREAKPOINT, KIND_SOFTWARE},
        [OF_SIDE_BAND] = {KIND_SOFTWARE, KIND_SOFTWARE, KIND_SOFTWARE, KIND_SOFTWARE},
    };
    open_request request = s->like;
    request.mode = s->theme == OF_SAMPLES || (s->theme != OF_COUNTS && CHANCE(b, 20))
                       ? GEN_SAMPLING
                       : GEN_COUNTING;
    request.kind = PFZ_RNG_PICK(b->rng, kinds[s->theme]);
    request.fields = PFZ_RNG_PICK(b->rng, variants[s->theme]);
    /* These are slow to close. */
    if (request.kind == KIND_BREAKPOINT && builder_is_privileged(b) && CHANCE(b, 12)) {
        request.kind = KIND_UPROBE;
        request.tracepoint = CHANCE(b, 35)   ? NULL
                             : CHANCE(b, 50) ? "raw_syscalls:sys_enter"
                                             : "syscalls:sys_enter_getppid";
    }
    request.leader = s->count && s->theme != OF_SIDE_BAND &&
                             CHANCE(b, s->theme == OF_TIMES && s->inherits ? 15 : 50)
                         ? s->events[0]
                         : NO_EVENT;
    op open = plausible_open(b, &request);
    pfz_attr *attr = open.attr;
    /* A later event's time is the measure of the first's, best on any CPU. One that is not
     * inherited keeps parent and child from swapping their events. */
    bool is_measure = s->theme == OF_TIMES && s->inherits && s->count && request.leader == NO_EVENT;
    bool inherits = s->inherits && !(is_measure && s->count == 2);
    open.arg[ARG_CPU] = is_measure ? UINT64_MAX : s->cpu;
    SET(attr, INHERIT, inherits);
    SET(attr, INHERIT_THREAD,
        inherits && b->kernel->accepted[PFZ_ATTR_INHERIT_THREAD] && CHANCE(b, 15));
    choose_source(b, s, &open);
    if (request.mode == GEN_SAMPLING)
        choose_sampling(b, attr);
    if (s->theme == OF_TIMES)
        SET(attr, READ_FORMAT,
            GET(attr, READ_FORMAT) | PFZ_FORMAT_TOTAL_TIME_ENABLED | PFZ_FORMAT_TOTAL_TIME_RUNNING);
    mend_open(b, &open);
    int event = emit_open(b, open);
    if (holds_event(b, event))
        s->events[s->count++] = event;
}

static void attach(builder *b, const setting *s, int event)
{
    const event_state *made = builder_event(b, event);
    int ring = builder_pick(b, ~b->m.named_rings & pfz_low_bits(PROG_RINGS));
    bool writes = s->theme >= OF_SAMPLES || FIELD(made, SAMPLE_PERIOD);
    if (writes && event != s->events[0] && CHANCE(b, 30))
        EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_SET_OUTPUT), WITH(TO, s->events[0]));
    else if (ring != NO_RING && !made->was_redirected && (writes || CHANCE(b, 30)))
        EMIT(b, MMAP, WITH(RING, ring), WITH(EVENT, event), WITH(PAGES, CHANCE(b, 25) ? 2 : 9),
             WITH(ACCESS, FIELD(made, WRITE_BACKWARD) ? ACCESS_RO : ACCESS_RW));
    if (FIELD(made, SAMPLE_PERIOD) && CHANCE(b, 20))
        EMIT(b, NOTIFY, WITH(EVENT, event));
    if (FIELD(made, TYPE) == PFZ_TYPE_TRACEPOINT && CHANCE(b, 75))
        emit_filter(b, event);
    if (made->state == IS_OFF && !FIELD(made, ENABLE_ON_EXEC) && CHANCE(b, 80))
        emit_ioctl(b, event, IOC_ENABLE);
}

static void run_on_own_cpu(builder *b, const setting *s)
{
    bool is_own = s->cpu != UINT64_MAX && CHANCE(b, 75);
    EMIT(b, AFFINITY, WITH(CPU, is_own ? s->cpu : builder_pick_cpu(b)));
}

/* A task starts, ends, moves or runs exec, and any may go on. */
static void change_tasks(builder *b, const setting *s, int event)
{
    const event_state *own = builder_event(b, event);
    size_t what = BELOW(b, 16);
    bool awaits_exec =
        (FIELD(own, ENABLE_ON_EXEC) || FIELD(own, REMOVE_ON_EXEC)) && !own->has_seen_exec;
    bool may_end =
        prog_task_is_alive(&b->m.tasks, 0) && b->m.tasks.process[b->task] != b->m.tasks.process[0];
    if (own->call.scope == SCOPE_CGROUP && what < 8)
        EMIT(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, BELOW(b, PROG_CGROUPS)));
    else if (what < 1 || (what < 9 && awaits_exec && CHANCE(b, 50)))
        EMIT_BARE(b, EXEC);
    else if (what < 5)
        run_on_own_cpu(b, s);
    else if (what < 8 && may_end)
        EMIT_BARE(b, EXIT);
    else if (what < 11)
        emit_fork(b, CHANCE(b, 40) ? AS_THREAD : AS_PROCESS);
    else if (what < 12)
        EMIT(b, WORK, WITH(KIND, WORK_SPAWN));
    b->task = (unsigned)builder_pick(b, builder_live_tasks(b));
}

static void change_event(builder *b, const setting *s, int event)
{
    static const ioctl_request of_all[] = {IOC_ENABLE,  IOC_ENABLE,  IOC_ENABLE,
                                           IOC_DISABLE, IOC_DISABLE, IOC_RESET};
    const event_state *own = builder_event(b, event);
    bool samples = FIELD(own, SAMPLE_PERIOD) && own->source != COUNTS_TIME;
    size_t what = BELOW(b, 20);
    if (what < 2)
        EMIT(b, PRCTL, WITH(ON, CHANCE(b, 60)));
    else if (what < (FIELD(own, SIGTRAP) ? 10 : 4) && FIELD(own, TYPE) == PFZ_TYPE_BREAKPOINT)
        emit_ioctl(b, event, IOC_MODIFY_ATTRIBUTES);
    else if (what < 8 && own->sink && s->theme >= OF_SAMPLES)
        EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_PAUSE_OUTPUT),
             WITH(VALUE, own->sink->paused == IS_OFF));
    else if (what < 13 && samples)
        EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, what < 10 ? IOC_PERIOD : IOC_REFRESH),
             WITH(VALUE, BETWEEN(b, 1, 4)));
    else if (what == 13 && samples && builder_is_privileged(b) && CHANCE(b, 30))
        emit_ioctl(b, event, IOC_SET_BPF);
    else
        emit_ioctl(b, event, PFZ_RNG_PICK(b->rng, of_all));
}

static void set_off(builder *b, const setting *s, int event)
{
    const event_state *own = builder_event(b, event);
    work_kind work = s->theme == OF_TIMES ? WORK_BUSY : source_work(own->source);
    if (own->sink && (s->theme == OF_SIDE_BAND || CHANCE(b, 15))) {
        work = work_for_side_band(own->attr, b->rng);
        work = work == WORK_SLEEP ? WORK_MIGRATE : work == WORK_BAD_SPAWN ? WORK_SPAWN : work;
        if (work == WORK_LIMIT || CHANCE(b, 15)) {
            emit_side_band(b, own->attr, true);
            return;
        }
    }
    work = work == WORK_LIMIT ? WORK_RENAME : work;
    bool fills = own->sink && own->sink->bytes <= b->kernel->page_size &&
                 FIELD(own, SAMPLE_PERIOD) && CHANCE(b, 15);
    EMIT(b, WORK, WITH(KIND, work),
         WITH(COUNT, work == WORK_BUSY    ? BETWEEN(b, 700, 1600)
                     : work == WORK_SPAWN ? 1
                     : fills              ? work_most(work) / 3
                                          : BETWEEN(b, 1, PFZ_MIN(7, work_most(work) / 2))));
}

/* All that a child has counted, on whichever CPU, must be its parent's once it has ended. */
static void live_and_end(builder *b, const setting *s, int event)
{
    unsigned parent = b->task;
    int child = emit_fork(b, AS_PROCESS);
    if (child == NO_TASK)
        return;
    b->task = (unsigned)child;
    EMIT(b, AFFINITY, WITH(CPU, builder_pick_cpu(b)));
    set_off(b, s, event);
    EMIT_BARE(b, EXIT);
    b->task = parent;
}

static void look(builder *b, const setting *s, int event)
{
    const ring_state *ring = builder_event(b, event)->sink;
    if (CHANCE(b, ring ? 50 : 5))
        EMIT(b, POLL, WITH(EVENT, event));
    for (unsigned name = 0; ring && name < PROG_RINGS; name++) {
        if (model_process(&b->m, b->task)->rings[name].owner == ring->owner && CHANCE(b, 80))
            EMIT(b, CONSUME, WITH(RING, name));
    }
    if (CHANCE(b, s->theme <= OF_TIMES ? 85 : 40))
        EMIT(b, READ, WITH(EVENT, event));
}

static setting choose_setting(builder *b)
{
    static const theme themes[] = {OF_COUNTS,  OF_COUNTS,  OF_TIMES,     OF_SAMPLES,
                                   OF_SAMPLES, OF_SAMPLES, OF_SIDE_BAND, OF_SIDE_BAND};
    setting s = {PFZ_RNG_PICK(b->rng, themes), {.has_pid = true, .pid = PID_SELF}};
    size_t scope = BELOW(b, 10);
    if (scope < 2 && builder_is_privileged(b))
        s.like.pid =
            scope && b->kernel->has_cgroups ? (pid_word)BETWEEN(b, PID_C0, PID_C3) : PID_ALL;
    if (scope == 2 && emit_fork(b, CHANCE(b, 30) ? AS_THREAD : AS_PROCESS) != NO_TASK)
        s.like.pid = (pid_word)builder_pick(b, builder_live_tasks(b) & ~(1u << b->task));
    bool of_task = s.like.pid != PID_ALL && !pid_is_cgroup(s.like.pid);
    s.inherits = of_task && CHANCE(b, s.theme == OF_TIMES ? 50 : 30);
    /* An inherited event can be mapped only on one CPU, and is inactive on the others. */
    static const uint8_t bound_percents[] = {
        [OF_COUNTS] = 20, [OF_TIMES] = 70, [OF_SAMPLES] = 100, [OF_SIDE_BAND] = 100};
    s.cpu = !of_task || CHANCE(b, s.inherits ? bound_percents[s.theme] : 20) ? builder_pick_cpu(b)
                                                                             : UINT64_MAX;
    return s;
}

/* A few events are changed, set off and looked at, over and over. */
void scenario_decidable(builder *b)
{
    setting s = choose_setting(b);
    unsigned watcher = b->task;
    size_t count =
        s.theme == OF_TIMES && s.inherits ? 3 : BETWEEN(b, 1, CHANCE(b, 60) ? 2 : MOST_EVENTS);
    while (count--)
        add_event(b, &s);
    for (size_t i = 0; i < s.count; i++)
        attach(b, &s, s.events[i]);
    b->task = s.like.pid < PID_C0 ? s.like.pid : watcher;
    if (s.cpu != UINT64_MAX || s.theme == OF_TIMES)
        run_on_own_cpu(b, &s);
    if (pid_is_cgroup(s.like.pid))
        EMIT(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, s.like.pid - PID_C0));
    for (size_t round = BETWEEN(b, 3, s.theme == OF_TIMES ? 5 : 14); round && s.count; round--) {
        int event = s.events[BELOW(b, s.count)];
        if (CHANCE(b, s.inherits || s.theme == OF_TIMES ? 45 : 15))
            change_tasks(b, &s, event);
        if (s.inherits && CHANCE(b, s.theme == OF_TIMES ? 60 : 20))
            live_and_end(b, &s, event);
        else
            set_off(b, &s, event);
        unsigned worker = b->task;
        b->task = builder_live_tasks(b) >> watcher & 1 && CHANCE(b, 85) ? watcher : worker;
        /* Each event's time bounds that of the ones before it, so they go from last to first. */
        for (size_t i = s.count; i-- > 0;) {
            if (holds_event(b, s.events[i]) && (s.events[i] == event || CHANCE(b, 60)))
                look(b, &s, s.events[i]);
        }
        if (holds_event(b, event) && CHANCE(b, 65))
            change_event(b, &s, event);
        b->task = worker;
    }
}

/* Each value that a setting bounds is tried just below it, at it, and just past it. */
void scenario_at_limits(builder *b)
{
    bool is_rate = CHANCE(b, 70);
    if (builder_is_privileged(b) && CHANCE(b, 60))
        EMIT(b, SYSCTL, WITH(SETTING, is_rate ? SETTING_SAMPLE_RATE : SETTING_MAX_STACK),
             WITH(VALUE, BETWEEN(b, 2, 1000)));
    uint64_t limit = is_rate ? b->m.kernel.max_sample_rate : b->m.kernel.max_stack;
    open_request request = {GEN_SAMPLING, NO_EVENT, CHANCE(b, 70) ? KIND_SOFTWARE : KIND_CLOCK,
                            true,         PID_SELF, "freq disabled !enable_on_exec"};
    op open = plausible_open(b, &request);
    SET(open.attr, SAMPLE_FREQ, 1);
    for (uint64_t value = limit - 1; value <= limit + 1; value++) {
        op own = op_clone(&open);
        pfz_attr_set(own.attr, is_rate ? PFZ_ATTR_SAMPLE_FREQ : PFZ_ATTR_SAMPLE_MAX_STACK, value);
        own.origin = value > limit ? GEN_BOUNDARY : own.origin;
        int event = emit_open(b, own);
        for (uint64_t other = limit - 1; is_rate && holds_event(b, event) && other <= limit + 1;
             other++)
            EMIT(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, IOC_PERIOD), WITH(VALUE, other));
        /* Nothing that follows may sample at such a rate. */
        if (holds_event(b, event))
            EMIT(b, CLOSE, WITH(EVENT, event));
    }
    op_clear(&open);
}

/* Events that one occurrence sets off together, each with a ring and a layout of its own. */
void scenario_one_source(builder *b)
{
    static const event_kind kinds[] = {KIND_TRACEPOINT, KIND_TRACEPOINT, KIND_ANY};
    const uint64_t free_to_ask = PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_ID |
                                 PFZ_SAMPLE_CPU | PFZ_SAMPLE_PERIOD | PFZ_SAMPLE_STREAM_ID |
                                 PFZ_SAMPLE_IDENTIFIER;
    open_request request = {GEN_SAMPLING, NO_EVENT, PFZ_RNG_PICK(b->rng, kinds),
                            true,         PID_SELF, "!disabled !inherit !inherit_thread"};
    op open = plausible_open(b, &request);
    for (size_t left = BETWEEN(b, 2, 3); left; left--) {
        op twin = op_clone(&open);
        SET(twin.attr, SAMPLE_TYPE,
            GET(twin.attr, SAMPLE_TYPE) ^ (pfz_rng_next(b->rng) & free_to_ask));
        int event = emit_open(b, twin);
        if (holds_event(b, event))
            emit_mmap(b, event);
    }
    op_clear(&open);
    if (builder_held_events(b))
        emit_trigger(b, builder_pick(b, builder_held_events(b)));
    for (unsigned ring = 0; ring < PROG_RINGS; ring++) {
        if (builder_held_rings(b) >> ring & 1)
            EMIT(b, CONSUME, WITH(RING, ring));
    }
}
