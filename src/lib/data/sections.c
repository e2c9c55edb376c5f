/* Takes in what a recording says about itself, from feature sections and from records. */
#include "lib/attr/attr.h"
#include "lib/data/features.h"
#include "lib/data/reader.h"

enum {
    /* No tool compresses such records. The limit keeps their memory in step with the input. */
    MOST_COMPRESSED_METADATA = 256 << 10
};

static void warn_of_unknown_bits(pfz_reader *reader, const pfz_attr *attr, pfz_attr_field field,
                                 const char *name, uint64_t offset)
{
    uint64_t unknown = pfz_attr_get(attr, field) & ~pfz_field_known_bits(field);
    if (unknown) {
        pfz_reader_warn(reader, PFZ_ERR_UNSUPPORTED, offset,
                        "event %zu has the unknown %s bits 0x%" PRIx64
                        ", so its samples may be misread",
                        reader->events.count, name, unknown);
    }
}

/* An unknown field of a sample comes last, but one of a counter or a branch moves all after it. */
void pfz_reader_add_event(pfz_reader *reader, const pfz_attr *attr, const uint64_t *ids,
                          size_t id_count, uint64_t offset)
{
    if (pfz_attr_get(attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE) & PFZ_SAMPLE_BRANCH_COUNTERS)
        reader->decoder.some_event_counts_branches = true;
    uint64_t fields = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_TYPE);
    if (fields & PFZ_SAMPLE_READ || pfz_attr_get(attr, PFZ_ATTR_INHERIT_STAT))
        warn_of_unknown_bits(reader, attr, PFZ_ATTR_READ_FORMAT, "read_format", offset);
    if (fields & PFZ_SAMPLE_BRANCH_STACK)
        warn_of_unknown_bits(reader, attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, "branch_sample_type",
                             offset);
    pfz_events_add(&reader->events, attr, ids, id_count);
}

static bool decode_section(pfz_reader *reader, const pfz_section *section, pfz_decoding *decoding)
{
    if (section->id == PFZ_FEATURE_TRACING_DATA)
        return pfz_events_read_tracing(&reader->events, section->bytes);
    if (section->id == PFZ_FEATURE_EVENT_DESC)
        return pfz_events_read_descs(&reader->events, decoding);
    if (pfz_feature_schema(section->id) &&
        !pfz_feature_decode(section->id, decoding, &reader->features))
        return false;
    if (section->id == PFZ_FEATURE_SIMPLEPERF_META_INFO)
        pfz_events_read_meta_info(&reader->events, &reader->features);
    return true;
}

void pfz_reader_add_section(pfz_reader *reader, unsigned id, pfz_bytes bytes, uint64_t offset)
{
    pfz_section *section = pfz_arena_alloc(&reader->arena, 1, sizeof *section);
    if (!section)
        return;
    *section = (pfz_section){id, bytes, reader->info.order, offset};
    reader->sections[id] = section;
    reader->section_count++;
    pfz_decoding decoding = {pfz_cursor_over(bytes.data, bytes.size, section->order), bytes.size,
                             &reader->arena};
    bool decoded = decode_section(reader, section, &decoding);
    /* Old versions of perf left a section empty when they had nothing to say. */
    section->damaged = !decoded && bytes.size;
    if (section->damaged && !reader->arena.failed) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset,
                        "the %s feature's %zu bytes do not hold its %s", pfz_feature_name(id),
                        bytes.size, decoding.failed_at ? decoding.failed_at : "fields");
    } else if (decoded && decoding.odd_padding) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset,
                        "the %s feature has stray zeros between its entries", pfz_feature_name(id));
    }
}

/* The first of each feature counts. */
static void add_section_copy(pfz_reader *reader, uint64_t id, pfz_bytes bytes, uint64_t offset)
{
    if (id == 0 || id >= PFZ_FEATURE_LIMIT || reader->sections[id])
        return;
    bytes.data = (const uint8_t *)pfz_arena_copy(&reader->arena, bytes.data, bytes.size);
    if (bytes.data)
        pfz_reader_add_section(reader, (unsigned)id, bytes, offset);
}

static void absorb_attr(pfz_reader *reader, const pfz_record *record)
{
    const pfz_attr_record *body = record->header_attr;
    pfz_reader_add_event(reader, body->attr, body->ids, body->id_count, record->offset);
}

static void extend_build_id_section(pfz_reader *reader, const pfz_record *record)
{
    pfz_section *section = &reader->build_id_records;
    if (!reader->sections[PFZ_FEATURE_BUILD_ID]) {
        *section =
            (pfz_section){PFZ_FEATURE_BUILD_ID, .order = record->order, .offset = record->offset};
        reader->sections[PFZ_FEATURE_BUILD_ID] = section;
        reader->section_count++;
    }
    if (reader->sections[PFZ_FEATURE_BUILD_ID] != section)
        return;
    size_t used = section->bytes.size, size = used + record->bytes.size;
    if (size > reader->build_id_byte_capacity) {
        reader->build_id_bytes =
            pfz_arena_grow(&reader->arena, section->bytes.data, used, 2 * size, 1);
        reader->build_id_byte_capacity = 2 * size;
    }
    if (reader->build_id_bytes) {
        memcpy(reader->build_id_bytes + used, record->bytes.data, record->bytes.size);
        section->bytes = (pfz_bytes){reader->build_id_bytes, size};
    }
}

/* Each record is one more entry of the feature. */
static void absorb_build_id(pfz_reader *reader, const pfz_record *record)
{
    pfz_arena *arena = &reader->arena;
    pfz_features *features = &reader->features;
    size_t count = features->build_id_count;
    if (count >= reader->build_id_capacity) {
        reader->build_id_capacity = 2 * count + 2;
        reader->build_ids = pfz_arena_grow(arena, features->build_ids, count,
                                           reader->build_id_capacity, sizeof(pfz_build_id));
    }
    pfz_build_id entry = *record->build_id;
    entry.filename = pfz_arena_copy(arena, entry.filename, strlen(entry.filename));
    entry.build_id.data =
        (const uint8_t *)pfz_arena_copy(arena, entry.build_id.data, entry.build_id.size);
    if (arena->failed)
        return;
    reader->build_ids[features->build_id_count++] = entry;
    features->build_ids = reader->build_ids;
    extend_build_id_section(reader, record);
}

static void absorb_event_type(pfz_reader *reader, const pfz_record *record)
{
    const pfz_event_type_record *body = record->event_type;
    pfz_events *events = &reader->events;
    pfz_events_rename(events, pfz_id_map_get(&events->by_tracepoint_id, body->config),
                      PFZ_NAME_OF_TRACEPOINT, body->name, strlen(body->name));
}

static void absorb_event_update(pfz_reader *reader, const pfz_record *record)
{
    const pfz_event_update_record *body = record->event_update;
    if (body->kind == PFZ_EVENT_UPDATE_NAME) {
        pfz_events_rename(&reader->events, pfz_id_map_get(&reader->events.by_id, body->id),
                          PFZ_NAME_RECORDED, body->text, strlen(body->text));
    }
}

static void absorb_event_ids(pfz_reader *reader, const pfz_record *record)
{
    pfz_events *events = &reader->events;
    for (size_t i = 0; i < record->event_id->count; i++) {
        const pfz_event_id *pair = &record->event_id->ids[i];
        if (pair->event_index < events->count && !pfz_id_map_get(&events->by_id, pair->id))
            pfz_events_add_ids(events, events->entries[pair->event_index], &pair->id, 1);
    }
}

static void absorb_feature(pfz_reader *reader, const pfz_record *record)
{
    const pfz_feature_record *body = record->feature;
    /* An empty one ends the list, with whatever number is one past its writer's last feature. */
    if (body->data.size || body->feature == PFZ_FEATURE_BRANCH_STACK ||
        body->feature == PFZ_FEATURE_STAT)
        add_section_copy(reader, body->feature, body->data, record->offset);
}

static void absorb_tracing_data(pfz_reader *reader, const pfz_record *record)
{
    pfz_bytes data = record->type == PFZ_RECORD_SIMPLEPERF_TRACING_DATA ? record->blob->data
                     : record->payload.size                             ? record->payload
                                                                        : record->extra;
    add_section_copy(reader, PFZ_FEATURE_TRACING_DATA, data, record->offset);
}

typedef void absorb_fn(pfz_reader *reader, const pfz_record *record);

static absorb_fn *absorber_of(uint32_t type)
{
    static const struct {
        uint32_t type;
        absorb_fn *absorb;
    } absorbers[] = {
        {PFZ_RECORD_HEADER_ATTR, absorb_attr},
        {PFZ_RECORD_HEADER_EVENT_TYPE, absorb_event_type},
        {PFZ_RECORD_HEADER_TRACING_DATA, absorb_tracing_data},
        {PFZ_RECORD_HEADER_BUILD_ID, absorb_build_id},
        {PFZ_RECORD_EVENT_UPDATE, absorb_event_update},
        {PFZ_RECORD_HEADER_FEATURE, absorb_feature},
        {PFZ_RECORD_SIMPLEPERF_EVENT_ID, absorb_event_ids},
        {PFZ_RECORD_SIMPLEPERF_TRACING_DATA, absorb_tracing_data},
    };
    for (size_t i = 0; i < PFZ_COUNT(absorbers); i++) {
        if (absorbers[i].type == type)
            return absorbers[i].absorb;
    }
    return NULL;
}

bool pfz_is_metadata(uint32_t type)
{
    return !pfz_is_kernel_record(type) && absorber_of(type);
}

void pfz_reader_absorb(pfz_reader *reader, const pfz_record *record)
{
    if (record->compressed)
        reader->compressed_metadata += record->bytes.size + record->payload.size;
    if (reader->compressed_metadata > MOST_COMPRESSED_METADATA) {
        pfz_fail(&reader->failure, PFZ_ERR_LIMIT, record->offset,
                 "compressed records hold more than %d KiB of events and features",
                 MOST_COMPRESSED_METADATA >> 10);
        return;
    }
    absorber_of(record->type)(reader, record);
    pfz_reader_check_memory(reader);
}
