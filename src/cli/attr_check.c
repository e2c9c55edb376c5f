#include "cli/attr_lines.h"
#include "os/errno_name.h"
#include "target/rules.h"

typedef struct checker {
    target *kernel;
    bool json;
} checker;

static void print_json(size_t line, const pfz_attr_rule **broken, size_t count, pfz_buf *out)
{
    pfz_json json = {out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_uint(&json, "line", line);
    pfz_json_bool(&json, "valid", count == 0);
    pfz_json_begin_array(&json, "broken");
    for (size_t i = 0; i < count; i++) {
        pfz_json_begin_object(&json, NULL);
        pfz_json_string(&json, "rule", broken[i]->name);
        pfz_json_string(&json, "errno", errno_name(broken[i]->error_number).text);
        pfz_json_string(&json, "explanation", broken[i]->explanation);
        pfz_json_end_object(&json);
    }
    pfz_json_end_array(&json);
    pfz_json_end_object(&json);
}

static void print_text(const pfz_attr_rule **broken, size_t count, pfz_buf *out)
{
    if (count == 0)
        pfz_buf_puts(out, "ok");
    for (size_t i = 0; i < count; i++) {
        pfz_buf_printf(out, "%s%s %s: %s", i ? "; also " : "",
                       errno_name(broken[i]->error_number).text, broken[i]->name,
                       broken[i]->explanation);
    }
}

static bool check_attr(const pfz_attr *attr, size_t line, void *context, pfz_buf *out)
{
    const checker *check = context;
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    size_t count = target_check(check->kernel, &(open_call){.attr = attr}, true, broken);
    if (check->json)
        print_json(line, broken, count, out);
    else
        print_text(broken, count, out);
    pfz_buf_putc(out, '\n');
    return count == 0;
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const machines[] = {"x86_64", "arm64", NULL};
    checker check = {0};
    unsigned machine = 0;
    const cli_option options[] = {
        {"json", .help = "print JSON Lines", .flag = &check.json},
        {"arch", .help = "whose registers and breakpoints (default x86_64)", .choice = &machine,
         .choices = machines},
    };
    int files = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    check.kernel =
        machine == 0 ? target_everything() : target_parse(pfz_span_of("machine \"aarch64\""));
    attr_input input = {
        .accepts_hex = true, .accepts_text = true, .handle = check_attr, .context = &check};
    int code = attr_lines_read(&input, files, argv);
    target_free(check.kernel);
    return code;
}

const cli_command cmd_attr_check = {
    .name = "attr check",
    .operands = "[FILE...]",
    .summary = "Say which rule makes the kernel refuse each attr, in hex or text",
    .example = "echo 'type=SOFTWARE config=DUMMY sigtrap=1' | perfuzz attr check",
    .run = run,
};
