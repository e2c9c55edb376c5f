/* Reads a whole recording into a few digests, and checks the reader's promises on the way. */
#ifndef PFZ_HARNESS_RECORDING_H
#define PFZ_HARNESS_RECORDING_H

#include "harness/harness.h"
#include "perfuzz/data.h"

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

#endif
