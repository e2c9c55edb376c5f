#include "perfuzz/writer.h"
#include "reading.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static reading before, after;

static pfz_writer *open_variant(unsigned variant)
{
    pfz_writer_options options = {sizeof options, variant / 2, variant % 2};
    return pfz_writer_open_memory(&options, NULL);
}

static void finish_and_read(pfz_writer *writer)
{
    CHECK_EQ(pfz_writer_finish(writer, NULL), PFZ_OK);
    pfz_bytes bytes = pfz_writer_bytes(writer);
    read_memory(&after, bytes.data, bytes.size);
    CHECK_STR(after.error.message, "");
    CHECK_STR(after.warnings.data, "");
}

static void copy_all(pfz_reader *reader, pfz_writer *writer)
{
    const pfz_record *record;
    do {
        record = pfz_reader_next(reader, NULL);
        CHECK_EQ(pfz_writer_copy(writer, reader, record, NULL), PFZ_OK);
    } while (record);
}

TEST(a_copy_has_the_same_records_and_no_damage)
{
    static const char *const names[] = {
        "group_read", "dwarf", "compressed2",      "long_attr", "unknown_record", "auxtrace",
        "simpleperf", "lbr",   "padded_build_ids", "killed",    "status_text",    "tracepoint",
    };
    for (unsigned i = 0; i < 4 * PFZ_COUNT(names); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/corpus/data/%s.data", SOURCE_DIR, names[i / 4]);
        test_context("%s, variant %u", path, i % 4);
        read_path(&before, path);
        pfz_reader *reader = pfz_reader_open(path, NULL, NULL);
        pfz_writer *writer = open_variant(i % 4);
        copy_all(reader, writer);
        finish_and_read(writer);
        CHECK_STR(after.records.data, before.records.data);
        CHECK_EQ(pfz_reader_get_info(after.reader)->form, i % 4 / 2);
        CHECK_EQ(pfz_reader_get_info(after.reader)->order, i % 2);
        pfz_writer_close(writer);
        pfz_reader_close(reader);
    }
}

TEST(a_recording_from_nothing_with_a_late_event)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        pfz_writer *writer = open_variant(variant);
        pfz_features values = {.command_line = {2, (const char *[]){"perf", "record"}}};
        CHECK_EQ(pfz_writer_add_feature(writer, PFZ_FEATURE_CMDLINE, &values, NULL), PFZ_OK);
        for (uint64_t id = 1; id <= 2; id++) {
            pfz_attr *attr = pfz_attr_new(64 * (size_t)id);
            pfz_attr_set(attr, PFZ_ATTR_CONFIG, id - 1);
            pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_IDENTIFIER | PFZ_SAMPLE_TIME);
            pfz_writer_add_event(writer, attr, id == 1 ? "first" : NULL, &id, 1, NULL);
            pfz_sample sample = {.id = id, .time = 10 * id};
            pfz_record record = {PFZ_RECORD_SAMPLE, .sample = &sample, .attr = attr};
            CHECK_EQ(pfz_writer_add_record(writer, &record, NULL), PFZ_OK);
            pfz_attr_free(attr);
        }
        finish_and_read(writer);
        CHECK_CONTAINS(after.records.data, "\"first\" misc=0x0 identifier=1 time=10");
        CHECK_CONTAINS(after.records.data, "\"instructions\" misc=0x0 identifier=2 time=20");
        CHECK_STR(pfz_reader_features(after.reader)->command_line.items[1], "record");
        pfz_writer_close(writer);
    }
}

TEST(a_file_with_no_records_is_not_taken_for_a_killed_one)
{
    pfz_writer *writer = open_variant(0);
    pfz_writer_add_section(writer, 100, "abc", 3, NULL);
    finish_and_read(writer);
    CHECK(memcmp(pfz_reader_section(after.reader, 100)->bytes.data, "abc", 3) == 0);
    CHECK_EQ(pfz_writer_finish(writer, NULL), PFZ_ERR_USAGE);
    pfz_writer_close(writer);
}

TEST(a_pipe_does_not_pad_the_cpu_topology)
{
    pfz_writer *writer = open_variant(2);
    pfz_features values = {.sockets = {1, (const char *[]){"0"}}};
    pfz_writer_add_feature(writer, PFZ_FEATURE_CPU_TOPOLOGY, &values, NULL);
    finish_and_read(writer);
    CHECK_EQ(pfz_reader_section(after.reader, PFZ_FEATURE_CPU_TOPOLOGY)->bytes.size, 4 + 68 + 4);
    pfz_writer_close(writer);
}

TEST(a_large_record_is_split_and_joined)
{
    pfz_writer *writer = open_variant(1);
    pfz_blob_record blob = {{NULL, 200000}};
    pfz_record record = {PFZ_RECORD_COMPRESSED, .blob = &blob};
    CHECK_EQ(pfz_writer_add_record(writer, &record, NULL), PFZ_ERR_LIMIT);
    record.type = PFZ_RECORD_SIMPLEPERF_KERNEL_SYMBOL;
    CHECK_EQ(pfz_writer_add_record(writer, &record, NULL), PFZ_OK);
    finish_and_read(writer);
    CHECK(memcmp(pfz_writer_bytes(writer).data + 104, "\0\0\x80\x04\0\0\xff\xf8", 8) == 0);
    CHECK_CONTAINS(after.records.data, "type=32769");
    CHECK(after.records.size > 400000);
    pfz_writer_close(writer);
}

TEST(build_id_records_are_the_feature_in_every_copy)
{
    static const char *const names[] = {"/first", "/second", "/third", "/last"};
    pfz_writer *source = open_variant(2);
    for (size_t i = 0; i < PFZ_COUNT(names); i++) {
        pfz_build_id entry = {.build_id = {(const uint8_t *)"twenty bytes of hash", 20},
                              .filename = names[i]};
        pfz_writer_add_record(source, &(pfz_record){PFZ_RECORD_HEADER_BUILD_ID, .body = &entry},
                              NULL);
        pfz_writer_add_record(source, &(pfz_record){PFZ_RECORD_FINISHED_ROUND}, NULL);
    }
    finish_and_read(source);
    pfz_bytes bytes = pfz_writer_bytes(source);
    size_t size = pfz_reader_section(after.reader, PFZ_FEATURE_BUILD_ID)->bytes.size;
    for (unsigned variant = 0; variant < 4; variant++) {
        pfz_reader *reader = pfz_reader_open_memory(bytes.data, bytes.size, NULL, NULL);
        pfz_writer *writer = open_variant(variant);
        copy_all(reader, writer);
        finish_and_read(writer);
        const pfz_features *values = pfz_reader_features(after.reader);
        CHECK_EQ(pfz_reader_section(after.reader, PFZ_FEATURE_BUILD_ID)->bytes.size, size);
        CHECK_EQ(values->build_id_count, PFZ_COUNT(names));
        for (size_t i = 0; i < PFZ_COUNT(names); i++) {
            CHECK_STR(values->build_ids[i].filename, names[i]);
            CHECK(memcmp(values->build_ids[i].build_id.data, "twenty bytes of hash", 20) == 0);
        }
        pfz_writer_close(writer);
        pfz_reader_close(reader);
    }
    pfz_writer_close(source);
}

TEST(too_many_ids_for_a_pipe_are_named_as_the_cause)
{
    static const uint64_t ids[9000];
    pfz_error error;
    pfz_attr *attr = pfz_attr_new(64);
    pfz_writer *writer = open_variant(2);
    pfz_writer_add_event(writer, attr, NULL, ids, PFZ_COUNT(ids), NULL);
    CHECK_EQ(pfz_writer_finish(writer, &error), PFZ_ERR_LIMIT);
    CHECK_CONTAINS(error.message, "event 0 and its 9000 ids");
    CHECK_CONTAINS(error.message, "write the file form");
    pfz_writer_close(writer);
    pfz_attr_free(attr);
}

TEST(a_path_that_names_a_descriptor_keeps_what_is_there)
{
    FILE *log = tmpfile();
    char path[32];
    CHECK(log && write(fileno(log), "old", 3) == 3);
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(log));
    pfz_writer_options options = {sizeof options, PFZ_FORM_PIPE};
    pfz_writer *writer = pfz_writer_open(path, &options, NULL);
    CHECK(writer && pfz_writer_finish(writer, NULL) == PFZ_OK);
    pfz_writer_close(writer);
    char start[12] = "";
    CHECK(pread(fileno(log), start, 11, 0) == 11);
    CHECK_STR(start, "oldPERFILE2");
    fclose(log);
}
