#include "common/os/addr2line.h"

#include "common/os/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

filter *addr2line_open(const char *elf_path, pfz_error *error)
{
    char program[] = "addr2line", options[] = "-afi", *file = xprintf("--exe=%s", elf_path);
    filter *addr2line = filter_open((char *[]){program, options, file, NULL}, error);
    free(file);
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
