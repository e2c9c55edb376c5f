/* How the parsers fill a symbol table. */
#ifndef PFZ_SYMBOLS_TABLE_H
#define PFZ_SYMBOLS_TABLE_H

#include "lib/base/buf.h"
#include "lib/symbols/symbols.h"

/* In order of preference. */
typedef enum pfz_binding {
    PFZ_BINDING_WEAK,
    PFZ_BINDING_LOCAL,
    PFZ_BINDING_GLOBAL
} pfz_binding;

typedef struct pfz_symbol_entry {
    uint64_t start;
    uint64_t end;  /* without a size, the furthest that it may reach */
    size_t name;   /* offsets into `strings`, where 0 is the empty string */
    size_t module; /* A symbol without a name only ends the one before it. */
    bool has_size;
    bool is_label; /* it is not marked as a function */
    pfz_binding binding;

    /* pfz_symbols_finish sets these. */
    uint64_t rank; /* the highest of an address names it */
    size_t widest; /* the entry, up to this one, that ends last */
} pfz_symbol_entry;

typedef struct pfz_segment {
    uint64_t offset, size, address;
} pfz_segment;

struct pfz_symbols {
    pfz_buf entries;  /* of pfz_symbol_entry */
    pfz_buf segments; /* of pfz_segment */
    pfz_buf strings;
    pfz_binary_id id;
};

/* NULL when memory runs out. */
pfz_symbols *pfz_symbols_new(void);
/* Copies text, ends it with a NUL and returns its offset. */
size_t pfz_symbols_add_text(pfz_symbols *symbols, const void *text, size_t size);
/* Several files may name one binary's functions. Its segments and its id come from itself. */
pfz_status pfz_symbols_add_elf(pfz_symbols *symbols, const pfz_elf *elf, pfz_error *error);
void pfz_symbols_add_segments(pfz_symbols *symbols, const pfz_elf *elf);
/* Makes the table searchable. If that or the parsing (`status`) failed, frees and clears it. */
pfz_status pfz_symbols_finish(pfz_symbols **symbols, pfz_status status, pfz_error *error);

#endif
