#include "lib/symbols/table.h"

#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The bits of a rank from here up do not depend on the name. */
    STRENGTH_SHIFT = 46
};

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

/*
 * Prefers a size, then a function, a strong binding, few leading underscores, a long name and an
 * early entry. Of aliases with no size the last wins, as the others end where it starts.
 */
static uint64_t rank_of(const pfz_symbols *table, const pfz_symbol_entry *entry, uint32_t position)
{
    const char *name = table->strings.data + entry->name;
    if (!*name)
        return 0;
    if (!entry->has_size)
        return (uint64_t)position + 1;
    uint64_t underscores = 0;
    while (underscores < 15 && name[underscores] == '_')
        underscores++;
    return PFZ_BIT(49) | (uint64_t)!entry->is_label << 48 |
           (uint64_t)entry->binding << STRENGTH_SHIFT | (15 - underscores) << 42 |
           (uint64_t)strnlen(name, 1023) << 32 | (UINT32_MAX - position);
}

static int compare_entries(const void *left, const void *right)
{
    const pfz_symbol_entry *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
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
    bool is_sorted = true; /* as kallsyms is, until a module is loaded */
    for (size_t i = 0; i < count; i++) {
        entries[i].rank = rank_of(table, &entries[i], (uint32_t)i);
        is_sorted &= i == 0 || compare_entries(&entries[i - 1], &entries[i]) <= 0;
    }
    if (!is_sorted)
        qsort(entries, count, sizeof *entries, compare_entries);
    settle_ends(entries, count);
    return PFZ_OK;
}

const pfz_binary_id *pfz_symbols_binary_id(const pfz_symbols *symbols)
{
    return &symbols->id;
}

static pfz_symbol_range symbol_of(const pfz_symbols *symbols, const pfz_symbol_entry *entry)
{
    const char *strings = symbols->strings.data;
    return (pfz_symbol_range){
        strings + entry->name, strings + entry->module, entry->start, entry->end,
        (size_t)(entry - (const pfz_symbol_entry *)(const void *)symbols->entries.data)};
}

bool pfz_symbols_find(const pfz_symbols *symbols, uint64_t address, pfz_symbol_range *symbol)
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

size_t pfz_symbols_aliases(const pfz_symbols *symbols, const pfz_symbol_range *symbol,
                           const char **names, size_t room)
{
    size_t count;
    const pfz_symbol_entry *entries = entries_of(symbols, &count),
                           *chosen = &entries[symbol->entry];
    for (count = 0; count < room && count <= symbol->entry && chosen->rank >> STRENGTH_SHIFT;
         count++) {
        const pfz_symbol_entry *alias = chosen - count;
        if (alias->start != chosen->start || (alias->rank ^ chosen->rank) >> STRENGTH_SHIFT)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        size_t earlier = 0;
        for (size_t other = 0; other < count; other++)
            earlier += (uint32_t)(chosen - other)->rank > (uint32_t)(chosen - i)->rank;
        names[earlier] = symbols->strings.data + (chosen - i)->name;
    }
    return count;
}

bool pfz_symbols_first(const pfz_symbols *symbols, const char *module, const char *name,
                       pfz_symbol_range *symbol)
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
