#include "craft.h"
#include "lib/base/bytes.h"
#include "lib/base/rng.h"
#include "reading.h"
#include "support/test.h"

#include <errno.h>

static craft file;
static reading got;

static void begin(pfz_byte_order order)
{
    craft_free(&file);
    file.order = order;
    got.options = (pfz_reader_options){0};
    craft_event(&file, "size=64 sample_type=TIME");
}

/* A time of 0 stands for the end of a round. */
static void add_times(const uint64_t *times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        craft_record(&file, times[i] ? 9 : 68, &times[i], times[i] != 0);
}

static void read_crafted(const pfz_buf *bytes)
{
    read_memory(&got, bytes->data, bytes->size);
}

TEST(every_cut_of_every_form_gives_the_whole_records_before_it)
{
    reading streamed = {0};
    for (unsigned variant = 0; variant < 8; variant++) {
        bool is_pipe = variant & 2, is_compressed = variant & 4;
        begin(variant & 1 ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN);
        craft_string(&file, &file.features[PFZ_FEATURE_HOSTNAME], "host");
        add_times(WORDS(1, 2, 3));
        if (is_compressed)
            craft_compress(&file, 81, 11);
        const pfz_buf *bytes = is_pipe ? craft_pipe(&file) : craft_file(&file);
        size_t start = is_pipe ? bytes->size - file.records.size : 192;
        for (size_t size = 0; size <= bytes->size; size++) {
            test_context("variant %u, size %zu", variant, size);
            read_memory(&got, bytes->data, size);
            read_stream(&streamed, bytes->data, size, 1 + size % 7);
            CHECK_STR(streamed.records.data, got.records.data);
            CHECK_STR(streamed.warnings.data, got.warnings.data);
            CHECK_STR(streamed.error.message, got.error.message);
            CHECK(is_compressed || size < start || got.samples == PFZ_MIN((size - start) / 16, 3));
            CHECK(is_pipe || size == bytes->size || got.error.status || got.warnings.size);
        }
        CHECK_STR(got.times.data, "1 2 3 ");
        CHECK_STR(got.warnings.data, "");
        CHECK_STR(pfz_reader_features(got.reader)->hostname, "host");
    }
    reading_free(&streamed);
}

TEST(a_large_file_from_a_stream_is_copied_aside)
{
    begin(PFZ_LITTLE_ENDIAN);
    craft_record(&file, 71, WORDS(9 << 20, 0, 0, 0, 0));
    pfz_buf_zeros(&file.records, 9 << 20);
    add_times(WORDS(1));
    craft_file(&file);
    read_stream(&got, file.out.data, file.out.size, 100000);
    CHECK_STR(got.times.data, "1 ");
}

TEST(rounds_release_records_in_time_order)
{
    begin(PFZ_LITTLE_ENDIAN);
    add_times(WORDS(5, 1, 0, 3, 8, 0, 6, 9, 0, 8));
    got.options.time_order = true;
    read_crafted(craft_pipe(&file));
    CHECK_STR(got.times.data, "1 3 5 6 8 8 9 ");
    /* The second round's end lets out the first's, before the third's. */
    CHECK_CONTAINS(got.records.data, "time=5 payload=0\ntype=68");
}

TEST(without_rounds_memory_bounds_the_sort)
{
    pfz_rng rng = pfz_rng_seeded(1, 0);
    pfz_buf sorted = {0};
    uint64_t times[500];
    for (size_t i = 0; i < PFZ_COUNT(times); i++) {
        size_t other = pfz_rng_below(&rng, i + 1);
        times[i] = other < i ? times[other] : 0;
        times[other] = i + 1;
        pfz_buf_printf(&sorted, "%zu ", i + 1);
    }
    begin(PFZ_LITTLE_ENDIAN);
    add_times(times, PFZ_COUNT(times));
    got.options.time_order = true;
    read_crafted(craft_file(&file));
    CHECK_STR(got.times.data, sorted.data);
    CHECK_EQ(pfz_reader_get_info(got.reader)->late_records, 0);
    got.options.sort_memory = 2000;
    read_crafted(&file.out);
    CHECK_EQ(got.samples, PFZ_COUNT(times));
    CHECK(pfz_reader_get_info(got.reader)->late_records > 0);
    pfz_buf_free(&sorted);
}

TEST(events_may_differ_in_layout)
{
    craft_free(&file);
    craft_event(&file, "size=64 sample_type=IDENTIFIER|TIME sample_id_all=1");
    craft_event(&file, "size=64 config=1 sample_type=IDENTIFIER|IP|CPU sample_id_all=1");
    craft_record(&file, 9, WORDS(101, 0xabc, 0));
    craft_record(&file, 9, WORDS(0, 7));
    craft_record(&file, 13, WORDS(4, 0, 101));
    craft_record(&file, 9, WORDS(555, 7));
    craft_record(&file, 9, WORDS(100));
    read_crafted(craft_file(&file));
    CHECK_CONTAINS(got.records.data, "\"instructions\" misc=0x0 identifier=101 ip=0xabc cpu=0");
    CHECK_CONTAINS(got.records.data, "\"cycles\" misc=0x0 identifier=0 time=7");
    CHECK_CONTAINS(got.records.data, "lost=4 sample_id={identifier=101 cpu=0}");
    CHECK_CONTAINS(got.warnings.data, "no known event");
    CHECK_CONTAINS(got.warnings.data, "cannot hold its time");
    CHECK_EQ(pfz_reader_get_info(got.reader)->skipped_records, 2);
}

TEST(a_bad_feature_costs_only_itself)
{
    begin(PFZ_LITTLE_ENDIAN);
    add_times(WORDS(1));
    pfz_buf_put32(&file.features[PFZ_FEATURE_CMDLINE], UINT32_MAX, file.order);
    craft_string(&file, &file.features[PFZ_FEATURE_ARCH], "s390x");
    pfz_buf_puts(&file.features[200], "kept");
    read_crafted(craft_file(&file));
    CHECK_CONTAINS(got.warnings.data, "CMDLINE");
    CHECK(got.samples == 1 && pfz_reader_section(got.reader, PFZ_FEATURE_CMDLINE)->damaged);
    CHECK_EQ(pfz_reader_features(got.reader)->command_line.count, 0);
    CHECK_STR(pfz_reader_features(got.reader)->arch, "s390x");
    CHECK_EQ(pfz_reader_section(got.reader, 200)->bytes.size, 4);
}

TEST(the_old_magic_and_a_32_bit_big_endian_bitmap)
{
    for (unsigned order = 0; order < 2; order++) {
        begin(order);
        add_times(WORDS(1));
        craft_string(&file, &file.features[PFZ_FEATURE_HOSTNAME], "host");
        memcpy(craft_file(&file)->data, "PERFFILE", 8);
        pfz_store64(file.out.data + 72, craft_pair(&file, 1 << PFZ_FEATURE_HOSTNAME, 0), order);
        read_crafted(&file.out);
        CHECK_STR(pfz_reader_features(got.reader)->hostname, "host");
        pfz_store64(file.out.data + 8, 72, order);
        read_crafted(&file.out);
        CHECK(got.samples == 1 && !pfz_reader_features(got.reader)->hostname);
    }
}

TEST(records_go_on_after_text)
{
    begin(PFZ_LITTLE_ENDIAN);
    pfz_buf_puts(&file.records, "[ perf record: Woken up ]\n");
    add_times(WORDS(1)); /* its type is a tab */
    read_crafted(craft_pipe(&file));
    CHECK_STR(got.times.data, "1 ");
}

TEST(damage_to_compressed_records_spares_the_others)
{
    begin(PFZ_LITTLE_ENDIAN);
    add_times(WORDS(1, 2, 3));
    craft_compress(&file, 81, 16);
    add_times(WORDS(4));
    got.options.max_decompressed = 40;
    read_crafted(craft_pipe(&file));
    CHECK_EQ(got.error.status, PFZ_ERR_LIMIT);
    got.options.max_decompressed = 0;
    file.records.data[33 + 8] |= 6; /* the second block gets the reserved type */
    read_crafted(craft_pipe(&file));
    CHECK_STR(got.times.data, "1 4 ");
    CHECK_CONTAINS(got.warnings.data, "compressed records after it are lost");
}

TEST(a_damaged_window_size_spares_the_uncompressed_records)
{
    begin(PFZ_LITTLE_ENDIAN);
    add_times(WORDS(2));
    craft_compress(&file, 81, 16);
    add_times(WORDS(3, 1));
    file.records.data[8 + 5] = (char)0xff;
    got.options.time_order = true;
    read_crafted(craft_file(&file));
    CHECK_EQ(got.error.status, PFZ_OK);
    CHECK_STR(got.times.data, "1 3 ");
    CHECK_CONTAINS(got.warnings.data, "needs a window");
}

TEST(a_failure_comes_after_the_records_that_wait_to_be_sorted)
{
    begin(PFZ_LITTLE_ENDIAN);
    add_times(WORDS(2, 1, 3));
    craft_compress(&file, 81, 16);
    got.options = (pfz_reader_options){.time_order = true, .max_decompressed = 40};
    read_crafted(craft_file(&file));
    CHECK_EQ(got.error.status, PFZ_ERR_LIMIT);
    CHECK_STR(got.times.data, "1 2 ");
}

TEST(unknown_bits_that_may_move_a_samples_fields_are_warned_of)
{
    static const char *const rows[][2] = {
        {"size=80 sample_type=READ read_format=0x104", "unknown read_format bits 0x100,"},
        {"size=80 sample_type=BRANCH_STACK branch_sample_type=0x40000008",
         "unknown branch_sample_type bits 0x40000000,"},
        {"size=80 sample_type=IP read_format=0x100 branch_sample_type=0x40000000", ""},
    };
    for (size_t i = 0; i < 2 * PFZ_COUNT(rows); i++) {
        craft_free(&file);
        craft_event(&file, rows[i / 2][0]);
        read_crafted(i % 2 ? craft_pipe(&file) : craft_file(&file));
        CHECK_CONTAINS(got.warnings.data, rows[i / 2][1]);
        CHECK_EQ(pfz_reader_get_info(got.reader)->warnings, *rows[i / 2][1] != '\0');
    }
}

TEST(two_layouts_that_no_id_tells_apart_are_warned_of_once)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        bool differ = variant & 1;
        begin(PFZ_LITTLE_ENDIAN);
        file.without_ids = variant & 2;
        craft_event(&file, differ ? "size=64 sample_type=IP" : "size=64 sample_type=TIME");
        add_times(WORDS(1, 2));
        read_crafted(craft_file(&file));
        CHECK_CONTAINS(got.warnings.data, differ ? "no ids tell their samples apart" : "");
        CHECK_EQ(pfz_reader_get_info(got.reader)->warnings, differ);
    }
}

static ptrdiff_t fail_to_read(void *context, void *buffer, size_t size)
{
    (void)context, (void)buffer, (void)size;
    errno = EIO;
    return -1;
}

TEST(errors_have_a_cause)
{
    pfz_error error;
    CHECK(!pfz_reader_open_stream(fail_to_read, NULL, NULL, &error) && error.os_errno == EIO);
    CHECK(!pfz_reader_open(SOURCE_DIR "/absent", NULL, &error) && error.os_errno == ENOENT);
    CHECK(!pfz_reader_open(SOURCE_DIR "/LICENSE", NULL, &error) && error.offset == 0);
    CHECK_CONTAINS(error.message, "not a perf.data file");
    CHECK(!pfz_reader_open_memory(NULL, 0, NULL, NULL));
}

TEST(options_may_come_from_another_version)
{
    struct {
        pfz_reader_options known;
        uint64_t future;
    } options = {{sizeof options}, 1};
    pfz_error error;
    begin(PFZ_LITTLE_ENDIAN);
    craft_pipe(&file);
    CHECK(!pfz_reader_open_memory(file.out.data, file.out.size, &options.known, &error));
    CHECK_EQ(error.status, PFZ_ERR_UNSUPPORTED);
    options.known.struct_size = sizeof(size_t);
    pfz_reader *reader = pfz_reader_open_memory(file.out.data, file.out.size, &options.known, NULL);
    CHECK(reader && pfz_reader_event_count(reader) == 1);
    pfz_reader_close(reader);
}
