/* The options of every command that runs programs: on which kernel, how, and as whom. */
#ifndef PFZ_CLI_MACHINE_ARGS_H
#define PFZ_CLI_MACHINE_ARGS_H

#include "cli/cli.h"
#include "kernel/triage/trial.h"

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

/* clang-format off */
#define HEALTHY_KERNEL_OPTION(image) \
    {"healthy-kernel", "IMAGE", "a C file must pass on this one, booted without --append", .text = (image)}
/* clang-format on */
/* Leaves it NULL if there is no image. */
pfz_status healthy_kernel_open(const char *image, machine_options like, launcher **healthy,
                               pfz_error *error);

/*
 * Says what the replayer's boots have shown, and enters it in the account. A kernel's report is a
 * finding if any finding was asked for, and otherwise casts doubt on a pass.
 */
void account_for_boots(const replayer *r, bool reports_are_findings, ignored_list *ignored,
                       run_account *account);
/* A line for each, after the prefix. */
void ignored_print(const ignored_list *ignored, const char *prefix, pfz_buf *out);
void ignored_print_json(const ignored_list *ignored, pfz_json *json);

#endif
