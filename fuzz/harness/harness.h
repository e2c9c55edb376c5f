/*
 * What the harnesses share. Each defines harness_run, and the same object file serves libFuzzer,
 * AFL++ and the replay driver.
 */
#ifndef PFZ_HARNESS_HARNESS_H
#define PFZ_HARNESS_HARNESS_H

#include "lib/base/rng.h"
#include "lib/base/text.h"

/* The engines' entry point. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Tests one input. `rng` is seeded from the input, so every choice drawn from it, such as where to
 * cut a stream, comes out the same when the input is replayed.
 */
void harness_run(const uint8_t *data, size_t size, pfz_rng *rng);

_Noreturn void harness_fail(const char *file, int line, const char *property);

#define REQUIRE(property) ((property) ? (void)0 : harness_fail(__FILE__, __LINE__, #property))

/* Requires what pfz_error promises: a status, and one printable line. */
void harness_check_error(const pfz_error *error);
/* Requires that the text holds nothing that would steer a terminal. */
void harness_check_printable(const char *text, size_t size);

bool harness_same_bytes(const void *a, size_t a_size, const void *b, size_t b_size);

/* Folds values into a digest. Reading every byte lets a sanitizer see a bad pointer or length. */
static inline uint64_t digest_number(uint64_t digest, uint64_t value)
{
    return ((digest << 5 | digest >> 59) ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}
uint64_t digest_bytes(uint64_t digest, const void *data, size_t size);
/* Accepts NULL. */
uint64_t digest_string(uint64_t digest, const char *text);

/*
 * Every malloc, calloc and realloc passes through the harness while an input runs. One that is
 * larger than this is a failure: no small input has a need for it.
 */
enum {
    HARNESS_ALLOCATION_LIMIT = 64 << 20
};

void allocations_watch(bool on);
/* How many allocations this input has made so far. */
size_t allocations_made(void);
/* Lets `count` more allocations succeed and fails the one after them. */
void allocations_fail_after(size_t count);
/* Ends that, and tells whether an allocation did fail. */
bool allocations_restore(void);

#endif
