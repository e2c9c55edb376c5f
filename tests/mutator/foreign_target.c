/*
 * Someone else's fuzz target. Its bug needs a well-formed file with a NAMESPACES record, and it has
 * a function with the name of one of the mutator's own.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
uint64_t xcalloc(const uint8_t *at, size_t size);

uint64_t xcalloc(const uint8_t *at, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | at[size];
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 104 || memcmp(data, "PERFILE2h", 9) != 0)
        return 0;
    uint64_t at = xcalloc(data + 40, 8);
    uint64_t end = at + xcalloc(data + 48, 8);
    int seen = 0;
    while (at < end && at <= size - 24 && xcalloc(data + at + 6, 2) >= 8) {
        uint64_t length = xcalloc(data + at + 6, 2);
        seen |= xcalloc(data + at, 4) == 16 && length == 24 + 16 * xcalloc(data + at + 16, 8);
        at += length;
    }
    if (seen && at == end)
        abort();
    return 0;
}
