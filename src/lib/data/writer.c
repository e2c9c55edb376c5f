/* The writer's interface: it collects events and features, and passes records on. */
#include "lib/data/writer.h"

#include "lib/attr/attr.h"
#include "lib/data/features.h"
#include "lib/data/options.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* The file form pads every attr to the longest. */
    LARGEST_ATTR_TABLE = 64 << 20,
    SPLIT_PIECE_SIZE = 65520,
};

static pfz_writer *new_writer(const pfz_writer_options *options, pfz_error *error)
{
    pfz_writer_options copy = {0};
    if (!pfz_copy_options(&copy, sizeof copy, options, error))
        return NULL;
    if ((unsigned)copy.form > PFZ_FORM_PIPE || (unsigned)copy.order > PFZ_BIG_ENDIAN) {
        pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                 "a writer needs the file or the pipe form, and one of the two byte orders");
        return NULL;
    }
    pfz_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        pfz_fail_no_memory(error);
        return NULL;
    }
    writer->options = copy;
    writer->output.fd = -1;
    writer->has_news = true;
    return writer;
}

static pfz_writer *unless_failed(pfz_writer *writer, pfz_status status)
{
    if (status == PFZ_OK)
        return writer;
    pfz_writer_close(writer);
    return NULL;
}

pfz_writer *pfz_writer_open(const char *path, const pfz_writer_options *options, pfz_error *error)
{
    pfz_writer *writer = new_writer(options, error);
    if (!writer)
        return NULL;
    bool seeks = writer->options.form == PFZ_FORM_FILE;
    return unless_failed(writer, pfz_output_open(&writer->output, path, seeks, error));
}

pfz_writer *pfz_writer_open_fd(int fd, const pfz_writer_options *options, pfz_error *error)
{
    pfz_writer *writer = new_writer(options, error);
    if (!writer)
        return NULL;
    bool seeks = writer->options.form == PFZ_FORM_FILE;
    return unless_failed(writer, pfz_output_use_fd(&writer->output, fd, seeks, error));
}

pfz_writer *pfz_writer_open_memory(const pfz_writer_options *options, pfz_error *error)
{
    return new_writer(options, error);
}

void pfz_writer_close(pfz_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->event_count; i++)
        pfz_attr_free(writer->events[i].attr);
    free(writer->events);
    pfz_output_close(&writer->output);
    pfz_arena_free(&writer->arena);
    pfz_buf_free(&writer->scratch);
    free(writer);
}

pfz_status pfz_writer_status(pfz_writer *writer, pfz_error *error)
{
    if (pfz_writer_ok(writer) &&
        (writer->arena.failed || writer->scratch.failed || writer->output.pending.failed))
        pfz_fail_no_memory(&writer->failure);
    if (pfz_writer_ok(writer) && writer->finished)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "the writer is finished");
    if (!pfz_writer_ok(writer) && error)
        *error = writer->failure;
    return writer->failure.status;
}

void pfz_writer_warn(pfz_writer *writer, const char *message)
{
    pfz_error warning;
    pfz_fail(&warning, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, "%s", message);
    if (writer->options.on_warning)
        writer->options.on_warning(writer->options.context, &warning);
}

void pfz_writer_drop_feature(pfz_writer *writer, unsigned id, const char *reason)
{
    char message[160];
    const char *name = pfz_feature_name(id);
    snprintf(message, sizeof message, "left out feature %u (%s): %s", id, name ? name : "unknown",
             reason);
    pfz_writer_warn(writer, message);
}

static bool make_room_for_event(pfz_writer *writer)
{
    if (writer->event_count < writer->event_capacity)
        return true;
    size_t capacity = 2 * writer->event_count + 4;
    pfz_written_event *events = realloc(writer->events, capacity * sizeof *events);
    if (events) {
        writer->events = events;
        writer->event_capacity = capacity;
    }
    return events;
}

pfz_status pfz_writer_add_event(pfz_writer *writer, const pfz_attr *attr, const char *name,
                                const uint64_t *ids, size_t id_count, pfz_error *error)
{
    pfz_status status = pfz_writer_status(writer, error);
    if (status != PFZ_OK)
        return status;
    /* Whole words keep the ids after it aligned. */
    size_t length = (PFZ_MAX(pfz_attr_length(attr), PFZ_ATTR_FIRST_SIZE) + 7) / 8 * 8;
    size_t longest = PFZ_MAX(writer->longest_attr, length);
    if (writer->event_count >= LARGEST_ATTR_TABLE / longest) {
        return pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET, "the attrs take more than %d MiB",
                        LARGEST_ATTR_TABLE >> 20);
    }
    uint64_t *kept_ids = pfz_arena_alloc(&writer->arena, id_count, sizeof *ids);
    pfz_written_event event = {
        .attr = pfz_attr_clone(attr),
        .name = name ? pfz_arena_copy(&writer->arena, name, strlen(name)) : NULL,
        .ids = kept_ids && id_count ? memcpy(kept_ids, ids, id_count * sizeof *ids) : NULL,
        .id_count = id_count,
    };
    if (event.attr && pfz_attr_resize(event.attr, length) && make_room_for_event(writer)) {
        writer->events[writer->event_count++] = event;
        writer->longest_attr = longest;
        writer->has_news = true;
    } else {
        pfz_attr_free(event.attr);
        writer->arena.failed = true;
    }
    return pfz_writer_status(writer, error);
}

void pfz_writer_keep_section(pfz_writer *writer, unsigned id, const void *bytes, size_t size)
{
    if (writer->sections[id].data)
        return;
    writer->sections[id] = (pfz_bytes){(void *)pfz_arena_copy(&writer->arena, bytes, size), size};
    writer->has_news = true;
}

void pfz_writer_keep_feature(pfz_writer *writer, unsigned id, const pfz_features *values)
{
    pfz_buf_truncate(&writer->scratch, 0);
    pfz_feature_encode(id, values, writer->options.order, &writer->scratch);
    pfz_writer_keep_section(writer, id, writer->scratch.data, writer->scratch.size);
}

pfz_status pfz_writer_add_section(pfz_writer *writer, unsigned id, const void *bytes, size_t size,
                                  pfz_error *error)
{
    if (id == 0 || id >= PFZ_FEATURE_LIMIT)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "there is no feature %u", id);
    pfz_writer_keep_section(writer, id, bytes, size);
    return pfz_writer_status(writer, error);
}

pfz_status pfz_writer_add_feature(pfz_writer *writer, unsigned id, const pfz_features *values,
                                  pfz_error *error)
{
    if (!pfz_feature_schema(id) || !values)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "feature %u has no typed values", id);
    /* Nothing tells whether the caller's struct has the members that were added for these. */
    if (id > PFZ_FEATURE_PMU_CAPS && id < PFZ_FEATURE_SIMPLEPERF_FILE)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "add feature %u as a section", id);
    pfz_writer_keep_feature(writer, id, values);
    return pfz_writer_status(writer, error);
}

/* Other readers take no size from `misc`, so the record that ends `out` goes in pieces. */
static void split_record(pfz_writer *writer, size_t start)
{
    pfz_buf *out = &writer->output.pending;
    pfz_buf *whole = &writer->scratch;
    pfz_buf_truncate(whole, 0);
    pfz_buf_append(whole, out->data + start, out->size - start);
    pfz_buf_truncate(out, start);
    for (size_t at = 0; at < whole->size; at += SPLIT_PIECE_SIZE) {
        pfz_blob_record piece = {
            {(const uint8_t *)whole->data + at, PFZ_MIN(whole->size - at, SPLIT_PIECE_SIZE)}};
        pfz_record_encode(&(pfz_record){PFZ_RECORD_SIMPLEPERF_SPLIT, .blob = &piece},
                          &(pfz_layout){0}, writer->options.order, out, NULL);
    }
    pfz_record_encode(&(pfz_record){PFZ_RECORD_SIMPLEPERF_SPLIT_END}, &(pfz_layout){0},
                      writer->options.order, out, NULL);
}

static pfz_status put_record(pfz_writer *writer, const pfz_record *record, pfz_error *error)
{
    pfz_buf *out = &writer->output.pending;
    if (record->bytes.size && record->order == writer->options.order) {
        pfz_buf_append(out, record->bytes.data, record->bytes.size);
        pfz_buf_append(out, record->payload.data, record->payload.size);
        return PFZ_OK;
    }
    if (record->bytes.size && !writer->warned_of_raw_records && !pfz_is_padding(record->extra)) {
        pfz_writer_warn(writer, "some records have unknown fields, which keep their byte order");
        writer->warned_of_raw_records = true;
    }
    pfz_layout layout = pfz_layout_of(record->attr);
    return pfz_record_encode(record, &layout, writer->options.order, out, error);
}

pfz_status pfz_writer_add_record(pfz_writer *writer, const pfz_record *record, pfz_error *error)
{
    if (record->type == PFZ_RECORD_SAMPLE && !record->attr)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "a sample needs its attr");
    if (writer->has_news && pfz_writer_status(writer, NULL) == PFZ_OK)
        pfz_writer_catch_up(writer);
    pfz_status status = pfz_writer_status(writer, error);
    size_t start = writer->output.pending.size;
    if (status != PFZ_OK || (status = put_record(writer, record, error)) != PFZ_OK)
        return status;
    if (pfz_is_simpleperf_record(record->type) &&
        writer->output.pending.size - start > PFZ_RECORD_MAX_SIZE)
        split_record(writer, start);
    pfz_output_drain(&writer->output, &writer->failure);
    return pfz_writer_status(writer, error);
}

pfz_status pfz_writer_finish(pfz_writer *writer, pfz_error *error)
{
    pfz_buf head = {0};
    if (pfz_writer_status(writer, NULL) == PFZ_OK)
        pfz_writer_catch_up(writer);
    if (pfz_writer_status(writer, NULL) == PFZ_OK)
        pfz_writer_write_end(writer, &head);
    if (pfz_writer_status(writer, NULL) == PFZ_OK)
        pfz_output_finish(&writer->output, &head, &writer->failure);
    pfz_buf_free(&head);
    pfz_status status = pfz_writer_status(writer, error);
    writer->finished = true;
    return status;
}

pfz_bytes pfz_writer_bytes(const pfz_writer *writer)
{
    return (pfz_bytes){(const uint8_t *)writer->output.pending.data, writer->output.pending.size};
}
