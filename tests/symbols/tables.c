#include "lib/base/buf.h"
#include "lib/base/bytes.h"
#include "lib/symbols/symbols.h"
#include "support/test.h"

#include <stdlib.h>

static const char *name_at(const pfz_symbols *symbols, uint64_t address)
{
    pfz_symbol_range symbol;
    return pfz_symbols_find(symbols, address, &symbol) ? symbol.name : "?";
}

TEST(kallsyms)
{
    static const char text[] = "\xef\xbb\xbf"
                               "ffffffff81000100 t second\r\n\r\n"
                               "FFFFFFFF81000000 T _text\r\n"
                               "ffffffff81000000 T an_alias\r\n"
                               "ffffffff81000000 T first\r\n"
                               "ffffffff81000010 t $x\r\n"
                               "ffffffff81003000 D variable\r\n"
                               "ffffffff81004000 T last\r\n"
                               "ffffffffc0000010 t in_module\t[ext4]";
    pfz_symbols *symbols;
    CHECK_EQ(pfz_symbols_from_kallsyms(text, sizeof text - 1, &symbols, NULL), PFZ_OK);
    CHECK_STR(name_at(symbols, 0xffffffff80ffffff), "?");
    CHECK_STR(name_at(symbols, 0xffffffff810000ff), "first");
    CHECK_STR(name_at(symbols, 0xffffffff81002fff), "second");
    CHECK_STR(name_at(symbols, 0xffffffff81003000), "?");
    CHECK_STR(name_at(symbols, 0xffffffff81004fff), "last");
    CHECK_STR(name_at(symbols, 0xffffffff81005000), "?");
    CHECK_STR(name_at(symbols, 0xffffffffc0000020), "in_module");
    CHECK_STR(name_at(symbols, 0xffffffffc0002000), "?");

    pfz_symbol_range symbol;
    CHECK(pfz_symbols_first(symbols, "", "_text", &symbol) && symbol.start == 0xffffffff81000000);
    CHECK(pfz_symbols_first(symbols, "ext4", NULL, &symbol) && symbol.start == 0xffffffffc0000010);
    CHECK(!pfz_symbols_first(symbols, "", "in_module", &symbol));
    pfz_symbols_free(symbols);
}

TEST(bad_kallsyms)
{
    static const char *const rows[][2] = {
        {"", "no symbols"},
        {"0000 T a\n0000 T b\n", "every address is 0"},
        {"10 T a\nxyz T b", "line 2"},
        {"10 T", "line 1"},
        {"10 T a [b", "line 1"},
        {"\xff\xfe"
         "1",
         "UTF-16"},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        pfz_symbols *symbols;
        pfz_error error;
        CHECK(pfz_symbols_from_kallsyms(rows[i][0], strlen(rows[i][0]), &symbols, &error));
        CHECK(!symbols);
        CHECK_CONTAINS(error.message, rows[i][1]);
    }
}

TEST(jit_map_with_a_nested_function)
{
    static const char text[] = "1000 100 LazyCompile: outer a.js\n0x1010 0x10 inner\n";
    pfz_symbols *symbols;
    CHECK_EQ(pfz_symbols_from_jit_map(text, sizeof text - 1, &symbols, NULL), PFZ_OK);
    CHECK_STR(name_at(symbols, 0x101f), "inner");
    CHECK_STR(name_at(symbols, 0x1020), "LazyCompile: outer a.js");
    CHECK_STR(name_at(symbols, 0x1100), "?");
    pfz_symbols_free(symbols);
}

TEST(a_jit_map_loses_only_its_bad_lines)
{
    static const char text[] = "1001 4 replaced\r\n1000 10 new\r\nzz\n2000 10\n3000 10 last\n40";
    pfz_symbols *symbols;
    CHECK_EQ(pfz_symbols_from_jit_map(text, sizeof text - 1, &symbols, NULL), PFZ_OK);
    CHECK_STR(name_at(symbols, 0x1001), "new");
    CHECK_STR(name_at(symbols, 0x2001), "?");
    CHECK_STR(name_at(symbols, 0x3001), "last");
    pfz_symbols_free(symbols);
}

TEST(build_ids_match_across_padding_only)
{
    const pfz_binary_id none = {0}, exact = {2, {1, 2, 9}}, padded = {20, {1, 2}},
                        other = {20, {1, 2, 9}};
    CHECK(pfz_binary_id_matches(&exact, &padded));
    CHECK(!pfz_binary_id_matches(&exact, &other));
    CHECK(!pfz_binary_id_matches(&none, &none));
}

/* A 32-bit Arm file, whose structures are all made of words: HALVES joins two short fields. */
static pfz_buf arm_file(void)
{
#define HALVES(low, high) ((low) | (high) << 16)
    /* clang-format off */
    static const uint32_t words[] = {
        0x464c457f, 0x010101, 0, 0, HALVES(3, 40), 1, 0, 52, 84, 0,
        HALVES(52, 32), HALVES(1, 40), HALVES(5, 0),
        1, 0x1000, 0x8000, 0, 0x100, 0x100, 5, 0,       /* 52: the segment */
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0,                   /* 84: the sections */
        0, 1, 6, 0x8000, 0x1000, 0x100, 0, 0, 0, 0,
        0, 2, 0, 0, 304, 80, 3, 0, 0, 16,
        0, 3, 0, 0, 384, 24, 0, 0, 0, 0,
        0, 7, 0, 0, 284, 20, 0, 0, 0, 0,
        4, 3, 3, 0x554e47, 0x030201,                    /* 284: the note */
        1, 0x8011, 0x20, HALVES(0x12, 1),               /* 304: the symbols */
        7, 0x8018, 0, HALVES(0, 1),
        13, 0x8040, 0, HALVES(0, 1),
        16, 0x8080, 0, HALVES(0x10, 1),
        7, 0x8034, 4, HALVES(0x11, 1),
    };
    /* clang-format on */
    pfz_buf file = {0};
    for (size_t i = 0; i < PFZ_COUNT(words); i++)
        pfz_buf_put32(&file, words[i], PFZ_LITTLE_ENDIAN);
    pfz_buf_append(&file, "\0thumb\0inner\0$d\0no_size", 24);
    return file;
}

TEST(elf_labels_marks_and_thumb_code)
{
    pfz_buf file = arm_file();
    pfz_symbols *symbols;
    CHECK_EQ(pfz_symbols_from_elf(file.data, file.size, &symbols, NULL), PFZ_OK);
    pfz_buf_free(&file);
    CHECK_STR(name_at(symbols, 0x8010), "thumb");
    CHECK_STR(name_at(symbols, 0x802f), "thumb");
    CHECK_STR(name_at(symbols, 0x8034), "?");
    CHECK_STR(name_at(symbols, 0x8040), "?");
    CHECK_STR(name_at(symbols, 0x80ff), "no_size");
    CHECK_STR(name_at(symbols, 0x8100), "?");
    CHECK(pfz_binary_id_matches(pfz_symbols_binary_id(symbols), &(pfz_binary_id){3, {1, 2, 3}}));
    uint64_t address;
    CHECK(pfz_symbols_address_of_offset(symbols, 0x10ff, &address) && address == 0x80ff);
    CHECK(!pfz_symbols_address_of_offset(symbols, 0x1100, &address));
    pfz_symbols_free(symbols);
}

TEST(elf_cut_short_or_with_any_byte_spoilt)
{
    pfz_buf file = arm_file();
    for (size_t at = 1; at < file.size; at++) {
        test_context("byte %zu", at);
        pfz_symbols *symbols;
        char *start = malloc(at);
        CHECK(start);
        CHECK(pfz_symbols_from_elf(memcpy(start, file.data, at), at, &symbols, NULL) && !symbols);
        free(start);

        file.data[at] = (char)~file.data[at];
        if (pfz_symbols_from_elf(file.data, file.size, &symbols, NULL) == PFZ_OK)
            CHECK(strlen(name_at(symbols, 0x8090)) <= 24);
        pfz_symbols_free(symbols);
        file.data[at] = (char)~file.data[at];
    }
    pfz_buf_free(&file);
}
