/* The options of every command that runs programs: on which kernel, how, and as whom. */
#ifndef PFZ_CLI_MACHINE_ARGS_H
#define PFZ_CLI_MACHINE_ARGS_H

#include "cli/cli.h"
#include "repro/replay.h"

typedef struct machine_args {
    machine_options options;
    chosen_options given;
    bool has_kernel; /* an image, or --this-kernel */
} machine_args;

typedef enum kernel_need {
    KERNEL_REQUIRED,
    KERNEL_OPTIONAL,
    GUEST_REQUIRED /* there is no --this-kernel */
} kernel_need;

/* As cli_parse, with these options before the command's own. */
int machine_args_parse(const cli_command *command, kernel_need need, const cli_option *own,
                       size_t own_count, int argc, char **argv, machine_args *parsed);

#endif
