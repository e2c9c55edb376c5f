/*
 * Usage: symbol_lookup ELF_FILE <OFFSETS
 * Prints the build id, and then the function at each file offset, which is given in hex.
 */
#include "lib/symbols/symbols.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char data[1 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);

    pfz_symbols *symbols;
    pfz_error error;
    if (pfz_symbols_from_elf(data, size, &symbols, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const pfz_binary_id *id = pfz_symbols_binary_id(symbols);
    for (size_t i = 0; i < id->size; i++)
        printf("%02x", id->bytes[i]);
    putchar('\n');
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        uint64_t address;
        pfz_symbol_range symbol;
        bool found = pfz_symbols_address_of_offset(symbols, strtoull(line, NULL, 16), &address) &&
                     pfz_symbols_find(symbols, address, &symbol);
        puts(found ? symbol.name : "?");
    }
    pfz_symbols_free(symbols);
    return 0;
}
