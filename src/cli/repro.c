#include "cli/machine_args.h"
#include "cli/repro_output.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "common/target/rules.h"
#include "kernel/triage/capture.h"
#include "lib/base/escape.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_FINDING_RUNS = 3
};

typedef struct session {
    replayer r;
    machine_args where;
    uint64_t runs; /* 0 leaves it to each case */
    repro_format format;
    bool verbose;
    pfz_buf out;
    run_account account;

    /* Of the current case. */
    struct {
        uint64_t opens, opened, stuck;
    } seen;
    ignored_list ignored;
    pfz_buf missing; /* what the first open lacked that lacked something */
} session;

/* Says what another machine, such as one of another architecture, may have had for this open. */
static void describe_missing(const op *open, int32_t status, const target *kernel, pfz_buf *out)
{
    const char *name, *what = open_lacks(open, status, kernel, &name);
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    if (status == EINVAL && target_check(kernel, &(open_call){.attr = open->attr}, true, broken) &&
        broken[0]->stage == PFZ_STAGE_PMU && strncmp(broken[0]->name, "x86-", 4) == 0) {
        what = "that kind of breakpoint, as ";
        name = broken[0]->explanation;
    }
    if (what && name) {
        pfz_buf_puts(out, what);
        pfz_buf_printable(out, name, strlen(name));
    }
}

static void count_answer(void *context, const outcome *answered, bool is_last)
{
    session *s = context;
    const prog *program = answered->job->program;
    s->seen.stuck += is_last && answered->answer->stuck;
    for (size_t i = 0; i < program->count; i++) {
        int32_t status = answered->answer->results[i].status;
        if (program->ops[i].kind != OP_OPEN)
            continue;
        if (s->missing.size == 0)
            describe_missing(&program->ops[i], status, machine_target(s->r.m), &s->missing);
        s->seen.opens++;
        s->seen.opened += status == 0;
    }
    if (s->verbose)
        repro_print_answer(answered, &s->out);
}

/* Twice what makes a miss unlikely, since one wrong answer spoils a whole bisection. */
static uint64_t runs_for(const session *s, const finding *found)
{
    if (s->runs || !found->title)
        return PFZ_MAX(s->runs, 1);
    return PFZ_MAX(found->repro.hits ? 2 * runs_to_be_sure(found->repro.hits, found->repro.runs)
                                     : 0,
                   LEAST_FINDING_RUNS);
}

static void explain_miss(uint64_t wanted_runs, case_result *result)
{
    const trial *t = result->t;
    bool is_whole = wanted_runs && result->runs == wanted_runs;
    result->is_skipped = is_whole && !t->loss[0] && !t->cut_short && t->lacks_events;
    result->untested = !wanted_runs                             ? "nothing ran"
                       : is_whole || t->loss[0] || t->cut_short ? trial_hindrance(t)
                                                                : "a run ended another way";
}

static case_result replay_one(session *s, const replay_case *item, bool is_last, trial *t)
{
    case_result result = {.path = item->path, .t = t, .ignored = &s->ignored};
    machine_options conditions = case_conditions(item, s->where.options, s->where.given);
    replayer_set_conditions(&s->r, &conditions);
    trial_start(t, &s->r, item);
    t->on_answer = count_answer;
    t->context = s;
    t->ignored = &s->ignored;
    pfz_buf_truncate(&s->missing, 0);
    memset(&s->seen, 0, sizeof s->seen);
    free(s->ignored.items);
    s->ignored = (ignored_list){0};
    uint64_t runs = item->programs.count || t->at_boot ? runs_for(s, &item->found) : 0;
    for (uint64_t left = runs; left && t->status == PFZ_OK; left--) {
        bool settles = item->found.title || (is_last && left == 1);
        trial_result one = trial_run(t, &item->programs, settles ? MACHINE_SETTLE_MS : 0);
        result.runs += one != TRIAL_VOID;
        result.hits += one == TRIAL_HIT;
    }
    result.stuck = s->seen.stuck;
    result.missing = s->missing.size ? s->missing.data : NULL;
    if (!result.hits)
        explain_miss(runs, &result);
    return result;
}

static void account_for_case(session *s, const case_list *cases, const case_result *result)
{
    bool is_finding = cases->items[result->number - 1].found.title != NULL;
    s->account.found += result->hits != 0;
    s->account.tested += !result->untested && (s->seen.opened || is_finding || s->ignored.count ||
                                               (cases->count == 1 && s->seen.opens));
    if (result->t->status != PFZ_OK)
        account_note_gap(&s->account, "%s", result->t->error.message);
    /* A corpus is for many machines, but a finding was asked for by name. */
    else if (result->untested && (is_finding || !result->is_skipped))
        account_note_gap(&s->account, "%s: not tested: %s", result->path, result->untested);
}

static void replay_all(session *s, const case_list *cases)
{
    bool has_programs = false, can_go_on = true;
    repro_print_start(s->format, cases->count, &s->out);
    for (size_t i = 0; i < cases->count && can_go_on; i++) {
        trial t;
        case_result result = replay_one(s, &cases->items[i], i + 1 == cases->count, &t);
        result.number = i + 1;
        has_programs |= !cases->items[i].found.title;
        account_for_case(s, cases, &result);
        if (t.status == PFZ_OK || result.hits)
            repro_print_case(s->format, &result, &s->out);
        can_go_on = t.status == PFZ_OK;
        if (!cli_flush(&s->out)) {
            account_note_gap(&s->account, "the results were not printed");
            can_go_on = false;
        }
        trial_clear(&t);
    }
    ignored_list at_boot = {0};
    account_for_boots(&s->r, has_programs, &at_boot, &s->account);
    for (size_t i = 0; i < at_boot.count; i++)
        cli_message("ignored while booting: %s", at_boot.items[i].title);
    free(at_boot.items);
}

static void replay_and_capture(session *s, const case_list *cases, const char *ring_folder)
{
    pfz_error error;
    size_t count = 0;
    capture *files = ring_folder ? capture_open(ring_folder, &error) : NULL;
    s->where.options.on_record = files ? capture_record : NULL;
    s->where.options.record_context = files;
    if ((files || !ring_folder) && replayer_open(&s->r, &s->where.options, &error) == PFZ_OK)
        replay_all(s, cases);
    else
        account_note_gap(&s->account, "%s", error.message);
    replayer_close(&s->r);
    if (capture_close(files, &count, &error) != PFZ_OK)
        account_note_gap(&s->account, "%s", error.message);
    else if (ring_folder)
        cli_message("saved %zu recordings in %s", count, ring_folder);
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const formats[] = {"text", "ktap", "json", NULL};
    session s = {0};
    unsigned format = FORMAT_TEXT;
    bool format_given = false, json = false;
    const char *ring_folder = NULL;
    const cli_option options[] = {
        {"runs", "N", "how often to run each (default 1; for a finding, as its hit rate needs)",
         .number = &s.runs, .min = 1, .max = INT32_MAX},
        {"format", .help = "default ktap for a folder of programs, else text", .choice = &format,
         .choices = formats, .given = &format_given},
        {"json", .help = "the same as --format json", .flag = &json},
        {"verbose", .help = "print each operation with its result", .flag = &s.verbose,
         .letter = 'v'},
        {"save-rings", "DIR", "save what the rings held, as perf.data files", .text = &ring_folder},
    };
    int paths = machine_args_parse(command, KERNEL_REQUIRED, options, PFZ_COUNT(options), argc,
                                   argv, &s.where);
    if (paths == 0)
        cli_usage_error(command, "name a program, a finding or a folder of them");
    if (s.verbose && (json || format != FORMAT_TEXT))
        cli_usage_error(command, "--verbose goes with text alone");

    case_list cases = {0};
    pfz_error error;
    pfz_status status = PFZ_OK;
    for (int i = 0; i < paths && status == PFZ_OK; i++)
        status = cases_add(&cases, argv[i], &error);
    bool is_corpus = cases.count && folder_exists(argv[0]) && !cases.items[0].found.title;
    s.format = json                                       ? FORMAT_JSON
               : is_corpus && !format_given && !s.verbose ? FORMAT_KTAP
                                                          : (repro_format)format;
    signals_catch_stop();
    if (status == PFZ_OK)
        replay_and_capture(&s, &cases, ring_folder);
    else
        account_note_gap(&s.account, "%s", error.message);
    cases_clear(&cases);
    pfz_buf_free(&s.out);
    pfz_buf_free(&s.missing);
    free(s.ignored.items);
    return cli_conclude(&s.account);
}

const cli_command cmd_repro = {
    .name = "repro",
    .operands = "PATH... (--kernel IMAGE | --this-kernel)",
    .summary = "Replay programs, findings or folders of them",
    .example = "perfuzz repro perfuzz-out/findings/* --kernel bzImage --runs 20",
    .run = run,
};
