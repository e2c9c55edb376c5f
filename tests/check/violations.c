/* Answers that are ill-formed or break a rule, and right ones beside them. */
#include "check/answers.h"
#include "common/os/alloc.h"
#include "lib/base/rng.h"

#include <errno.h>
#include <stdlib.h>

static const struct example examples[] = {
    /* clang-format off */
    {NULL, SAMPLING "sample_type=IP|TID|ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 0x400000, TASK(PID, PID), ID)},
    {"record-size: a SAMPLE", SAMPLING "sample_type=IP" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 1, 2)},
    {"record-size: a record's header", SAMPLING RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {NULL, SAMPLING RING "t0 sync scribble ring=r0 offset=1032 value=8\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {"record-size", SAMPLING RING "t0 sync scribble ring=r0 offset=8 value=8\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2))},
    {"record-size", SAMPLING "write_backward" RING CONSUME, WORDS(0, 0)},
    {NULL, SAMPLING "write_backward sample_type=STACK_USER sample_stack_user=32768" RING CONSUME, WORDS(0, 0)},
    {"record-ids", SAMPLING "sample_type=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 1)},
    {NULL, "t0 sync open event=e0 cpu=0 attr type=SOFTWARE sample_period=1 sample_type=STREAM_ID inherit" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 9)},
    {NULL, OPEN RING "t0 sync open event=e1 attr type=SOFTWARE sample_period=9 sample_type=ID\n"
           "t0 sync ioctl event=e1 request=SET_OUTPUT to=e0\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 1)},
    {"[known bug: mixed-samples]", RIVAL SAMPLING "sample_type=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID)},
    /* A known bug's trigger hides nothing else. */
    {"record-ids", RIVAL SAMPLING "sample_type=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), ID + 7)},
    {"kernel-ip", DROP "t0 sync open event=e1 attr type=SOFTWARE config=PAGE_FAULTS sample_period=1 exclude_kernel\n"
                  SAMPLING "sample_type=IP exclude_kernel" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 2), KERNEL_IP)},
    {"kernel-ip", DROP SAMPLING "sample_type=IP exclude_kernel" RING "t0 sync open event=e1 group=e0 flags=FD_OUTPUT attr type=SOFTWARE "
                  "config=PAGE_FAULTS sample_period=1 exclude_kernel sample_type=IP|TID|RAW\n" CONSUME, WORDS(HEADER(SAMPLE, 1, 2), KERNEL_IP)},
    {"wrong task", SAMPLING "sample_type=TID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), TASK(PID, PID + 1))},
    {NULL, SAMPLING "sample_type=TID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), UINT64_MAX)},
    {"impossible cpu", SAMPLING "sample_type=CPU" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 2), 2)},
    {"record-kind: a SAMPLE", OPEN RING CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
    {"record-kind: a EXIT", OPEN RING CONSUME, WORDS(HEADER(EXIT, 0, 4), TASK(PID, 1), PID, 1)},
    {NULL, OPEN "mmap_data" RING CONSUME, WORDS(HEADER(EXIT, 0, 4), TASK(PID, 1), PID, 1)},
    {"its own parent", OPEN "task" RING CONSUME, WORDS(HEADER(EXIT, 0, 4), TASK(PID, PID), PID, 1)},
    {NULL, OPEN "task" RING FORK CONSUME, WORDS(HEADER(FORK, 0, 4), TASK(CHILD, PID), TASK(CHILD, PID), 1)},
    {"wrong parent", FORK "t0 sync open event=e0 pid=t1 attr type=SOFTWARE task" RING CONSUME, WORDS(HEADER(EXIT, 0, 4), TASK(CHILD, 1), TASK(CHILD, 1), 1)},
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
    {"branches", HARDWARE BRANCHES "ANY|USER" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, KERNEL_IP, 0x400000, 0)},
    {NULL, HARDWARE BRANCHES "ANY|USER" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, 0x400000, KERNEL_IP, 0)},
    {"gets a kernel branch", USER_HARDWARE BRANCHES "ANY|USER" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, 0x400000, KERNEL_IP, 0)},
    {"kernel ip [known bug: skid", USER_HARDWARE "sample_type=IP" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 2), KERNEL_IP)},
    {"kernel registers", DROP SAMPLING "exclude_kernel sample_type=REGS_INTR sample_regs_intr=0x100" RING CONSUME,
     WORDS(HEADER(SAMPLE, 2, 3), 2, KERNEL_IP)},
    {NULL, DROP SAMPLING "exclude_kernel sample_type=REGS_INTR sample_regs_intr=1" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 2, UINT64_MAX)},
    /* Counters follow the branches if any event of the group asks for them. */
    {NULL, HARDWARE BRANCHES "ANY\nt0 sync open event=e1 group=e0 attr type=HARDWARE sample_period=1 " BRANCHES "ANY|COUNTERS" RING CONSUME,
     WORDS(HEADER(SAMPLE, 2, 6), 1, 1, 2, 0, 5)},
    {"record-size", HARDWARE BRANCHES "ANY" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 6), 1, 1, 2, 0, 5)},
    {NULL, HARDWARE BRANCHES "ANY" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 1, KERNEL_IP, KERNEL_IP, 0)},
    {"more AUX data", HARDWARE "sample_type=AUX" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 8, 0)},
    {NULL, HARDWARE RING AUX_AREA "rw\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 4096, 1)},
    {"larger than its area", HARDWARE RING AUX_AREA "rw\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 4104, 1)},
    {"OVERWRITE", HARDWARE RING AUX_AREA "ro\n" CONSUME, WORDS(HEADER(AUX, 0, 4), 0, 16, 0)},
    {"[known bug: empty-stack-dump]", SAMPLING "sample_type=STACK_USER|AUX" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 0, 16)},

    {NULL, OPEN "read_format=TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING|ID" READ, WORDS(5, 9, 9, ID)},
    {"read-times", OPEN "read_format=TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING" READ, WORDS(5, 9, 10)},
    {"time enabled goes back", OPEN TIMED READ READ, WORDS(5, 2)},
    {"disabled event's time", OPEN TIMED "disabled" READ, WORDS(0, 1)},
    {"time enabled is short", OPEN TIMED LATER "\nt0 sync read event=e1" READ, WORDS(5, 2)},
    {NULL, OPEN TIMED LATER "\nt0 sync read event=e1" READ, WORDS(5, 3)},
    {NULL, OPEN TIMED LATER "inherit\nt0 sync read event=e1" READ, WORDS(5, 2)},
    {NULL, OPEN TIMED LATER IOCTL "DISABLE\nt0 sync read event=e1" READ, WORDS(5, 2)},
    {"PERIOD succeeds with a period of 0", SAMPLING IOCTL "PERIOD value=0"},
    {"REFRESH succeeds with an event that does not sample", OPEN IOCTL "REFRESH"},
    {"SET_OUTPUT succeeds with an event that has no ring", OPEN LATER IOCTL "SET_OUTPUT to=e1"},
    {"mmap succeeds with a size", OPEN "\nt0 sync mmap ring=r0 event=e0 pages=4"},
    {"[known bug: truncated-ring]", OPEN "\nt0 sync mmap ring=r0 event=e0 pages=0x100000001"},
    {"POLLHUP while its task lives", OPEN RING "t0 sync poll event=e0"},
    {"read-layout: a read does not", OPEN "read_format=LOST" READ, WORDS(5)},
    {"read-layout: a read's id", OPEN "read_format=GROUP|ID" READ, WORDS(1, 5, ID + 1)},
    {NULL, "t0 sync open event=e0 pid=all cpu=1 attr type=SOFTWARE read_format=GROUP\nt0 sync open event=e1 pid=all cpu=1 group=e0 attr type=SOFTWARE\n"
           "t0 sync hotplug cpu=1 on=no" READ, WORDS(1, 5)},
    {"a sample's count has", SAMPLING "sample_type=READ read_format=ID" RING CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 5, ID + 1)},
    {"without a context", SAMPLING "sample_type=CALLCHAIN" RING CONSUME, WORDS(HEADER(SAMPLE, 1, 3), 1, KERNEL_IP)},
    {"another context than its sample", CHAIN RING CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_KERNEL, KERNEL_IP)},
    {"out of place", CHAIN RING CONSUME, WORDS(HEADER(SAMPLE, 1, 5), 3, PFZ_CONTEXT_KERNEL, KERNEL_IP, PFZ_CONTEXT_KERNEL)},
    {"a user address among", CHAIN RING CONSUME, WORDS(HEADER(SAMPLE, 1, 4), 2, PFZ_CONTEXT_KERNEL, 0x400000)},
    {"deferred without", CHAIN RING CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_USER_DEFERRED, 9)},
    {"one cookie", DEFERRING RING CONSUME, WORDS(HEADER(SAMPLE, 2, 5), 3, PFZ_CONTEXT_USER_DEFERRED, 9, 9)},
    {NULL, DEFERRING RING FAULT CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_USER_DEFERRED, 9, HEADER(CALLCHAIN_DEFERRED, 2, 4), 9, 1, 0x400000)},
    {"a sample's cookie", DEFERRING RING FAULT CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_USER_DEFERRED, 9, HEADER(CALLCHAIN_DEFERRED, 2, 4), 8, 1, 0x400000)},
    {"do not come", DEFERRING RING FAULT CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 2, PFZ_CONTEXT_USER_DEFERRED, 9)},
    {"count-disabled", OPEN "disabled" READ, WORDS(1)},
    {NULL, OPEN "disabled\nt0 sync prctl on=yes" READ, WORDS(1)},
    {NULL, OPEN "disabled enable_on_exec\nt0 sync exec" READ, WORDS(1)},
    {"[known bug: swapped-counts]", "t0 sync open event=e1 attr type=SOFTWARE inherit inherit_stat\n" OPEN "disabled inherit\nt0 sync fork child=t1 as=process" READ, WORDS(1)},
    {"count-disabled", "t0 sync open event=e1 attr type=SOFTWARE inherit inherit_stat\n" OPEN "disabled inherit" READ, WORDS(1)},
    {"[known bug: moved-group]", OPEN "\nt0 sync ioctl event=e0 request=DISABLE\nt0 sync read event=e0\nt0 sync open event=e1 group=e0 attr type=HARDWARE" READ, WORDS(4)},
    {"[known bug: disabled-tracepoint]", "t0 sync open event=e0 cpu=1 tracepoint=\"sched:sched_waking\" attr type=TRACEPOINT disabled" READ, WORDS(1)},
    {"too few uprobe", UPROBE "\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"[known bug: swapped-uprobe]", UPROBE "inherit\nt0 sync work kind=spawn\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"too few uprobe", UPROBE "inherit\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"[known bug: uprobe-awaits-exec]", UPROBE "enable_on_exec\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"[known bug: uprobe-awaits-exec]", UPROBE "enable_on_exec\nt0 sync work kind=call\nt0 sync exec" READ, WORDS(0)},
    {NULL, "t0 sync open event=e0 site=call pmu=\"uprobe\" attr type=RAW size=64\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"too few uprobe", UPROBE "enable_on_exec\nt0 sync exec\nt0 sync work kind=call count=4 event=e0", WORDS(0, 0, 0)},
    {"[known bug: unscheduled-member]", "t0 sync open event=e1 attr type=SOFTWARE\n" MEMBER "t0 sync work kind=fault count=4 event=e0", WORDS(0, 0, 0)},
    {"too few page faults", "t0 sync open event=e1 attr type=SOFTWARE disabled\n" MEMBER
                            "t0 sync ioctl event=e1 request=ENABLE\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 0, 0)},
    {"count-order", OPEN READ READ, WORDS(0)},
    {NULL, OPEN READ "\nt0 sync ioctl event=e0 request=RESET" READ, WORDS(0)},
    {NULL, OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 13)},
    {"too few page faults", OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 12)},
    {"too many page faults", OPEN "\nt0 sync work kind=fault count=4 event=e0", WORDS(0, 9, 14)},

    {"reserved-bits", OPEN "bytes@47=80"},
    {"sigtrap-survives-exec", OPEN "sigtrap"},
    {"kernel-forbidden", "t0 sync drop\n" OPEN},
    {NULL, "t0 sync sysctl setting=event_paranoid value=1\nt0 sync drop\n" OPEN},
    {NULL, KEEP("perfmon") OPEN},
    {"kernel-forbidden", KEEP("sys_ptrace") OPEN},
    {"phys-addr", DROP SAMPLING "exclude_kernel sample_type=PHYS_ADDR"},
    {NULL, PARANOID("1") DROP SAMPLING "sample_type=PHYS_ADDR"},
    {"namespaces", PARANOID("-1") DROP OPEN "namespaces"},
    {NULL, KEEP("perfmon") OPEN "namespaces"},
    {"kernel-branches", USER_HARDWARE BRANCHES "ANY|KERNEL"},
    {"uprobe-forbidden", PARANOID("-1") DROP UPROBE},
    {NULL, KEEP("sys_admin") UPROBE},
    {"text-poke-forbidden succeeds [known bug: open-text-poke]", DROP OPEN "exclude_kernel text_poke"},
    {"kernel-callchain-forbidden succeeds [known bug: open-kernel-callchain]", DROP CHAIN "exclude_kernel"},
    {"cpu-forbidden", PARANOID("1") DROP "t0 sync open event=e0 pid=all cpu=0 attr type=SOFTWARE"},
    {NULL, PARANOID("0") DROP "t0 sync open event=e0 pid=all cpu=0 attr type=SOFTWARE"},
    {"cgroup-differs", "t0 sync open event=e0 pid=c0 cpu=0 flags=4 attr type=SOFTWARE\nt0 sync open event=e1 pid=c1 cpu=0 flags=4 group=e0 attr type=SOFTWARE"},
    /* An uncore event goes to the CPU that reads its unit. */
    {NULL, "t0 sync open event=e0 pid=all cpu=0 pmu=\"uncore\" attr type=RAW\nt0 sync open event=e1 pid=all cpu=1 group=e0 pmu=\"uncore\" attr type=RAW"},
    {"cpu-differs", "t0 sync open event=e0 pid=all cpu=0 attr type=SOFTWARE\nt0 sync open event=e1 pid=all cpu=1 group=e0 attr type=SOFTWARE"},
    /* A race hides which event is meant, but not what an attr says. */
    {NULL, OPEN "\nt0 sync fork child=t1 as=thread\nt1 async close event=e0" READ, WORDS(1, 2, 3)},
    {"read-layout", OPEN "\nt0 sync fork child=t1 as=thread\nt1 async work kind=spin\nt0 sync poll event=e0\nt1 async poll event=e0\nt1 sync poll event=e0" READ, WORDS(1, 2, 3)},
    {"both-weights", "t0 sync fork child=t1 as=thread\nt1 async close event=e0\n" OPEN "sample_type=WEIGHT|WEIGHT_STRUCT"},
    /* With a schedule it ends as one of its two orders would. */
    {NULL, OPEN "read_format=GROUP" RACE JOIN READ THEN, WORDS(1, 5)},
    {NULL, OPEN "read_format=GROUP" RACE JOIN READ THEN, WORDS(2, 5, 6)},
    {"read-layout", OPEN "read_format=GROUP" RACE JOIN READ THEN, WORDS(3, 5, 6, 7)},
    {NULL, OPEN "read_format=GROUP" RACE JOIN READ, WORDS(3, 5, 6, 7)},
    {"read-layout", OPEN "read_format=GROUP" RACE JOIN "\nt0 sync poll event=e0" READ, WORDS(1, 5)},
    {NULL, OPEN RACE "close event=e0" READ THEN, WORDS(1, 2, 3)},
    /* clang-format on */
};

TEST(each_wrong_answer_is_named_and_each_right_one_passes)
{
    /* No workload has caused these records. */
    const uint32_t causes =
        1u << CHECK_RECORD_DUE | 1u << CHECK_RECORD_LOST | 1u << CHECK_RECORD_VALUE;
    for (const struct example *example = examples; example < examples + PFZ_COUNT(examples);
         example++) {
        test_context("%s", example->operations);
        prog *program = answer(example);
        violations found = judge(program, "6.12.0", causes);
        expect(&found, example->expected);
        if (found.count) {
            check_id check = found.items[0].check;
            found = judge(program, "6.12.0", causes | 1u << check);
            CHECK(found.count == 0 || found.items[0].check != check);
        }
        prog_free(program);
    }
}

TEST(a_bug_that_its_release_has_fixed_is_a_new_finding)
{
    prog *program = answer(&(struct example){NULL, DROP OPEN "exclude_kernel text_poke"});
    violations found = judge(program, "7.3.8", 0);
    expect(&found, "text-poke-forbidden");
    prog_free(program);
}

TEST(a_newer_kernel_may_accept_what_it_was_seen_to_know_and_nothing_else)
{
    static const struct {
        const char *operations, *fact, *expected;
    } cases[] = {
        {OPEN "bytes@47=80", "newer/bit \"383\"", NULL},
        {OPEN "bytes@47=40", "newer/bit \"383\"", "reserved-bits"},
        {"t0 sync open event=e0 flags=16 attr type=SOFTWARE", "newer/flags \"16\"", NULL},
        {"t0 sync open event=e0 flags=32 attr type=SOFTWARE", "newer/flags \"16\"",
         "unknown-open-flag"},
        {OPEN "bytes@47=80 sigtrap", "newer/bit \"383\"", "sigtrap"},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        test_context("%s", cases[i].operations);
        prog *program = answer(&(struct example){NULL, cases[i].operations});
        violations found = judge_with(program, "99.0", cases[i].fact, 0);
        expect(&found, cases[i].expected);
        prog_free(program);
    }
}

TEST(an_open_that_its_user_may_make_is_not_denied)
{
    prog *program = answer(&(struct example){NULL, KEEP("perfmon") OPEN});
    results[1].status = EACCES;
    violations found = judge_with(program, "6.12.0", "guest \"1\"", 0);
    expect(&found, "privilege: an open that its user may make");
    prog_free(program);
    program = answer(&(struct example){NULL, DROP OPEN});
    results[1].status = EACCES;
    CHECK_EQ(judge_with(program, "6.12.0", "guest \"1\"", 0).count, 0);
    prog_free(program);
}

TEST(a_call_may_fail_only_for_one_of_its_faults)
{
    static const struct {
        const char *operations;
        int32_t status;
        const char *expected;
    } cases[] = {
        {OPEN IOCTL "ENABLE", EINVAL, "a valid ENABLE gets EINVAL"},
        {OPEN IOCTL "PERIOD pointer=null", EINVAL, NULL},
        {OPEN IOCTL "PERIOD pointer=null", EFAULT, NULL},
        {OPEN IOCTL "PERIOD pointer=null", EPERM, "PERIOD gets EPERM with a bad pointer"},
        {OPEN RING "t0 sync fail count=1\nt0 sync munmap ring=r0\nt0 sync poll event=e0", 0, NULL},
        {"t0 sync fail count=1\n" OPEN "\nt0 sync fail count=1" READ, ENOMEM, NULL},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        test_context("%s", cases[i].operations);
        prog *program = answer(&(struct example){NULL, cases[i].operations});
        for (size_t at = 1; at < program->count; at++)
            results[at].status = program->ops[at].kind == OP_MUNMAP ? ENOMEM : 0;
        results[program->count - 1].status = cases[i].status;
        violations found = judge_with(program, "6.12.0", "guest \"1\"", 0);
        expect(&found, cases[i].expected);
        prog_free(program);
    }
}

TEST(a_sample_of_the_largest_size_is_checked)
{
    enum {
        DUMP = 60000
    };
    prog *program = answer(&(struct example){
        NULL, SAMPLING "sample_type=ID|STACK_USER sample_stack_user=60000" RING CONSUME});
    static uint64_t record[4 + DUMP / 8] = {HEADER(SAMPLE, 2, 4 + DUMP / 8), ID + 1, DUMP};
    results[2].evidence_size = 0;
    add_ring(2, sizeof record, 1 << 17);
    add_evidence(2, record, sizeof record);
    violations found = judge(program, "6.12.0", 0);
    expect(&found, "record-ids");
    prog_free(program);
}

TEST(e2big_must_write_back_the_size_that_the_kernel_reads)
{
    static const struct {
        const char *release, *extent;
        uint64_t written, violations;
    } cases[] = {
        {"6.12.0", "136", 136, 0}, {"6.1.0", "128", 128, 0}, {"6.12.0", "128", 128, 1},
        {"6.12.0", "136", 8, 1},   {"7.3.4", "144", 144, 0}, {"7.3.8", "176", 176, 0},
        {"7.3.8", "176", 144, 1},  {"9.0", "208", 208, 0},
    };
    prog *program = answer(&(struct example){NULL, OPEN "size=8 length=64"});
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        char *fact = xprintf("attr_extent \"%s\"", cases[i].extent);
        results[0] = (op_result){E2BIG, .value = cases[i].written};
        CHECK_EQ(judge_with(program, cases[i].release, fact, 0).count, cases[i].violations);
        free(fact);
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
