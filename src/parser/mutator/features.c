/* Making and changing feature sections. */
#include "lib/data/features.h"
#include "parser/mutator/editor.h"

static pfz_bytes keep_scratch(editor *ed)
{
    return model_keep(ed->file, ed->scratch.data, ed->scratch.size);
}

pfz_bytes feature_encode(editor *ed, unsigned id, const pfz_features *values)
{
    pfz_buf_truncate(&ed->scratch, 0);
    pfz_feature_encode(id, values, ed->file->order, &ed->scratch);
    return keep_scratch(ed);
}

/* What it gives lasts until the next record is opened. */
static bool decode(editor *ed, const model *source, const model_feature *feature,
                   pfz_features *values)
{
    const pfz_schema *schema = pfz_feature_schema(feature->id);
    pfz_decoding decoding = {
        .cursor = pfz_cursor_over(feature->bytes.data, feature->bytes.size, source->order),
        .start_left = feature->bytes.size,
        .arena = &ed->decoder.arena,
    };
    return schema && pfz_schema_decode(schema, &decoding, values);
}

static bool has_entry_for_each_cpu(unsigned id)
{
    return id == PFZ_FEATURE_CPU_TOPOLOGY || id == PFZ_FEATURE_CPU_DOMAIN_INFO;
}

static pfz_features start_values(editor *ed, model *source, unsigned id)
{
    pfz_features values = {0};
    const model_feature *cpus = model_feature_of(source, PFZ_FEATURE_NRCPUS);
    pfz_arena_reset(&ed->decoder.arena);
    if (cpus && has_entry_for_each_cpu(id))
        decode(ed, source, cpus, &values);
    return values;
}

static pfz_bytes make_event_desc(editor *ed)
{
    const model *file = ed->file;
    size_t length = PFZ_ATTR_FIRST_SIZE;
    for (size_t i = 0; i < file->event_count; i++)
        length = PFZ_MAX(length, file->events[i].attr->length);
    pfz_buf *out = &ed->scratch;
    pfz_encoding encoding = {.out = out, .order = file->order};
    pfz_buf_truncate(out, 0);
    pfz_buf_put32(out, (uint32_t)file->event_count, file->order);
    pfz_buf_put32(out, (uint32_t)length, file->order);
    for (const model_event *event = file->events; event < file->events + file->event_count;
         event++) {
        pfz_put_attr(&encoding, event->attr);
        pfz_buf_zeros(out, length - event->attr->length);
        pfz_buf_put32(out, (uint32_t)event->id_count, file->order);
        pfz_put_counted_string(&encoding, value_text(ed, NULL));
        for (size_t i = 0; i < event->id_count; i++)
            pfz_buf_put64(out, event->ids[i], file->order);
    }
    return keep_scratch(ed);
}

pfz_bytes feature_make(editor *ed, unsigned id)
{
    if (id == PFZ_FEATURE_TRACING_DATA)
        return tracing_data_make(ed);
    if (id == PFZ_FEATURE_EVENT_DESC)
        return make_event_desc(ed);
    const pfz_schema *schema = pfz_feature_schema(id);
    if (!schema)
        return value_bytes(ed, ed->wild ? 8 * value_count(ed) : 0);
    pfz_features values = start_values(ed, ed->file, id);
    members_fill(ed, schema, &values, 0);
    return feature_encode(ed, id, &values);
}

void feature_add(editor *ed, unsigned id)
{
    if (has_entry_for_each_cpu(id) && !model_feature_of(ed->file, PFZ_FEATURE_NRCPUS))
        feature_add(ed, PFZ_FEATURE_NRCPUS);
    model_set_feature(ed->file, id, feature_make(ed, id));
}

bool feature_edit(editor *ed, model_feature *feature)
{
    pfz_features values = start_values(ed, ed->file, feature->id);
    if (!decode(ed, ed->file, feature, &values) ||
        !members_edit(ed, pfz_feature_schema(feature->id), &values, 0))
        return false;
    feature->bytes = feature_encode(ed, feature->id, &values);
    return true;
}

pfz_bytes feature_import(editor *ed, model *source, const model_feature *feature)
{
    if (source->order == ed->file->order)
        return feature->bytes;
    if (feature->id == PFZ_FEATURE_EVENT_DESC)
        return make_event_desc(ed);
    pfz_features values = start_values(ed, source, feature->id);
    return decode(ed, source, feature, &values) ? feature_encode(ed, feature->id, &values)
                                                : feature->bytes;
}

void features_follow_events(editor *ed)
{
    model *file = ed->file;
    if (model_feature_of(file, PFZ_FEATURE_EVENT_DESC))
        feature_add(ed, PFZ_FEATURE_EVENT_DESC);
    for (size_t i = 0; i < file->event_count; i++) {
        if (pfz_attr_get(file->events[i].attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT) {
            feature_add(ed, PFZ_FEATURE_TRACING_DATA);
            break;
        }
    }
}
