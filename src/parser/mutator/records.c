/* Making records, and re-encoding them for another layout or byte order. */
#include "parser/mutator/editor.h"

static const pfz_layout no_layout;

pfz_record *record_open(editor *ed, const model_record *record, const model_event *event,
                        pfz_byte_order order)
{
    return pfz_record_decode(&ed->decoder, event ? &event->layout : &no_layout, record->bytes.data,
                             record->bytes.size, order, NULL);
}

bool record_close(editor *ed, const pfz_record *record, const model_event *event, model_record *to)
{
    const pfz_layout *layout = event ? &event->layout : &no_layout;
    pfz_sample sample = record->sample ? *record->sample : (pfz_sample){0};
    pfz_record whole = *record;
    whole.sample = &sample;
    whole.payload.size = 0;
    if (event && pfz_is_kernel_record(record->type)) {
        bool is_sample = record->type == PFZ_RECORD_SAMPLE;
        uint64_t wanted = is_sample ? layout->sample_fields : layout->trailer_fields;
        sample_fill(ed, event, wanted & ~sample.fields, &sample);
    }
    pfz_buf_truncate(&ed->scratch, 0);
    if (pfz_record_encode(&whole, layout, ed->file->order, &ed->scratch, NULL) != PFZ_OK)
        return false;
    pfz_bytes body = {(const uint8_t *)ed->scratch.data + PFZ_RECORD_HEADER_SIZE,
                      ed->scratch.size - PFZ_RECORD_HEADER_SIZE};
    bool packed = to->packed;
    *to = model_make_record(ed->file, record->type, record->misc, body, record->payload);
    to->packed = packed;
    return true;
}

uint16_t record_draw_misc(editor *ed, uint32_t type)
{
    uint16_t mode = pfz_rng_one_in(ed->rng, 3) ? PFZ_RECORD_MISC_KERNEL : PFZ_RECORD_MISC_USER;
    if (!ed->wild)
        return pfz_is_kernel_record(type) || type == PFZ_RECORD_HEADER_BUILD_ID ? mode : 0;
    if (pfz_rng_one_in(ed->rng, 6))
        mode = (uint16_t)pfz_rng_below(ed->rng, PFZ_RECORD_MISC_CPUMODE_MASK + 1);
    return (uint16_t)(mode | (pfz_rng_next(ed->rng) & 0xf000));
}

/* Bodies whose bytes have a structure of their own, which the schema leaves raw. */
static void fill_nested(editor *ed, pfz_record *record, void *body)
{
    if (record->type == PFZ_RECORD_HEADER_FEATURE) {
        pfz_feature_record *feature = body;
        feature->data = feature_make(ed, (unsigned)(feature->feature % PFZ_FEATURE_LIMIT));
    } else if (record->type == PFZ_RECORD_HEADER_TRACING_DATA) {
        record->payload = tracing_data_make(ed);
    } else if (record->type == PFZ_RECORD_SIMPLEPERF_TRACING_DATA) {
        ((pfz_blob_record *)body)->data = tracing_data_make(ed);
    } else if (record->type == PFZ_RECORD_AUXTRACE) {
        record->payload = value_bytes(ed, 8 * value_count(ed));
    }
}

model_record record_make(editor *ed, uint32_t type, uint16_t misc, const void *body,
                         const model_event *event)
{
    const pfz_record_kind *kind = pfz_record_kind_of(type);
    pfz_record record = {.type = type, .misc = misc, .body = body};
    if (!body && kind && kind->schema) {
        void *drawn = model_alloc(ed->file, 1, kind->schema->struct_size);
        members_fill(ed, kind->schema, drawn, misc);
        fill_nested(ed, &record, drawn);
        record.body = drawn;
    } else if (!kind || kind->raw) {
        record.extra = value_bytes(ed, 8 * value_count(ed));
    }
    model_record made = {0};
    if (!record_close(ed, &record, event, &made))
        made = model_make_record(ed->file, type, misc, (pfz_bytes){0}, (pfz_bytes){0});
    return made;
}

model_record record_import(editor *ed, model *source, const model_record *record,
                           const model_event *event)
{
    model_record imported = {0};
    pfz_record *decoded = record_open(ed, record, model_event_of(source, record), source->order);
    if (decoded && source == ed->donor)
        ed->decoder.sample.fields &= ~(uint64_t)(PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER);
    if (!decoded || !record_close(ed, decoded, event, &imported)) {
        imported = model_make_record(ed->file, record->type, model_record_misc(source, record),
                                     model_record_body(record), model_record_payload(record));
    }
    return imported;
}
