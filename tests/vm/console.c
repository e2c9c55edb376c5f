/* The console's memory stays bounded, and no report is lost to that. */
#include "kernel/vm/console.h"

#include "kernel/console/report.h"
#include "support/test.h"

static void flood(console *log, const char *text)
{
    for (unsigned i = 0; i < 200000; i++)
        console_add(log, pfz_span_of(text));
}

TEST(a_report_survives_floods_before_and_after_it)
{
    console log = {0};
    report found;
    console_add(&log, pfz_span_of("Linux version 6\n"));
    flood(&log, "BUG: one of very many while booting\n");
    console_watch_from_here(&log);
    flood(&log, "the same line, again and again\n");
    flood(&log, "and text that never ends a line ");
    CHECK(!log.has_report);
    console_add(&log, pfz_span_of("\nKernel panic - not sy"));
    console_add(&log, pfz_span_of("ncing: cut in two\n"));
    flood(&log, "the same line, again and again\n");
    CHECK(log.has_report && log.text.size < 2 << 20);
    CHECK_CONTAINS(log.text.data, "Linux version 6");
    CHECK(report_find(console_watched_text(&log), &found));
    CHECK_STR(found.title, "panic: cut in two");
    pfz_buf_free(&log.text);
}

TEST(a_kmsg_record_reads_as_console_lines)
{
    console log = {0};
    console_add_kmsg(&log, pfz_span_of("4,310,5000123,-;one\\x0akernel BUG at a.c:1!\n KEY=x\n"));
    CHECK_STR(log.text.data, "[    5.000123] one\n[    5.000123] kernel BUG at a.c:1!\n");
    CHECK(log.has_report);
    pfz_buf_free(&log.text);
}
