/*
 * Usage: zstd_make_input SEED SIZE
 * Prints stretches of many textures, so that a compressor uses every kind of block and table.
 */
#include "lib/base/buf.h"
#include "lib/base/rng.h"

#include <stdio.h>
#include <stdlib.h>

static void add_noise(pfz_rng *rng, pfz_buf *out, size_t end)
{
    while (out->size < end)
        pfz_buf_put64(out, pfz_rng_next(rng), PFZ_LITTLE_ENDIAN);
}

static void add_skewed_bytes(pfz_rng *rng, pfz_buf *out, size_t end)
{
    size_t alphabet = (size_t)2 << pfz_rng_below(rng, 8);
    while (out->size < end)
        pfz_buf_putc(out, (char)pfz_rng_below(rng, 1 + pfz_rng_below(rng, alphabet)));
}

static void add_copy(pfz_buf *out, size_t offset, size_t size)
{
    for (; size && offset <= out->size; size--)
        pfz_buf_putc(out, out->data[out->size - offset]);
}

static void add_period(pfz_rng *rng, pfz_buf *out, size_t end)
{
    add_copy(out, 1 + pfz_rng_below(rng, 20), end - out->size);
}

static void add_matches(pfz_rng *rng, pfz_buf *out, size_t end)
{
    size_t longest = (size_t)4 << pfz_rng_below(rng, 8);
    bool one_literal = pfz_rng_one_in(rng, 3);
    while (out->size < end) {
        pfz_buf_putc(out, (char)(one_literal ? 'x' : pfz_rng_next(rng)));
        size_t offset = 1 + pfz_rng_below(rng, out->size >> pfz_rng_below(rng, 12));
        add_copy(out, offset, 3 + pfz_rng_below(rng, longest));
    }
}

static void add_records(pfz_rng *rng, pfz_buf *out, size_t end)
{
    for (uint64_t time = 0; out->size < end; time += pfz_rng_below(rng, 5000)) {
        pfz_buf_put64(out, time, PFZ_LITTLE_ENDIAN);
        for (size_t depth = pfz_rng_below(rng, 6); depth; depth--)
            pfz_buf_put64(out, 0x400000 + 40 * pfz_rng_below(rng, 9), PFZ_LITTLE_ENDIAN);
    }
}

int main(int argc, char **argv)
{
    static void (*const textures[])(pfz_rng *, pfz_buf *, size_t) = {
        add_noise, add_skewed_bytes, add_period, add_matches, add_matches, add_records};
    if (argc != 3)
        return 2;
    pfz_rng rng = pfz_rng_seeded(strtoull(argv[1], NULL, 10), 0);
    size_t size = strtoul(argv[2], NULL, 10);
    pfz_buf out = {0};
    while (out.size < size && !out.failed) {
        size_t stretch = 1 + pfz_rng_below(&rng, (size / 4) >> pfz_rng_below(&rng, 8));
        PFZ_RNG_PICK(&rng, textures)(&rng, &out, out.size + stretch);
    }
    bool failed = out.failed || fwrite(pfz_buf_string(&out), 1, size, stdout) != size;
    pfz_buf_free(&out);
    return failed;
}
