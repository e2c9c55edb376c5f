/*
 * Writing perf.data, in file or pipe form and either byte order. Add events and features, then
 * records, then finish. A failure to write is final, and every later call repeats it.
 *
 * pfz_record, pfz_sample, pfz_features and the record bodies may grow, yet you may allocate them.
 * Of those that you pass, the writer reads only the members that the first release had. A later
 * member is taken as zero, unless you set the member of pfz_writer_options that comes with it.
 */
#ifndef PERFUZZ_WRITER_H
#define PERFUZZ_WRITER_H

#include "perfuzz/data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pfz_writer pfz_writer;

/* Zero is each member's default: pfz_writer_options options = {sizeof options}; */
typedef struct pfz_writer_options {
    size_t struct_size;
    pfz_form form; /* file or pipe */
    pfz_byte_order order;
    pfz_warning_fn *on_warning; /* told of what the output cannot hold */
    void *context;
} pfz_writer_options;

/* Each returns NULL on failure. `options` may be NULL. */

/*
 * Writes under another name until pfz_writer_finish renames that to `path`, so it is never left
 * torn. A symbolic link is followed. A device, a FIFO, /dev/stdout and /dev/fd/N are written to.
 */
PFZ_API pfz_writer *pfz_writer_open(const char *path, const pfz_writer_options *options,
                                    pfz_error *error);
/* The file form needs a descriptor that can seek. It is never closed. */
PFZ_API pfz_writer *pfz_writer_open_fd(int fd, const pfz_writer_options *options, pfz_error *error);
PFZ_API pfz_writer *pfz_writer_open_memory(const pfz_writer_options *options, pfz_error *error);

/* `name` may be NULL. With several events, each needs the ids that its records carry. */
PFZ_API pfz_status pfz_writer_add_event(pfz_writer *writer, const pfz_attr *attr, const char *name,
                                        const uint64_t *ids, size_t id_count, pfz_error *error);

/* Adds a feature from the members of `values` that belong to it. The first of each id counts. */
PFZ_API pfz_status pfz_writer_add_feature(pfz_writer *writer, unsigned id,
                                          const pfz_features *values, pfz_error *error);
/* Adds a feature, known or not, as bytes in the writer's order. */
PFZ_API pfz_status pfz_writer_add_section(pfz_writer *writer, unsigned id, const void *bytes,
                                          size_t size, pfz_error *error);

/*
 * Adds a record from a reader or a decoder, or one of your own: start from zero, and set the type,
 * misc, body, sample and attr. A record that has `bytes` in the writer's order is copied from them,
 * so set bytes.size to 0 in a copy whose fields you changed.
 */
PFZ_API pfz_status pfz_writer_add_record(pfz_writer *writer, const pfz_record *record,
                                         pfz_error *error);

/*
 * Adds the reader's events and features that the writer still lacks, then the record, unless it
 * only carried one of those. Call it for each record, and once more with NULL at the end.
 */
PFZ_API pfz_status pfz_writer_copy(pfz_writer *writer, const pfz_reader *reader,
                                   const pfz_record *record, pfz_error *error);

PFZ_API pfz_status pfz_writer_finish(pfz_writer *writer, pfz_error *error);
/* What a finished writer to memory holds, until it is closed. */
PFZ_API pfz_bytes pfz_writer_bytes(const pfz_writer *writer);
/* Accepts NULL. Without pfz_writer_finish, a writer to a path leaves nothing behind. */
PFZ_API void pfz_writer_close(pfz_writer *writer);

#ifdef __cplusplus
}
#endif
#endif
