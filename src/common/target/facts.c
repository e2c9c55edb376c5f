#include "common/target/facts.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 1 << 14,
    MAX_LIST_BYTES = 1 << 20,
    MAX_KALLSYMS_BYTES = 64 << 20
};

void facts_add(pfz_buf *facts, const char *key, pfz_span value)
{
    if (strpbrk(key, " \t\r\n\""))
        return;
    value = pfz_span_trim(value);
    pfz_buf_printf(facts, "%s ", key);
    pfz_buf_quoted(facts, value.data, value.size);
    pfz_buf_putc(facts, '\n');
}

void facts_add_number(pfz_buf *facts, const char *key, uint64_t value)
{
    pfz_buf_printf(facts, "%s \"%" PRIu64 "\"\n", key, value);
}

bool facts_add_file(pfz_buf *facts, const char *key, const char *path)
{
    pfz_buf contents = {0};
    bool readable = file_read(path, MAX_FILE_BYTES, &contents, NULL) == PFZ_OK;
    if (readable)
        facts_add(facts, key, pfz_span_of_buf(&contents));
    pfz_buf_free(&contents);
    return readable;
}

/* Adds FOLDER/NAME under the key PREFIX/NAME: a file, or each file of a folder. */
static void add_entry(pfz_buf *facts, const char *prefix, const char *folder, const char *name,
                      bool may_be_folder)
{
    char *key = xprintf("%s/%s", prefix, name);
    char *path = xprintf("%s/%s", folder, name);
    name_list files;
    if (!facts_add_file(facts, key, path) && may_be_folder) {
        folder_list(path, &files, NULL);
        for (size_t i = 0; i < files.count; i++)
            add_entry(facts, key, path, files.names[i], false);
        name_list_free(&files);
    }
    free(key);
    free(path);
}

void facts_add_sysfs(pfz_buf *facts, const char *sysfs)
{
    static const char *const entries[] = {"type",   "cpumask", "cpus",           "format",
                                          "events", "caps",    "nr_addr_filters"};
    char *cpu_folder = xprintf("%s/devices/system/cpu", sysfs);
    add_entry(facts, "cpu", cpu_folder, "online", false);
    add_entry(facts, "cpu", cpu_folder, "possible", false);
    free(cpu_folder);

    char *devices = xprintf("%s/bus/event_source/devices", sysfs);
    name_list pmus;
    folder_list(devices, &pmus, NULL);
    for (size_t i = 0; i < pmus.count; i++) {
        char *prefix = xprintf("pmu/%s", pmus.names[i]);
        char *folder = xprintf("%s/%s", devices, pmus.names[i]);
        for (size_t entry = 0; entry < PFZ_COUNT(entries); entry++)
            add_entry(facts, prefix, folder, entries[entry], true);
        free(prefix);
        free(folder);
    }
    name_list_free(&pmus);
    free(devices);
}

void facts_add_tracepoints(pfz_buf *facts, const char *tracefs)
{
    char *path = xprintf("%s/available_events", tracefs);
    pfz_buf names = {0};
    file_read(path, MAX_LIST_BYTES, &names, NULL);
    pfz_lines lines = {pfz_span_of_buf(&names)};
    for (pfz_span name; pfz_lines_next(&lines, &name);)
        facts_add(facts, "tracepoint", name);
    pfz_buf_free(&names);
    free(path);
}

void facts_add_tracepoint_format(pfz_buf *facts, const char *tracefs, const char *name)
{
    pfz_span system, event = pfz_span_of(name);
    pfz_span_cut(&event, ':', &system);
    char *path = xprintf("%s/events/%.*s/%s/format", tracefs, PFZ_SPAN_ARGS(system), event.data);
    char *key = xprintf("format/%s", name);
    facts_add_file(facts, key, path);
    free(key);
    free(path);
}

static bool has_line(pfz_span text, pfz_span wanted)
{
    pfz_lines lines = {text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (line.size == wanted.size && memcmp(line.data, wanted.data, line.size) == 0)
            return true;
    }
    return false;
}

/* A module's symbols come in no order. */
static uint64_t next_address(const uint64_t *addresses, size_t count, uint64_t start)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        next = addresses[i] > start ? PFZ_MIN(next, addresses[i]) : next;
    return next;
}

void facts_add_functions(pfz_buf *facts, const char *kallsyms, pfz_span names)
{
    pfz_buf symbols = {0};
    uint64_t *addresses = NULL, address;
    struct wanted {
        pfz_span name;
        uint64_t start;
    } *found = NULL;
    size_t count = 0, found_count = 0;
    if (names.size)
        file_read(kallsyms, MAX_KALLSYMS_BYTES, &symbols, NULL);
    pfz_lines lines = {pfz_span_of_buf(&symbols)};
    for (pfz_span line, word, name; pfz_lines_next(&lines, &line);) {
        pfz_span_next_word(&line, &word);
        if (!pfz_parse_digits(word, 16, &address))
            continue;
        *XPUSH(addresses, count) = address;
        pfz_span_next_word(&line, &word);
        pfz_span_next_word(&line, &word);
        /* A compiler's copies, such as NAME.isra.0, count as the function. */
        pfz_span_cut(&word, '.', &name);
        if (name.size && address && has_line(names, name))
            *XPUSH(found, found_count) = (struct wanted){name, address};
    }
    for (size_t i = 0; i < found_count; i++)
        pfz_buf_printf(facts, "function/%.*s \"%#" PRIx64 " %#" PRIx64 "\"\n",
                       PFZ_SPAN_ARGS(found[i].name), found[i].start,
                       next_address(addresses, count, found[i].start));
    free(found);
    free(addresses);
    pfz_buf_free(&symbols);
}
