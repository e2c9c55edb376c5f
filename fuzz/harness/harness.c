#include "harness/harness.h"

#include "lib/base/bytes.h"
#include "lib/base/escape.h"
#include "lib/base/io.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfz_rng rng = pfz_rng_seeded(digest_bytes(0, data, size), 0);
    allocations_watch(true);
    harness_run(data, size, &rng);
    allocations_watch(false);
    return 0;
}

void harness_fail(const char *file, int line, const char *property)
{
    allocations_watch(false);
    fprintf(stderr, "SUMMARY: property failed at %s:%d: %s\n", pfz_file_name(file), line, property);
    abort();
}

void harness_check_printable(const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        bool plain = text[at] >= ' ' && text[at] <= '~';
        size_t printable_length = plain ? 1 : pfz_printable_length(text + at, size - at);
        REQUIRE(printable_length > 0);
        at += printable_length;
    }
}

void harness_check_error(const pfz_error *error)
{
    size_t length = strnlen(error->message, sizeof error->message);
    REQUIRE(error->status != PFZ_OK);
    REQUIRE(length > 0 && length < sizeof error->message);
    harness_check_printable(error->message, length);
}

bool harness_same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (a_size == 0 || memcmp(a, b, a_size) == 0);
}

uint64_t digest_bytes(uint64_t digest, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    size_t at = 0;
    for (; size - at >= 8; at += 8)
        digest = digest_number(digest, pfz_load64(bytes + at, PFZ_LITTLE_ENDIAN));
    for (; at < size; at++)
        digest = digest_number(digest, bytes[at]);
    return digest_number(digest, size);
}

uint64_t digest_string(uint64_t digest, const char *text)
{
    return text ? digest_bytes(digest, text, strlen(text)) : digest_number(digest, UINT64_MAX);
}
