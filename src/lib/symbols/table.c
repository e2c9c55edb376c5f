#include "lib/symbols/table.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

pfz_symbols *pfz_symbols_new(void)
{
    pfz_symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols)
        pfz_buf_putc(&symbols->strings, '\0');
    return symbols;
}

void pfz_symbols_free(pfz_symbols *symbols)
{
    if (!symbols)
        return;
    pfz_buf_free(&symbols->entries);
    pfz_buf_free(&symbols->segments);
    pfz_buf_free(&symbols->strings);
    free(symbols);
}

size_t pfz_symbols_add_text(pfz_symbols *symbols, const void *text, size_t size)
{
    size_t offset = symbols->strings.size;
    pfz_buf_append(&symbols->strings, text, size);
    pfz_buf_putc(&symbols->strings, '\0');
    return offset;
}

static pfz_symbol_entry *entries_of(const pfz_symbols *symbols, size_t *count)
{
    *count = symbols->entries.size / sizeof(pfz_symbol_entry);
    return (void *)symbols->entries.data;
}

/* Prefers a size, then a strong binding, then few leading underscores, then a long name. */
static unsigned rank_of(const pfz_symbol_entry *entry, const char *name)
{
    unsigned length = (unsigned)strnlen(name, 255), underscores = 0;
    while (underscores < 15 && name[underscores] == '_')
        underscores++;
    if (length == 0)
        return 0;
    return (unsigned)entry->has_size << 14 | (unsigned)entry->binding << 12 |
           (15 - underscores) << 8 | length;
}

static int compare_entries(const void *left, const void *right)
{
    const pfz_symbol_entry *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->name < b->name) - (a->name > b->name);
}

static void settle_ends(pfz_symbol_entry *entries, size_t count)
{
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        pfz_symbol_entry *entry = &entries[i];
        if (!entry->has_size) {
            bool is_inner_label = i > 0 && entries[widest].end > entry->start;
            if (is_inner_label)
                entry->end = entry->start;
            else if (i + 1 < count)
                entry->end = PFZ_MIN(entry->end, entries[i + 1].start);
        }
        if (entry->end >= entries[widest].end)
            widest = i;
        entry->widest = widest;
    }
}

pfz_status pfz_symbols_finish(pfz_symbols **symbols, pfz_status status, pfz_error *error)
{
    pfz_symbols *table = *symbols;
    if (!status && (table->entries.failed || table->segments.failed || table->strings.failed))
        status = pfz_fail_no_memory(error);
    if (status) {
        pfz_symbols_free(table);
        *symbols = NULL;
        return status;
    }
    size_t count;
    pfz_symbol_entry *entries = entries_of(table, &count);
    for (size_t i = 0; i < count; i++)
        entries[i].rank = rank_of(&entries[i], table->strings.data + entries[i].name);
    if (count)
        qsort(entries, count, sizeof *entries, compare_entries);
    settle_ends(entries, count);
    return PFZ_OK;
}

const pfz_binary_id *pfz_symbols_binary_id(const pfz_symbols *symbols)
{
    return &symbols->id;
}

bool pfz_binary_id_matches(const pfz_binary_id *a, const pfz_binary_id *b)
{
    for (size_t i = 0; i < sizeof a->bytes; i++)
        if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
            return false;
    return a->size && b->size;
}

static pfz_symbol symbol_of(const pfz_symbols *symbols, const pfz_symbol_entry *entry)
{
    const char *strings = symbols->strings.data;
    return (pfz_symbol){strings + entry->name, strings + entry->module, entry->start, entry->end};
}

bool pfz_symbols_find(const pfz_symbols *symbols, uint64_t address, pfz_symbol *symbol)
{
    size_t low = 0, high;
    const pfz_symbol_entry *entries = entries_of(symbols, &high);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    const pfz_symbol_entry *entry = &entries[low - 1];
    if (address >= entry->end)
        entry = &entries[entry->widest];
    *symbol = symbol_of(symbols, entry);
    return address < entry->end && symbol->name[0];
}

bool pfz_symbols_first(const pfz_symbols *symbols, const char *module, const char *name,
                       pfz_symbol *symbol)
{
    size_t count;
    const pfz_symbol_entry *entries = entries_of(symbols, &count);
    for (size_t i = 0; i < count; i++) {
        *symbol = symbol_of(symbols, &entries[i]);
        if (symbol->name[0] && strcmp(symbol->module, module) == 0 &&
            (!name || strcmp(symbol->name, name) == 0))
            return true;
    }
    return false;
}

bool pfz_symbols_address_of_offset(const pfz_symbols *symbols, uint64_t offset, uint64_t *address)
{
    const pfz_segment *segments = (const void *)symbols->segments.data;
    for (size_t i = 0; i < symbols->segments.size / sizeof *segments; i++) {
        if (offset >= segments[i].offset && offset - segments[i].offset < segments[i].size) {
            *address = segments[i].address + (offset - segments[i].offset);
            return true;
        }
    }
    return false;
}
