#include "cli/cli.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "parser/mutator/mutator.h"

#include <inttypes.h>
#include <stdlib.h>

static pfz_status save(const char *folder, pfz_span file, pfz_error *error)
{
    char *path =
        xprintf("%s/%016" PRIx64 ".data", folder, pfz_hash(PFZ_HASH_START, file.data, file.size));
    pfz_status status = file_create(path, file.data, file.size, error);
    free(path);
    return status;
}

static int run(const cli_command *command, int argc, char **argv)
{
    const char *out = "";
    uint64_t seed = 0;
    uint64_t count = 1;
    uint64_t max_length = 4096;
    uint64_t rounds = 0;
    const cli_option options[] = {
        {"out", "DIR", "where the files go, named by their content", .text = &out},
        {"seed", "N", "the same seed gives the same files (default 0)", .number = &seed},
        {"count", "N", "how many files (default 1)", .number = &count},
        {"max-length", "BYTES", "the longest file (default 4096)", .number = &max_length,
         .min = 1024, .max = 1 << 24},
        {"mutate", "N", "then mutate each N times, after which it may be malformed",
         .number = &rounds, .max = 1 << 20},
    };
    if (cli_parse(command, options, PFZ_COUNT(options), argc, argv) != 0)
        cli_usage_error(command, "unexpected '%s'", argv[0]);
    if (!*out)
        cli_usage_error(command, "give the folder to write to with --out");

    pfz_error error;
    pfz_status status = folder_create(out, &error);
    mutator *maker = mutator_new(NULL);
    pfz_buf parent = {0};
    for (uint64_t i = 0; i < count && status == PFZ_OK; i++) {
        pfz_rng rng = pfz_rng_seeded(seed, i);
        pfz_span file = mutator_generate(maker, &rng, (size_t)max_length);
        for (uint64_t round = 0; round < rounds; round++) {
            pfz_buf_truncate(&parent, 0);
            pfz_buf_append(&parent, file.data, file.size);
            file = mutator_mutate(maker, &rng, pfz_span_of_buf(&parent), (pfz_span){0},
                                  (size_t)max_length);
        }
        status = save(out, file, &error);
    }
    pfz_buf_free(&parent);
    mutator_free(maker);
    if (status != PFZ_OK)
        cli_message("%s", error.message);
    return status == PFZ_OK ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_data_gen = {
    .name = "data gen",
    .operands = "--out DIR",
    .summary = "Make small, valid perf.data files from nothing, as seeds or test data",
    .example = "perfuzz data gen --count 100 --out seeds",
    .run = run,
};
