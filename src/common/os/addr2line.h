/* The functions and source lines at an address, from binutils' addr2line. */
#ifndef PFZ_OS_ADDR2LINE_H
#define PFZ_OS_ADDR2LINE_H

#include "common/os/filter.h"

/* What is not known is empty, or 0. */
typedef struct source_place {
    pfz_span function, file;
    uint32_t line;
} source_place;

typedef void place_visitor(void *context, const source_place *place);

/* It tells only what the DWARF does. Close it with filter_close. */
filter *addr2line_open(const char *elf_path, pfz_error *error);
/* Visits the innermost function, and then each that it is inlined into. False if it has ended. */
bool addr2line_visit(filter *addr2line, uint64_t address, place_visitor *visit, void *context);

#endif
