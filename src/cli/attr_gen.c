#include "cli/attr_lines.h"
#include "common/gen/gen.h"

static int run(const cli_command *command, int argc, char **argv)
{
    enum {
        FLUSH_BYTES = 1 << 16
    };
    uint64_t seed = 0;
    uint64_t count = 10;
    unsigned format = ATTR_TEXT;
    unsigned mode = GEN_OTHER;
    const cli_option options[] = {
        {"seed", "N", "the same seed gives the same attrs (default 0)", .number = &seed},
        {"count", "N", "how many (default 10)", .number = &count},
        {"format", .help = "default text", .choice = &format, .choices = attr_format_names},
        {"mode", .help = "default any", .choice = &mode, .choices = gen_mode_names},
    };
    if (cli_parse(command, options, PFZ_COUNT(options), argc, argv) > 0)
        cli_usage_error(command, "unexpected argument '%s'", argv[0]);

    target *kernel = target_everything();
    pfz_buf out = {0};
    bool written = true;
    for (uint64_t i = 0; i < count && written; i++) {
        pfz_rng rng = pfz_rng_seeded(seed, i);
        pfz_attr *attr = gen_attr(kernel, (gen_mode)mode, &rng);
        attr_line_print(attr, (attr_format)format, PFZ_LITTLE_ENDIAN, &out);
        pfz_attr_free(attr);
        if (out.size >= FLUSH_BYTES || i + 1 == count)
            written = cli_flush(&out);
    }
    pfz_buf_free(&out);
    target_free(kernel);
    return written ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_attr_gen = {
    .name = "attr gen",
    .operands = "",
    .summary = "Print generated attrs for a kernel that has everything; opens none",
    .example = "perfuzz attr gen --seed 1 --count 5 --mode sampling",
    .run = run,
};
