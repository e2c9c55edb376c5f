/* Made-up answers, right and wrong, and what the checks say. tests/guest holds them against
 * kernels. */
#include "base/rng.h"
#include "check/check.h"
#include "os/alloc.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    ID = 70, /* of the first open; the next ones count up */
    PID = 500,
    MOST_WORDS = 12
};

#define HEADER(type, misc, words) \
    (PFZ_RECORD_##type | (uint64_t)(misc) << 32 | (uint64_t)(8 * (words)) << 48)
#define TASK(pid, tid) ((pid) | (uint64_t)(tid) << 32)
#define KERNEL_IP UINT64_C(0xffffffff81000000)
#define OPEN "t0 sync open event=e0 attr type=SOFTWARE config=PAGE_FAULTS "
#define SAMPLING OPEN "sample_period=1 "
#define RING "\nt0 sync mmap ring=r0 event=e0 pages=2\n"
#define HARDWARE "t0 sync open event=e0 attr type=HARDWARE sample_period=1 "
#define BRANCHES "sample_type=BRANCH_STACK branch_sample_type="
#define AUX_AREA "t0 sync mmap ring=r1 event=e0 pages=1 offset=2 control=r0 access="
#define UPROBE "t0 sync open event=e0 site=call pmu=\"uprobe\" attr type=RAW size=72 "
#define CONSUME "t0 sync consume ring=r0\n"
#define READ "\nt0 sync read event=e0"
#define WORDS(...) {__VA_ARGS__}, PFZ_COUNT(((uint64_t[]){__VA_ARGS__}))

/* The words are what the last operation saw: records, a read, or the counts around a `work`. */
static const struct example {
    const char *expected; /* part of the title, or NULL */
    const char *operations;
    uint64_t words[MOST_WORDS];
    size_t word_count;
} examples[] = {
    /* clang-format off */
    {NULL, SAMPLING "sample_type=IP|TID|ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 0x400000, TASK(PID, PID), ID)},
    {"record-size: a SAMPLE", SAMPLING "sample_type=IP" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 1, 2)},
    {"record-size: a record's header", SAMPLING RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {NULL, SAMPLING RING "t0 sync scribble ring=r0 offset=1032 value=8\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {"record-size", SAMPLING RING "t0 sync scribble ring=r0 offset=8 value=8\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {"record-size", SAMPLING "write_backward" RING CONSUME, WORDS(0, 0)},
    {NULL, SAMPLING "write_backward sample_type=STACK_USER sample_stack_user=8192" RING CONSUME, WORDS(0, 0)},
    {"record-ids", SAMPLING "sample_type=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 1)},
    {NULL, SAMPLING "sample_type=STREAM_ID inherit" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 9)},
    {NULL, OPEN RING "t0 sync open event=e1 attr type=SOFTWARE sample_period=9 sample_type=ID\n"
           "t0 sync ioctl event=e1 request=SET_OUTPUT to=e0\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 1)},
    {"known: software events", SAMPLING "sample_type=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID - 3)},
    {"wrong task", SAMPLING "sample_type=TID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), TASK(PID, PID + 1))},
    {NULL, SAMPLING "sample_type=TID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), UINT64_MAX)},
    {"impossible cpu", SAMPLING "sample_type=CPU" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), 2)},
    {"record-kind: a SAMPLE", OPEN RING CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
    {"record-kind: a EXIT", OPEN RING CONSUME, WORDS(HEADER(EXIT, 0, 4), PID, PID, 1)},
    {NULL, OPEN "mmap_data" RING CONSUME, WORDS(HEADER(EXIT, 0, 4), PID, PID, 1)},
    {NULL, OPEN RING CONSUME, WORDS(HEADER(LOST, 0, 3), ID, 5)},
    {"lacks COMM_EXEC", OPEN "comm" RING CONSUME, WORDS(HEADER(COMM, 0, 3), TASK(PID, PID), 0x657865)},
    {"exclude_user", SAMPLING "exclude_user" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
    {"exclude_kernel", SAMPLING "exclude_kernel" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 1))},
    {NULL, "t0 sync open event=e0 attr type=HARDWARE sample_period=1 exclude_kernel" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 1))},
    {"kernel-ip", "t0 sync drop\n" SAMPLING "sample_type=IP exclude_kernel" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 2), KERNEL_IP)},
    {"exclude_callchain_kernel", SAMPLING "sample_type=CALLCHAIN exclude_callchain_kernel" RING CONSUME,
     WORDS(HEADER(SAMPLE, 1, 4), 2, PFZ_CONTEXT_KERNEL, KERNEL_IP)},
    {NULL, SAMPLING "sample_type=CALLCHAIN exclude_callchain_kernel" RING CONSUME,
     WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_USER, PFZ_CONTEXT_KERNEL)},
    {"EXACT_IP", HARDWARE RING CONSUME, WORDS(HEADER(SAMPLE, PFZ_RECORD_MISC_EXACT_IP | 2, 1))},
    {NULL, HARDWARE "precise_ip=1" RING CONSUME, WORDS(HEADER(SAMPLE, PFZ_RECORD_MISC_EXACT_IP | 2, 1))},
    {"branches", HARDWARE BRANCHES "ANY|USER" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, KERNEL_IP, KERNEL_IP, 0)},
    {NULL, HARDWARE BRANCHES "ANY|USER" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, KERNEL_IP, 0x400000, 0)},
    {NULL, HARDWARE BRANCHES "ANY" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, KERNEL_IP, KERNEL_IP, 0)},
    {"more AUX data", HARDWARE "sample_type=AUX" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 8, 0)},
    {NULL, HARDWARE RING AUX_AREA "rw\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 4096, 1)},
    {"larger than its area", HARDWARE RING AUX_AREA "rw\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 4104, 1)},
    {"OVERWRITE", HARDWARE RING AUX_AREA "ro\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 16, 0)},
    {"known: an empty stack", SAMPLING "sample_type=STACK_USER|AUX" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 0, 16)},

    {NULL, OPEN "read_format=TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING|ID" READ, WORDS(5, 9, 9, ID)},
    {"read-times", OPEN "read_format=TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING" READ, WORDS(5, 9, 10)},
    {"read-layout: a read does not", OPEN "read_format=LOST" READ, WORDS(5)},
    {"read-layout: a read's id", OPEN "read_format=GROUP|ID" READ, WORDS(1, 5, ID + 1)},
    {NULL, "t0 sync open event=e0 pid=all cpu=1 attr type=SOFTWARE read_format=GROUP\nt0 sync open event=e1 pid=all cpu=1 group=e0 attr type=SOFTWARE\n"
           "t0 sync hotplug cpu=1 on=no" READ, WORDS(1, 5)},
    {"a sample's count has", SAMPLING "sample_type=READ read_format=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 5, ID + 1)},
    {"without a context", SAMPLING "sample_type=CALLCHAIN" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 3), 1, KERNEL_IP)},
    {"count-disabled", OPEN "disabled" READ, WORDS(1)},
    {NULL, OPEN "disabled\nt0 sync prctl on=yes" READ, WORDS(1)},
    {NULL, OPEN "disabled enable_on_exec\nt0 sync exec" READ, WORDS(1)},
    {"known: inherit_stat", "t0 sync open event=e1 attr type=SOFTWARE inherit inherit_stat\n" OPEN "disabled inherit" READ, WORDS(1)},
    {"known: a software group", OPEN "\nt0 sync ioctl event=e0 request=DISABLE\nt0 sync read event=e0\nt0 sync open event=e1 group=e0 attr type=HARDWARE" READ, WORDS(4)},
    {"known: a disabled tracepoint", "t0 sync open event=e0 cpu=1 attr type=TRACEPOINT disabled" READ, WORDS(1)},
    {"too few uprobe", UPROBE "\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {NULL, UPROBE "enable_on_exec\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"count-order", OPEN READ READ, WORDS(0)},
    {NULL, OPEN READ "\nt0 sync ioctl event=e0 request=RESET" READ, WORDS(0)},
    {NULL, OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 13)},
    {"too few page faults", OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 12)},
    {"too many page faults", OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 14)},

    {"reserved-bits", OPEN "bytes@47=80"},
    {"sigtrap-survives-exec", OPEN "sigtrap"},
    {"kernel-forbidden", "t0 sync drop\n" OPEN},
    {NULL, "t0 sync sysctl setting=event_paranoid value=1\nt0 sync drop\n" OPEN},
    /* A race hides which event is meant, but not what an attr says. */
    {NULL, OPEN "\nt0 sync fork child=t1 as=thread\nt1 async close event=e0" READ, WORDS(1, 2, 3)},
    {"read-layout", OPEN "\nt0 sync fork child=t1 as=thread\nt1 async work kind=spin\nt0 sync poll event=e0\nt1 async poll event=e0\nt1 sync poll event=e0" READ, WORDS(1, 2, 3)},
    {"both-weights", "t0 sync fork child=t1 as=thread\nt1 async close event=e0\n" OPEN "sample_type=WEIGHT|WEIGHT_STRUCT"},
    /* clang-format on */
};

static op_result results[PROG_MAX_OPS];
static evidence seen;

static void add_evidence(size_t index, const void *data, size_t size)
{
    results[index].evidence_at =
        results[index].evidence_size ? results[index].evidence_at : seen.used;
    results[index].evidence_size += (uint32_t)size;
    memcpy(seen.bytes + seen.used, data, size);
    seen.used += (uint32_t)size;
}

/* Everything succeeds, and any read but the last gives 3. */
static prog *answer(const struct example *example)
{
    char *text = xprintf("perfuzz-program 1\n%s", example->operations);
    prog *program = prog_parse(pfz_span_of(text), NULL);
    free(text);
    CHECK(program);
    memset(results, 0, sizeof results);
    memset(&seen, 0, sizeof seen);
    seen.tasks[0] = (task_ids){PID, PID};
    size_t size = 8 * example->word_count;
    for (size_t i = 0, opens = 0; i < program->count; i++) {
        op_kind kind = program->ops[i].kind;
        bool is_last = i + 1 == program->count;
        results[i].value = kind == OP_OPEN ? ID + opens++ : is_last ? size : 8;
        if (kind == OP_CONSUME)
            add_evidence(i, &(ring_evidence){size, 4096}, sizeof(ring_evidence));
        if (kind == OP_WORK && is_last)
            add_evidence(
                i,
                &(work_evidence){
                    {{8, {example->words[0]}}, {8, {example->words[1]}}, {8, {example->words[2]}}}},
                sizeof(work_evidence));
        else if (kind == OP_CONSUME || kind == OP_READ)
            add_evidence(i, is_last ? example->words : &(uint64_t){3}, is_last ? size : 8);
    }
    return program;
}

static violations judge(const prog *program, const char *release, uint32_t skipped)
{
    char *facts = xprintf("release \"%s\"\nmachine \"x86_64\"\nroot \"1\"\ncpu/online "
                          "\"0-1\"\npmu/uprobe/type \"7\"\n",
                          release);
    target *kernel = target_parse(pfz_span_of(facts));
    violations found;
    check_program(&(check_setup){kernel, 2, skipped}, program, results, &seen, &found);
    target_free(kernel);
    free(facts);
    return found;
}

TEST(each_wrong_answer_is_named_and_each_right_one_passes)
{
    for (const struct example *example = examples; example < examples + PFZ_COUNT(examples);
         example++) {
        test_context("%s", example->operations);
        prog *program = answer(example);
        violations found = judge(program, "6.12.0", 0);
        CHECK_CONTAINS(found.count ? found.items[0].title : "nothing",
                       example->expected ? example->expected : "nothing");
        if (found.count) {
            check_id check = found.items[0].check;
            found = judge(program, "6.12.0", 1u << check);
            CHECK(found.count == 0 || found.items[0].check != check);
        }
        prog_free(program);
    }
}

TEST(a_newer_kernel_may_accept_reserved_bits_and_nothing_else)
{
    prog *reserved = answer(&(struct example){NULL, OPEN "bytes@47=80"});
    CHECK_EQ(judge(reserved, "99.0", 0).count, 0);
    prog *forbidden = answer(&(struct example){NULL, OPEN "sigtrap"});
    CHECK_EQ(judge(forbidden, "99.0", 0).count, 1);
    prog_free(reserved);
    prog_free(forbidden);
}

TEST(e2big_must_write_back_a_size_that_the_release_can_have)
{
    static const struct {
        const char *release;
        uint64_t written, violations;
    } cases[] = {{"6.12.0", 136, 0},
                 {"6.1.0", 128, 0},
                 {"6.12.0", 128, 1},
                 {"6.12.0", 8, 1},
                 {"6.12.0", 137, 1}};
    prog *program = answer(&(struct example){NULL, OPEN "size=8 length=64"});
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        results[0] = (op_result){E2BIG, .value = cases[i].written};
        CHECK_EQ(judge(program, cases[i].release, 0).count, cases[i].violations);
    }
    prog_free(program);
}

/* The sanitizers judge this one. */
TEST(garbage_from_a_guest_is_only_judged)
{
    pfz_rng rng = pfz_rng_seeded(1, 0);
    size_t total = 0;
    for (size_t round = 0; round < 200 * PFZ_COUNT(examples); round++) {
        prog *program = answer(&examples[round % PFZ_COUNT(examples)]);
        for (unsigned flips = 0; flips < 3; flips++) {
            seen.bytes[pfz_rng_below(&rng, seen.used + 1)] = (uint8_t)pfz_rng_boundary(&rng, 8);
            if (pfz_rng_one_in(&rng, 3))
                ((uint8_t *)results)[pfz_rng_below(&rng, program->count * sizeof *results)] =
                    (uint8_t)pfz_rng_boundary(&rng, 8);
        }
        total += judge(program, "6.12.0", 0).count;
        prog_free(program);
    }
    CHECK(total > 1000);
}
