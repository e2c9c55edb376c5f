/* The records that a ring must get, and the times at which it must get none. */
#include "kernel/check/checker.h"

enum {
    /* With a LOST record before it. The paths that a workload maps are short. */
    LARGEST_SIDE_BAND = 1024,
    LARGEST_DEFERRED = 8192 /* the kernel keeps a page of frames */
};

bool check_follows_task(const checker *c, const event_state *each)
{
    /* A mapping keeps its event open. */
    return each->state == IS_ON && each->leader == each && (each->counted >> c->step->task & 1) &&
           each->call.cpu == -1 && !each->may_miss_counts &&
           (!each->may_be_closed || each->sink == each) && !FIELD(each, INHERIT) &&
           !c->seen->events_disabled && !model_group_has_hardware(c->m, each);
}

void due_add(const checker *c, const event_state *writer, uint32_t type, uint64_t count)
{
    event_state *owner = writer->sink;
    if (!count || !owner || owner->paused != IS_OFF || !check_follows_task(c, writer))
        return;
    owner->due[type].count += count;
    owner->due[type].cause = writer;
}

/* A child that cannot inherit an event is not forked, and a workload does not tell. */
static bool forks_surely(const checker *c)
{
    FOR_EACH_EVENT (c->m, each) {
        if (FIELD(each, INHERIT))
            return false;
    }
    return true;
}

static bool can_migrate(const checker *c)
{
    for (const op *each = c->m->program->ops; each < c->step; each++) {
        if (each->kind == OP_HOTPLUG)
            return false;
    }
    return c->m->kernel.is_guest && c->m->kernel.online.count > 1;
}

/* Throttling stops a whole group, but begins only with a clock or with several hits at once. */
static uint64_t samples_of(const checker *c, const event_state *sampler, uint64_t hits)
{
    FOR_EACH_EVENT (c->m, each) {
        if (each != sampler && each->leader == sampler && FIELD(each, SAMPLE_PERIOD))
            return 0;
    }
    bool is_exact = sampler->sink == sampler && FIELD(sampler, SAMPLE_PERIOD) &&
                    !FIELD(sampler, FREQ) && !sampler->has_new_period &&
                    !FIELD(sampler, EXCLUDE_USER) && check_what_it_counts(c, sampler);
    return is_exact ? hits / FIELD(sampler, SAMPLE_PERIOD) : 0;
}

static bool wants_tasks(const event_state *w)
{
    return FIELD(w, TASK) || FIELD(w, COMM) || FIELD(w, MMAP) || FIELD(w, MMAP_DATA);
}

static uint32_t mmap_type(const event_state *w)
{
    return FIELD(w, MMAP2) ? PFZ_RECORD_MMAP2 : PFZ_RECORD_MMAP;
}

static void note_work(const checker *c, const event_state *w)
{
    work_kind kind = (work_kind)c->step->arg[ARG_KIND];
    uint64_t count = c->step->arg[ARG_COUNT];
    uint64_t rounds = c->step->arg[ARG_EVENT] < PROG_EVENTS ? 2 : 1;
    const struct {
        bool applies;
        uint32_t type;
        uint64_t count;
    } records[] = {
        {kind == WORK_RENAME && FIELD(w, COMM), PFZ_RECORD_COMM, count},
        {kind == WORK_MAP_CODE && FIELD(w, MMAP), mmap_type(w), count},
        /* The other three in four may be refused, or change nothing. */
        {kind == WORK_MAP_DATA && FIELD(w, MMAP_DATA), mmap_type(w), (count + 2) / 4},
        {kind == WORK_SPAWN && wants_tasks(w) && forks_surely(c), PFZ_RECORD_FORK, count},
        {kind == WORK_MIGRATE && FIELD(w, CONTEXT_SWITCH) && can_migrate(c), PFZ_RECORD_SWITCH,
         2 * count},
        {true, PFZ_RECORD_SAMPLE, samples_of(c, w, count)},
    };
    for (size_t i = 0; i < PFZ_COUNT(records) && count <= UINT16_MAX; i++)
        due_add(c, w, records[i].type, records[i].applies ? rounds * records[i].count : 0);
}

void due_note_operation(checker *c)
{
    if (c->result.status != 0 || c->m->raced[c->m->at])
        return;
    /* An exec that leaves its task non-dumpable removes all of its events. */
    bool is_exec = c->step->kind == OP_EXEC && c->m->kernel.is_root &&
                   !((c->m->dropped | c->m->half_dropped) >> c->step->task & 1);
    FOR_EACH_EVENT (c->m, each) {
        if (!each->sink)
            continue;
        if (c->step->kind == OP_WORK)
            note_work(c, each);
        if (c->step->kind == OP_FORK)
            due_add(c, each, PFZ_RECORD_FORK, wants_tasks(each));
        if (is_exec && !FIELD(each, REMOVE_ON_EXEC)) {
            due_add(c, each, PFZ_RECORD_COMM, FIELD(each, COMM));
            due_add(c, each, mmap_type(each), FIELD(each, MMAP));
        }
    }
}

/* Only one task writes to such a ring, so nothing is under way while that task looks. */
static bool is_shut(const checker *c, event_state *owner)
{
    const event_state *shared = model_output_of(owner);
    FOR_EACH_EVENT (c->m, each) {
        if (model_output_of(each) == shared &&
            ((each->state != IS_OFF && owner->paused != IS_ON) || each->call.cpu != -1 ||
             each->call.subject != owner->call.subject || FIELD(each, INHERIT) ||
             FIELD(each, TYPE) == PFZ_TYPE_TRACEPOINT ||
             model_group_has_hardware(c->m, each->leader)))
            return false;
    }
    return !shared->ring_has_unknown_writers && !c->m->has_run_exec;
}

void due_watch_silence(checker *c)
{
    FOR_EACH_EVENT (c->m, each)
        each->must_be_empty = each->must_be_empty && is_shut(c, each);
}

static bool may_be_protected(const checker *c)
{
    for (const op *each = c->m->program->ops; each < c->step; each++) {
        if (each->kind == OP_TOUCH && each->arg[ARG_HOW] == HOW_PROTECT)
            return true;
    }
    return false;
}

static uint64_t largest(const checker *c, const event_state *owner, uint32_t type)
{
    return LARGEST_SIDE_BAND + (type == PFZ_RECORD_SAMPLE ? model_largest_sample(c->m, owner)
                                : type == PFZ_RECORD_CALLCHAIN_DEFERRED ? LARGEST_DEFERRED
                                                                        : 0);
}

/* A ring only fills from one `consume` to the next, so what has room at the end always had. */
bool due_has_room(const checker *c, const event_state *owner, uint32_t type,
                  const ring_evidence *state)
{
    return state->pending + largest(c, owner, type) <= state->ring_bytes;
}

void check_due(checker *c, event_state *owner, const uint64_t counts[RECORD_TYPES],
               const ring_evidence *state)
{
    for (uint32_t type = 0; type < RECORD_TYPES; type++) {
        const char *name = pfz_record_type_name(type);
        const due_records *due = &owner->due[type];
        operand seen = SEEN_AT(RECORDS, name, counts[type], type);
        if (name && counts[type] && owner->must_be_empty) {
            REPORT(c, RECORD_DUE, owner,
                   ("a record comes while %s",
                    owner->paused == IS_ON ? "its ring is paused" : "its event is disabled"),
                   {seen, EQUALS, NUMBER(0)});
        }
        if (counts[type] >= due->count || !due_has_room(c, owner, type, state))
            continue;
        condition expected = {seen, IS_AT_LEAST, NUMBER(due->count)};
        /* A correct kernel may fill the ring with what this one has left out. */
        condition has_room = {AT(FREE_BYTES, 0), IS_AT_LEAST, NUMBER(largest(c, owner, type))};
        condition can_switch = {AT(CPUS, 0),
                                type == PFZ_RECORD_SWITCH ? IS_AT_LEAST : RELATION_NONE, NUMBER(2)};
        if (type == PFZ_RECORD_CALLCHAIN_DEFERRED)
            REPORT(c, CALLCHAIN, due->cause, ("deferred callchains do not come"), expected,
                   has_room);
        else
            REPORT(c, RECORD_DUE, due->cause, ("too few %s records come", name), expected, has_room,
                   can_switch);
    }
    owner->must_be_empty =
        owner->call.subject == c->step->task && !may_be_protected(c) && is_shut(c, owner);
}
