/* ELF files, kallsyms and JIT maps: a symbol that is found holds the address that was asked for. */
#include "lib/symbols/symbols.h"
#include "harness/harness.h"

#include <string.h>

typedef pfz_status table_reader(const void *data, size_t size, pfz_symbols **symbols,
                                pfz_error *error);

static void check_address(const pfz_symbols *symbols, uint64_t address)
{
    pfz_symbol_range symbol;
    pfz_symbol_range first;
    if (!pfz_symbols_find(symbols, address, &symbol))
        return;
    REQUIRE(symbol.start <= address && address < symbol.end);
    const char *aliases[8] = {0};
    for (size_t count = pfz_symbols_aliases(symbols, &symbol, aliases, PFZ_COUNT(aliases));
         count--;)
        REQUIRE(aliases[count] && *aliases[count]);
    REQUIRE(pfz_symbols_first(symbols, symbol.module, symbol.name, &first));
    REQUIRE(first.start <= symbol.start && strcmp(first.name, symbol.name) == 0);
}

static void check_table(const pfz_symbols *symbols, pfz_rng *rng)
{
    REQUIRE(pfz_symbols_binary_id(symbols)->size <= sizeof(((pfz_binary_id *)0)->bytes));
    pfz_symbol_range symbol = {0};
    uint64_t address = pfz_symbols_first(symbols, "", NULL, &symbol) ? symbol.start : 0;
    for (unsigned i = 0; i < 16; i++) {
        check_address(symbols, address - 1);
        check_address(symbols, address);
        address = pfz_symbols_find(symbols, address, &symbol) ? symbol.end : address + PFZ_BIT(i);
    }
    if (pfz_symbols_address_of_offset(symbols, pfz_rng_boundary(rng, 16), &address))
        check_address(symbols, address);
    check_address(symbols, UINT64_MAX);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    static table_reader *const readers[] = {
        pfz_symbols_from_elf,
        pfz_symbols_from_kallsyms,
        pfz_symbols_from_jit_map,
    };
    for (size_t i = 0; i < PFZ_COUNT(readers); i++) {
        pfz_symbols *symbols;
        pfz_error error;
        if (pfz_rng_one_in(rng, 8))
            allocations_fail_after(pfz_rng_below(rng, 6));
        pfz_status status = readers[i](data, size, &symbols, &error);
        allocations_restore();
        REQUIRE((status == PFZ_OK) == (symbols != NULL));
        if (symbols)
            check_table(symbols, rng);
        else
            harness_check_error(&error);
        pfz_symbols_free(symbols);
    }
    pfz_elf elf;
    pfz_symbols *functions = NULL, *stubs = NULL;
    if (!pfz_elf_open(&elf, data, size, NULL) &&
        !pfz_symbols_from_elf(data, size, &functions, NULL) &&
        !pfz_symbols_from_plt(&elf, functions, &stubs, NULL))
        check_table(stubs, rng);
    pfz_symbols_free(stubs);
    pfz_symbols_free(functions);
    pfz_binary_id id = pfz_binary_id_in_notes(data, size, PFZ_LITTLE_ENDIAN);
    REQUIRE(pfz_binary_id_matches(&id, &id) == (id.size > 0));
}
