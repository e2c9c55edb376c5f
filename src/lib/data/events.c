#include "lib/data/events.h"

void pfz_events_add_ids(pfz_events *events, pfz_event_entry *entry, const uint64_t *ids,
                        size_t count)
{
    pfz_event *event = &entry->event;
    if (count > entry->id_capacity - event->id_count) {
        size_t capacity = 2 * event->id_count + count;
        uint64_t *bigger =
            pfz_arena_grow(events->arena, entry->ids, event->id_count, capacity, sizeof *ids);
        if (!bigger)
            return;
        event->ids = entry->ids = bigger;
        entry->id_capacity = capacity;
    }
    for (size_t i = 0; i < count; i++) {
        entry->ids[event->id_count++] = ids[i];
        if (!pfz_id_map_add(&events->by_id, ids[i], entry))
            events->arena->failed = true;
    }
}

static bool lay_out_samples_alike(const pfz_layout *a, const pfz_layout *b)
{
    const uint64_t branch_parts = PFZ_SAMPLE_BRANCH_HW_INDEX | PFZ_SAMPLE_BRANCH_COUNTERS;
    uint64_t differing =
        (a->read_format != b->read_format ? PFZ_SAMPLE_READ : 0) |
        ((a->branch_sample_type ^ b->branch_sample_type) & branch_parts ? PFZ_SAMPLE_BRANCH_STACK
                                                                        : 0) |
        (a->regs_user != b->regs_user ? PFZ_SAMPLE_REGS_USER : 0) |
        (a->regs_intr != b->regs_intr ? PFZ_SAMPLE_REGS_INTR : 0);
    return a->sample_fields == b->sample_fields && !(a->sample_fields & differing);
}

void pfz_events_add(pfz_events *events, const pfz_attr *attr, const uint64_t *ids, size_t id_count)
{
    pfz_arena *arena = events->arena;
    if (events->count == events->capacity) {
        size_t capacity = 2 * events->count + 2;
        void *bigger =
            pfz_arena_grow(arena, events->entries, events->count, capacity, sizeof(void *));
        if (!bigger)
            return;
        events->entries = bigger;
        events->capacity = capacity;
    }
    pfz_event_entry *entry = pfz_arena_alloc(arena, 1, sizeof *entry);
    if (!entry || !(attr = pfz_arena_copy_attr(arena, attr)))
        return;
    *entry = (pfz_event_entry){{events->count, "", attr}, pfz_layout_of(attr)};
    if (!pfz_attr_get(attr, PFZ_ATTR_FREQ))
        entry->layout.period = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_PERIOD);
    events->entries[events->count++] = entry;
    const pfz_layout *first = &events->entries[0]->layout;
    if (!lay_out_samples_alike(first, &entry->layout)) {
        events->layouts_differ = true;
        events->layouts_differ_without_id |=
            !first->sample_id_word && !entry->layout.sample_id_word;
    }
    events->sample_user_regs |= (entry->layout.sample_fields & PFZ_SAMPLE_REGS_USER) != 0;
    events->sample_id_words |= 1u << entry->layout.sample_id_word;
    events->trailer_id_words |= 1u << entry->layout.trailer_id_word;
    pfz_events_add_ids(events, entry, ids, id_count);
    if (pfz_attr_get(attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT &&
        !pfz_id_map_add(&events->by_tracepoint_id, pfz_attr_get(attr, PFZ_ATTR_CONFIG), entry))
        arena->failed = true;
    pfz_events_describe(events, entry);
}

void pfz_events_free(pfz_events *events)
{
    pfz_id_map_free(&events->by_id);
    pfz_id_map_free(&events->by_tracepoint_id);
    pfz_id_map_free(&events->tracepoints);
}

static unsigned id_word_of(const pfz_event_entry *entry, bool is_sample)
{
    return is_sample ? entry->layout.sample_id_word : entry->layout.trailer_id_word;
}

/* The event whose trailer starts where the fields of an oversized record end. */
static const pfz_event_entry *match_after_body(const pfz_events *events, const uint8_t *record,
                                               pfz_record_header header, pfz_byte_order order)
{
    size_t end = 24; /* of a BPF_EVENT, and of the least of the other two */
    if (header.size <= end)
        return NULL;
    if (header.type == PFZ_RECORD_KSYMBOL)
        end += strnlen((const char *)record + end, header.size - end) + 1;
    else if (header.type == PFZ_RECORD_TEXT_POKE)
        end = 20U + pfz_load16(record + 16, order) + pfz_load16(record + 18, order);
    end = (end + 7) / 8 * 8;
    for (size_t word = end < header.size ? PFZ_MIN((header.size - end) / 8, 6) : 0; word--;) {
        const pfz_event_entry *entry =
            pfz_id_map_get(&events->by_id, pfz_load64(record + end + 8 * word, order));
        if (entry && entry->layout.trailer_id_word &&
            word + entry->layout.trailer_id_word == entry->layout.trailer_step_count)
            return entry;
    }
    return NULL;
}

/*
 * perf keeps the id in one place for all events of a file, but other writers need not. So each
 * place that some event uses is tried, and counts if the event found there uses it.
 */
const pfz_event_entry *pfz_events_match(const pfz_events *events, const uint8_t *record,
                                        pfz_byte_order order)
{
    if (events->count <= 1 || events->by_id.count == 0)
        return events->count ? events->entries[0] : NULL;
    const pfz_event_entry *first = events->entries[0];
    pfz_record_header header = pfz_record_header_at(record, order);
    const pfz_event_entry *early =
        pfz_may_be_oversized(header.type) ? match_after_body(events, record, header, order) : NULL;
    if (early)
        return early;
    bool is_sample = header.type == PFZ_RECORD_SAMPLE;
    unsigned words = is_sample ? events->sample_id_words : events->trailer_id_words;
    bool is_first = id_word_of(first, is_sample) == 0;
    for (unsigned word = 1; words >> word && 8 * (word + 1) <= header.size; word++) {
        if (!(words >> word & 1))
            continue;
        uint64_t id = pfz_load64(record + (is_sample ? 8 * word : header.size - 8 * word), order);
        const pfz_event_entry *entry = pfz_id_map_get(&events->by_id, id);
        if (entry && id_word_of(entry, is_sample) == word)
            return entry;
        /* What perf makes up itself has the id 0. */
        is_first |= id == 0 && id_word_of(first, is_sample) == word;
    }
    return is_first ? first : NULL;
}
