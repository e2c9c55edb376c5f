/* Function names by address, from an ELF file, a kallsyms listing or a JIT compiler's map. */
#ifndef PFZ_SYMBOLS_SYMBOLS_H
#define PFZ_SYMBOLS_SYMBOLS_H

#include "perfuzz/common.h"

typedef struct pfz_symbols pfz_symbols;

/* A recording keeps no more than the first 20 bytes of a build id. Size 0 means none. */
typedef struct pfz_binary_id {
    uint8_t size;
    uint8_t bytes[20];
} pfz_binary_id;

/* Older recordings pad a short id with zeros, so the sizes do not count. No id matches nothing. */
bool pfz_binary_id_matches(const pfz_binary_id *a, const pfz_binary_id *b);
/* Looks through ELF notes, such as those of /sys/kernel/notes. */
pfz_binary_id pfz_binary_id_in_notes(const void *notes, size_t size, pfz_byte_order order);

/* These three keep no pointer into their input, and set `*symbols` to NULL when they fail. */

/* An executable, a shared object or a debug file, of either class and byte order. */
pfz_status pfz_symbols_from_elf(const void *data, size_t size, pfz_symbols **symbols,
                                pfz_error *error);
/* Lines of "ADDRESS TYPE NAME [MODULE]", as in /proc/kallsyms and System.map. */
pfz_status pfz_symbols_from_kallsyms(const void *data, size_t size, pfz_symbols **symbols,
                                     pfz_error *error);
/* Lines of "ADDRESS SIZE NAME", as in /tmp/perf-PID.map. */
pfz_status pfz_symbols_from_jit_map(const void *data, size_t size, pfz_symbols **symbols,
                                    pfz_error *error);
void pfz_symbols_free(pfz_symbols *symbols);

const pfz_binary_id *pfz_symbols_binary_id(const pfz_symbols *symbols);

/* The strings live as long as the table. They come from a file: escape them. */
typedef struct pfz_symbol {
    const char *name;
    const char *module; /* empty unless it is in a kernel module */
    uint64_t start;
    uint64_t end;
} pfz_symbol;

/* The function that holds the address. Among aliases, the best known name wins. */
bool pfz_symbols_find(const pfz_symbols *symbols, uint64_t address, pfz_symbol *symbol);
/* The lowest symbol of a module ("" for none) that has this name, or any name for NULL. */
bool pfz_symbols_first(const pfz_symbols *symbols, const char *module, const char *name,
                       pfz_symbol *symbol);
/* Where an ELF file loads the byte at `offset`. */
bool pfz_symbols_address_of_offset(const pfz_symbols *symbols, uint64_t offset, uint64_t *address);

#endif
