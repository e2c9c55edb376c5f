#include "cli/machine_args.h"
#include "common/os/alloc.h"
#include "common/os/signals.h"
#include "common/prog/corpus.h"
#include "kernel/campaign/prune.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct pruning {
    char *folder;
    name_list names;
    prune_candidate *candidates;
    run_account account;
    ignored_list ignored;
} pruning;

static pfz_status load(pruning *p, pfz_error *error)
{
    pfz_status status = corpus_list(p->folder, &p->names, error);
    p->candidates = xcalloc(p->names.count + 1, sizeof *p->candidates);
    if (status == PFZ_OK && p->names.count == 0)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: holds no *" PROG_SUFFIX " file",
                        p->folder);
    for (size_t i = 0; i < p->names.count && status == PFZ_OK; i++) {
        p->candidates[i].program = corpus_load(p->folder, p->names.names[i], error);
        status = p->candidates[i].program ? PFZ_OK : PFZ_ERR_INVALID;
    }
    return status;
}

static void judge(pruning *p, const char *name, const machine_options *options, const outcome *run)
{
    symptom all[MOST_VIOLATIONS];
    p->account.tested += outcome_has_tested(run);
    if (run->kind == OUTCOME_LOST || (run->kind == OUTCOME_DONE && run->answer->stuck))
        account_note_gap(&p->account, "%s/%s: not tested: %s", p->folder, name,
                         run->kind == OUTCOME_LOST ? run->title : "it got stuck and was killed");
    for (size_t i = 0, count = outcome_symptoms(run, all); i < count; i++) {
        if (ignored_note(&p->ignored, options, &all[i]))
            continue;
        cli_message("%s/%s: %s%s", p->folder, name, all[i].title, known_mark(all[i].known).text);
        p->account.found++;
    }
}

static pfz_status measure(pruning *p, const machine_options *options, pfz_error *error)
{
    replayer r;
    pfz_status status = replayer_open(&r, options, error);
    for (size_t i = 0; i < p->names.count && status == PFZ_OK; i++) {
        outcome last = {0};
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "%zu of %zu\r", i + 1, p->names.count);
        status = prune_measure(&r, &p->candidates[i], &last, error);
        judge(p, p->names.names[i], options, &last);
        if (status == PFZ_OK && i + 1 == p->names.count) {
            last = replayer_settle(&r, MACHINE_SETTLE_MS);
            p->candidates[i].keep |= last.kind != OUTCOME_NONE;
            judge(p, p->names.names[i], options, &last);
        }
    }
    account_for_boots(&r, true, &p->ignored, &p->account);
    if (status == PFZ_OK && !p->account.tested)
        status = pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                          "nothing was pruned: no program opened an event");
    else if (status == PFZ_OK && !machine_target(r.m)->has_kcov)
        cli_message("this kernel has no KCOV, so programs are judged by their results alone");
    replayer_close(&r);
    return status;
}

static pfz_status set_aside(pruning *p, pfz_buf *out, pfz_error *error)
{
    size_t moved = 0;
    prune_choose(p->candidates, p->names.count);
    prune_keep_linked(p->folder, &p->names, p->candidates);
    for (size_t i = 0; i < p->names.count; i++) {
        moved += !p->candidates[i].keep;
        if (!p->candidates[i].keep &&
            prune_set_aside(p->folder, p->names.names[i], error) != PFZ_OK)
            return PFZ_ERR_IO;
    }
    pfz_buf_printf(out, "%zu kept, %zu moved to " CORPUS_PRUNED "/\n", p->names.count - moved,
                   moved);
    return PFZ_OK;
}

static int run(const cli_command *command, int argc, char **argv)
{
    machine_args where;
    if (machine_args_parse(command, KERNEL_REQUIRED, NULL, 0, argc, argv, &where) != 1)
        cli_usage_error(command, "name one corpus");
    pruning p = {corpus_locate(argv[0])};
    pfz_buf out = {0};
    pfz_error error;
    signals_catch_stop();
    bool done = load(&p, &error) == PFZ_OK && measure(&p, &where.options, &error) == PFZ_OK &&
                set_aside(&p, &out, &error) == PFZ_OK;
    if (!done)
        account_note_gap(&p.account, "%s", error.message);
    ignored_print(&p.ignored, "", &out);
    if (!cli_flush(&out))
        account_note_gap(&p.account, "the result was not printed");
    for (size_t i = 0; i < p.names.count; i++) {
        prog_free(p.candidates[i].program);
        free(p.candidates[i].features.items);
    }
    free(p.candidates);
    name_list_free(&p.names);
    free(p.folder);
    pfz_buf_free(&out);
    free(p.ignored.items);
    return cli_conclude(&p.account);
}

const cli_command cmd_corpus_prune = {
    .name = "corpus prune",
    .operands = "CORPUS (--kernel IMAGE | --this-kernel)",
    .summary = "Set aside the programs that show nothing that the others do not",
    .example = "perfuzz corpus prune perfuzz-out/corpus --kernel bzImage",
    .run = run,
};
