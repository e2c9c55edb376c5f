/* Mutations of the events, the features and the form. */
#include "parser/mutator/editor.h"

/* Most of the time the rest of the file follows a change of events; else it contradicts it. */
static bool change_event(editor *ed, model_event *event, pfz_attr *attr)
{
    event_change(ed, event, attr, !ed->wild || !pfz_rng_one_in(ed->rng, 6));
    if (!ed->wild || !pfz_rng_one_in(ed->rng, 3))
        features_follow_events(ed);
    return true;
}

static bool add_event_with_sample(editor *ed, const pfz_attr *attr)
{
    model_event *event = event_add(ed, attr);
    if (!event)
        return false;
    change_event(ed, ed->file->events, NULL);
    model_record sample = record_make(ed, PFZ_RECORD_SAMPLE, PFZ_RECORD_MISC_USER, NULL, event);
    model_insert_record(ed->file, ed->file->record_count, sample);
    return true;
}

bool mutate_add_event(editor *ed)
{
    const model_event *twin = pfz_rng_one_in(ed->rng, 3) ? event_pick(ed) : NULL;
    return add_event_with_sample(ed, twin ? twin->attr : event_draw_attr(ed));
}

bool mutate_remove_event(editor *ed)
{
    model *file = ed->file;
    model_event *event = event_pick(ed);
    if (!event || (file->event_count == 1 && !pfz_rng_one_in(ed->rng, 8)))
        return false;
    if (!pfz_rng_one_in(ed->rng, 4))
        model_remove_records_of(file, event);
    model_remove_event(file, event);
    features_follow_events(ed);
    return true;
}

bool mutate_replace_attr(editor *ed)
{
    model_event *event = event_pick(ed);
    return event && change_event(ed, event, event_draw_attr(ed));
}

bool mutate_change_layout(editor *ed)
{
    static const struct {
        pfz_attr_field field;
        unsigned weight;
    } choices[] = {
        {PFZ_ATTR_SAMPLE_TYPE, 12},       {PFZ_ATTR_READ_FORMAT, 3},
        {PFZ_ATTR_BRANCH_SAMPLE_TYPE, 3}, {PFZ_ATTR_SAMPLE_REGS_USER, 1},
        {PFZ_ATTR_SAMPLE_REGS_INTR, 1},   {PFZ_ATTR_SAMPLE_ID_ALL, 1},
    };
    model_event *event = event_pick(ed);
    if (!event)
        return false;
    pfz_attr_field field = PFZ_RNG_PICK_WEIGHTED(ed->rng, choices)->field;
    size_t length = PFZ_MAX(event->attr->length, pfz_fields[field].since);
    pfz_attr *attr = model_keep_attr(ed->file, event->attr, length);
    if (length != event->attr->length)
        pfz_attr_set(attr, PFZ_ATTR_SIZE, length);
    uint64_t value = pfz_attr_get(attr, field);
    do
        value ^= pfz_rng_bit_of(ed->rng, pfz_field_known_bits(field));
    while (pfz_rng_one_in(ed->rng, 2));
    pfz_attr_set(attr, field, value);
    return change_event(ed, event, attr);
}

/* Any field, or the length. The records stay as they are, whatever that does to their meaning. */
bool mutate_edit_attr(editor *ed)
{
    model_event *event = event_pick(ed);
    if (!event)
        return false;
    pfz_attr_field field = (pfz_attr_field)pfz_rng_below(ed->rng, PFZ_ATTR_FIELD_COUNT);
    if (pfz_rng_one_in(ed->rng, 2))
        field = (pfz_attr_field)pfz_rng_below(ed->rng, PFZ_ATTR_READ_FORMAT + 1);
    if (field == PFZ_ATTR_SIZE) {
        size_t length = PFZ_ATTR_FIRST_SIZE + 4 * pfz_rng_below(ed->rng, 40);
        event->attr = model_keep_attr(ed->file, event->attr, length);
        pfz_attr_set(event->attr, field, length == PFZ_ATTR_FIRST_SIZE ? 0 : length);
    } else {
        uint64_t value = pfz_attr_get(event->attr, field);
        unsigned width = pfz_fields[field].width;
        pfz_attr_set(event->attr, field,
                     width < 8 ? value + 1 : value_mutated(ed, value, width / 8));
    }
    event->layout = pfz_layout_of(event->attr);
    return true;
}

bool mutate_edit_ids(editor *ed)
{
    model_event *event = event_pick(ed);
    if (!event)
        return false;
    size_t count = value_count(ed);
    uint64_t *ids = model_alloc(ed->file, count, sizeof *ids);
    for (size_t i = 0; i < count; i++) {
        ids[i] = i < event->id_count ? event->ids[i] : value_number(ed, "id", 8);
        if (pfz_rng_one_in(ed->rng, 2))
            ids[i] = value_mutated(ed, ids[i], 8);
    }
    event->ids = ids;
    event->id_count = count;
    return true;
}

static model_feature *pick_feature(editor *ed, model *file)
{
    return file->feature_count ? &file->features[pfz_rng_below(ed->rng, file->feature_count)]
                               : NULL;
}

bool mutate_add_feature(editor *ed)
{
    unsigned id;
    do
        id = (unsigned)pfz_rng_below(ed->rng, PFZ_FEATURE_LIMIT);
    while (!pfz_feature_name(id) && !pfz_rng_one_in(ed->rng, 256));
    feature_add(ed, id);
    return true;
}

bool mutate_remove_features(editor *ed)
{
    if (ed->file->feature_count == 0)
        return false;
    do
        model_remove_feature(ed->file, pick_feature(ed, ed->file)->id);
    while (ed->file->feature_count && pfz_rng_one_in(ed->rng, 2));
    return true;
}

bool mutate_edit_feature(editor *ed)
{
    model_feature *feature = pick_feature(ed, ed->file);
    return feature && feature_edit(ed, feature);
}

bool mutate_edit_section(editor *ed)
{
    model_feature *feature = pick_feature(ed, ed->file);
    if (!feature)
        return false;
    if (pfz_rng_one_in(ed->rng, 4))
        feature->bytes.size = pfz_rng_below(ed->rng, feature->bytes.size);
    else
        feature->bytes = bytes_mutated(ed, feature->bytes);
    return true;
}

bool mutate_splice_header(editor *ed)
{
    model *donor = editor_donor(ed);
    if (!donor)
        return false;
    const model_feature *feature = pick_feature(ed, donor);
    if (feature && !pfz_rng_one_in(ed->rng, 3)) {
        model_set_feature(ed->file, feature->id, feature_import(ed, donor, feature));
        return true;
    }
    return donor->event_count &&
           add_event_with_sample(ed,
                                 donor->events[pfz_rng_below(ed->rng, donor->event_count)].attr);
}

bool mutate_change_form(editor *ed)
{
    model *file = ed->file;
    if (file->old_magic || pfz_rng_one_in(ed->rng, 8))
        file->old_magic = !file->old_magic;
    else if (file->order == PFZ_BIG_ENDIAN && !file->pipe && pfz_rng_one_in(ed->rng, 3))
        file->narrow_bitmap = !file->narrow_bitmap;
    else
        file->pipe = !file->pipe;
    return true;
}

bool mutate_change_order(editor *ed)
{
    model *file = ed->file;
    /* The copy is only read, and what it points to outlives it. */
    model *before = memcpy(model_alloc(file, 1, sizeof *before), file, sizeof *before);
    file->order = before->order == PFZ_BIG_ENDIAN ? PFZ_LITTLE_ENDIAN : PFZ_BIG_ENDIAN;
    for (size_t i = 0; i < file->record_count; i++) {
        model_record *record = &file->records[i];
        bool packed = record->packed;
        *record = record_import(ed, before, record, model_event_of(before, record));
        record->packed = packed;
    }
    for (size_t i = 0; i < file->feature_count; i++)
        file->features[i].bytes = feature_import(ed, before, &before->features[i]);
    if (model_feature_of(file, PFZ_FEATURE_TRACING_DATA))
        feature_add(ed, PFZ_FEATURE_TRACING_DATA);
    return true;
}
