#include "cli/data_input.h"
#include "common/prog/corpus.h"
#include "kernel/campaign/import.h"

#include <stdlib.h>

typedef struct importer {
    char *destination;
    size_t events, added, known;
} importer;

static bool save_programs_of(importer *to, const pfz_event *event, const pfz_features *features)
{
    prog *programs[IMPORT_MOST_PROGRAMS];
    pfz_error error;
    bool saved = true, is_new;
    for (size_t i = 0, count = import_event(event, features, programs); i < count; i++) {
        saved = saved && corpus_save(to->destination, programs[i], NULL, &is_new, &error) == PFZ_OK;
        if (saved)
            ++*(is_new ? &to->added : &to->known);
        prog_free(programs[i]);
    }
    if (!saved)
        cli_message("%s", error.message);
    to->events++;
    return saved;
}

static bool import_file(importer *to, const char *path)
{
    data_input input = {0};
    if (!data_input_open(&input, path))
        return false;
    /* In a pipe, any record may bring an event. */
    while (pfz_reader_get_info(input.reader)->form == PFZ_FORM_PIPE && data_input_next(&input))
        continue;
    bool saved = true;
    for (size_t i = 0; i < pfz_reader_event_count(input.reader) && saved; i++)
        saved = save_programs_of(to, pfz_reader_event(input.reader, i),
                                 pfz_reader_features(input.reader));
    return data_input_close(&input) == CLI_OK && saved;
}

static int run(const cli_command *command, int argc, char **argv)
{
    int operands = cli_parse(command, NULL, 0, argc, argv);
    if (operands < 2)
        cli_usage_error(command, "name the corpus to add to, and then perf.data files");
    importer to = {corpus_locate(argv[0])};
    pfz_error error;
    bool has_folder = folder_create(to.destination, &error) == PFZ_OK, all_good = has_folder;
    if (!has_folder)
        cli_message("%s", error.message);
    for (int i = 1; i < operands && has_folder; i++)
        all_good &= import_file(&to, argv[i]);
    pfz_buf out = {0};
    pfz_buf_printf(&out, "%zu event%s: %zu added, %zu there already\n", to.events,
                   to.events == 1 ? "" : "s", to.added, to.known);
    all_good &= cli_flush(&out);
    pfz_buf_free(&out);
    free(to.destination);
    return all_good && to.events ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_corpus_import = {
    .name = "corpus import",
    .operands = "CORPUS FILE...",
    .summary = "Add the events of perf.data files to a corpus, as programs",
    .example = "perfuzz corpus import perfuzz-out/corpus perf.data",
    .run = run,
};
