#include "cli/machine_args.h"
#include "cli/setup/diagnosis.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"

#include <string.h>

enum {
    STATE_WIDTH = 7,
    TOPIC_WIDTH = 18
};

static void print_text(const char *heading, const diagnosis *found, pfz_buf *out)
{
    pfz_buf_printf(out, "%s\n", heading);
    for (const remark *each = found->remarks; each && each < found->remarks + found->count;
         each++) {
        pfz_buf_printf(out, "  %-*s %-*s ", STATE_WIDTH, health_names[each->state], TOPIC_WIDTH,
                       each->topic);
        pfz_buf_printable(out, each->detail, strlen(each->detail));
        pfz_buf_putc(out, '\n');
        if (each->remedy)
            pfz_buf_printf(out, "  %*s -> %s\n", STATE_WIDTH, "", each->remedy);
    }
}

static void print_json(const char *key, const diagnosis *found, pfz_json *json)
{
    pfz_json_begin_object(json, key);
    for (const remark *each = found->remarks; each && each < found->remarks + found->count;
         each++) {
        pfz_json_begin_object(json, each->topic);
        pfz_json_string(json, "state", health_names[each->state]);
        pfz_json_string(json, "detail", each->detail);
        pfz_json_string(json, "remedy", each->remedy);
        pfz_json_end_object(json);
    }
    pfz_json_end_object(json);
}

static int run(const cli_command *command, int argc, char **argv)
{
    bool as_json = false;
    const cli_option options[] = {{"json", .help = "print JSON", .flag = &as_json}};
    machine_args where;
    if (machine_args_parse(command, KERNEL_OPTIONAL, options, PFZ_COUNT(options), argc, argv,
                           &where))
        cli_usage_error(command, "unexpected argument '%s'", argv[0]);

    diagnosis host = {0}, kernel = {0};
    signals_catch_stop();
    /* A kernel may need another QEMU, or none, and its boot tells. */
    examine_host(&where.options, !where.has_kernel, &host);
    if (where.has_kernel)
        examine_kernel(&where.options, &kernel);
    bool can_fuzz = !diagnosis_is_blocked(&host) && !diagnosis_is_blocked(&kernel);

    pfz_buf out = {0};
    if (as_json) {
        pfz_json json = {&out};
        pfz_json_begin_object(&json, NULL);
        pfz_json_bool(&json, "can_fuzz", can_fuzz);
        print_json("machine", &host, &json);
        print_json("kernel", &kernel, &json);
        pfz_json_end_object(&json);
    } else {
        print_text("This machine", &host, &out);
        if (where.has_kernel)
            print_text("\nThe kernel", &kernel, &out);
        pfz_buf_puts(&out,
                     !can_fuzz ? "\nNothing can be fuzzed until what is blocked is mended."
                     : where.has_kernel
                         ? "\nThis kernel can be fuzzed. A gap only narrows what is found."
                         : "\nGuests can run here. Add --kernel IMAGE to examine a kernel too.");
    }
    pfz_buf_putc(&out, '\n');
    bool printed = cli_flush(&out);
    pfz_buf_free(&out);
    diagnosis_clear(&host);
    diagnosis_clear(&kernel);
    return can_fuzz && printed ? CLI_OK : CLI_COULD_NOT_TEST;
}

const cli_command cmd_doctor = {
    .name = "doctor",
    .operands = "[--kernel IMAGE | --this-kernel]",
    .summary = "Say what this machine and a kernel offer, and how to close each gap",
    .example = "perfuzz doctor --kernel arch/x86/boot/bzImage",
    .run = run,
};
