#include "kernel/triage/trace.h"

#include "common/os/alloc.h"
#include "common/os/process.h"
#include "lib/base/escape.h"
#include "lib/base/io.h"
#include "lib/symbols/elf.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct trace_frame {
    pfz_span function, module; /* no module for the kernel's own */
    uint64_t offset;
} trace_frame;

/* A frame holds a return address, past its call, so its offset is moved back. */
static bool frame_in(pfz_span line, trace_frame *frame)
{
    pfz_span word, offset;
    *frame = (trace_frame){0};
    line = pfz_span_trim(line);
    bool is_exact = pfz_span_consume(&line, "RIP: 0010:") || pfz_span_consume(&line, "pc : ");
    if (!pfz_span_next_word(&line, &word) || !pfz_span_cut(&word, '+', &frame->function) ||
        !pfz_span_cut(&word, '/', &offset) || !pfz_parse_uint(offset, &frame->offset))
        return false;
    frame->offset -= frame->offset && !is_exact;
    /* "[name]", or "[name BUILD_ID]" */
    if (pfz_span_next_word(&line, &word) && pfz_span_consume(&word, "["))
        pfz_span_cut(&word, ']', &frame->module);
    char *name = xspandup(frame->function);
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
    free(name);
    return length && length == frame->function.size;
}

/* From the top of the kernel's tree, wherever that was. */
static pfz_span within_tree(pfz_span path)
{
    static const char *const tops[] = {"/arch/", "/include/", "/kernel/",  "/mm/",
                                       "/fs/",   "/lib/",     "/drivers/", "/net/"};
    size_t start = SIZE_MAX;
    for (size_t i = 0; i < PFZ_COUNT(tops) && start == SIZE_MAX; i++)
        start = pfz_span_find(path, tops[i]);
    return pfz_span_skip(path, start == SIZE_MAX ? 0 : start + 1);
}

static pfz_status find_sources(pfz_span trace, const char *vmlinux, pfz_buf *sources,
                               pfz_error *error)
{
    char **words = NULL;
    size_t count = 0;
    *XPUSH(words, count) = xstrdup("addr2line");
    *XPUSH(words, count) = xprintf("--exe=%s", vmlinux);
    pfz_lines lines = {trace};
    trace_frame frame;
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (frame_in(line, &frame) && !frame.module.size)
            *XPUSH(words, count) = xprintf("%.*s+%#" PRIx64, (int)frame.function.size,
                                           frame.function.data, frame.offset);
    }
    *XPUSH(words, count) = NULL;
    pfz_status status = count > 3 ? process_capture(words, sources, error) : PFZ_OK;
    while (count)
        free(words[--count]);
    free(words);
    return status;
}

static pfz_span name_at(pfz_bytes names, uint32_t offset)
{
    pfz_span rest = pfz_span_skip((pfz_span){(const char *)names.data, names.size}, offset), name;
    pfz_span_cut(&rest, '\0', &name);
    return name;
}

/* Each section of a module starts at 0, so addr2line must be told which has the function. */
static void find_in_module(const module_file *module, const trace_frame *frame, pfz_buf *source)
{
    pfz_elf elf;
    pfz_elf_section table, names, code;
    pfz_elf_symbol symbol;
    if (pfz_elf_open(&elf, module->image.data, module->image.size, NULL) != PFZ_OK ||
        !pfz_elf_section_of_type(&elf, PFZ_SHT_SYMTAB, &table) ||
        !pfz_elf_section_at(&elf, table.link, &names))
        return;
    char *function = xspandup(frame->function);
    uint64_t namesakes = 0, start = 0;
    for (uint64_t i = 0; pfz_elf_symbol_at(&elf, table.bytes, i, &symbol); i++) {
        if (pfz_span_equals(name_at(names.bytes, symbol.name), function) &&
            pfz_elf_section_at(&elf, symbol.section, &code)) {
            namesakes++;
            start = symbol.value;
        }
    }
    int fd = memfd_create("module", 0);
    if (namesakes == 1 && pfz_write_all(fd, module->image.data, module->image.size)) {
        char *words[] = {
            xstrdup("addr2line"),
            xstrdup("--basenames"),
            xprintf("--exe=/dev/fd/%d", fd),
            xprintf("--section=%.*s", PFZ_SPAN_ARGS(name_at(elf.section_names, code.name))),
            xprintf("%#" PRIx64, start + frame->offset),
            NULL};
        process_capture(words, source, NULL);
        for (char **word = words; *word; word++)
            free(*word);
    }
    close(fd);
    free(function);
}

static void print_source(pfz_lines *sources, pfz_buf *out)
{
    pfz_span source;
    if (!pfz_lines_next(sources, &source) || pfz_span_has(source, "?"))
        return;
    source = within_tree(source);
    source.size = PFZ_MIN(source.size, pfz_span_find(source, " (discriminator"));
    pfz_buf_putc(out, ' ');
    pfz_buf_printable(out, source.data, source.size);
}

static void print_module_source(const module_list *modules, const trace_frame *frame, pfz_buf *out)
{
    const module_file *module = modules_find(modules, frame->module);
    pfz_buf source = {0};
    if (module)
        find_in_module(module, frame, &source);
    print_source(&(pfz_lines){pfz_span_of_buf(&source)}, out);
    pfz_buf_free(&source);
}

void trace_print(pfz_span trace, const char *vmlinux, const module_list *modules, pfz_buf *out)
{
    pfz_buf found = {0};
    pfz_error error;
    if (vmlinux && find_sources(trace, vmlinux, &found, &error) != PFZ_OK) {
        pfz_buf_puts(out, "(No source lines: ");
        pfz_buf_printable(out, error.message, strlen(error.message));
        pfz_buf_puts(out, ")\n");
    }
    pfz_lines lines = {trace}, sources = {pfz_span_of_buf(&found)};
    trace_frame frame;
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_putc(out, '\n')) {
        pfz_buf_append(out, line.data, line.size);
        if (!frame_in(line, &frame))
            continue;
        if (frame.module.size)
            print_module_source(modules, &frame, out);
        else
            print_source(&sources, out);
    }
    pfz_buf_free(&found);
}
