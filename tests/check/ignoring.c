#include "common/target/release.h"
#include "kernel/check/ignore.h"
#include "support/test.h"

static bool ignores(const char *text, const char *title, const char *bug)
{
    ignore_list list = {0};
    pfz_buf_puts(&list.text, text);
    bool matches = ignore_matches(&list, title, bug ? known_bug_find(bug) : NULL);
    pfz_buf_free(&list.text);
    return matches;
}

TEST(a_list_reads_as_people_save_it)
{
    const char *list = "\xef\xbb\xbfwarning in perf_poll \r\n\r\n# hung task\r\nKASAN: * in ring_*";
    CHECK(ignores(list, "WARNING in perf_poll", NULL));
    CHECK(ignores(list, "KASAN: slab-use-after-free in ring_buffer_attach", NULL));
    CHECK(!ignores(list, "WARNING in perf_poll: with a message", NULL));
    CHECK(!ignores(list, "KASAN: slab-use-after-free in perf_poll", NULL));
    CHECK(!ignores(list, "# hung task", NULL));
    CHECK(!ignores(list, "", NULL));
}

TEST(a_line_that_was_pasted_from_a_page_has_no_break_spaces)
{
    CHECK(ignores("\xc2\xa0WARNING\xc2\xa0in\xc2\xa0perf_poll\xc2\xa0\n", "WARNING in perf_poll",
                  NULL));
    CHECK(ignores("Known:\xc2\xa0"
                  "Second-Mmap\n",
                  "ABI leak-memory: any", "second-mmap"));
}

TEST(a_known_bug_hides_no_other_with_its_title)
{
    CHECK(ignores("known: second-mmap\n", "ABI leak-memory: any", "second-mmap"));
    CHECK(!ignores("known: second-mmap\n", "ABI leak-memory: any", NULL));
    CHECK(!ignores("known: second-mmap\n", "ABI leak-memory: any", "mixed-samples"));
}

TEST(a_bug_is_known_from_its_first_release_until_its_fix)
{
    const known_bug bug = {.seen_in = "5.10 6.16", .fixed_in = "6.1.193 6.12.113 7.3"};
    static const struct {
        const char *release;
        bool has_it;
    } cases[] = {
        {"5.4.290", false}, {"5.10.262-amd64", true}, {"6.1.192", true},
        {"6.1.193", false}, {"6.6.200", true},        {"6.12.122+deb13", false},
        {"6.16.12", true},  {"7.3.0-rc1", false},     {"8.0", false},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++)
        CHECK(known_bug_is_in(&bug, release_parse(pfz_span_of(cases[i].release))) ==
              cases[i].has_it);
}
