#include "cli/build_files.h"
#include "cli/machine_args.h"
#include "cli/patch_lines.h"
#include "cli/setup/shipped.h"
#include "cli/status.h"
#include "common/os/signals.h"
#include "kernel/cover/snapshots.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void list_changed_lines(const status_display *display, const patch *changes,
                               run_account *account)
{
    const campaign_options *o = display->options;
    char *notes = o->machine.kernel ? notes_of(o->machine.kernel) : NULL;
    coverage lines = {0};
    pfz_buf text = {0};
    pfz_error error;
    size_t stale = 0;
    if (!display->has_gcov)
        cli_message("cannot list the lines not reached: the kernel has no gcov");
    else if (snapshots_load(&(gcov_source){o->folder, notes, "gcov"}, &lines, &stale, &error) !=
             PFZ_OK)
        cli_message("cannot list the lines not reached: %s", error.message);
    patch_lines_account(changes, &lines, display->in_focus, account);
    patch_lines_print(changes, &lines, &text);
    fputs(pfz_buf_string(&text), display->out);
    pfz_buf_free(&text);
    coverage_clear(&lines);
    free(notes);
}

static int run(const cli_command *command, int argc, char **argv)
{
    pfz_rng fresh = pfz_rng_seeded((uint64_t)time(NULL), (uint64_t)getpid());
    campaign_options o = {
        .folder = "perfuzz-out", .jobs = 1, .seed = (uint32_t)pfz_rng_next(&fresh)};
    unsigned mode = GEN_OTHER;
    bool seeded = false, guided = false, unguided = false;
    const char *healthy = NULL, *patch_path = NULL;
    const cli_option options[] = {
        {"time", "SECONDS", "how long, after the first boot (default: until Ctrl-C)",
         .number = &o.seconds, .min = 1, .max = INT32_MAX},
        {"seed", "N", "the same seed generates the same programs (default: random)",
         .number = &o.seed},
        {"jobs", "N", "how many guests (default 1)", .number = &o.jobs, .min = 1, .max = 256},
        {"out", "DIR", "the campaign to start or resume (default perfuzz-out)", .text = &o.folder},
        {"corpus", "DIR", "a corpus to share with others (default: corpus in --out)",
         .text = &o.corpus},
        {"seed-corpus", .help = "first add the programs that come with perfuzz to the corpus",
         .flag = &seeded},
        {"focus", "NAME,...", "dwell on these PMUs, attr fields or kernel functions",
         .text = &o.focus},
        {"patch", "FILE",
         "dwell on what this diff or mbox changes, and list its lines that never ran",
         .text = &patch_path},
        {"mode", .help = "generate only this kind of open", .choice = &mode,
         .choices = gen_mode_names},
        {"guided",
         .help =
             "also mutate the corpus; the default with --corpus, --seed-corpus, --focus or --patch",
         .flag = &guided},
        {"unguided", .help = "only generate: keep and mutate nothing", .flag = &unguided},
        {"no-schedules", .help = "spend no time on holding one side of a race",
         .flag = &o.no_schedules},
        {"first", .help = "stop at the first finding, and end once it is minimized",
         .flag = &o.first},
        {"no-minimize", .help = "leave findings as they are, for 'perfuzz minimize'",
         .flag = &o.no_minimize},
        {"vmlinux", "FILE", "give traces source lines from this", .text = &o.vmlinux},
        HEALTHY_KERNEL_OPTION(&healthy),
        {"gcov", .help = "save the kernel's gcov counters, for 'perfuzz cover'", .flag = &o.gcov},
        {"print-programs", .help = "with --this-kernel: to standard output, not to disk",
         .flag = &o.journal_to_stdout},
    };
    machine_args where;
    if (machine_args_parse(command, KERNEL_REQUIRED, options, PFZ_COUNT(options), argc, argv,
                           &where) > 0)
        cli_usage_error(command, "unexpected argument '%s'", argv[0]);
    o.machine = where.options;
    o.machine.expects_reboots = true;
    o.mode = (gen_mode)mode;
    if (guided && unguided)
        cli_usage_error(command, "give --guided or --unguided, not both");
    if (o.focus && patch_path)
        cli_usage_error(command, "give --focus or --patch, not both");
    o.guidance = unguided                                                ? GUIDANCE_NONE
                 : guided || o.corpus || seeded || o.focus || patch_path ? GUIDANCE_MUTATES
                                                                         : GUIDANCE_KEEPS;
    if (!o.machine.kernel && o.jobs > 1)
        cli_usage_error(command, "--this-kernel runs one program at a time, so --jobs must be 1");
    if (o.machine.kernel && o.journal_to_stdout)
        cli_usage_error(command, "--print-programs goes with --this-kernel");

    pfz_error error;
    char *seeds = NULL;
    patch changes = {0};
    if ((patch_path && patch_load(patch_path, &changes, &error) != PFZ_OK) ||
        healthy_kernel_open(healthy, o.machine, &o.healthy, &error) != PFZ_OK ||
        (seeded && !(o.seeds = seeds = shipped_find(SHIPPED_CORPUS, &error)))) {
        launcher_close(o.healthy);
        patch_clear(&changes);
        cli_message("%s", error.message);
        return CLI_COULD_NOT_TEST;
    }

    status_display display = {&o, o.journal_to_stdout ? stderr : stdout};
    o.changes = patch_path ? &changes : NULL;
    char *vmlinux = patch_path && o.machine.kernel ? vmlinux_of(o.machine.kernel) : NULL;
    o.vmlinux = o.vmlinux ? o.vmlinux : vmlinux;
    o.on_message = status_message;
    o.on_progress = status_progress;
    o.context = &display;
    signals_catch_stop();
    run_account account = {0};
    pfz_status status = campaign_run(&o, &account);
    if (patch_path && display.introduced)
        list_changed_lines(&display, &changes, &account);
    patch_clear(&changes);
    free(vmlinux);
    free(seeds);
    launcher_close(o.healthy);
    int code = cli_conclude(&account);
    return status == PFZ_ERR_USAGE ? CLI_USAGE : code;
}

const cli_command cmd_fuzz = {
    .name = "fuzz",
    .operands = "(--kernel IMAGE | --this-kernel)",
    .summary = "Fuzz perf_event_open on a test kernel",
    .example = "perfuzz fuzz --kernel arch/x86/boot/bzImage --time 600 --jobs 4",
    .run = run,
};
