/* The zstd decoder: the output and the verdict are the same however the stream is cut. */
#include "lib/zstd/zstd.h"
#include "common/os/alloc.h"
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>

/* Four bytes of input can ask for a whole block, so decoding stops after this much. */
enum {
    OUTPUT_LIMIT = 3 * PFZ_ZSTD_BLOCK_LIMIT
};

typedef struct outcome {
    pfz_status status;
    pfz_error error;
    pfz_zstd_position position;
    size_t produced;
} outcome;

/* The first pass fills `expected`, and later ones compare their output with it. */
static void feed(pfz_zstd *zstd, pfz_zstd_bytes input, pfz_buf *expected, bool first, outcome *got)
{
    pfz_zstd_bytes output;
    do {
        got->status = pfz_zstd_decode(zstd, &input, &output, &got->error);
        if (got->status != PFZ_OK)
            return;
        REQUIRE(output.size <= PFZ_ZSTD_BLOCK_LIMIT);
        REQUIRE(output.size > 0 || input.size == 0);
        if (first) {
            pfz_buf_append(expected, output.data, output.size);
        } else if (output.size && got->produced < expected->size) {
            size_t common = PFZ_MIN(output.size, expected->size - got->produced);
            REQUIRE(memcmp(expected->data + got->produced, output.data, common) == 0);
        }
        got->produced += output.size;
    } while (output.size && got->produced < OUTPUT_LIMIT);
}

static void finish(pfz_zstd *zstd, outcome *got)
{
    if (got->status == PFZ_OK) {
        got->position = pfz_zstd_where(zstd);
    } else {
        pfz_zstd_bytes input = {(const uint8_t *)"more", 4};
        pfz_zstd_bytes output;
        harness_check_error(&got->error);
        REQUIRE(pfz_zstd_decode(zstd, &input, &output, NULL) == got->status);
    }
    pfz_zstd_free(zstd);
}

static outcome decode_whole(const uint8_t *data, size_t size, pfz_buf *expected, bool first)
{
    outcome got = {0};
    pfz_zstd *zstd = pfz_zstd_new();
    if (!zstd)
        return (outcome){PFZ_ERR_NO_MEMORY};
    feed(zstd, (pfz_zstd_bytes){data, size}, expected, first, &got);
    finish(zstd, &got);
    return got;
}

/* Each piece is freed once it is consumed, so a pointer that the decoder keeps is caught. */
static outcome decode_in_pieces(const uint8_t *data, size_t size, pfz_buf *expected, pfz_rng *rng)
{
    outcome got = {0};
    pfz_zstd *zstd = must_have(pfz_zstd_new());
    for (size_t at = 0; at < size && got.status == PFZ_OK && got.produced < OUTPUT_LIMIT;) {
        size_t longest = pfz_rng_one_in(rng, 2) ? PFZ_MIN(size - at, 4) : size - at;
        size_t length = 1 + pfz_rng_below(rng, longest);
        uint8_t *piece = memcpy(must_have(malloc(length)), data + at, length);
        feed(zstd, (pfz_zstd_bytes){piece, length}, expected, false, &got);
        free(piece);
        at += length;
    }
    finish(zstd, &got);
    return got;
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_buf expected = {0};
    outcome whole = decode_whole(data, size, &expected, true);
    size_t allocations = allocations_made();
    outcome cut = decode_in_pieces(data, size, &expected, rng);
    if (whole.produced >= OUTPUT_LIMIT) {
        REQUIRE(cut.status == PFZ_OK && cut.produced >= OUTPUT_LIMIT);
    } else if (whole.status == PFZ_OK) {
        REQUIRE(cut.status == PFZ_OK && cut.position == whole.position);
        REQUIRE(cut.produced == whole.produced);
    } else {
        /* A raw block is passed on as it arrives, so the start of a refused one may come out. */
        REQUIRE(cut.produced - whole.produced < PFZ_ZSTD_BLOCK_LIMIT);
        REQUIRE(cut.status == whole.status || cut.produced >= OUTPUT_LIMIT);
        REQUIRE(whole.error.offset <= size && cut.error.offset <= size);
    }

    if (pfz_rng_one_in(rng, 4)) {
        allocations_fail_after(pfz_rng_below(rng, allocations));
        outcome starved = decode_whole(data, size, &expected, false);
        REQUIRE(starved.status == (allocations_restore() ? PFZ_ERR_NO_MEMORY : whole.status));
    }
    pfz_buf_free(&expected);
}
