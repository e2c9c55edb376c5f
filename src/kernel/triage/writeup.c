#include "kernel/triage/writeup.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_printable(const char *text, pfz_buf *out)
{
    pfz_buf_printable(out, text, strlen(text));
}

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

static pfz_status find_sources(const writeup *text, pfz_buf *sources, pfz_error *error)
{
    char **words = NULL;
    size_t count = 0;
    *XPUSH(words, count) = xstrdup("addr2line");
    *XPUSH(words, count) = xprintf("--exe=%s", text->vmlinux);
    pfz_lines lines = {text->trace};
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

static void print_trace(const writeup *text, pfz_buf *out)
{
    pfz_buf found = {0};
    pfz_error error;
    if (text->vmlinux && find_sources(text, &found, &error) != PFZ_OK) {
        pfz_buf_puts(out, "(No source lines: ");
        print_printable(error.message, out);
        pfz_buf_puts(out, ")\n");
    }
    pfz_lines lines = {text->trace}, sources = {pfz_span_of_buf(&found)};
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

static void print_setting(const writeup *text, pfz_buf *out)
{
    const finding *found = text->found;
    pfz_buf_puts(out, "Kernel:       ");
    print_printable(text->kernel->release, out);
    pfz_buf_putc(out, ' ');
    print_printable(text->kernel->machine, out);
    if (found->cpus)
        pfz_buf_printf(out, "\nMachine:      QEMU (%s), %" PRIu64 " CPUs, %" PRIu64 " MiB",
                       text->accel, found->cpus, found->memory_mb);
    if (found->append)
        pfz_buf_printf(out, "\nBooted with:  %s", found->append);
    pfz_buf_puts(out, "\nPMUs:        ");
    for (size_t i = 0; i < text->kernel->pmu_count; i++) {
        pfz_buf_putc(out, ' ');
        print_printable(text->kernel->pmus[i].name, out);
    }
    pfz_buf_printf(out, "\nSettings:     perf_event_paranoid %" PRId64 ", uid %" PRIu64 "\n",
                   found->paranoid, found->uid);
}

static void print_reproducer(const writeup *text, pfz_buf *out)
{
    const repro_facts *facts = &text->found->repro;
    if (!text->programs) {
        pfz_buf_printf(out, "Reproducer:   %s\n",
                       text->found->at_boot ? "booting is enough" : "none so far");
        return;
    }
    pfz_buf_printf(
        out, "Privilege:    %s\nHit rate:     %" PRIu64 " of %" PRIu64 " runs\nC reproducer: ",
        text->privilege, facts->hits, facts->runs);
    if (facts->has_c) {
        pfz_buf_printf(out, FINDING_C ", which hit %s\n", text->c_note);
    } else {
        pfz_buf_puts(out, "none. " FINDING_UNCONFIRMED_C " is an attempt; ");
        print_printable(text->c_note, out);
        pfz_buf_putc(out, '\n');
    }
    for (size_t i = 0; i < text->programs->count; i++) {
        const prog *program = text->programs->items[i];
        pfz_buf_puts(out,
                     i ? "\nand then, in a new process:\n\n" : "\nIt takes these operations:\n\n");
        for (size_t at = 0; at < program->count; at++) {
            pfz_buf_puts(out, "  ");
            op_print(&program->ops[at], out);
            pfz_buf_putc(out, '\n');
        }
    }
}

pfz_status writeup_save(const writeup *text, const char *folder, pfz_error *error)
{
    pfz_buf out = {0};
    pfz_buf_printf(&out, "%s\n\nFound by perfuzz, a fuzzer for perf_event_open.\n\n",
                   text->found->title);
    const known_bug *known = finding_bug(text->found);
    if (known)
        pfz_buf_printf(&out, "Known bug:    %s: %s\n", known->name, known->what);
    if (known && known->fix[0])
        pfz_buf_printf(&out, "Its fix:      %s%s\n", known->fix,
                       strstr(known->fix, ".patch") ? ", unreviewed, in perfuzz's tests/known-bugs"
                                                    : "");
    print_setting(text, &out);
    print_reproducer(text, &out);
    pfz_buf_puts(&out, text->race ? text->race : "");
    if (text->detail)
        pfz_buf_printf(&out, "\nThe kernel logs nothing. What was seen: %s.\n", text->detail);
    if (pfz_span_find(text->trace, " test_pmu_") != SIZE_MAX)
        pfz_buf_puts(&out,
                     "\nperfuzz's test PMU is in the stack, so the bug may be that driver's.\n");
    if (text->trace.size) {
        pfz_buf_putc(&out, '\n');
        print_trace(text, &out);
    }
    pfz_status status = file_replace_in(folder, FINDING_REPORT, &out, error);
    pfz_buf_free(&out);
    return status;
}
