/* A model to bytes, with every offset and size right. */
#include "common/os/alloc.h"
#include "lib/data/format.h"
#include "parser/mutator/model.h"

typedef struct emitter {
    const model *file;
    pfz_rng *rng;
    pfz_buf *out;
    pfz_buf *sites;
} emitter;

static void note_site(const emitter *e, size_t offset, unsigned width)
{
    if (e->sites)
        pfz_buf_append(e->sites, &(model_site){offset, width}, sizeof(model_site));
}

static void store_size(const emitter *e, size_t at, uint64_t value)
{
    if (e->out->failed)
        out_of_memory();
    pfz_store64(e->out->data + at, value, e->file->order);
    note_site(e, at, 8);
}

/* Stores the section that runs from `start` to what has been written so far. */
static void store_section(const emitter *e, size_t at, size_t start)
{
    store_size(e, at, start);
    store_size(e, at + 8, e->out->size - start);
}

/* A table gives all its attrs one length, and perf finds what follows each by its size field. */
static void put_attr(const emitter *e, const pfz_attr *attr, size_t room)
{
    note_site(e, e->out->size + 4, 4);
    uint8_t *to = must_have(pfz_buf_extend(e->out, room));
    memset(to, 0, room);
    pfz_attr_encode(attr, e->file->order, to);
    if (room != attr->length)
        pfz_store32(to + 4, (uint32_t)room, e->file->order);
}

static void put_ids(const emitter *e, const model_event *event)
{
    for (size_t i = 0; i < event->id_count; i++)
        pfz_buf_put64(e->out, event->ids[i], e->file->order);
}

static void put_records(const emitter *e)
{
    const model *file = e->file;
    pfz_buf plain = {0};
    bool frame_open = false;
    for (size_t i = 0; i < file->record_count; i++) {
        const model_record *record = &file->records[i];
        pfz_buf_append(record->packed ? &plain : e->out, record->bytes.data, record->bytes.size);
        if (record->packed && (i + 1 == file->record_count || !record[1].packed)) {
            model_pack(file, bytes_of_buf(&plain), &frame_open, e->rng, e->out);
            pfz_buf_truncate(&plain, 0);
        }
    }
    pfz_buf_free(&plain);
}

/* False when a record cannot be that long. */
static bool put_record_header(const emitter *e, uint32_t type, size_t body_size)
{
    if (body_size > PFZ_RECORD_MAX_SIZE - PFZ_RECORD_HEADER_SIZE)
        return false;
    pfz_buf_put32(e->out, type, e->file->order);
    pfz_buf_put16(e->out, 0, e->file->order);
    note_site(e, e->out->size, 2);
    pfz_buf_put16(e->out, (uint16_t)(PFZ_RECORD_HEADER_SIZE + body_size), e->file->order);
    return true;
}

static void emit_pipe(const emitter *e)
{
    const model *file = e->file;
    pfz_buf_zeros(e->out, PFZ_PIPE_HEADER_SIZE - PFZ_AT_HEADER_SIZE);
    store_size(e, PFZ_AT_HEADER_SIZE, PFZ_PIPE_HEADER_SIZE);
    for (const model_event *event = file->events; event < file->events + file->event_count;
         event++) {
        if (put_record_header(e, PFZ_RECORD_HEADER_ATTR,
                              event->attr->length + 8 * event->id_count)) {
            put_attr(e, event->attr, event->attr->length);
            put_ids(e, event);
        }
    }
    for (size_t i = 0; i < file->feature_count; i++) {
        const model_feature *feature = &file->features[i];
        pfz_bytes bytes = feature->bytes;
        if (feature->id == PFZ_FEATURE_TRACING_DATA) {
            size_t padded = (bytes.size + 7) / 8 * 8;
            put_record_header(e, PFZ_RECORD_HEADER_TRACING_DATA, 8);
            note_site(e, e->out->size, 4);
            pfz_buf_put32(e->out, (uint32_t)padded, file->order);
            pfz_buf_zeros(e->out, 4);
            pfz_put_padded(e->out, bytes, padded);
        } else if (put_record_header(e, PFZ_RECORD_HEADER_FEATURE, 8 + bytes.size)) {
            pfz_buf_put64(e->out, feature->id, file->order);
            pfz_buf_append(e->out, bytes.data, bytes.size);
        }
    }
    put_records(e);
}

static void put_events(const emitter *e)
{
    const model *file = e->file;
    size_t room = PFZ_ATTR_FIRST_SIZE;
    size_t ids_at = e->out->size;
    for (size_t i = 0; i < file->event_count; i++) {
        room = PFZ_MAX(room, file->events[i].attr->length);
        put_ids(e, &file->events[i]);
    }
    size_t start = e->out->size;
    for (const model_event *event = file->events; event < file->events + file->event_count;
         event++) {
        put_attr(e, event->attr, room);
        pfz_buf_zeros(e->out, PFZ_EXTENT_SIZE);
        store_size(e, e->out->size - PFZ_EXTENT_SIZE, ids_at);
        store_size(e, e->out->size - 8, 8 * event->id_count);
        ids_at += 8 * event->id_count;
    }
    store_size(e, PFZ_AT_ATTR_SIZE, room + PFZ_EXTENT_SIZE);
    store_section(e, PFZ_AT_ATTRS, start);
}

static void emit_file(const emitter *e)
{
    const model *file = e->file;
    pfz_buf *out = e->out;
    pfz_buf_zeros(out, PFZ_FILE_HEADER_SIZE - PFZ_AT_HEADER_SIZE);
    store_size(e, PFZ_AT_HEADER_SIZE, PFZ_FILE_HEADER_SIZE);
    store_size(e, PFZ_AT_EVENT_TYPES, 0);
    store_size(e, PFZ_AT_EVENT_TYPES + 8, 0);
    put_events(e);
    size_t start = out->size;
    put_records(e);
    store_section(e, PFZ_AT_DATA, start);

    size_t table = out->size;
    pfz_buf_zeros(out, PFZ_EXTENT_SIZE * file->feature_count);
    for (size_t i = 0; i < file->feature_count; i++) {
        const model_feature *feature = &file->features[i];
        start = out->size;
        pfz_buf_append(out, feature->bytes.data, feature->bytes.size);
        store_section(e, table + PFZ_EXTENT_SIZE * i, start);
        ((uint8_t *)out->data)[PFZ_AT_BITMAP + model_bitmap_byte(file, feature->id)] |=
            (uint8_t)(1u << feature->id % 8);
    }
}

void model_emit(const model *file, pfz_rng *rng, pfz_buf *out, pfz_buf *sites)
{
    const emitter e = {file, rng, out, sites};
    pfz_buf_truncate(out, 0);
    if (sites)
        pfz_buf_truncate(sites, 0);
    if (file->old_magic)
        pfz_buf_puts(out, PFZ_DATA_OLD_MAGIC);
    else
        pfz_buf_put64(out, PFZ_DATA_MAGIC, file->order);
    if (file->pipe)
        emit_pipe(&e);
    else
        emit_file(&e);
    if (out->failed || (sites && sites->failed))
        out_of_memory();
}
