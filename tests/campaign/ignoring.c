#include "campaign/ignore.h"
#include "support/test.h"

TEST(a_list_reads_as_people_save_it)
{
    ignore_list list = {0};
    pfz_buf_puts(&list.text,
                 "\xef\xbb\xbfwarning in perf_poll \r\n\r\n# hung task\r\nKASAN: * in ring_*");
    CHECK(ignore_matches(&list, "WARNING in perf_poll"));
    CHECK(ignore_matches(&list, "KASAN: slab-use-after-free in ring_buffer_attach"));
    CHECK(!ignore_matches(&list, "WARNING in perf_poll: with a message"));
    CHECK(!ignore_matches(&list, "KASAN: slab-use-after-free in perf_poll"));
    CHECK(!ignore_matches(&list, "# hung task"));
    CHECK(!ignore_matches(&list, ""));
    ignore_clear(&list);
}
