#include "kernel/triage/trace.h"

#include "common/os/alloc.h"
#include "common/os/process.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* "function+0x1c" for addr2line, or NULL. A frame holds a return address, past its call. */
static char *place_in(pfz_span line)
{
    pfz_span word, function, offset;
    uint64_t number;
    line = pfz_span_trim(line);
    bool is_exact = pfz_span_consume(&line, "RIP: 0010:") || pfz_span_consume(&line, "pc : ");
    if (!pfz_span_next_word(&line, &word) || !pfz_span_cut(&word, '+', &function) ||
        !pfz_span_cut(&word, '/', &offset) || !pfz_parse_uint(offset, &number) || !function.size)
        return NULL;
    char *name = xspandup(function), *place = NULL;
    if (strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.") ==
        function.size)
        place = xprintf("%s+%#" PRIx64, name, number - (number && !is_exact));
    free(name);
    return place;
}

/* From the top of the kernel's tree, wherever that was. */
static pfz_span within_tree(pfz_span path)
{
    static const char *const tops[] = {"/arch/", "/include/", "/kernel/",  "/mm/",
                                       "/fs/",   "/lib/",     "/drivers/", "/net/"};
    size_t start = SIZE_MAX;
    for (size_t i = 0; i < PFZ_COUNT(tops) && start == SIZE_MAX; i++)
        start = pfz_span_find(path, tops[i]);
    path = pfz_span_skip(path, start == SIZE_MAX ? 0 : start + 1);
    path.size = PFZ_MIN(path.size, pfz_span_find(path, " (discriminator"));
    return path;
}

static pfz_status find_sources(pfz_span trace, const char *vmlinux, pfz_buf *sources,
                               pfz_error *error)
{
    char **words = NULL;
    size_t count = 0;
    *XPUSH(words, count) = xstrdup("addr2line");
    *XPUSH(words, count) = xprintf("--exe=%s", vmlinux);
    pfz_lines lines = {trace};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        char *place = place_in(line);
        if (place)
            *XPUSH(words, count) = place;
    }
    *XPUSH(words, count) = NULL;
    pfz_status status = count > 3 ? process_capture(words, sources, error) : PFZ_OK;
    while (count)
        free(words[--count]);
    free(words);
    return status;
}

void trace_print(pfz_span trace, const char *vmlinux, pfz_buf *out)
{
    pfz_buf found = {0};
    pfz_error error;
    if (vmlinux && find_sources(trace, vmlinux, &found, &error) != PFZ_OK) {
        pfz_buf_puts(out, "(No source lines: ");
        pfz_buf_printable(out, error.message, strlen(error.message));
        pfz_buf_puts(out, ")\n");
    }
    pfz_lines lines = {trace}, sources = {pfz_span_of_buf(&found)};
    for (pfz_span line, source; pfz_lines_next(&lines, &line); pfz_buf_putc(out, '\n')) {
        char *place = place_in(line);
        pfz_buf_append(out, line.data, line.size);
        if (place && pfz_lines_next(&sources, &source) && pfz_span_find(source, "?") == SIZE_MAX) {
            source = within_tree(source);
            pfz_buf_putc(out, ' ');
            pfz_buf_printable(out, source.data, source.size);
        }
        free(place);
    }
    pfz_buf_free(&found);
}
