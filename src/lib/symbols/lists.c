/* Symbols that are listed as text, one a line. */
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/symbols/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_MASK = 4095
};

static bool take_hex(pfz_span *line, uint64_t *value)
{
    pfz_span word;
    if (!pfz_span_next_word(line, &word))
        return false;
    pfz_span_consume_any_case(&word, "0x");
    return pfz_parse_digits(word, 16, value);
}

/* An assembler's marks, such as Arm's "$x", lie inside functions. A live patch's are aliases. */
static bool is_mark(pfz_span name)
{
    static const char *const prefixes[] = {"$", ".L", "L0", ".klp.sym."};
    for (size_t i = 0; i < PFZ_COUNT(prefixes); i++) {
        if (pfz_span_consume(&name, prefixes[i]))
            return true;
    }
    return false;
}

/* Leaves `end` at 0 for a line that does not count. */
static bool parse_kallsyms_line(pfz_symbols *symbols, pfz_span line, pfz_symbol_entry *entry)
{
    pfz_span type, name, module;
    if (!take_hex(&line, &entry->start) || !pfz_span_next_word(&line, &type) || type.size != 1 ||
        !pfz_span_next_word(&line, &name))
        return false;
    entry->end = is_mark(name) ? 0 : UINT64_MAX;
    if (pfz_span_is(type, "t") || pfz_span_is(type, "w"))
        entry->name = pfz_symbols_add_text(symbols, name.data, name.size);
    if (!pfz_span_next_word(&line, &module))
        return true;
    if (!pfz_span_consume(&module, "[") || !pfz_span_cut(&module, ']', &name))
        return false;
    entry->module = pfz_symbols_add_text(symbols, name.data, name.size);
    return true;
}

static pfz_status parse_kallsyms(pfz_symbols *symbols, pfz_span text, pfz_error *error)
{
    bool has_address = false;
    pfz_lines lines = {.rest = text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        pfz_symbol_entry entry = {0};
        if (pfz_span_trim(line).size && !parse_kallsyms_line(symbols, line, &entry))
            return pfz_fail(error, PFZ_ERR_INVALID, (uint64_t)(line.data - text.data),
                            "line %zu is not \"ADDRESS TYPE NAME [MODULE]\": %.*s", lines.number,
                            PFZ_SPAN_ARGS(line));
        has_address |= entry.start != 0;
        if (entry.end)
            pfz_buf_append(&symbols->entries, &entry, sizeof entry);
    }
    if (has_address)
        return PFZ_OK;
    return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s",
                    symbols->entries.size ? "every address is 0, as for a user who may not see them"
                                          : "it lists no symbols");
}

/* Where a piece of memory starts that no entry starts or ends inside. */
typedef struct border {
    uint64_t address;
    size_t next_free; /* leads to the first piece from here on that has no entry yet */
} border;

static int compare_borders(const void *left, const void *right)
{
    const border *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static size_t first_free(border *borders, size_t at)
{
    while (borders[at].next_free != at)
        at = borders[at].next_free = borders[borders[at].next_free].next_free;
    return at;
}

/* Memory is used again, so an entry keeps only what no later one covers. */
static bool cut_replaced(pfz_symbols *symbols)
{
    pfz_buf listed = symbols->entries;
    const pfz_symbol_entry *entries = (const void *)listed.data;
    size_t count = listed.size / sizeof *entries, distinct = 0;
    border *borders = calloc(2 * count, sizeof *borders);
    if (!borders)
        return false;
    for (size_t i = 0; i < 2 * count; i++)
        borders[i].address = i % 2 ? entries[i / 2].end : entries[i / 2].start;
    qsort(borders, 2 * count, sizeof *borders, compare_borders);
    for (size_t i = 0; i < 2 * count; i++) {
        if (i == 0 || borders[i].address != borders[distinct - 1].address) {
            borders[distinct] = (border){borders[i].address, distinct};
            distinct++;
        }
    }
    symbols->entries = (pfz_buf){0};
    while (count--) {
        pfz_symbol_entry piece = entries[count];
        const border *first =
            bsearch(&(border){piece.start}, borders, distinct, sizeof *borders, compare_borders);
        for (size_t at = (size_t)(first - borders);
             borders[at = first_free(borders, at)].address < entries[count].end;) {
            piece.start = borders[at].address;
            for (; borders[at].next_free == at && borders[at].address < entries[count].end; at++)
                borders[at].next_free = at + 1;
            piece.end = borders[at].address;
            pfz_buf_append(&symbols->entries, &piece, sizeof piece);
        }
    }
    free(borders);
    pfz_buf_free(&listed);
    return true;
}

/* A running compiler may be in the middle of a line, and its threads may have mixed two. */
static pfz_status parse_jit_map(pfz_symbols *symbols, pfz_span text, pfz_error *error)
{
    pfz_lines lines = {.rest = text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        pfz_symbol_entry entry = {.has_size = true};
        uint64_t size;
        if (!take_hex(&line, &entry.start) || !take_hex(&line, &size) || !size ||
            !pfz_add(entry.start, size, &entry.end) || !(line = pfz_span_trim(line)).size)
            continue;
        entry.name = pfz_symbols_add_text(symbols, line.data, line.size);
        pfz_buf_append(&symbols->entries, &entry, sizeof entry);
    }
    if (symbols->entries.size || symbols->entries.failed)
        return !symbols->entries.failed && cut_replaced(symbols) ? PFZ_OK
                                                                 : pfz_fail_no_memory(error);
    return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "no line is \"ADDRESS SIZE NAME\"");
}

static pfz_status from_text(pfz_span text,
                            pfz_status (*parse)(pfz_symbols *, pfz_span, pfz_error *),
                            pfz_symbols **symbols, pfz_error *error)
{
    *symbols = pfz_symbols_new();
    if (!*symbols)
        return pfz_fail_no_memory(error);
    pfz_status status = pfz_is_utf16(text) ? pfz_fail(error, PFZ_ERR_INVALID, 0,
                                                      "the text is UTF-16; save it as UTF-8")
                                           : parse(*symbols, text, error);
    return pfz_symbols_finish(symbols, status, error);
}

/* Nothing tells the size of the last symbol of the kernel or a module: it gets a page, and the rest
 * of the next. */
static void end_last_symbols(pfz_symbols *symbols)
{
    pfz_symbol_entry *entries = (void *)symbols->entries.data;
    size_t count = symbols->entries.size / sizeof *entries;
    const char *strings = symbols->strings.data;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count ||
                       strcmp(strings + entries[i].module, strings + entries[i + 1].module) != 0;
        uint64_t last_byte;
        if (is_last && pfz_add(entries[i].start, PAGE_MASK, &last_byte) &&
            entries[i].end > (last_byte | PAGE_MASK))
            entries[i].end = (last_byte | PAGE_MASK) + 1;
    }
}

pfz_status pfz_symbols_from_kallsyms(const void *data, size_t size, pfz_symbols **symbols,
                                     pfz_error *error)
{
    pfz_status status = from_text((pfz_span){data, size}, parse_kallsyms, symbols, error);
    if (*symbols)
        end_last_symbols(*symbols);
    return status;
}

pfz_status pfz_symbols_from_jit_map(const void *data, size_t size, pfz_symbols **symbols,
                                    pfz_error *error)
{
    return from_text((pfz_span){data, size}, parse_jit_map, symbols, error);
}
