#include "common/os/addr2line.h"

#include "common/os/alloc.h"
#include "common/os/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * addr2line searches the symbol tables for each address, which makes it 300 times as slow, and
 * takes wrong names for inlined functions from them. So it gets a copy without any. -1 if there is
 * none.
 */
static int copy_without_symbols(const char *elf_path)
{
    enum {
        ET_REL = 1
    };
    uint8_t header[18] = {0};
    int fd = open(elf_path, O_RDONLY | O_CLOEXEC);
    /* A module's DWARF is not whole until it is relocated, by its symbols. */
    bool is_linked =
        read(fd, header, sizeof header) == sizeof header && header[16] + header[17] != ET_REL;
    close(fd);
    fd = is_linked ? memfd_create("debug", 0) : -1;
    char program[] = "strip", all[] = "-sR.dynsym", keep[] = "--keep-section=.debug_*",
         last[] = "--";
    char *output = xprintf("-o/dev/fd/%d", fd), *input = xstrdup(elf_path);
    pfz_buf said = {0};
    if (fd >= 0 &&
        process_capture((char *[]){program, all, keep, output, last, input, NULL}, &said, NULL)) {
        close(fd);
        fd = -1;
    }
    pfz_buf_free(&said);
    free(output);
    free(input);
    return fd;
}

filter *addr2line_open(const char *elf_path, pfz_error *error)
{
    int copy = copy_without_symbols(elf_path);
    char program[] = "addr2line", options[] = "-afi";
    char *file = copy < 0 ? xprintf("--exe=%s", elf_path) : xprintf("--exe=/dev/fd/%d", copy);
    filter *addr2line = filter_open((char *[]){program, options, file, NULL}, error);
    free(file);
    if (copy >= 0)
        close(copy);
    return addr2line;
}

/* "FILE:LINE", perhaps with a discriminator. */
static source_place place_of(pfz_span function, pfz_span where)
{
    uint64_t line = 0;
    where.size = PFZ_MIN(where.size, pfz_span_find(where, " (discriminator"));
    const char *colon = where.size ? memrchr(where.data, ':', where.size) : NULL;
    pfz_span file = {where.data, colon ? (size_t)(colon - where.data) : 0};
    if (!pfz_parse_digits(pfz_span_skip(where, file.size + 1), 10, &line))
        line = 0;
    return (source_place){pfz_span_equals(function, "??") ? (pfz_span){0} : function,
                          pfz_span_equals(file, "??") ? (pfz_span){0} : file, (uint32_t)line};
}

bool addr2line_visit(filter *addr2line, uint64_t address, place_visitor *visit, void *context)
{
    pfz_span line;
    /* An answer has no end of its own, so the echo of a second address stands for that. */
    if (!filter_ask(addr2line, "%#" PRIx64 "\n-1\n", address) ||
        !filter_read_line(addr2line, &line))
        return false;
    while (filter_read_line(addr2line, &line) && !pfz_span_consume(&line, "0x")) {
        char *function = xspandup(line);
        if (filter_read_line(addr2line, &line)) {
            source_place place = place_of(pfz_span_of(function), line);
            visit(context, &place);
        }
        free(function);
    }
    bool is_alive = true;
    for (int unwanted = 0; unwanted < 2; unwanted++)
        is_alive &= filter_read_line(addr2line, &line);
    return is_alive;
}
