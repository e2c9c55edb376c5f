#include "cli/data_input.h"
#include "common/prog/corpus.h"
#include "kernel/campaign/import.h"
#include "kernel/syzkaller/syzkaller.h"
#include "lib/base/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct importer {
    char *destination;
    size_t events, programs, added, known;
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

/* syzbot's have any name. A pipe is left unread for the reader of recordings. */
static bool is_of_syzkaller(const char *path)
{
    char start[8] = "";
    struct stat about;
    const char *suffix = strrchr(path, '.');
    if (suffix && pfz_span_is(pfz_span_of(suffix), ".syz"))
        return true;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;
    bool is_text = file && fread(start, sizeof start, 1, file) == 1 &&
                   !memchr(start, 0, sizeof start) && memcmp(start, "PERF", 4) != 0 &&
                   memcmp(start + 4, "FREP", 4) != 0;
    pfz_buf text = {0};
    if (file)
        fclose(file);
    is_text =
        is_text && file_read(path, PROG_MAX_FILE, &text, NULL) == PFZ_OK &&
        (pfz_span_has(pfz_span_of_buf(&text), "(&") || pfz_span_has(pfz_span_of_buf(&text), "(0x"));
    pfz_buf_free(&text);
    return is_text;
}

static bool import_syzkaller(importer *to, const char *path, pfz_buf *out)
{
    pfz_buf text = {0}, notes = {0};
    pfz_error error;
    corpus_name name;
    bool is_new, is_read = file_read(path, PROG_MAX_FILE, &text, &error) == PFZ_OK;
    prog *program = is_read ? syzkaller_import(pfz_span_of_buf(&text), &notes, &error) : NULL;
    bool is_saved =
        program && corpus_save(to->destination, program, &name, &is_new, &error) == PFZ_OK;
    if (is_saved) {
        pfz_buf_printf(&notes, "is %s/%s\n", to->destination, name.text);
        ++*(is_new ? &to->added : &to->known);
        to->programs++;
    }
    pfz_lines lines = {pfz_span_of_buf(&notes)};
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_putc(out, '\n')) {
        pfz_buf_printable(out, path, strlen(path));
        pfz_buf_puts(out, ": ");
        pfz_buf_printable(out, line.data, line.size);
    }
    bool is_printed = cli_flush(out);
    if (!is_saved)
        cli_message("%s%s%s", is_read && !program ? path : "", is_read && !program ? ": " : "",
                    error.message);
    prog_free(program);
    pfz_buf_free(&text);
    pfz_buf_free(&notes);
    return is_saved && is_printed;
}

static bool import_recording(importer *to, const char *path)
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
        cli_usage_error(
            command, "name the corpus to add to, and then perf.data files or syzkaller's programs");
    importer to = {corpus_locate(argv[0])};
    pfz_error error;
    pfz_buf out = {0};
    bool has_folder = folder_create(to.destination, &error) == PFZ_OK, all_good = has_folder;
    if (!has_folder)
        cli_message("%s", error.message);
    for (int i = 1; i < operands && has_folder; i++)
        all_good &= is_of_syzkaller(argv[i]) ? import_syzkaller(&to, argv[i], &out)
                                             : import_recording(&to, argv[i]);
    if (to.programs)
        pfz_buf_printf(&out, "%zu program%s%s", to.programs, to.programs == 1 ? "" : "s",
                       to.events ? " and " : "");
    if (to.events || !to.programs)
        pfz_buf_printf(&out, "%zu event%s", to.events, to.events == 1 ? "" : "s");
    pfz_buf_printf(&out, ": %zu added, %zu there already\n", to.added, to.known);
    all_good &= cli_flush(&out);
    pfz_buf_free(&out);
    free(to.destination);
    return all_good && to.events + to.programs ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_corpus_import = {
    .name = "corpus import",
    .operands = "CORPUS FILE...",
    .summary = "Add syzkaller's programs, or the events of perf.data files, to a corpus",
    .example = "perfuzz corpus import perfuzz-out/corpus perf.data",
    .run = run,
};
