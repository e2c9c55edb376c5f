#include "cli/cli.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "parser/command/board.h"
#include "parser/command/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

typedef struct display {
    bool on_terminal;
    size_t announced; /* groups */
    uint64_t shown_ms;
} display;

static void clear_progress(const display *screen)
{
    if (screen->on_terminal)
        fputs("\r\033[K", stderr);
}

static void show_progress(void *context, const board *shared)
{
    display *screen = context;
    for (; screen->announced < shared->group_count; screen->announced++) {
        clear_progress(screen);
        cli_message("found: %s", shared->groups[screen->announced].title);
    }
    uint64_t elapsed = clock_now_ms() - shared->started_ms;
    if (elapsed - screen->shown_ms < (screen->on_terminal ? 250 : 30000))
        return;
    screen->shown_ms = elapsed;
    bool shrinking = false;
    for (size_t i = 0; i < screen->announced; i++)
        shrinking |= !shared->groups[i].finished;
    clear_progress(screen);
    fprintf(stderr, "%" PRIu64 " s: %" PRIu64 " runs, %" PRIu64 " accepted, %zu findings%s%s",
            elapsed / 1000, board_runs(shared), (uint64_t)shared->outcomes[OUTCOME_ACCEPTED],
            screen->announced, shrinking ? ", shrinking" : "", screen->on_terminal ? "" : "\n");
}

static void print_results(const blackbox_options *options, const board *shared, pfz_buf *out)
{
    static const char *const words[OUTCOME_INTERRUPTED] = {
        [OUTCOME_ACCEPTED] = "accepted",    [OUTCOME_REJECTED] = "rejected",
        [OUTCOME_CRASH] = "crashed",        [OUTCOME_HANG] = "hung",
        [OUTCOME_MEMORY] = "out of memory",
    };
    pfz_buf_printf(out, "%" PRIu64 " runs with seed %" PRIu64, board_runs(shared), options->seed);
    for (size_t kind = 0; kind < PFZ_COUNT(words); kind++) {
        pfz_buf_printf(out, "%s %" PRIu64 " %s", kind ? "," : ":", (uint64_t)shared->outcomes[kind],
                       words[kind]);
    }
    pfz_buf_putc(out, '\n');
    for (size_t i = 0; i < shared->group_count; i++) {
        const finding_group *group = &shared->groups[i];
        pfz_buf_printf(out, "\n%s\n  seen %" PRIu64 " time%s%s; %" PRIu64 " bytes in %s/",
                       group->title, (uint64_t)group->count, group->count == 1 ? "" : "s",
                       group->repeats ? "" : ", but not when tried again", (uint64_t)group->size,
                       options->out);
        group_folder(group, out);
        pfz_buf_puts(out, "/input.data\n");
    }
}

static void tell_of_unlisted(const board *shared)
{
    if (shared->unconfirmed) {
        cli_message("runs that stalled or were killed, but not when tried again: %" PRIu64,
                    (uint64_t)shared->unconfirmed);
    }
    if (shared->ungrouped) {
        cli_message("warning: only %d groups are kept; failures that fit none of them: %" PRIu64,
                    MAX_GROUPS, (uint64_t)shared->ungrouped);
    }
}

static int fuzz(const blackbox_options *options, bool json)
{
    signals_catch_stop();
    board *shared = board_new();
    display screen = {.on_terminal = isatty(STDERR_FILENO)};
    run_account account = blackbox_run(options, shared, show_progress, &screen);
    clear_progress(&screen);
    tell_of_unlisted(shared);
    pfz_buf out = {0};
    if (board_runs(shared))
        (json ? board_print : print_results)(options, shared, &out);
    if (!json && verdict_of(&account) == VERDICT_PASS)
        pfz_buf_puts(&out, "Nothing found.\n");
    if (!cli_flush(&out))
        account_note_gap(&account, "the results could not be printed");
    pfz_buf_free(&out);
    board_free(shared);
    return cli_conclude(&account);
}

static int run(const cli_command *command, int argc, char **argv)
{
    blackbox_options settings = {
        .argv = argv,
        .out = "perfuzz-out/data",
        .seed = ((uint64_t)time(NULL) ^ (uint64_t)getpid() << 12) & UINT32_MAX,
        .jobs = 1,
        .shrink_seconds = 10,
    };
    uint64_t timeout = 3;
    uint64_t memory = 2048;
    bool timed = false;
    bool json = false;
    const cli_option options[] = {
        {"time", "SECONDS", "stop after this long (default 60; 0 runs until Ctrl-C)",
         .number = &settings.seconds, .given = &timed},
        {"runs", "N", "stop after this many inputs", .number = &settings.runs, .min = 1,
         .max = INT64_MAX},
        {"seed", "N", "the random seed", .number = &settings.seed},
        {"seeds", "PATH", "a recording, or a folder of them, to start from",
         .text = &settings.seeds},
        {"jobs", "N", "run this many commands at once", .number = &settings.jobs, .min = 1,
         .max = 1024},
        {"out", "DIR", "for summary.json and findings/ (default perfuzz-out/data)",
         .text = &settings.out},
        {"timeout", "SECONDS", "a longer run is a hang (default 3)", .number = &timeout, .min = 1,
         .max = 86400},
        {"memory", "MIB", "more resident memory is a finding (default 2048)", .number = &memory,
         .min = 1, .max = 1 << 24},
        {"max-length", "BYTES", "the longest input (default 16384, or more for the seeds)",
         .number = &settings.max_length, .min = 512, .max = 2 * SEED_FILE_LIMIT},
        {"shrink-time", "SECONDS", "the most to spend on shrinking a finding (default 10)",
         .number = &settings.shrink_seconds, .max = 86400},
        {"json", .help = "print the summary as JSON", .flag = &json},
    };
    if (cli_parse(command, options, PFZ_COUNT(options), argc, argv) == 0)
        cli_usage_error(command, "give the command to fuzz after --, with @@ for its input file");
    if (!*settings.out)
        cli_usage_error(command, "--out needs a folder");
    if (!timed && !settings.runs)
        settings.seconds = 60;
    settings.timeout_ms = timeout * 1000;
    settings.memory_bytes = memory << 20;
    return fuzz(&settings, json);
}

const cli_command cmd_data_fuzz = {
    .name = "data fuzz",
    .operands = "-- COMMAND [ARGUMENT...]",
    .summary = "Fuzz any program that reads perf.data; @@ stands for the file",
    .example = "perfuzz data fuzz --time 600 -- perf report --stdio -i @@",
    .run = run,
};
