/* The decoder against the system's own header, as this compiler lays it out. */
#include "lib/record/record.h"
#include "support/test.h"

#include <linux/perf_event.h>

#define SAME(name) CHECK_EQ(PFZ_##name, PERF_##name)

TEST(constants_match)
{
    SAME(RECORD_MMAP), SAME(RECORD_LOST), SAME(RECORD_COMM), SAME(RECORD_EXIT);
    SAME(RECORD_THROTTLE), SAME(RECORD_UNTHROTTLE), SAME(RECORD_FORK), SAME(RECORD_READ);
    SAME(RECORD_SAMPLE), SAME(RECORD_MMAP2), SAME(RECORD_AUX), SAME(RECORD_ITRACE_START);
    SAME(RECORD_LOST_SAMPLES), SAME(RECORD_SWITCH), SAME(RECORD_SWITCH_CPU_WIDE);
    SAME(RECORD_NAMESPACES), SAME(RECORD_KSYMBOL), SAME(RECORD_BPF_EVENT), SAME(RECORD_CGROUP);
    SAME(RECORD_TEXT_POKE), SAME(RECORD_MISC_COMM_EXEC), SAME(RECORD_MISC_SWITCH_OUT);
    SAME(RECORD_MISC_SWITCH_OUT_PREEMPT), SAME(RECORD_MISC_MMAP_BUILD_ID);
    SAME(RECORD_MISC_MMAP_DATA), SAME(RECORD_MISC_EXACT_IP), SAME(RECORD_MISC_GUEST_USER);
    SAME(CONTEXT_HV), SAME(CONTEXT_KERNEL), SAME(CONTEXT_USER), SAME(CONTEXT_GUEST);
    SAME(CONTEXT_GUEST_KERNEL), SAME(CONTEXT_GUEST_USER), SAME(CONTEXT_MAX);
}

TEST(bitfields_and_unions_match)
{
    static const struct {
        struct perf_event_header header;
        uint64_t count;
        struct perf_branch_entry entry;
        union perf_sample_weight weight;
    } stored = {
        {PERF_RECORD_SAMPLE, 0, sizeof stored},
        1,
        {.from = 1, .to = 2, .predicted = 1, .abort = 1, .cycles = 0x1234, .type = 5},
        {.var1_dw = 7, .var2_w = 8, .var3_w = 9},
    };
    pfz_attr *attr = pfz_attr_new(128);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE, PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT);
    pfz_decoder *decoder = pfz_decoder_new();
    const pfz_record *record =
        pfz_decoder_decode(decoder, attr, &stored, sizeof stored, pfz_host_order(), NULL);
    CHECK(record && record->exact);
    const pfz_sample *sample = record->sample;
    const pfz_branch *entry = sample->branches.entries;
    CHECK(!entry->mispredicted && entry->predicted && !entry->in_transaction && entry->aborted);
    CHECK(entry->cycles == 0x1234 && entry->type == 5 && entry->reserved == 0);
    CHECK(sample->weight == 7 && sample->weight2 == 8 && sample->weight3 == 9);
    pfz_decoder_free(decoder);
    pfz_attr_free(attr);
}
