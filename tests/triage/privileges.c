/* The nearest program that an ordinary user may run. */
#include "common/gen/gen.h"
#include "support/test.h"

TEST(each_open_loses_just_what_a_user_may_not_have)
{
    static const struct {
        int32_t paranoid;
        const char *open, *nearest, *changes;
    } cases[] = {
        {2, "attr type=SOFTWARE comm", "config=CPU_CLOCK exclude_kernel=1 comm=1\n",
         "exclude_kernel=1"},
        {1, "attr type=SOFTWARE comm", "config=CPU_CLOCK comm=1\n", ""},
        {2,
         "attr type=SOFTWARE sample_period=9 sample_type=CALLCHAIN|PHYS_ADDR namespaces "
         "exclude_kernel",
         "sample_type=CALLCHAIN exclude_kernel=1 exclude_callchain_kernel=1\n",
         "exclude_callchain_kernel=1, no namespaces=1, no sample_type=PHYS_ADDR"},
        {1, "pid=c1 cpu=1 flags=PID_CGROUP attr type=SOFTWARE", "e0 cpu=1 attr",
         "its own task in place of a CPU's"},
        {-1, "pmu=\"kprobe\" symbol=\"vfs_read\" attr type=RAW size=72", "e0 attr type=SOFTWARE",
         "task-clock in place of a probe"},
    };
    target *kernel = target_everything();
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        pfz_buf text = {0}, changes = {0};
        pfz_buf_printf(&text, "perfuzz-program 1\nt0 sync open event=e0 %s", cases[i].open);
        prog *program = prog_parse(pfz_span_of_buf(&text), NULL);
        CHECK(program);
        gen_do_without_privilege(program, kernel, cases[i].paranoid, &changes);
        pfz_buf_truncate(&text, 0);
        prog_print(program, &text);
        CHECK_CONTAINS(text.data, cases[i].nearest);
        CHECK_STR(pfz_buf_string(&changes), cases[i].changes);
        prog_free(program);
        pfz_buf_free(&text);
        pfz_buf_free(&changes);
    }
    target_free(kernel);
}
