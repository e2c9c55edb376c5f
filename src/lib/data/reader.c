/* The iterator: matches each record to its event, decodes it, and puts it in order. */
#include "lib/data/reader.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    TURN_SIZE = 64 << 10
};

static const pfz_layout no_layout;

static void name_part(const pfz_reader *reader, pfz_error *error)
{
    if (reader->part->number)
        pfz_error_prefix(error, "data.%" PRIu32, reader->part->number - 1);
}

void pfz_reader_warn(pfz_reader *reader, pfz_status status, uint64_t offset, const char *format,
                     ...)
{
    /* After a failure, what looks like damage may only be its effect. */
    if (!pfz_reader_ok(reader) || reader->arena.failed)
        return;
    if (reader->info.warnings++ >= PFZ_WARNING_LIMIT || !reader->options.on_warning)
        return;
    pfz_error warning;
    char message[sizeof warning.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    pfz_fail(&warning, status, offset, "%s", message);
    name_part(reader, &warning);
    reader->options.on_warning(reader->options.context, &warning);
}

bool pfz_reader_check_memory(pfz_reader *reader)
{
    if (reader->arena.failed && pfz_reader_ok(reader))
        pfz_fail_no_memory(&reader->failure);
    return pfz_reader_ok(reader);
}

/* In time order the part that lags most goes next, so that few records have to wait. */
static bool choose_part(pfz_reader *reader)
{
    pfz_part *chosen = NULL;
    for (size_t i = 0; i < reader->part_count; i++) {
        pfz_part *part = &reader->parts[i];
        if (!part->ended &&
            (!chosen || (reader->options.time_order && part->latest_time < chosen->latest_time)))
            chosen = part;
    }
    if (!chosen)
        return false;
    reader->part = chosen;
    reader->turn_end = reader->info.bytes_read + TURN_SIZE;
    return !chosen->unopened || pfz_part_open(chosen);
}

static bool next_frame(pfz_reader *reader, pfz_framed *frame)
{
    while (pfz_reader_ok(reader)) {
        if ((reader->part->ended || reader->info.bytes_read >= reader->turn_end) &&
            !choose_part(reader))
            return false;
        if (pfz_part_next(reader->part, frame))
            return true;
        pfz_part_close(reader->part);
    }
    name_part(reader, &reader->failure);
    return false;
}

/* False for a sample of no known event. */
static bool match_event(pfz_reader *reader, pfz_framed *frame)
{
    const pfz_events *events = &reader->events;
    pfz_byte_order order = reader->info.order;
    const uint8_t *bytes = frame->bytes.data;
    uint32_t type = pfz_load32(bytes, order);
    frame->layout = &no_layout;
    if (!pfz_is_kernel_record(type))
        return true;
    const pfz_event_entry *entry =
        events->count == 1 ? events->entries[0] : pfz_events_match(events, bytes, order);
    if (type == PFZ_RECORD_SAMPLE && pfz_events_are_ambiguous(events) &&
        !reader->warned_of_layouts) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, frame->offset,
                        "the events differ in their sample layout, but no ids tell their samples "
                        "apart; these are read as the first event's");
        reader->warned_of_layouts = true;
    }
    frame->event = entry ? &entry->event : NULL;
    if (events->count)
        frame->layout = entry ? &entry->layout : &events->entries[0]->layout;
    return entry || type != PFZ_RECORD_SAMPLE;
}

static inline const pfz_record *decode_frame(const pfz_reader *reader, pfz_decoder *decoder,
                                             const pfz_framed *frame, pfz_error *error)
{
    pfz_record *record = pfz_record_decode(decoder, frame->layout, frame->bytes.data,
                                           frame->bytes.size, reader->info.order, error);
    if (record) {
        record->event = frame->event;
        record->compressed = frame->compressed;
        record->part = frame->part;
        record->offset = frame->offset;
    }
    return record;
}

const pfz_record *pfz_reader_decode_again(const pfz_reader *reader, pfz_decoder *decoder,
                                          const pfz_record *sample, pfz_error *error)
{
    const pfz_framed frame = {.bytes = sample->bytes,
                              .layout = &reader->events.entries[sample->event->index]->layout,
                              .event = sample->event,
                              .compressed = sample->compressed,
                              .part = sample->part,
                              .offset = sample->offset};
    decoder->some_event_counts_branches = reader->decoder.some_event_counts_branches;
    return decode_frame(reader, decoder, &frame, error);
}

/* The next record in file order that decodes. */
static const pfz_record *read_record(pfz_reader *reader, pfz_framed *frame)
{
    while (next_frame(reader, frame)) {
        pfz_error problem;
        const pfz_record *record = NULL;
        if (match_event(reader, frame))
            record = decode_frame(reader, &reader->decoder, frame, &problem);
        else
            pfz_fail(&problem, PFZ_ERR_INVALID, 0, "a sample belongs to no known event");
        if (record && pfz_is_metadata(record->type))
            pfz_reader_absorb(reader, record);
        if (record)
            return pfz_reader_ok(reader) ? record : NULL;
        if (problem.status == PFZ_ERR_NO_MEMORY) {
            reader->failure = problem;
            return NULL;
        }
        pfz_reader_warn(reader, problem.status, frame->offset, "%s; skipped", problem.message);
        reader->info.skipped_records++;
    }
    return NULL;
}

/* 0 for a record that need not wait. */
static uint64_t sort_time(const pfz_reader *reader, const pfz_record *record)
{
    uint64_t time = record->sample->time;
    return reader->options.time_order && time != UINT64_MAX ? time : 0;
}

static void hold_back(pfz_reader *reader, const pfz_framed *frame, uint64_t time)
{
    reader->part->latest_time = time;
    reader->newest_time = PFZ_MAX(reader->newest_time, time);
    if (!pfz_sorter_push(&reader->sorter, frame, time))
        pfz_fail_no_memory(&reader->failure);
}

bool pfz_reader_read_ahead(pfz_reader *reader)
{
    for (bool more = true; more && pfz_reader_ok(reader);) {
        pfz_framed frame;
        const pfz_record *record = read_record(reader, &frame);
        if (!record)
            break;
        hold_back(reader, &frame, sort_time(reader, record));
        more = pfz_is_metadata(record->type) && reader->sorter.memory < reader->options.sort_memory;
    }
    return pfz_reader_ok(reader);
}

static bool has_record_ready(const pfz_reader *reader)
{
    const pfz_sorter *sorter = &reader->sorter;
    return sorter->count && (reader->ended || sorter->heap[0].time <= reader->release_time ||
                             sorter->memory > reader->options.sort_memory);
}

static const pfz_record *release_record(pfz_reader *reader)
{
    uint64_t time = reader->sorter.heap[0].time;
    reader->info.late_records += time < reader->returned_time;
    reader->returned_time = PFZ_MAX(reader->returned_time, time);
    return decode_frame(reader, &reader->decoder, pfz_sorter_pop(&reader->sorter),
                        &reader->failure);
}

/* A round may overlap the next in time, but not the one after that. Parts share no rounds. */
static void end_round(pfz_reader *reader)
{
    if (reader->part_count == 1) {
        reader->release_time = reader->round_time;
        reader->round_time = reader->newest_time;
    }
}

/* A failure to read comes after the records that were read before it. */
static const pfz_record *next_record(pfz_reader *reader)
{
    while (reader->failure.status != PFZ_ERR_NO_MEMORY) {
        if (has_record_ready(reader))
            return release_record(reader);
        if (reader->ended)
            break;
        pfz_framed frame;
        const pfz_record *record = read_record(reader, &frame);
        uint64_t time = record ? sort_time(reader, record) : 0;
        if (!record) {
            reader->ended = true;
        } else if (time) {
            hold_back(reader, &frame, time);
        } else {
            if (record->type == PFZ_RECORD_FINISHED_ROUND)
                end_round(reader);
            return record;
        }
    }
    return NULL;
}

const pfz_record *pfz_reader_next(pfz_reader *reader, pfz_error *error)
{
    const pfz_record *record = next_record(reader);
    if (!record && error)
        *error = reader->failure;
    return record;
}
