/* Streaming Zstandard decompression (RFC 8878), without dictionaries. */
#ifndef PFZ_ZSTD_ZSTD_H
#define PFZ_ZSTD_ZSTD_H

#include "perfuzz/common.h"

enum {
    /* What `perf record -z 22` asks for. A frame that wants more is PFZ_ERR_LIMIT. */
    PFZ_ZSTD_WINDOW_LIMIT = 128 << 20,
    /* The most that one call yields. */
    PFZ_ZSTD_BLOCK_LIMIT = 128 << 10,
};

typedef struct pfz_zstd pfz_zstd;

typedef struct pfz_zstd_bytes {
    const uint8_t *data;
    size_t size;
} pfz_zstd_bytes;

/* NULL when memory runs out. The window is allocated later, and only as far as output fills it. */
pfz_zstd *pfz_zstd_new(void);
void pfz_zstd_free(pfz_zstd *zstd);

/*
 * Consumes from the front of `input` until there is some output. The stream may be cut into inputs
 * at any byte, and may hold any number of frames. The output lies in the decoder and is valid until
 * the next call. An empty output means that all input is consumed, so call until then.
 *
 * An error's offset counts bytes of the compressed stream. After an error every call repeats it.
 */
pfz_status pfz_zstd_decode(pfz_zstd *zstd, pfz_zstd_bytes *input, pfz_zstd_bytes *output,
                           pfz_error *error);

typedef enum pfz_zstd_position {
    PFZ_ZSTD_BETWEEN_FRAMES, /* where a .zst file ends */
    PFZ_ZSTD_BETWEEN_BLOCKS, /* where perf's stream ends, as it never closes its frame */
    PFZ_ZSTD_CUT_SHORT,      /* inside a header, a block or a checksum */
} pfz_zstd_position;

/* Where the input so far has ended. */
pfz_zstd_position pfz_zstd_where(const pfz_zstd *zstd);

#endif
