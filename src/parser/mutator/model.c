#include "parser/mutator/model.h"

#include "common/os/alloc.h"

#include <stdlib.h>

void model_clear(model *file)
{
    memset(file, 0, offsetof(model, events));
    pfz_arena_reset(&file->arena);
}

void model_free(model *file)
{
    pfz_arena_free(&file->arena);
    free(file->records);
}

void *model_alloc(model *file, size_t count, size_t size)
{
    return must_have(pfz_arena_zeroed(&file->arena, count, size));
}

pfz_bytes model_keep(model *file, const void *data, size_t size)
{
    return (pfz_bytes){must_have(pfz_arena_copy(&file->arena, data, size)), size};
}

pfz_attr *model_keep_attr(model *file, const pfz_attr *attr, size_t length)
{
    pfz_attr *copy = model_alloc(file, 1, sizeof *copy);
    copy->length = length;
    copy->bytes = model_alloc(file, PFZ_MAX(length, PFZ_ATTR_KNOWN_SIZE), 1);
    memcpy(copy->bytes, attr->bytes, PFZ_MIN(length, attr->length));
    return copy;
}

model_event *model_add_event(model *file, const pfz_attr *attr)
{
    if (file->event_count == MODEL_MAX_EVENTS)
        return NULL;
    model_event *event = &file->events[file->event_count++];
    pfz_attr *copy = model_keep_attr(file, attr, attr->length);
    *event = (model_event){.attr = copy, .layout = pfz_layout_of(copy)};
    return event;
}

model_event *model_event_of(model *file, const model_record *record)
{
    if (file->event_count <= 1)
        return file->event_count ? file->events : NULL;
    const pfz_layout *layout = &file->events[0].layout;
    pfz_bytes body = model_record_body(record);
    bool is_sample = record->type == PFZ_RECORD_SAMPLE;
    size_t reach = 8u * (is_sample ? layout->sample_id_word : layout->trailer_id_word);
    if (reach == 0 || reach > body.size)
        return file->events;
    uint64_t id = pfz_load64(body.data + (is_sample ? reach - 8 : body.size - reach), file->order);
    for (model_event *event = file->events; event < file->events + file->event_count; event++) {
        for (size_t i = 0; i < event->id_count; i++) {
            if (event->ids[i] == id)
                return event;
        }
    }
    return file->events;
}

void model_remove_records_of(model *file, const model_event *event)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->record_count; i++) {
        const model_record *record = &file->records[i];
        if (!pfz_is_kernel_record(record->type) || model_event_of(file, record) != event)
            file->records[kept++] = *record;
    }
    file->record_count = kept;
}

void model_remove_event(model *file, model_event *event)
{
    memmove(event, event + 1, (size_t)(file->events + --file->event_count - event) * sizeof *event);
}

model_record model_make_record(model *file, uint32_t type, uint16_t misc, pfz_bytes body,
                               pfz_bytes payload)
{
    bool wide = pfz_is_simpleperf_record(type);
    size_t size = PFZ_RECORD_HEADER_SIZE + body.size;
    if (!wide)
        size = PFZ_MIN(size, PFZ_RECORD_MAX_SIZE);
    bool is_trace = type == PFZ_RECORD_AUXTRACE && size >= 16;
    bool is_formats = type == PFZ_RECORD_HEADER_TRACING_DATA && size >= 12 && size <= 16;
    if (!is_trace && !is_formats)
        payload.size = 0;

    uint8_t *bytes = model_alloc(file, size + payload.size, 1);
    pfz_store32(bytes, type, file->order);
    pfz_store16(bytes + 4, wide ? (uint16_t)(size >> 16) : misc, file->order);
    pfz_store16(bytes + 6, (uint16_t)size, file->order);
    if (body.size)
        memcpy(bytes + PFZ_RECORD_HEADER_SIZE, body.data, size - PFZ_RECORD_HEADER_SIZE);
    if (payload.size)
        memcpy(bytes + size, payload.data, payload.size);
    if (is_trace)
        pfz_store64(bytes + PFZ_RECORD_HEADER_SIZE, payload.size, file->order);
    if (is_formats)
        pfz_store32(bytes + PFZ_RECORD_HEADER_SIZE, (uint32_t)payload.size, file->order);
    return (model_record){type, .bytes = {bytes, size + payload.size},
                          .payload_size = payload.size};
}

uint16_t model_record_misc(const model *file, const model_record *record)
{
    return pfz_record_header_at(record->bytes.data, file->order).misc;
}

pfz_bytes model_record_body(const model_record *record)
{
    return (pfz_bytes){record->bytes.data + PFZ_RECORD_HEADER_SIZE,
                       record->bytes.size - record->payload_size - PFZ_RECORD_HEADER_SIZE};
}

pfz_bytes model_record_payload(const model_record *record)
{
    return (pfz_bytes){record->bytes.data + record->bytes.size - record->payload_size,
                       record->payload_size};
}

void model_insert_record(model *file, size_t index, model_record record)
{
    if (file->record_count == file->record_capacity) {
        file->record_capacity = 2 * file->record_capacity + 64;
        file->records = must_have(realloc(file->records, file->record_capacity * sizeof record));
    }
    model_record *at = file->records + index;
    if (index < file->record_count)
        memmove(at + 1, at, (file->record_count - index) * sizeof record);
    *at = record;
    file->record_count++;
}

void model_remove_records(model *file, size_t index, size_t count)
{
    file->record_count -= count;
    if (count) {
        model_record *at = file->records + index;
        memmove(at, at + count, (file->record_count - index) * sizeof *at);
    }
}

model_feature *model_feature_of(model *file, unsigned id)
{
    for (size_t i = 0; i < file->feature_count; i++) {
        if (file->features[i].id == id)
            return &file->features[i];
    }
    return NULL;
}

void model_set_feature(model *file, unsigned id, pfz_bytes bytes)
{
    model_feature *at = model_feature_of(file, id);
    if (!at) {
        for (at = file->features + file->feature_count++; at > file->features && at[-1].id > id;
             at--)
            at[0] = at[-1];
    }
    *at = (model_feature){id, bytes};
}

void model_remove_feature(model *file, unsigned id)
{
    model_feature *at = model_feature_of(file, id);
    if (at)
        memmove(at, at + 1, (size_t)(file->features + --file->feature_count - at) * sizeof *at);
}
