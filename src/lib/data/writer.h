/* The inside of a writer. */
#ifndef PFZ_DATA_WRITER_H
#define PFZ_DATA_WRITER_H

#include "lib/base/error.h"
#include "lib/data/output.h"
#include "lib/record/record.h"
#include "perfuzz/writer.h"

typedef struct pfz_written_event {
    pfz_attr *attr;
    const char *name; /* or NULL */
    const uint64_t *ids;
    size_t id_count;
} pfz_written_event;

struct pfz_writer {
    pfz_writer_options options;
    pfz_error failure; /* final */
    pfz_output output;
    pfz_arena arena;
    pfz_buf scratch;
    bool started; /* the header is out */
    bool finished;
    bool warned_of_raw_records;

    pfz_written_event *events;
    size_t event_count, event_capacity;
    size_t events_written;
    size_t longest_attr;
    pfz_bytes sections[PFZ_FEATURE_LIMIT]; /* `data` is NULL for an absent one */
    bool section_written[PFZ_FEATURE_LIMIT];
    bool has_news; /* an event or a section is not written yet */

    pfz_extent attrs, data; /* of the file form */

    /* How far pfz_writer_copy has got with its reader. */
    size_t events_copied, sections_copied, build_ids_copied;
    bool section_copied[PFZ_FEATURE_LIMIT];
};

static inline bool pfz_writer_ok(const pfz_writer *writer)
{
    return writer->failure.status == PFZ_OK;
}

/* The writer's state as a status, with the cause in `error`. */
pfz_status pfz_writer_status(pfz_writer *writer, pfz_error *error);
/* Tells the caller that the output lacks a feature, and why. */
void pfz_writer_drop_feature(pfz_writer *writer, unsigned id, const char *reason);
void pfz_writer_warn(pfz_writer *writer, const char *message);

/* Keeps a copy of the bytes, unless the feature is there already. */
void pfz_writer_keep_section(pfz_writer *writer, unsigned id, const void *bytes, size_t size);
void pfz_writer_keep_feature(pfz_writer *writer, unsigned id, const pfz_features *values);

/* Writes all that has to precede the next record. */
void pfz_writer_catch_up(pfz_writer *writer);
/* Writes all that follows the last record, and appends the final header, if any, to `head`. */
void pfz_writer_write_end(pfz_writer *writer, pfz_buf *head);

#endif
