/* The mutator for AFL++, which loads it as AFL_CUSTOM_MUTATOR_LIBRARY and seeds it once. */
#include "common/os/alloc.h"
#include "parser/mutator/mutator.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct plugin {
    mutator *mutator;
    pfz_rng rng;
    char description[128];
} plugin;

PFZ_API void *afl_custom_init(void *afl, unsigned seed);
PFZ_API size_t afl_custom_fuzz(void *context, uint8_t *data, size_t size, uint8_t **out,
                               const uint8_t *donor, size_t donor_size, size_t max_size);
PFZ_API const char *afl_custom_describe(void *context, size_t max_length);
PFZ_API void afl_custom_deinit(void *context);

void *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    plugin *self = xcalloc(1, sizeof *self);
    self->mutator = mutator_new(NULL);
    mutator_prefer_small(self->mutator);
    self->rng = pfz_rng_seeded(seed, 0);
    return self;
}

size_t afl_custom_fuzz(void *context, uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *donor, size_t donor_size, size_t max_size)
{
    plugin *self = context;
    pfz_span result =
        mutator_mutate(self->mutator, &self->rng, (pfz_span){(char *)data, size},
                       (pfz_span){(const char *)donor, donor ? donor_size : 0}, max_size);
    *out = result.size ? (uint8_t *)result.data : data;
    return result.size;
}

/* It becomes part of a saved input's file name. */
const char *afl_custom_describe(void *context, size_t max_length)
{
    plugin *self = context;
    snprintf(self->description, PFZ_MIN(max_length, sizeof self->description), "%s",
             mutator_describe(self->mutator));
    return self->description;
}

void afl_custom_deinit(void *context)
{
    plugin *self = context;
    mutator_free(self->mutator);
    free(self);
}
