#include "base/error.h"
#include "campaign/prune.h"
#include "cli/machine_args.h"
#include "os/alloc.h"
#include "os/signals.h"
#include "prog/corpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct pruning {
    char *folder;
    name_list names;
    prune_candidate *candidates;
    size_t crashes;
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

static bool has_opened(const outcome *run)
{
    for (size_t i = 0; run->kind == OUTCOME_DONE && i < run->job->program->count; i++) {
        if (run->job->program->ops[i].kind == OP_OPEN && run->answer->results[i].status == 0)
            return true;
    }
    return false;
}

static pfz_status measure(pruning *p, const machine_options *options, pfz_error *error)
{
    replayer r;
    bool opened = false;
    pfz_status status = replayer_open(&r, options, error);
    for (size_t i = 0; i < p->names.count && status == PFZ_OK; i++) {
        outcome last = {0};
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "%zu of %zu\r", i + 1, p->names.count);
        status = prune_measure(&r, &p->candidates[i], &last, error);
        opened |= has_opened(&last);
        p->crashes += last.kind == OUTCOME_CRASH;
        if (last.kind == OUTCOME_CRASH)
            cli_message("%s/%s: %s", p->folder, p->names.names[i], last.title);
    }
    if (status == PFZ_OK && !opened)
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
        cli_message("%s", error.message);
    done &= cli_flush(&out);
    for (size_t i = 0; i < p.names.count; i++) {
        prog_free(p.candidates[i].program);
        free(p.candidates[i].features.items);
    }
    free(p.candidates);
    name_list_free(&p.names);
    free(p.folder);
    pfz_buf_free(&out);
    return p.crashes ? CLI_FINDING : done ? CLI_OK : CLI_COULD_NOT_TEST;
}

const cli_command cmd_corpus_prune = {
    .name = "corpus prune",
    .operands = "CORPUS (--kernel IMAGE | --this-kernel)",
    .summary = "Set aside the programs that show nothing that the others do not",
    .example = "perfuzz corpus prune perfuzz-out/corpus --kernel bzImage",
    .run = run,
};
