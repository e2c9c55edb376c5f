/* The functions of an ELF file's symbol tables, and where the file loads its code. */
#include "lib/base/error.h"
#include "lib/symbols/table.h"

enum {
    SHN_LORESERVE = 0xff00,
    STT_NOTYPE = 0,
    STT_FUNC = 2,
    STT_GNU_IFUNC = 10,
    STB_LOCAL = 0,
    STB_WEAK = 2,
};

/* False for a symbol that does not name code. */
static bool read_symbol(const pfz_elf *elf, const pfz_elf_symbol *symbol, const char *name,
                        pfz_symbol_entry *entry)
{
    pfz_elf_section section;
    entry->is_label = symbol->type == STT_NOTYPE;
    /* Assemblers leave marks such as "$x" and ".L3", which are no functions. */
    if (entry->is_label ? *name == '$' || *name == '.'
                        : symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC)
        return false;
    if (symbol->section >= SHN_LORESERVE || !pfz_elf_section_at(elf, symbol->section, &section) ||
        !(section.flags & PFZ_SHF_EXECINSTR))
        return false;
    /* On Arm, the lowest bit marks Thumb code. */
    entry->start = elf->machine == PFZ_EM_ARM ? symbol->value & ~UINT64_C(1) : symbol->value;
    entry->has_size = symbol->size != 0;
    entry->binding = symbol->binding == STB_WEAK    ? PFZ_BINDING_WEAK
                     : symbol->binding == STB_LOCAL ? PFZ_BINDING_LOCAL
                                                    : PFZ_BINDING_GLOBAL;
    return symbol->size ? pfz_add(entry->start, symbol->size, &entry->end)
                        : pfz_add(section.address, section.size, &entry->end);
}

/* A module starts with its first section of code. Only its loader knows where the others lie. */
static size_t first_code_section(const pfz_elf *elf)
{
    pfz_elf_section section;
    for (size_t i = 0; pfz_elf_section_at(elf, i, &section); i++) {
        if (section.flags & PFZ_SHF_EXECINSTR && section.size)
            return i;
    }
    return SIZE_MAX;
}

static pfz_status add_table(pfz_symbols *symbols, const pfz_elf *elf, uint32_t type,
                            pfz_error *error)
{
    pfz_elf_section table, names;
    if (!pfz_elf_section_of_type(elf, type, &table))
        return PFZ_OK;
    if (table.bytes.size != table.size)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "a symbol table is outside the file");
    if (!pfz_elf_section_at(elf, table.link, &names) || names.type != PFZ_SHT_STRTAB ||
        names.bytes.size != names.size)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "the names of a symbol table are missing or outside the file");

    size_t names_at = pfz_symbols_add_text(symbols, names.bytes.data, names.bytes.size);
    size_t placed = elf->is_relocatable ? first_code_section(elf) : 0;
    pfz_elf_symbol symbol;
    for (size_t i = 0; pfz_elf_symbol_at(elf, table.bytes, i, &symbol); i++) {
        const char *name =
            symbol.name < names.size ? (const char *)names.bytes.data + symbol.name : "";
        pfz_symbol_entry entry = {.name = names_at + symbol.name};
        if (*name && (!elf->is_relocatable || symbol.section == placed) &&
            read_symbol(elf, &symbol, name, &entry))
            pfz_buf_append(&symbols->entries, &entry, sizeof entry);
    }
    return PFZ_OK;
}

pfz_status pfz_symbols_add_elf(pfz_symbols *symbols, const pfz_elf *elf, pfz_error *error)
{
    pfz_status status = add_table(symbols, elf, PFZ_SHT_SYMTAB, error);
    return status ? status : add_table(symbols, elf, PFZ_SHT_DYNSYM, error);
}

void pfz_symbols_add_segments(pfz_symbols *symbols, const pfz_elf *elf)
{
    pfz_elf_segment load;
    pfz_elf_section code;
    symbols->id = elf->id;
    for (size_t i = 0; pfz_elf_segment_at(elf, i, &load); i++) {
        if (load.type == PFZ_PT_LOAD)
            pfz_buf_append(&symbols->segments, &(pfz_segment){load.offset, load.size, load.address},
                           sizeof(pfz_segment));
    }
    /* The files of `perf inject --jit` have sections alone. */
    bool has_none = symbols->segments.size == 0 && !elf->is_relocatable;
    for (size_t i = 0; has_none && i < PFZ_ELF_MAX_SEGMENTS && pfz_elf_section_at(elf, i, &code);
         i++) {
        if (code.flags & PFZ_SHF_EXECINSTR)
            pfz_buf_append(&symbols->segments, &(pfz_segment){code.offset, code.size, code.address},
                           sizeof(pfz_segment));
    }
}

pfz_status pfz_symbols_from_elf(const void *data, size_t size, pfz_symbols **symbols,
                                pfz_error *error)
{
    pfz_elf elf;
    *symbols = pfz_symbols_new();
    if (!*symbols)
        return pfz_fail_no_memory(error);
    pfz_status status = pfz_elf_open(&elf, data, size, error);
    if (!status) {
        pfz_symbols_add_segments(*symbols, &elf);
        status = pfz_symbols_add_elf(*symbols, &elf, error);
    }
    return pfz_symbols_finish(symbols, status, error);
}
