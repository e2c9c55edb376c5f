/*
 * The test runner. Write TEST(name) { ... }; the first failed check ends the program. Arguments
 * choose tests by name.
 */
#ifndef PFZ_TESTS_TEST_H
#define PFZ_TESTS_TEST_H

#include "lib/base/util.h"

void test_register(const char *name, void (*run)(void));

#define TEST(name)                                                 \
    static void test_##name(void);                                 \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(#name, test_##name);                         \
    }                                                              \
    static void test_##name(void)

_Noreturn void test_fail(const char *file, int line, const char *format, ...) PFZ_PRINTF(3, 4);
/* Ends the whole program as skipped, so a test that may skip gets a file of its own. */
_Noreturn void test_skip(const char *reason);
/* Sets what a failure prints beside the check, such as the seed or the table row. */
void test_context(const char *format, ...) PFZ_PRINTF(1, 2);

void test_check_equal(const char *file, int line, const char *what, uint64_t got, uint64_t want);
void test_check_text(const char *file, int line, const char *got, const char *want, bool whole);

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(got, want) \
    test_check_equal(__FILE__, __LINE__, #got, (uint64_t)(got), (uint64_t)(want))
#define CHECK_STR(got, want) test_check_text(__FILE__, __LINE__, (got), (want), true)
#define CHECK_CONTAINS(text, part) test_check_text(__FILE__, __LINE__, (text), (part), false)

#endif
