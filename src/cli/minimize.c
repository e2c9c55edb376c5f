#include "cli/machine_args.h"
#include "common/os/alloc.h"
#include "common/os/signals.h"
#include "kernel/campaign/campaign.h"
#include "kernel/triage/triage.h"
#include "kernel/triage/trial.h"
#include "lib/base/error.h"
#include "lib/base/escape.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PROGRAM_RUNS = 100
};

typedef struct session {
    machine_args where;
    replayer r;
    const char *out, *vmlinux;
    launcher *healthy;
    bool again;
    run_account account;
    ignored_list ignored;
    name_list locked;
} session;

/* A run would write the same files, so the campaign stays locked to the end. */
static pfz_status lock_campaign(session *s, const char *path, pfz_error *error)
{
    char *real = folder_create(path, error) == PFZ_OK ? realpath(path, NULL) : NULL;
    bool is_locked = false;
    for (size_t i = 0; real && i < s->locked.count; i++)
        is_locked |= strcmp(s->locked.names[i], real) == 0;
    is_locked = is_locked || folder_lock(path, "a campaign is running here", error) >= 0;
    if (real)
        *XPUSH(s->locked.names, s->locked.count) = real;
    return is_locked ? PFZ_OK : PFZ_ERR_IO;
}

static void show_step(void *title, const char *what)
{
    cli_message("%s: %s", (const char *)title, what);
}

static void print_result(const char *path, const finding *found)
{
    pfz_buf out = {0};
    pfz_buf_printable(&out, path, strlen(path));
    pfz_buf_puts(&out, ": ");
    if (found->title)
        pfz_buf_printf(&out, "%s%s: ", found->title, known_mark(finding_bug(found)).text);
    if (found->title)
        repro_facts_print(&found->repro, &out);
    else
        pfz_buf_puts(&out, "no finding");
    pfz_buf_putc(&out, '\n');
    cli_flush(&out);
    pfz_buf_free(&out);
}

static pfz_status minimize_finding(session *s, replay_case *item, pfz_error *error)
{
    triage_options options = {case_conditions(item, s->where.options, s->where.given), s->vmlinux,
                              s->healthy, show_step, item->found.title};
    pfz_status status = PFZ_OK;
    if (item->found.repro.state != REPRO_MINIMIZED || (s->again && !item->found.at_boot)) {
        repro_facts before = item->found.repro;
        status = triage_run(&s->r, &options, item, error);
        item->found.failed_attempts += item->found.repro.state == REPRO_FAILED;
        /* Another kernel's not having the bug is no reason to forget a reproducer. */
        if (status == PFZ_OK && (item->found.repro.hits || !before.hits))
            status = finding_save(item->path, &item->found, error);
    }
    if (status == PFZ_OK)
        print_result(item->path, &item->found);
    symptom what = {item->title, finding_bug(&item->found)};
    s->account.found += status == PFZ_OK && item->found.repro.state == REPRO_MINIMIZED &&
                        !ignored_note(&s->ignored, &s->where.options, &what);
    return status;
}

/* Runs the program until something is found, and saves that as a finding of --out. */
static pfz_status turn_into_finding(session *s, const replay_case *item, case_list *made,
                                    pfz_error *error)
{
    trial t;
    findings list = {0};
    trial_result result = TRIAL_MISS;
    replayer_set_conditions(&s->r, &s->where.options);
    trial_start(&t, &s->r, NULL);
    t.ignored = &s->ignored;
    for (unsigned left = PROGRAM_RUNS; left && result == TRIAL_MISS && !t.cut_short; left--) {
        t.repeats = left == 1;
        result = trial_run(&t, &item->programs, left == 1 ? MACHINE_SETTLE_MS : 0);
    }
    pfz_status status = t.status;
    if (status != PFZ_OK)
        *error = t.error;
    else if (result != TRIAL_HIT && t.judged < PROGRAM_RUNS)
        status =
            pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, "%s: not tested: %s", item->path,
                     trial_hindrance(&t) ? trial_hindrance(&t) : "a run ended another way");
    s->account.found += result == TRIAL_HIT;
    if (result == TRIAL_HIT && (status = lock_campaign(s, s->out, error)) == PFZ_OK &&
        (status = findings_open(&list, s->out, "findings", error)) == PFZ_OK) {
        sighting seen = {s->r.m,
                         s->r.from,
                         {t.title, t.known, title_is_of_check(t.title) ? &t.wrong : NULL},
                         machine_history(s->r.m, 0),
                         s->vmlinux};
        const finding *saved = findings_add(&list, &seen, error);
        char *folder = saved ? xprintf("%s/%s", list.folder, saved->name) : NULL;
        status = saved ? cases_add(made, folder, error) : PFZ_ERR_IO;
        free(folder);
    }
    findings_close(&list);
    trial_clear(&t);
    return status;
}

static pfz_status minimize_case(session *s, replay_case *item, pfz_error *error)
{
    if (item->found.title)
        return minimize_finding(s, item, error);
    case_list made = {0};
    pfz_status status = turn_into_finding(s, item, &made, error);
    if (status == PFZ_OK && made.count)
        status = minimize_finding(s, made.items, error);
    else if (status == PFZ_OK)
        print_result(item->path, &item->found);
    replayer_set_conditions(&s->r, &s->where.options);
    cases_clear(&made);
    return status;
}

/* A campaign stands for its findings. */
static pfz_status add_path(session *s, case_list *cases, const char *path, pfz_error *error)
{
    char *inner = xprintf("%s/findings", path), *outer = xprintf("%s/../..", path);
    name_list names = {0};
    pfz_status status = folder_has(outer, "counters.txt") ? lock_campaign(s, outer, error) : PFZ_OK;
    free(outer);
    if (status == PFZ_OK && !folder_exists(inner))
        status = cases_add(cases, path, error);
    else if (status == PFZ_OK && (status = lock_campaign(s, path, error)) == PFZ_OK &&
             (status = folder_list(inner, &names, error)) == PFZ_OK && names.count)
        status = cases_add(cases, inner, error);
    name_list_free(&names);
    free(inner);
    return status;
}

static int run(const cli_command *command, int argc, char **argv)
{
    session s = {.out = "perfuzz-out"};
    const char *healthy = NULL;
    const cli_option options[] = {
        {"out", "DIR", "where a program's finding goes (default perfuzz-out)", .text = &s.out},
        {"again", .help = "also take findings that are minimized already", .flag = &s.again},
        {"vmlinux", "FILE", "give traces source lines from this", .text = &s.vmlinux},
        HEALTHY_KERNEL_OPTION(&healthy),
    };
    int paths = machine_args_parse(command, KERNEL_REQUIRED, options, PFZ_COUNT(options), argc,
                                   argv, &s.where);
    if (paths == 0)
        cli_usage_error(command, "name a campaign, a finding or a program");

    case_list cases = {0};
    pfz_error error;
    pfz_status status = PFZ_OK;
    for (int i = 0; i < paths && status == PFZ_OK; i++)
        status = add_path(&s, &cases, argv[i], &error);
    if (status == PFZ_OK && cases.count == 0)
        status =
            pfz_fail(&error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                     "%s: there is no finding to minimize; an ignored one must be named", argv[0]);
    signals_catch_stop();
    if (status == PFZ_OK)
        status = healthy_kernel_open(healthy, s.where.options, &s.healthy, &error);
    if (status == PFZ_OK)
        status = replayer_open(&s.r, &s.where.options, &error);
    for (size_t i = 0; i < cases.count && status == PFZ_OK; i++) {
        status = minimize_case(&s, &cases.items[i], &error);
        s.account.tested += status == PFZ_OK;
        /* The next may fare better. */
        if (status == PFZ_ERR_UNSUPPORTED) {
            if (s.account.gap[0])
                cli_message("%s", error.message);
            account_note_gap(&s.account, "%s", error.message);
            status = PFZ_OK;
        }
    }
    if (status != PFZ_OK)
        account_note_gap(&s.account, "%s", error.message);
    account_for_boots(&s.r, false, &s.ignored, &s.account);
    pfz_buf out = {0};
    ignored_print(&s.ignored, "", &out);
    cli_flush(&out);
    pfz_buf_free(&out);
    free(s.ignored.items);
    name_list_free(&s.locked);
    replayer_close(&s.r);
    launcher_close(s.healthy);
    cases_clear(&cases);
    return cli_conclude(&s.account);
}

const cli_command cmd_minimize = {
    .name = "minimize",
    .operands = "PATH... (--kernel IMAGE | --this-kernel)",
    .summary = "Shrink findings or programs, and give each a C reproducer and a report",
    .example = "perfuzz minimize perfuzz-out --kernel bzImage --vmlinux vmlinux",
    .run = run,
};
