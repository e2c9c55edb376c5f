#include "cli/attr_lines.h"
#include "common/os/errno_name.h"
#include "common/target/rules.h"
#include "kernel/check/check.h"

#include <inttypes.h>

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

typedef struct program_verdicts {
    const checker *check;
    const prog *program;
    const size_t *lines;
    pfz_buf *out;
    bool all_valid;
} program_verdicts;

static void print_open(void *context, size_t open_op, const pfz_attr_rule **broken, size_t count)
{
    program_verdicts *v = context;
    uint64_t slot = v->program->ops[open_op].arg[ARG_EVENT];
    v->all_valid &= count == 0;
    if (v->check->json) {
        print_json(v->lines[open_op], broken, count, v->out);
    } else {
        pfz_buf_printf(v->out, "line %zu", v->lines[open_op]);
        if (slot < PROG_EVENTS)
            pfz_buf_printf(v->out, ", e%" PRIu64, slot);
        pfz_buf_puts(v->out, ": ");
        print_text(broken, count, v->out);
    }
    pfz_buf_putc(v->out, '\n');
}

static bool check_opens(const prog *program, const size_t *lines, void *context, pfz_buf *out)
{
    program_verdicts verdicts = {context, program, lines, out, true};
    check_refusals(verdicts.check->kernel, program, print_open, &verdicts);
    return verdicts.all_valid;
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
    attr_input input = {.accepts_hex = true,
                        .accepts_text = true,
                        .handle = check_attr,
                        .handle_program = check_opens,
                        .context = &check};
    int code = attr_lines_read(&input, files, argv);
    target_free(check.kernel);
    return code;
}

const cli_command cmd_attr_check = {
    .name = "attr check",
    .operands = "[FILE...]",
    .summary = "Say which rule makes the kernel refuse each attr, or each open of a program",
    .example = "echo 'type=SOFTWARE config=DUMMY sigtrap=1' | perfuzz attr check",
    .run = run,
};
