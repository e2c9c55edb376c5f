/* Symbols that are listed as text, one a line. */
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/symbols/table.h"

#include <string.h>

enum {
    PAGE_MASK = 4095
};

typedef bool line_parser(pfz_symbols *symbols, pfz_span line, pfz_symbol_entry *entry);

static bool take_hex(pfz_span *line, uint64_t *value)
{
    pfz_span word;
    if (!pfz_span_next_word(line, &word))
        return false;
    pfz_span_consume_any_case(&word, "0x");
    return pfz_parse_digits(word, 16, value);
}

static bool parse_kallsyms_line(pfz_symbols *symbols, pfz_span line, pfz_symbol_entry *entry)
{
    pfz_span type, name, module;
    if (!take_hex(&line, &entry->start) || !pfz_span_next_word(&line, &type) || type.size != 1 ||
        !pfz_span_next_word(&line, &name))
        return false;
    entry->end = UINT64_MAX;
    if (pfz_span_is(type, "t") || pfz_span_is(type, "w"))
        entry->name = pfz_symbols_add_text(symbols, name.data, name.size);
    entry->binding = type.data[0] == 'T'   ? PFZ_BINDING_GLOBAL
                     : type.data[0] == 't' ? PFZ_BINDING_LOCAL
                                           : PFZ_BINDING_WEAK;
    if (!pfz_span_next_word(&line, &module))
        return true;
    if (!pfz_span_consume(&module, "[") || !pfz_span_cut(&module, ']', &name))
        return false;
    entry->module = pfz_symbols_add_text(symbols, name.data, name.size);
    return true;
}

static bool parse_jit_line(pfz_symbols *symbols, pfz_span line, pfz_symbol_entry *entry)
{
    uint64_t size;
    if (!take_hex(&line, &entry->start) || !take_hex(&line, &size))
        return false;
    pfz_span name = pfz_span_trim(line);
    entry->name = pfz_symbols_add_text(symbols, name.data, name.size);
    entry->has_size = true;
    return pfz_add(entry->start, size, &entry->end);
}

static pfz_status parse_lines(pfz_symbols *symbols, pfz_span text, line_parser *parse,
                              const char *form, pfz_error *error)
{
    if (pfz_is_utf16(text))
        return pfz_fail(error, PFZ_ERR_INVALID, 0, "the text is UTF-16; save it as UTF-8");
    bool has_address = false;
    pfz_lines lines = {.rest = text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        pfz_symbol_entry entry = {0};
        if (pfz_span_trim(line).size == 0)
            continue;
        if (!parse(symbols, line, &entry))
            return pfz_fail(error, PFZ_ERR_INVALID, (uint64_t)(line.data - text.data),
                            "line %zu is not \"%s\": %.*s", lines.number, form,
                            PFZ_SPAN_ARGS(line));
        has_address |= entry.start != 0;
        pfz_buf_append(&symbols->entries, &entry, sizeof entry);
    }
    if (has_address)
        return PFZ_OK;
    return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s",
                    symbols->entries.size ? "every address is 0, as for a user who may not see them"
                                          : "it lists no symbols");
}

static pfz_status from_lines(pfz_span text, line_parser *parse, const char *form,
                             pfz_symbols **symbols, pfz_error *error)
{
    *symbols = pfz_symbols_new();
    if (!*symbols)
        return pfz_fail_no_memory(error);
    return pfz_symbols_finish(symbols, parse_lines(*symbols, text, parse, form, error), error);
}

/* Nothing tells the size of the last symbol of the kernel or a module, so it ends with its page. */
static void end_last_symbols(pfz_symbols *symbols)
{
    pfz_symbol_entry *entries = (void *)symbols->entries.data;
    size_t count = symbols->entries.size / sizeof *entries;
    const char *strings = symbols->strings.data;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count ||
                       strcmp(strings + entries[i].module, strings + entries[i + 1].module) != 0;
        uint64_t last_byte = entries[i].start | PAGE_MASK;
        if (is_last && entries[i].end > last_byte)
            entries[i].end = last_byte + 1;
    }
}

pfz_status pfz_symbols_from_kallsyms(const void *data, size_t size, pfz_symbols **symbols,
                                     pfz_error *error)
{
    pfz_status status = from_lines((pfz_span){data, size}, parse_kallsyms_line,
                                   "ADDRESS TYPE NAME [MODULE]", symbols, error);
    if (*symbols)
        end_last_symbols(*symbols);
    return status;
}

pfz_status pfz_symbols_from_jit_map(const void *data, size_t size, pfz_symbols **symbols,
                                    pfz_error *error)
{
    return from_lines((pfz_span){data, size}, parse_jit_line, "ADDRESS SIZE NAME", symbols, error);
}
