#include "cli/build_files.h"
#include "cli/machine_args.h"
#include "cli/repro_junit.h"
#include "cli/repro_output.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "kernel/triage/capture.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DEFAULT_JOBS = 4,
    DEFAULT_SECONDS = 30
};

typedef struct session {
    replayer r;
    suite_options how;
    const case_list *cases;
    repro_format format;
    bool has_programs;
    pfz_buf out;
    junit suite;
    run_account account;
} session;

static bool take_result(void *context, const case_result *result)
{
    session *s = context;
    bool is_finding = result->item->found.title != NULL;
    s->has_programs |= !is_finding;
    s->account.found += result->hits != 0;
    s->account.tested +=
        !result->untested && (result->opened || is_finding || result->item->source.size ||
                              result->ignored.count || (s->cases->count == 1 && result->opens));
    if (result->t.status != PFZ_OK)
        account_note_gap(&s->account, "%s", result->t.error.message);
    /* A corpus is for many machines, but a finding was asked for by name. */
    else if (result->untested && (is_finding || !result->is_skipped))
        account_note_gap(&s->account, "%s: not tested: %s", result->item->path, result->untested);
    pfz_buf_append(&s->out, result->answers.data, result->answers.size);
    if (s->format == FORMAT_JUNIT && (result->t.status == PFZ_OK || result->hits))
        junit_add(&s->suite, result);
    else if (result->t.status == PFZ_OK || result->hits)
        repro_print_case(s->format, result, &s->out);
    bool is_printed = cli_flush(&s->out);
    if (!is_printed)
        account_note_gap(&s->account, "the results were not printed");
    return is_printed;
}

static void replay_all(session *s)
{
    ignored_list at_boot = {0};
    repro_print_start(s->format, s->cases->count, &s->out);
    if (suite_run(&s->r, &s->how, s->cases))
        cli_message("most programs ran beside idle events, which spared them first opens and last "
                    "closes; --runs 2 does without");
    account_for_boots(&s->r, s->has_programs, &at_boot, &s->account);
    for (size_t i = 0; i < at_boot.count; i++)
        cli_message("ignored while booting: %s", at_boot.items[i].title);
    free(at_boot.items);
}

static void replay_and_capture(session *s, const char *ring_folder)
{
    pfz_error error;
    size_t count = 0;
    capture *files = ring_folder ? capture_open(ring_folder, &error) : NULL;
    s->how.machine.on_record = files ? capture_record : NULL;
    s->how.machine.record_context = files;
    if ((files || !ring_folder) && replayer_open(&s->r, &s->how.machine, &error) == PFZ_OK)
        replay_all(s);
    else
        account_note_gap(&s->account, "%s", error.message);
    replayer_close(&s->r);
    if (capture_close(files, &count, &error) != PFZ_OK)
        account_note_gap(&s->account, "%s", error.message);
    else if (ring_folder)
        cli_message("saved %zu recordings in %s", count, ring_folder);
}

static void replay_with_debugger(session *s, const char *ring_folder)
{
    pfz_error error;
    char *found = vmlinux_of(s->how.machine.kernel);
    debugger gdb = {s->how.vmlinux ? s->how.vmlinux : found, cli_message};
    s->how.machine.gdb = &gdb;
    s->how.machine.wanted_functions = DEBUGGER_STOPS;
    if (debugger_open(&gdb, &error) == PFZ_OK)
        replay_and_capture(s, ring_folder);
    else
        account_note_gap(&s->account, "%s", error.message);
    s->how.machine.gdb = NULL;
    debugger_close(&gdb);
    free(found);
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const formats[] = {"text", "ktap", "json", "junit", NULL};
    case_list cases = {0};
    machine_args where;
    cpu_set_t cpus;
    uint64_t cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint64_t)CPU_COUNT(&cpus) : 1;
    session s = {.how = {.seconds = DEFAULT_SECONDS,
                         .jobs = PFZ_MIN(cores, MOST_DEFAULT_JOBS),
                         .on_result = take_result,
                         &s},
                 &cases};
    unsigned format = FORMAT_TEXT;
    bool format_given = false, json = false, verbose = false, debugs = false;
    const char *ring_folder = NULL;
    const cli_option options[] = {
        {"runs", "N", "how often to run each (default 1; for a finding, as its hit rate needs)",
         .number = &s.how.runs, .min = 1, .max = INT32_MAX},
        {"jobs", "N", "the most guests for many programs (default: one for each core, up to 4)",
         .number = &s.how.jobs, .min = 1, .max = 256},
        {"format", .help = "default ktap for a folder of programs, else text", .choice = &format,
         .choices = formats, .given = &format_given},
        {"json", .help = "the same as --format json", .flag = &json},
        {"verbose", .help = "print each operation with its result", .flag = &verbose,
         .letter = 'v'},
        {"time", "SECONDS", "how long a C file may run (default 30)", .number = &s.how.seconds,
         .min = 1, .max = 1000000},
        {"vmlinux", "FILE", "give traces source lines from this", .text = &s.how.vmlinux},
        {"gdb", .help = "wait for gdb, and stop where the kernel begins its report",
         .flag = &debugs},
        {"save-rings", "DIR", "save what the rings held, as perf.data files", .text = &ring_folder},
    };
    int paths = machine_args_parse(command, KERNEL_REQUIRED, options, PFZ_COUNT(options), argc,
                                   argv, &where);
    if (paths == 0)
        cli_usage_error(command, "name a program, a finding, a folder of them or a C file");
    if (verbose && (json || format != FORMAT_TEXT))
        cli_usage_error(command, "--verbose goes with text alone");
    if (debugs && !where.options.kernel)
        cli_usage_error(command, "--gdb is for a guest; give --kernel");
    s.how.machine = where.options;
    s.how.chosen = where.given;
    s.how.print_answer = verbose ? repro_print_answer : NULL;
    s.how.jobs = where.options.kernel && !ring_folder ? s.how.jobs : 1;

    pfz_error error;
    pfz_status status = PFZ_OK;
    for (int i = 0; i < paths && status == PFZ_OK; i++) {
        if (is_c_file(argv[i]) && !where.options.kernel)
            cli_usage_error(command, "a C file runs only in a guest; give --kernel");
        status = (is_c_file(argv[i]) ? cases_add_c : cases_add)(&cases, argv[i], &error);
    }
    if (debugs && cases.count > 1)
        cli_usage_error(command, "--gdb takes one program, finding or C file");
    bool is_corpus = cases.count && folder_exists(argv[0]) && !cases.items[0].found.title;
    s.format = json                                     ? FORMAT_JSON
               : is_corpus && !format_given && !verbose ? FORMAT_KTAP
                                                        : (repro_format)format;
    signals_catch_stop();
    if (status == PFZ_OK)
        (debugs ? replay_with_debugger : replay_and_capture)(&s, ring_folder);
    else
        account_note_gap(&s.account, "%s", error.message);
    if (s.format == FORMAT_JUNIT) {
        junit_finish(&s.suite, &s.account, &s.out);
        if (!cli_flush(&s.out))
            account_note_gap(&s.account, "the results were not printed");
    }
    cases_clear(&cases);
    pfz_buf_free(&s.out);
    return cli_conclude(&s.account);
}

const cli_command cmd_repro = {
    .name = "repro",
    .operands = "PATH... (--kernel IMAGE | --this-kernel)",
    .summary = "Replay programs, findings, folders of them, or any C reproducer",
    .example = "perfuzz repro perfuzz-out/findings/* --kernel bzImage --runs 20",
    .run = run,
};
