#include "cli/machine_args.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 40
};

static uint32_t parse_user(const cli_command *command, const char *user)
{
    uint64_t uid = PROG_NOBODY;
    if (strcmp(user, "root") == 0)
        return 0;
    pfz_nearest nearest = {pfz_span_of(user)};
    if (strcmp(user, "nobody") == 0 || (pfz_parse_uint(nearest.typed, &uid) && uid < UINT32_MAX))
        return (uint32_t)uid;
    pfz_nearest_offer(&nearest, "root");
    pfz_nearest_offer(&nearest, "nobody");
    cli_usage_error(command, "--user takes root, nobody or a number, not '%s'%s%s%s", user,
                    PFZ_NEAREST_ARGS(nearest));
}

static unsigned accel_from_environment(const cli_command *command)
{
    const char *wanted = getenv("PERFUZZ_ACCEL");
    for (unsigned i = 0; wanted && *wanted; i++) {
        if (!accel_names[i])
            cli_usage_error(command, "PERFUZZ_ACCEL is '%s', which --accel does not take", wanted);
        if (pfz_span_is(pfz_span_of(wanted), accel_names[i]))
            return i;
    }
    return ACCEL_AUTO;
}

int machine_args_parse(const cli_command *command, kernel_need need, const cli_option *own,
                       size_t own_count, int argc, char **argv, machine_args *parsed)
{
    *parsed = (machine_args){{.cpus = 2, .memory_mb = 1024}};
    machine_options *to = &parsed->options;
    static ignore_list ignore;
    static module_list modules;
    cli_texts given_modules = {(const char *[MOST_MODULES]){0}, .most = MOST_MODULES};
    bool this_kernel = false, for_guest = false;
    unsigned how = accel_from_environment(command);
    const char *user = "root", *skipped_checks = "", *ignore_path = NULL;
    int64_t paranoid = 2;
    uint64_t stuck_seconds = 3, silence_seconds = 60;
    const cli_option shared[] = {
        {"this-kernel", .help = "use the running kernel, WHICH MAY CRASH THIS MACHINE",
         .flag = &this_kernel},
        {"kernel", "IMAGE", "boot this kernel in QEMU", .text = &to->kernel},
        {"append", "ARGS", "more for the kernel's command line", .text = &to->append,
         .given = &parsed->given.append},
        {"module", "FILE", "load this in the guest, as 'FILE.ko NAME=VALUE...'; may be repeated",
         .texts = &given_modules, .given = &for_guest},
        {"user", "NAME", "run programs as root (the default), nobody or a uid", .text = &user,
         .given = &parsed->given.user},
        {"paranoid", "N", "perf_event_paranoid (default 2)", .integer = &paranoid, .min = -1,
         .max = 4, .given = &parsed->given.paranoid},
        {"accel", .help = "auto, the default, uses KVM where it works", .choice = &how,
         .choices = accel_names, .given = &for_guest},
        {"cpus", "N", "a guest's CPUs (default 2)", .number = &to->cpus, .min = 1, .max = 255,
         .given = &parsed->given.cpus},
        {"memory", "MIB", "a guest's memory (default 1024)", .number = &to->memory_mb, .min = 128,
         .max = 1 << 20, .given = &parsed->given.memory},
        {"qemu", "PROGRAM", "default qemu-system-x86_64 or -aarch64", .text = &to->qemu,
         .given = &for_guest},
        {"no-check", "NAME,...", "switch off these ABI checks, or all", .text = &skipped_checks},
        {"ignore", "FILE", "findings that do not fail the run; see 'perfuzz path known-bugs'",
         .text = &ignore_path},
        {"stuck", "SECONDS", "kill a program if one operation takes longer (default 3)",
         .number = &stuck_seconds, .min = 1, .max = 3600},
        {"silence", "SECONDS", "report a kernel that is silent for longer (default 60)",
         .number = &silence_seconds, .min = 2, .max = 86400},
    };
    cli_option all[MAX_OPTIONS];
    memcpy(all, shared, sizeof shared);
    if (own_count)
        memcpy(all + PFZ_COUNT(shared), own, own_count * sizeof *own);
    bool needs_guest = need == GUEST_REQUIRED;
    int operands = cli_parse(command, all + needs_guest,
                             PFZ_COUNT(shared) + own_count - needs_guest, argc, argv);

    if (needs_guest && !to->kernel)
        cli_usage_error(command, "give %s", command->operands);
    parsed->has_kernel = this_kernel || to->kernel;
    if ((this_kernel && to->kernel) || (!parsed->has_kernel && need != KERNEL_OPTIONAL))
        cli_usage_error(
            command,
            "give either --kernel IMAGE or, on a machine that may be crashed, --this-kernel");
    for_guest |= parsed->given.append || parsed->given.cpus || parsed->given.memory;
    if (this_kernel && for_guest)
        cli_usage_error(command,
                        "--append, --module, --accel, --cpus, --memory and --qemu are for a guest, "
                        "not for --this-kernel");
    if (silence_seconds <= stuck_seconds)
        cli_usage_error(command, "--silence must be longer than --stuck");
    pfz_error error;
    if (checks_parse(skipped_checks, &to->skipped_checks, &error) != PFZ_OK)
        cli_usage_error(command, "--no-check: %s", error.message);
    pfz_status status = ignore_path ? ignore_load(&ignore, ignore_path, &error) : PFZ_OK;
    for (size_t i = 0; i < given_modules.count && status == PFZ_OK; i++)
        status = modules_add(&modules, given_modules.items[i], &error);
    if (status != PFZ_OK) {
        cli_message("%s", error.message);
        exit(CLI_COULD_NOT_TEST);
    }
    to->modules = modules;
    to->ignore = &ignore;
    to->accel = (accel)how;
    to->uid = parse_user(command, user);
    to->paranoid = (int32_t)paranoid;
    to->stuck_ms = stuck_seconds * 1000;
    to->silence_ms = silence_seconds * 1000;
    return operands;
}

pfz_status healthy_kernel_open(const char *image, machine_options like, launcher **healthy,
                               pfz_error *error)
{
    like.kernel = image;
    *healthy = image ? launcher_open(&like, error) : NULL;
    return image && !*healthy ? PFZ_ERR_INVALID : PFZ_OK;
}

void account_for_boots(const replayer *r, bool reports_are_findings, ignored_list *ignored,
                       run_account *account)
{
    const target *kernel = r->m ? machine_target(r->m) : NULL;
    if (kernel && release_is_past_tables(kernel->release_number))
        cli_message(MACHINE_NEWER_KERNEL, kernel->release);
    for (const report *each = r->boots.reports; each < r->boots.reports + r->boots.count; each++) {
        if (ignored_note(ignored, &r->from->options, &(symptom){each->title}))
            continue;
        if (reports_are_findings) {
            cli_message("found while booting: %s", each->title);
            account->found++;
        } else if (!account->found) {
            account_note_gap(
                account, "the kernel was not sound after its boot: %s (--ignore takes that title)",
                each->title);
        }
    }
    if (r->boots.lost_detector)
        account_note_gap(account, MACHINE_DETECTOR_OFF, r->boots.lost_detector);
}

void ignored_print(const ignored_list *ignored, const char *prefix, pfz_buf *out)
{
    for (size_t i = 0; i < ignored->count; i++)
        pfz_buf_printf(out, "%s%" PRIu64 "x ignored: %s%s\n", prefix, ignored->items[i].count,
                       ignored->items[i].title, known_mark(ignored->items[i].known).text);
}

void ignored_print_json(const ignored_list *ignored, pfz_json *json)
{
    pfz_json_begin_array(json, "ignored");
    for (size_t i = 0; i < ignored->count; i++) {
        pfz_json_begin_object(json, NULL);
        pfz_json_string(json, "title", ignored->items[i].title);
        if (ignored->items[i].known)
            pfz_json_string(json, "known", ignored->items[i].known->name);
        pfz_json_uint(json, "count", ignored->items[i].count);
        pfz_json_end_object(json);
    }
    pfz_json_end_array(json);
}
