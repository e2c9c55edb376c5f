/*
 * The whole reader, down to every decoded field: memory and a stream give the same records however
 * the stream is cut, and time order gives the same ones as file order.
 */
#include "harness/recording.h"

static void read_stream(recording *summary, pfz_bytes input, bool fails_at_end, pfz_rng *rng)
{
    cut_stream stream = {input, rng, pfz_rng_one_in(rng, 32) ? 2 : 11, fails_at_end};
    recording_read(summary, pfz_reader_open_stream(cut_stream_read, &stream, &summary->options,
                                                   &summary->error));
}

/* Running out of memory or input is reported, and never passes for the end of the recording. */
static void read_with_fault(pfz_bytes input, size_t allocations, pfz_rng *rng)
{
    recording summary;
    recording_begin(&summary, pfz_rng_one_in(rng, 2));
    bool breaks_stream = pfz_rng_one_in(rng, 4);
    if (breaks_stream)
        input.size = pfz_rng_below(rng, input.size);
    else
        allocations_fail_after(pfz_rng_below(rng, allocations));
    read_stream(&summary, input, breaks_stream, rng);
    if (allocations_restore())
        REQUIRE(summary.error.status != PFZ_OK);
    if (breaks_stream)
        REQUIRE(summary.error.status != PFZ_OK || summary.warnings);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_bytes input = {data, size};
    recording whole;
    recording cut;
    /* The two readings are in file order, in time order, or one in each. */
    size_t orders = pfz_rng_below(rng, 4);
    recording_begin(&whole, orders == 1 || orders == 2);
    recording_begin(&cut, orders == 2 || orders == 3);
    if (pfz_rng_one_in(rng, 4))
        whole.options.sort_memory = cut.options.sort_memory = 1 + pfz_rng_below(rng, 1024);

    recording_read(&whole, pfz_reader_open_memory(data, size, &whole.options, &whole.error));
    size_t allocations = allocations_made();
    read_stream(&cut, input, false, rng);
    recording_require_same(&whole, &cut);
    if (pfz_rng_one_in(rng, 16))
        read_with_fault(input, allocations_made() - allocations, rng);
}
