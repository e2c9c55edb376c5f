#include "kernel/compare/compare.h"

#include "cli/build_files.h"
#include "cli/machine_args.h"
#include "cli/patch_lines.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void print_text(const compare_options *options, const comparison *result, pfz_buf *out)
{
    for (const change *each = result->changes; each && each < result->changes + result->count;
         each++) {
        pfz_buf_printf(out, "%s: ", difference_class(&each->what));
        pfz_buf_printable(out, each->title, strlen(each->title));
        pfz_buf_printf(out, "%s\n  ", known_mark(each->what.known).text);
        for (side which = 0; which < SIDES && each->what.kind != DIFFERS_IN_FINDING; which++) {
            if (each->faults[which])
                pfz_buf_printf(out, "the %s kernel is wrong: %s\n  ", side_names[which],
                               each->faults[which]);
        }
        pfz_buf_printable(out, options->folder, strlen(options->folder));
        pfz_buf_printf(out, "/%s\n", each->path);
        for (size_t i = 0; i < each->program->count; i++) {
            pfz_buf_puts(out, "    ");
            op_print(&each->program->ops[i], out);
            pfz_buf_putc(out, '\n');
        }
    }
    for (side which = 0; which < SIDES; which++) {
        for (size_t i = 0; i < result->unstable[which].count; i++)
            pfz_buf_printf(out, "not counted, seen only on the %s kernel: %s\n", side_names[which],
                           result->unstable[which].names[i]);
    }
    ignored_print(&result->ignored, "", out);
    if (result->has_lines && options->changes)
        patch_lines_print(options->changes, &result->lines, out);
    if (result->programs_in_patch)
        pfz_buf_printf(out, "%" PRIu64 " programs reached a changed function\n",
                       result->programs_in_patch);
    pfz_buf_printf(out,
                   "%zu difference%s in %" PRIu64 " programs, with seed %" PRIu64
                   "; %zu of the attr's %zu flags and fields were walked\n",
                   result->count, result->count == 1 ? "" : "s", result->account.tested,
                   options->seed, result->walked, result->walk_length);
}

static void print_json(const compare_options *options, const comparison *result, pfz_buf *out)
{
    pfz_json json = {out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_uint(&json, "seed", options->seed);
    pfz_json_uint(&json, "programs", result->account.tested);
    pfz_json_uint(&json, "programs_in_patch", result->programs_in_patch);
    pfz_json_bool(&json, "walked_attr", result->walked && result->walked == result->walk_length);
    pfz_json_uint(&json, "walked", result->walked);
    pfz_json_uint(&json, "walk_length", result->walk_length);
    pfz_json_string(&json, "untested", result->account.gap[0] ? result->account.gap : NULL);
    ignored_print_json(&result->ignored, &json);
    pfz_json_begin_array(&json, "differences");
    for (const change *each = result->changes; each && each < result->changes + result->count;
         each++) {
        pfz_json_begin_object(&json, NULL);
        pfz_json_string(&json, "kind", difference_class(&each->what));
        pfz_json_string(&json, "title", each->title);
        if (each->what.known)
            pfz_json_string(&json, "known", each->what.known->name);
        pfz_json_begin_object(&json, "wrong");
        for (side which = 0; which < SIDES; which++)
            pfz_json_string(&json, side_names[which], each->faults[which]);
        pfz_json_end_object(&json);
        pfz_json_string(&json, "program", each->path);
        pfz_json_uint(&json, "seconds", each->seconds);
        pfz_json_end_object(&json);
    }
    pfz_json_end_array(&json);
    pfz_json_begin_object(&json, "not_counted");
    for (side which = 0; which < SIDES; which++) {
        pfz_json_begin_array(&json, side_names[which]);
        for (size_t i = 0; i < result->unstable[which].count; i++)
            pfz_json_string(&json, NULL, result->unstable[which].names[i]);
        pfz_json_end_array(&json);
    }
    pfz_json_end_object(&json);
    patch_lines_print_json(options->changes ? options->changes : &(patch){0}, &result->lines,
                           &json);
    pfz_json_end_object(&json);
    pfz_buf_putc(out, '\n');
}

static int compare_and_print(const compare_options *options, bool json)
{
    comparison result = {0};
    pfz_buf out = {0};
    compare_kernels(options, &result);
    if (options->changes)
        patch_lines_account(options->changes, &result.lines, result.programs_in_patch,
                            &result.account);
    if (result.account.tested || result.count)
        (json ? print_json : print_text)(options, &result, &out);
    if (!cli_flush(&out))
        account_note_gap(&result.account, "the result was not printed");
    int code = cli_conclude(&result.account);
    comparison_clear(&result);
    pfz_buf_free(&out);
    return code;
}

static int run(const cli_command *command, int argc, char **argv)
{
    pfz_rng fresh = pfz_rng_seeded((uint64_t)time(NULL), (uint64_t)getpid());
    compare_options o = {.folder = "perfuzz-compare",
                         .seconds = 60,
                         .seed = (uint32_t)pfz_rng_next(&fresh),
                         .gcov.gcov = "gcov",
                         .on_message = cli_message,
                         .on_boots = account_for_boots};
    const char *patch_path = NULL;
    bool json = false;
    const cli_option options[] = {
        {"against", "IMAGE", "the patched kernel; --kernel is its base", .text = &o.patched},
        {"time", "SECONDS", "how long, after the first boots (default 60)", .number = &o.seconds,
         .min = 1, .max = INT32_MAX},
        {"seed", "N", "the same seed generates the same programs (default: random)",
         .number = &o.seed},
        {"out", "DIR", "for the programs and logs (default perfuzz-compare)", .text = &o.folder},
        {"first", .help = "stop at the first difference", .flag = &o.first},
        {"patch", "FILE", "steer towards this diff or mbox, and list its lines that never ran",
         .text = &patch_path},
        {"objects", "DIR", "the patched kernel's build folder, if it has moved",
         .text = &o.gcov.objects},
        {"gcov", "PROGRAM", "the gcov of the kernel's compiler (default gcov)",
         .text = &o.gcov.gcov},
        {"vmlinux", "FILE", "the patched kernel's, if it is not beside its image",
         .text = &o.vmlinux},
        {"json", .help = "print JSON", .flag = &json},
    };
    machine_args where;
    if (machine_args_parse(command, GUEST_REQUIRED, options, PFZ_COUNT(options), argc, argv,
                           &where) > 0)
        cli_usage_error(command, "unexpected argument '%s'", argv[0]);
    if (!o.patched)
        cli_usage_error(command, "give %s", command->operands);
    o.machine = where.options;

    patch changes = {0};
    pfz_error error;
    int code = CLI_COULD_NOT_TEST;
    char *notes = o.gcov.objects ? NULL : notes_of(o.patched);
    o.gcov.objects = notes ? notes : o.gcov.objects;
    char *vmlinux = vmlinux_of(o.patched);
    o.vmlinux = o.vmlinux ? o.vmlinux : vmlinux;
    o.changes = patch_path ? &changes : NULL;
    signals_catch_stop();
    if (patch_path && patch_load(patch_path, &changes, &error) != PFZ_OK)
        cli_message("%s", error.message);
    else
        code = compare_and_print(&o, json);
    free(vmlinux);
    patch_clear(&changes);
    free(notes);
    return code;
}

const cli_command cmd_compare = {
    .name = "compare",
    .operands = "--kernel BASE --against PATCHED",
    .summary = "Report what a patch series has changed in the perf interface",
    .example = "perfuzz compare --kernel base/bzImage --against new/bzImage --patch series.diff",
    .run = run,
};
