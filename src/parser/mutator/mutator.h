/*
 * Makes and changes perf.data files at the level of their structure. It knows no engine, and all
 * its choices come from the caller's random source.
 */
#ifndef PFZ_MUTATOR_MUTATOR_H
#define PFZ_MUTATOR_MUTATOR_H

#include "lib/base/rng.h"
#include "lib/base/text.h"

typedef struct mutator mutator;

/* An engine's own mutations, as LLVMFuzzerMutate: changes the bytes and returns their new size. */
typedef size_t byte_mutator(uint8_t *data, size_t size, size_t max_size);

/* `engine` may be NULL. */
mutator *mutator_new(byte_mutator *engine);
void mutator_free(mutator *self);
/* For an engine that keeps inputs and pays for their length: mutate mostly a small part of each. */
void mutator_prefer_small(mutator *self);

/* Each result has at most `max_size` bytes, and is valid until the next call. */

/* A well-formed file. Below 512 bytes there may be no room for one. */
pfz_span mutator_generate(mutator *self, pfz_rng *rng, size_t max_size);
/* Both inputs may hold anything. Parts of `donor`, which may be empty, are spliced in. */
pfz_span mutator_mutate(mutator *self, pfz_rng *rng, pfz_span input, pfz_span donor,
                        size_t max_size);
/* The names of the mutations in the last result, joined by '+'. */
const char *mutator_describe(const mutator *self);
/* Whether the last result was made from nothing, as mutator_mutate's sometimes is. */
bool mutator_has_generated(const mutator *self);

/* The mutations by number, and one of them alone. An empty result means that it did not apply. */
const char *mutation_name(size_t index);
pfz_span mutator_apply(mutator *self, pfz_rng *rng, size_t index, pfz_span input, pfz_span donor,
                       size_t max_size);

typedef enum shrink_verdict {
    SHRINK_STILL_FAILS,
    SHRINK_PASSES,
    SHRINK_STOP,
} shrink_verdict;

typedef shrink_verdict shrink_test(void *context, pfz_span candidate);

/* Replaces `input` with the simplest file found that still fails: by parts, or else by bytes. */
void mutator_shrink(mutator *self, pfz_buf *input, shrink_test *test, void *context);
/*
 * Clears each field of `input` that the failure does not need. Appends a line for each whose value
 * it does need, the likeliest cause first. False if it was stopped before it had tried them all.
 */
bool mutator_shrink_fields(mutator *self, pfz_buf *input, shrink_test *test, void *context,
                           pfz_buf *needed);

#endif
