#include "support/test.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TESTS = 256,
    EXIT_SKIPPED = 77
};

static struct {
    const char *name;
    void (*run)(void);
} tests[MAX_TESTS];
static size_t test_count;
static const char *current_name = "";
static char context[2048];

void test_register(const char *name, void (*run)(void))
{
    if (test_count == MAX_TESTS)
        FAIL("more than %d tests in one program", MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list args;
    fprintf(stderr, "FAILED %s at %s:%d: ", current_name, file, line);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\n%s%s", context, context[0] ? "\n" : "");
    _Exit(EXIT_FAILURE);
}

void test_skip(const char *reason)
{
    fprintf(stderr, "skipped: %s\n", reason);
    _Exit(EXIT_SKIPPED);
}

void test_context(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
}

void test_check_equal(const char *file, int line, const char *what, uint64_t got, uint64_t want)
{
    if (got != want) {
        test_fail(file, line, "%s is %" PRIu64 " (%#" PRIx64 "), not %" PRIu64 " (%#" PRIx64 ")",
                  what, got, got, want, want);
    }
}

void test_check_text(const char *file, int line, const char *got, const char *want, bool whole)
{
    if (!got || (whole ? strcmp(got, want) != 0 : !strstr(got, want))) {
        test_fail(file, line, "got\n%s\nwhich %s\n%s", got ? got : "NULL",
                  whole ? "is not" : "does not contain", want);
    }
}

int main(int argc, char **argv)
{
    size_t ran = 0;
    for (size_t i = 0; i < test_count; i++) {
        bool chosen = argc == 1;
        for (int arg = 1; arg < argc; arg++)
            chosen |= strcmp(argv[arg], tests[i].name) == 0;
        if (!chosen)
            continue;
        current_name = tests[i].name;
        context[0] = '\0';
        tests[i].run();
        fprintf(stderr, "ok %s\n", current_name);
        ran++;
    }
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
