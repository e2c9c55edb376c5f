#include "cli/cli.h"
#include "common/prog/corpus.h"

#include <stdlib.h>

typedef struct merger {
    char *destination;
    size_t added, known;
    bool failed, cannot_write;
} merger;

/* `program` is NULL when it could not be read, which costs that one program. */
static void merge_program(merger *m, prog *program, pfz_error *error)
{
    bool is_new = false;
    m->cannot_write =
        program && corpus_save(m->destination, program, NULL, &is_new, error) != PFZ_OK;
    if (!program || m->cannot_write) {
        cli_message("%s", error->message);
        m->failed = true;
    } else {
        ++*(is_new ? &m->added : &m->known);
    }
    prog_free(program);
}

static void merge_source(merger *m, const char *source)
{
    pfz_error error;
    if (!folder_exists(source)) {
        merge_program(m, prog_load(source, &error), &error);
        return;
    }
    char *folder = corpus_locate(source);
    name_list names;
    if (corpus_list(folder, &names, &error) != PFZ_OK)
        merge_program(m, NULL, &error);
    else if (names.count == 0)
        cli_message("%s: holds no *" PROG_SUFFIX " file", folder);
    for (size_t i = 0; i < names.count && !m->cannot_write; i++)
        merge_program(m, corpus_load(folder, names.names[i], &error), &error);
    name_list_free(&names);
    free(folder);
}

static int run(const cli_command *command, int argc, char **argv)
{
    int operands = cli_parse(command, NULL, 0, argc, argv);
    if (operands < 2)
        cli_usage_error(command, "name the corpus to add to, and then what to add");
    merger m = {corpus_locate(argv[0])};
    pfz_error error;
    m.failed = m.cannot_write = folder_create(m.destination, &error) != PFZ_OK;
    if (m.failed)
        cli_message("%s", error.message);
    for (int i = 1; i < operands && !m.cannot_write; i++)
        merge_source(&m, argv[i]);
    pfz_buf out = {0};
    pfz_buf_printf(&out, "%zu added, %zu there already\n", m.added, m.known);
    bool done = cli_flush(&out) && !m.failed && m.added + m.known;
    pfz_buf_free(&out);
    free(m.destination);
    return done ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_corpus_merge = {
    .name = "corpus merge",
    .operands = "CORPUS SOURCE...",
    .summary = "Add programs, corpora or campaigns' corpora to a corpus",
    .example = "perfuzz corpus merge shared-corpus perfuzz-out other/corpus mine.prog",
    .run = run,
};
