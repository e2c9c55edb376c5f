#include "lib/base/rng.h"
#include "lib/base/text.h"
#include "lib/zstd/zstd.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct outcome {
    pfz_status status;
    pfz_error error;
    pfz_zstd_position end;
    pfz_buf plain;
} outcome;

/* Each chunk is an allocation of its own, so that a sanitizer sees a read outside it. */
static outcome decode(const void *data, size_t size, size_t chunk_size)
{
    outcome result = {0};
    pfz_zstd *zstd = pfz_zstd_new();
    CHECK(zstd);
    for (size_t at = 0; at < size && !result.status; at += chunk_size) {
        size_t part = PFZ_MIN(chunk_size, size - at);
        uint8_t *chunk = malloc(part);
        CHECK(chunk);
        memcpy(chunk, (const char *)data + at, part);
        pfz_zstd_bytes input = {chunk, part}, output;
        do {
            result.status = pfz_zstd_decode(zstd, &input, &output, &result.error);
            CHECK(output.size <= PFZ_ZSTD_BLOCK_LIMIT);
            pfz_buf_append(&result.plain, output.data, output.size);
        } while (output.size);
        CHECK(result.status || input.size == 0);
        CHECK_EQ(pfz_zstd_decode(zstd, &input, &output, NULL), result.status);
        free(chunk);
    }
    result.end = pfz_zstd_where(zstd);
    pfz_zstd_free(zstd);
    return result;
}

static outcome decode_hex(const char *text, size_t chunk_size)
{
    pfz_buf bytes = {0};
    pfz_span rest = pfz_span_of(text), word;
    while (pfz_span_next_word(&rest, &word))
        CHECK(pfz_parse_hex_bytes(word, &bytes));
    outcome result = decode(bytes.data, bytes.size, chunk_size);
    pfz_buf_free(&bytes);
    return result;
}

static bool starts_with(const pfz_buf *whole, const pfz_buf *start)
{
    return start->size <= whole->size &&
           memcmp(pfz_buf_string(whole), pfz_buf_string(start), start->size) == 0;
}

#define MAGIC "28b52ffd "
#define FRAME MAGIC "00 00 " /* a window of 1 KiB */

TEST(valid_streams)
{
    static const struct {
        const char *hex, *plain;
        pfz_zstd_position end;
    } rows[] = {
        {MAGIC "24 00 010000 99e9d851", ""},
        {FRAME "190000 616263", "abc"},
        {FRAME "2b0000 78", "xxxxx"},
        {FRAME "000000 080000 61 010000", "a"},
        {"5f2a4d18 02000000 ffff " FRAME "090000 61 502a4d18 00000000", "a"},
        {MAGIC "01 00 00 090000 61", "a"},
        {FRAME "1d0000 19 7a 00", "zzz"},
        {FRAME "250000 19 7a 8000", "zzz"},
        {FRAME "4d0000 106162 01 54 020203 05", "abababab"},
        {FRAME "3d0000 42c000 8010 1e 00", "\1\1\1"},
        {MAGIC "00 88 080000 61", "a", PFZ_ZSTD_BETWEEN_BLOCKS},
        {FRAME "190000 6162", "ab", PFZ_ZSTD_CUT_SHORT},
        {FRAME "0800", "", PFZ_ZSTD_CUT_SHORT},
        {"28b5", "", PFZ_ZSTD_CUT_SHORT},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        for (size_t chunk_size = 1; chunk_size < 30; chunk_size++) {
            outcome got = decode_hex(rows[i].hex, chunk_size);
            test_context("%s: %s", rows[i].hex, got.error.message);
            CHECK_EQ(got.status, PFZ_OK);
            CHECK_STR(pfz_buf_string(&got.plain), rows[i].plain);
            CHECK_EQ(got.end, rows[i].end);
            pfz_buf_free(&got.plain);
        }
    }
}

TEST(refused_streams_name_the_place_and_the_cause)
{
    static const struct {
        const char *hex, *cause;
        uint64_t offset;
        pfz_status status;
    } rows[] = {
        {"28b52ffe", "magic number", 0, PFZ_ERR_INVALID},
        {MAGIC "08", "reserved bit", 4, PFZ_ERR_INVALID},
        {MAGIC "00 89", "limit is 128 MiB", 5, PFZ_ERR_LIMIT},
        {MAGIC "00 ff", "limit is 128 MiB", 5, PFZ_ERR_LIMIT},
        {MAGIC "e0 ffffffffffffffff", "limit is 128 MiB", 5, PFZ_ERR_LIMIT},
        {MAGIC "01 00 07", "dictionary 7", 5, PFZ_ERR_UNSUPPORTED},
        {MAGIC "24 00 010000 99e9d850", "checksum", 9, PFZ_ERR_INVALID},
        {MAGIC "20 02 090000 61", "holds less", 9, PFZ_ERR_INVALID},
        {MAGIC "20 01 080000 61 090000 61", "holds more", 13, PFZ_ERR_INVALID},
        {MAGIC "80 00 01000000 110000 61", "holds more", 13, PFZ_ERR_INVALID},
        {FRAME "070000", "reserved type", 6, PFZ_ERR_INVALID},
        {FRAME "092000", "larger than", 6, PFZ_ERR_INVALID},
        {FRAME "050000", "empty", 6, PFZ_ERR_INVALID},
        {FRAME "150000 1861", "literals run past", 9, PFZ_ERR_INVALID},
        {FRAME "250000 1540 61 00", "more literals than a block", 9, PFZ_ERR_INVALID},
        {FRAME "2d0000 434000 16 00", "reuse a Huffman table", 9, PFZ_ERR_INVALID},
        {FRAME "3d0000 52c000 8010 16 00", "last literal", 9, PFZ_ERR_INVALID},
        {FRAME "3d0000 42c000 80c0 16 00", "too deep", 9, PFZ_ERR_INVALID},
        {FRAME "3d0000 42c000 8131 16 00", "whole tree", 9, PFZ_ERR_INVALID},
        {FRAME "250000 00 01 fc 01", "reuse an FSE table", 9, PFZ_ERR_INVALID},
        {FRAME "250000 00 01 80 05", "FSE table is too large", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 020203 06", "before its frame", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 000103 03", "offset is 0", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 030203 05", "more literals than there", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 020235 05", "unknown code", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 020203 0a", "bits are left", 9, PFZ_ERR_INVALID},
        {FRAME "4d0000 106162 01 54 020203 02", "run past", 9, PFZ_ERR_INVALID},
        {FRAME "550000 106162 01 54 02022e 0014", "more than its frame", 9, PFZ_ERR_INVALID},
        /* A frame cannot refer to the one before it. */
        {FRAME "090000 61" FRAME "4d0000 106162 01 54 020203 06", "before", 19, PFZ_ERR_INVALID},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        test_context("%s", rows[i].hex);
        for (size_t chunk_size = 1; chunk_size < 30; chunk_size++) {
            outcome got = decode_hex(rows[i].hex, chunk_size);
            CHECK_CONTAINS(got.error.message, rows[i].cause);
            CHECK_EQ(got.status, rows[i].status);
            CHECK_EQ(got.error.offset, rows[i].offset);
            pfz_buf_free(&got.plain);
        }
    }
}

/* The zstd program made it from zstd_make_input 1 to 4, 6000 bytes each, with checksums. */
static size_t load_sample(uint8_t *data, size_t capacity)
{
    FILE *file = fopen(SOURCE_DIR "/tests/zstd/four_frames.zst", "rb");
    CHECK(file);
    size_t size = fread(data, 1, capacity, file);
    fclose(file);
    CHECK(size > 0 && size < capacity);
    return size;
}

TEST(any_cut_gives_the_same_content_or_its_start)
{
    uint8_t data[24000];
    size_t size = load_sample(data, sizeof data);
    outcome whole = decode(data, size, size);
    CHECK_EQ(whole.status, PFZ_OK);
    CHECK_EQ(whole.plain.size, 24000);
    CHECK_EQ(whole.end, PFZ_ZSTD_BETWEEN_FRAMES);
    for (size_t cut = 1; cut < size; cut += 1 + cut / 30) {
        test_context("cut at %zu", cut);
        outcome chunked = decode(data, size, cut), shortened = decode(data, cut, size);
        CHECK(!chunked.status && !shortened.status);
        CHECK(chunked.plain.size == whole.plain.size && starts_with(&whole.plain, &chunked.plain));
        CHECK(starts_with(&whole.plain, &shortened.plain));
        pfz_buf_free(&chunked.plain);
        pfz_buf_free(&shortened.plain);
    }
    pfz_buf_free(&whole.plain);
}

TEST(a_flipped_bit_never_passes_as_other_content)
{
    uint8_t data[24000];
    size_t size = load_sample(data, sizeof data), refused = 0;
    outcome whole = decode(data, size, size);
    pfz_rng rng = pfz_rng_seeded(1, 0);
    for (int round = 0; round < 2000; round++) {
        size_t bit = pfz_rng_below(&rng, 8 * size);
        test_context("bit %zu", bit);
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        outcome got = decode(data, size, size);
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        refused += got.status != PFZ_OK;
        if (!got.status && got.end == PFZ_ZSTD_BETWEEN_FRAMES)
            CHECK(got.plain.size == whole.plain.size && starts_with(&whole.plain, &got.plain));
        pfz_buf_free(&got.plain);
    }
    CHECK(refused > 1900);
    pfz_buf_free(&whole.plain);
}
