/* The binary and text codecs. */
#include <stdlib.h>
#include <string.h>

#include "lib/attr/attr.h"
#include "lib/base/rng.h"
#include "support/test.h"

static pfz_attr *parse(const char *text)
{
    pfz_error error;
    pfz_attr *attr = pfz_attr_parse(text, strlen(text), &error);
    if (!attr)
        FAIL("%s: %s", text, error.message);
    return attr;
}

static void check_round_trip(const uint8_t *bytes, size_t length, pfz_byte_order order)
{
    uint8_t again[256];
    pfz_attr *decoded = pfz_attr_decode(bytes, length, order, NULL);
    CHECK(decoded != NULL);
    char *text = pfz_attr_format(decoded);
    pfz_attr *parsed = parse(text);
    CHECK_EQ(pfz_attr_length(parsed), length);
    pfz_attr_encode(parsed, order, again);
    if (memcmp(again, bytes, length) != 0)
        FAIL("changed on the way through: %s", text);
    free(text);
    pfz_attr_free(decoded);
    pfz_attr_free(parsed);
}

/* The bytes lie at the end of an allocation, so a sanitizer sees any read past a cut field. */
TEST(any_bytes_of_any_length_survive_in_both_orders)
{
    for (size_t length = 1; length <= 256; length++) {
        uint8_t *bytes = malloc(length);
        CHECK(bytes != NULL);
        for (uint64_t seed = 0; seed < 16; seed++) {
            pfz_rng rng = pfz_rng_seeded(seed, length);
            test_context("length %zu, seed %u", length, (unsigned)seed);
            for (size_t i = 0; i < length; i++)
                bytes[i] = seed % 2 && !pfz_rng_one_in(&rng, 12) ? 0 : (uint8_t)pfz_rng_next(&rng);
            check_round_trip(bytes, length, PFZ_LITTLE_ENDIAN);
            check_round_trip(bytes, length, PFZ_BIG_ENDIAN);
        }
        free(bytes);
    }
}

TEST(fields_do_not_overlap)
{
    PFZ_FOR_EACH_FIELD (field) {
        pfz_attr *attr = pfz_attr_new(PFZ_ATTR_KNOWN_SIZE);
        pfz_attr_set(attr, PFZ_ATTR_SIZE, 0);
        CHECK(pfz_attr_set(attr, field, pfz_low_bits(pfz_fields[field].width)));
        PFZ_FOR_EACH_FIELD (other) {
            test_context("%s and %s", pfz_fields[field].name, pfz_fields[other].name);
            CHECK(other == field || pfz_attr_get(attr, other) == 0 ||
                  pfz_fields[field].style == PFZ_STYLE_OVERLAY ||
                  pfz_fields[other].style == PFZ_STYLE_OVERLAY);
        }
        pfz_attr_free(attr);
    }
}

/* The system's header is mostly too old for these, so their places are written out. */
TEST(recent_fields_lie_where_the_kernel_has_them)
{
    static const struct {
        const char *text;
        size_t byte;
        uint8_t value;
        size_t size;
    } rows[] = {
        {"defer_callchain", 44, 0x40, 64},
        {"defer_output", 44, 0x80, 64},
        {"aux_start_paused", 116, 1, 120},
        {"aux_pause", 116, 2, 120},
        {"aux_resume", 116, 4, 120},
        {"config3=1", 128, 1, 136},
        {"config4=1", 136, 1, 144},
        {"sample_simd_regs_enabled=1", 144, 1, 176},
        {"sample_simd_pred_reg_qwords=1", 146, 1, 176},
        {"sample_simd_vec_reg_qwords=1", 148, 1, 176},
        {"sample_simd_pred_reg_intr=1", 152, 1, 176},
        {"sample_simd_pred_reg_user=1", 156, 1, 176},
        {"sample_simd_vec_reg_intr=1", 160, 1, 176},
        {"sample_simd_vec_reg_user=1", 168, 1, 176},
        {"branch_sample_type=COUNTERS", 74, 8, 80},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        pfz_attr *attr = parse(rows[i].text);
        test_context("%s", rows[i].text);
        CHECK_EQ(attr->length, rows[i].size);
        CHECK_EQ(attr->bytes[rows[i].byte], rows[i].value);
        pfz_attr_free(attr);
    }
}

TEST(a_union_prints_under_the_name_in_use)
{
    pfz_attr *attr = parse("type=5 config1=0x10 config2=4 sample_period=9 freq bp_type=2");
    char *text = pfz_attr_format(attr);
    CHECK_STR(text, "type=BREAKPOINT size=72 config=0x0 sample_freq=9 freq=1 bp_type=W "
                    "bp_addr=0x10 bp_len=0x4");
    free(text);
    pfz_attr_free(attr);
}

TEST(a_mistake_is_named_and_placed)
{
    static const struct {
        const char *text, *message;
        uint64_t offset;
    } rows[] = {
        {"type=1 inhert", "did you mean inherit?", 7},
        {"sample_type=IP|TIMER", "did you mean TIME?", 0},
        {"freq precise_ip=4", "does not fit in 2 bits", 5},
        {"sample_period=1 sample_freq=2", "given twice", 16},
        {"length=65537", "past the limit", 0},
        {"size=64 config3=1", "need 129 bytes", PFZ_NO_OFFSET},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        pfz_error error;
        test_context("%s", rows[i].text);
        CHECK(!pfz_attr_parse(rows[i].text, strlen(rows[i].text), &error));
        CHECK_CONTAINS(error.message, rows[i].message);
        CHECK_EQ(error.offset, rows[i].offset);
    }
}
