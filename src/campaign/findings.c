#include "campaign/findings.h"

#include "base/error.h"
#include "base/escape.h"
#include "os/alloc.h"
#include "os/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERSION_LINE "perfuzz-finding 1"

enum {
    MAX_FILE_BYTES = 1 << 16,
    LONGEST_SLUG = 64,
    KEPT_IN_SERIES = 4
};

static char *printable_copy(pfz_span text)
{
    pfz_buf copy = {0};
    pfz_buf_puts(&copy, "");
    pfz_buf_printable(&copy, text.data, text.size);
    return must_have(copy.data);
}

static bool parse_field(finding *found, pfz_span key, pfz_span value)
{
    char **text = pfz_span_is(key, "title")    ? &found->title
                  : pfz_span_is(key, "kernel") ? &found->kernel
                  : pfz_span_is(key, "append") ? &found->append
                                               : NULL;
    uint64_t *number = pfz_span_is(key, "count")     ? &found->count
                       : pfz_span_is(key, "program") ? &found->program
                       : pfz_span_is(key, "uid")     ? &found->uid
                       : pfz_span_is(key, "cpus")    ? &found->cpus
                       : pfz_span_is(key, "memory")  ? &found->memory_mb
                                                     : NULL;
    if (text) {
        free(*text);
        *text = printable_copy(value);
    }
    if (pfz_span_is(key, "paranoid"))
        return pfz_parse_int(value, &found->paranoid);
    return !number || pfz_parse_uint(value, number);
}

static pfz_status parse(finding *found, pfz_span text, const char *path, pfz_error *error)
{
    pfz_lines lines = {text};
    bool versioned = false;
    for (pfz_span line, key; pfz_lines_next(&lines, &line);) {
        pfz_span value = line = pfz_span_trim(line);
        if (!pfz_span_next_word(&value, &key))
            continue;
        if (versioned ? !parse_field(found, key, pfz_span_trim(value))
                      : !pfz_span_is(line, VERSION_LINE)) {
            return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: line %zu: expected %s",
                            path, lines.number,
                            versioned ? "a number"
                                      : "'" VERSION_LINE "'; is it from a newer perfuzz?");
        }
        versioned = true;
    }
    return found->title
               ? PFZ_OK
               : pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: no title line", path);
}

pfz_status finding_load(const char *folder, finding *found, pfz_error *error)
{
    char *path = xprintf("%s/" FINDING_FILE, folder);
    pfz_buf text = {0};
    *found = (finding){.count = 1, .paranoid = 2};
    pfz_status status = file_read(path, MAX_FILE_BYTES, &text, error);
    if (status == PFZ_OK)
        status = parse(found, pfz_span_of_buf(&text), path, error);
    if (status != PFZ_OK)
        finding_clear(found);
    pfz_buf_free(&text);
    free(path);
    return status;
}

void finding_clear(finding *found)
{
    free(found->title);
    free(found->name);
    free(found->kernel);
    free(found->append);
    *found = (finding){0};
}

static pfz_status save_description(const finding *found, const char *folder, pfz_error *error)
{
    pfz_buf text = {0};
    pfz_buf_printf(&text,
                   VERSION_LINE "\ntitle %s\ncount %" PRIu64 "\nprogram %" PRIu64 "\nuid %" PRIu64
                                "\nparanoid %" PRId64 "\n",
                   found->title, found->count, found->program, found->uid, found->paranoid);
    if (found->cpus)
        pfz_buf_printf(&text, "cpus %" PRIu64 "\nmemory %" PRIu64 "\n", found->cpus,
                       found->memory_mb);
    if (found->kernel)
        pfz_buf_printf(&text, "kernel %s\n", found->kernel);
    if (found->append)
        pfz_buf_printf(&text, "append %s\n", found->append);
    pfz_status status = file_replace_in(folder, FINDING_FILE, &text, error);
    pfz_buf_free(&text);
    return status;
}

pfz_status findings_open(findings *list, const char *campaign, pfz_error *error)
{
    name_list names = {0};
    *list = (findings){xprintf("%s/findings", campaign)};
    pfz_status status = folder_create(list->folder, error);
    if (status == PFZ_OK)
        status = folder_list(list->folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        char *folder = xprintf("%s/%s", list->folder, names.names[i]);
        char *description = xprintf("%s/" FINDING_FILE, folder);
        finding found;
        if (access(description, F_OK) == 0 &&
            (status = finding_load(folder, &found, error)) == PFZ_OK) {
            found.name = xstrdup(names.names[i]);
            *XPUSH(list->items, list->count) = found;
        }
        free(description);
        free(folder);
    }
    name_list_free(&names);
    return status;
}

void findings_close(findings *list)
{
    for (size_t i = 0; i < list->count; i++)
        finding_clear(&list->items[i]);
    free(list->items);
    free(list->folder);
    *list = (findings){0};
}

/* Readable, safe in any shell, and unique through the hash. */
static char *folder_name(const char *title)
{
    char slug[LONGEST_SLUG + 1];
    size_t length = 0;
    for (const char *at = title; *at && length < LONGEST_SLUG; at++) {
        if (isalnum((unsigned char)*at) || *at == '_')
            slug[length++] = (char)tolower((unsigned char)*at);
        else if (length && slug[length - 1] != '-')
            slug[length++] = '-';
    }
    length -= length && slug[length - 1] == '-';
    return xprintf("%.*s%s%08" PRIx32, (int)length, slug, length ? "-" : "",
                   (uint32_t)pfz_hash(PFZ_HASH_START, title, strlen(title)));
}

static pfz_status save_programs(const machine *m, const char *folder, pfz_error *error)
{
    char *programs = xprintf("%s/" FINDING_PROGRAMS, folder);
    pfz_status status = folder_create(programs, error);
    const job *work;
    for (size_t age = 0; status == PFZ_OK && (work = machine_history(m, age)); age++) {
        char name[32];
        pfz_buf text = {0};
        snprintf(name, sizeof name, "%012" PRIu64 PROG_SUFFIX, work->sequence);
        prog_print(work->program, &text);
        status = file_replace_in(programs, name, &text, error);
        pfz_buf_free(&text);
    }
    free(programs);
    return status;
}

/* The log is made safe to print, and closed with the number that ties it to a program. */
static pfz_status save_console(const machine *m, const finding *found, const char *folder,
                               pfz_error *error)
{
    pfz_buf text = {0};
    pfz_lines lines = {machine_console(m)};
    for (pfz_span line, part; pfz_lines_next(&lines, &line);) {
        for (bool more = true; more;) {
            more = pfz_span_cut(&line, '\t', &part);
            pfz_buf_printable(&text, part.data, part.size);
            pfz_buf_putc(&text, more ? '\t' : '\n');
        }
    }
    if (found->program)
        pfz_buf_printf(&text, "[perfuzz: program %" PRIu64 " was running]\n", found->program);
    pfz_status status = file_replace_in(folder, "console.log", &text, error);
    pfz_buf_free(&text);
    return status;
}

/* The folder gets its name last, so that a finding is whole or not there. */
static pfz_status save_new(const char *parent, const char *name, const machine *m,
                           const finding *found, pfz_error *error)
{
    char *partial = xprintf("%s/.partial", parent);
    char *final = xprintf("%s/%s", parent, name);
    folder_remove(partial);
    pfz_status status = save_programs(m, partial, error);
    if (status == PFZ_OK)
        status = save_console(m, found, partial, error);
    if (status == PFZ_OK)
        status = save_description(found, partial, error);
    if (status == PFZ_OK && rename(partial, final) != 0)
        status = pfz_fail_errno(error, "cannot create %s", final);
    free(partial);
    free(final);
    return status;
}

/* Saves FOLDER/SERIES/NUMBER, and removes an old one, so that a frequent bug cannot fill the disk.
 */
static pfz_status save_in_series(const char *folder, const char *series, uint64_t number,
                                 const machine *m, const finding *found, pfz_error *error)
{
    char *parent = xprintf("%s/%s", folder, series);
    char *name = xprintf("%" PRIu64, number);
    /* A run that was killed may have saved this number without counting it. */
    for (uint64_t age = 0; age <= KEPT_IN_SERIES; age += KEPT_IN_SERIES) {
        char *old = xprintf("%s/%" PRIu64, parent, number - age);
        folder_remove(old);
        free(old);
    }
    pfz_status status = save_new(parent, name, m, found, error);
    free(name);
    free(parent);
    return status;
}

static finding describe(const outcome *failure, const machine_options *options, const char *release)
{
    return (finding){
        .title = xstrdup(failure->title),
        .name = folder_name(failure->title),
        .count = 1,
        .kernel = printable_copy(pfz_span_of(release)),
        .append = options->append ? printable_copy(pfz_span_of(options->append)) : NULL,
        .program = failure->job ? failure->job->sequence : 0,
        .uid = options->uid,
        .paranoid = options->paranoid,
        .cpus = options->kernel ? options->cpus : 0,
        .memory_mb = options->kernel ? options->memory_mb : 0,
    };
}

pfz_status loss_save(const char *campaign, uint64_t number, const machine *m, const outcome *loss,
                     const machine_options *options, const char *release, pfz_error *error)
{
    finding found = describe(loss, options, release);
    pfz_status status = save_in_series(campaign, "lost", number, m, &found, error);
    finding_clear(&found);
    return status;
}

/* Different bugs can share a title, as all silent hangs do, so a repeat is evidence too. */
static pfz_status add_repeat(const findings *list, finding *known, const machine *m,
                             const finding *repeat, pfz_error *error)
{
    char *folder = xprintf("%s/%s", list->folder, known->name);
    known->count++;
    pfz_status status = save_description(known, folder, error);
    if (status == PFZ_OK)
        status = save_in_series(folder, "repeats", known->count, m, repeat, error);
    free(folder);
    return status;
}

const finding *findings_add(findings *list, const machine *m, const outcome *crash,
                            const machine_options *options, const char *release, pfz_error *error)
{
    finding found = describe(crash, options, release);
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].title, crash->title) != 0)
            continue;
        pfz_status status = add_repeat(list, &list->items[i], m, &found, error);
        finding_clear(&found);
        return status == PFZ_OK ? &list->items[i] : NULL;
    }
    if (save_new(list->folder, found.name, m, &found, error) != PFZ_OK) {
        finding_clear(&found);
        return NULL;
    }
    *XPUSH(list->items, list->count) = found;
    return &list->items[list->count - 1];
}
