/* The kernel's functions, by name and by address. Only root sees where they are. */
#ifndef PFZ_RUNTIME_SYMBOLS_H
#define PFZ_RUNTIME_SYMBOLS_H

#include "guest/runtime/files.h"

#include <sys/mman.h>

#define MOST_SYMBOLS (1 << 19)

/* In the order of their addresses. Each ends where the next begins. */
static struct symbol {
    uint64_t address;
    char name[56];
} * symbols, *last_symbol;

/* Children get no copy, which would make each fork slow. */
static void load_symbols(void)
{
    const size_t size = MOST_SYMBOLS * sizeof *symbols;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FILE *list = memory == MAP_FAILED ? NULL : fopen("/proc/kallsyms", "re");
    char line[640], *rest;

    if (!list)
        return;
    madvise(memory, size, MADV_DONTFORK);
    last_symbol = symbols = memory;
    while (last_symbol < symbols + MOST_SYMBOLS - 1 && fgets(line, sizeof line, list)) {
        last_symbol->address = strtoull(line, &rest, 16);
        if (strcmp(rest + 2, " _etext\n") == 0)
            break;
        if (!strchr("tTW", rest[1]) || strncmp(rest + 3, "__pfx_", 6) == 0)
            continue;
        memcpy(last_symbol->name, rest + 3, strcspn(rest + 3, "\t\n") % sizeof symbols->name);
        last_symbol++;
    }
    fclose(list);
}

/* Failing that very name, it takes what another build calls the function. NULL if there is none. */
static const struct symbol *find_symbol(const char *name)
{
    size_t stem = strcspn(name, ".");
    const struct symbol *like = NULL;

    if (!symbols)
        load_symbols();
    if (stem > 7 && strncmp(name + stem - 7, "_nested", 7) == 0)
        stem -= 7;
    for (const struct symbol *each = symbols; each && each < last_symbol && each->address; each++) {
        if (each->name[0] != name[0] || strncmp(each->name, name, stem) != 0)
            continue;
        const char *rest = each->name + stem;
        if (strcmp(rest, name + stem) == 0)
            return each;
        if (!*rest || strcmp(rest, "_nested") == 0 || (*rest == '.' && !strstr(rest, "cold")))
            like = like ? like : each;
    }
    return like;
}

#endif
