/* The places that an event's name can come from. */
#include "lib/attr/attr.h"
#include "lib/base/text.h"
#include "lib/data/events.h"
#include "lib/data/reader.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_NAME = 4096, /* as callers print it for every sample */
    LONGEST_TRACEPOINT_NAME = 255,
    SHORTEST_DESC = PFZ_ATTR_FIRST_SIZE + 4 + 4,
};

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

void pfz_make_event_name(const pfz_attr *attr, char name[static PFZ_MADE_UP_NAME_SIZE])
{
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_TYPE);
    uint64_t config = pfz_attr_get(attr, PFZ_ATTR_CONFIG);
    if (type == PFZ_TYPE_HARDWARE && (uint32_t)config < PFZ_COUNT(hardware_names))
        snprintf(name, PFZ_MADE_UP_NAME_SIZE, "%s", hardware_names[(uint32_t)config]);
    else if (type == PFZ_TYPE_SOFTWARE && config < PFZ_COUNT(software_names))
        snprintf(name, PFZ_MADE_UP_NAME_SIZE, "%s", software_names[config]);
    else
        snprintf(name, PFZ_MADE_UP_NAME_SIZE, "type-%" PRIu32 "/config=0x%" PRIx64 "/",
                 (uint32_t)type, config);
}

void pfz_events_rename(pfz_events *events, pfz_event_entry *entry, pfz_name_source source,
                       const char *name, size_t size)
{
    if (!entry || !size || source < entry->name_source)
        return;
    const char *copy = pfz_arena_copy(events->arena, name, PFZ_MIN(size, LONGEST_NAME));
    entry->event.name = copy ? copy : entry->event.name;
    entry->name_source = source;
}

static void find_tracepoint(pfz_events *events, pfz_event_entry *entry)
{
    pfz_event *event = &entry->event;
    if (pfz_attr_get(event->attr, PFZ_ATTR_TYPE) != PFZ_TYPE_TRACEPOINT)
        return;
    event->tracepoint =
        pfz_id_map_get(&events->tracepoints, pfz_attr_get(event->attr, PFZ_ATTR_CONFIG));
    if (!event->tracepoint)
        return;
    char name[LONGEST_TRACEPOINT_NAME + 1];
    snprintf(name, sizeof name, "%.127s:%.127s", event->tracepoint->system,
             event->tracepoint->name);
    pfz_events_rename(events, entry, PFZ_NAME_OF_TRACEPOINT, name, strlen(name));
}

/* A description belongs to the event at its own index, unless their ids disagree. */
static void apply_desc(pfz_events *events, size_t index)
{
    const pfz_event_desc *desc = &events->descs[index];
    pfz_event_entry *entry = index < events->count ? events->entries[index] : NULL;
    if (desc->id_count && (!entry || (entry->event.id_count && entry->ids[0] != desc->ids[0])))
        entry = pfz_id_map_get(&events->by_id, desc->ids[0]);
    /* An id stays with its first event, or a copy of the recording would hand it to this one. */
    size_t offered = entry && entry->event.id_count == 0 ? desc->id_count : 0;
    for (size_t i = 0; i < offered; i++) {
        if (!pfz_id_map_get(&events->by_id, desc->ids[i]))
            pfz_events_add_ids(events, entry, &desc->ids[i], 1);
    }
    pfz_events_rename(events, entry, PFZ_NAME_RECORDED, desc->name, strlen(desc->name));
}

void pfz_events_describe(pfz_events *events, pfz_event_entry *entry)
{
    char name[PFZ_MADE_UP_NAME_SIZE];
    pfz_make_event_name(entry->event.attr, name);
    pfz_events_rename(events, entry, PFZ_NAME_MADE_UP, name, strlen(name));
    find_tracepoint(events, entry);
    if (entry->event.index < events->desc_count)
        apply_desc(events, entry->event.index);
}

bool pfz_events_read_descs(pfz_events *events, pfz_decoding *decoding)
{
    pfz_cursor *cursor = &decoding->cursor;
    uint32_t count = pfz_take32(cursor);
    uint32_t attr_size = pfz_take32(cursor);
    if (count > cursor->left / SHORTEST_DESC)
        return false;
    pfz_event_desc *descs = pfz_arena_alloc(events->arena, count, sizeof *descs);
    for (size_t i = 0; descs && i < count; i++) {
        pfz_take(cursor, attr_size);
        descs[i].id_count = pfz_take32(cursor);
        descs[i].name = pfz_take_counted_string(decoding);
        descs[i].ids = pfz_take_words(decoding, descs[i].id_count);
    }
    if (!descs || cursor->overrun)
        return false;
    events->descs = descs;
    events->desc_count = count;
    for (size_t i = 0; i < count; i++)
        apply_desc(events, i);
    return true;
}

bool pfz_events_read_tracing(pfz_events *events, pfz_bytes data)
{
    bool whole = pfz_tracing_parse(data, events->arena, &events->tracepoints);
    for (size_t i = 0; i < events->count; i++)
        find_tracepoint(events, events->entries[i]);
    return whole;
}

/* simpleperf lists "name,type,config" for each event, one a line. */
static void read_event_types(pfz_events *events, const char *text)
{
    pfz_lines lines = {pfz_span_of(text)};
    for (pfz_span line; lines.number < events->count && pfz_lines_next(&lines, &line);) {
        pfz_event_entry *entry = events->entries[lines.number - 1];
        pfz_span name, type;
        uint64_t pmu, config;
        pfz_span_cut(&line, ',', &name);
        pfz_span_cut(&line, ',', &type);
        const pfz_attr *attr = entry->event.attr;
        /* For a PMU with a type of its own, simpleperf adds options to the config. */
        bool is_it =
            (pfz_parse_uint(line, &config) && config == pfz_attr_get(attr, PFZ_ATTR_CONFIG)) ||
            (pfz_parse_uint(type, &pmu) && pmu > PFZ_TYPE_BREAKPOINT &&
             pmu == pfz_attr_get(attr, PFZ_ATTR_TYPE));
        if (is_it && entry->name_source != PFZ_NAME_RECORDED)
            pfz_events_rename(events, entry, PFZ_NAME_RECORDED, name.data, name.size);
    }
}

void pfz_events_read_meta_info(pfz_events *events, const pfz_features *features)
{
    for (size_t i = 0; i < features->meta_info_count; i++) {
        if (strcmp(features->meta_info[i].key, "event_type_info") == 0)
            read_event_types(events, features->meta_info[i].value);
    }
}
