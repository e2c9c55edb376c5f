/* Read, write, read: the same events, features and records, in any form and either byte order. */
#include "common/os/alloc.h"
#include "harness/recording.h"
#include "lib/data/features.h"
#include "lib/data/reader.h"

/* What a recording says, apart from how its form stores that. */
typedef struct contents {
    pfz_reader *reader; /* at its end */
    size_t record_count;
    uint64_t records;
    uint64_t build_ids;   /* of the feature, which takes in the records */
    bool has_raw_bytes;   /* which a change of byte order cannot follow */
    bool has_late_events; /* an event or an id came after a record that it might have claimed */
} contents;

static bool carries_metadata(uint32_t type)
{
    return type == PFZ_RECORD_HEADER_ATTR || type == PFZ_RECORD_HEADER_FEATURE ||
           type == PFZ_RECORD_HEADER_TRACING_DATA || type == PFZ_RECORD_SIMPLEPERF_TRACING_DATA;
}

static uint64_t digest_build_id(const pfz_build_id *entry)
{
    return digest_members(0, &pfz_schema_build_id, entry, entry->misc);
}

static void take_record(contents *found, const pfz_record *record)
{
    found->has_late_events |= found->record_count && carries_metadata(record->type);
    if (record->type != PFZ_RECORD_HEADER_BUILD_ID && !carries_metadata(record->type)) {
        found->record_count++;
        found->has_raw_bytes |= !record->exact || has_guessed_layout(record);
        found->records = digest_record(found->records, record);
        found->records =
            digest_number(found->records, record->event ? record->event->index : SIZE_MAX);
    }
}

/* False when the input does not read to its end. The caller closes the reader either way. */
static bool read_contents(pfz_bytes input, contents *found)
{
    pfz_error error;
    *found = (contents){pfz_reader_open_memory(input.data, input.size, NULL, &error)};
    if (!found->reader)
        return false;
    for (const pfz_record *record; (record = pfz_reader_next(found->reader, &error));)
        take_record(found, record);
    /* Where events keep their ids in different places, another field may read as one. */
    const pfz_events *events = &found->reader->events;
    found->has_raw_bytes |=
        pfz_popcount(events->sample_id_words) > 1 || pfz_popcount(events->trailer_id_words) > 1;
    const pfz_features *features = pfz_reader_features(found->reader);
    for (size_t i = 0; i < features->build_id_count; i++)
        found->build_ids += digest_build_id(&features->build_ids[i]);
    return error.status == PFZ_OK;
}

static void require_same_events(const contents *before, const contents *after)
{
    size_t count = pfz_reader_event_count(before->reader);
    REQUIRE(pfz_reader_event_count(after->reader) == count);
    for (size_t i = 0; i < count; i++) {
        const pfz_event *old = pfz_reader_event(before->reader, i);
        const pfz_event *new = pfz_reader_event(after->reader, i);
        REQUIRE(digest_attr(0, old->attr) == digest_attr(0, new->attr));
    }
}

/* Only its length tells its version, so stray bytes and a pipe's padding can add up to more. */
static bool is_ragged_topology(const pfz_reader *reader, const pfz_section *section)
{
    if (section->id != PFZ_FEATURE_CPU_TOPOLOGY)
        return false;
    pfz_arena arena = {0};
    pfz_features values = {.cpus_available = pfz_reader_features(reader)->cpus_available};
    pfz_decoding decoding = {
        pfz_cursor_over(section->bytes.data, section->bytes.size, section->order), .arena = &arena};
    bool ragged = !pfz_feature_decode(section->id, &decoding, &values) || decoding.cursor.left;
    pfz_arena_free(&arena);
    return ragged;
}

/* Those that describe the layout of the input are not copied. */
static void require_same_features(const contents *before, const contents *after)
{
    for (unsigned id = PFZ_FEATURE_HOSTNAME; id < PFZ_FEATURE_LIMIT; id++) {
        const pfz_schema *schema = pfz_feature_schema(id);
        const pfz_section *section = schema ? pfz_reader_section(before->reader, id) : NULL;
        if (!section || !section->bytes.size || id == PFZ_FEATURE_AUXTRACE ||
            id == PFZ_FEATURE_DIR_FORMAT || id == PFZ_FEATURE_COMPRESSED ||
            is_ragged_topology(before->reader, section))
            continue;
        REQUIRE(digest_members(0, schema, pfz_reader_features(before->reader), 0) ==
                digest_members(0, schema, pfz_reader_features(after->reader), 0));
    }
}

static void count_warning(void *context, const pfz_error *warning)
{
    harness_check_error(warning);
    ++*(size_t *)context;
}

static void compare(const contents *before, pfz_bytes written, const pfz_writer_options *options,
                    bool lossless)
{
    contents after;
    REQUIRE(read_contents(written, &after));
    const pfz_reader_info *info = pfz_reader_get_info(after.reader);
    REQUIRE(info->form == options->form && info->order == options->order);
    require_same_events(before, &after);
    if (lossless)
        require_same_features(before, &after);
    REQUIRE(before->build_ids == after.build_ids);
    bool reordered = pfz_reader_get_info(before->reader)->order != options->order;
    if (!before->has_late_events && !(reordered && before->has_raw_bytes))
        REQUIRE(before->record_count == after.record_count && before->records == after.records);
    pfz_reader_close(after.reader);
}

/* A writer that is given values and bytes directly stores what copying would. */
static void check_direct_features(const pfz_reader *reader, const pfz_writer_options *options,
                                  pfz_rng *rng)
{
    unsigned id = (unsigned)pfz_rng_below(rng, PFZ_FEATURE_MEMORY_RANGES);
    const pfz_features *values = pfz_reader_features(reader);
    pfz_writer *writer = must_have(pfz_writer_open_memory(options, NULL));
    REQUIRE((pfz_writer_add_feature(writer, id, values, NULL) == PFZ_OK) ==
            (pfz_feature_schema(id) != NULL));
    REQUIRE((pfz_writer_add_section(writer, id, "", 0, NULL) == PFZ_OK) == (id != 0));
    REQUIRE(pfz_writer_add_record(writer, &(pfz_record){PFZ_RECORD_SAMPLE}, NULL) == PFZ_ERR_USAGE);
    REQUIRE(pfz_writer_finish(writer, NULL) == PFZ_OK);
    contents after;
    REQUIRE(read_contents(pfz_writer_bytes(writer), &after) && after.record_count == 0);
    pfz_reader_close(after.reader);
    pfz_writer_close(writer);
}

static void write_short_of_memory(pfz_bytes input, const pfz_writer_options *options,
                                  size_t allocations, pfz_rng *rng)
{
    pfz_error error;
    allocations_fail_after(pfz_rng_below(rng, allocations));
    pfz_writer *writer = pfz_writer_open_memory(options, &error);
    pfz_status status = writer ? copy_recording(input, writer, &error) : error.status;
    REQUIRE(status == (allocations_restore() ? PFZ_ERR_NO_MEMORY : PFZ_OK));
    pfz_writer_close(writer);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_bytes input = {data, size};
    size_t warnings = 0;
    pfz_writer_options options = {sizeof options, .on_warning = count_warning,
                                  .context = &warnings};
    options.form = pfz_rng_one_in(rng, 2) ? PFZ_FORM_PIPE : PFZ_FORM_FILE;
    options.order = pfz_rng_one_in(rng, 2) ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;

    pfz_error error;
    pfz_writer *writer = must_have(pfz_writer_open_memory(&options, NULL));
    if (copy_recording(input, writer, &error) != PFZ_OK) {
        harness_check_error(&error);
        pfz_writer_close(writer);
        return;
    }
    size_t allocations = allocations_made();
    contents before;
    REQUIRE(read_contents(input, &before));
    compare(&before, pfz_writer_bytes(writer), &options, warnings == 0);
    size_t extra = pfz_rng_below(rng, 16);
    if (extra < 2)
        write_short_of_memory(input, &options, allocations, rng);
    else if (extra == 2)
        storage_check(input, &options, pfz_writer_bytes(writer), rng);
    else if (extra == 3)
        check_direct_features(before.reader, &options, rng);
    pfz_reader_close(before.reader);
    pfz_writer_close(writer);
}
