/* Writes a harness's dictionary, in the form that libFuzzer and AFL++ share, from the tables. */
#include "common/os/file.h"
#include "common/prog/prog.h"
#include "kernel/console/report.h"
#include "lib/attr/attr.h"
#include "lib/record/record.h"
#include "perfuzz/features.h"

#include <stdio.h>
#include <string.h>

static void add_bytes(pfz_buf *out, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    pfz_buf_putc(out, '"');
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < ' ' || bytes[i] > '~' || bytes[i] == '"' || bytes[i] == '\\')
            pfz_buf_printf(out, "\\x%02x", bytes[i]);
        else
            pfz_buf_putc(out, (char)bytes[i]);
    }
    pfz_buf_puts(out, "\"\n");
}

static void add_word(pfz_buf *out, const char *before, const char *word, const char *after)
{
    char text[128];
    snprintf(text, sizeof text, "%s%s%s", before, word, after);
    add_bytes(out, text, strlen(text));
}

static void add_attr_words(pfz_buf *out)
{
    PFZ_FOR_EACH_FIELD (field)
        add_word(out, " ", pfz_fields[field].name, "=");
    for (size_t i = 0; i < pfz_field_alias_count; i++)
        add_word(out, " ", pfz_field_aliases[i].name, "=");
    for (pfz_constants_id id = PFZ_CONSTANTS_NONE + 1; id < PFZ_CONSTANTS_COUNT; id++) {
        const pfz_constant_set *set = pfz_constants(id);
        add_word(out, "", set->prefix, "");
        for (size_t i = 0; i < set->count; i++)
            add_word(out, "", set->items[i].name, "");
    }
    add_word(out, " ", "length", "=");
    add_word(out, " ", "bytes", "@");
}

static void add_zstd_words(pfz_buf *out)
{
    add_bytes(out, "\x28\xb5\x2f\xfd", 4); /* a frame */
    add_bytes(out, "\x50\x2a\x4d\x18", 4); /* a frame to skip */
}

static void add_words(pfz_buf *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_word(out, "", words[i], "");
}

static void add_number(pfz_buf *out, uint64_t value, size_t size)
{
    uint8_t bytes[8];
    pfz_store_sized(bytes, value, size, PFZ_LITTLE_ENDIAN);
    add_bytes(out, bytes, size);
    pfz_store_sized(bytes, value, size, PFZ_BIG_ENDIAN);
    add_bytes(out, bytes, size);
}

static void add_record_words(pfz_buf *out)
{
    for (size_t i = 0; i < pfz_record_kind_count; i++)
        add_number(out, pfz_record_kinds[i].type, 4);
    for (size_t i = 0; i < PFZ_SAMPLE_FIELD_COUNT; i++)
        add_number(out, pfz_sample_fields[i].bits, 8);
    for (size_t size = PFZ_ATTR_FIRST_SIZE; size <= PFZ_ATTR_KNOWN_SIZE; size++) {
        if (pfz_attr_abi_size(size) == size)
            add_number(out, size, 4);
    }
}

static void add_file_words(pfz_buf *out)
{
    static const char *const words[] = {
        "PERFILE2",    "2ELIFREP",     "PERFFILE", "\x17\x08\x44tracing",
        "header_page", "header_event", "name: ",   "ID: ",
        "field:",      "offset:",      "size:",    "signed:",
        "__data_loc ", "__rel_loc ",   "char ",
    };
    add_words(out, words, PFZ_COUNT(words));
    add_record_words(out);
    add_zstd_words(out);
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        if (pfz_feature_name(id))
            add_number(out, id, 8);
    }
}

static void add_program_words(pfz_buf *out)
{
    static const char *const words[] = {"perfuzz-program 1\n", " sync ", " async ", " attr ",
                                        "\\x"};
    add_words(out, words, PFZ_COUNT(words));
    add_attr_words(out);
    for (op_kind kind = 0; kind < OP_LIMIT; kind++)
        add_word(out, "\nt0 sync ", prog_ops[kind].name, " ");
    FOR_EACH_ARG (id) {
        add_word(out, " ", prog_args[id].name, "=");
        for (size_t i = 0; i < prog_args[id].word_count; i++)
            add_word(out, "=", prog_args[id].words[i], " ");
    }
}

static void add_sysfs_words(pfz_buf *out)
{
    static const char *const words[] = {
        "\npmu/",    "/type \"",        "/format/",
        "/events/",  "/caps/",          "/cpumask \"",
        "/cpus \"",  "\ncpu/online \"", "\ntracepoint \"",
        "\nformat/", "field:",          "\\x0a",
        "=?",        "\npage_size \"",  "\nmax_sample_rate \"",
    };
    add_words(out, words, PFZ_COUNT(words));
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_fields[field].width == 64)
            add_word(out, "", pfz_fields[field].name, ":");
    }
}

static void add_console_words(pfz_buf *out)
{
    static const char *const words[] = {
        EXECUTOR_PROGRAM_MARK,
        "\nBUG: ",
        "\nWARNING: ",
        "\nINFO: ",
        "\nOops: ",
        "\nRIP: ",
        "\npc : ",
        "[ cut here ]",
        "[ 1.5]",
        "+0x1f/0x40",
        " in ",
        " at ",
        "[#",
    };
    add_words(out, words, PFZ_COUNT(words));
}

static void add_diff_words(pfz_buf *out)
{
    static const char *const words[] = {"\n+++ b/", "\n@@ -1,2 +1,2 @@ ", "\n+", "\n-", "\n }",
                                        "kernel/"};
    add_words(out, words, PFZ_COUNT(words));
}

static void add_symbol_words(pfz_buf *out)
{
    static const char *const words[] = {"\177ELF", "GNU", ".plt", " T ", " t ", " W ", "\t[", "0x"};
    add_words(out, words, PFZ_COUNT(words));
}

static const struct {
    const char *harness;
    void (*add)(pfz_buf *out);
} parts[] = {
    {"reader", add_file_words},   {"rewrite", add_file_words},   {"profile", add_file_words},
    {"record", add_record_words}, {"attr", add_attr_words},      {"zstd", add_zstd_words},
    {"prog", add_program_words},  {"sysfs", add_sysfs_words},    {"report", add_console_words},
    {"patch", add_diff_words},    {"symbols", add_symbol_words}, {"unwind", add_symbol_words},
};

int main(int argc, char **argv)
{
    pfz_buf out = {0};
    for (size_t i = 0; argc == 3 && i < PFZ_COUNT(parts); i++) {
        if (strcmp(parts[i].harness, argv[1]) == 0)
            parts[i].add(&out);
    }
    if (out.size == 0 || out.failed) {
        fprintf(stderr, "Usage: %s HARNESS OUTPUT\n", argv[0]);
        pfz_buf_free(&out);
        return 2;
    }
    pfz_error error;
    pfz_status status = file_replace(argv[2], out.data, out.size, &error);
    if (status != PFZ_OK)
        fprintf(stderr, "%s\n", error.message);
    pfz_buf_free(&out);
    return status != PFZ_OK;
}
