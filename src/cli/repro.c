#include "base/escape.h"
#include "cli/machine_args.h"
#include "cli/repro_output.h"
#include "os/file.h"
#include "os/signals.h"
#include "repro/capture.h"
#include "target/rules.h"

#include <errno.h>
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

    /* Of the current case. Its last program is the one that was running, in a finding. */
    uint64_t opens, opened, last_opened, last_hindered, last_missing, stuck;
    pfz_buf missing; /* what the first open lacked that lacked something */
} session;

/* Whether the open lacked a PMU, a tracepoint or permission, as opposed to being judged. */
static bool is_hindered(int32_t status)
{
    static const int32_t causes[] = {STATUS_MISSING, STATUS_NOT_RUN, EACCES, EPERM,
                                     ENOSYS,         ENOENT,         ENODEV, EOPNOTSUPP};
    for (size_t i = 0; i < PFZ_COUNT(causes); i++) {
        if (status == causes[i])
            return true;
    }
    return false;
}

/* What another machine, such as one of another architecture, may have had for this open. */
static void describe_missing(const op *open, int32_t status, const target *kernel, pfz_buf *out)
{
    const char *unit = op_text(open, ARG_PMU), *what = NULL, *name = "";
    bool is_of_core = pfz_type_is_of_core(pfz_attr_get(open->attr, PFZ_ATTR_TYPE));
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    if (status == STATUS_MISSING) {
        bool lacks_pmu = unit && !target_find_pmu(kernel, unit);
        what = lacks_pmu ? "the PMU " : "the tracepoint ";
        name = lacks_pmu ? unit : op_text(open, ARG_TRACEPOINT);
    } else if (status == ENOENT && op_text(open, ARG_SYMBOL)) {
        what = "the symbol ";
        name = op_text(open, ARG_SYMBOL);
    } else if (status == ENOENT && is_of_core && !unit) {
        what = "a hardware PMU with that event";
    } else if (status == EINVAL &&
               target_check(kernel, &(open_call){.attr = open->attr}, true, broken) &&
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
    s->stuck += answered->answer->stuck != 0;
    for (size_t i = 0; i < program->count; i++) {
        int32_t status = answered->answer->results[i].status;
        if (program->ops[i].kind != OP_OPEN)
            continue;
        if (s->missing.size == 0)
            describe_missing(&program->ops[i], status, machine_target(s->r.m), &s->missing);
        s->opens++;
        s->opened += status == 0;
        s->last_missing += is_last && status == STATUS_MISSING;
        s->last_opened += is_last && status == 0;
        s->last_hindered += is_last && is_hindered(status);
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

static case_result replay_one(session *s, const replay_case *item, bool is_last, trial *t)
{
    case_result result = {.path = item->path, .t = t};
    machine_options conditions = case_conditions(item, s->where.options, s->where.given);
    replayer_set_conditions(&s->r, &conditions);
    trial_start(t, &s->r, item->found.title);
    t->on_answer = count_answer;
    t->context = s;
    pfz_buf_truncate(&s->missing, 0);
    s->opens = s->opened = s->last_opened = s->last_hindered = s->last_missing = s->stuck = 0;
    for (uint64_t left = item->programs.count ? runs_for(s, &item->found) : 0;
         left && t->status == PFZ_OK; left--) {
        bool settles = item->found.title || (is_last && left == 1);
        trial_result one = trial_run(t, &item->programs, settles ? MACHINE_SETTLE_MS : 0);
        result.runs += one != TRIAL_VOID;
        result.hits += one == TRIAL_HIT;
    }
    result.stuck = s->stuck;
    result.missing = s->missing.size ? s->missing.data : NULL;
    /* An open that is refused for what it asks is a test, and is how many a bug is fixed. */
    if (!result.runs)
        result.untested = t->other[0] ? "each run ended another way" : "nothing ran";
    else if (!result.hits && !s->last_opened &&
             (check_of_title(t->title) == CHECK_RULES ? s->last_missing : s->last_hindered))
        result.untested = "its events are missing or forbidden here";
    return result;
}

static int replay_all(session *s, const case_list *cases)
{
    bool found = false, tested = false, finding_untested = false, failed = false;
    repro_print_start(s->format, cases->count, &s->out);
    for (size_t i = 0; i < cases->count && !failed; i++) {
        trial t;
        case_result result = replay_one(s, &cases->items[i], i + 1 == cases->count, &t);
        result.number = i + 1;
        found |= result.hits != 0;
        tested |= !result.untested &&
                  (s->opened || cases->items[i].found.title || (cases->count == 1 && s->opens));
        finding_untested |= result.untested && cases->items[i].found.title;
        if (t.status == PFZ_OK || result.hits)
            repro_print_case(s->format, &result, &s->out);
        failed = !cli_flush(&s->out) || t.status != PFZ_OK;
        if (t.status != PFZ_OK)
            cli_message("%s", t.error.message);
        trial_clear(&t);
    }
    if (!found && !tested && !failed)
        cli_message("nothing was tested");
    return found                                    ? CLI_FINDING
           : tested && !finding_untested && !failed ? CLI_OK
                                                    : CLI_COULD_NOT_TEST;
}

static int replay_and_capture(session *s, const case_list *cases, const char *ring_folder)
{
    pfz_error error;
    size_t count = 0;
    int code = CLI_COULD_NOT_TEST;
    capture *files = ring_folder ? capture_open(ring_folder, &error) : NULL;
    s->where.options.on_record = files ? capture_record : NULL;
    s->where.options.record_context = files;
    if ((files || !ring_folder) && replayer_open(&s->r, &s->where.options, &error) == PFZ_OK)
        code = replay_all(s, cases);
    else
        cli_message("%s", error.message);
    replayer_close(&s->r);
    if (capture_close(files, &count, &error) != PFZ_OK) {
        cli_message("%s", error.message);
        return code == CLI_FINDING ? code : CLI_COULD_NOT_TEST;
    }
    if (ring_folder)
        cli_message("saved %zu recordings in %s", count, ring_folder);
    return code;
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
    if (status != PFZ_OK)
        cli_message("%s", error.message);
    int code = status == PFZ_OK ? replay_and_capture(&s, &cases, ring_folder) : CLI_COULD_NOT_TEST;
    cases_clear(&cases);
    pfz_buf_free(&s.out);
    pfz_buf_free(&s.missing);
    return code;
}

const cli_command cmd_repro = {
    .name = "repro",
    .operands = "PATH... (--kernel IMAGE | --this-kernel)",
    .summary = "Replay programs, findings or folders of them",
    .example = "perfuzz repro perfuzz-out/findings/* --kernel bzImage --runs 20",
    .run = run,
};
