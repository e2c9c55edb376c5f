/* Turns samples into stacks, and adds up their costs. */
#include "common/os/alloc.h"
#include "common/profile/model.h"

#include <stdlib.h>
#include <string.h>

/* A sample whose user callchain comes in a later record. */
typedef struct waiting_sample {
    uint64_t cookie;
    profile_cost cost;
    pfz_buf stack;
} waiting_sample;

typedef struct waiting_list {
    waiting_sample *samples;
    size_t count;
} waiting_list;

/* Builds a stack in the profile's scratch buffer. */
typedef struct stack_builder {
    profile *p;
    const address_space *space;
    bool has_user_callchain;
    bool is_deferred;
    uint64_t cookie;
} stack_builder;

profile *profile_new(const pfz_reader *reader)
{
    profile *p = xcalloc(1, sizeof *p);
    p->reader = reader;
    p->frames.value_size = sizeof(frame_name);
    p->stacks.value_size = sizeof(profile_cost);
    p->counters.value_size = sizeof(uint64_t);
    p->deferred.value_size = sizeof(waiting_list);
    tracker_start(p);
    return p;
}

void profile_free(profile *p)
{
    intern_table *tables[] = {&p->texts,  &p->objects,  &p->frames,  &p->functions,
                              &p->stacks, &p->counters, &p->deferred};
    for (size_t i = 0; i < PFZ_COUNT(tables); i++)
        intern_free(tables[i]);
    tracker_free(p);
    pfz_buf_free(&p->recorded_kallsyms);
    pfz_buf_free(&p->scratch);
    free(p->totals);
    free(p);
}

static void push_frame(const stack_builder *builder, pfz_buf *to, unsigned mode, uint64_t address,
                       bool is_return)
{
    uint32_t number = tracker_frame(builder->p, builder->space, mode, address, is_return);
    memcpy(must_have(pfz_buf_extend(to, sizeof number)), &number, sizeof number);
}

static unsigned mode_of_context(uint64_t context)
{
    switch (context) {
    case PFZ_CONTEXT_KERNEL:
        return PFZ_RECORD_MISC_KERNEL;
    case PFZ_CONTEXT_USER:
        return PFZ_RECORD_MISC_USER;
    case PFZ_CONTEXT_HV:
        return PFZ_RECORD_MISC_HYPERVISOR;
    default:
        return PFZ_RECORD_MISC_GUEST_KERNEL;
    }
}

static void push_callchain(stack_builder *builder, const pfz_sample *sample, unsigned sample_mode,
                           bool kernel_only)
{
    unsigned mode = sample_mode;
    bool is_first = true, is_return = false;
    for (size_t i = 0; i < sample->callchain_count; i++) {
        uint64_t address = sample->callchain[i];
        if (address == PFZ_CONTEXT_USER_DEFERRED) {
            builder->is_deferred = i + 1 < sample->callchain_count;
            builder->cookie = builder->is_deferred ? sample->callchain[i + 1] : 0;
            return;
        }
        if (address >= PFZ_CONTEXT_MAX) {
            mode = mode_of_context(address);
            is_return = false;
            continue;
        }
        bool is_user = mode == PFZ_RECORD_MISC_USER;
        if (is_user && is_return && kernel_only)
            return;
        /* The first entry repeats the sample's own address, which may be more precise. */
        if (!is_first || mode != sample_mode || !(sample->fields & PFZ_SAMPLE_IP))
            push_frame(builder, &builder->p->scratch, mode, address, is_return);
        builder->has_user_callchain |= is_user;
        is_first = false;
        is_return = true;
    }
}

static void build_stack(stack_builder *builder, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    pfz_buf *scratch = &builder->p->scratch;
    unsigned mode = record->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
    uint64_t branch_type = pfz_attr_get(record->event->attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE);
    bool calls_are_branches = branch_type & PFZ_SAMPLE_BRANCH_CALL_STACK && sample->branches.count;

    pfz_buf_truncate(scratch, 0);
    stack *head = must_have(pfz_buf_extend(scratch, sizeof *head));
    head->command = tracker_command(builder->p, sample);
    if (sample->fields & PFZ_SAMPLE_IP)
        push_frame(builder, scratch, mode, sample->ip, false);
    push_callchain(builder, sample, mode, calls_are_branches);
    for (size_t i = 0; calls_are_branches && i < sample->branches.count; i++)
        push_frame(builder, scratch, PFZ_RECORD_MISC_USER, sample->branches.entries[i].from, false);
    if (scratch->size == sizeof *head)
        push_frame(builder, scratch, PFZ_RECORD_MISC_HYPERVISOR, 0, false);
    if (sample->stack_user_used && !builder->has_user_callchain)
        builder->p->not_unwound++;
}

static void count_stack(profile *p, const pfz_buf *key, profile_cost cost)
{
    cost_add(intern_value_of(&p->stacks, key->data, key->size), cost);
}

static void charge(const stack_builder *builder, int32_t tid, const pfz_event *event,
                   uint64_t period)
{
    profile *p = builder->p;
    profile_cost cost = {1, period};
    while (p->total_count <= event->index)
        *XPUSH(p->totals, p->total_count) = (profile_cost){0};
    cost_add(&p->totals[event->index], cost);

    ((stack *)(void *)p->scratch.data)->event = (uint32_t)event->index;
    if (!builder->is_deferred) {
        count_stack(p, &p->scratch, cost);
        return;
    }
    waiting_list *list = intern_value_of(&p->deferred, &tid, sizeof tid);
    waiting_sample *waiting = XPUSH(list->samples, list->count);
    *waiting = (waiting_sample){builder->cookie, cost};
    memcpy(must_have(pfz_buf_extend(&waiting->stack, p->scratch.size)), p->scratch.data,
           p->scratch.size);
}

/* A sample that reads counters stands for each of them that has moved since it was last read. */
static void charge_counters(const stack_builder *builder, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    bool per_thread = pfz_attr_get(record->event->attr, PFZ_ATTR_INHERIT);
    for (size_t i = 0; i < sample->read.count; i++) {
        const pfz_counter *counter = &sample->read.counters[i];
        const pfz_event *event = pfz_reader_event_by_id(builder->p->reader, counter->id);
        uint64_t key[] = {counter->id, per_thread ? (uint32_t)sample->tid : 0};
        uint64_t *last = intern_value_of(&builder->p->counters, key, sizeof key);
        /* A count that falls belongs to a new thread with an old id. */
        uint64_t period = counter->value >= *last ? counter->value - *last : counter->value;
        *last = counter->value;
        if (event && period)
            charge(builder, sample->tid, event, period);
    }
}

static void add_sample(profile *p, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    const pfz_attr *attr = record->event->attr;
    stack_builder builder = {p, tracker_space(p, sample->pid)};
    build_stack(&builder, record);
    if (sample->read.count && sample->read.format & PFZ_FORMAT_ID &&
        pfz_reader_event_by_id(p->reader, sample->read.counters[0].id))
        charge_counters(&builder, record);
    else if (sample->fields & PFZ_SAMPLE_PERIOD)
        charge(&builder, sample->tid, record->event, sample->period);
    else /* as in perf, also where the attr holds a frequency in that place */
        charge(&builder, sample->tid, record->event,
               PFZ_MAX(pfz_attr_get(attr, PFZ_ATTR_SAMPLE_PERIOD), 1));
}

/* A sample whose callchain was lost still counts, with the frames that it has. */
static void release_waiting(const stack_builder *builder, waiting_list *list,
                            const pfz_deferred_callchain_record *chain)
{
    for (size_t i = 0; i < list->count; i++) {
        waiting_sample *waiting = &list->samples[i];
        size_t count = chain && chain->cookie == waiting->cookie ? chain->count : 0;
        for (size_t j = 0, depth = 0; j < count; j++)
            if (chain->ips[j] < PFZ_CONTEXT_MAX)
                push_frame(builder, &waiting->stack, PFZ_RECORD_MISC_USER, chain->ips[j],
                           depth++ > 0);
        count_stack(builder->p, &waiting->stack, waiting->cost);
        pfz_buf_free(&waiting->stack);
    }
    free(list->samples);
    *list = (waiting_list){0};
}

void profile_add(profile *p, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    if (record->type == PFZ_RECORD_SAMPLE) {
        add_sample(p, record);
    } else if (record->type == PFZ_RECORD_CALLCHAIN_DEFERRED) {
        stack_builder builder = {p, tracker_space(p, sample->pid)};
        release_waiting(&builder, intern_value_of(&p->deferred, &sample->tid, sizeof sample->tid),
                        record->deferred_callchain);
    } else {
        tracker_update(p, record);
    }
}

void profile_finish(profile *p)
{
    for (uint32_t i = 0; i < p->deferred.count; i++)
        release_waiting(&(stack_builder){p}, intern_value(&p->deferred, i), NULL);
}

profile_cost profile_total(const profile *p, size_t event)
{
    return event < p->total_count ? p->totals[event] : (profile_cost){0};
}

uint64_t profile_not_unwound(const profile *p)
{
    return p->not_unwound;
}
