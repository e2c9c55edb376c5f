/* The inside of a reader. */
#ifndef PFZ_DATA_READER_H
#define PFZ_DATA_READER_H

#include "lib/base/arena.h"
#include "lib/base/error.h"
#include "lib/data/events.h"
#include "lib/data/id_map.h"
#include "lib/data/input.h"
#include "lib/data/sorter.h"
#include "lib/zstd/zstd.h"
#include "perfuzz/tracepoint.h"

#include <inttypes.h>
#include <time.h>

/* One run of records: the whole recording, or one file of a directory. */
typedef struct pfz_part {
    pfz_reader *reader;
    uint32_t number; /* as pfz_record's `part` */
    pfz_input input;
    bool unopened;    /* a file of a directory, which is opened when its turn comes */
    uint64_t counted; /* the offset up to which info.bytes_read has it */
    uint64_t latest_time;
    bool ended;

    /* All compressed records of a part are one stream, which is read as a second input. */
    pfz_zstd *zstd;
    pfz_zstd_bytes packed, unpacked;
    uint64_t packed_offset;
    pfz_input inner;
    bool inner_broken;

    pfz_buf split; /* the pieces of one of simpleperf's large records */
    bool split_delivered;
} pfz_part;

struct pfz_reader {
    pfz_reader_options options;
    pfz_reader_info info;
    pfz_error failure; /* final */
    pfz_arena arena;   /* of all that lasts until the end */
    pfz_events events;
    pfz_features features;
    const pfz_section *sections[PFZ_FEATURE_LIMIT];
    size_t section_count;
    uint64_t compressed_metadata; /* bytes of it that compressed records have added */
    pfz_build_id *build_ids;      /* those of `features`, once a record has added one */
    size_t build_id_capacity;
    pfz_section build_id_records; /* stands for the section, in a recording that has none */
    uint8_t *build_id_bytes;
    size_t build_id_byte_capacity;
    bool warned_of_layouts;

    struct timespec written_at; /* when it was opened, unless it is a file */
    const char *directory;
    pfz_part *parts;
    size_t part_count;
    pfz_part *part;    /* the one being read */
    uint64_t turn_end; /* in time order, the bytes_read at which another part gets a turn */

    pfz_decoder decoder;
    pfz_sorter sorter;
    uint64_t newest_time;   /* of all records read */
    uint64_t round_time;    /* newest_time at the last FINISHED_ROUND */
    uint64_t release_time;  /* nothing older than this is still to come */
    uint64_t returned_time; /* the newest that has left the sorter */
    bool ended;
};

static inline bool pfz_reader_ok(const pfz_reader *reader)
{
    return reader->failure.status == PFZ_OK;
}

/* Makes a failure of the arena the reader's, and returns pfz_reader_ok. */
bool pfz_reader_check_memory(pfz_reader *reader);
void pfz_reader_warn(pfz_reader *reader, pfz_status status, uint64_t offset, const char *format,
                     ...) PFZ_PRINTF(4, 5);

/* Without a `directory` there is one part, whose input the caller then sets. */
bool pfz_reader_make_parts(pfz_reader *reader, const char *directory);
/* Reads the header and all that it points to, and leaves the first part at its records. */
bool pfz_reader_read_header(pfz_reader *reader);
/* Reads on past the records that only describe the recording, and keeps them for later. */
bool pfz_reader_read_ahead(pfz_reader *reader);

/* For a sample that was kept, with a copy of its bytes. */
const pfz_record *pfz_reader_decode_again(const pfz_reader *reader, pfz_decoder *decoder,
                                          const pfz_record *sample, pfz_error *error);

/* Warns if the attr lays out samples in a way that this version does not know. */
void pfz_reader_add_event(pfz_reader *reader, const pfz_attr *attr, const uint64_t *ids,
                          size_t id_count, uint64_t offset);
/* The bytes must lie in the reader's arena. */
void pfz_reader_add_section(pfz_reader *reader, unsigned id, pfz_bytes bytes, uint64_t offset);
/* Whether a record of this type can describe events or hold a feature. */
bool pfz_is_metadata(uint32_t type);
/* Takes in what such a record says. */
void pfz_reader_absorb(pfz_reader *reader, const pfz_record *record);

/* The part's next record, valid until the next call. False at its end, and on failure. */
bool pfz_part_next(pfz_part *part, pfz_framed *frame);
void pfz_part_close(pfz_part *part);
/* Opens the file of a part that is `unopened`. */
bool pfz_part_open(pfz_part *part);

/*
 * Adds each pfz_tracepoint to the map by its id. False when the data is malformed or the arena has
 * failed; those before the damage are kept.
 */
bool pfz_tracing_parse(pfz_bytes data, pfz_arena *arena, pfz_id_map *tracepoints);

#endif
