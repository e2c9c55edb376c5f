/*
 * Reading perf.data, in any form and either byte order:
 *
 *     pfz_reader *reader = pfz_reader_open("perf.data", NULL, &error);
 *     while ((record = pfz_reader_next(reader, &error)))
 *         ...
 *     pfz_reader_close(reader);
 *
 * Damage that leaves something to read is a warning, not an error. A reader belongs to one thread
 * at a time; readers share nothing.
 */
#ifndef PERFUZZ_DATA_H
#define PERFUZZ_DATA_H

#include "perfuzz/features.h"
#include "perfuzz/record.h"
#include "perfuzz/tracepoint.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pfz_reader pfz_reader;

typedef enum pfz_form {
    PFZ_FORM_FILE = 0,
    PFZ_FORM_PIPE = 1,      /* perf record -o - */
    PFZ_FORM_DIRECTORY = 2, /* perf record --threads */
} pfz_form;

/* Valid until the reader is closed. Later versions add members at the end. */
struct pfz_event {
    size_t index;
    const char *name; /* never NULL: made from the attr when the recording has none */
    const pfz_attr *attr;
    size_t id_count;
    const uint64_t *ids;
    const pfz_tracepoint *tracepoint; /* NULL unless the recording describes it */
};

/* Gets each of the first PFZ_WARNING_LIMIT warnings. */
typedef void pfz_warning_fn(void *context, const pfz_error *warning);
#define PFZ_WARNING_LIMIT 1000

/* Zero is each member's default: pfz_reader_options options = {sizeof options}; */
typedef struct pfz_reader_options {
    size_t struct_size;
    bool time_order;
    /* The most bytes of records that wait to be sorted; 256 MiB by default. */
    size_t sort_memory;
    /* More decompressed bytes than this are PFZ_ERR_LIMIT; there is no limit by default. */
    uint64_t max_decompressed;
    pfz_warning_fn *on_warning;
    void *context;
} pfz_reader_options;

/* Like read(): gives the number of bytes stored, 0 at the end, or -1 with errno set. */
typedef ptrdiff_t pfz_read_fn(void *context, void *buffer, size_t size);

/* Each returns NULL on failure. `options` may be NULL. */

/* A file, a FIFO or a directory. */
PFZ_API pfz_reader *pfz_reader_open(const char *path, const pfz_reader_options *options,
                                    pfz_error *error);
/* Reads from the descriptor's position on, and never closes it. */
PFZ_API pfz_reader *pfz_reader_open_fd(int fd, const pfz_reader_options *options, pfz_error *error);
/* The memory must outlive the reader. It needs no alignment. */
PFZ_API pfz_reader *pfz_reader_open_memory(const void *data, size_t size,
                                           const pfz_reader_options *options, pfz_error *error);
/* The file form needs seeking, so from a stream it is copied first: past 8 MiB, to $TMPDIR. */
PFZ_API pfz_reader *pfz_reader_open_stream(pfz_read_fn *read, void *context,
                                           const pfz_reader_options *options, pfz_error *error);
/* Accepts NULL. */
PFZ_API void pfz_reader_close(pfz_reader *reader);

/*
 * The next record, valid until the next call. NULL at the end, where error->status is PFZ_OK, and
 * on failure. Compressed and split records are unpacked, and only their contents returned. A record
 * that does not decode is skipped with a warning.
 */
PFZ_API const pfz_record *pfz_reader_next(pfz_reader *reader, pfz_error *error);

/* Later versions add members at the end. */
typedef struct pfz_reader_info {
    pfz_form form;
    pfz_byte_order order;
    uint64_t bytes_total; /* 0 for a stream */
    /* So far. */
    uint64_t bytes_read;
    uint64_t warnings;
    uint64_t skipped_records;
    uint64_t compressed_records;
    uint64_t decompressed_bytes;
    uint64_t late_records; /* in time order, those returned after a newer one */
} pfz_reader_info;

/*
 * What follows is valid until the reader is closed, and complete once it is open, except that a
 * record may add an event, a name, an id or a feature.
 */
PFZ_API const pfz_reader_info *pfz_reader_get_info(const pfz_reader *reader);

PFZ_API size_t pfz_reader_event_count(const pfz_reader *reader);
/* These two return NULL when there is no such event. */
PFZ_API const pfz_event *pfz_reader_event(const pfz_reader *reader, size_t index);
PFZ_API const pfz_event *pfz_reader_event_by_id(const pfz_reader *reader, uint64_t id);

/* Never NULL. */
PFZ_API const pfz_features *pfz_reader_features(const pfz_reader *reader);
/* The bytes of any feature, known or not. NULL when the recording lacks it. */
PFZ_API const pfz_section *pfz_reader_section(const pfz_reader *reader, unsigned id);

#ifdef __cplusplus
}
#endif
#endif
