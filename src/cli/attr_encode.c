#include "cli/attr_lines.h"

static bool print_attr(const pfz_attr *attr, size_t line, void *context, pfz_buf *out)
{
    (void)line;
    attr_line_print(attr, ATTR_HEX, *(const bool *)context ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN,
                    out);
    return true;
}

static int run(const cli_command *command, int argc, char **argv)
{
    bool big_endian = false;
    const cli_option options[] = {
        {"big-endian", .help = "write the bytes of a big-endian machine", .flag = &big_endian},
    };
    int files = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    attr_input input = {.accepts_text = true, .handle = print_attr, .context = &big_endian};
    return attr_lines_read(&input, files, argv);
}

const cli_command cmd_attr_encode = {
    .name = "attr encode",
    .operands = "[FILE...]",
    .summary = "Turn attrs in text, one a line, into hex",
    .example = "echo 'type=SOFTWARE config=TASK_CLOCK disabled' | perfuzz attr encode",
    .run = run,
};
