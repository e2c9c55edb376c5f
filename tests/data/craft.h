/* Lays out recordings byte by byte, so that the reader is tested on what no writer made. */
#ifndef PFZ_TESTS_CRAFT_H
#define PFZ_TESTS_CRAFT_H

#include "lib/base/buf.h"

/* Start from {0}, or from an order. */
typedef struct craft {
    pfz_byte_order order;
    pfz_buf records;
    size_t record_start;
    pfz_buf attrs[4]; /* of one length. Event N has the one id 100 + N */
    size_t event_count;
    bool without_ids;
    pfz_buf features[256]; /* those with any bytes are written */
    pfz_buf out;
} craft;

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, PFZ_COUNT(((const uint64_t[]){__VA_ARGS__}))

/* From an attr's text form. */
void craft_event(craft *file, const char *attr);
/* A 32-bit length, and the text padded to it. */
void craft_string(craft *file, pfz_buf *out, const char *text);
/* Two 32-bit values, as the word that stores them in this order. */
uint64_t craft_pair(const craft *file, uint32_t first, uint32_t second);

/* Between these two, append the body to file->records. */
void craft_begin(craft *file, uint32_t type, uint16_t misc);
void craft_end(craft *file);
void craft_words(craft *file, const uint64_t *words, size_t count);
void craft_record(craft *file, uint32_t type, const uint64_t *words, size_t count);

/* Wraps all records so far in records of `type`, as one open zstd frame cut every `piece` bytes. */
void craft_compress(craft *file, uint32_t type, size_t piece);

/* These two fill file->out. */
pfz_buf *craft_file(craft *file);
pfz_buf *craft_pipe(craft *file);
/* Leaves it empty, with its order. */
void craft_free(craft *file);

#endif
