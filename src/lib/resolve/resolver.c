/* The iterator: which events a record counts for, and when its stack is whole. */
#include "lib/resolve/resolver.h"

#include "lib/data/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_PATH = 4096
};

const char *pfz_text(pfz_resolver *r, const char *text)
{
    const pfz_interned *entry = pfz_intern(&r->texts, text, strlen(text));
    return entry ? pfz_key_of(entry) : "";
}

const char *pfz_format(pfz_resolver *r, const char *format, ...)
{
    char text[LONGEST_PATH];
    va_list args;
    va_start(args, format);
    int size = vsnprintf(text, sizeof text, format, args);
    va_end(args);
    const char *copy =
        size >= 0 && size < LONGEST_PATH ? pfz_arena_copy(&r->arena, text, (size_t)size) : NULL;
    return copy ? copy : "";
}

static bool is_out_of_memory(const pfz_resolver *r)
{
    return r->out_of_memory | r->arena.failed | r->pool.arena.failed | r->texts.arena.failed |
           r->binaries.arena.failed | r->places.arena.failed | r->symbols.arena.failed |
           r->files.arena.failed | r->recorded_ids.arena.failed | r->tasks.arena.failed |
           r->counters.arena.failed | r->waiting.arena.failed | r->recorded_kallsyms.failed;
}

static uint16_t machine_of(const pfz_features *features)
{
    static const struct {
        const char *arch;
        uint16_t machine;
    } known[] = {{"x86_64", PFZ_EM_X86_64},
                 {"aarch64", PFZ_EM_AARCH64},
                 {"arm64", PFZ_EM_AARCH64},
                 {"i686", PFZ_EM_386},
                 {"i386", PFZ_EM_386}};
    for (size_t i = 0; features->arch && i < PFZ_COUNT(known); i++) {
        if (strcmp(features->arch, known[i].arch) == 0)
            return known[i].machine;
    }
    return (uint16_t)features->e_machine;
}

static void keep_options(pfz_resolver *r)
{
    pfz_resolver_options *o = &r->options;
    const char **strings[] = {&o->symfs, &o->buildid_dir, &o->jit_dir, &o->kallsyms, &o->vmlinux};
    const char *home = getenv("HOME");
    for (size_t i = 0; i < PFZ_COUNT(strings); i++)
        *strings[i] = *strings[i] ? pfz_text(r, *strings[i]) : NULL;
    if (!o->buildid_dir && home)
        o->buildid_dir = pfz_format(r, "%s/.debug", home);
}

static bool start(pfz_resolver *r, const pfz_resolver_options *options, pfz_error *error)
{
    if (!r->reader || !r->reader->options.time_order) {
        pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                 "a resolver needs a reader that has time_order");
        return false;
    }
    if (!pfz_copy_options(&r->options, sizeof *options, options, error))
        return false;
    r->binaries.value_size = sizeof(pfz_binary);
    r->places.value_size = sizeof(pfz_place);
    r->symbols.value_size = sizeof(pfz_symbol);
    r->recorded_ids.value_size = sizeof(pfz_binary_id);
    r->files.value_size = sizeof(void *);
    r->counters.value_size = sizeof(uint64_t);
    r->waiting.value_size = sizeof(pfz_stack_queue);
    r->machine = machine_of(&r->reader->features);
    keep_options(r);
    pfz_tracker_start(r);
    return (is_out_of_memory(r) ? pfz_fail_no_memory(error) : pfz_kernel_read_given(r, error)) ==
           PFZ_OK;
}

pfz_resolver *pfz_resolver_new(pfz_reader *reader, const pfz_resolver_options *options,
                               pfz_error *error)
{
    pfz_resolver *r = calloc(1, sizeof *r);
    if (!r) {
        pfz_fail_no_memory(error);
        return NULL;
    }
    r->reader = reader;
    r->current = &r->own;
    if (start(r, options, error))
        return r;
    pfz_resolver_free(r);
    return NULL;
}

static void free_stack(pfz_resolver *r, pfz_stack *stack)
{
    pfz_buf_free(&stack->frames);
    pfz_buf_free(&stack->charges);
    pfz_buf_free(&stack->bytes);
    if (stack != &r->own)
        free(stack);
}

static void enqueue(pfz_stack_queue *queue, pfz_stack *stack)
{
    stack->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = stack;
    queue->last = stack;
}

static pfz_stack *dequeue(pfz_stack_queue *queue)
{
    pfz_stack *stack = queue ? queue->first : NULL;
    if (stack)
        queue->first = stack->next;
    return stack;
}

void pfz_resolver_free(pfz_resolver *r)
{
    if (!r)
        return;
    for (uint32_t i = 0; i <= r->waiting.count; i++) {
        pfz_stack_queue *queue = i < r->waiting.count ? r->waiting.entries[i]->value : &r->ready;
        for (pfz_stack *stack; (stack = dequeue(queue));)
            free_stack(r, stack);
    }
    if (r->current != &r->own)
        free_stack(r, r->current);
    free_stack(r, &r->own);
    for (uint32_t i = 0; i < r->binaries.count; i++)
        pfz_binary_free(r->binaries.entries[i]->value);
    pfz_intern_table *tables[] = {&r->texts,   &r->binaries, &r->places,
                                  &r->symbols, &r->files,    &r->recorded_ids,
                                  &r->tasks,   &r->counters, &r->waiting};
    for (size_t i = 0; i < PFZ_COUNT(tables); i++)
        pfz_intern_free(tables[i]);
    pfz_symbols_free(r->kernel_table);
    pfz_symbols_free(r->running_table);
    pfz_buf_free(&r->recorded_kallsyms);
    pfz_arena_free(&r->decoder.arena);
    pfz_arena_free(&r->pool.arena);
    pfz_arena_free(&r->arena);
    free(r);
}

/* A sample that reads counters stands for each of them that has moved since it was last read. */
static void charge(pfz_resolver *r, pfz_stack *stack, const pfz_record *record)
{
    const pfz_read_values *read = &record->sample->read;
    bool reads = read->count && read->format & PFZ_FORMAT_ID &&
                 pfz_reader_event_by_id(r->reader, read->counters[0].id);
    pfz_buf_truncate(&stack->charges, 0);
    stack->charges_given = 0;
    if (!reads)
        pfz_buf_append(&stack->charges, &(pfz_charge){record->event, stack->sample.period},
                       sizeof(pfz_charge));
    for (size_t i = 0; reads && i < read->count; i++) {
        const pfz_counter *counter = &read->counters[i];
        bool per_thread = pfz_attr_get(record->event->attr, PFZ_ATTR_INHERIT);
        const uint64_t key[] = {counter->id, per_thread ? (uint32_t)record->sample->tid : 0};
        pfz_charge moved = {pfz_reader_event_by_id(r->reader, counter->id), counter->value};
        uint64_t *last = moved.event ? pfz_intern_value(&r->counters, key, sizeof key) : NULL;
        if (!last)
            continue;
        /* A count that falls belongs to a new thread with an old id. */
        moved.period -= counter->value >= *last ? *last : 0;
        *last = counter->value;
        if (moved.period)
            pfz_buf_append(&stack->charges, &moved, sizeof moved);
    }
    r->out_of_memory |= stack->charges.failed;
}

/* A sample whose callchain was lost still counts, with the frames that it has. */
static void release(pfz_resolver *r, pfz_stack_queue *queue,
                    const pfz_deferred_callchain_record *chain)
{
    for (pfz_stack *stack; (stack = dequeue(queue));) {
        pfz_stack_complete(r, stack, chain && chain->cookie == stack->cookie ? chain : NULL);
        enqueue(&r->ready, stack);
    }
}

static void hold_back(pfz_resolver *r, const pfz_record *record)
{
    pfz_stack_queue *queue = pfz_intern_value(&r->waiting, &record->sample->tid, sizeof(int32_t));
    pfz_stack *kept = queue ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        r->out_of_memory = true;
        return;
    }
    *kept = r->own;
    r->own = (pfz_stack){0};
    pfz_buf_append(&kept->bytes, record->bytes.data, record->bytes.size);
    r->out_of_memory |= kept->bytes.failed;
    kept->kept = *record;
    kept->kept.bytes.data = (const uint8_t *)kept->bytes.data;
    /* A new cookie means that the task has been back in user space. */
    if (queue->first && queue->first->cookie != kept->cookie)
        release(r, queue, NULL);
    enqueue(queue, kept);
}

static void take(pfz_resolver *r, const pfz_record *record)
{
    if (r->options.on_record)
        r->options.on_record(r->options.context, record);
    if (record->type == PFZ_RECORD_SAMPLE) {
        pfz_stack_build(r, &r->own, record);
        charge(r, &r->own, record);
        if (r->own.is_deferred)
            hold_back(r, record);
    } else if (record->type == PFZ_RECORD_CALLCHAIN_DEFERRED) {
        release(r, pfz_intern_find(&r->waiting, &record->sample->tid, sizeof(int32_t)),
                record->deferred_callchain);
    } else {
        pfz_tracker_update(r, record);
    }
}

/* False when there is nothing more to come. */
static bool advance(pfz_resolver *r)
{
    if (r->current != &r->own)
        free_stack(r, r->current);
    pfz_stack *ready = dequeue(&r->ready);
    r->current = ready ? ready : &r->own;
    if (ready) {
        ready->sample.record = pfz_reader_decode_again(r->reader, &r->decoder, &ready->kept, NULL);
        r->out_of_memory |= !ready->sample.record;
        return true;
    }
    if (r->ended_reading)
        return false;
    const pfz_record *record = pfz_reader_next(r->reader, NULL);
    r->ended_reading = !record;
    if (record)
        take(r, record);
    for (uint32_t i = 0; !record && i < r->waiting.count; i++)
        release(r, r->waiting.entries[i]->value, NULL);
    return true;
}

const pfz_resolved_sample *pfz_resolver_next(pfz_resolver *r, pfz_error *error)
{
    do {
        pfz_stack *stack = r->current;
        if (is_out_of_memory(r)) {
            pfz_fail_no_memory(error);
            return NULL;
        }
        if (stack->charges_given < stack->charges.size / sizeof(pfz_charge)) {
            const pfz_charge *charges = (const void *)stack->charges.data;
            stack->sample.event = charges[stack->charges_given].event;
            stack->sample.period = charges[stack->charges_given++].period;
            return &stack->sample;
        }
    } while (advance(r));
    if (error)
        *error = r->reader->failure;
    return NULL;
}

bool pfz_resolver_find(pfz_resolver *r, int32_t pid, unsigned cpumode, uint64_t address,
                       bool is_return, pfz_frame *frame)
{
    return pfz_frame_find(r, pfz_tracker_space(r, pid), cpumode & PFZ_RECORD_MISC_CPUMODE_MASK,
                          address, is_return, frame) &&
           !is_out_of_memory(r);
}
