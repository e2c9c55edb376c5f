#include "cli/cli.h"
#include "cli/setup/shipped.h"
#include "lib/base/text.h"

#include <stdlib.h>

static int run(const cli_command *command, int argc, char **argv)
{
    if (cli_parse(command, NULL, 0, argc, argv) != 1)
        cli_usage_error(command, "name one of %s", command->operands);
    pfz_nearest nearest = {pfz_span_of(argv[0])};
    shipped_id id = 0;
    for (; id < SHIPPED_LIMIT && !pfz_span_is(nearest.typed, shipped_name(id)); id++)
        pfz_nearest_offer(&nearest, shipped_name(id));
    if (id == SHIPPED_LIMIT)
        cli_usage_error(command, "'%s'%s%s%s is not one of %s", argv[0], PFZ_NEAREST_ARGS(nearest),
                        command->operands);

    pfz_error error;
    pfz_buf out = {0};
    char *path = shipped_find(id, &error);
    if (path)
        pfz_buf_printf(&out, "%s\n", path);
    else
        cli_message("%s", error.message);
    bool printed = path && cli_flush(&out);
    pfz_buf_free(&out);
    free(path);
    return printed ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_path = {
    .name = "path",
    .operands = "corpus|data-seeds|known-bugs|scripts|afl-mutator|libfuzzer-mutator",
    .summary = "Print where a file that comes with perfuzz lies",
    .example = "perfuzz path afl-mutator",
    .run = run,
};
