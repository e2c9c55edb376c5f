#include "cli/cli.h"
#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "common/os/file.h"

#include <inttypes.h>
#include <stdlib.h>

static bool write_program(const char *folder, uint64_t index, pfz_buf *text)
{
    if (!folder)
        return cli_flush(text);
    pfz_error error;
    char *path = xprintf("%s/%06" PRIu64 PROG_SUFFIX, folder, index);
    bool written = folder_create(folder, &error) == PFZ_OK &&
                   file_create(path, text->data, text->size, &error) == PFZ_OK;
    if (!written)
        cli_message("%s", error.message);
    pfz_buf_truncate(text, 0);
    free(path);
    return written;
}

static int run(const cli_command *command, int argc, char **argv)
{
    uint64_t seed = 0;
    uint64_t count = 1;
    const char *folder = NULL;
    const cli_option options[] = {
        {"seed", "N", "the same seed gives the same programs (default 0)", .number = &seed},
        {"count", "N", "how many (default 1)", .number = &count},
        {"out", "DIR", "write each to a file in DIR", .text = &folder},
    };
    if (cli_parse(command, options, PFZ_COUNT(options), argc, argv) > 0)
        cli_usage_error(command, "unexpected argument '%s'", argv[0]);

    target *kernel = target_everything();
    pfz_buf text = {0};
    bool written = true;
    for (uint64_t i = 0; i < count && written; i++) {
        pfz_rng rng = pfz_rng_seeded(seed, i);
        prog *program = gen_program(&(generator){.kernel = kernel}, &rng);
        prog_print(program, &text);
        prog_free(program);
        written = write_program(folder, i, &text);
    }
    pfz_buf_free(&text);
    target_free(kernel);
    return written ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_prog_gen = {
    .name = "prog gen",
    .operands = "",
    .summary = "Print generated programs for a kernel that has everything; runs none",
    .example = "perfuzz prog gen --seed 7",
    .run = run,
};
