/* The options of every command that runs programs: on which kernel, how, and as whom. */
#ifndef PFZ_CLI_MACHINE_ARGS_H
#define PFZ_CLI_MACHINE_ARGS_H

#include "cli/cli.h"
#include "repro/replay.h"

typedef struct machine_args {
    machine_options options;
    chosen_options given;
} machine_args;

/* As cli_parse, with these options before the command's own. It takes --this-kernel only if the
 * command's operands name it. */
int machine_args_parse(const cli_command *command, const cli_option *own, size_t own_count,
                       int argc, char **argv, machine_args *parsed);

#endif
