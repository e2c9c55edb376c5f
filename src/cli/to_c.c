#include "cli/cli.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "kernel/emit/emit.h"
#include "kernel/triage/replay.h"

#include <stdlib.h>

/* Only a run tells what a silent finding's file must test for, so its own is the one to give. */
static bool print_confirmed(const replay_case *item, bool is_altered, bool is_selftest,
                            pfz_buf *out)
{
    char *path = xprintf("%s/" FINDING_C, item->path);
    bool is_silent = item->found.title && title_is_of_check(item->found.title);
    bool printed = (is_silent || (is_selftest && item->found.title)) && !is_altered &&
                   item->found.repro.has_c && file_read(path, PROG_MAX_FILE, out, NULL) == PFZ_OK;
    if (is_silent && !printed)
        cli_message(
            "this file does not test for the fault; the one that 'perfuzz minimize' writes does");
    free(path);
    return printed;
}

/* Those that are not read are evidence all the same. */
static void add_finding_to_inputs(const char *folder)
{
    folder_contents contents;
    folder_survey(folder, FINDING_OWN_FILES, &contents, NULL);
    for (size_t i = 0; i < contents.own.count; i++) {
        char *path = xprintf("%s/%s", folder, contents.own.names[i]);
        inputs_add(path);
        free(path);
    }
    folder_contents_free(&contents);
}

static int write_output(const char *path, const replay_case *item, const pfz_buf *source)
{
    pfz_error error;
    if (item->found.title)
        add_finding_to_inputs(item->path);
    pfz_status status = file_write_output(path, source, &error);
    if (status == PFZ_OK)
        return CLI_OK;
    cli_message("%s", error.message);
    return status == PFZ_ERR_USAGE ? CLI_USAGE : CLI_INVALID;
}

/* One that can never fail would be no test. */
static bool make_selftest(const replay_case *item, bool is_confirmed, pfz_buf *source)
{
    pfz_buf test = {0};
    bool is_silent = item->found.title && title_is_of_check(item->found.title);
    if ((is_silent && !is_confirmed) || !emit_kselftest(pfz_span_of_buf(source), &test)) {
        cli_message("%s: it has no confirmed " FINDING_C " to make a test of", item->path);
        pfz_buf_free(&test);
        return false;
    }
    if (!item->found.title)
        cli_message("this test fails only if the kernel warns or crashes; for a silent fault, give "
                    "the finding that 'perfuzz minimize' writes");
    pfz_buf_free(source);
    *source = test;
    return true;
}

static const char *schedule_fault(const prog_list *programs, bool holds)
{
    const prog *last = programs->items[programs->count - 1];
    const char *fault = prog_schedule_fault(last);
    if (fault || !holds)
        return fault;
    schedule race = prog_schedule(last);
    return race.first != NO_OP && op_text(&last->ops[race.holds[0]], ARG_AT)
               ? NULL
               : "--hold needs a race whose first side has a hold with 'at'";
}

static int run(const cli_command *command, int argc, char **argv)
{
    const char *output = NULL;
    uint64_t rounds = 0;
    bool verbose = false, holds = false, is_selftest = false, is_confirmed = false;
    const cli_option options[] = {
        {"output", "FILE", "write it there, not to standard output", .text = &output,
         .letter = 'o'},
        {"rounds", "N", "make it repeat the program, for a race", .number = &rounds, .min = 1,
         .max = INT32_MAX},
        {"hold", .help = "make it keep a schedule with a kprobe, not sweep a delay",
         .flag = &holds},
        {"kselftest", .help = "make it a test for tools/testing/selftests, which prints KTAP",
         .flag = &is_selftest},
        {"verbose", .help = "make it print what each operation returns", .flag = &verbose,
         .letter = 'v'},
    };
    if (cli_parse(command, options, PFZ_COUNT(options), argc, argv) != 1)
        cli_usage_error(command, "name one program or finding");

    inputs_remember_from_now_on();
    case_list cases = {0};
    pfz_buf out = {0};
    pfz_error error;
    const char *fault;
    bool done = cases_add(&cases, argv[0], &error) == PFZ_OK;
    if (!done) {
        cli_message("%s", error.message);
    } else if (cases.count > 1 || cases.items->programs.count == 0) {
        cli_message("%s: %s", argv[0],
                    cases.count > 1 ? "holds several programs or findings; name one"
                                    : "holds no program");
        done = false;
    } else if ((fault = schedule_fault(&cases.items->programs, holds))) {
        cli_message("%s: %s", argv[0], fault);
        done = false;
    } else if (!(is_confirmed =
                     print_confirmed(cases.items, rounds || verbose || holds, is_selftest, &out))) {
        const finding *found = &cases.items->found;
        const prog_list *programs = &cases.items->programs;
        if (!rounds && !holds && prog_schedule(programs->items[programs->count - 1]).first != NO_OP)
            rounds = SWEEP_ROUNDS;
        emit_c(&(emit_request){programs->items, programs->count, found->title, found->kernel,
                               (uint32_t)found->uid, found->title ? (int32_t)found->paranoid : 2,
                               rounds, .shows_results = verbose, .holds = holds},
               &out);
    }
    done = done && (!is_selftest || make_selftest(cases.items, is_confirmed, &out));
    int code = CLI_INVALID;
    if (done && output)
        code = write_output(output, cases.items, &out);
    else if (done && cli_flush(&out))
        code = CLI_OK;
    pfz_buf_free(&out);
    cases_clear(&cases);
    return code;
}

const cli_command cmd_to_c = {
    .name = "to-c",
    .operands = "PATH",
    .summary = "Write a program or a finding as a standalone C file; runs nothing",
    .example = "perfuzz to-c perfuzz-out/findings/NAME -o repro.c",
    .run = run,
};
