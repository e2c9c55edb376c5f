#include "cli/attr_lines.h"

static bool print_attr(const pfz_attr *attr, size_t line, void *context, pfz_buf *out)
{
    (void)line;
    attr_line_print(attr, *(const bool *)context ? ATTR_JSON : ATTR_TEXT, PFZ_LITTLE_ENDIAN, out);
    return true;
}

static bool print_pasted(const pfz_attr *attr, const pasted_call *call, void *context, pfz_buf *out)
{
    if (call->shown_bytes < attr->length)
        cli_message("line %zu: strace has left out all from byte %zu on; give it -v", call->line,
                    call->shown_bytes);
    return print_attr(attr, call->line, context, out);
}

static int run(const cli_command *command, int argc, char **argv)
{
    bool json = false;
    bool big_endian = false;
    const cli_option options[] = {
        {"json", .help = "print JSON Lines", .flag = &json},
        {"big-endian", .help = "the bytes come from a big-endian machine", .flag = &big_endian},
    };
    int files = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    attr_input input = {
        .accepts_hex = true,
        .order = big_endian ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN,
        .handle = print_attr,
        .handle_pasted = print_pasted,
        .context = &json,
    };
    return attr_lines_read(&input, files, argv);
}

const cli_command cmd_attr_decode = {
    .name = "attr decode",
    .operands = "[FILE...]",
    .summary = "Turn attrs in hex, or from strace or perf -vv, into text",
    .example = "perfuzz attr gen --count 3 --format hex | perfuzz attr decode",
    .run = run,
};
