/* Made-up answers, right and wrong, and what the checks say. tests/guest holds them against
 * kernels. */
#include "common/os/alloc.h"
#include "kernel/check/check.h"
#include "lib/base/rng.h"
#include "support/test.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    ID = 70, /* of the first open; the next ones count up */
    PID = 500,
    CHILD = 600,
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
#define MEMBER "t0 sync open event=e0 group=e1 attr type=SOFTWARE config=PAGE_FAULTS\n"
#define DROP "t0 sync drop\n"
#define KEEP(capability) "t0 sync drop keep=" capability "\n"
#define PARANOID(level) "t0 sync sysctl setting=event_paranoid value=" level "\n"
#define USER_HARDWARE DROP HARDWARE "exclude_kernel exclude_hv "
#define RIVAL \
    "t0 sync open event=e1 attr type=SOFTWARE config=PAGE_FAULTS sample_period=1 sample_type=ID\n"
#define CHAIN SAMPLING "sample_type=CALLCHAIN "
#define DEFERRING CHAIN "defer_callchain defer_output"
#define FAULT "t0 sync work kind=fault count=1\n"
#define FORK "t0 sync fork child=t1 as=process\n"
#define RENAME "t0 sync work kind=rename\n"
#define COMM HEADER(COMM, 0, 3), TASK(PID, PID), 'x'
#define PAUSE "t0 sync ioctl event=e0 request=PAUSE_OUTPUT value=1\n"
#define IOCTL "\nt0 sync ioctl event=e0 request="
#define TIMED "read_format=TOTAL_TIME_ENABLED "
#define LATER "\nt0 sync open event=e1 attr type=SOFTWARE " TIMED
#define CONSUME "t0 sync consume ring=r0\n"
#define READ "\nt0 sync read event=e0"
#define RACE "\nt0 sync fork child=t1 as=thread\nt1 sync hold cpu=1\nt1 async "
#define THEN "\nt0 sync affinity cpu=0"
#define JOIN "open event=e1 pid=t0 group=e0 attr type=SOFTWARE"
#define WORDS(...) {__VA_ARGS__}, PFZ_COUNT(((uint64_t[]){__VA_ARGS__}))

/* The words are what the last operation before any THEN saw: records, a read, or the counts around
 * a `work`. */
static const struct example {
    const char *expected; /* part of the title, with the mark of a known bug; or NULL */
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
    {"too few FORK", OPEN "task" RING FORK CONSUME},
    {"too few COMM", OPEN "comm" RING RENAME CONSUME},
    {NULL, OPEN "comm" RING RENAME CONSUME, WORDS(COMM)},
    {NULL, OPEN "comm" RING PAUSE RENAME CONSUME},
    {"its ring is paused", OPEN "comm" RING PAUSE CONSUME RENAME CONSUME, WORDS(COMM)},
    {NULL, OPEN "comm" RING RENAME PAUSE CONSUME, WORDS(COMM)},
    {"its event is disabled", OPEN "comm disabled" RING RENAME CONSUME, WORDS(COMM)},
    {"too few COMM", OPEN RING "t0 sync open event=e1 attr type=SOFTWARE comm\n"
                     "t0 sync ioctl event=e1 request=SET_OUTPUT to=e0\n" RENAME CONSUME},
    {"too few SAMPLE", OPEN "sample_period=2" RING "t0 sync work kind=fault count=5\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
    {NULL, OPEN "sample_period=2" RING "t0 sync work kind=fault count=3\n" CONSUME, WORDS(HEADER(SAMPLE, 2, 1))},
    {NULL, SAMPLING "sample_type=STACK_USER sample_stack_user=32768" RING FAULT CONSUME},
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

/* Everything succeeds, and any read but the last gives a count and a time of 3. */
static prog *answer(const struct example *example)
{
    char *text = xprintf("perfuzz-program 1\n%s", example->operations);
    prog *program = prog_parse(pfz_span_of(text), NULL);
    free(text);
    CHECK(program);
    memset(results, 0, sizeof results);
    memset(&seen, 0, sizeof seen);
    seen.tasks[0] = (task_ids){PID, PID};
    seen.tasks[1] = (task_ids){CHILD, CHILD};
    seen.mlock_kb = 516;
    size_t size = 8 * example->word_count;
    for (size_t i = 0, opens = 0; i < program->count; i++) {
        op_kind kind = program->ops[i].kind;
        bool is_last =
            i + 1 + (program->ops[program->count - 1].kind == OP_AFFINITY) == program->count;
        size_t own_size = is_last || kind == OP_READ ? size : 0;
        results[i].value = kind == OP_OPEN ? ID + opens++ : own_size;
        results[i].value = kind == OP_POLL ? POLLHUP : results[i].value;
        if (kind == OP_CONSUME)
            add_evidence(i, &(ring_evidence){own_size, 16384}, sizeof(ring_evidence));
        if (kind == OP_WORK && is_last)
            add_evidence(
                i,
                &(work_evidence){
                    {{8, {example->words[0]}}, {8, {example->words[1]}}, {8, {example->words[2]}}}},
                sizeof(work_evidence));
        else if (kind == OP_CONSUME || kind == OP_READ)
            add_evidence(i, is_last ? example->words : (uint64_t[MOST_WORDS]){3, 3}, own_size);
    }
    return program;
}

static violations judge_with(const prog *program, const char *release, const char *more_facts,
                             uint32_t skipped)
{
    char *facts =
        xprintf("release \"%s\"\nmachine \"x86_64\"\nroot \"1\"\ncpu/online \"0-1\"\n"
                "pmu/uprobe/type \"7\"\npmu/uncore/type \"8\"\npmu/uncore/cpumask \"0\"\n"
                "pmu/software/type \"1\"\nattr_extent \"136\"\ndefers_callchains \"1\"\n%s",
                release, more_facts);
    target *kernel = target_parse(pfz_span_of(facts));
    violations found;
    check_program(&(check_setup){kernel, 2, skipped}, program, results, &seen, &found);
    target_free(kernel);
    free(facts);
    return found;
}

static violations judge(const prog *program, const char *release, uint32_t skipped)
{
    return judge_with(program, release, "", skipped);
}

static void expect(const violations *found, const char *expected)
{
    char *said = found->count ? xprintf("%s%s", found->items[0].title,
                                        known_mark(found->items[0].known).text)
                              : xstrdup("nothing");
    CHECK_CONTAINS(said, expected ? expected : "nothing");
    CHECK(!strstr(said, "[known bug") == !(expected && strstr(expected, "[known bug")));
    free(said);
}

TEST(each_wrong_answer_is_named_and_each_right_one_passes)
{
    for (const struct example *example = examples; example < examples + PFZ_COUNT(examples);
         example++) {
        test_context("%s", example->operations);
        prog *program = answer(example);
        violations found = judge(program, "6.12.0", 0);
        expect(&found, example->expected);
        if (found.count) {
            check_id check = found.items[0].check;
            found = judge(program, "6.12.0", 1u << check);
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
    add_evidence(2, &(ring_evidence){sizeof record, 1 << 17}, sizeof(ring_evidence));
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
