/* Every quantity that a violation can name has a test in C, which compiles without a warning. */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "kernel/emit/emit.h"
#include "support/test.h"

#include <stdlib.h>

#define ONE_TASK                                                                   \
    "perfuzz-program 1\nt0 sync open event=e0 attr type=SOFTWARE read_format=ID\n" \
    "t0 sync read event=e0\nt0 sync mmap ring=r0 event=e0 pages=2\nt0 sync consume ring=r0\n"

static violation naming(quantity what)
{
    bool is_leak = what >= QUANTITY_LOCKED_MEMORY;
    static const char *const names[QUANTITY_LIMIT] = {
        [QUANTITY_SITE] = "site_call",      [QUANTITY_REVENT] = "POLLIN",
        [QUANTITY_RECEIVED] = "sigios",     [QUANTITY_RECORDS] = "SAMPLE",
        [QUANTITY_RECORDS_BEFORE] = "COMM", [QUANTITY_PAGE_FIELD] = "offset",
        [QUANTITY_FIELD] = "ADDR",          [QUANTITY_LOW_HALF] = "DATA_SRC",
        [QUANTITY_IN_PAGE] = "ADDR",
    };
    const char *name = names[what] ? names[what] : "PERF_CONTEXT_USER";
    bool has_earlier = what >= QUANTITY_EARLIER_WORD && what <= QUANTITY_GROWTH;
    return (violation){.title = "ABI aux: a test",
                       .op = is_leak                      ? NO_OP
                             : what == QUANTITY_ATTR_SIZE ? 0
                                                          : 3,
                       .earlier = has_earlier ? 1 : NO_OP,
                       .since =
                           what == QUANTITY_CLOCK_THEN || what == QUANTITY_TIME_PASSED ? 0 : NO_OP,
                       .subject = is_leak ? NO_OP : 0,
                       .record_type = PFZ_RECORD_SAMPLE,
                       .conditions = {{{what, name, .at = 1}, EQUALS, {QUANTITY_NUMBER}}}};
}

TEST(each_quantity_compiles_in_one_task_and_in_several)
{
    const char *const texts[] = {ONE_TASK, ONE_TASK "t0 sync fork child=t1 as=process\n"};
    char *folder = folder_create_scratch(NULL);
    for (size_t i = 0; i < PFZ_COUNT(texts); i++) {
        prog *program = prog_parse(pfz_span_of(texts[i]), NULL);
        for (quantity what = QUANTITY_NUMBER + 1; what < QUANTITY_LIMIT; what++) {
            violation wrong = naming(what);
            pfz_buf source = {0};
            emit_c(&(emit_request){&program, 1, .wrong = &wrong}, &source);
            char *name = xprintf("%zu-%u.c", i, what);
            CHECK_CONTAINS(pfz_buf_string(&source), "    bug();");
            CHECK_EQ(file_replace_in(folder, name, &source, NULL), PFZ_OK);
            pfz_buf_free(&source);
            free(name);
        }
        prog_free(program);
    }
    const char *words[] = {"sh", "-c", "cd \"$0\" && cc -Wall -Wextra -Werror -S *.c", folder,
                           NULL};
    pfz_buf printed = {0};
    pfz_error error = {0};
    process_capture((char *const *)words, &printed, &error);
    folder_remove(folder);
    CHECK_STR(error.message, "");
    pfz_buf_free(&printed);
    free(folder);
}

TEST(its_message_says_what_was_seen_and_expected)
{
    violation wrong = {
        .record_type = PFZ_RECORD_SAMPLE,
        .conditions = {{{QUANTITY_U64_AT, "ID", 7}, EQUALS, {QUANTITY_EVENT_ID, NULL, 5}}}};
    pfz_buf text = {0};
    violation_print(&wrong, &text);
    CHECK_STR(text.data, "in a SAMPLE record, ID is 7, and should be what the ID ioctl gave, 5");
    pfz_buf_free(&text);
}
