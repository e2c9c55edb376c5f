/* Frames and blocks (RFC 8878, 3.1), as a machine that can wait for input at any byte. */
#include "lib/base/error.h"
#include "lib/zstd/block.h"
#include "lib/zstd/xxh64.h"
#include "lib/zstd/zstd.h"

#include <inttypes.h>
#include <stdlib.h>

#define FRAME_MAGIC UINT32_C(0xfd2fb528)
#define SKIPPABLE_MAGIC UINT32_C(0x184d2a50) /* with any low four bits */

enum {
    SINGLE_SEGMENT = 0x20,
    RESERVED_BIT = 0x08,
    HAS_CHECKSUM = 0x04,
    WORD_SIZE = 4,
    BLOCK_HEADER_SIZE = 3,
};

typedef enum stream_part {
    MAGIC,
    SKIPPED_SIZE,
    SKIPPED_DATA,
    DESCRIPTOR,
    FRAME_HEADER,
    BLOCK_HEADER,
    RAW_BLOCK,
    RLE_BLOCK,
    COMPRESSED_BLOCK,
    CHECKSUM,
} stream_part;

struct pfz_zstd {
    stream_part part; /* what comes next */
    size_t part_size;
    uint64_t part_offset;
    pfz_buf gathered;  /* the start of a part that is split between inputs */
    pfz_error failure; /* its status is PFZ_OK until there is one */

    uint8_t descriptor;
    bool has_content_size;
    uint64_t content_size;
    uint64_t produced;
    pfz_xxh64 hash;

    bool last_block;
    size_t block_size;
    pfz_buf literals;
    pfz_window window;

    /* These are large, and are set before they are used. */
    pfz_huffman huffman;
    pfz_sequence_state sequences;
};

static void expect(pfz_zstd *zstd, stream_part part, size_t size)
{
    zstd->part = part;
    zstd->part_size = size;
}

pfz_zstd *pfz_zstd_new(void)
{
    pfz_zstd *zstd = malloc(sizeof *zstd);
    if (zstd) {
        memset(zstd, 0, offsetof(pfz_zstd, huffman));
        expect(zstd, MAGIC, WORD_SIZE);
    }
    return zstd;
}

void pfz_zstd_free(pfz_zstd *zstd)
{
    if (!zstd)
        return;
    pfz_buf_free(&zstd->gathered);
    pfz_buf_free(&zstd->literals);
    free(zstd->window.data);
    free(zstd);
}

static void refuse(pfz_zstd *zstd, pfz_flaw flaw)
{
    if (flaw == pfz_zstd_no_memory)
        pfz_fail_no_memory(&zstd->failure);
    else
        pfz_fail(&zstd->failure, PFZ_ERR_INVALID, zstd->part_offset, "bad zstd data: %s", flaw);
}

static void read_magic(pfz_zstd *zstd, pfz_cursor in)
{
    uint32_t magic = pfz_take32(&in);
    if (magic == FRAME_MAGIC)
        expect(zstd, DESCRIPTOR, 1);
    else if (magic >> 4 == SKIPPABLE_MAGIC >> 4)
        expect(zstd, SKIPPED_SIZE, WORD_SIZE);
    else
        refuse(zstd, "a frame does not start with the magic number");
}

static void skip(pfz_zstd *zstd, size_t size)
{
    if (size)
        expect(zstd, SKIPPED_DATA, size);
    else
        expect(zstd, MAGIC, WORD_SIZE);
}

static void read_skipped_size(pfz_zstd *zstd, pfz_cursor in)
{
    skip(zstd, pfz_take32(&in));
}

static void read_skipped_data(pfz_zstd *zstd, pfz_cursor in)
{
    skip(zstd, zstd->part_size - in.left);
}

static size_t dictionary_id_bytes(uint8_t descriptor)
{
    return 1U << (descriptor & 3) >> 1;
}

static size_t content_size_bytes(uint8_t descriptor)
{
    unsigned flag = descriptor >> 6;
    return flag || descriptor & SINGLE_SEGMENT ? 1U << flag : 0;
}

static void read_descriptor(pfz_zstd *zstd, pfz_cursor in)
{
    uint8_t descriptor = zstd->descriptor = pfz_take8(&in);
    if (descriptor & RESERVED_BIT)
        refuse(zstd, "the reserved bit of a frame header is set");
    expect(zstd, FRAME_HEADER,
           !(descriptor & SINGLE_SEGMENT) + dictionary_id_bytes(descriptor) +
               content_size_bytes(descriptor));
}

static uint64_t take_number(pfz_cursor *in, size_t size)
{
    const uint8_t *bytes = pfz_take(in, size);
    return bytes ? pfz_load_short(bytes, size) : 0;
}

static void read_frame_header(pfz_zstd *zstd, pfz_cursor in)
{
    bool single_segment = zstd->descriptor & SINGLE_SEGMENT;
    unsigned window_code = single_segment ? 0 : pfz_take8(&in);
    uint64_t dictionary = take_number(&in, dictionary_id_bytes(zstd->descriptor));
    size_t size_bytes = content_size_bytes(zstd->descriptor);
    zstd->has_content_size = size_bytes != 0;
    zstd->content_size = take_number(&in, size_bytes) + (size_bytes == 2 ? 256 : 0);
    uint64_t reach =
        single_segment ? zstd->content_size : (8 + window_code % 8) * PFZ_BIT(7 + window_code / 8);

    if (dictionary) {
        pfz_fail(&zstd->failure, PFZ_ERR_UNSUPPORTED, zstd->part_offset,
                 "a zstd frame needs dictionary %" PRIu64, dictionary);
    } else if (reach > PFZ_ZSTD_WINDOW_LIMIT) {
        pfz_fail(&zstd->failure, PFZ_ERR_LIMIT, zstd->part_offset,
                 "a zstd frame needs a window of %" PRIu64 " bytes, and the limit is %d MiB", reach,
                 PFZ_ZSTD_WINDOW_LIMIT >> 20);
    } else {
        zstd->produced = 0;
        zstd->huffman.max_bits = 0;
        pfz_xxh64_begin(&zstd->hash);
        pfz_window_begin_frame(&zstd->window, (size_t)reach);
        pfz_sequences_begin_frame(&zstd->sequences);
        expect(zstd, BLOCK_HEADER, BLOCK_HEADER_SIZE);
    }
}

static void end_block(pfz_zstd *zstd)
{
    if (!zstd->last_block)
        expect(zstd, BLOCK_HEADER, BLOCK_HEADER_SIZE);
    else if (zstd->has_content_size && zstd->produced != zstd->content_size)
        refuse(zstd, "a frame holds less than its header says");
    else
        expect(zstd, zstd->descriptor & HAS_CHECKSUM ? CHECKSUM : MAGIC, WORD_SIZE);
}

static void read_block_header(pfz_zstd *zstd, pfz_cursor in)
{
    size_t header = (size_t)take_number(&in, BLOCK_HEADER_SIZE);
    stream_part type = (stream_part)(RAW_BLOCK + (header >> 1 & 3));
    zstd->last_block = header & 1;
    zstd->block_size = header >> 3;
    if (type > COMPRESSED_BLOCK)
        refuse(zstd, "a block has the reserved type");
    else if (zstd->block_size > zstd->window.block_limit)
        refuse(zstd, "a block is larger than its frame allows");
    else if (type == COMPRESSED_BLOCK && zstd->block_size == 0)
        refuse(zstd, "a compressed block is empty");
    else if (type == RAW_BLOCK && zstd->block_size == 0)
        end_block(zstd);
    else
        expect(zstd, type, type == RLE_BLOCK ? 1 : zstd->block_size);
}

/* Takes in what was added to the window. `missing` bytes of the block are still to come. */
static void accept_content(pfz_zstd *zstd, pfz_flaw flaw, size_t missing)
{
    const pfz_window *window = &zstd->window;
    size_t size = window->end - window->block_start;
    zstd->produced += size;
    if (!flaw && zstd->has_content_size && zstd->produced + missing > zstd->content_size)
        flaw = "a frame holds more than its header says";
    if (flaw) {
        refuse(zstd, flaw);
        return;
    }
    if (zstd->descriptor & HAS_CHECKSUM)
        pfz_xxh64_add(&zstd->hash, window->data + window->block_start, size);
    if (missing)
        expect(zstd, RAW_BLOCK, missing);
    else
        end_block(zstd);
}

static void read_raw_block(pfz_zstd *zstd, pfz_cursor in)
{
    accept_content(zstd, pfz_window_append(&zstd->window, in.at, in.left),
                   zstd->part_size - in.left);
}

static void read_rle_block(pfz_zstd *zstd, pfz_cursor in)
{
    accept_content(zstd, pfz_window_repeat(&zstd->window, pfz_take8(&in), zstd->block_size), 0);
}

static void read_compressed_block(pfz_zstd *zstd, pfz_cursor in)
{
    pfz_cursor literals;
    pfz_flaw flaw = pfz_literals_decode(&in, zstd->window.block_limit, &zstd->huffman,
                                        &zstd->literals, &literals);
    if (!flaw)
        flaw = pfz_sequences_decode(&zstd->sequences, in, literals, &zstd->window);
    accept_content(zstd, flaw, 0);
}

static void read_checksum(pfz_zstd *zstd, pfz_cursor in)
{
    if (pfz_take32(&in) != (uint32_t)pfz_xxh64_value(&zstd->hash))
        refuse(zstd, "a frame's checksum does not match its content");
    expect(zstd, MAGIC, WORD_SIZE);
}

static const struct {
    void (*read)(pfz_zstd *zstd, pfz_cursor in);
    bool piecewise; /* it takes whatever has arrived, so that a cut stream loses no more than it
                       must */
} parts[] = {
    [MAGIC] = {read_magic},
    [SKIPPED_SIZE] = {read_skipped_size},
    [SKIPPED_DATA] = {read_skipped_data, .piecewise = true},
    [DESCRIPTOR] = {read_descriptor},
    [FRAME_HEADER] = {read_frame_header},
    [BLOCK_HEADER] = {read_block_header},
    [RAW_BLOCK] = {read_raw_block, .piecewise = true},
    [RLE_BLOCK] = {read_rle_block},
    [COMPRESSED_BLOCK] = {read_compressed_block},
    [CHECKSUM] = {read_checksum},
};

/* Reads the next part, where it lies if it is whole, or keeps its start for later. */
static void feed(pfz_zstd *zstd, pfz_zstd_bytes *input)
{
    pfz_buf *gathered = &zstd->gathered;
    size_t size = PFZ_MIN(input->size, zstd->part_size - gathered->size);
    pfz_cursor in = pfz_cursor_over(input->data, size, PFZ_LITTLE_ENDIAN);
    input->data += size;
    input->size -= size;
    if (size < zstd->part_size && !parts[zstd->part].piecewise) {
        pfz_buf_append(gathered, in.at, size);
        if (gathered->failed)
            refuse(zstd, pfz_zstd_no_memory);
        if (gathered->size < zstd->part_size)
            return;
        in = pfz_cursor_over(gathered->data, gathered->size, PFZ_LITTLE_ENDIAN);
    }
    parts[zstd->part].read(zstd, in);
    zstd->part_offset += in.left;
    pfz_buf_truncate(gathered, 0);
}

pfz_status pfz_zstd_decode(pfz_zstd *zstd, pfz_zstd_bytes *input, pfz_zstd_bytes *output,
                           pfz_error *error)
{
    pfz_window *window = &zstd->window;
    *output = (pfz_zstd_bytes){0};
    while (input->size && !output->size && !zstd->failure.status) {
        pfz_window_begin_block(window);
        feed(zstd, input);
        if (window->end > window->block_start && !zstd->failure.status)
            *output = (pfz_zstd_bytes){window->data + window->block_start,
                                       window->end - window->block_start};
    }
    if (zstd->failure.status && error)
        *error = zstd->failure;
    return zstd->failure.status;
}

pfz_zstd_position pfz_zstd_where(const pfz_zstd *zstd)
{
    if (zstd->gathered.size || zstd->failure.status)
        return PFZ_ZSTD_CUT_SHORT;
    if (zstd->part == MAGIC)
        return PFZ_ZSTD_BETWEEN_FRAMES;
    return zstd->part == BLOCK_HEADER ? PFZ_ZSTD_BETWEEN_BLOCKS : PFZ_ZSTD_CUT_SHORT;
}
