#include "harness/recording.h"

#include "lib/data/features.h"
#include "lib/data/reader.h"

#include <errno.h>

enum {
    /* A few bytes can decompress to any length, and speed is worth more than length. */
    DECOMPRESSED_LIMIT = 320 << 10
};

static void on_warning(void *context, const pfz_error *warning)
{
    recording *summary = context;
    harness_check_error(warning);
    summary->warnings =
        digest_number(digest_number(summary->warnings, warning->status), warning->offset);
}

void recording_begin(recording *summary, bool time_order)
{
    *summary = (recording){.options = {
                               .struct_size = sizeof summary->options,
                               .time_order = time_order,
                               .max_decompressed = DECOMPRESSED_LIMIT,
                               .on_warning = on_warning,
                               .context = summary,
                           }};
}

static uint64_t digest_trace_values(uint64_t digest, const pfz_tracepoint *tracepoint,
                                    const pfz_sample *sample)
{
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        pfz_trace_value value;
        if (!pfz_trace_field_read(tracepoint->fields[i], sample, &value))
            continue;
        REQUIRE(value.bytes.size == 0 ||
                (value.bytes.data >= sample->raw.data &&
                 value.bytes.data + value.bytes.size <= sample->raw.data + sample->raw.size));
        digest =
            digest_bytes(digest_number(digest, value.number), value.bytes.data, value.bytes.size);
    }
    return digest;
}

static void take_record(recording *summary, const pfz_record *record)
{
    const pfz_event *event = record->event;
    uint64_t digest = digest_record(record->offset, record);
    digest = digest_number(digest, event ? event->index : SIZE_MAX);
    summary->record_count++;
    summary->record_set += digest;
    if (record->type == PFZ_RECORD_SAMPLE) {
        REQUIRE(event && event->attr == record->attr);
        digest = digest_string(digest, event->name);
        if (event->tracepoint)
            digest = digest_trace_values(digest, event->tracepoint, record->sample);
    }
    summary->record_sequence = digest_number(summary->record_sequence, digest);

    uint64_t time = record->sample->time;
    if (summary->options.time_order && time && time != UINT64_MAX) {
        summary->late_records += time < summary->newest_time;
        summary->newest_time = PFZ_MAX(summary->newest_time, time);
    }
}

static uint64_t digest_tracepoint(uint64_t digest, const pfz_tracepoint *tracepoint)
{
    digest = digest_string(digest_string(digest, tracepoint->system), tracepoint->name);
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        const pfz_trace_field *field = tracepoint->fields[i];
        digest = digest_string(digest_string(digest, field->name), field->declaration);
    }
    if (tracepoint->field_count)
        REQUIRE(pfz_tracepoint_field(tracepoint,
                                     tracepoint->fields[tracepoint->field_count - 1]->name));
    return digest;
}

static uint64_t digest_events(const pfz_reader *reader, bool failed)
{
    uint64_t digest = 0;
    size_t count = 0;
    for (const pfz_event *event; (event = pfz_reader_event(reader, count)); count++) {
        REQUIRE(event->index == count && event->name);
        digest = digest_string(digest_attr(digest, event->attr), event->name);
        digest = digest_bytes(digest, event->ids, event->id_count * sizeof *event->ids);
        if (!failed && event->id_count && event->ids[0])
            REQUIRE(pfz_reader_event_by_id(reader, event->ids[0]) != NULL);
        if (event->tracepoint)
            digest = digest_tracepoint(digest, event->tracepoint);
    }
    REQUIRE(count == pfz_reader_event_count(reader));
    return digest;
}

static uint64_t digest_features(uint64_t digest, const pfz_reader *reader)
{
    for (unsigned id = 0, left = (unsigned)reader->section_count; left; id++) {
        const pfz_section *section = pfz_reader_section(reader, id);
        REQUIRE(id < PFZ_FEATURE_LIMIT);
        if (!section)
            continue;
        left--;
        digest = digest_bytes(digest_number(digest, id), section->bytes.data, section->bytes.size);
        if (pfz_feature_schema(id))
            digest = digest_members(digest, pfz_feature_schema(id), pfz_reader_features(reader), 0);
    }
    return digest;
}

void recording_read(recording *summary, pfz_reader *reader)
{
    if (reader) {
        for (const pfz_record *record; (record = pfz_reader_next(reader, &summary->error));)
            take_record(summary, record);
        REQUIRE(pfz_reader_next(reader, NULL) == NULL);
        REQUIRE(summary->error.status ||
                pfz_reader_get_info(reader)->late_records == summary->late_records);
        summary->metadata =
            digest_features(digest_events(reader, summary->error.status != PFZ_OK), reader);
    }
    if (!reader || summary->error.status != PFZ_OK)
        harness_check_error(&summary->error);
    pfz_reader_close(reader);
}

void recording_require_same(const recording *a, const recording *b)
{
    REQUIRE(a->error.status == b->error.status);
    REQUIRE(a->warnings == b->warnings && a->metadata == b->metadata);
    if (a->options.time_order == b->options.time_order)
        REQUIRE(a->record_sequence == b->record_sequence);
    else
        REQUIRE(a->record_count == b->record_count && a->record_set == b->record_set);
}

ptrdiff_t cut_stream_read(void *context, void *buffer, size_t size)
{
    cut_stream *stream = context;
    uint64_t dice = pfz_rng_next(stream->rng);
    bool interrupted = dice % 16 == 0;
    if (interrupted || (stream->rest.size == 0 && stream->fails_at_end)) {
        errno = interrupted ? EINTR : EIO;
        return -1;
    }
    /* As likely a few bytes as a few thousand. */
    size_t piece = 1 + (size_t)(dice >> 32) % ((size_t)2 << (dice >> 8) % stream->piece_bits);
    size = PFZ_MIN(PFZ_MIN(size, piece), stream->rest.size);
    if (size) {
        memcpy(buffer, stream->rest.data, size);
        stream->rest = (pfz_bytes){stream->rest.data + size, stream->rest.size - size};
    }
    return (ptrdiff_t)size;
}
