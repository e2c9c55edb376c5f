/* Reads recordings into a few digests, and checks the library's promises on the way. */
#ifndef PFZ_HARNESS_RECORDING_H
#define PFZ_HARNESS_RECORDING_H

#include "harness/harness.h"
#include "lib/record/record.h"
#include "perfuzz/writer.h"

/* No digest depends on the byte order, nor this on `size` and the zeros that pad an attr. */
uint64_t digest_attr(uint64_t digest, const pfz_attr *attr);
uint64_t digest_members(uint64_t digest, const pfz_schema *schema, const void *body, uint16_t misc);
/* Not where the record lay, nor its event. */
uint64_t digest_record(uint64_t digest, const pfz_record *record);

/* A bare branch stack shows only in how the later bytes read, which depends on the byte order. */
bool has_guessed_layout(const pfz_record *record);

typedef struct recording {
    pfz_reader_options options;
    pfz_error error; /* of opening or of reading; PFZ_OK when it was read to its end */
    size_t record_count;
    uint64_t record_set;      /* the same in any order */
    uint64_t record_sequence; /* with each record's name and tracepoint fields at the time */
    uint64_t metadata;        /* the events and the features, at the end */
    uint64_t warnings;
    uint64_t newest_time;
    uint64_t late_records;
} recording;

/* The options point back at `summary`, which must stay where it is. */
void recording_begin(recording *summary, bool time_order);
/* Reads all records and closes the reader. NULL stands for one that failed into summary->error. */
void recording_read(recording *summary, pfz_reader *reader);

/* Of two readings of the same bytes. */
void recording_require_same(const recording *a, const recording *b);

/* Bytes that arrive in pieces of any size, and are interrupted now and then. */
typedef struct cut_stream {
    pfz_bytes rest;
    pfz_rng *rng;
    unsigned piece_bits; /* no piece is longer than 2 to this power */
    bool fails_at_end;
} cut_stream;

pfz_read_fn cut_stream_read;

/* Copies a recording into the writer and finishes it. */
pfz_status copy_recording(pfz_bytes input, pfz_writer *writer, pfz_error *error);
/* `written` is what a writer to memory with these options made of `input`. */
void storage_check(pfz_bytes input, const pfz_writer_options *options, pfz_bytes written,
                   pfz_rng *rng);

#endif
