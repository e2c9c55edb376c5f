/* Answers that are well-formed and wrong, each beside the one that the program decides. */
#include "check/answers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

enum {
    MS = 1000000,
    DATA = 0x600000,
    STORED = 0x400100
};

#define FACTS "guest \"1\"\nfine_clock \"1\"\n"
#define TRACING                                                                             \
    "t0 sync open event=e0 tracepoint=\"syscalls:sys_enter_getppid\" attr type=TRACEPOINT " \
    "sample_period=1 sample_type=TID|RAW"
#define SYSCALL "t0 sync work kind=syscall count=1\n"
#define WATCH "t0 sync open event=e0 site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8 "
#define CLOCK "t0 sync open event=e0 attr type=SOFTWARE config=TASK_CLOCK "
#define STORE(count) "\nt0 sync work kind=store count=" #count "\n"
#define BUSY "\nt0 sync work kind=busy count=800"
#define POLL "t0 sync poll event=e0"
#define NOTIFY "\nt0 sync notify event=e0"
#define TRAPPING WATCH "sample_period=1 sigtrap remove_on_exec sig_data=7"
#define SAMPLE HEADER(SAMPLE, 2, 1)
#define LONG_NAME \
    HEADER(COMM, 0, 4), TASK(PID, PID), 0x65676e6f6c2d61 | UINT64_C(0x72) << 56, 0x312d656d616e2d
#define FORKED HEADER(FORK, 0, 4), TASK(CHILD, PID), TASK(CHILD, PID), 1

/* Each operation takes a millisecond. */
static prog *answer_in_time(const struct example *example)
{
    prog *program = answer(example);
    for (size_t i = 0; i < program->count; i++) {
        results[i].started_ns = (i + 1) * MS;
        results[i].ended_ns = (i + 2) * MS;
    }
    seen.site_data = DATA;
    seen.site_stores = STORED - 3;
    seen.site_stored = STORED;
    return program;
}

static void expect_of(prog *program, const char *expected)
{
    violations found = judge_with(program, "6.12.0", FACTS, 0);
    expect(&found, expected);
    prog_free(program);
}

TEST(counts_times_and_records_are_those_of_the_workload)
{
    static const struct example examples[] = {
        /* clang-format off */
        {NULL, WATCH STORE(5) READ, WORDS(5)},
        {"too few breakpoint hits", WATCH STORE(5) READ, WORDS(4)},
        {"too many breakpoint hits", WATCH STORE(5) READ, WORDS(6)},
        {NULL, WATCH STORE(5) IOCTL "RESET" STORE(2) READ, WORDS(2)},
        {"too many breakpoint hits", WATCH STORE(5) IOCTL "RESET" STORE(2) READ, WORDS(7)},
        {NULL, WATCH "inherit\n" FORK "t1 sync work kind=store count=2\nt1 sync exit" STORE(1) READ, WORDS(3)},
        {"too few", WATCH "inherit\n" FORK "t1 sync work kind=store count=2\nt1 sync exit" STORE(1) READ, WORDS(1)},
        {"too many", WATCH "\n" FORK "t1 sync work kind=store count=2" STORE(1) READ, WORDS(3)},
        {NULL, WATCH "sample_period=2" IOCTL "REFRESH value=2" STORE(9) READ, WORDS(4)},
        {"too many", WATCH "sample_period=2" IOCTL "REFRESH value=2" STORE(9) READ, WORDS(9)},

        {NULL, "t0 sync open event=e1 site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8\n"
               "t0 sync open event=e0 site=recurse attr type=BREAKPOINT size=128 bp_type=X bp_len=8"
               IOCTL "MODIFY_ATTRIBUTES site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8" STORE(1) READ, WORDS(0)},
        {"too few references", UPROBE "\nt0 sync open event=e1 site=call counter=yes pmu=\"uprobe\" attr type=RAW size=72\nt0 sync work kind=call"},

        {NULL, CLOCK TIMED BUSY READ, WORDS(MS, MS)},
        {"too few nanoseconds are counted", CLOCK BUSY READ, WORDS(MS / 2)},
        {"too many nanoseconds are counted", CLOCK BUSY READ, WORDS(4 * MS)},
        {"too few nanoseconds are in time_enabled", CLOCK TIMED BUSY READ, WORDS(MS, MS / 2)},
        {"time enabled is short", WATCH TIMED LATER "\nt0 sync read event=e1" READ, WORDS(0, 2)},
        {NULL, WATCH TIMED LATER IOCTL "MODIFY_ATTRIBUTES site=data attr type=BREAKPOINT size=128 bp_type=W bp_len=8 " TIMED
               "\nt0 sync read event=e1" READ, WORDS(0, 2)},
        {"[known bug: restarted-task-clock]", CLOCK "sample_period=10000" BUSY READ, WORDS(4 * MS)},

        {NULL, WATCH "sample_period=2" RING STORE(5) CONSUME, WORDS(SAMPLE, SAMPLE)},
        {"too few SAMPLE", WATCH "sample_period=2" RING STORE(5) CONSUME, WORDS(SAMPLE)},
        {"too many SAMPLE", WATCH "sample_period=2" RING STORE(5) CONSUME, WORDS(SAMPLE, SAMPLE, SAMPLE)},
        {"too few SAMPLE", WATCH "sample_period=9 disabled" RING IOCTL "PERIOD value=2" IOCTL "ENABLE" STORE(4) CONSUME},
        {NULL, WATCH "sample_period=1 sample_type=IP|ADDR" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 3), STORED, DATA)},
        {"wrong IP", WATCH "sample_period=1 sample_type=IP|ADDR" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 3), STORED + 1, DATA)},
        {"wrong ADDR", WATCH "sample_period=1 sample_type=IP|ADDR" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 3), STORED, 0)},
        {NULL, WATCH "sample_period=1 sample_type=REGS_USER sample_regs_user=4" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 2, 0x5a02)},
        {"wrong REGS_USER", WATCH "sample_period=1 sample_type=REGS_USER sample_regs_user=4" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 3), 2, 0x5a03)},
        {"wrong STACK_USER", WATCH "sample_period=1 sample_type=STACK_USER sample_stack_user=8" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 4), 8, 0, 8)},
        {NULL, TRACING RING SYSCALL CONSUME, WORDS(HEADER(SAMPLE, 2, 4), TASK(PID, PID), 12, TASK(PID, 110))},
        {"wrong RAW", TRACING RING SYSCALL CONSUME, WORDS(HEADER(SAMPLE, 2, 4), TASK(PID, PID), 12, TASK(0, 110))},
        {"wrong RAW", TRACING RING SYSCALL CONSUME, WORDS(HEADER(SAMPLE, 2, 4), TASK(PID, PID), 12, TASK(PID, 39))},
        {NULL, WATCH "sample_period=1 sample_type=TIME use_clockid clockid=1" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 2), 3 * MS)},
        {"before its cause", WATCH "sample_period=1 sample_type=TIME use_clockid clockid=1" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 2), 2 * MS)},
        {"[known bug: mixed-samples]", "t0 sync open event=e1 attr type=SOFTWARE config=PAGE_FAULTS sample_period=1 sample_type=TIME\n"
         SAMPLING "sample_type=TIME use_clockid clockid=1" RING FAULT CONSUME, WORDS(HEADER(SAMPLE, 2, 2), MS)},
        {"still to come", WATCH "sample_period=1 sample_type=TIME use_clockid clockid=1" RING STORE(1) CONSUME, WORDS(HEADER(SAMPLE, 2, 2), 6 * MS)},

        {NULL, "t0 sync affinity cpu=0\nt0 sync open event=e1 attr type=SOFTWARE\nt0 sync open event=e0 pid=all cpu=0 attr type=SOFTWARE inherit inherit_stat"
               RING "t0 sync work kind=spawn\n" CONSUME},
        {"too few FORK", OPEN "task" RING FORK CONSUME},
        {"too few COMM", OPEN "comm" RING RENAME CONSUME},
        {NULL, OPEN "comm" RING RENAME CONSUME, WORDS(LONG_NAME)},
        {NULL, OPEN "comm" RING PAUSE RENAME CONSUME},
        {NULL, OPEN "comm" RING "t0 sync ioctl event=e0 request=PAUSE_OUTPUT value=0x100000000\n" RENAME CONSUME},
        {"its ring is paused", OPEN "comm" RING PAUSE CONSUME RENAME CONSUME, WORDS(LONG_NAME)},
        {NULL, OPEN "comm" RING RENAME PAUSE CONSUME, WORDS(LONG_NAME)},
        {"its event is disabled", OPEN "comm disabled" RING RENAME CONSUME, WORDS(LONG_NAME)},
        {"[known bug: unscheduled-member]", "t0 sync open event=e1 attr type=SOFTWARE\nt0 sync open event=e0 group=e1 site=data attr type=BREAKPOINT size=128 "
         "bp_type=W bp_len=8 sample_period=1 comm" RING IOCTL "REFRESH value=1" STORE(1) RENAME CONSUME, WORDS(HEADER(SAMPLE, 2, 1), LONG_NAME)},
        {"too few COMM", OPEN RING "t0 sync open event=e1 attr type=SOFTWARE comm\n"
                         "t0 sync ioctl event=e1 request=SET_OUTPUT to=e0\n" RENAME CONSUME},
        {"too few SAMPLE", OPEN "sample_period=2" RING "t0 sync work kind=fault count=5\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
        {NULL, OPEN "sample_period=2" RING "t0 sync work kind=fault count=3\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
        {NULL, SAMPLING "sample_type=STACK_USER sample_stack_user=32768" RING FAULT CONSUME},
        {NULL, OPEN "comm" RING RENAME FORK CONSUME, WORDS(LONG_NAME, FORKED)},
        {"out of order", OPEN "comm" RING RENAME FORK CONSUME, WORDS(FORKED, LONG_NAME)},
        {"COMM record has the wrong name", OPEN "comm" RING RENAME CONSUME, WORDS(HEADER(COMM, 0, 3), TASK(PID, PID), 'x')},
        {"too many COMM", OPEN "comm" RING RENAME CONSUME, WORDS(LONG_NAME, LONG_NAME)},
        {"is unthrottled", CLOCK "sample_period=10000" RING "t0 sync work kind=spin\n" CONSUME,
         WORDS(HEADER(UNTHROTTLE, 0, 4), 1, ID, ID, HEADER(UNTHROTTLE, 0, 4), 2, ID, ID)},
        {"too few NAMESPACES", OPEN "namespaces" RING "t0 sync work kind=unshare\n" CONSUME},
        {"[known bug: unlisted-side-band]", "t0 sync affinity cpu=0\nt0 sync open event=e0 pid=all cpu=0 attr type=SOFTWARE namespaces"
                                            RING "t0 sync work kind=unshare\n" CONSUME},

        {NULL, OPEN "comm" RING PAUSE RENAME IOCTL "PAUSE_OUTPUT value=0\n" RENAME CONSUME, WORDS(HEADER(LOST, 0, 3), ID, 1, LONG_NAME)},
        {"too few lost records are reported", OPEN "comm" RING PAUSE RENAME IOCTL "PAUSE_OUTPUT value=0\n" RENAME CONSUME, WORDS(LONG_NAME)},
        {"too many lost records are reported", OPEN "comm" RING RENAME CONSUME, WORDS(HEADER(LOST, 0, 3), ID, 1, LONG_NAME)},
        {NULL, OPEN "comm read_format=LOST" RING PAUSE RENAME READ, WORDS(0, 1)},
        {"too few lost records are counted", OPEN "comm read_format=LOST" RING PAUSE RENAME READ, WORDS(0, 0)},
        /* clang-format on */
    };
    for (const struct example *each = examples; each < examples + PFZ_COUNT(examples); each++) {
        test_context("%s", each->operations);
        expect_of(answer_in_time(each), each->expected);
    }
}

TEST(threads_end_in_any_order_and_a_starved_one_has_no_known_id)
{
    enum {
        THREAD = CHILD + 1
    };
    static const struct example threads = {
        NULL,
        "t0 sync affinity cpu=0\nt0 sync open event=e0 cpu=0 attr type=SOFTWARE task inherit "
        "disabled" RING FORK "t1 sync fork child=t2 as=thread" IOCTL
        "ENABLE\nt1 sync exit\n" CONSUME,
        WORDS(HEADER(EXIT, 0, 4), TASK(CHILD, PID), TASK(THREAD, PID), 1, HEADER(EXIT, 0, 4),
              TASK(CHILD, PID), TASK(CHILD, PID), 1)};
    static const struct example lone = {
        NULL,
        FORK "t0 sync open event=e0 pid=t1 attr type=SOFTWARE task" RING
             "t0 sync kill pid=t1\n" CONSUME,
        WORDS(HEADER(EXIT, 0, 4), TASK(CHILD, PID), TASK(CHILD, PID), 1)};
    prog *program = answer_in_time(&threads);
    seen.tasks[2] = (task_ids){CHILD, THREAD};
    expect_of(program, NULL);
    program = answer_in_time(&lone);
    seen.tasks[1] = (task_ids){0};
    expect_of(program, NULL);
}

TEST(poll_and_signals_tell_of_what_has_happened_and_of_nothing_else)
{
    static const struct {
        const char *expected, *operations;
        uint64_t value; /* of the last operation */
        work_evidence last;
    } cases[] = {
        {NULL, WATCH "sample_period=1 wakeup_events=3" RING STORE(3) POLL, POLLIN},
        {"too few wake-ups", WATCH "sample_period=1 wakeup_events=3" RING STORE(3) POLL, 0},
        {"too many wake-ups", WATCH "sample_period=1 wakeup_events=3" RING STORE(2) POLL, POLLIN},
        {"too few wake-ups",
         WATCH "sample_period=1 watermark wakeup_watermark=16" RING STORE(3) POLL, 0},
        {"no POLLHUP once",
         FORK "t0 sync open event=e0 pid=t1 attr type=SOFTWARE" RING "t1 sync exit\n" POLL, 0},
        {NULL, WATCH "sample_period=2" NOTIFY STORE(2), 1, {POLL_IN}},
        {NULL,
         WATCH "sample_period=1 inherit" STORE(1) IOCTL "DISABLE" NOTIFY
                                                        "\nt0 sync work kind=spawn",
         1,
         {POLL_IN}},
        {"too few SIGIOs", WATCH "sample_period=2" NOTIFY STORE(2), 0},
        {"too many SIGIOs", WATCH "sample_period=2" NOTIFY STORE(1), 1, {POLL_IN}},
        {"wrong si_code",
         WATCH "sample_period=2" NOTIFY IOCTL "REFRESH value=1" STORE(2),
         1,
         {POLL_IN}},
        {NULL, TRAPPING STORE(2), UINT64_C(2) << 32, {0, DATA, 7, PFZ_TYPE_BREAKPOINT}},
        {"too few SIGTRAPs",
         TRAPPING STORE(2),
         UINT64_C(1) << 32,
         {0, DATA, 7, PFZ_TYPE_BREAKPOINT}},
        {"wrong si_perf_data",
         TRAPPING STORE(2),
         UINT64_C(2) << 32,
         {0, DATA, 0, PFZ_TYPE_BREAKPOINT}},
        {NULL,
         "t0 sync open event=e0 attr type=SOFTWARE size=128 config=CONTEXT_SWITCHES "
         "sample_period=1 sigtrap remove_on_exec" IOCTL
         "REFRESH value=2\nt0 sync work kind=migrate count=2",
         UINT64_C(1) << 32,
         {0, 0, 0, PFZ_TYPE_SOFTWARE}},
        {NULL,
         "t0 sync open event=e0 site=data copies=1 attr type=BREAKPOINT size=128 bp_type=W "
         "bp_len=8 sample_period=1 sigtrap remove_on_exec" IOCTL "DISABLE" STORE(2),
         UINT64_C(2) << 32,
         {0, DATA, 0, PFZ_TYPE_BREAKPOINT}},
        {"wrong si_perf_data",
         SAMPLING "size=128 sigtrap remove_on_exec sig_data=7\n" FAULT,
         UINT64_C(1) << 32,
         {0, 0, 0, PFZ_TYPE_SOFTWARE}},
        {"[known bug: inherited-clock-type]",
         CLOCK
         "size=128 sample_period=10000 inherit sigtrap remove_on_exec\nt0 sync work kind=spawn",
         UINT64_C(1) << 32,
         {0, 0, 0, 7}},
        {"wrong si_addr", TRAPPING STORE(2), UINT64_C(2) << 32, {0, 0, 7, PFZ_TYPE_BREAKPOINT}},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        test_context("%s", cases[i].operations);
        prog *program = answer_in_time(&(struct example){NULL, cases[i].operations});
        op_result *last = &results[program->count - 1];
        last->value = cases[i].value;
        last->evidence_size = 0;
        add_evidence(program->count - 1, &cases[i].last, sizeof cases[i].last);
        expect_of(program, cases[i].expected);
    }
}

TEST(an_open_gives_a_new_descriptor_or_the_errno_of_its_fault)
{
    static const struct {
        const char *expected, *operations;
        op_result result;
    } cases[] = {
        {"a valid open gets EINVAL", OPEN, {EINVAL}},
        {"in use", OPEN, {.value = ID}},
        {"close-on-exec", OPEN, {.value = ID, .is_new = true, .closes_on_exec = true}},
        {"close-on-exec",
         "t0 sync open event=e0 flags=FD_CLOEXEC attr type=SOFTWARE",
         {.value = ID, .is_new = true}},
        {NULL, OPEN "sigtrap", {EINVAL}},
        {"sigtrap-survives-exec gets EBUSY", OPEN "sigtrap", {EBUSY}},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        test_context("%s", cases[i].operations);
        prog *program = answer(&(struct example){NULL, cases[i].operations});
        results[0] = cases[i].result;
        expect_of(program, cases[i].expected);
    }
}

TEST(only_a_kernel_before_a_branch_bit_may_call_it_invalid)
{
    for (int is_new = 0; is_new < 2; is_new++) {
        prog *program = answer(&(struct example){
            NULL, SAMPLING "size=128 sample_type=BRANCH_STACK branch_sample_type=COUNTERS"});
        results[0] = (op_result){EINVAL};
        violations found = judge_with(program, is_new ? "6.8.0" : "6.7.0", FACTS, 0);
        expect(&found, is_new ? "branch-stack-unsupported gets EINVAL" : NULL);
        prog_free(program);
    }
}

TEST(a_cgroup_that_is_made_anew_is_not_its_leaders)
{
#define IN_C3 " pid=c3 cpu=0 flags=PID_CGROUP attr type=SOFTWARE\n"
#define LEADER "t0 sync open event=e0" IN_C3
#define JOINER "t0 sync open event=e1 group=e0" IN_C3
#define ANEW "t0 sync cgroup action=remove cgroup=c3\nt0 sync cgroup action=create cgroup=c3\n"
    for (int is_anew = 0; is_anew < 2; is_anew++) {
        prog *program =
            answer(&(struct example){NULL, is_anew ? LEADER ANEW JOINER : LEADER JOINER});
        results[program->count - 1] = (op_result){EINVAL};
        expect_of(program, is_anew ? NULL : "a valid open gets EINVAL");
    }
}

TEST(the_control_page_agrees_with_a_read)
{
    for (uint64_t offset = 2; offset <= 4; offset++) {
        prog *program =
            answer_in_time(&(struct example){NULL, WATCH STORE(3) READ RING CONSUME, WORDS(0)});
        results[4].evidence_size = 0;
        add_ring(4, 0, 16384);
        ((ring_evidence *)(void *)(seen.bytes + results[4].evidence_at))->offset = offset;
        expect_of(program, offset == 2   ? "offset is behind"
                           : offset == 4 ? "offset is ahead"
                                         : NULL);
    }
}

TEST(only_a_result_with_one_right_answer_counts_as_predicted)
{
    prog *program = answer_in_time(
        &(struct example){NULL, WATCH STORE(3) READ "\n" OPEN "\n" FAULT READ, WORDS(3)});
    violations found = judge_with(program, "6.12.0", FACTS, 0);
    CHECK_EQ(found.predicted[PREDICTED_COUNTS].all, 2);
    CHECK_EQ(found.predicted[PREDICTED_COUNTS].exact, 1);
    prog_free(program);
}
