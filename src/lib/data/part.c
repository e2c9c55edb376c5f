/* Cuts an input into records, and unpacks those that are compressed or split. */
#include "lib/data/reader.h"

enum {
    LARGEST_RECORD = 1 << 30, /* with its payload */
    /* A few bytes of input can claim, and then deliver, this many. */
    LARGEST_UNPACKED_RECORD = 32 << 20,
};

typedef enum cut_result {
    CUT_RECORD,
    CUT_NOTHING, /* no whole record is left */
    CUT_BROKEN,  /* the place of the next record is lost */
} cut_result;

static bool fill(pfz_part *part, pfz_input *input, size_t size)
{
    if (input->left >= size)
        return true;
    pfz_input_fill(input, size, &part->reader->failure);
    return input->left >= size && pfz_reader_ok(part->reader);
}

static bool is_text(uint8_t byte)
{
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t';
}

/* No record's type is so large that all four of its bytes are text. */
static bool starts_with_text(const uint8_t *at)
{
    return is_text(at[0]) && is_text(at[1]) && is_text(at[2]) && is_text(at[3]);
}

/* `perf record -o - >FILE 2>&1` mixes perf's messages into the records. */
static void skip_text(pfz_part *part)
{
    pfz_input *input = &part->input;
    uint64_t start = input->offset;
    while (fill(part, input, 4) && starts_with_text(input->at)) {
        for (uint8_t last = 0; last != '\n' && fill(part, input, 1) && is_text(*input->at);) {
            last = *input->at;
            pfz_input_skip(input, 1);
        }
    }
    if (input->offset != start) {
        pfz_reader_warn(part->reader, PFZ_ERR_INVALID, start,
                        "skipped %" PRIu64 " bytes of text among the records; was standard error "
                        "sent to this file?",
                        input->offset - start);
    }
}

static cut_result cut_record(pfz_part *part, pfz_input *input, pfz_framed *frame)
{
    pfz_reader *reader = part->reader;
    bool compressed = input == &part->inner;
    uint64_t offset = compressed ? part->packed_offset : input->offset;
    uint64_t limit = compressed ? LARGEST_UNPACKED_RECORD : LARGEST_RECORD;
    const char *what = compressed ? "compressed records" : "records";
    if (!fill(part, input, PFZ_RECORD_HEADER_SIZE))
        return CUT_NOTHING;
    pfz_record_header header = pfz_record_header_at(input->at, reader->info.order);
    if (header.size < PFZ_RECORD_HEADER_SIZE || starts_with_text(input->at)) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, offset,
                        "type %" PRIu32 " and size %" PRIu32
                        " are no record's header; the %s after it are lost",
                        header.type, header.size, what);
        return CUT_BROKEN;
    }
    uint64_t payload = 0;
    if (header.size <= limit) {
        if (!fill(part, input, header.size))
            return CUT_NOTHING;
        payload = pfz_record_payload_size(input->at, header, reader->info.order);
    }
    if (header.size > limit || payload > limit - header.size) {
        pfz_reader_warn(reader, PFZ_ERR_LIMIT, offset,
                        "a record of type %" PRIu32 " claims more than %" PRIu64
                        " MiB; the %s after it are lost",
                        header.type, limit >> 20, what);
        return CUT_BROKEN;
    }
    size_t size = header.size + (size_t)payload;
    if (size > input->end - input->offset || !fill(part, input, size))
        return CUT_NOTHING;
    *frame = (pfz_framed){{input->at, size}, offset, part->number, compressed};
    pfz_input_skip(input, size);
    return CUT_RECORD;
}

static void unpack_more(pfz_part *part)
{
    pfz_reader *reader = part->reader;
    pfz_error error;
    pfz_status status = pfz_zstd_decode(part->zstd, &part->packed, &part->unpacked, &error);
    uint64_t limit = reader->options.max_decompressed;
    if (status == PFZ_OK) {
        reader->info.decompressed_bytes += part->unpacked.size;
        if (!limit || reader->info.decompressed_bytes <= limit)
            return;
        pfz_fail(&reader->failure, PFZ_ERR_LIMIT, part->packed_offset,
                 "the records decompress to more than the limit of %" PRIu64 " bytes", limit);
    } else if (status == PFZ_ERR_NO_MEMORY) {
        pfz_fail(&reader->failure, status, part->packed_offset, "%s", error.message);
    } else {
        pfz_reader_warn(reader, status, part->packed_offset,
                        "%s; the compressed records after it are lost", error.message);
    }
    part->inner_broken = true;
    part->unpacked.size = 0;
}

/* Ends whenever the compressed record at hand does, and goes on with the next. */
static ptrdiff_t read_unpacked(void *context, void *buffer, size_t size)
{
    pfz_part *part = context;
    if (!part->unpacked.size && !part->inner_broken)
        unpack_more(part);
    size = PFZ_MIN(size, part->unpacked.size);
    if (size) {
        memcpy(buffer, part->unpacked.data, size);
        part->unpacked.data += size;
        part->unpacked.size -= size;
    }
    return (ptrdiff_t)size;
}

static void start_unpacking(pfz_part *part, const pfz_framed *frame, uint32_t type)
{
    pfz_reader *reader = part->reader;
    pfz_cursor body = pfz_cursor_over(frame->bytes.data, frame->bytes.size, reader->info.order);
    pfz_take(&body, PFZ_RECORD_HEADER_SIZE);
    uint64_t size = type == PFZ_RECORD_COMPRESSED2 ? pfz_take64(&body) : body.left;
    const uint8_t *data = pfz_take(&body, size);
    reader->info.compressed_records++;
    if (part->inner_broken)
        return;
    if (body.overrun) {
        pfz_reader_warn(reader, PFZ_ERR_INVALID, frame->offset,
                        "a COMPRESSED2 record cannot hold its data; the compressed records after "
                        "it are lost");
        part->inner_broken = true;
        return;
    }
    if (!part->zstd) {
        part->inner = pfz_input_of_stream(read_unpacked, part);
        if (!(part->zstd = pfz_zstd_new()))
            pfz_fail_no_memory(&reader->failure);
    }
    part->packed = (pfz_zstd_bytes){data, (size_t)size};
    part->packed_offset = frame->offset;
}

static void warn_of_leftovers(pfz_part *part, cut_result last)
{
    pfz_reader *reader = part->reader;
    const pfz_input *input = &part->input;
    uint64_t left = input->seekable ? input->end - input->offset : input->left;
    if (last == CUT_NOTHING && left) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, input->offset,
                        "the last record is cut off after %" PRIu64 " bytes", left);
    }
    if (part->zstd && !part->inner_broken &&
        (part->inner.left || pfz_zstd_where(part->zstd) == PFZ_ZSTD_CUT_SHORT)) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, part->packed_offset,
                        "the compressed records are cut off");
    }
    if (part->split.size)
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, input->offset, "a split record has no end");
}

static void count_bytes_read(pfz_part *part)
{
    part->reader->info.bytes_read += part->input.offset - part->counted;
    part->counted = part->input.offset;
}

static bool next_stored(pfz_part *part, pfz_framed *frame)
{
    pfz_reader *reader = part->reader;
    if (part->zstd && !part->inner_broken) {
        cut_result inner = cut_record(part, &part->inner, frame);
        if (inner == CUT_RECORD)
            return true;
        part->inner_broken |= inner == CUT_BROKEN;
    }
    if (!pfz_reader_ok(reader))
        return false;
    skip_text(part);
    cut_result outer = cut_record(part, &part->input, frame);
    count_bytes_read(part);
    if (outer != CUT_RECORD && pfz_reader_ok(reader))
        warn_of_leftovers(part, outer);
    return outer == CUT_RECORD;
}

static bool is_compressed(uint32_t type)
{
    return type == PFZ_RECORD_COMPRESSED || type == PFZ_RECORD_COMPRESSED2;
}

static bool is_split(uint32_t type)
{
    return type == PFZ_RECORD_SIMPLEPERF_SPLIT || type == PFZ_RECORD_SIMPLEPERF_SPLIT_END;
}

static void add_piece(pfz_part *part, const pfz_framed *frame)
{
    if (part->split.size <= LARGEST_UNPACKED_RECORD) {
        pfz_buf_append(&part->split, frame->bytes.data + PFZ_RECORD_HEADER_SIZE,
                       frame->bytes.size - PFZ_RECORD_HEADER_SIZE);
    }
    if (part->split.failed)
        pfz_fail_no_memory(&part->reader->failure);
}

static bool join_pieces(pfz_part *part, pfz_framed *frame)
{
    pfz_reader *reader = part->reader;
    const uint8_t *data = (const uint8_t *)part->split.data;
    size_t size = part->split.size;
    if (size >= PFZ_RECORD_HEADER_SIZE && size <= LARGEST_UNPACKED_RECORD) {
        pfz_record_header header = pfz_record_header_at(data, reader->info.order);
        if (header.size <= size && !starts_with_text(data) && !is_split(header.type) &&
            !is_compressed(header.type) &&
            pfz_record_payload_size(data, header, reader->info.order) == size - header.size) {
            frame->bytes = (pfz_bytes){data, size};
            return part->split_delivered = true;
        }
    }
    pfz_reader_warn(reader, PFZ_ERR_INVALID, frame->offset,
                    "skipped split records that do not join into one of at most %d MiB",
                    LARGEST_UNPACKED_RECORD >> 20);
    reader->info.skipped_records++;
    pfz_buf_truncate(&part->split, 0);
    return false;
}

/* Nearly every record is a sample that lies whole in the window, and needs no other check. */
static bool cut_plain_sample(pfz_part *part, pfz_framed *frame)
{
    pfz_input *input = &part->input;
    if (part->zstd || input->left < PFZ_RECORD_HEADER_SIZE)
        return false;
    pfz_record_header header = pfz_record_header_at(input->at, part->reader->info.order);
    if (header.type != PFZ_RECORD_SAMPLE || header.size < PFZ_RECORD_HEADER_SIZE ||
        header.size > input->left)
        return false;
    *frame = (pfz_framed){{input->at, header.size}, input->offset, part->number};
    pfz_input_skip(input, header.size);
    count_bytes_read(part);
    return true;
}

bool pfz_part_next(pfz_part *part, pfz_framed *frame)
{
    pfz_reader *reader = part->reader;
    if (part->split_delivered)
        pfz_buf_free(&part->split);
    part->split_delivered = false;
    if (cut_plain_sample(part, frame))
        return true;
    while (pfz_reader_ok(reader) && next_stored(part, frame)) {
        uint32_t type = pfz_load32(frame->bytes.data, reader->info.order);
        if (is_compressed(type) && frame->compressed) {
            pfz_reader_warn(reader, PFZ_ERR_INVALID, frame->offset,
                            "skipped a compressed record inside another");
            reader->info.skipped_records++;
        } else if (is_compressed(type)) {
            start_unpacking(part, frame, type);
        } else if (type == PFZ_RECORD_SIMPLEPERF_SPLIT) {
            add_piece(part, frame);
        } else if (type != PFZ_RECORD_SIMPLEPERF_SPLIT_END || join_pieces(part, frame)) {
            return true;
        }
    }
    return false;
}

void pfz_part_close(pfz_part *part)
{
    pfz_input_close(&part->input);
    pfz_input_close(&part->inner);
    pfz_buf_free(&part->split);
    pfz_zstd_free(part->zstd);
    part->zstd = NULL;
    part->ended = true;
}
