/* Programs that decide what the kernel must answer, so that the checks can tell. */
#include "common/gen/builder.h"

static open_request of_own_task(gen_mode mode, event_kind kind, const char *fields)
{
    return (open_request){mode, NO_EVENT, kind, true, PID_SELF, fields};
}

/* Now and then the current task starts or ends, or moves. It may go on as another. */
static void change_tasks(builder *b)
{
    size_t what = BELOW(b, 8);
    if (what < 2) {
        EMIT(b, AFFINITY, WITH(CPU, builder_pick_cpu(b)));
    } else if (what < 3) {
        emit_work(b, CHANCE(b, 70) ? WORK_SPAWN : WORK_MIGRATE);
    } else if (b->task != 0 && EMIT_BARE(b, EXIT)) {
        b->task = 0;
    } else {
        int child = emit_fork(b, CHANCE(b, 40) ? AS_THREAD : AS_PROCESS);
        b->task = child == NO_TASK ? b->task : (unsigned)child;
    }
}

static void switch_event(builder *b, int event)
{
    static const ioctl_request requests[] = {IOC_ENABLE, IOC_ENABLE, IOC_DISABLE, IOC_DISABLE,
                                             IOC_RESET};
    if (CHANCE(b, 15))
        EMIT(b, PRCTL, WITH(ON, CHANCE(b, 50)));
    else
        emit_ioctl(b, event, PFZ_RNG_PICK(b->rng, requests));
}

void scenario_known_counts(builder *b)
{
    int event = start_event(
        b, of_own_task(GEN_COUNTING, CHANCE(b, 50) ? KIND_SOFTWARE : KIND_BREAKPOINT, NULL));
    if (event != NO_EVENT && GET(builder_event(b, event)->call.attr, TYPE) == PFZ_TYPE_SOFTWARE &&
        CHANCE(b, 60))
        SET(builder_open_of(b, event)->attr, CONFIG, PFZ_COUNT_SW_PAGE_FAULTS);
    add_members(b, event, CHANCE(b, 30));
    for (size_t round = BETWEEN(b, 2, 4); round && holds_event(b, event); round--) {
        work_kind work = work_that_fires(builder_open_of(b, event));
        EMIT(b, WORK, WITH(KIND, work), WITH(COUNT, work_amount(work, b->rng)), WITH(EVENT, event));
        EMIT(b, READ, WITH(EVENT, event));
        if (CHANCE(b, 75))
            switch_event(b, event);
        else
            change_tasks(b);
    }
    if (holds_event(b, event))
        EMIT(b, READ, WITH(EVENT, event));
}

/* Each event's time bounds that of the ones before it, so they are read from last to first. */
void scenario_known_times(builder *b)
{
    const char *fields = CHANCE(b, 70)
                             ? "inherit !inherit_thread !inherit_stat !disabled !enable_on_exec"
                             : "!inherit_stat !enable_on_exec";
    int events[3];
    size_t count = 0;
    for (size_t left = BETWEEN(b, 2, PFZ_COUNT(events)); left; left--) {
        open_request request =
            of_own_task(GEN_COUNTING, CHANCE(b, 50) ? KIND_CLOCK : KIND_SOFTWARE, fields);
        op open = plausible_open(b, &request);
        SET(open.attr, READ_FORMAT, GET(open.attr, READ_FORMAT) | PFZ_FORMAT_TOTAL_TIME_ENABLED);
        open.arg[ARG_CPU] = CHANCE(b, 50) ? builder_pick_cpu(b) : UINT64_MAX;
        events[count] = emit_open(b, open);
        count += holds_event(b, events[count]);
    }
    for (size_t round = BETWEEN(b, 1, 3); round && count; round--) {
        for (size_t changes = BETWEEN(b, 1, 3); changes; changes--) {
            if (CHANCE(b, 25))
                switch_event(b, events[BELOW(b, count)]);
            else
                change_tasks(b);
            emit_work(b, WORK_SPIN);
        }
        if (b->task != 0 && EMIT_BARE(b, EXIT))
            b->task = 0;
        for (size_t i = count; i-- > 0;)
            EMIT(b, READ, WITH(EVENT, events[i]));
    }
}

static int open_writer(builder *b)
{
#define WRITING "!inherit !inherit_thread !write_backward !use_clockid !freq !enable_on_exec "
    static const char *const variants[] = {WRITING "comm task", WRITING "mmap mmap_data",
                                           WRITING "context_switch", WRITING "!exclude_user"};
    static const event_kind kinds[] = {KIND_SOFTWARE, KIND_SOFTWARE, KIND_BREAKPOINT};
    open_request request = of_own_task(CHANCE(b, 50) ? GEN_SAMPLING : GEN_COUNTING, KIND_ANY, NULL);
    request.kind = PFZ_RNG_PICK(b->rng, kinds);
    request.fields = PFZ_RNG_PICK(b->rng, variants);
    op open = plausible_open(b, &request);
    open.arg[ARG_CPU] = UINT64_MAX;
    if (request.mode == GEN_SAMPLING && !is_clock(open.attr)) {
        SET(open.attr, SAMPLE_PERIOD, BETWEEN(b, 1, 3));
        if (GET(open.attr, TYPE) == PFZ_TYPE_SOFTWARE && CHANCE(b, 60))
            SET(open.attr, CONFIG, PFZ_COUNT_SW_PAGE_FAULTS);
    }
    int event = emit_open(b, open);
    return holds_event(b, event) ? event : NO_EVENT;
}

/* A few records at a time in a roomy ring, as it is paused and its writers are switched. */
void scenario_known_records(builder *b)
{
    int owner = open_writer(b), writer = CHANCE(b, 35) ? open_writer(b) : owner;
    if (owner == NO_EVENT || writer == NO_EVENT)
        return;
    EMIT(b, MMAP, WITH(RING, 0), WITH(EVENT, owner), WITH(PAGES, CHANCE(b, 50) ? 9 : 17));
    if (writer != owner)
        EMIT(b, IOCTL, WITH(EVENT, writer), WITH(REQUEST, IOC_SET_OUTPUT), WITH(TO, owner));
    for (size_t round = BETWEEN(b, 2, 6); round; round--) {
        int event = CHANCE(b, 50) ? owner : writer;
        const op *open = builder_open_of(b, event);
        work_kind work = work_for_side_band(open->attr, b->rng);
        if (work == WORK_LIMIT || (GET(open->attr, SAMPLE_PERIOD) && CHANCE(b, 60)))
            work = work_that_fires(open);
        if (CHANCE(b, 20))
            emit_ioctl(b, event, IOC_PAUSE_OUTPUT);
        else if (CHANCE(b, 60))
            switch_event(b, event);
        if (CHANCE(b, 50))
            EMIT(b, CONSUME, WITH(RING, 0));
        EMIT(b, WORK, WITH(KIND, work == WORK_SLEEP ? WORK_MIGRATE : work),
             WITH(COUNT, BETWEEN(b, 1, 6)));
        EMIT(b, CONSUME, WITH(RING, 0));
    }
}

/* Events that one occurrence sets off together, each with a ring and a layout of its own. */
void scenario_one_source(builder *b)
{
    static const event_kind kinds[] = {KIND_TRACEPOINT, KIND_TRACEPOINT, KIND_ANY};
    const uint64_t free_to_ask = PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_ID |
                                 PFZ_SAMPLE_CPU | PFZ_SAMPLE_PERIOD | PFZ_SAMPLE_STREAM_ID |
                                 PFZ_SAMPLE_IDENTIFIER;
    open_request request = of_own_task(GEN_SAMPLING, PFZ_RNG_PICK(b->rng, kinds),
                                       "!disabled !inherit !inherit_thread");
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
