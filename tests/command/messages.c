#include "parser/command/subject.h"
#include "support/test.h"

TEST(reports_give_titles_that_do_not_change_with_the_input)
{
    static const char *const rows[][2] = {
        {"==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\n"
         "SUMMARY: AddressSanitizer: heap-buffer-overflow a.c:12:3 in parse\n",
         "AddressSanitizer: heap-buffer-overflow a.c:12:3 in parse"},
        {"a.c:4:9: runtime error: shift exponent 77 is too large\r\n",
         "a.c:4:9: runtime error: shift exponent N is too large"},
        {"thread 'main' panicked at src/a.rs:3:9:\nindex out of bounds\n",
         "panicked at src/a.rs:3:9:"},
        {"memory allocation of 4096 bytes failed\n", "memory allocation of N bytes failed"},
        {"free(): invalid pointer\n", "free(): invalid pointer"},
        {"*** stack smashing detected ***: terminated\n",
         "*** stack smashing detected ***: terminated"},
        {"panic: runtime error: slice bounds out of range [53297:12]\n\ngoroutine 1 [running]:\n"
         "panic()\n\t/go/src/runtime/panic.go:9 +0x1\nmain.parse()\n\t/src/a.go:12 +0x1d\n",
         "panic: runtime error: slice bounds out of range [N:N] at /src/a.go:12"},
        {"fatal error: out of memory\n\ngoroutine 1 [running]:\n", "fatal error: out of memory"},
        {"panic: bad u32 (size=-0x1f, 1.5e+3)\n\ngoroutine 1 [running]:\n",
         "panic: bad u32 (size=N, N)"},
        {"SUMMARY: AddressSanitizer: SEGV (/lib/libc-2.31.so+0x1f)\n",
         "AddressSanitizer: SEGV (/lib/libc-2.31.so+0x1f)"},
        {"fatal error: not a perf.data file\n", NULL},
        {"SUMMARY: 12 samples\nfailed to process type 9\n", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < PFZ_COUNT(rows); i++) {
        pfz_buf title = {0};
        test_context("%s", rows[i][0]);
        CHECK_EQ(messages_title(pfz_span_of(rows[i][0]), &title), rows[i][1] != NULL);
        CHECK_STR(pfz_buf_string(&title), rows[i][1] ? rows[i][1] : "");
        pfz_buf_free(&title);
    }
}

TEST(a_sanitizers_report_is_titled_by_the_programs_own_frame)
{
    static const char text[] =
        "a.c:4:9: runtime error: shift exponent 77 is too large\n"
        "    #0 0x4f12 in parse a.c:4:9\n"
        "SUMMARY: UndefinedBehaviorSanitizer: invalid-shift-exponent a.c:4:9 in\n"
        "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\n"
        "    #0 0x4a00 in __asan_memcpy (/bin/prog+0x4a00)\n"
        "    #1 0x7f00 in fread (/lib/libc.so.6+0x7f00)\n"
        "    #2 0x4f40 in parse a.c:12:3\n"
        "allocated by thread T0 here:\n"
        "    #0 0x4f80 in load a.c:2:3\n"
        "SUMMARY: AddressSanitizer: heap-buffer-overflow in __asan_memcpy\n";
    pfz_buf titles = {0};
    sanitizer_titles(pfz_span_of(text), &titles);
    CHECK_STR(pfz_buf_string(&titles),
              "invalid-shift-exponent in parse\nheap-buffer-overflow in parse\n");
    pfz_buf_free(&titles);
}

TEST(a_message_is_the_same_whatever_its_numbers)
{
    uint64_t kind = message_kind(pfz_span_of("0x1a0 [0x58]: failed to process type: 1"));
    CHECK_EQ(message_kind(pfz_span_of("0x8 [0x10]: failed to process type: 68")), kind);
    CHECK(message_kind(pfz_span_of("0x8 [0x10]: failed to parse type: 68")) != kind);
}
