/*
 * Two tasks that share something, and an operation of each on it. The first has a `hold` with no
 * place yet, so they run in turn, and show the places that a schedule could use.
 */
#include "common/gen/builder.h"

typedef struct stage {
    unsigned tasks[2];
    int leader, member; /* the member may be NO_EVENT */
    pid_word subject;   /* of the leader */
    unsigned variant;   /* of the state, among those of its kind of sharing */
} stage;

typedef enum move {
    CLOSE_LEADER,
    CLOSE_MEMBER,
    UNMAP,
    EXIT,
    EXEC,
    FAIL_TO_FORK,
    LAST_TEARDOWN = FAIL_TO_FORK,
    FORK,
    READ,
    SWITCH_GROUP,
    ANY_IOCTL,
    JOIN,
    OPEN_ON_SUBJECT,
    MAP,
    REDIRECT,
    POLL,
    FIRE,
    SLEEP,
    ENTER_CGROUP,
    MOVE_LIMIT
} move;

#define M(name) PFZ_BIT(name)

/* Probes are slow to open and close, and every kind takes the same locks. */
static event_kind quick_kind(builder *b)
{
    static const event_kind kinds[] = {KIND_SOFTWARE, KIND_SOFTWARE,  KIND_SOFTWARE,
                                       KIND_CLOCK,    KIND_CLOCK,     KIND_CLOCK,
                                       KIND_HARDWARE, KIND_BREAKPOINT};
    return CHANCE(b, 4) || b->gen->focus.pmu_count ? KIND_ANY : PFZ_RNG_PICK(b->rng, kinds);
}

static op quick_open(builder *b, int leader, pid_word pid, const char *fields)
{
    gen_mode mode = CHANCE(b, 35) ? GEN_SAMPLING : GEN_COUNTING;
    op open =
        plausible_open(b, &(open_request){mode, leader, quick_kind(b), true, pid, fields, true});
    if (leader == NO_EVENT && !GET(open.attr, INHERIT_THREAD) && CHANCE(b, 85) &&
        !(GET(open.attr, SAMPLE_TYPE) & PFZ_SAMPLE_READ))
        SET(open.attr, READ_FORMAT, GET(open.attr, READ_FORMAT) | PFZ_FORMAT_GROUP);
    return open;
}

#define PLAIN "!sigtrap !inherit_thread !pinned !exclusive !write_backward "

static void open_group(builder *b, stage *s, const char *fields, unsigned member_percent)
{
    s->leader = emit_open(b, quick_open(b, NO_EVENT, s->subject, fields));
    if (CHANCE(b, member_percent))
        s->member = emit_open(b, quick_open(b, s->leader, s->subject, PLAIN));
}

/* Only the last close of a descriptor does anything, so most children are threads. */
static void add_second_task(builder *b, stage *s, unsigned thread_percent)
{
    s->tasks[1] = (unsigned)emit_fork(b, CHANCE(b, thread_percent) ? AS_THREAD : AS_PROCESS);
}

static void share_group(builder *b, stage *s)
{
    open_group(b, s, CHANCE(b, 85) ? PLAIN "inherit" : PLAIN "!inherit", 100);
    add_second_task(b, s, 100);
}

/* The threads of a process take turns at its mappings, so most children are processes. */
static void share_ring(builder *b, stage *s)
{
    open_group(b, s, PLAIN "!inherit", 100);
    EMIT(b, MMAP, WITH(RING, 0), WITH(EVENT, s->leader), WITH(PAGES, 2));
    bool is_redirected = CHANCE(b, 50);
    s->variant = is_redirected;
    if (is_redirected)
        EMIT(b, IOCTL, WITH(EVENT, s->member), WITH(REQUEST, IOC_SET_OUTPUT), WITH(TO, s->leader));
    add_second_task(b, s, 20);
    b->task = s->tasks[1];
    if (CHANCE(b, is_redirected ? 80 : 20))
        EMIT(b, MMAP, WITH(RING, 1), WITH(PAGES, 2),
             WITH(EVENT, is_redirected && CHANCE(b, 75) ? s->member : s->leader));
}

static void share_task(builder *b, stage *s)
{
    add_second_task(b, s, 70);
    s->subject = (pid_word)s->tasks[1];
    s->variant = CHANCE(b, 65);
    if (s->variant)
        open_group(b, s, CHANCE(b, 70) ? PLAIN "inherit" : PLAIN "!inherit", 30);
}

static void share_cpu(builder *b, stage *s)
{
    add_second_task(b, s, 100);
    s->subject = b->kernel->has_cgroups && CHANCE(b, 70) ? PID_C1 : PID_ALL;
    /* A task is in the cgroup from before the open, from after it, or not at all. */
    s->variant = s->subject == PID_C1 ? 1 + (unsigned)BELOW(b, 3) : 0;
    op enter = MAKE(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, 1));
    if (s->variant == 1)
        builder_emit(b, enter);
    open_group(b, s, PLAIN "!inherit", 20);
    if (s->variant == 2)
        builder_emit(b, enter);
}

static int either_event(builder *b, const stage *s)
{
    return s->member != NO_EVENT && CHANCE(b, 50) ? s->member : s->leader;
}

static bool is_possible(builder *b, const stage *s, move what)
{
    if (what == CLOSE_MEMBER || what == REDIRECT)
        return s->member != NO_EVENT;
    if (what == UNMAP)
        return builder_held_rings(b);
    /* The first task stays to the end. */
    if (what == EXIT || what == EXEC)
        return b->task != 0 && (what == EXIT || b->m.tasks.process[b->task] != 0);
    if (what == ENTER_CGROUP)
        return b->kernel->has_cgroups;
    return what == OPEN_ON_SUBJECT || what == FORK || s->leader != NO_EVENT;
}

static op make_move(builder *b, const stage *s, move what, unsigned side)
{
    static const ioctl_request requests[] = {IOC_REFRESH, IOC_PERIOD, IOC_PAUSE_OUTPUT, IOC_RESET};
    static const work_kind works[MOVE_LIMIT] = {
        [FAIL_TO_FORK] = WORK_BAD_SPAWN, [FORK] = WORK_SPAWN, [SLEEP] = WORK_SLEEP};
    uint64_t event = (uint64_t)either_event(b, s);
    op open;
    switch (what) {
    case CLOSE_LEADER:
    case CLOSE_MEMBER:
        return MAKE(b, CLOSE, WITH(EVENT, what == CLOSE_LEADER ? s->leader : s->member));
    case UNMAP:
        return MAKE(b, MUNMAP, WITH(RING, builder_pick(b, builder_held_rings(b))));
    case EXIT:
    case EXEC:
        return op_make(what == EXIT ? OP_EXIT : OP_EXEC, b->task);
    case READ:
        return MAKE(b, READ, WITH(EVENT, CHANCE(b, 80) ? (uint64_t)s->leader : event));
    case SWITCH_GROUP:
        return MAKE(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, BELOW(b, 2)), WITH(VALUE, 1));
    case ANY_IOCTL:
        open = MAKE(b, IOCTL, WITH(EVENT, event), WITH(REQUEST, PFZ_RNG_PICK(b->rng, requests)));
        open.arg[ARG_VALUE] = open.arg[ARG_REQUEST] == IOC_PERIOD ? 1000000 : 1;
        return open;
    case JOIN:
    case OPEN_ON_SUBJECT:
        open = quick_open(b, what == JOIN ? s->leader : NO_EVENT,
                          s->subject == PID_SELF ? PID_T0 : s->subject, PLAIN);
        open.arg[ARG_EVENT] = FD_LAST_EVENT - side;
        return open;
    case MAP:
        return MAKE(b, MMAP, WITH(RING, 2 + side), WITH(EVENT, event), WITH(PAGES, 2));
    case REDIRECT:
        return MAKE(b, IOCTL, WITH(EVENT, s->member), WITH(REQUEST, IOC_SET_OUTPUT),
                    WITH(TO, CHANCE(b, 80) ? s->leader : FD_NONE));
    case POLL:
        return MAKE(b, POLL, WITH(EVENT, event));
    case FIRE:
        return MAKE(b, WORK, WITH(KIND, work_that_fires(builder_open_of(b, (int)event))));
    case ENTER_CGROUP:
        return MAKE(b, CGROUP, WITH(ACTION, ACTION_ENTER), WITH(CGROUP, BELOW(b, 2)));
    default:
        return MAKE(b, WORK, WITH(KIND, works[what]));
    }
}

/* What a race has broken may show only when it is used. */
static void use_afterwards(builder *b, unsigned moves)
{
    b->task = 0;
    for (int event = 0; event < PROG_EVENTS; event++) {
        if (!holds_event(b, event))
            continue;
        if (moves & M(MAP))
            EMIT(b, MMAP, WITH(RING, 0), WITH(EVENT, event), WITH(PAGES, 2));
        if (CHANCE(b, 25))
            exercise_event(b, event);
        else if (holds_event(b, event))
            EMIT(b, READ, WITH(EVENT, event));
    }
}

static bool emit_race(builder *b, uint64_t *variety)
{
    static const struct {
        unsigned weight;
        void (*share)(builder *b, stage *s);
        unsigned moves;
    } sharings[] = {
        {3, share_group,
         M(CLOSE_LEADER) | M(CLOSE_MEMBER) | M(EXIT) | M(FAIL_TO_FORK) | M(FORK) | M(READ) |
             M(SWITCH_GROUP) | M(ANY_IOCTL) | M(JOIN) | M(SLEEP)},
        {2, share_ring,
         M(CLOSE_MEMBER) | M(UNMAP) | M(EXIT) | M(MAP) | M(REDIRECT) | M(POLL) | M(FIRE)},
        {2, share_task,
         M(CLOSE_LEADER) | M(EXIT) | M(EXEC) | M(FAIL_TO_FORK) | M(FORK) | M(READ) |
             M(SWITCH_GROUP) | M(OPEN_ON_SUBJECT)},
        {2, share_cpu,
         M(CLOSE_LEADER) | M(SWITCH_GROUP) | M(OPEN_ON_SUBJECT) | M(SLEEP) | M(ENTER_CGROUP)},
    };
    bool may_count_cpus = builder_is_privileged(b) && (b->kernel->allows & TARGET_CPU_SCOPE);
    size_t row = (size_t)(PFZ_RNG_PICK_WEIGHTED(b->rng, sharings) - sharings);
    if (sharings[row].share == share_cpu && !may_count_cpus)
        return false;
    stage s = {.leader = NO_EVENT, .member = NO_EVENT, .subject = PID_SELF};
    sharings[row].share(b, &s);

    size_t first = BELOW(b, 2);
    move moves[2];
    for (unsigned side = 0; side < 2; side++) {
        b->task = s.tasks[first ^ side];
        moves[side] = (move)builder_pick(b, sharings[row].moves);
        if (!is_possible(b, &s, moves[side]))
            return false;
    }
    /* Most races are against something going away. */
    if (moves[0] > LAST_TEARDOWN && moves[1] > LAST_TEARDOWN && CHANCE(b, 80))
        return false;
    op sides[2];
    for (unsigned side = 0; side < 2; side++) {
        b->task = s.tasks[first ^ side];
        sides[side] = make_move(b, &s, moves[side], side);
    }
    b->task = s.tasks[first];
    int64_t cpu = s.leader == NO_EVENT ? -1 : builder_event(b, s.leader)->call.cpu;
    EMIT(b, HOLD, WITH(CPU, cpu >= 0 && CHANCE(b, 65) ? (uint64_t)cpu : builder_pick_cpu(b)));
    sides[0].async = true;
    bool is_whole = builder_emit(b, sides[0]);
    is_whole &= builder_emit(b, sides[1]);
    use_afterwards(b, sharings[row].moves);
    *variety = row | moves[0] << 8 | moves[1] << 16 | first << 24 | s.variant << 25;
    return is_whole;
}

prog *gen_race(const generator *gen, pfz_rng *rng, uint64_t *variety)
{
    for (;;) {
        builder b = builder_start(gen, rng);
        bool is_whole = emit_race(&b, variety);
        gen_limit_load(builder_finish(&b), gen->kernel);
        if (is_whole)
            return b.program;
        prog_free(b.program);
    }
}
