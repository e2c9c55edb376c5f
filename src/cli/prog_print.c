#include "cli/cli.h"
#include "common/prog/prog.h"

#include <string.h>

static int run(const cli_command *command, int argc, char **argv)
{
    int files = cli_parse(command, NULL, 0, argc, argv);
    if (files == 0)
        cli_usage_error(command, "name a program, or - for standard input");
    pfz_buf out = {0};
    bool all_good = true;
    for (int i = 0; i < files; i++) {
        pfz_error error;
        prog *program = prog_load(strcmp(argv[i], "-") == 0 ? "/dev/stdin" : argv[i], &error);
        if (program)
            prog_print(program, &out);
        else
            cli_message("%s", error.message);
        all_good &= program && cli_flush(&out);
        prog_free(program);
    }
    pfz_buf_free(&out);
    return all_good ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_prog_print = {
    .name = "prog print",
    .operands = "FILE...",
    .summary = "Check programs and print them in their standard form; runs none",
    .example = "perfuzz prog print mine.prog",
    .run = run,
};
