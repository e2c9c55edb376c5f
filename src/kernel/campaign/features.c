#include "kernel/campaign/features.h"

#include "common/model/model.h"
#include "common/os/alloc.h"
#include "common/target/rules.h"
#include "perfuzz/record.h"

#include <stdlib.h>
#include <string.h>

/* A guest that sends garbage must not exhaust the host's memory. */
enum {
    MOST_FEATURES = 1 << 22
};

/* An edge loses its lowest bit of the earlier address to this mark. */
#define OBSERVED PFZ_BIT(32)

typedef enum observation {
    SAW_STATUS,
    SAW_REFUSAL,
    SAW_FLAG,
    SAW_RECORD,
    SAW_LAYOUT,
    SAW_READ,
    SAW_SCOPE,
    SAW_STATE
} observation;

typedef struct observer {
    const target *kernel;
    feature_list list;
    model m;
} observer;

static uint64_t hash_text(const char *text)
{
    return pfz_hash(PFZ_HASH_START, text, strlen(text));
}

static void observe(observer *o, observation what, uint64_t subject, uint64_t first,
                    uint64_t second)
{
    uint64_t parts[4] = {0};
    memcpy(parts, (const uint64_t[]){what, subject, first, second}, sizeof parts);
    *XPUSH(o->list.items, o->list.count) = pfz_hash(PFZ_HASH_START, parts, sizeof parts) | OBSERVED;
}

static void observe_bits(observer *o, observation what, uint64_t subject, uint64_t bits)
{
    for (; bits; bits &= bits - 1)
        observe(o, what, subject, bits & (0 - bits), 0);
}

/* Events of one PMU count as alike, but for the clocks, which share nothing with the others. */
static uint64_t class_of(const observer *o, const op *open)
{
    const pmu *unit = open ? model_pmu_of(open, o->kernel) : NULL;
    if (!unit)
        return 0;
    bool is_clock = unit->type == PFZ_TYPE_SOFTWARE &&
                    pfz_attr_get(open->attr, PFZ_ATTR_CONFIG) <= PFZ_COUNT_SW_TASK_CLOCK;
    return hash_text(unit->name) + is_clock;
}

static void observe_open(observer *o, const op *open, const op_result *result)
{
    int32_t status = result->status;
    uint64_t kind = class_of(o, open);
    uint64_t pid = open->arg[ARG_PID];
    if (status != 0) {
        const pfz_attr_rule *broken[MAX_BROKEN_RULES];
        size_t count = target_check(o->kernel, &(open_call){.attr = open->attr}, true, broken);
        observe(o, SAW_REFUSAL, count ? hash_text(broken[0]->name) : kind, (uint64_t)status, 0);
        return;
    }
    observe(o, SAW_SCOPE, kind,
            pid_is_cgroup(pid) ? PID_C0
            : pid < PROG_TASKS ? PID_SELF
                               : pid,
            open->arg[ARG_GROUP] < PROG_EVENTS);
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_attr_get(open->attr, field))
            observe(o, SAW_FLAG, kind, field, 0);
    }
}

/* What the model knows to have happened to an event, and to what it depends on. */
static uint64_t state_of(const model *m, const event_state *each)
{
    const open_call *call = &each->call;
    bool of_task = call->scope == SCOPE_TASK && call->subject < PROG_TASKS;
    const bool facts[] = {
        each->state == IS_OFF,
        each->leader != each,
        each->leader != each && each->leader->may_be_closed,
        each->leader->group_changed,
        of_task && !prog_task_is_alive(&m->tasks, call->subject),
        !prog_task_is_alive(&m->tasks, each->open.task),
        each->has_seen_exec,
        each->has_seen_exec && FIELD(each, REMOVE_ON_EXEC),
        pfz_popcount(each->counted) > 1,
        each->ring != NO_RING,
        each->was_redirected || each->unmappings || (each->sink && each->sink->paused != IS_OFF),
        each->has_bpf,
        FIELD(each, SIGTRAP),
        !of_task,
    };
    uint64_t bits = 0;
    for (size_t i = 0; i < PFZ_COUNT(facts); i++)
        bits |= (uint64_t)facts[i] << i;
    return bits;
}

/* Pairs the call with each fact about the event that it acts on. */
static void observe_state(observer *o, const op *step)
{
    bool of_ring = op_takes(step->kind, ARG_RING) && !op_takes(step->kind, ARG_EVENT);
    const event_state *named = model_likely_event(&o->m, step->kind == OP_OPEN ? ARG_GROUP
                                                         : of_ring             ? ARG_RING
                                                                               : ARG_EVENT);
    for (uint64_t bits = named ? state_of(&o->m, named) : 0; bits; bits &= bits - 1)
        observe(o, SAW_STATE, class_of(o, &named->open), step->kind | step->arg[ARG_REQUEST] << 8,
                bits & (0 - bits));
}

static void observe_op(observer *o, const op *step, const op_result *result)
{
    bool of_ring = op_takes(step->kind, ARG_RING) && !op_takes(step->kind, ARG_EVENT);
    const event_state *named = model_likely_event(&o->m, of_ring ? ARG_RING : ARG_EVENT);
    const op *open = named ? &named->open : NULL;
    uint64_t variant = step->arg[ARG_REQUEST] + step->arg[ARG_HOW] + step->arg[ARG_SETTING] +
                       step->arg[ARG_ACTION];
    uint64_t answer = step->kind == OP_POLL ? result->value : 0;
    observe(o, SAW_STATUS, class_of(o, open), step->kind | variant << 8,
            (uint64_t)result->status | answer << 32);
    if (step->kind == OP_READ && open && result->status == 0)
        observe(o, SAW_READ, 0, pfz_attr_get(open->attr, PFZ_ATTR_READ_FORMAT), result->value == 0);
    if (step->kind == OP_CONSUME && open) {
        observe_bits(o, SAW_RECORD, class_of(o, open), result->value);
        if (result->value >> PFZ_RECORD_SAMPLE & 1)
            observe_bits(o, SAW_LAYOUT, class_of(o, open),
                         pfz_attr_get(open->attr, PFZ_ATTR_SAMPLE_TYPE));
    }
}

static int compare_features(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

feature_list features_of(const target *kernel, const job *work, const queue_answer *answer)
{
    observer o = {kernel, .m = model_start(work->program, kernel)};
    for (size_t i = 0; i < work->program->count; model_step(&o.m, answer->results[i++])) {
        const op *step = &work->program->ops[i];
        if (answer->results[i].status >= 0)
            (step->kind == OP_OPEN ? observe_open : observe_op)(&o, step, &answer->results[i]);
        if (answer->results[i].status == 0)
            observe_state(&o, step);
    }
    model_finish(&o.m);
    for (size_t i = 0; work->trace == TRACE_EDGES && i < answer->trace_count; i++)
        *XPUSH(o.list.items, o.list.count) = answer->trace[i] & ~OBSERVED;
    if (o.list.count)
        qsort(o.list.items, o.list.count, sizeof *o.list.items, compare_features);
    size_t kept = 0;
    for (size_t i = 0; i < o.list.count; i++) {
        if (o.list.items[i] != (kept ? o.list.items[kept - 1] : 0))
            o.list.items[kept++] = o.list.items[i];
    }
    return (feature_list){o.list.items, kept};
}

bool features_contain(const feature_list *list, uint64_t feature)
{
    return list->count &&
           bsearch(&feature, list->items, list->count, sizeof feature, compare_features);
}

bool feature_is_edge(uint64_t feature)
{
    return !(feature & OBSERVED);
}

static feature_state *find_slot(const feature_table *table, uint64_t feature)
{
    size_t at = (size_t)(feature * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    for (;; at++) {
        feature_state *slot = &table->slots[at & (table->capacity - 1)];
        if (slot->feature == feature || slot->feature == 0)
            return slot;
    }
}

static void grow(feature_table *table)
{
    feature_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 1024;
    table->slots = xcalloc(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].feature)
            *find_slot(table, old.slots[i].feature) = old.slots[i];
    }
    free(old.slots);
}

feature_state *feature_table_get(feature_table *table, uint64_t feature)
{
    if (2 * table->count >= table->capacity && table->count < MOST_FEATURES)
        grow(table);
    feature_state *slot = find_slot(table, feature);
    if (slot->feature == 0) {
        if (table->count >= MOST_FEATURES)
            return NULL;
        slot->feature = feature;
        table->count++;
    }
    return slot;
}

void feature_table_clear(feature_table *table)
{
    free(table->slots);
    *table = (feature_table){0};
}
