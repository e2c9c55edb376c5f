/* A recording's events: their ids, their names, and which of them a record belongs to. */
#ifndef PFZ_DATA_EVENTS_H
#define PFZ_DATA_EVENTS_H

#include "lib/data/id_map.h"
#include "lib/record/record.h"
#include "perfuzz/data.h"

/* A name replaces one from a worse source. */
typedef enum pfz_name_source {
    PFZ_NAME_MADE_UP,
    PFZ_NAME_OF_TRACEPOINT,
    PFZ_NAME_RECORDED,
} pfz_name_source;

typedef struct pfz_event_entry {
    pfz_event event;
    pfz_layout layout;
    pfz_name_source name_source;
    uint64_t *ids;
    size_t id_capacity;
} pfz_event_entry;

/* An entry of the EVENT_DESC feature. */
typedef struct pfz_event_desc {
    const char *name;
    size_t id_count;
    const uint64_t *ids;
} pfz_event_desc;

/* Start from {0} and an arena. When memory runs out, each function marks the arena as failed. */
typedef struct pfz_events {
    pfz_arena *arena;
    pfz_event_entry **entries;
    size_t count, capacity;
    pfz_id_map by_id;
    pfz_id_map by_tracepoint_id;
    pfz_id_map tracepoints; /* of pfz_tracepoint */
    const pfz_event_desc *descs;
    size_t desc_count;
    /* Bit N: some event has its id in word N of its samples, or of its trailers. */
    unsigned sample_id_words, trailer_id_words;
    /* Some event's samples are unlike the first's; and then neither of the two has an id. */
    bool layouts_differ, layouts_differ_without_id;
    bool sample_user_regs; /* some event does, and so may be unwound */
} pfz_events;

/* Whether a sample may be taken for the first event's although it has another layout. */
static inline bool pfz_events_are_ambiguous(const pfz_events *events)
{
    return events->by_id.count ? events->layouts_differ_without_id : events->layouts_differ;
}

void pfz_events_add(pfz_events *events, const pfz_attr *attr, const uint64_t *ids, size_t id_count);
void pfz_events_add_ids(pfz_events *events, pfz_event_entry *entry, const uint64_t *ids,
                        size_t count);
void pfz_events_free(pfz_events *events);

/* The event of a kernel's record. NULL when there are none, or none has the record's id. */
const pfz_event_entry *pfz_events_match(const pfz_events *events, const uint8_t *record,
                                        pfz_byte_order order);

/* These two are false when the section is malformed. It must outlive the events. */
bool pfz_events_read_descs(pfz_events *events, pfz_decoding *decoding);
bool pfz_events_read_tracing(pfz_events *events, pfz_bytes data);
void pfz_events_read_meta_info(pfz_events *events, const pfz_features *features);

/* Gives a new event the best name that is known so far. */
void pfz_events_describe(pfz_events *events, pfz_event_entry *entry);
/* Copies the name. Accepts a NULL entry. */
void pfz_events_rename(pfz_events *events, pfz_event_entry *entry, pfz_name_source source,
                       const char *name, size_t size);
enum {
    PFZ_MADE_UP_NAME_SIZE = 48
};

/* As perf names the generic events. */
void pfz_make_event_name(const pfz_attr *attr, char name[static PFZ_MADE_UP_NAME_SIZE]);

#endif
