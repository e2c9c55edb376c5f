/* The mutator for libFuzzer, which seeds every call. */
#include "parser/mutator/mutator.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
PFZ_API size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
PFZ_API size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                         size_t donor_size, uint8_t *out, size_t max_size,
                                         unsigned seed);

static size_t mutate(pfz_span input, pfz_span donor, uint8_t *out, size_t max_size, unsigned seed)
{
    static mutator *shared;
    if (!shared) {
        shared = mutator_new(LLVMFuzzerMutate);
        mutator_prefer_small(shared);
    }
    pfz_rng rng = pfz_rng_seeded(seed, 0);
    pfz_span result = mutator_mutate(shared, &rng, input, donor, max_size);
    if (result.size)
        memcpy(out, result.data, result.size);
    return result.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return mutate((pfz_span){(const char *)data, size}, (pfz_span){0}, data, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t max_size, unsigned seed)
{
    return mutate((pfz_span){(const char *)data, size}, (pfz_span){(const char *)donor, donor_size},
                  out, max_size, seed);
}
