/* Blind changes to a number or to bytes, which know nothing of their meaning. */
#include "parser/mutator/editor.h"

#include <string.h>

uint64_t value_mutated(editor *ed, uint64_t value, unsigned bytes)
{
    pfz_rng *rng = ed->rng;
    uint8_t stored[8];
    switch (pfz_rng_below(rng, ed->engine ? 5 : 4)) {
    case 0:
        return pfz_rng_boundary(rng, 8 * bytes);
    case 1:
        return value ^ PFZ_BIT(pfz_rng_below(rng, 8 * bytes));
    case 2:
        return value + pfz_rng_below(rng, 17) - 8;
    case 3:
        return pfz_rng_below(rng, 40);
    default:
        /* The engine knows what the value was compared with. */
        pfz_store64(stored, value, PFZ_LITTLE_ENDIAN);
        if (ed->engine)
            ed->engine(stored, bytes, bytes);
        return pfz_load64(stored, PFZ_LITTLE_ENDIAN);
    }
}

/* `data` has room for `most` bytes. Returns the new size. */
static size_t mutate_in_place(editor *ed, uint8_t *data, size_t size, size_t most)
{
    pfz_rng *rng = ed->rng;
    size_t at = pfz_rng_below(rng, size);
    size_t span = 1 + pfz_rng_below(rng, 16);
    unsigned width = 1u << pfz_rng_below(rng, 4);
    size_t choice = pfz_rng_below(rng, 8);
    if (choice == 0 && size) {
        span = PFZ_MIN(span, size - at);
        memmove(data + at, data + at + span, size - at - span);
        return size - span;
    }
    if (choice == 1 || size < width) {
        span = PFZ_MIN(span, most - size);
        memmove(data + at + span, data + at, size - at);
        pfz_rng_fill(rng, data + at, span);
        return size + span;
    }
    at = PFZ_MIN(at, size - width) & ~(size_t)((width - 1) & 3);
    uint64_t value = pfz_load_sized(data + at, width, ed->file->order);
    pfz_store_sized(data + at, value_mutated(ed, value, width), width, ed->file->order);
    return size;
}

pfz_bytes bytes_mutated(editor *ed, pfz_bytes bytes)
{
    size_t most = bytes.size + 32;
    uint8_t *copy = model_alloc(ed->file, most + 1, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    size_t size = ed->engine && bytes.size && pfz_rng_one_in(ed->rng, 2)
                      ? ed->engine(copy, bytes.size, most)
                      : mutate_in_place(ed, copy, bytes.size, most);
    copy[size] = '\0';
    return (pfz_bytes){copy, size};
}

/* A value that a size, an offset or a count should not have. Never the one that it has. */
static uint64_t value_broken(pfz_rng *rng, uint64_t value, unsigned bytes, uint64_t file_size)
{
    uint64_t boundary = pfz_rng_boundary(rng, 8 * bytes);
    uint64_t step = PFZ_BIT(pfz_rng_below(rng, 5));
    uint64_t smaller = pfz_rng_between(rng, 0, value);
    const uint64_t choices[] = {
        0,
        step,
        value - step,
        value + step,
        smaller,
        file_size,
        file_size - step,
        0 - step,
        boundary,
        /* Multiplied by an element's size, this wraps round to the right total. */
        value + PFZ_BIT(8 * bytes - 1 - pfz_rng_below(rng, 5)),
    };
    uint64_t broken = PFZ_RNG_PICK(rng, choices) & pfz_low_bits(8 * bytes);
    return broken == value ? value ^ 1 : broken;
}

void break_number(pfz_rng *rng, uint8_t *at, unsigned bytes, pfz_byte_order order,
                  uint64_t file_size)
{
    uint64_t value = pfz_load_sized(at, bytes, order);
    pfz_store_sized(at, value_broken(rng, value, bytes, file_size), bytes, order);
}
