/*
 * Bytes to a model. This is not the library's reader: it keeps what that would refuse, and a bug
 * there must not take the mutator down with it.
 */
#include "common/os/alloc.h"
#include "lib/data/format.h"
#include "parser/mutator/model.h"

/* As much of the range as the input holds. */
static pfz_cursor clamp(const model *file, pfz_bytes input, uint64_t offset, uint64_t size)
{
    size_t start = (size_t)PFZ_MIN(offset, input.size);
    return pfz_cursor_over(input.data + start, (size_t)PFZ_MIN(size, input.size - start),
                           file->order);
}

static pfz_cursor take_section(const model *file, pfz_bytes input, pfz_cursor *table)
{
    uint64_t offset = pfz_take64(table);
    return clamp(file, input, offset, pfz_take64(table));
}

static void add_event(model *file, const uint8_t *bytes, size_t room, pfz_cursor ids)
{
    enum {
        MAX_IDS = 4096
    };
    size_t size = pfz_load32(bytes + 4, file->order);
    bool plausible = size >= PFZ_ATTR_FIRST_SIZE && size <= room;
    size_t length = PFZ_MIN(plausible ? size
                            : size    ? room
                                      : PFZ_ATTR_FIRST_SIZE,
                            PFZ_ATTR_MAX_LENGTH);
    pfz_attr *attr = must_have(pfz_attr_decode(bytes, length, file->order, NULL));
    if (size)
        pfz_attr_set(attr, PFZ_ATTR_SIZE, length);
    model_event *event = model_add_event(file, attr);
    pfz_attr_free(attr);
    event->stored = bytes;
    event->id_count = PFZ_MIN(ids.left / 8, MAX_IDS);
    event->ids = model_alloc(file, event->id_count, sizeof *event->ids);
    for (size_t i = 0; i < event->id_count; i++)
        event->ids[i] = pfz_take64(&ids);
}

void model_take_records(model *file, pfz_cursor *cursor, bool packed)
{
    while (cursor->left >= PFZ_RECORD_HEADER_SIZE) {
        pfz_record_header header = pfz_record_header_at(cursor->at, file->order);
        if (header.size < PFZ_RECORD_HEADER_SIZE || header.size > cursor->left)
            return;
        uint64_t payload = pfz_record_payload_size(cursor->at, header, file->order);
        if (payload > cursor->left - header.size)
            return;
        size_t size = header.size + (size_t)payload;
        model_record record = {
            header.type, packed, {pfz_take(cursor, size), size}, (size_t)payload};
        model_insert_record(file, file->record_count, record);
    }
}

/* Whatever follows a record with a wrong size becomes the body of that record. */
static void take_all_records(model *file, pfz_cursor cursor)
{
    model_take_records(file, &cursor, false);
    if (cursor.left < PFZ_RECORD_HEADER_SIZE)
        return;
    pfz_record_header header = pfz_record_header_at(cursor.at, file->order);
    pfz_bytes body = {cursor.at + PFZ_RECORD_HEADER_SIZE, cursor.left - PFZ_RECORD_HEADER_SIZE};
    model_insert_record(file, file->record_count,
                        model_make_record(file, header.type, header.misc, body, (pfz_bytes){0}));
}

/* True if the record was one of a pipe's opening ones, which stand for the file form's header. */
static bool take_metadata(model *file, const model_record *record)
{
    pfz_bytes body = model_record_body(record);
    if (record->type == PFZ_RECORD_HEADER_ATTR && body.size >= PFZ_ATTR_FIRST_SIZE &&
        file->event_count < MODEL_MAX_EVENTS) {
        uint32_t size = pfz_load32(body.data + 4, file->order);
        add_event(file, body.data, body.size,
                  clamp(file, body, size ? size : PFZ_ATTR_FIRST_SIZE, UINT64_MAX));
        return true;
    }
    uint64_t id = PFZ_FEATURE_LIMIT;
    if (record->type == PFZ_RECORD_HEADER_FEATURE && body.size >= 8) {
        id = pfz_load64(body.data, file->order);
        body = (pfz_bytes){body.data + 8, body.size - 8};
    } else if (record->type == PFZ_RECORD_HEADER_TRACING_DATA && record->payload_size) {
        id = PFZ_FEATURE_TRACING_DATA;
        body = model_record_payload(record);
    }
    if (id >= PFZ_FEATURE_LIMIT || model_feature_of(file, (unsigned)id))
        return false;
    model_set_feature(file, (unsigned)id, body);
    return true;
}

static void parse_pipe(model *file, pfz_bytes input)
{
    file->pipe = true;
    take_all_records(file, clamp(file, input, PFZ_PIPE_HEADER_SIZE, UINT64_MAX));
    size_t opening = 0;
    while (opening < file->record_count && take_metadata(file, &file->records[opening]))
        opening++;
    model_remove_records(file, 0, opening);
}

static bool has_feature(const model *file, const uint8_t *bitmap, unsigned id)
{
    return bitmap[model_bitmap_byte(file, id)] >> id % 8 & 1;
}

static void parse_features(model *file, pfz_bytes input, const uint8_t *bitmap, pfz_cursor table)
{
    /* Every writer sets HOSTNAME, so its place shows the word size. */
    if (!has_feature(file, bitmap, PFZ_FEATURE_HOSTNAME)) {
        file->narrow_bitmap = true;
        file->narrow_bitmap = has_feature(file, bitmap, PFZ_FEATURE_HOSTNAME);
    }
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT && table.left >= PFZ_EXTENT_SIZE; id++) {
        if (!has_feature(file, bitmap, id))
            continue;
        pfz_cursor section = take_section(file, input, &table);
        model_set_feature(file, id, (pfz_bytes){section.at, section.left});
    }
}

static void parse_file(model *file, pfz_bytes input)
{
    pfz_cursor header =
        clamp(file, input, PFZ_AT_ATTR_SIZE, PFZ_FILE_HEADER_SIZE - PFZ_AT_ATTR_SIZE);
    uint64_t entry_size = pfz_take64(&header);
    pfz_cursor attrs = take_section(file, input, &header);
    while (entry_size >= PFZ_ATTR_FIRST_SIZE + PFZ_EXTENT_SIZE && entry_size <= attrs.left &&
           file->event_count < MODEL_MAX_EVENTS) {
        size_t room = (size_t)entry_size - PFZ_EXTENT_SIZE;
        const uint8_t *bytes = pfz_take(&attrs, room);
        add_event(file, bytes, room, take_section(file, input, &attrs));
    }

    uint64_t offset = pfz_take64(&header);
    uint64_t size = pfz_take64(&header);
    pfz_take(&header, PFZ_EXTENT_SIZE);
    const uint8_t *bitmap = pfz_take(&header, PFZ_FILE_HEADER_SIZE - PFZ_AT_BITMAP);
    if (bitmap)
        parse_features(file, input, bitmap, clamp(file, input, offset + size, UINT64_MAX));
    /* No size is a recording that was killed, or one with features and no records. */
    bool features_follow = false;
    for (size_t i = 0; i < file->feature_count; i++)
        features_follow |= file->features[i].bytes.size > 0;
    if (size == 0 && !features_follow) {
        file->feature_count = 0;
        size = UINT64_MAX;
    }
    take_all_records(file, clamp(file, input, offset, size));
}

bool model_parse(model *file, pfz_bytes input)
{
    model_clear(file);
    if (input.size < PFZ_PIPE_HEADER_SIZE)
        return false;
    file->old_magic = memcmp(input.data, PFZ_DATA_OLD_MAGIC, 8) == 0;
    bool big = file->old_magic ? input.data[PFZ_AT_HEADER_SIZE] == 0
                               : pfz_load64(input.data, PFZ_BIG_ENDIAN) == PFZ_DATA_MAGIC;
    file->order = big ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    if (!file->old_magic && pfz_load64(input.data, file->order) != PFZ_DATA_MAGIC)
        return false;
    if (pfz_load64(input.data + PFZ_AT_HEADER_SIZE, file->order) == PFZ_PIPE_HEADER_SIZE)
        parse_pipe(file, input);
    else
        parse_file(file, input);
    model_unpack(file);
    return true;
}
