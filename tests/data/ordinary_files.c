/* Ordinary files that broke other parsers. make_corpus.c lays them out. */
#include "reading.h"
#include "support/test.h"

#define PATH(name) SOURCE_DIR "/corpus/data/" name ".data"

static reading got;

static void expect(const char *path, const char *text, const char *warning)
{
    read_path(&got, path);
    CHECK_STR(got.error.message, "");
    CHECK_STR(got.times.data, "1000 1001 1002 ");
    CHECK_CONTAINS(got.records.data, text);
    if (warning)
        CHECK_CONTAINS(got.warnings.data, warning);
    else
        CHECK_STR(got.warnings.data, "");
}

TEST(the_lost_word_of_a_group_read_is_not_the_callchain)
{
    expect(PATH("group_read"), "{value=6 id=101 lost=9}]} callchain=[0x401000 0x402000]", NULL);
}

TEST(user_registers_and_stacks)
{
    expect(PATH("dwarf"),
           "values=[0x7000 0x401000]} stack_user_size=16 stack_user=\"aa00000000000000\" "
           "data_src=0x21",
           NULL);
}

TEST(compressed2_with_samples_that_span_records)
{
    expect(PATH("compressed2"), "ip=0x401020 pid=10 tid=11", NULL);
    CHECK_EQ(pfz_reader_get_info(got.reader)->compressed_records, 3);
}

TEST(an_attr_longer_than_ours_is_kept_whole)
{
    uint8_t bytes[256];
    expect(PATH("long_attr"), "event=\"cpu-clock\"", NULL);
    const pfz_attr *attr = pfz_reader_event(got.reader, 0)->attr;
    CHECK_EQ(pfz_attr_length(attr), sizeof bytes);
    pfz_attr_encode(attr, PFZ_LITTLE_ENDIAN, bytes);
    CHECK_EQ(bytes[250], 1);
}

TEST(unknown_records_are_kept_raw)
{
    expect(PATH("unknown_record"), "type=999 event=\"\" misc=0x0 extra=\"0200000000000000\"", NULL);
}

TEST(an_auxtrace_payload_is_not_read_as_records)
{
    expect(PATH("auxtrace"), "payload=32", NULL);
}

TEST(simpleperf_keeps_names_and_ids_elsewhere)
{
    expect(PATH("simpleperf"), "type=9 event=\"task-clock:u\"", NULL);
    CHECK_STR(pfz_reader_event_by_id(got.reader, 7)->name, "cpu-cycles");
}

TEST(branch_stacks_with_an_index)
{
    expect(PATH("lbr"), "hw_index=31 branches=[{from=0x403000 to=0x404000 predicted=1}]", NULL);
}

TEST(zeros_after_each_build_id)
{
    expect(PATH("padded_build_ids"), "", "BUILD_ID feature has stray zeros");
    const pfz_features *features = pfz_reader_features(got.reader);
    CHECK_EQ(features->build_id_count, 2);
    CHECK_STR(features->build_ids[1].filename, "/bin/two");
    CHECK_STR(features->hostname, "example");
}

TEST(a_killed_recording_gives_every_whole_record)
{
    expect(PATH("killed"), "", "never finished");
    CHECK_CONTAINS(got.warnings.data, "352: the last record is cut off after 27 bytes");
}

TEST(status_text_after_the_last_record)
{
    expect(PATH("status_text"), "", "skipped 95 bytes of text");
}

TEST(tracepoint_fields)
{
    pfz_reader *reader = pfz_reader_open(PATH("tracepoint"), NULL, NULL);
    const pfz_record *record = pfz_reader_next(reader, NULL);
    const pfz_tracepoint *tracepoint = record->event->tracepoint;
    pfz_trace_value value;
    CHECK_STR(record->event->name, "demo:open");
#define READ(name) \
    pfz_trace_field_read(pfz_tracepoint_field(tracepoint, name), record->sample, &value)
    CHECK(READ("result") && (int64_t)value.number == -2);
    CHECK(READ("comm") && value.bytes.size == 4 && value.bytes.data[3] == 'd');
    CHECK(READ("path") && value.bytes.size == 2 && value.bytes.data[0] == '/');
    CHECK(READ("tail") && value.bytes.size == 1 && value.bytes.data[0] == 0x77);
    CHECK(!READ("far"));
    CHECK(!READ("absent"));
    pfz_reader_close(reader);
}
