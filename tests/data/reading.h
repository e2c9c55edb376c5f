/* Reads a whole recording into text, for tests to compare. */
#ifndef PFZ_TESTS_READING_H
#define PFZ_TESTS_READING_H

#include "lib/base/buf.h"
#include "perfuzz/data.h"

/* Start from {0}, or from some options. Each read replaces the last. */
typedef struct reading {
    pfz_reader_options options;
    pfz_reader *reader; /* still open, or NULL */
    pfz_error error;
    pfz_buf records; /* a line for each, but for those that only describe the recording */
    pfz_buf times;   /* of the samples: "1 2 3 " */
    pfz_buf warnings;
    size_t samples;
} reading;

void read_path(reading *result, const char *path);
void read_memory(reading *result, const void *data, size_t size);
/* At most `piece` bytes arrive at a time. */
void read_stream(reading *result, const void *data, size_t size, size_t piece);
/* Keeps the options. */
void reading_free(reading *result);

#endif
