/* Made-up answers of a kernel, and what the checks say to them. tests/guest holds the checks
 * against kernels. */
#ifndef PFZ_TESTS_ANSWERS_H
#define PFZ_TESTS_ANSWERS_H

#include "kernel/check/check.h"
#include "support/test.h"

enum {
    ID = 70, /* of the first open; the next ones count up */
    PID = 500,
    CHILD = 600,
    MOST_WORDS = 16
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
struct example {
    const char *expected; /* part of the title, with the mark of a known bug; or NULL */
    const char *operations;
    uint64_t words[MOST_WORDS];
    size_t word_count;
};

/* What `answer` has made up, for a test to change. */
extern op_result results[PROG_MAX_OPS];
extern evidence seen;

void add_evidence(size_t index, const void *data, size_t size);
void add_ring(size_t index, uint64_t pending, uint64_t bytes);
/* Everything succeeds, and any read but the last gives a count and a time of 3. */
prog *answer(const struct example *example);
violations judge_with(const prog *program, const char *release, const char *more_facts,
                      uint32_t skipped);
violations judge(const prog *program, const char *release, uint32_t skipped);
void expect(const violations *found, const char *expected);

#endif
