/* A whole record: its header, its body or sample, its trailer and its payload. */
#include "lib/record/record.h"

#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>

static const pfz_sample no_sample;

pfz_decoder *pfz_decoder_new(void)
{
    return calloc(1, sizeof(pfz_decoder));
}

void pfz_decoder_free(pfz_decoder *decoder)
{
    if (decoder)
        pfz_arena_free(&decoder->arena);
    free(decoder);
}

/*
 * Over the bytes of the record from `start` to `end`. Members are set one by one, because
 * compilers build a whole struct on the stack and copy it, which stalls the CPU on every record.
 */
static void start_decoding(pfz_decoder *decoder, const pfz_layout *layout, size_t start, size_t end,
                           pfz_decoding *decoding)
{
    const pfz_record *record = &decoder->record;
    memset(decoding, 0, sizeof *decoding);
    decoding->cursor.at = record->bytes.data + start;
    decoding->cursor.left = decoding->start_left = end - start;
    decoding->cursor.order = record->order;
    decoding->arena = &decoder->arena;
    decoding->misc = record->misc;
    decoding->read_format = layout->read_format;
}

/* A sample is large, and most fill only the members before `raw`. */
static void clear_sample(pfz_decoder *decoder, const pfz_layout *layout)
{
    const uint64_t early_fields = (PFZ_SAMPLE_RAW - 1) | PFZ_SAMPLE_IDENTIFIER;
    memset(&decoder->sample, 0, decoder->sample_bytes_used);
    decoder->sample_bytes_used =
        layout->sample_fields & ~early_fields ? sizeof(pfz_sample) : offsetof(pfz_sample, raw);
}

typedef enum branch_form {
    AS_THE_ATTR_SAYS,
    BARE,
    WITH_GROUP_COUNTERS
} branch_form;

static inline bool decode_sample(pfz_decoder *decoder, const pfz_layout *layout, branch_form form,
                                 pfz_decoding *decoding)
{
    start_decoding(decoder, layout, PFZ_RECORD_HEADER_SIZE, decoder->record.bytes.size, decoding);
    clear_sample(decoder, layout);
    decoder->sample.period = layout->period;
    decoder->sample.branches.bare = form == BARE;
    decoder->sample.branches.of_group = form == WITH_GROUP_COUNTERS;
    decoder->record.body = decoder->record.sample = &decoder->sample;
    return pfz_sample_decode(layout, false, decoding, &decoder->sample);
}

static bool decode_body(pfz_decoder *decoder, const pfz_layout *layout, const pfz_schema *schema,
                        size_t end, pfz_decoding *decoding)
{
    start_decoding(decoder, layout, PFZ_RECORD_HEADER_SIZE, end, decoding);
    if (!schema)
        return true;
    void *body = pfz_arena_zeroed(&decoder->arena, 1, schema->struct_size);
    decoder->record.body = body;
    return body && pfz_schema_decode(schema, decoding, body);
}

/* Tools that make up a kernel's records do not always add the trailer. */
static bool decode_with_trailer(pfz_decoder *decoder, const pfz_layout *layout,
                                const pfz_schema *schema, pfz_decoding *decoding)
{
    pfz_record *record = &decoder->record;
    size_t size = record->bytes.size;
    size_t trailer_size = pfz_is_kernel_record(record->type) ? 8u * layout->trailer_step_count : 0;
    if (trailer_size && trailer_size <= size - PFZ_RECORD_HEADER_SIZE &&
        decode_body(decoder, layout, schema, size - trailer_size, decoding)) {
        pfz_decoding trailer;
        size_t stale = pfz_may_be_oversized(record->type) ? decoding->cursor.left : 0;
        start_decoding(decoder, layout, size - trailer_size - stale, size - stale, &trailer);
        decoding->cursor.at += stale ? trailer_size : 0;
        clear_sample(decoder, layout);
        record->sample = &decoder->sample;
        return pfz_sample_decode(layout, true, &trailer, &decoder->sample);
    }
    record->no_trailer = trailer_size != 0;
    return decode_body(decoder, layout, schema, size, decoding);
}

/* Nothing marks a branch stack that is unlike its attr, so the reading that fills the record wins.
 */
static bool decode_sample_any_way(pfz_decoder *decoder, const pfz_layout *layout,
                                  pfz_decoding *decoding)
{
    bool fits = decode_sample(decoder, layout, AS_THE_ATTR_SAYS, decoding);
    if ((fits && !decoding->cursor.left) || !(layout->sample_fields & PFZ_SAMPLE_BRANCH_STACK))
        return fits;
    uint64_t type = layout->branch_sample_type;
    if (decoder->some_event_counts_branches && !(type & PFZ_SAMPLE_BRANCH_COUNTERS) &&
        decode_sample(decoder, layout, WITH_GROUP_COUNTERS, decoding) && !decoding->cursor.left)
        return true;
    if (type & (PFZ_SAMPLE_BRANCH_HW_INDEX | PFZ_SAMPLE_BRANCH_COUNTERS) &&
        decode_sample(decoder, layout, BARE, decoding) && (!fits || !decoding->cursor.left))
        return true;
    return decode_sample(decoder, layout, AS_THE_ATTR_SAYS, decoding);
}

static pfz_status decode_fields(pfz_decoder *decoder, const pfz_layout *layout, pfz_error *error)
{
    pfz_record *record = &decoder->record;
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    pfz_decoding decoding;
    bool decoded =
        record->type == PFZ_RECORD_SAMPLE
            ? decode_sample_any_way(decoder, layout, &decoding)
            : decode_with_trailer(decoder, layout, kind ? kind->schema : NULL, &decoding);
    if (decoder->arena.failed)
        return pfz_fail_no_memory(error);
    if (!decoded) {
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "a %s record of %zu bytes cannot hold its %s",
                        pfz_record_type_name(record->type), record->bytes.size,
                        decoding.failed_at ? decoding.failed_at : "fields");
    }
    record->extra = (pfz_bytes){decoding.cursor.at, decoding.cursor.left};
    record->exact =
        kind && !kind->raw && !record->extra.size && !decoding.odd_padding && !record->no_trailer;
    return PFZ_OK;
}

pfz_record *pfz_record_decode(pfz_decoder *decoder, const pfz_layout *layout, const void *bytes,
                              size_t size, pfz_byte_order order, pfz_error *error)
{
    if (size < PFZ_RECORD_HEADER_SIZE) {
        pfz_fail(error, PFZ_ERR_TRUNCATED, PFZ_NO_OFFSET, "%zu bytes are no record header", size);
        return NULL;
    }
    pfz_record_header header = pfz_record_header_at(bytes, order);
    if (header.size < PFZ_RECORD_HEADER_SIZE) {
        pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                 "a record's size is %" PRIu32 ", less than its header", header.size);
        return NULL;
    }
    uint64_t payload = header.size <= size ? pfz_record_payload_size(bytes, header, order) : 0;
    if (header.size > size || payload > size - header.size) {
        pfz_fail(error, PFZ_ERR_TRUNCATED, PFZ_NO_OFFSET,
                 "a record of type %" PRIu32 " is longer than the %zu bytes at hand", header.type,
                 size);
        return NULL;
    }
    pfz_arena_reset(&decoder->arena);
    pfz_record *record = &decoder->record;
    record->type = header.type;
    record->misc = header.misc;
    record->attr = pfz_is_kernel_record(header.type) ? layout->attr : NULL;
    record->bytes = (pfz_bytes){bytes, header.size};
    record->payload = (pfz_bytes){(const uint8_t *)bytes + header.size, (size_t)payload};
    record->order = order;
    record->sample = &no_sample;
    record->body = NULL;
    record->event = NULL;
    record->no_trailer = record->compressed = false;
    record->part = 0;
    record->offset = 0;
    return decode_fields(decoder, layout, error) == PFZ_OK ? record : NULL;
}

const pfz_record *pfz_decoder_decode(pfz_decoder *decoder, const pfz_attr *attr, const void *bytes,
                                     size_t size, pfz_byte_order order, pfz_error *error)
{
    pfz_layout layout = pfz_layout_of(attr);
    return pfz_record_decode(decoder, &layout, bytes, size, order, error);
}

static void encode_fields(const pfz_record *record, const pfz_layout *layout,
                          pfz_encoding *encoding)
{
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    const pfz_sample *sample = record->sample ? record->sample : &no_sample;
    bool is_sample = record->type == PFZ_RECORD_SAMPLE;
    if (is_sample)
        pfz_sample_encode(layout, false, encoding, sample);
    else if (kind && kind->schema && (record->body || !record->extra.size))
        pfz_schema_encode(kind->schema, encoding, record->body);
    size_t stale = pfz_may_be_oversized(record->type) ? record->extra.size : 0;
    pfz_put_padded(encoding->out, record->extra, record->extra.size - stale);
    if (!is_sample && pfz_is_kernel_record(record->type) && !record->no_trailer)
        pfz_sample_encode(layout, true, encoding, sample);
    pfz_put_padded(encoding->out, record->extra, stale);
}

pfz_status pfz_record_encode(const pfz_record *record, const pfz_layout *layout,
                             pfz_byte_order order, pfz_buf *out, pfz_error *error)
{
    pfz_encoding encoding = {out, out->size, order, record->misc, layout->read_format};
    pfz_buf_zeros(out, PFZ_RECORD_HEADER_SIZE);
    encode_fields(record, layout, &encoding);
    size_t size = out->size - encoding.start;
    bool wide = pfz_is_simpleperf_record(record->type);
    if (size > (wide ? UINT32_MAX : PFZ_RECORD_MAX_SIZE)) {
        pfz_buf_truncate(out, encoding.start);
        return pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                        "a record of %zu bytes is too long for its header", size);
    }
    pfz_put_padded(out, record->payload, record->payload.size);
    if (out->failed)
        return pfz_fail_no_memory(error);
    char *header = out->data + encoding.start;
    pfz_store32(header, record->type, order);
    pfz_store16(header + 4, wide ? (uint16_t)(size >> 16) : record->misc, order);
    pfz_store16(header + 6, (uint16_t)size, order);
    return PFZ_OK;
}
