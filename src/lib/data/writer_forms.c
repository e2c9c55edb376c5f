/* How the file form and the pipe form each store events and features. */
#include "lib/attr/attr.h"
#include "lib/data/events.h"
#include "lib/data/features.h"
#include "lib/data/format.h"
#include "lib/data/writer.h"

enum {
    /* perf stops at a pipe's feature that it does not know. For 6.1 to 6.12, this ends the list. */
    PIPE_FEATURE_END = 32
};

static void put_extent(pfz_buf *out, pfz_extent extent, pfz_byte_order order)
{
    pfz_buf_put64(out, extent.offset, order);
    pfz_buf_put64(out, extent.size, order);
}

static void put_ids(pfz_buf *out, const uint64_t *ids, size_t count, pfz_byte_order order)
{
    for (size_t i = 0; i < count; i++)
        pfz_buf_put64(out, ids[i], order);
}

/* The tables that hold several attrs have one size for all. */
static void put_padded_attr(pfz_writer *writer, pfz_encoding *encoding, const pfz_attr *attr)
{
    pfz_attr *padded = pfz_attr_clone(attr);
    if (padded && pfz_attr_resize(padded, writer->longest_attr))
        pfz_put_attr(encoding, padded);
    else
        writer->arena.failed = true;
    pfz_attr_free(padded);
}

static void keep_event_descs(pfz_writer *writer, size_t most_ids)
{
    pfz_buf *out = &writer->scratch;
    pfz_encoding encoding = {out, .order = writer->options.order};
    bool any_name = false;
    pfz_buf_truncate(out, 0);
    pfz_buf_put32(out, (uint32_t)writer->event_count, encoding.order);
    pfz_buf_put32(out, (uint32_t)writer->longest_attr, encoding.order);
    for (size_t i = 0; i < writer->event_count; i++) {
        const pfz_written_event *event = &writer->events[i];
        size_t id_count = PFZ_MIN(event->id_count, most_ids);
        char made_up[PFZ_MADE_UP_NAME_SIZE];
        pfz_make_event_name(event->attr, made_up);
        any_name |= event->name != NULL;
        put_padded_attr(writer, &encoding, event->attr);
        pfz_buf_put32(out, (uint32_t)id_count, encoding.order);
        pfz_put_counted_string(&encoding, event->name ? event->name : made_up);
        put_ids(out, event->ids, id_count, encoding.order);
    }
    if (any_name)
        pfz_writer_keep_section(writer, PFZ_FEATURE_EVENT_DESC, out->data, out->size);
}

static void put_file_header(const pfz_writer *writer, pfz_buf *out)
{
    pfz_byte_order order = writer->options.order;
    pfz_buf_put64(out, PFZ_DATA_MAGIC, order);
    pfz_buf_put64(out, PFZ_FILE_HEADER_SIZE, order);
    pfz_buf_put64(out, PFZ_MAX(writer->longest_attr, PFZ_ATTR_FIRST_SIZE) + PFZ_EXTENT_SIZE, order);
    put_extent(out, writer->attrs, order);
    put_extent(out, writer->data, order);
    put_extent(out, (pfz_extent){0}, order);
    for (unsigned first = 0; first < PFZ_FEATURE_LIMIT; first += 64) {
        uint64_t bits = 0;
        for (unsigned bit = 0; bit < 64; bit++)
            bits |= (uint64_t)writer->section_written[first + bit] << bit;
        pfz_buf_put64(out, bits, order);
    }
}

/* The ids go at `start`, and the attrs after them. */
static void place_attr_table(pfz_writer *writer, uint64_t start)
{
    writer->attrs =
        (pfz_extent){start, writer->event_count * (writer->longest_attr + PFZ_EXTENT_SIZE)};
    for (size_t i = 0; i < writer->event_count; i++)
        writer->attrs.offset += 8 * (uint64_t)writer->events[i].id_count;
}

static void put_attr_table(pfz_writer *writer)
{
    pfz_encoding encoding = {&writer->output.pending, .order = writer->options.order};
    pfz_extent ids = {pfz_output_offset(&writer->output), 0};
    for (size_t i = 0; i < writer->event_count; i++)
        put_ids(encoding.out, writer->events[i].ids, writer->events[i].id_count, encoding.order);
    for (size_t i = 0; i < writer->event_count; i++) {
        ids = (pfz_extent){ids.offset + ids.size, 8 * (uint64_t)writer->events[i].id_count};
        put_padded_attr(writer, &encoding, writer->events[i].attr);
        put_extent(encoding.out, ids, encoding.order);
    }
    writer->events_written = writer->event_count;
}

/* The first header has no size for the data, so a file that is never finished reads as killed. */
static void start_file(pfz_writer *writer)
{
    place_attr_table(writer, PFZ_FILE_HEADER_SIZE);
    writer->data.offset = writer->attrs.offset + writer->attrs.size;
    put_file_header(writer, &writer->output.pending);
    put_attr_table(writer);
}

static void put_feature_sections(pfz_writer *writer)
{
    pfz_buf *out = &writer->output.pending;
    pfz_extent place = {pfz_output_offset(&writer->output), 0};
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        writer->section_written[id] = writer->sections[id].data != NULL;
        place.offset += writer->section_written[id] ? PFZ_EXTENT_SIZE : 0;
    }
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        place = (pfz_extent){place.offset + place.size, writer->sections[id].size};
        if (writer->section_written[id])
            put_extent(out, place, writer->options.order);
    }
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        if (writer->section_written[id])
            pfz_buf_append(out, writer->sections[id].data, writer->sections[id].size);
    }
}

void pfz_writer_write_end(pfz_writer *writer, pfz_buf *head)
{
    if (writer->options.form == PFZ_FORM_PIPE)
        return;
    writer->data.size = pfz_output_offset(&writer->output) - writer->data.offset;
    keep_event_descs(writer, UINT32_MAX);
    /*
     * Readers find the word size of a big-endian bitmap by the host name's bit. And with no records
     * and no feature, a table of attrs at the end would pass for the records of a killed recording.
     */
    bool has_late_events = writer->events_written < writer->event_count;
    if (writer->options.order == PFZ_BIG_ENDIAN || (has_late_events && !writer->data.size))
        pfz_writer_keep_feature(writer, PFZ_FEATURE_HOSTNAME, &(pfz_features){0});
    put_feature_sections(writer);
    if (has_late_events) {
        place_attr_table(writer, pfz_output_offset(&writer->output));
        put_attr_table(writer);
    }
    put_file_header(writer, head);
}

static pfz_status put_tool_record(pfz_writer *writer, pfz_record record, pfz_error *error)
{
    return pfz_record_encode(&record, &(pfz_layout){0}, writer->options.order,
                             &writer->output.pending, error);
}

static void put_pipe_tracing_data(pfz_writer *writer, pfz_bytes data)
{
    size_t padding = (0 - data.size) % 8;
    pfz_tracing_data_record body = {(uint32_t)(data.size + padding)};
    put_tool_record(writer,
                    (pfz_record){PFZ_RECORD_HEADER_TRACING_DATA, .tracing_data = &body,
                                 .extra.size = 4, .payload = data},
                    NULL);
    pfz_buf_zeros(&writer->output.pending, padding);
}

static void put_pipe_feature(pfz_writer *writer, unsigned id)
{
    pfz_feature_record body = {id, writer->sections[id]};
    /* perf takes any byte after a short CPU_TOPOLOGY for the start of its next part. */
    size_t padding = id == PFZ_FEATURE_CPU_TOPOLOGY ? 0 : (0 - body.data.size) % 8;
    pfz_record record = {PFZ_RECORD_HEADER_FEATURE, .feature = &body, .extra.size = padding};
    if (id >= PIPE_FEATURE_END)
        pfz_writer_drop_feature(writer, id, "perf refuses it in the pipe form");
    else if (!body.data.size && id != PFZ_FEATURE_BRANCH_STACK && id != PFZ_FEATURE_STAT)
        return; /* it would read as the end of the list */
    else if (put_tool_record(writer, record, NULL) == PFZ_ERR_LIMIT)
        pfz_writer_drop_feature(writer, id, "it is too large for the pipe form");
}

/* In a pipe, each entry of the section is a record of its own. */
static void put_pipe_build_ids(pfz_writer *writer, pfz_bytes data)
{
    pfz_features values = {0};
    pfz_decoding decoding = {pfz_cursor_over(data.data, data.size, writer->options.order),
                             .arena = &writer->arena};
    pfz_feature_decode(PFZ_FEATURE_BUILD_ID, &decoding, &values);
    pfz_feature_encode(PFZ_FEATURE_BUILD_ID, &values, writer->options.order,
                       &writer->output.pending);
}

static bool take_unwritten(pfz_writer *writer, unsigned id)
{
    bool unwritten = writer->sections[id].data && !writer->section_written[id];
    writer->section_written[id] |= unwritten;
    return unwritten;
}

static void put_pipe_event(pfz_writer *writer, size_t index)
{
    const pfz_written_event *event = &writer->events[index];
    pfz_attr_record body = {event->attr, event->id_count, event->ids};
    if (put_tool_record(writer, (pfz_record){PFZ_RECORD_HEADER_ATTR, .header_attr = &body},
                        &writer->failure) == PFZ_ERR_LIMIT) {
        pfz_fail(&writer->failure, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                 "event %zu and its %zu ids do not fit in the 64 KiB that the pipe form has for "
                 "them; write the file form",
                 index, event->id_count);
    }
}

static void catch_up_pipe(pfz_writer *writer)
{
    if (!writer->started) {
        pfz_buf_put64(&writer->output.pending, PFZ_DATA_MAGIC, writer->options.order);
        pfz_buf_put64(&writer->output.pending, PFZ_PIPE_HEADER_SIZE, writer->options.order);
        /* One id is enough to find the event, and leaves room in the record for more events. */
        keep_event_descs(writer, 1);
    }
    while (writer->events_written < writer->event_count && pfz_writer_ok(writer))
        put_pipe_event(writer, writer->events_written++);
    bool any_feature = false;
    for (unsigned id = PFZ_FEATURE_HOSTNAME; id < PFZ_FEATURE_LIMIT; id++) {
        if (take_unwritten(writer, id)) {
            put_pipe_feature(writer, id);
            any_feature = true;
        }
    }
    if (any_feature && !writer->started) {
        pfz_feature_record end = {PIPE_FEATURE_END};
        put_tool_record(writer, (pfz_record){PFZ_RECORD_HEADER_FEATURE, .feature = &end}, NULL);
    }
    if (take_unwritten(writer, PFZ_FEATURE_TRACING_DATA))
        put_pipe_tracing_data(writer, writer->sections[PFZ_FEATURE_TRACING_DATA]);
    if (take_unwritten(writer, PFZ_FEATURE_BUILD_ID))
        put_pipe_build_ids(writer, writer->sections[PFZ_FEATURE_BUILD_ID]);
}

void pfz_writer_catch_up(pfz_writer *writer)
{
    if (writer->options.form == PFZ_FORM_PIPE)
        catch_up_pipe(writer);
    else if (!writer->started)
        start_file(writer);
    writer->started = true;
    writer->has_news = false;
}
