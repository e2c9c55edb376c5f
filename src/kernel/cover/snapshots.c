#include "kernel/cover/snapshots.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/prog/queue.h"
#include "lib/base/error.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 64 << 20,
    /* Both kinds of file start with a magic number, GCC's version and the compilation's stamp. */
    MAGIC_BYTES = 4,
    HEADER_BYTES = 12
};

static pfz_status copy_into(const char *scratch, const char *folder, const char *name,
                            pfz_buf *contents, pfz_error *error)
{
    char *path = xprintf("%s/%s", folder, name);
    pfz_status status = file_read(path, MAX_FILE_BYTES, contents, error);
    free(path);
    return status == PFZ_OK ? file_replace_in(scratch, name, contents, error) : status;
}

/* gcov wants the counters beside the compiler's notes, and reads mismatched ones as all zero. */
static pfz_status stage(const char *scratch, const char *snapshot, const char *notes_folder,
                        const char *counters_name, pfz_error *error)
{
    char *notes_name = xprintf("%.*sno", (int)strlen(counters_name) - 2, counters_name);
    pfz_buf counters = {0}, notes = {0};
    pfz_status status = copy_into(scratch, snapshot, counters_name, &counters, error);
    if (status == PFZ_OK &&
        (status = copy_into(scratch, notes_folder, notes_name, &notes, error)) != PFZ_OK)
        pfz_error_prefix(error, "give the kernel's build folder with --objects");
    if (status == PFZ_OK && (PFZ_MIN(counters.size, notes.size) < HEADER_BYTES ||
                             memcmp(counters.data + MAGIC_BYTES, notes.data + MAGIC_BYTES,
                                    HEADER_BYTES - MAGIC_BYTES) != 0)) {
        status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                          "%s/%s does not belong to %s/%s: was the kernel rebuilt?", snapshot,
                          counters_name, notes_folder, notes_name);
    }
    pfz_buf_free(&counters);
    pfz_buf_free(&notes);
    free(notes_name);
    return status;
}

static pfz_status run_gcov(const char *gcov, const char *scratch, const char *counters_name,
                           coverage *all, pfz_error *error)
{
    char *words[] = {xstrdup(gcov), xstrdup("--json-format"), xstrdup("--stdout"),
                     xprintf("%s/%s", scratch, counters_name), NULL};
    pfz_buf json = {0};
    pfz_status status = process_capture(words, &json, error);
    if (status == PFZ_OK)
        status = coverage_add_gcov_json(all, pfz_span_of_buf(&json), error);
    pfz_buf_free(&json);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
    return status;
}

static char *find_notes(const gcov_source *source, const char *snapshot, pfz_error *error)
{
    char *path = xprintf("%s/" GCOV_BUILD_FILE, snapshot);
    pfz_buf text = {0};
    char *folder = NULL;
    if (source->objects) {
        folder = xprintf("%s/kernel/events", source->objects);
    } else if (file_read(path, PATH_MAX, &text, error) == PFZ_OK) {
        pfz_span build = pfz_span_trim(pfz_span_of_buf(&text));
        folder = xprintf("%.*s/kernel/events", (int)build.size, build.size ? build.data : "");
    } else {
        pfz_error_prefix(error, "give the kernel's build folder with --objects");
    }
    pfz_buf_free(&text);
    free(path);
    return folder;
}

static pfz_status add_snapshot(const gcov_source *source, const char *snapshot, coverage *all,
                               pfz_error *error)
{
    char *notes = NULL, *scratch = NULL;
    name_list names;
    pfz_status status = folder_list(snapshot, &names, error);
    if (names.count && (!(notes = find_notes(source, snapshot, error)) ||
                        !(scratch = folder_create_scratch(error))))
        status = PFZ_ERR_IO;
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        const char *suffix = strrchr(names.names[i], '.');
        if (!suffix || strcmp(suffix, ".gcda") != 0)
            continue;
        status = stage(scratch, snapshot, notes, names.names[i], error);
        if (status == PFZ_OK)
            status = run_gcov(source->gcov, scratch, names.names[i], all, error);
    }
    if (scratch)
        folder_remove(scratch);
    name_list_free(&names);
    free(scratch);
    free(notes);
    return status;
}

/* A boot's counters are named BOOT, and a snapshot of the history SECONDS-BOOT. */
static uint64_t number_in(const char *name)
{
    return strtoull(name, NULL, 10);
}

static int compare_by_number(const void *a, const void *b)
{
    uint64_t first = number_in(*(char *const *)a), second = number_in(*(char *const *)b);
    return (first > second) - (first < second);
}

static pfz_status list_in_order(const char *folder, name_list *names, pfz_error *error)
{
    pfz_status status = folder_exists(folder) ? folder_list(folder, names, error) : PFZ_OK;
    if (names->count)
        qsort(names->names, names->count, sizeof *names->names, compare_by_number);
    return status;
}

/* The build that counts is that of the newest snapshot. Every build stamps its files anew. */
static bool is_same_build(const char *folder, const char *name, const char *newest)
{
    const char *const names[] = {name, newest};
    pfz_buf counters[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        char *path = xprintf("%s/%s/core.gcda", folder, names[i]);
        file_read(path, MAX_FILE_BYTES, &counters[i], NULL);
        free(path);
    }
    bool same = PFZ_MIN(counters[0].size, counters[1].size) < HEADER_BYTES ||
                memcmp(counters[0].data, counters[1].data, HEADER_BYTES) == 0;
    pfz_buf_free(&counters[0]);
    pfz_buf_free(&counters[1]);
    return same;
}

pfz_status snapshots_load(const gcov_source *source, coverage *all, size_t *stale_boots,
                          pfz_error *error)
{
    char *folder = xprintf("%s/gcov", source->campaign);
    name_list boots = {0};
    pfz_status status = list_in_order(folder, &boots, error);
    for (size_t i = 0; i < boots.count && status == PFZ_OK; i++) {
        char *snapshot = xprintf("%s/%s", folder, boots.names[i]);
        if (!is_same_build(folder, boots.names[i], boots.names[boots.count - 1]))
            ++*stale_boots;
        else if (folder_exists(snapshot))
            status = add_snapshot(source, snapshot, all, error);
        free(snapshot);
    }
    if (status == PFZ_OK && all->count == 0)
        status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                          "%s: no counters of kernel/events here; 'perfuzz fuzz --gcov' saves them",
                          folder);
    coverage_sort(all);
    name_list_free(&boots);
    free(folder);
    return status;
}

pfz_status snapshots_load_history(const gcov_source *source, timeline *history, pfz_error *error)
{
    char *folder = xprintf("%s/gcov-history", source->campaign);
    name_list names = {0};
    coverage so_far = {0};
    pfz_status status = list_in_order(folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        if (!is_same_build(folder, names.names[i], names.names[names.count - 1]))
            continue;
        char *snapshot = xprintf("%s/%s", folder, names.names[i]);
        uint64_t seconds = number_in(names.names[i]);
        status = add_snapshot(source, snapshot, &so_far, error);
        if (i + 1 == names.count || number_in(names.names[i + 1]) != seconds)
            *XPUSH(history->moments, history->count) = (moment){seconds, coverage_of_all(&so_far)};
        free(snapshot);
    }
    coverage_clear(&so_far);
    name_list_free(&names);
    free(folder);
    return status;
}
