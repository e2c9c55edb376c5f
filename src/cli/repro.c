#include "base/escape.h"
#include "campaign/replay.h"
#include "cli/machine_args.h"
#include "os/errno_name.h"
#include "os/signals.h"
#include "perfuzz/record.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    REPORT_LINES_SHOWN = 80
};

/* What the runs of one case came to. */
typedef struct case_result {
    uint64_t runs, hits, stuck;
    uint64_t opened; /* opens that succeeded */
    /* Of the case's last program, which in a finding is the one that was running: */
    uint64_t last_opened, last_hindered;
    char title[REPORT_TITLE_SIZE];
} case_result;

typedef struct session {
    replayer r;
    machine_args where;
    bool verbose;
    pfz_buf out;
} session;

static void print_result(const op *step, const op_result *result, pfz_buf *out)
{
    op_print(step, out);
    pfz_buf_printf(out, " # %s",
                   result->status == 0                ? "ok"
                   : result->status == STATUS_NOT_RUN ? "not run"
                   : result->status == STATUS_MISSING ? "missing on this kernel"
                                                      : errno_name(result->status).text);
    if (step->kind == OP_READ && result->status == 0)
        pfz_buf_printf(out, " %" PRIu64 " bytes", result->value);
    for (uint32_t type = 0; step->kind == OP_CONSUME && type < 64; type++) {
        if ((result->value >> type & 1) && pfz_record_type_name(type))
            pfz_buf_printf(out, " %s", pfz_record_type_name(type));
    }
    pfz_buf_putc(out, '\n');
}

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

static void count_answer(session *s, const prog *program, const queue_answer *answer, bool is_last,
                         case_result *total)
{
    total->stuck += answer->stuck != 0;
    for (size_t i = 0; i < program->count; i++) {
        int32_t status = answer->results[i].status;
        if (program->ops[i].kind == OP_OPEN) {
            total->opened += status == 0;
            total->last_opened += is_last && status == 0;
            total->last_hindered += is_last && is_hindered(status);
        }
        if (s->verbose)
            print_result(&program->ops[i], &answer->results[i], &s->out);
    }
}

static void print_report(session *s)
{
    pfz_span text = machine_console(s->r.m);
    pfz_lines lines = {pfz_span_skip(text, machine_report_offset(s->r.m))};
    for (pfz_span line; lines.number < REPORT_LINES_SHOWN && pfz_lines_next(&lines, &line);) {
        pfz_buf_puts(&s->out, "  ");
        pfz_buf_printable(&s->out, line.data, line.size);
        pfz_buf_putc(&s->out, '\n');
    }
}

static pfz_status run_once(session *s, const replay_case *item, bool settle, case_result *total,
                           pfz_error *error)
{
    outcome result = {OUTCOME_DONE};
    for (size_t i = 0; i < item->count && result.kind == OUTCOME_DONE; i++) {
        if (replayer_run(&s->r, item->programs[i], TRACE_NOTHING, &result, error) != PFZ_OK)
            return PFZ_ERR_IO;
        if (result.kind == OUTCOME_DONE)
            count_answer(s, item->programs[i], result.answer, i + 1 == item->count, total);
    }
    if (result.kind == OUTCOME_DONE && settle)
        result = replayer_settle(&s->r);
    if (result.kind == OUTCOME_LOST)
        cli_message("%s: %s", item->path, result.title);
    total->runs += result.kind != OUTCOME_LOST && item->count;
    if (result.kind == OUTCOME_CRASH && total->hits++ == 0) {
        memcpy(total->title, result.title, sizeof total->title);
        print_report(s);
    }
    return PFZ_OK;
}

/* An open that is refused for what it asks is a test, and is how many a bug is fixed. */
static int conclude(const replay_case *item, const case_result *total, pfz_buf *out)
{
    bool untested = total->runs == 0 || (total->last_opened == 0 && total->last_hindered);
    pfz_buf_printable(out, item->path, strlen(item->path));
    if (total->hits) {
        pfz_buf_printf(out, ": %s (%" PRIu64 " of %" PRIu64 ")\n", total->title, total->hits,
                       total->runs);
        return CLI_FINDING;
    }
    if (untested) {
        pfz_buf_printf(out, ": not tested: %s\n",
                       total->runs ? "its events are missing or forbidden here" : "nothing ran");
        return CLI_COULD_NOT_TEST;
    }
    pfz_buf_printf(out, ": no finding (0 of %" PRIu64 ")%s\n", total->runs,
                   total->stuck ? ", but it got stuck and was killed" : "");
    return CLI_OK;
}

/* A finding replays as it was found, but for what the command line says. */
static machine_options conditions_for(const machine_args *where, const finding *found)
{
    machine_options options = where->options;
    if (!found->title)
        return options;
    if (!where->given.user)
        options.uid = (uint32_t)found->uid;
    if (!where->given.paranoid)
        options.paranoid = (int32_t)found->paranoid;
    if (!where->given.append)
        options.append = found->append;
    if (!where->given.cpus && found->cpus)
        options.cpus = found->cpus;
    if (!where->given.memory && found->memory_mb)
        options.memory_mb = found->memory_mb;
    return options;
}

static int replay_all(session *s, const case_list *cases, uint64_t runs)
{
    bool found = false, tested = false, finding_untested = false;
    pfz_error error;
    for (size_t i = 0; i < cases->count; i++) {
        const replay_case *item = &cases->items[i];
        case_result total = {0};
        pfz_status status = PFZ_OK;
        machine_options conditions = conditions_for(&s->where, &item->found);
        replayer_set_conditions(&s->r, &conditions);
        for (uint64_t run = 1; run <= runs && status == PFZ_OK; run++) {
            bool settle = run == runs && (item->found.title || i + 1 == cases->count);
            status = run_once(s, item, settle, &total, &error);
        }
        int code =
            status == PFZ_OK || total.hits ? conclude(item, &total, &s->out) : CLI_COULD_NOT_TEST;
        found |= code == CLI_FINDING;
        tested |= code == CLI_OK && (total.opened || cases->count == 1);
        finding_untested |= code == CLI_COULD_NOT_TEST && item->found.title;
        bool written = cli_flush(&s->out);
        if (status != PFZ_OK)
            cli_message("%s", error.message);
        if (status != PFZ_OK || !written)
            return found ? CLI_FINDING : CLI_COULD_NOT_TEST;
    }
    if (!found && !tested)
        cli_message("nothing was tested: no program opened an event");
    return found ? CLI_FINDING : tested && !finding_untested ? CLI_OK : CLI_COULD_NOT_TEST;
}

static int run(const cli_command *command, int argc, char **argv)
{
    session s = {0};
    uint64_t runs = 1;
    const cli_option options[] = {
        {"runs", "N", "how often to run each (default 1)", .number = &runs, .min = 1,
         .max = INT32_MAX},
        {"verbose", .help = "print each operation with its result", .flag = &s.verbose,
         .letter = 'v'},
    };
    int paths = machine_args_parse(command, options, PFZ_COUNT(options), argc, argv, &s.where);
    if (paths == 0)
        cli_usage_error(command, "name a program, a finding or a folder of them");

    case_list cases = {0};
    pfz_error error;
    pfz_status status = PFZ_OK;
    for (int i = 0; i < paths && status == PFZ_OK; i++)
        status = cases_add(&cases, argv[i], &error);
    int code = CLI_COULD_NOT_TEST;
    signals_catch_stop();
    if (status == PFZ_OK && replayer_open(&s.r, &s.where.options, &error) == PFZ_OK)
        code = replay_all(&s, &cases, runs);
    else
        cli_message("%s", error.message);
    replayer_close(&s.r);
    cases_clear(&cases);
    pfz_buf_free(&s.out);
    return code;
}

const cli_command cmd_repro = {
    .name = "repro",
    .operands = "PATH... (--kernel IMAGE | --this-kernel)",
    .summary = "Replay programs, findings or folders of them",
    .example = "perfuzz repro perfuzz-out/findings/* --kernel bzImage --runs 20",
    .run = run,
};
