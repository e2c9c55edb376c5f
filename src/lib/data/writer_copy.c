/* From a reader to a writer, whatever their forms and byte orders. */
#include "lib/data/features.h"
#include "lib/data/reader.h"
#include "lib/data/writer.h"

/* These describe how the input was laid out, or are made anew from the events. */
static bool is_obsolete(unsigned id)
{
    return id == 0 || id == PFZ_FEATURE_EVENT_DESC || id == PFZ_FEATURE_AUXTRACE ||
           id == PFZ_FEATURE_DIR_FORMAT || id == PFZ_FEATURE_COMPRESSED;
}

static void copy_section(pfz_writer *writer, const pfz_reader *reader, const pfz_section *section)
{
    unsigned id = section->id;
    /* The tracing data states its own order, which the samples' raw data keeps too. */
    bool same_order = section->order == writer->options.order || id == PFZ_FEATURE_TRACING_DATA;
    if (is_obsolete(id))
        return;
    if (section->damaged)
        pfz_writer_drop_feature(writer, id, "it is damaged");
    else if (id == PFZ_FEATURE_BUILD_ID)
        return; /* it may still grow */
    else if (!section->bytes.size || same_order)
        pfz_writer_keep_section(writer, id, section->bytes.data, section->bytes.size);
    else if (pfz_feature_schema(id) &&
             (id != PFZ_FEATURE_BPF_PROG_INFO || !reader->features.bpf_program_count))
        pfz_writer_keep_feature(writer, id, &reader->features);
    else
        pfz_writer_drop_feature(writer, id, "its byte order cannot be changed");
}

static void copy_sections(pfz_writer *writer, const pfz_reader *reader)
{
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        if (reader->sections[id] && !writer->section_copied[id])
            copy_section(writer, reader, reader->sections[id]);
        writer->section_copied[id] = reader->sections[id] != NULL;
    }
    writer->sections_copied = reader->section_count;
}

/* A pipe gets each entry as soon as it is known, and a file gets them all at the end. */
static void copy_build_ids(pfz_writer *writer, const pfz_reader *reader, bool at_end)
{
    const pfz_features *values = &reader->features;
    const pfz_section *section = reader->sections[PFZ_FEATURE_BUILD_ID];
    if (!section || writer->sections[PFZ_FEATURE_BUILD_ID].data)
        return;
    if (writer->options.form == PFZ_FORM_FILE) {
        if (at_end && (values->build_id_count || !section->damaged))
            pfz_writer_keep_feature(writer, PFZ_FEATURE_BUILD_ID, values);
        return;
    }
    while (writer->build_ids_copied < values->build_id_count) {
        const pfz_build_id *entry = &values->build_ids[writer->build_ids_copied++];
        pfz_record record = {PFZ_RECORD_HEADER_BUILD_ID, entry->misc, .build_id = entry};
        if (pfz_writer_add_record(writer, &record, NULL) != PFZ_OK && pfz_writer_ok(writer))
            pfz_writer_warn(writer, "left out a build id that does not fit in a record");
    }
}

static const char *recorded_name(const pfz_event_entry *entry)
{
    return entry->name_source == PFZ_NAME_MADE_UP ? NULL : entry->event.name;
}

/* Records may have renamed the events since they were copied. The file form can still follow. */
static void copy_final_names(pfz_writer *writer, const pfz_events *events)
{
    for (size_t i = 0; writer->event_count == events->count && i < events->count; i++) {
        const char *name = recorded_name(events->entries[i]);
        if (name)
            writer->events[i].name = pfz_arena_copy(&writer->arena, name, strlen(name));
    }
}

static bool only_carries_metadata(uint32_t type)
{
    return type == PFZ_RECORD_HEADER_ATTR || type == PFZ_RECORD_HEADER_FEATURE ||
           type == PFZ_RECORD_HEADER_BUILD_ID || type == PFZ_RECORD_HEADER_TRACING_DATA ||
           type == PFZ_RECORD_SIMPLEPERF_TRACING_DATA;
}

pfz_status pfz_writer_copy(pfz_writer *writer, const pfz_reader *reader, const pfz_record *record,
                           pfz_error *error)
{
    const pfz_events *events = &reader->events;
    for (; writer->events_copied < events->count; writer->events_copied++) {
        const pfz_event_entry *entry = events->entries[writer->events_copied];
        pfz_status status = pfz_writer_add_event(writer, entry->event.attr, recorded_name(entry),
                                                 entry->event.ids, entry->event.id_count, error);
        if (status != PFZ_OK)
            return status;
    }
    if (writer->sections_copied != reader->section_count)
        copy_sections(writer, reader);
    copy_build_ids(writer, reader, !record);
    if (!record)
        copy_final_names(writer, events);
    if (!record || only_carries_metadata(record->type))
        return pfz_writer_status(writer, error);
    return pfz_writer_add_record(writer, record, error);
}
