/* Reading text as people save it, and showing text that cannot be trusted. */
#include "lib/base/text.h"

#include <string.h>

#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/rng.h"
#include "support/test.h"

TEST(lines_end_as_any_system_ends_them)
{
    static const char *const texts[] = {"a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb",
                                        "\357\273\277a\n\nb"};
    static const char *const wanted[] = {"a", "", "b"};
    for (size_t i = 0; i < PFZ_COUNT(texts); i++) {
        pfz_lines lines = {pfz_span_of(texts[i])};
        pfz_span line;
        test_context("text %zu", i);
        for (size_t number = 0; number < PFZ_COUNT(wanted); number++)
            CHECK(pfz_lines_next(&lines, &line) && pfz_span_equals(line, wanted[number]));
        CHECK(!pfz_lines_next(&lines, &line));
    }
}

TEST(numbers_are_whole_and_never_wrap)
{
    static const char *const refused[] = {
        "", "0x", "1.5", "1e3", "-1", "1 ", "18446744073709551616", "0x10000000000000000"};
    uint64_t value;
    int64_t negative;
    for (size_t i = 0; i < PFZ_COUNT(refused); i++) {
        test_context("'%s'", refused[i]);
        CHECK(!pfz_parse_uint(pfz_span_of(refused[i]), &value));
    }
    CHECK(pfz_parse_uint(pfz_span_of("18446744073709551615"), &value) && value == UINT64_MAX);
    CHECK(pfz_parse_uint(pfz_span_of("0XfF"), &value) && value == 255);
    CHECK(pfz_parse_int(pfz_span_of("-9223372036854775808"), &negative) && negative == INT64_MIN);
    CHECK(!pfz_parse_int(pfz_span_of("9223372036854775808"), &negative));
}

TEST(any_bytes_survive_quoting)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        pfz_rng rng = pfz_rng_seeded(seed, 0);
        char bytes[24];
        pfz_buf quoted = {0}, back = {0};
        test_context("seed %u", (unsigned)seed);
        pfz_rng_fill(&rng, bytes, sizeof bytes);
        pfz_buf_quoted(&quoted, bytes, sizeof bytes);
        for (size_t i = 0; i < quoted.size; i++)
            CHECK((uint8_t)quoted.data[i] >= ' ');
        CHECK(pfz_unquote(&back, quoted.data, quoted.size));
        CHECK(back.size == sizeof bytes && memcmp(back.data, bytes, sizeof bytes) == 0);
        pfz_buf_free(&quoted);
        pfz_buf_free(&back);
    }
}

TEST(text_cannot_steer_a_terminal_or_leave_a_json_string)
{
    static const char hostile[] = "\033[2J\302\233\"\\\377 \303\251";
    pfz_buf out = {0};
    pfz_buf_printable(&out, hostile, strlen(hostile));
    CHECK_STR(pfz_buf_string(&out), "\\x1b[2J\\xc2\\x9b\"\\\\xff \303\251");
    pfz_buf_truncate(&out, 0);
    pfz_json_string(&(pfz_json){&out}, NULL, hostile);
    CHECK_STR(pfz_buf_string(&out), "\"\\u001b[2J\\u00c2\\u009b\\\"\\\\\\u00ff \303\251\"");
    pfz_buf_free(&out);
}

TEST(only_a_near_name_is_suggested)
{
    pfz_nearest near = {.typed = pfz_span_of("inhert")}, far = {.typed = pfz_span_of("zebra")};
    pfz_nearest_offer(&near, "pinned");
    pfz_nearest_offer(&near, "inherit");
    pfz_nearest_offer(&far, "inherit");
    CHECK_STR(near.name, "inherit");
    CHECK(far.name == NULL);
}
