#include "lib/base/rng.h"
#include "lib/record/print.h"
#include "support/test.h"

#include <stdlib.h>

#define LE PFZ_LITTLE_ENDIAN
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static pfz_decoder decoder;
static pfz_buf bytes, text;

static pfz_attr *attr_of(const char *words)
{
    pfz_attr *attr = pfz_attr_parse(words, strlen(words), NULL);
    CHECK(attr);
    return attr;
}

static void store(uint32_t type, uint16_t misc, const uint64_t *words, size_t count)
{
    pfz_buf_truncate(&bytes, 0);
    pfz_buf_put32(&bytes, type, LE);
    pfz_buf_put16(&bytes, misc, LE);
    pfz_buf_put16(&bytes, (uint16_t)(8 + 8 * count), LE);
    for (size_t i = 0; i < count; i++)
        pfz_buf_put64(&bytes, words[i], LE);
}

static const pfz_record *decode(const pfz_attr *attr, pfz_error *error)
{
    return pfz_decoder_decode(&decoder, attr, bytes.data, bytes.size, LE, error);
}

static const char *print(const pfz_record *record)
{
    CHECK(record);
    pfz_buf_truncate(&text, 0);
    pfz_print_record(&(pfz_printer){&text}, record);
    return text.data;
}

/* Through the other byte order and back. */
static void check_round_trip(const pfz_attr *attr, bool same_bytes)
{
    pfz_layout layout = pfz_layout_of(attr);
    pfz_buf big = {0}, little = {0};
    const pfz_record *record = decode(attr, NULL);
    char *before = strdup(print(record));
    CHECK_EQ(pfz_record_encode(record, &layout, PFZ_BIG_ENDIAN, &big, NULL), PFZ_OK);
    record = pfz_record_decode(&decoder, &layout, big.data, big.size, PFZ_BIG_ENDIAN, NULL);
    CHECK_STR(print(record), before);
    CHECK_EQ(pfz_record_encode(record, &layout, LE, &little, NULL), PFZ_OK);
    CHECK(!same_bytes ||
          (little.size == bytes.size && memcmp(little.data, bytes.data, bytes.size) == 0));
    free(before);
    pfz_buf_free(&big);
    pfz_buf_free(&little);
}

/* clang-format off */
static const uint64_t full_sample[] = {
    1, 2, PAIR(3, 4), 5, 6, 7, 8, 9, 10,
    2, 11, 12, 13, 14, 15, 16, 17, 18,          /* a group's read */
    2, 19, 20,                                  /* callchain */
    PAIR(4, 0x04030201),                        /* raw */
    1, 21, 22, 23, UINT64_C(0x3e9123451), 24,   /* branches */
    6, 25, 26, 1, 2, 1, 1, 27, 28, 29,          /* user registers, with SIMD */
    8, 0x0605, 2,                               /* stack */
    UINT64_C(0x0020001f0000001e), 33, 34,
    2, 35,                                      /* registers */
    36, 37, 38, 39, 8, 7,
};

static const char full_attr[] =
    "size=176 sample_type=0x1ffffff read_format=0x1f branch_sample_type=HW_INDEX|COUNTERS "
    "sample_regs_user=0x11 sample_regs_intr=0x2";

#define TEXT_AB 0x6261
static const struct {
    uint32_t type;
    uint16_t misc;
    size_t count;
    uint64_t words[9];
    const char *text;
} bodies[] = {
    {1, 0, 5, {PAIR(1, 2), 3, 4, 5, TEXT_AB}, "pid=1 tid=2 addr=0x3 len=0x4 pgoff=0x5 filename=\"ab\""},
    {2, 0, 2, {1, 2}, "id=1 lost=2"},
    {3, 1 << 13, 2, {PAIR(1, -1), TEXT_AB}, "pid=1 tid=-1 name=\"ab\" exec=true"},
    {4, 0, 3, {PAIR(1, 2), PAIR(3, 4), 5}, "pid=1 ppid=2 tid=3 ptid=4 time=5"},
    {5, 0, 3, {1, 2, 3}, "time=1 id=2 stream_id=3"},
    {8, 0, 4, {PAIR(1, 2), 3, 4, 5}, "values={time_running=4 counters=[{value=3 lost=5}]}"},
    {10, 0, 9, {PAIR(1, 2), 3, 4, 5, PAIR(6, 7), 8, 9, PAIR(5, 2), TEXT_AB},
     "pgoff=0x5 maj=6 min=7 ino=8 ino_generation=9 prot=0x5 flags=0x2 filename=\"ab\""},
    {10, 1 << 14, 9, {PAIR(1, 2), 3, 4, 5, PAIR(2, 0xcdab), 0, 0, PAIR(5, 2), TEXT_AB},
     "pgoff=0x5 build_id=\"abcd\" prot=0x5 flags=0x2 filename=\"ab\""},
    {11, 0, 3, {1, 2, 3}, "aux_offset=0x1 aux_size=2 flags=0x3"},
    {12, 0, 1, {PAIR(1, 2)}, "pid=1 tid=2"},
    {13, 0, 1, {1}, "lost=1"},
    {14, 3 << 13, 0, {0}, "out=true preempted=true"},
    {15, 0, 1, {PAIR(1, 2)}, "next_prev_pid=1 next_prev_tid=2 out=false"},
    {16, 0, 4, {PAIR(1, 2), 1, 3, 4}, "namespaces=[{dev=3 inode=4}]"},
    {17, 0, 3, {1, PAIR(2, 0x40003), TEXT_AB}, "addr=0x1 len=2 ksym_type=3 flags=0x4 name=\"ab\""},
    {18, 0, 2, {PAIR(0x20001, 3), 4}, "bpf_type=1 flags=0x2 id=3 tag=\"0400000000000000\""},
    {19, 0, 2, {1, TEXT_AB}, "id=1 path=\"ab\""},
    {20, 0, 2, {1, PAIR(0x20001, 0xccbbaa)}, "addr=0x1 old_bytes=\"aa\" new_bytes=\"bbcc\""},
    {21, 0, 1, {1}, "hw_id=0x1"},
    {22, 0, 3, {1, 1, 2}, "cookie=0x1 ips=[0x2]"},
    {67, 1 << 15, 5, {PAIR(1, 0xcdab), 0, 0, PAIR(2, TEXT_AB), 0}, "pid=1 build_id=\"abcd\" filename=\"ab\""},
    {69, 0, 7, {1, 2, 3, 4, UINT64_MAX, 5, 6}, "entries=[{id=2 idx=3 cpu=4 tid=-1}] guests=[{machine_pid=5 vcpu=6}]"},
    {70, 0, 2, {1, 2}, "trace_type=1 words=[0x2]"},
    {72, 0, 6, {PAIR(1, 2), PAIR(3, 4), PAIR(5, 1), 6, 7, TEXT_AB}, "format=1 ip=0x6 time=7 message=\"ab\""},
    {73, 0, 4, {1, 2, TEXT_AB, 0}, "threads=[{pid=2 comm=\"ab\"}]"},
    {74, 0, 1, {PAIR(0x20000, 0xffff0003)}, "kind=0 cpus=[3 -1]"},
    {74, 0, 3, {PAIR(0x10001, 8), 0x50000, 0}, "kind=1 word_size=8 mask=[0x5]"},
    {74, 0, 1, {PAIR(0x10002, 0x70003)}, "kind=2 any_cpu=1 first_cpu=3 last_cpu=7"},
    {75, 0, 3, {1, 2, 3}, "terms=[{tag=2 value=3}]"},
    {76, 0, 5, {1, PAIR(2, 3), 4, 5, 6}, "id=1 cpu=2 thread=3 value=4 time_enabled=5 time_running=6"},
    {78, 0, 3, {1, 2, UINT64_C(0x3fe0000000000000)}, "kind=1 id=2 scale=0.5"},
    {78, 0, 3, {3, 2, PAIR(2, 0x10000)}, "cpus={kind=2 any_cpu=0 first_cpu=0 last_cpu=1}"},
    {79, 0, 3, {1, 2, 3}, "time_shift=1 time_mult=2 time_zero=0x3"},
    {79, 0, 6, {1, 2, 3, 4, 5, 0x101}, "time_mask=0x5 cap_user_time_zero=1 cap_user_time_short=1"},
    {83, 0, 2, {2, TEXT_AB}, "data=\"6162\""},
    {32775, 0, 6, {PAIR(1, 2), 3, 4, 1, 5, 6}, "chain_type=3 time=4 ips=[0x5] sps=[0x6]"},
};
/* clang-format on */

TEST(a_sample_with_every_field)
{
    pfz_attr *attr = attr_of(full_attr);
    store(PFZ_RECORD_SAMPLE, 2, full_sample, PFZ_COUNT(full_sample));
    CHECK_STR(print(decode(attr, NULL)),
              "misc=0x2 identifier=1 ip=0x2 pid=3 tid=4 time=5 addr=0x6 id=7 stream_id=8 cpu=9 "
              "period=10 read={time_enabled=11 time_running=12 counters=[{value=13 id=14 lost=15} "
              "{value=16 id=17 lost=18}]} callchain=[0x13 0x14] raw=\"01020304\" hw_index=21 "
              "branches=[{from=0x16 to=0x17 mispredicted=1 cycles=9029 type=1 speculation=1 "
              "new_type=10 privilege=7 reserved=1 counters=0x18}] regs_user={abi=6 mask=0x11 "
              "values=[0x19 0x1a] vector_count=1 vector_qwords=2 predicate_count=1 "
              "predicate_qwords=1 simd=[0x1b 0x1c 0x1d]} stack_user_size=8 stack_user=\"0506\" "
              "weight=30 weight2=31 weight3=32 data_src=0x21 transaction=0x22 regs_intr={abi=2 "
              "mask=0x2 values=[0x23]} phys_addr=0x24 cgroup=37 data_page_size=38 "
              "code_page_size=39 aux=\"0700000000000000\"");
    CHECK(decoder.record.exact);
    check_round_trip(attr, true);
    pfz_attr_free(attr);
}

TEST(a_sample_keeps_nothing_of_the_one_before)
{
    pfz_attr *full = attr_of(full_attr), *plain = attr_of("size=64 sample_type=IP");
    store(PFZ_RECORD_SAMPLE, 0, full_sample, PFZ_COUNT(full_sample));
    CHECK(decode(full, NULL));
    const pfz_sample *sample = decode(plain, NULL)->sample;
    size_t rest = offsetof(pfz_sample, pid);
    CHECK(pfz_is_padding((pfz_bytes){(const uint8_t *)sample + rest, sizeof *sample - rest}));
    pfz_attr_free(full);
    pfz_attr_free(plain);
}

TEST(a_sample_of_any_other_size_is_not_exact)
{
    pfz_attr *attr = attr_of(full_attr);
    store(PFZ_RECORD_SAMPLE, 0, full_sample, PFZ_COUNT(full_sample));
    size_t exact_size = bytes.size;
    pfz_buf_zeros(&bytes, 16);
    for (size_t size = 1; size <= bytes.size; size++) {
        test_context("size %zu", size);
        pfz_store16(bytes.data + 6, (uint16_t)size, LE);
        void *tight = memcpy(malloc(size), bytes.data, size);
        const pfz_record *record = pfz_decoder_decode(&decoder, attr, tight, size, LE, NULL);
        CHECK_EQ(record && record->exact, size == exact_size);
        CHECK(record || size < exact_size);
        free(tight);
    }
    pfz_attr_free(attr);
}

TEST(each_body_has_its_fields)
{
    pfz_attr *attr = attr_of("size=128 read_format=TOTAL_TIME_RUNNING|LOST");
    for (size_t i = 0; i < PFZ_COUNT(bodies); i++) {
        test_context("row %zu", i);
        store(bodies[i].type, bodies[i].misc, bodies[i].words, bodies[i].count);
        CHECK_CONTAINS(print(decode(attr, NULL)), bodies[i].text);
        CHECK(decoder.record.exact || bodies[i].type == PFZ_RECORD_HEADER_BUILD_ID);
        check_round_trip(attr, true);
    }
    pfz_attr_free(attr);
}

TEST(the_trailer_is_found_from_the_end)
{
    pfz_attr *attr = attr_of("size=128 sample_type=0x1ffffff sample_id_all=1");
    const uint64_t words[] = {PAIR(1, 2), TEXT_AB, 0, PAIR(3, 4), 5, 6, 7, 8, 9};
    store(PFZ_RECORD_COMM, 0, words, PFZ_COUNT(words));
    CHECK_CONTAINS(print(decode(attr, NULL)),
                   "sample_id={identifier=9 pid=3 tid=4 time=5 id=6 stream_id=7 cpu=8}");
    CHECK(!decoder.record.exact && decoder.record.extra.size == 8);
    check_round_trip(attr, true);

    store(PFZ_RECORD_COMM, 0, words, 2);
    CHECK(decode(attr, NULL)->no_trailer && !decoder.record.exact);
    check_round_trip(attr, true);
    pfz_attr_free(attr);
}

TEST(a_kernel_with_no_branches_leaves_out_their_index)
{
    pfz_attr *attr =
        attr_of("size=128 sample_type=BRANCH_STACK|WEIGHT branch_sample_type=HW_INDEX");
    store(PFZ_RECORD_SAMPLE, 0, (uint64_t[]){0, 5}, 2);
    CHECK(decode(attr, NULL)->exact && decoder.sample.weight == 5);
    check_round_trip(attr, true);
    pfz_attr_free(attr);
}

TEST(of_two_readings_of_a_branch_stack_the_one_that_fills_the_record_wins)
{
    pfz_attr *attr =
        attr_of("size=128 sample_type=BRANCH_STACK|STACK_USER branch_sample_type=HW_INDEX");
    store(PFZ_RECORD_SAMPLE, 0, (uint64_t[]){0, 16, 0, 0, 16}, 5);
    CHECK(decode(attr, NULL)->exact && decoder.sample.stack_user.size == 16);
    store(PFZ_RECORD_SAMPLE, 0, (uint64_t[]){0, 16, 0, 0, 16, 7}, 6);
    CHECK(decode(attr, NULL)->extra.size == 24 && decoder.sample.branches.hw_index == 16);
    pfz_attr_free(attr);
}

TEST(counts_that_overflow_are_refused)
{
    pfz_error error;
    pfz_attr *attr = attr_of("size=128 sample_type=CALLCHAIN|REGS_USER");
    store(PFZ_RECORD_SAMPLE, 0, (uint64_t[]){PFZ_BIT(61), 0}, 2);
    CHECK(!decode(attr, &error) && error.status == PFZ_ERR_INVALID);
    CHECK_CONTAINS(error.message, "callchain");
    store(PFZ_RECORD_SAMPLE, 0, (uint64_t[]){0, 6, PFZ_BIT(32), PFZ_BIT(32), 0, 0}, 6);
    CHECK(!decode(attr, &error));
    CHECK_CONTAINS(error.message, "regs_user");
    store(PFZ_RECORD_AUXTRACE, 0, (uint64_t[]){UINT64_MAX, 0, 0, 0, 0}, 5);
    CHECK(!decode(NULL, &error) && error.status == PFZ_ERR_TRUNCATED);
    pfz_attr_free(attr);
}

TEST(an_empty_record_of_any_kind_encodes_under_any_layout)
{
    pfz_rng rng = pfz_rng_seeded(1, 0);
    pfz_attr *attr = attr_of("size=176");
    for (size_t round = 0; round < 3000; round++) {
        const pfz_record_kind *kind = &pfz_record_kinds[round % pfz_record_kind_count];
        test_context("round %zu, %s", round, kind->name);
        pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE, pfz_rng_next(&rng));
        pfz_attr_set(attr, PFZ_ATTR_READ_FORMAT, pfz_rng_next(&rng));
        pfz_attr_set(attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, pfz_rng_next(&rng));
        pfz_attr_set(attr, PFZ_ATTR_SAMPLE_ID_ALL, pfz_rng_next(&rng));
        pfz_layout layout = pfz_layout_of(attr);
        pfz_buf_truncate(&bytes, 0);
        CHECK_EQ(pfz_record_encode(&(pfz_record){kind->type}, &layout, LE, &bytes, NULL), PFZ_OK);
        CHECK(decode(attr, NULL) && decoder.record.exact != kind->raw);
        check_round_trip(attr, false);
    }
    pfz_attr_free(attr);
}

TEST(a_record_too_long_for_its_header_appends_nothing)
{
    pfz_buf out = {0};
    pfz_record record = {PFZ_RECORD_FINISHED_ROUND, .extra.size = PFZ_RECORD_MAX_SIZE - 7};
    CHECK_EQ(pfz_record_encode(&record, &(pfz_layout){0}, LE, &out, NULL), PFZ_ERR_LIMIT);
    CHECK_EQ(out.size, 0);
    pfz_buf_free(&out);
}

TEST(plain_fields_are_copied_with_or_without_a_trailer)
{
    static const uint64_t words[] = {1, PAIR(2, 3), 4, 0};
    pfz_attr *attr = attr_of("sample_type=IP|TID|TIME|CALLCHAIN");
    store(PFZ_RECORD_SAMPLE, 0, words, PFZ_COUNT(words));
    for (unsigned trailer = 0; trailer < 2; trailer++) {
        pfz_attr_set(attr, PFZ_ATTR_SAMPLE_ID_ALL, trailer);
        CHECK_EQ(pfz_layout_of(attr).plain_step_count, 3);
        CHECK_CONTAINS(print(decode(attr, NULL)), "ip=0x1 pid=2 tid=3 time=4 callchain=[]");
    }
    pfz_attr_free(attr);
}

TEST(numbers_print_as_printf_does)
{
    pfz_rng rng = pfz_rng_seeded(2, 0);
    pfz_buf want = {0};
    for (int round = 0; round < 2000; round++) {
        uint64_t value = round % 2 ? pfz_rng_boundary(&rng, 64) : pfz_rng_next(&rng) >> round % 64;
        pfz_printer printer = {&text};
        pfz_buf_truncate(&text, 0);
        pfz_buf_truncate(&want, 0);
        pfz_print_hex(&printer, NULL, value);
        pfz_print_unsigned(&printer, NULL, value);
        pfz_print_signed(&printer, NULL, (int64_t)value);
        pfz_buf_printf(&want, "0x%llx %llu %lld", (unsigned long long)value,
                       (unsigned long long)value, (long long)value);
        CHECK_STR(text.data, want.data);
    }
    pfz_buf_free(&want);
}
