/* Function names by address, from an ELF file, a kallsyms listing or a JIT compiler's map. */
#ifndef PFZ_SYMBOLS_SYMBOLS_H
#define PFZ_SYMBOLS_SYMBOLS_H

#include "lib/symbols/elf.h"

typedef struct pfz_symbols pfz_symbols;

/* These keep no pointer into their input, and set `*symbols` to NULL when they fail. */

/* An executable, a shared object or a debug file, of either class and byte order. */
pfz_status pfz_symbols_from_elf(const void *data, size_t size, pfz_symbols **symbols,
                                pfz_error *error);
/* The stubs of a file's PLT, as "NAME@plt". An ifunc's stub is named from `functions`. */
pfz_status pfz_symbols_from_plt(const pfz_elf *elf, const pfz_symbols *functions,
                                pfz_symbols **stubs, pfz_error *error);
/* Lines of "ADDRESS TYPE NAME [MODULE]", as in /proc/kallsyms and System.map. */
pfz_status pfz_symbols_from_kallsyms(const void *data, size_t size, pfz_symbols **symbols,
                                     pfz_error *error);
/* Lines of "ADDRESS SIZE NAME", as in /tmp/perf-PID.map. Any other line is left out. */
pfz_status pfz_symbols_from_jit_map(const void *data, size_t size, pfz_symbols **symbols,
                                    pfz_error *error);
void pfz_symbols_free(pfz_symbols *symbols);

const pfz_binary_id *pfz_symbols_binary_id(const pfz_symbols *symbols);

/* The strings live as long as the table. They come from a file: escape them. */
typedef struct pfz_symbol_range {
    const char *name;
    const char *module; /* empty unless it is in a kernel module */
    uint64_t start;
    uint64_t end;
    size_t entry;
} pfz_symbol_range;

/* The function that holds the address. Among aliases, it chooses as perf does. */
bool pfz_symbols_find(const pfz_symbols *symbols, uint64_t address, pfz_symbol_range *symbol);
/* Its names among which only their spelling has chosen, in their file's order. Gives how many. */
size_t pfz_symbols_aliases(const pfz_symbols *symbols, const pfz_symbol_range *symbol,
                           const char **names, size_t room);
/* The lowest symbol of a module ("" for none) that has this name, or any name for NULL. */
bool pfz_symbols_first(const pfz_symbols *symbols, const char *module, const char *name,
                       pfz_symbol_range *symbol);
/* Where an ELF file loads the byte at `offset`. */
bool pfz_symbols_address_of_offset(const pfz_symbols *symbols, uint64_t offset, uint64_t *address);

#endif
