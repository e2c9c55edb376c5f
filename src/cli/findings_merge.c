#include "cli/cli.h"
#include "cli/status.h"
#include "kernel/campaign/merge.h"

static int run(const cli_command *command, int argc, char **argv)
{
    int operands = cli_parse(command, NULL, 0, argc, argv);
    if (operands < 2)
        cli_usage_error(command, "name a folder for the result, and then campaigns");
    merger m;
    pfz_error error;
    pfz_buf out = {0};
    bool all_good = true, can_write = merger_open(&m, argv[0], &error) == PFZ_OK;
    for (int i = 1; i < operands && can_write; i++) {
        if (merger_add(&m, argv[i], &error) != PFZ_OK) {
            cli_message("%s", error.message);
            all_good = false;
        }
    }
    if (can_write && merger_save(&m, &error) == PFZ_OK) {
        status_list_findings(&m.merged, &out);
        pfz_buf_printf(&out, "%zu title%s from %zu campaign%s\n", m.merged.count,
                       m.merged.count == 1 ? "" : "s", m.added.count,
                       m.added.count == 1 ? "" : "s");
        all_good &= cli_flush(&out);
    } else {
        cli_message("%s", error.message);
        all_good = false;
    }
    pfz_buf_free(&out);
    merger_close(&m);
    return all_good ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_findings_merge = {
    .name = "findings merge",
    .operands = "DIR CAMPAIGN...",
    .summary = "Gather campaigns' findings by title, with the best reproducer of each",
    .example = "perfuzz findings merge merged campaigns/*",
    .run = run,
};
