/* Events: attrs from the generator that tests the kernel, and records that follow their attr. */
#include "common/gen/gen.h"
#include "parser/mutator/editor.h"

enum {
    /* Older parsers, perf 6.1 among them, refuse a longer attr. */
    WIDELY_READ_SIZE = 128,
    MOST_REGISTERS = 0xfff,
};

static void change_bits(pfz_attr *attr, pfz_attr_field field, uint64_t set, uint64_t keep)
{
    pfz_attr_set(attr, field, (pfz_attr_get(attr, field) & keep) | set);
}

/* The generator aims at a kernel. These are what perf record asks for besides. */
static void suit_recording(editor *ed, pfz_attr *attr)
{
    uint64_t sample_type = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_TYPE);
    sample_type |= PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_PERIOD;
    if (!pfz_rng_one_in(ed->rng, 8))
        sample_type |= PFZ_SAMPLE_TIME;
    if (pfz_attr_get(attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT)
        sample_type |= PFZ_SAMPLE_RAW;
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE, sample_type);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_ID_ALL, !pfz_rng_one_in(ed->rng, 8));
    change_bits(attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, 0, ~(uint64_t)PFZ_SAMPLE_BRANCH_COUNTERS);
    change_bits(attr, PFZ_ATTR_READ_FORMAT, PFZ_FORMAT_ID, UINT64_MAX);
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_fields[field].since > WIDELY_READ_SIZE)
            pfz_attr_set(attr, field, 0);
    }
    /* Every register costs each sample a word. */
    change_bits(attr, PFZ_ATTR_SAMPLE_REGS_USER, 0, MOST_REGISTERS);
    change_bits(attr, PFZ_ATTR_SAMPLE_REGS_INTR, 0, MOST_REGISTERS);
}

pfz_attr *event_draw_attr(editor *ed)
{
    bool any = ed->wild && pfz_rng_one_in(ed->rng, 3);
    pfz_attr *drawn = gen_attr(ed->kernel, any ? GEN_OTHER : GEN_SAMPLING, ed->rng);
    size_t length =
        PFZ_MIN(drawn->length, any ? 2 * PFZ_ATTR_KNOWN_SIZE : WIDELY_READ_SIZE) / 8 * 8;
    pfz_attr *attr = model_keep_attr(ed->file, drawn, PFZ_MAX(length, PFZ_ATTR_FIRST_SIZE));
    pfz_attr_free(drawn);
    pfz_attr_set(attr, PFZ_ATTR_SIZE, attr->length);
    if (!any)
        suit_recording(ed, attr);
    return attr;
}

model_event *event_pick(editor *ed)
{
    model *file = ed->file;
    return file->event_count ? &file->events[pfz_rng_below(ed->rng, file->event_count)] : NULL;
}

static void give_ids(editor *ed, model_event *event)
{
    const model *file = ed->file;
    uint32_t highest = 0;
    for (const model_event *other = file->events; other < file->events + file->event_count;
         other++) {
        for (size_t i = 0; i < other->id_count; i++)
            highest = PFZ_MAX(highest, (uint32_t)other->ids[i]);
    }
    event->id_count = 1 + pfz_rng_below(ed->rng, 2);
    event->ids = model_alloc(ed->file, event->id_count, sizeof *event->ids);
    for (size_t i = 0; i < event->id_count; i++)
        event->ids[i] = (uint64_t)highest + 1 + i;
}

model_event *event_add(editor *ed, const pfz_attr *attr)
{
    model_event *event = model_add_event(ed->file, attr);
    if (event)
        give_ids(ed, event);
    return event;
}

/* `attrs` has one for each event, or NULL to leave it. All change at once, as ids may move. */
static void change_events(editor *ed, pfz_attr *const *attrs)
{
    model *file = ed->file;
    model_event *changed = model_alloc(file, file->event_count, sizeof *changed);
    for (size_t i = 0; i < file->event_count; i++) {
        changed[i] = file->events[i];
        if (attrs[i]) {
            changed[i].attr = attrs[i];
            changed[i].layout = pfz_layout_of(attrs[i]);
        }
    }
    for (size_t i = 0; i < file->record_count; i++) {
        model_record *record = &file->records[i];
        if (!pfz_is_kernel_record(record->type))
            continue;
        size_t index = (size_t)(model_event_of(file, record) - file->events);
        const pfz_record *decoded =
            attrs[index] ? record_open(ed, record, &file->events[index], file->order) : NULL;
        if (decoded)
            record_close(ed, decoded, &changed[index], record);
    }
    memcpy(file->events, changed, file->event_count * sizeof *changed);
}

static bool all_have(const model *file, pfz_attr *const *attrs, pfz_attr_field field,
                     uint64_t value)
{
    for (size_t i = 0; i < file->event_count; i++) {
        if (pfz_attr_get(attrs[i] ? attrs[i] : file->events[i].attr, field) != value)
            return false;
    }
    return true;
}

/* Adds to `attrs` what makes the events agree with `lead`. */
static void harmonise(editor *ed, const pfz_attr *lead, pfz_attr **attrs)
{
    model *file = ed->file;
    uint64_t sample_type = pfz_attr_get(lead, PFZ_ATTR_SAMPLE_TYPE);
    uint64_t trailers = pfz_attr_get(lead, PFZ_ATTR_SAMPLE_ID_ALL);
    bool alike =
        sample_type & PFZ_SAMPLE_ID && all_have(file, attrs, PFZ_ATTR_SAMPLE_TYPE, sample_type);
    uint64_t needed = alike ? PFZ_SAMPLE_ID : PFZ_SAMPLE_IDENTIFIER;
    for (size_t i = 0; i < file->event_count && file->event_count > 1; i++) {
        const pfz_attr *attr = attrs[i] ? attrs[i] : file->events[i].attr;
        if (file->events[i].id_count == 0)
            give_ids(ed, &file->events[i]);
        if (pfz_attr_get(attr, PFZ_ATTR_SAMPLE_TYPE) & needed &&
            pfz_attr_get(attr, PFZ_ATTR_SAMPLE_ID_ALL) == trailers)
            continue;
        attrs[i] = model_keep_attr(file, attr, attr->length);
        change_bits(attrs[i], PFZ_ATTR_SAMPLE_TYPE, needed, UINT64_MAX);
        pfz_attr_set(attrs[i], PFZ_ATTR_SAMPLE_ID_ALL, trailers);
    }
}

void event_change(editor *ed, model_event *event, pfz_attr *attr, bool in_harmony)
{
    pfz_attr *attrs[MODEL_MAX_EVENTS] = {0};
    attrs[event - ed->file->events] = attr;
    if (in_harmony)
        harmonise(ed, attr ? attr : event->attr, attrs);
    change_events(ed, attrs);
}
