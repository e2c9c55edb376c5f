/* syzkaller's attr has no names, so the system's header says what its values must become. */
#include "kernel/syzkaller/syzkaller.h"
#include "lib/base/bytes.h"
#include "support/test.h"

#include <linux/perf_event.h>
#include <string.h>

static prog *import(const char *text, pfz_error *error)
{
    pfz_buf notes = {0};
    prog *program = syzkaller_import(pfz_span_of(text), &notes, error);
    pfz_buf_free(&notes);
    return program;
}

TEST(an_attr_has_the_headers_layout_however_many_flags_its_year_had)
{
    const struct perf_event_attr right = {.type = 4,
                                          .size = 112,
                                          .config = 0x04030201,
                                          .sample_period = 5,
                                          .sample_type = 6,
                                          .read_format = 7,
                                          .inherit = 1,
                                          .precise_ip = 2,
                                          .mmap_data = 1,
                                          .context_switch = 1,
                                          .wakeup_events = 8,
                                          .bp_type = 9,
                                          .config1 = 10,
                                          .config2 = 11,
                                          .branch_sample_type = 12,
                                          .sample_regs_user = 13,
                                          .sample_stack_user = 14,
                                          .clockid = 15,
                                          .sample_regs_intr = 16,
                                          .aux_watermark = 17,
                                          .sample_max_stack = 18};
    for (unsigned flags = 28; flags <= 40; flags++) {
        pfz_buf text = {0};
        test_context("%u flags", flags);
        pfz_buf_puts(
            &text,
            "perf_event_open(&(0x7f0000000000)={0x4, 0x70, 0x1, 0x2, 0x3, 0x4, 0x0, 0x5, 0x6, 0x7");
        for (unsigned i = 0; i <= flags; i++)
            pfz_buf_printf(&text, ", 0x%d", i == 15 ? 2 : i == 1 || i == 16 || i == 25);
        pfz_buf_puts(&text, ", 0x8, 0x9, @perf_config_ext={0xa, 0xb}, 0xc, 0xd, 0xe, 0xf, 0x10, "
                            "0x11, 0x12}, 0x0, 0x0, 0x0, 0x0)");
        prog *program = import(text.data, NULL);
        pfz_attr *wanted = pfz_attr_decode(&right, right.size, pfz_host_order(), NULL);
        CHECK(program && pfz_attr_equal(program->ops->attr, wanted));
        pfz_attr_free(wanted);
        prog_free(program);
        pfz_buf_free(&text);
    }
}

TEST(more_events_than_names_are_all_opened)
{
    pfz_buf text = {0};
    for (unsigned i = 0; i < 40; i++)
        pfz_buf_printf(&text,
                       "r%u = perf_event_open(&(0x7f0000000000)={0x1, 0x80}, 0x0, 0x0, "
                       "0xffffffffffffffff, 0x0)\n",
                       i);
    prog *program = import(text.data, NULL);
    CHECK(program && program->count == 40);
    prog_free(program);
    pfz_buf_free(&text);
}

TEST(a_fault_is_named_with_its_place)
{
    static const char *const cases[][2] = {
        {"getpid()\nclose(r0", "line 2, column 9: expected )"},
        {"read(r0, &(0x1)='a\\x0", "expected a whole escape"},
        {"read(r99999)", "a resource below"},
        {"close(0xg)", "line 1, column 7: expected a number"},
        {"socket(0x2, 0x1, 0x0)", "no call that perfuzz has an operation for"},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        pfz_error error;
        CHECK(!import(cases[i][0], &error));
        CHECK_CONTAINS(error.message, cases[i][1]);
    }
    char deep[400] = "read(";
    pfz_error error;
    memset(deep + 5, '{', 300);
    CHECK(!import(deep, &error));
    CHECK_CONTAINS(error.message, "100 levels");
}
