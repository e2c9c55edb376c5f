/* The records beside samples that each operation causes, and the events that get them. */
#include "common/model/model.h"

enum {
    /* In the tables here, beside MMAP, which is of code. */
    DATA_MMAP = 0,
    MOST_CAUSES = 16
};

#define TYPE(name) (1u << PFZ_RECORD_##name)
/* A task may cause these whenever it runs. */
#define AT_ANY_TIME                                                                             \
    (1u << DATA_MMAP | TYPE(SWITCH) | TYPE(SWITCH_CPU_WIDE) | TYPE(KSYMBOL) | TYPE(BPF_EVENT) | \
     TYPE(TEXT_POKE) | TYPE(CALLCHAIN_DEFERRED))

typedef struct cause {
    uint32_t type;
    range count;
    unsigned task;
    bool is_of_children; /* of that task's workload */
} cause;

typedef struct causes {
    cause items[MOST_CAUSES];
    size_t count;
} causes;

/* mmap2 alone changes a record's form, and brings none unless another event has asked for it. */
switch_state event_asks_for(const event_state *w, uint32_t type)
{
    bool of_task = w->call.scope == SCOPE_TASK;
    switch_state by_mmap2 = FIELD(w, MMAP2) ? IS_UNSURE : IS_OFF;
    switch (type) {
    case PFZ_RECORD_MMAP:
        return FIELD(w, MMAP) ? IS_ON : by_mmap2;
    case PFZ_RECORD_FORK:
    case PFZ_RECORD_EXIT:
        return FIELD(w, TASK) || FIELD(w, COMM) || FIELD(w, MMAP) || FIELD(w, MMAP_DATA) ? IS_ON
                                                                                         : by_mmap2;
    case PFZ_RECORD_SWITCH:
    case PFZ_RECORD_SWITCH_CPU_WIDE:
        return FIELD(w, CONTEXT_SWITCH) && of_task == (type == PFZ_RECORD_SWITCH) ? IS_ON : IS_OFF;
    case PFZ_RECORD_READ: /* only a task's event has copies that end */
        return FIELD(w, INHERIT_STAT) && of_task ? IS_ON : IS_OFF;
    default:
        break;
    }
    static const pfz_attr_field flags[RECORD_TYPES] = {
        [DATA_MMAP] = PFZ_ATTR_MMAP_DATA,
        [PFZ_RECORD_COMM] = PFZ_ATTR_COMM,
        [PFZ_RECORD_NAMESPACES] = PFZ_ATTR_NAMESPACES,
        [PFZ_RECORD_KSYMBOL] = PFZ_ATTR_KSYMBOL,
        [PFZ_RECORD_BPF_EVENT] = PFZ_ATTR_BPF_EVENT,
        [PFZ_RECORD_CGROUP] = PFZ_ATTR_CGROUP,
        [PFZ_RECORD_TEXT_POKE] = PFZ_ATTR_TEXT_POKE,
        [PFZ_RECORD_CALLCHAIN_DEFERRED] = PFZ_ATTR_DEFER_OUTPUT,
    };
    return type < RECORD_TYPES && flags[type] && pfz_attr_get(w->attr, flags[type]) ? IS_ON
                                                                                    : IS_OFF;
}

static void add(causes *all, uint32_t type, range count, unsigned task, bool is_of_children)
{
    if (count.most)
        all->items[all->count++] = (cause){type, count, task, is_of_children};
}

static bool defers_each_fault(const event_state *sampler)
{
    return sampler->source == COUNTS_FAULTS && sampler->period == 1 && !sampler->limit &&
           !sampler->has_bpf && (FIELD(sampler, SAMPLE_TYPE) & PFZ_SAMPLE_CALLCHAIN) &&
           FIELD(sampler, DEFER_CALLCHAIN) && !FIELD(sampler, EXCLUDE_CALLCHAIN_USER) &&
           sampler->call.scope == SCOPE_TASK && !FIELD(sampler, INHERIT);
}

static uint64_t deferred_callchains(const model *m, op_result result)
{
    uint64_t most = 0;
    FOR_EACH_EVENT (m, each) {
        if (m->kernel.defers_callchains && m->max_contexts && defers_each_fault(each))
            most = PFZ_MAX(most, model_occurrences(m, each, result).least);
    }
    return most;
}

/* A child whose context is a full copy may end with its parent's events, which tell nobody. */
static bool has_event_of_its_own(const model *m, unsigned task)
{
    FOR_EACH_EVENT (m, each) {
        if ((each->counted >> task & 1) && !FIELD(each, INHERIT) && !each->may_be_closed)
            return true;
    }
    return false;
}

static void add_work(const model *m, op_result result, causes *all)
{
    const op *step = &m->program->ops[m->at];
    work_kind kind = (work_kind)step->arg[ARG_KIND];
    range rounds = model_rounds(m, result);
    uint64_t count = step->arg[ARG_COUNT], runs = count ? rounds.least / count : 0;
    bool forks = WORKS_THAT_FORK >> kind & 1;
    range children = kind == WORK_BAD_SPAWN || kind == WORK_CONTAIN ? UP_TO(rounds.most) : rounds;
    /* Every other round maps a file, and each maps a page. */
    range code = {runs * (count + count / 2 + count % 2),
                  runs ? runs * (count + count / 2 + count % 2) : UNBOUNDED};
    const struct {
        bool applies;
        uint32_t type;
        range count;
        bool is_of_children;
    } rows[] = {
        {kind == WORK_RENAME, PFZ_RECORD_COMM, rounds},
        {kind == WORK_MAP_CODE, PFZ_RECORD_MMAP, code},
        /* The other three in four may be refused, or change nothing. */
        {kind == WORK_MAP_DATA, DATA_MMAP, AT_LEAST(runs * ((count + 2) / 4))},
        {kind == WORK_MAP_DATA, PFZ_RECORD_MMAP, AT_LEAST(0)},
        {kind == WORK_UNSHARE, PFZ_RECORD_NAMESPACES, rounds},
        {kind == WORK_MIGRATE, PFZ_RECORD_SWITCH, AT_LEAST(2 * rounds.least)},
        {kind == WORK_MIGRATE, PFZ_RECORD_SWITCH_CPU_WIDE, AT_LEAST(2 * rounds.least)},
        {kind == WORK_FAULT, PFZ_RECORD_CALLCHAIN_DEFERRED,
         AT_LEAST(kind == WORK_FAULT ? deferred_callchains(m, result) : 0)},
        {forks, PFZ_RECORD_FORK, children},
        {forks, PFZ_RECORD_NAMESPACES, children},
        {forks, PFZ_RECORD_EXIT, children, true},
        {forks && has_event_of_its_own(m, step->task), PFZ_RECORD_READ, AT_LEAST(children.least),
         true},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        if (rows[i].applies)
            add(all, rows[i].type, rows[i].count, step->task, rows[i].is_of_children);
    }
}

static void add_operation(const model *m, op_result result, causes *all)
{
    const op *step = &m->program->ops[m->at];
    bool is_sure = result.status == 0 && !(m->fails_next >> step->task & 1);
    range once = {is_sure, 1};
    if (step->kind == OP_WORK)
        add_work(m, result, all);
    if (op_starts_task(step)) {
        add(all, PFZ_RECORD_FORK, once, step->task, false);
        add(all, PFZ_RECORD_NAMESPACES, once, step->task, false);
    }
    for (unsigned task = 0, ending = model_ending_tasks(m); ending >> task; task++)
        add(all, PFZ_RECORD_EXIT, ending >> task & 1 ? once : EXACTLY(0), task, false);
    if (step->kind == OP_CGROUP && step->arg[ARG_ACTION] == ACTION_CREATE)
        add(all, PFZ_RECORD_CGROUP, once, step->task, false);
    if (step->kind == OP_BPF) {
        add(all, PFZ_RECORD_BPF_EVENT, AT_LEAST(is_sure), step->task, false);
        add(all, PFZ_RECORD_KSYMBOL, AT_LEAST(is_sure), step->task, false);
    }
    if (step->kind == OP_FILE || (step->kind == OP_MMAP && step->arg[ARG_ACCESS] == ACCESS_RWX))
        add(all, PFZ_RECORD_MMAP, UP_TO(1), step->task, false);
}

/* These go to the events as the exec has left them. */
static void add_exec(const model *m, unsigned task, causes *all)
{
    add(all, PFZ_RECORD_COMM, (range){!m->has_failed_allocation, 1}, task, false);
    add(all, PFZ_RECORD_MMAP, AT_LEAST(1), task, false);
    /* It ends them all if it leaves its task non-dumpable. */
    if (!m->kernel.is_root || ((m->dropped | m->half_dropped) >> task & 1))
        add(all, PFZ_RECORD_EXIT, UP_TO(1), task, false);
}

/* An enabled member gets records while its leader is off, though it need not. */
static switch_state gets(const model *m, const event_state *writer, const cause *what)
{
    switch_state state = model_runs_with(m, writer, what->task);
    if (state == IS_OFF && writer->leader != writer && writer->states[what->task] != IS_OFF)
        state = IS_UNSURE;
    if (what->is_of_children && writer->call.scope == SCOPE_TASK) {
        bool goes_along = FIELD(writer->leader, INHERIT) && !FIELD(writer->leader, INHERIT_THREAD);
        state = state_and(state, writer->leader->may_be_detached ? IS_UNSURE
                                 : goes_along                    ? IS_ON
                                                                 : IS_OFF);
    }
    return state;
}

static uint32_t type_for(const event_state *writer, uint32_t type)
{
    return type != DATA_MMAP && type != PFZ_RECORD_MMAP ? type
           : FIELD(writer, MMAP2)                       ? PFZ_RECORD_MMAP2
                                                        : PFZ_RECORD_MMAP;
}

/* Each of these gives whether it may write any. */

static bool write_caused(model *m, event_state *writer, const causes *all, size_t at)
{
    bool writes = false;
    for (const cause *each = all->items; each < all->items + all->count; each++) {
        switch_state state = state_and(event_asks_for(writer, each->type), gets(m, writer, each));
        origin from = {type_for(writer, each->type), each->is_of_children ? PROG_TASKS : each->task,
                       m->cpus[each->task], at};
        /* The threads of a process end in any order. */
        if (each->type == PFZ_RECORD_EXIT && pfz_popcount(model_ending_tasks(m)) > 1)
            from = (origin){from.type, PROG_TASKS, ANY_CPU, at};
        ring_write(m, writer, from, range_if(state, each->count));
        writes |= state != IS_OFF;
    }
    return writes;
}

static bool write_uncaused(model *m, event_state *writer)
{
    bool is_member = writer->leader != writer && writer->state != IS_OFF;
    bool may_run = is_member || model_may_run(m, writer), writes = false;
    /* Other programs' tasks cause anything, and a uprobe maps a page of code. */
    uint32_t types = writer->call.scope != SCOPE_TASK || m->raced[m->at]
                         ? UINT32_MAX
                         : AT_ANY_TIME | (m->uprobes ? TYPE(MMAP) : 0);
    uint32_t unasked = !event_is_software(writer)                     ? UINT32_MAX
                       : FIELD(writer, INHERIT_STAT) && m->has_forked ? TYPE(READ)
                                                                      : 0;
    /* An event is throttled and set going again with its group. */
    unasked |= model_may_throttle(m, writer) ? TYPE(THROTTLE) | TYPE(UNTHROTTLE) : 0;
    for (uint32_t type = 0; type < RECORD_TYPES; type++) {
        if (!(unasked >> type & 1) &&
            !(may_run && (types >> type & 1) && event_asks_for(writer, type) != IS_OFF))
            continue;
        ring_write(m, writer, (origin){type_for(writer, type)}, UP_TO(UNBOUNDED));
        writes = true;
    }
    return writes;
}

bool model_account_side_band(model *m, op_result result)
{
    causes now = {0}, of_exec = {0};
    const op *step = &m->program->ops[m->at];
    bool notifies = false;
    bool spawns = step->kind == OP_WORK && (WORKS_THAT_FORK >> step->arg[ARG_KIND] & 1);
    if (m->at && m->program->ops[m->at - 1].kind == OP_EXEC)
        add_exec(m, m->program->ops[m->at - 1].task, &of_exec);
    for (size_t i = 0; !m->has_just_run_exec && i < of_exec.count; i++)
        of_exec.items[i].count.least = 0;
    add_operation(m, result, &now);
    FOR_EACH_EVENT (m, each) {
        /* The end of a task or of a copy wakes it up, which sends what an overflow has left. */
        bool writes =
            model_ending_tasks(m) || of_exec.count || (spawns && FIELD(each->leader, INHERIT));
        if (each->sink || each->may_stray) {
            writes |= write_caused(m, each, &of_exec, m->at - 1);
            writes |= write_caused(m, each, &now, m->at);
            writes |= write_uncaused(m, each);
        }
        notifies |= writes && each->notifies != IS_OFF;
    }
    return notifies;
}
