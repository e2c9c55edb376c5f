/* Made-up answers of two kernels. tests/guest/compare.sh has real ones. */
#include "common/os/alloc.h"
#include "kernel/compare/difference.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define OPEN "t0 sync open event=e0 "
#define CLOCK OPEN "attr type=SOFTWARE size=136 "
#define KPROBE OPEN "pmu=\"kprobe\" symbol=\"f\" attr type=RAW size=136 "
#define CONSUME "\nt0 sync consume ring=r0"

static queue_answer answers[SIDES];
static const violations none;

static prog *parse(const char *operations)
{
    char *text = xprintf("perfuzz-program 1\n%s", operations);
    prog *program = prog_parse(pfz_span_of(text), NULL);
    CHECK(program);
    free(text);
    return program;
}

/* All else succeeds. A last `consume` meets a sample whose size is the value. */
static difference judge(const prog *program, const op_result last[SIDES])
{
    outcome results[SIDES];
    for (side which = 0; which < SIDES; which++) {
        queue_answer *answer = memset(&answers[which], 0, sizeof answers[which]);
        op_result *result = &answer->results[program->count - 1];
        uint64_t header = PFZ_RECORD_SAMPLE | last[which].value << 48;
        *result = last[which];
        answer->seen.used = result->evidence_size = sizeof(ring_evidence) + sizeof header;
        memcpy(answer->seen.bytes + sizeof(ring_evidence), &header, sizeof header);
        results[which] = (outcome){OUTCOME_DONE, NULL, answer, &none};
    }
    return difference_find(program, results);
}

TEST(each_difference_is_named_and_noise_is_not)
{
    static const struct {
        const char *title, *operations;
        op_result last[SIDES];
    } cases[] = {
        /* clang-format off */
        {"open with config3: E2BIG -> ok", CLOCK "config3=7", {{E2BIG}, {0}}},
        {"open with sample_type=READ, inherit: EINVAL -> ok", CLOCK "inherit sample_type=READ", {{EINVAL}, {0}}},
        {"ioctl PERIOD: ok -> EPERM", CLOCK "\nt0 sync ioctl event=e0 request=PERIOD", {{0}, {EPERM}}},
        {"read: 16 bytes -> 8 bytes", CLOCK "\nt0 sync read event=e0", {{.value = 16}, {.value = 8}}},
        {"a SAMPLE record with sample_type=IP: 16 bytes -> 24 bytes", CLOCK "sample_type=IP" CONSUME, {{.value = 16}, {.value = 24}}},
        {"open with kprobe, type=RAW: ok -> EPERM", KPROBE, {{0}, {EPERM}}},
        {"", CLOCK "sample_type=CALLCHAIN" CONSUME, {{.value = 16}, {.value = 24}}},
        {"", CLOCK, {{.value = 70}, {.value = 71}}},
        {"open: ok -> never ends", CLOCK, {{0}, {STATUS_NOT_RUN}}},
        {"", CLOCK, {{STATUS_MISSING}, {0}}},
        {"", OPEN "attr type=7", {{EFAULT}, {ENOENT}}},
        {"", OPEN "attr type=HARDWARE config=0x700000000", {{EINVAL}, {ENOENT}}},
        {"open: ENOENT -> ok", OPEN "attr type=0x7fffffff", {{ENOENT}, {0}}},
        {"", KPROBE, {{0}, {ENOENT}}},
        {"", KPROBE "config2=3", {{EILSEQ}, {0}}},
        /* clang-format on */
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        prog *program = parse(cases[i].operations);
        difference found = judge(program, cases[i].last);
        pfz_buf title = {0};
        if (found.kind != SAME)
            difference_print(&found, program, &title);
        CHECK_STR(pfz_buf_string(&title), cases[i].title);
        pfz_buf_free(&title);
        prog_free(program);
    }
}

TEST(a_known_difference_explains_only_programs_that_have_its_fields)
{
    prog *minimal = parse(CLOCK "config3=1"), *with = parse(CLOCK "config3=9 comm"),
         *without = parse(CLOCK "comm");
    difference known = judge(minimal, (op_result[]){{E2BIG}, {0}});
    difference seen = judge(with, (op_result[]){{E2BIG}, {EINVAL}});
    CHECK_STR(difference_class(&known), "accepted");
    CHECK_STR(difference_class(&seen), "errno");
    CHECK(difference_is_explained(&seen, with, &known, minimal));
    CHECK(!difference_is_explained(&seen, without, &known, minimal));
    prog_free(minimal);
    prog_free(with);
    prog_free(without);
}

TEST(a_crash_counts_only_if_the_other_kernel_lacks_it)
{
    prog *program = parse(CLOCK);
    const outcome crash = {OUTCOME_CRASH, .title = "WARNING in f"}, lost = {OUTCOME_LOST},
                  fine = {OUTCOME_DONE, NULL, &answers[BASE], &none};
    difference found = difference_find(program, (outcome[]){fine, crash});
    CHECK_STR(difference_class(&found), "new-finding");
    found = difference_find(program, (outcome[]){crash, fine});
    CHECK_STR(difference_class(&found), "vanished-finding");
    CHECK_EQ(
        difference_find(program, (outcome[]){crash, {OUTCOME_CRASH, .title = "WARNING in g"}}).kind,
        SAME);
    CHECK_EQ(difference_find(program, (outcome[]){lost, crash}).kind, SAME);
    prog_free(program);
}
