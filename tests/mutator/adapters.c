/* The engines' adapters, called as their engines call them. */
#include "common/os/alloc.h"
#include "parser/mutator/mutator.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *context, uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *donor, size_t donor_size, size_t max_size);
void afl_custom_deinit(void *context);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* It grows its input as far as it may. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
    memset(data + size, 0xff, max_size - size);
    return max_size;
}

TEST(no_result_is_longer_than_max_size)
{
    static const size_t limits[] = {0, 1, 7, 16, 103, 104, 105, 300, 1024, 4096};
    mutator *maker = mutator_new(NULL);
    void *plugin = afl_custom_init(NULL, 1);
    for (unsigned seed = 0; seed < 600; seed++) {
        pfz_rng rng = pfz_rng_seeded(seed, 0);
        pfz_span file = mutator_generate(maker, &rng, 2048);
        /* Every third has lost its header. Many are longer than the limit. */
        file = pfz_span_skip(file, seed % 3 == 0);
        const uint8_t *bytes = (const uint8_t *)file.data;
        size_t limit = limits[seed % PFZ_COUNT(limits)];
        uint8_t *out, *data = xcalloc(PFZ_MAX(file.size, limit), 1);
        memcpy(data, bytes, file.size);
        CHECK(afl_custom_fuzz(plugin, data, file.size, &out, bytes, file.size, limit) <= limit);
        CHECK(out);
        CHECK(LLVMFuzzerCustomMutator(data, file.size, limit, seed) <= limit);
        CHECK(LLVMFuzzerCustomCrossOver(bytes, file.size, bytes, file.size, data, limit, seed) <=
              limit);
        free(data);
    }
    afl_custom_deinit(plugin);
    mutator_free(maker);
}
