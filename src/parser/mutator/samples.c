/* Values for the fields of a sample. */
#include "parser/mutator/editor.h"

void read_values_fill(editor *ed, const model_event *event, pfz_read_values *values)
{
    bool group = event && event->layout.read_format & PFZ_FORMAT_GROUP;
    size_t count = group ? value_count(ed) : 1;
    pfz_counter *counters = model_alloc(ed->file, count, sizeof *counters);
    for (size_t i = 0; i < count; i++) {
        /* A real count never falls. */
        counters[i].value = ed->wild ? value_number(ed, "value", 8) : ed->clock;
        counters[i].id = ed->wild ? value_number(ed, "id", 8) : value_event_id(ed, event);
        counters[i].lost = value_number(ed, "lost", 8);
    }
    *values = (pfz_read_values){.count = count, .counters = counters};
    values->time_enabled = value_number(ed, "period", 8);
    values->time_running = pfz_rng_between(ed->rng, 0, values->time_enabled);
}

static uint64_t *draw_words(editor *ed, size_t count)
{
    uint64_t *words = model_alloc(ed->file, count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = value_number(ed, "ip", 8);
    return words;
}

static void fill_callchain(editor *ed, pfz_sample *sample)
{
    static const uint64_t contexts[] = {
        PFZ_CONTEXT_KERNEL, PFZ_CONTEXT_USER,          PFZ_CONTEXT_HV,
        PFZ_CONTEXT_GUEST,  PFZ_CONTEXT_GUEST_KERNEL,  PFZ_CONTEXT_GUEST_USER,
        PFZ_CONTEXT_MAX,    PFZ_CONTEXT_USER_DEFERRED,
    };
    size_t count = 2 * value_count(ed);
    uint64_t *chain = draw_words(ed, count);
    for (size_t i = 0; i < count; i += 3)
        chain[i] = contexts[pfz_rng_below(ed->rng, ed->wild ? PFZ_COUNT(contexts) : 2)];
    sample->callchain_count = count;
    sample->callchain = chain;
}

static void fill_branches(editor *ed, pfz_branch_stack *stack)
{
    size_t count = value_count(ed);
    pfz_branch *entries = model_alloc(ed->file, count, sizeof *entries);
    for (pfz_branch *entry = entries; entry < entries + count; entry++) {
        pfz_rng_fill(ed->rng, entry, sizeof *entry);
        entry->from = value_number(ed, "ip", 8);
        entry->to = value_number(ed, "ip", 8);
        if (!ed->wild)
            *entry =
                (pfz_branch){entry->from, entry->to, .predicted = 1, .cycles = entry->cycles % 99};
    }
    *stack = (pfz_branch_stack){.count = count, .entries = entries};
    stack->hw_index = value_number(ed, NULL, 8);
    stack->bare = ed->wild && pfz_rng_one_in(ed->rng, 8);
}

static void fill_regs(editor *ed, uint64_t mask, pfz_regs *regs)
{
    *regs =
        (pfz_regs){.abi = pfz_rng_below(ed->rng, ed->wild ? 8 : 3), .count = pfz_popcount(mask)};
    regs->values = draw_words(ed, regs->count);
    regs->vector_count = pfz_rng_below(ed->rng, 3);
    regs->vector_qwords = pfz_rng_below(ed->rng, 3);
    regs->predicate_count = pfz_rng_below(ed->rng, 3);
    regs->predicate_qwords = pfz_rng_below(ed->rng, 2);
}

/* A tracepoint's data starts with its id. */
static pfz_bytes draw_raw(editor *ed, const pfz_attr *attr)
{
    bool is_tracepoint = pfz_attr_get(attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT;
    if (is_tracepoint && tracepoint_known(pfz_attr_get(attr, PFZ_ATTR_CONFIG)))
        return tracepoint_raw(ed, pfz_attr_get(attr, PFZ_ATTR_CONFIG));
    size_t size = 4 + 8 * (is_tracepoint ? 8 : value_count(ed));
    pfz_bytes raw = value_bytes(
        ed, ed->wild && pfz_rng_one_in(ed->rng, 4) ? pfz_rng_below(ed->rng, size) : size);
    if (is_tracepoint)
        pfz_store16((uint8_t *)raw.data, (uint16_t)pfz_attr_get(attr, PFZ_ATTR_CONFIG),
                    ed->file->order);
    return raw;
}

static void fill_field(editor *ed, const model_event *event, const pfz_sample_field *field,
                       pfz_sample *sample)
{
    void *to = (uint8_t *)sample + field->at;
    switch (field->shape) {
    case PFZ_SHAPE_DECIMAL_WORD:
    case PFZ_SHAPE_HEX_WORD:
        *(uint64_t *)to = value_number(ed, field->name, 8);
        break;
    case PFZ_SHAPE_TID:
        sample->pid = (int32_t)value_number(ed, "pid", 4);
        sample->tid = ed->wild ? (int32_t)value_number(ed, "tid", 4) : sample->pid;
        break;
    case PFZ_SHAPE_CPU:
        sample->cpu = (uint32_t)value_number(ed, "cpu", 4);
        break;
    case PFZ_SHAPE_READ:
        read_values_fill(ed, event, to);
        break;
    case PFZ_SHAPE_CALLCHAIN:
        fill_callchain(ed, sample);
        break;
    case PFZ_SHAPE_RAW:
        sample->raw = draw_raw(ed, event->attr);
        break;
    case PFZ_SHAPE_BRANCHES:
        fill_branches(ed, to);
        break;
    case PFZ_SHAPE_REGS:
        fill_regs(ed, to == &sample->regs_user ? event->layout.regs_user : event->layout.regs_intr,
                  to);
        break;
    case PFZ_SHAPE_STACK:
        sample->stack_user = value_bytes(ed, 8 * value_count(ed));
        sample->stack_user_used = pfz_rng_between(ed->rng, 0, sample->stack_user.size);
        break;
    case PFZ_SHAPE_WEIGHT:
        sample->weight = value_number(ed, "weight", 8);
        sample->weight2 = (uint16_t)value_number(ed, "weight", 2);
        sample->weight3 = (uint16_t)value_number(ed, "weight", 2);
        break;
    case PFZ_SHAPE_AUX:
        sample->aux = value_bytes(ed, 8 * value_count(ed));
        break;
    }
}

void sample_fill(editor *ed, const model_event *event, uint64_t fields, pfz_sample *sample)
{
    const uint64_t id_fields = PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER;
    for (size_t i = 0; i < PFZ_SAMPLE_FIELD_COUNT; i++) {
        if (fields & ~id_fields & pfz_sample_fields[i].bits)
            fill_field(ed, event, &pfz_sample_fields[i], sample);
    }
    if (fields & id_fields)
        sample->id = sample->identifier = value_event_id(ed, event);
    sample->fields |= fields;
}
