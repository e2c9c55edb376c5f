#include "kernel/triage/findings.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "kernel/triage/writeup.h"
#include "lib/base/error.h"
#include "lib/base/escape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_SLUG = 64,
    KEPT_IN_SERIES = 4,
    PROGRAMS_IN_SERIES = 32,
    MOST_TITLES = 1024 /* a console full of garbage must not fill the disk */
};

static char *printable_copy(pfz_span text)
{
    pfz_buf copy = {0};
    pfz_buf_puts(&copy, "");
    pfz_buf_printable(&copy, text.data, text.size);
    return must_have(copy.data);
}

pfz_status findings_open(findings *list, const char *campaign, const char *kind, pfz_error *error)
{
    name_list names = {0};
    *list = (findings){xprintf("%s/%s", campaign, kind)};
    pfz_status status =
        folder_exists(list->folder) ? folder_list(list->folder, &names, error) : PFZ_OK;
    for (size_t i = 0; i < names.count; i++) {
        char *folder = xprintf("%s/%s", list->folder, names.names[i]);
        finding found;
        if (folder_has(folder, FINDING_FILE)) {
            pfz_status loaded = finding_load(folder, &found, error);
            status = loaded == PFZ_OK ? status : loaded;
            if (loaded == PFZ_OK) {
                found.name = xstrdup(names.names[i]);
                *XPUSH(list->items, list->count) = found;
            }
        }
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

pfz_status findings_move(findings *from, size_t index, findings *to, pfz_error *error)
{
    finding *moved = &from->items[index];
    char *old = xprintf("%s/%s", from->folder, moved->name);
    char *new = xprintf("%s/%s", to->folder, moved->name);
    bool is_free = !folder_exists(new);
    pfz_status status = folder_create(to->folder, error);
    if (status == PFZ_OK && is_free && rename(old, new) != 0)
        status = pfz_fail_errno(error, "cannot move %s to %s", old, to->folder);
    if (status == PFZ_OK && is_free) {
        *XPUSH(to->items, to->count) = *moved;
        memmove(moved, moved + 1, (--from->count - index) * sizeof *moved);
    }
    free(old);
    free(new);
    return status;
}

/* Readable, safe in any shell, and unique through the hash. */
char *finding_folder_name(const char *title, const known_bug *known)
{
    if (known) {
        char *marked = xprintf("known %s %s", known->name, title);
        char *name = finding_folder_name(marked, NULL);
        free(marked);
        return name;
    }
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

static pfz_status save_programs(const machine *m, size_t most, const char *folder, pfz_error *error)
{
    char *programs = xprintf("%s/" FINDING_PROGRAMS, folder);
    pfz_status status = folder_create(programs, error);
    const job *work;
    for (size_t age = 0; status == PFZ_OK && age < most && (work = machine_history(m, age));
         age++) {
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
    pfz_status status = file_replace_in(folder, FINDING_CONSOLE, &text, error);
    pfz_buf_free(&text);
    return status;
}

static pfz_status save_report(const sighting *seen, const finding *found, const char *folder,
                              pfz_error *error)
{
    pfz_buf trace = {0};
    size_t offset = seen->at_boot ? seen->at_boot->offset : machine_report_offset(seen->m);
    if (!seen->what.wrong)
        report_extract(pfz_span_skip(machine_console(seen->m), offset), &trace);
    writeup text = {found,
                    .kernel = machine_target(seen->m),
                    .accel = accel_names[seen->from->accel],
                    .wrong = seen->what.wrong,
                    .last = seen->running ? seen->running->program : NULL,
                    .trace = pfz_span_of_buf(&trace),
                    .vmlinux = seen->vmlinux,
                    .modules = &seen->from->options.modules};
    pfz_status status = writeup_save(&text, folder, error);
    pfz_buf_free(&trace);
    return status;
}

/* The folder gets its name last, so that a finding is whole or not there. */
static pfz_status save_new(const char *parent, const char *name, size_t programs,
                           const sighting *seen, const finding *found, pfz_error *error)
{
    char *final = xprintf("%s/%s", parent, name);
    char *partial = partial_path_beside(final);
    folder_sweep(parent);
    pfz_status status = save_programs(seen->m, programs, partial, error);
    if (status == PFZ_OK)
        status = save_console(seen->m, found, partial, error);
    if (status == PFZ_OK)
        status = save_report(seen, found, partial, error);
    if (status == PFZ_OK)
        status = finding_save(partial, found, error);
    if (status == PFZ_OK)
        status = folder_replace_own(final, partial, FINDING_OWN_FILES, error);
    if (status != PFZ_OK)
        folder_remove(partial);
    free(partial);
    free(final);
    return status;
}

/* Saves FOLDER/SERIES/NUMBER, and removes an old one, lest a frequent bug fill the disk. */
static pfz_status save_in_series(const char *folder, const char *series, uint64_t number,
                                 const sighting *seen, const finding *found, pfz_error *error)
{
    char *parent = xprintf("%s/%s", folder, series);
    char *name = xprintf("%" PRIu64, number);
    pfz_status status = save_new(parent, name, PROGRAMS_IN_SERIES, seen, found, error);
    name_list all = folder_list_matching(parent, "[0-9]{1,18}");
    for (size_t i = 0; i < all.count && all.count > KEPT_IN_SERIES && status == PFZ_OK; i++) {
        size_t newer = 0;
        for (size_t other = 0; other < all.count; other++)
            newer += strtoull(all.names[other], NULL, 10) > strtoull(all.names[i], NULL, 10);
        char *old = xprintf("%s/%s", parent, all.names[i]);
        if (newer >= KEPT_IN_SERIES && folder_has(old, FINDING_FILE))
            status = folder_discard_own(old, FINDING_OWN_FILES, error);
        free(old);
    }
    name_list_free(&all);
    free(name);
    free(parent);
    return status;
}

static char *detail_of(const violation *wrong)
{
    pfz_buf text = {0};
    violation_print(wrong, &text);
    return must_have(text.data);
}

static finding describe(const sighting *seen)
{
    const machine_options *options = &seen->from->options;
    const symptom *what = &seen->what;
    return (finding){
        .title = xstrdup(what->title),
        .known = xstrdup(what->known ? what->known->name : "no"),
        .name = finding_folder_name(what->title, what->known),
        .count = 1,
        .first_seconds = seen->seconds,
        .detail = what->wrong ? detail_of(what->wrong) : NULL,
        .kernel = printable_copy(pfz_span_of(machine_target(seen->m)->release)),
        .append = options->append ? printable_copy(pfz_span_of(options->append)) : NULL,
        .modules = modules_names(&options->modules),
        .parameters = modules_parameters(&options->modules),
        .program = seen->running ? seen->running->sequence : 0,
        .uid = options->uid,
        .paranoid = options->paranoid,
        .cpus = options->kernel ? options->cpus : 0,
        .memory_mb = options->kernel ? options->memory_mb : 0,
        .at_boot = seen->at_boot != NULL,
        .repro.state = seen->at_boot ? REPRO_MINIMIZED : REPRO_PENDING,
    };
}

pfz_status mishap_save(const char *campaign, const char *series, uint64_t number,
                       const sighting *seen, pfz_error *error)
{
    finding found = describe(seen);
    pfz_status status = save_in_series(campaign, series, number, seen, &found, error);
    finding_clear(&found);
    return status;
}

/*
 * Different bugs can share a title, as all silent hangs do, so a repeat is evidence too. A
 * violation may come with every program, so only its first repeats are saved, and one that gives a
 * failed minimizing something new to start from.
 */
static pfz_status add_repeat(const findings *list, finding *known, const sighting *seen,
                             const finding *repeat, pfz_error *error)
{
    char *folder = xprintf("%s/%s", list->folder, known->name);
    bool has_failed = known->repro.state == REPRO_FAILED;
    pfz_status status = PFZ_OK;
    if (++known->count <= 1 + KEPT_IN_SERIES || !seen->what.wrong || has_failed)
        status = save_in_series(folder, FINDING_REPEATS, known->count, seen, repeat, error);
    if (has_failed) {
        known->repro.state = REPRO_PENDING;
        known->failed_attempts = PFZ_MAX(known->failed_attempts, 1);
    }
    if (status == PFZ_OK)
        status = finding_save(folder, known, error);
    free(folder);
    return status;
}

finding *findings_find(const findings *list, const char *title, const known_bug *known)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].title, title) == 0 && finding_bug(&list->items[i]) == known)
            return &list->items[i];
    }
    return NULL;
}

finding *findings_add(findings *list, const sighting *seen, pfz_error *error)
{
    finding *known = findings_find(list, seen->what.title, seen->what.known);
    if (!known && list->count >= MOST_TITLES) {
        pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET, "%s: past the limit of %d titles",
                 list->folder, MOST_TITLES);
        return NULL;
    }
    finding found = describe(seen);
    if (known) {
        pfz_status status = add_repeat(list, known, seen, &found, error);
        finding_clear(&found);
        return status == PFZ_OK ? known : NULL;
    }
    if (save_new(list->folder, found.name, MACHINE_HISTORY, seen, &found, error) != PFZ_OK) {
        finding_clear(&found);
        return NULL;
    }
    *XPUSH(list->items, list->count) = found;
    return &list->items[list->count - 1];
}
