/* Compressed records: a zstd stream of raw and repeated-byte blocks, cut anywhere. */
#include "common/os/alloc.h"
#include "lib/zstd/zstd.h"
#include "parser/mutator/model.h"

enum {
    UNPACKED_LIMIT = 16 << 20,
    BLOCK_LIMIT = 1024, /* the smallest window, so that blocks suit any */
    LEAST_RUN = 12,
    CARRIED_LIMIT = 32 << 10,
};

enum block_type {
    RAW_BLOCK = 0,
    RLE_BLOCK = 1
};

static void put_block(pfz_buf *stream, enum block_type type, const uint8_t *data, size_t size,
                      bool last)
{
    uint8_t header[4];
    pfz_store32(header, (uint32_t)size << 3 | (uint32_t)type << 1 | last, PFZ_LITTLE_ENDIAN);
    pfz_buf_append(stream, header, 3);
    pfz_buf_append(stream, data, type == RLE_BLOCK ? 1 : size);
}

static size_t run_length(const uint8_t *data, size_t size)
{
    size_t length = 1;
    while (length < size && data[length] == data[0])
        length++;
    return length;
}

static void put_blocks(pfz_buf *stream, pfz_bytes plain)
{
    for (size_t at = 0; at < plain.size;) {
        const uint8_t *data = plain.data + at;
        size_t most = PFZ_MIN(plain.size - at, BLOCK_LIMIT);
        size_t literal = 0;
        size_t run = 0;
        while (literal < most && (run = run_length(data + literal, most - literal)) < LEAST_RUN)
            literal += run;
        size_t size = literal ? literal : run;
        put_block(stream, literal ? RAW_BLOCK : RLE_BLOCK, data, size, false);
        at += size;
    }
}

static void put_carrier(const model *file, const char *data, size_t size, pfz_buf *out)
{
    size_t padded = file->compressed2 ? 8 + (size + 7) / 8 * 8 : size;
    pfz_buf_put32(out, file->compressed2 ? PFZ_RECORD_COMPRESSED2 : PFZ_RECORD_COMPRESSED,
                  file->order);
    pfz_buf_put16(out, 0, file->order);
    pfz_buf_put16(out, (uint16_t)(PFZ_RECORD_HEADER_SIZE + padded), file->order);
    if (file->compressed2)
        pfz_buf_put64(out, size, file->order);
    pfz_put_padded(out, (pfz_bytes){(const uint8_t *)data, size},
                   file->compressed2 ? padded - 8 : size);
}

void model_pack(const model *file, pfz_bytes plain, bool *open, pfz_rng *rng, pfz_buf *out)
{
    pfz_buf stream = {0};
    if (!*open) {
        pfz_buf_append(&stream, "\x28\xb5\x2f\xfd\0", 5);
        pfz_buf_putc(&stream, (char)(pfz_rng_below(rng, 11) << 3)); /* a window of 1 KiB to 1 MiB */
    }
    put_blocks(&stream, plain);
    /* perf never closes its frame, but other writers do. */
    *open = !pfz_rng_one_in(rng, 4);
    if (!*open)
        put_block(&stream, RAW_BLOCK, NULL, 0, true);
    for (size_t at = 0; at < stream.size;) {
        size_t size = PFZ_MIN(stream.size - at, CARRIED_LIMIT);
        if (pfz_rng_one_in(rng, 3))
            size = 1 + pfz_rng_below(rng, size);
        put_carrier(file, stream.data + at, size, out);
        at += size;
    }
    pfz_buf_free(&stream);
}

static bool is_carrier(const model_record *record)
{
    return record->type == PFZ_RECORD_COMPRESSED || record->type == PFZ_RECORD_COMPRESSED2;
}

static bool decompress(const model *file, pfz_zstd *zstd, const model_record *carrier,
                       size_t *budget, pfz_buf *plain)
{
    pfz_bytes body = model_record_body(carrier);
    pfz_cursor cursor = pfz_cursor_over(body.data, body.size, file->order);
    uint64_t size = carrier->type == PFZ_RECORD_COMPRESSED2 ? pfz_take64(&cursor) : body.size;
    pfz_zstd_bytes input = {cursor.at, (size_t)PFZ_MIN(size, cursor.left)};
    pfz_zstd_bytes output;
    do {
        if (pfz_zstd_decode(zstd, &input, &output, NULL) != PFZ_OK || output.size > *budget)
            return false;
        *budget -= output.size;
        pfz_buf_append(plain, output.data, output.size);
    } while (output.size);
    return true;
}

/* From where the stream stops making sense, its records stay as they are. */
void model_unpack(model *file)
{
    size_t budget = 0;
    for (size_t i = 0; i < file->record_count; i++)
        budget += is_carrier(&file->records[i]) ? 64 * file->records[i].bytes.size : 0;
    if (budget == 0)
        return;
    budget = PFZ_MIN(budget, UNPACKED_LIMIT);

    size_t count = file->record_count;
    const model_record *stored =
        memcpy(model_alloc(file, count, sizeof *stored), file->records, count * sizeof *stored);
    file->record_count = 0;
    pfz_zstd *zstd = must_have(pfz_zstd_new());
    pfz_buf plain = {0};
    bool sound = true;
    for (const model_record *record = stored; record < stored + count; record++) {
        if (!is_carrier(record) ||
            !(sound = sound && decompress(file, zstd, record, &budget, &plain))) {
            model_insert_record(file, file->record_count, *record);
            continue;
        }
        file->compressed2 = record->type == PFZ_RECORD_COMPRESSED2;
        pfz_cursor cursor =
            pfz_cursor_over(model_keep(file, plain.data, plain.size).data, plain.size, file->order);
        model_take_records(file, &cursor, true);
        pfz_buf_truncate(&plain, 0);
        pfz_buf_append(&plain, cursor.at, cursor.left);
        sound = cursor.left <= PFZ_RECORD_MAX_SIZE;
    }
    pfz_buf_free(&plain);
    pfz_zstd_free(zstd);
}
