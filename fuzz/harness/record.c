/*
 * One record against its attr: what decodes encodes, in either byte order, to a record with the
 * same fields. The input is the attr's length in 8-byte words with the byte order as its top bit,
 * then the attr, then the record.
 */
#include "common/os/alloc.h"
#include "harness/recording.h"
#include "lib/record/print.h"

static void check_encoding(const pfz_record *record, const pfz_layout *layout, pfz_byte_order order)
{
    pfz_buf bytes = {0};
    pfz_error error;
    /* Padding that the stored record left out can take it past the limit. */
    if (pfz_record_encode(record, layout, order, &bytes, &error) != PFZ_OK) {
        harness_check_error(&error);
        REQUIRE(error.status == PFZ_ERR_LIMIT && record->bytes.size > PFZ_RECORD_MAX_SIZE - 8);
        pfz_buf_free(&bytes);
        return;
    }
    pfz_decoder *decoder = must_have(pfz_decoder_new());
    const pfz_record *again =
        pfz_decoder_decode(decoder, layout->attr, bytes.data, bytes.size, order, NULL);
    if (record->exact && (order == record->order || !has_guessed_layout(record))) {
        REQUIRE(again && again->exact);
        REQUIRE(digest_record(0, again) == digest_record(0, record));
    }
    pfz_decoder_free(decoder);
    pfz_buf_free(&bytes);
}

static void check_printing(const pfz_record *record, bool json)
{
    pfz_buf text = {0};
    pfz_print_record(&(pfz_printer){.out = &text, .json = json}, record);
    harness_check_printable(text.data, text.size);
    pfz_buf_free(&text);
}

/* A record built from nothing but a type is one that a caller of the writer may give. */
static void check_empty_record(uint32_t type, const pfz_layout *layout)
{
    pfz_buf bytes = {0};
    pfz_decoder decoder = {0};
    REQUIRE(pfz_record_encode(&(pfz_record){.type = type}, layout, PFZ_LITTLE_ENDIAN, &bytes,
                              NULL) == PFZ_OK);
    REQUIRE(pfz_record_decode(&decoder, layout, bytes.data, bytes.size, PFZ_LITTLE_ENDIAN, NULL));
    pfz_arena_free(&decoder.arena);
    pfz_buf_free(&bytes);
}

static void run_short_of_memory(const pfz_layout *layout, pfz_cursor input, pfz_rng *rng)
{
    pfz_decoder decoder = {0};
    pfz_buf bytes = {0};
    pfz_error error;
    allocations_fail_after(pfz_rng_below(rng, 4));
    const pfz_record *record =
        pfz_record_decode(&decoder, layout, input.at, input.left, input.order, &error);
    bool done = record && pfz_record_encode(record, layout, input.order, &bytes, &error) == PFZ_OK;
    if (allocations_restore())
        REQUIRE(!done && error.status == PFZ_ERR_NO_MEMORY);
    pfz_buf_free(&bytes);
    pfz_arena_free(&decoder.arena);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_cursor input = pfz_cursor_over(data, size, PFZ_LITTLE_ENDIAN);
    uint8_t first = pfz_take8(&input);
    size_t length = 8u * (first & 0x1f);
    const uint8_t *attr_bytes = pfz_take(&input, length);
    if (input.overrun)
        return;
    input.order = first & 0x80 ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    pfz_attr *attr =
        length ? must_have(pfz_attr_decode(attr_bytes, length, input.order, NULL)) : NULL;
    pfz_layout layout = pfz_layout_of(attr);

    pfz_error error;
    pfz_decoder *decoder = must_have(pfz_decoder_new());
    const pfz_record *record =
        pfz_decoder_decode(decoder, attr, input.at, input.left, input.order, &error);
    if (record) {
        REQUIRE(record->bytes.size + record->payload.size <= input.left);
        check_encoding(record, &layout, PFZ_LITTLE_ENDIAN);
        check_encoding(record, &layout, PFZ_BIG_ENDIAN);
        check_printing(record, false);
        check_printing(record, true);
        check_empty_record(record->type, &layout);
        if (pfz_rng_one_in(rng, 4))
            run_short_of_memory(&layout, input, rng);
    } else {
        harness_check_error(&error);
    }
    pfz_decoder_free(decoder);
    pfz_attr_free(attr);
}
