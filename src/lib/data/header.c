/* The header of a recording, and the tables that the file form's header points to. */
#include "lib/attr/attr.h"
#include "lib/data/format.h"
#include "lib/data/reader.h"

enum {
    EVENT_TYPE_SIZE = 8 + 64
};

typedef struct file_header {
    uint64_t attr_entry_size;
    pfz_extent attrs, data, event_types;
    uint64_t features[PFZ_FEATURE_LIMIT / 64];
} file_header;

typedef struct loader {
    pfz_reader *reader;
    pfz_input *input;
    pfz_byte_order order;
    /* Sections may overlap. Of each kind, no more is loaded than the file could hold. */
    uint64_t budget;
} loader;

static pfz_extent take_extent(pfz_cursor *cursor)
{
    uint64_t offset = pfz_take64(cursor);
    return (pfz_extent){offset, pfz_take64(cursor)};
}

static bool is_inside(const loader *file, pfz_extent extent)
{
    return extent.offset <= file->input->size && extent.size <= file->input->size - extent.offset;
}

/* False when the extent is not in the file, and on failure. */
static bool load(loader *file, pfz_extent extent, pfz_arena *arena, pfz_cursor *cursor)
{
    if (!is_inside(file, extent) || extent.size > PFZ_MIN(file->budget, SIZE_MAX))
        return false;
    file->budget -= extent.size;
    void *bytes = pfz_arena_alloc(arena, 1, (size_t)extent.size);
    file->reader->arena.failed |= !bytes;
    *cursor = pfz_cursor_over(bytes, (size_t)extent.size, file->order);
    return bytes && pfz_input_read_at(file->input, extent.offset, bytes, (size_t)extent.size,
                                      &file->reader->failure) == PFZ_OK;
}

/* The decoder is idle while the header is read, so its arena holds what is needed only briefly. */
static pfz_arena *scratch_of(const loader *file)
{
    return &file->reader->decoder.arena;
}

static void read_event(loader *file, pfz_cursor entry, uint64_t offset)
{
    pfz_reader *reader = file->reader;
    size_t room = entry.left - PFZ_EXTENT_SIZE;
    uint32_t stated = pfz_load32(entry.at + 4, file->order);
    size_t length = stated ? stated : PFZ_ATTR_FIRST_SIZE;
    if (length < PFZ_ATTR_FIRST_SIZE || length > room) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset,
                        "an attr of %zu bytes gives its size as %" PRIu32, room, stated);
        length = room;
    }
    pfz_decoding decoding = {entry, .arena = scratch_of(file)};
    const pfz_attr *attr = pfz_take_attr(&decoding, length);
    /* Where an attr is shorter than its entry, some put the ids after it and some at the end. */
    pfz_cursor end = pfz_cursor_over(entry.at + room, PFZ_EXTENT_SIZE, file->order);
    pfz_extent ids = take_extent(&end);
    if (!ids.size || !is_inside(file, ids))
        ids = take_extent(&decoding.cursor);
    decoding.cursor = (pfz_cursor){0};
    if (ids.size && !load(file, ids, decoding.arena, &decoding.cursor)) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset,
                        "the ids of event %zu do not fit in the file", reader->events.count);
        decoding.cursor = (pfz_cursor){0};
    }
    size_t id_count = decoding.cursor.left / 8;
    const uint64_t *words = pfz_take_words(&decoding, id_count);
    if (attr && words)
        pfz_reader_add_event(reader, attr, words, id_count, offset);
    else
        reader->arena.failed = true;
}

static bool read_events(loader *file, const file_header *header)
{
    pfz_reader *reader = file->reader;
    uint64_t size = header->attr_entry_size;
    if (header->attrs.size == 0)
        return true;
    if (size < PFZ_ATTR_FIRST_SIZE + PFZ_EXTENT_SIZE ||
        size > PFZ_ATTR_MAX_LENGTH + PFZ_EXTENT_SIZE) {
        pfz_fail(&reader->failure, PFZ_ERR_INVALID, PFZ_AT_ATTR_SIZE,
                 "the header gives %" PRIu64 " bytes as the size of an attr's entry", size);
        return false;
    }
    pfz_cursor table;
    file->budget = file->input->size;
    if (!is_inside(file, header->attrs)) {
        pfz_fail(&reader->failure, PFZ_ERR_TRUNCATED, PFZ_AT_ATTRS,
                 "the attrs, %" PRIu64 " bytes at offset %" PRIu64 ", lie past the end of the file",
                 header->attrs.size, header->attrs.offset);
        return false;
    }
    if (!load(file, header->attrs, scratch_of(file), &table)) {
        reader->arena.failed |= pfz_reader_ok(reader);
        return false;
    }
    file->budget = file->input->size;
    uint64_t offset = header->attrs.offset;
    for (; table.left >= size && pfz_reader_check_memory(reader); offset += size)
        read_event(file, pfz_cursor_over(pfz_take(&table, size), (size_t)size, file->order),
                   offset);
    if (table.left)
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset, "the attrs end in part of an entry");
    return pfz_reader_check_memory(reader);
}

/* The oldest files name their tracepoints here. */
static void read_event_types(loader *file, pfz_extent extent)
{
    pfz_events *events = &file->reader->events;
    pfz_cursor table;
    file->budget = file->input->size;
    if (!extent.size || !load(file, extent, scratch_of(file), &table))
        return;
    while (table.left >= EVENT_TYPE_SIZE) {
        pfz_event_entry *entry = pfz_id_map_get(&events->by_tracepoint_id, pfz_take64(&table));
        const char *name = (const char *)pfz_take(&table, EVENT_TYPE_SIZE - 8);
        pfz_events_rename(events, entry, PFZ_NAME_OF_TRACEPOINT, name,
                          strnlen(name, EVENT_TYPE_SIZE - 8));
    }
}

/*
 * The bitmap is an array of the writer's longs, so a 32-bit big-endian one swaps the halves of each
 * word. Only the bits tell: perf always writes a host name, and the oldest wrote build ids alone.
 */
static void fix_word_size(file_header *header)
{
    const uint64_t host = PFZ_BIT(PFZ_FEATURE_HOSTNAME);
    const uint64_t usual = host | PFZ_BIT(PFZ_FEATURE_OSRELEASE) | PFZ_BIT(PFZ_FEATURE_ARCH);
    uint64_t low = header->features[0] & UINT32_MAX;
    uint64_t high = header->features[0] >> 32;
    bool swapped = low & host ? (high & usual) == usual && low < 2 * host
                              : (high & (host | PFZ_BIT(PFZ_FEATURE_BUILD_ID))) != 0;
    for (size_t i = 0; swapped && i < PFZ_COUNT(header->features); i++)
        header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
}

static size_t count_features(const file_header *header)
{
    size_t count = 0;
    for (size_t i = 0; i < PFZ_COUNT(header->features); i++)
        count += pfz_popcount(header->features[i]);
    return count;
}

static bool load_feature_table(loader *file, const file_header *header, pfz_cursor *table)
{
    pfz_extent extent = {header->data.offset + header->data.size,
                         PFZ_EXTENT_SIZE * count_features(header)};
    file->budget = file->input->size;
    return load(file, extent, scratch_of(file), table);
}

static void read_features(loader *file, const file_header *header)
{
    pfz_reader *reader = file->reader;
    pfz_cursor table;
    uint64_t place = header->data.offset + header->data.size;
    if (!load_feature_table(file, header, &table)) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, place, "the table of features is cut off");
        return;
    }
    file->budget = file->input->size;
    for (unsigned id = 0; table.left && pfz_reader_check_memory(reader); id++) {
        if (!(header->features[id / 64] >> id % 64 & 1))
            continue;
        pfz_extent extent = take_extent(&table);
        pfz_cursor bytes;
        if (load(file, extent, &reader->arena, &bytes)) {
            pfz_reader_add_section(reader, id, (pfz_bytes){bytes.at, bytes.left}, extent.offset);
        } else {
            const char *name = pfz_feature_name(id);
            pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, place,
                            "feature %u (%s), %" PRIu64 " bytes at offset %" PRIu64
                            ", does not fit in the file",
                            id, name ? name : "unknown", extent.size, extent.offset);
        }
        place += PFZ_EXTENT_SIZE;
    }
}

/*
 * perf stores the size of the data last of all, so 0 means that it was killed, unless there really
 * are no records. Then the features come first, and no record's header reads as an offset so small.
 */
static bool was_killed(loader *file, const file_header *header)
{
    pfz_cursor table;
    if (header->data.size)
        return false;
    if (count_features(header) == 0)
        return header->data.offset < file->input->size;
    return !load_feature_table(file, header, &table) || !is_inside(file, take_extent(&table));
}

static void read_data_and_features(loader *file, const file_header *header)
{
    pfz_reader *reader = file->reader;
    pfz_extent data = header->data;
    uint64_t available = file->input->size - PFZ_MIN(data.offset, file->input->size);
    if (was_killed(file, header)) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, PFZ_AT_DATA + 8,
                        "the recording was never finished; reading its records to the end of the "
                        "file, without features");
        data.size = available;
    } else if (!is_inside(file, data)) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, file->input->size,
                        "the file ends after %" PRIu64 " of its %" PRIu64
                        " bytes of records, and has lost its features",
                        available, data.size);
        data.size = available;
    } else {
        read_features(file, header);
    }
    pfz_input_select(file->input, PFZ_MIN(data.offset, file->input->size), data.size);
}

static void read_file_form(loader *file, uint64_t header_size)
{
    pfz_reader *reader = file->reader;
    size_t wanted =
        header_size < PFZ_FILE_HEADER_SIZE ? PFZ_OLD_FILE_HEADER_SIZE : PFZ_FILE_HEADER_SIZE;
    if (pfz_input_make_seekable(file->input, &reader->failure) != PFZ_OK ||
        pfz_input_fill(file->input, wanted, &reader->failure) != PFZ_OK)
        return;
    if (file->input->left < wanted) {
        pfz_fail(&reader->failure, PFZ_ERR_TRUNCATED, file->input->left,
                 "the file ends inside its header");
        return;
    }
    pfz_cursor cursor =
        pfz_cursor_over(file->input->at + PFZ_AT_ATTR_SIZE, wanted - PFZ_AT_ATTR_SIZE, file->order);
    file_header header;
    header.attr_entry_size = pfz_take64(&cursor);
    header.attrs = take_extent(&cursor);
    header.data = take_extent(&cursor);
    header.event_types = take_extent(&cursor);
    for (size_t i = 0; i < PFZ_COUNT(header.features); i++)
        header.features[i] = pfz_take64(&cursor);
    if (file->order == PFZ_BIG_ENDIAN)
        fix_word_size(&header);
    if (header.data.offset < wanted) {
        pfz_fail(&reader->failure, PFZ_ERR_INVALID, PFZ_AT_DATA,
                 "the records start at offset %" PRIu64 ", inside the header", header.data.offset);
    } else if (read_events(file, &header)) {
        read_event_types(file, header.event_types);
        read_data_and_features(file, &header);
    }
}

/* The old magic is the same in either order, which only the header's size then shows. */
static bool find_order(const uint8_t *start, pfz_byte_order *order)
{
    if (memcmp(start, PFZ_DATA_OLD_MAGIC, 8) == 0) {
        *order = pfz_load32(start + PFZ_AT_HEADER_SIZE, PFZ_LITTLE_ENDIAN) ? PFZ_LITTLE_ENDIAN
                                                                           : PFZ_BIG_ENDIAN;
        return true;
    }
    *order = start[0] == 'P' ? PFZ_LITTLE_ENDIAN : PFZ_BIG_ENDIAN;
    return pfz_load64(start, *order) == PFZ_DATA_MAGIC;
}

bool pfz_reader_read_header(pfz_reader *reader)
{
    pfz_input *input = &reader->part->input;
    pfz_error *failure = &reader->failure;
    if (pfz_input_fill(input, PFZ_PIPE_HEADER_SIZE, failure) != PFZ_OK)
        return false;
    if (input->left < PFZ_PIPE_HEADER_SIZE) {
        pfz_fail(failure, PFZ_ERR_TRUNCATED, input->left, "not a perf.data file: it is %s",
                 input->left ? "too short" : "empty");
        return false;
    }
    if (!find_order(input->at, &reader->info.order)) {
        pfz_fail(failure, PFZ_ERR_INVALID, 0,
                 "not a perf.data file: it does not start with PERFILE2");
        return false;
    }
    uint64_t size = pfz_load64(input->at + PFZ_AT_HEADER_SIZE, reader->info.order);
    if (size == PFZ_PIPE_HEADER_SIZE) {
        reader->info.form = PFZ_FORM_PIPE;
        pfz_input_skip(input, PFZ_PIPE_HEADER_SIZE);
    } else if (size >= PFZ_OLD_FILE_HEADER_SIZE) {
        read_file_form(&(loader){reader, input, reader->info.order}, size);
    } else {
        pfz_fail(failure, PFZ_ERR_INVALID, PFZ_AT_HEADER_SIZE,
                 "the header gives its own size as %" PRIu64, size);
    }
    reader->info.bytes_total += input->size;
    return pfz_reader_check_memory(reader);
}
