/* Names each stub of a procedure linkage table by the relocation of the slot that it jumps through.
 */
#include "lib/base/bytes.h"
#include "lib/base/error.h"
#include "lib/symbols/table.h"

#include <stdlib.h>

enum {
    LONGEST_NAME = 4096,
    /* Stubs may share a long name, which is copied for each. */
    MOST_TEXT = 64 << 20,
    /* A linked file has two or three. */
    MOST_RELOCATION_SECTIONS = 8,
};

typedef struct relocation {
    uint64_t slot, symbol, addend;
} relocation;

typedef struct namer {
    const pfz_elf *elf;
    const pfz_symbols *functions;
    pfz_symbols *stubs;
    pfz_buf relocations;
    pfz_bytes dynamic_symbols, dynamic_names;
    uint32_t irelative; /* the type of relocation whose addend is an ifunc's resolver */
} namer;

static void read_relocations(namer *n, const pfz_elf_section *section)
{
    size_t word = n->elf->wide ? 8 : 4, size = word * (section->type == PFZ_SHT_RELA ? 3 : 2);
    unsigned type_bits = n->elf->wide ? 32 : 8;
    pfz_cursor in = pfz_cursor_over(section->bytes.data, section->bytes.size, n->elf->order);
    for (const uint8_t *row; (row = pfz_take(&in, size));) {
        uint64_t info = pfz_load_sized(row + word, word, in.order);
        relocation found = {pfz_load_sized(row, word, in.order), info >> type_bits,
                            size > 2 * word ? pfz_load_sized(row + 2 * word, word, in.order) : 0};
        if (found.symbol || (info & pfz_low_bits(type_bits)) == n->irelative)
            pfz_buf_append(&n->relocations, &found, sizeof found);
    }
}

static int compare_slots(const void *left, const void *right)
{
    const relocation *a = left, *b = right;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

static void read_all_relocations(namer *n)
{
    pfz_elf_section section;
    for (size_t i = 0, read = 0;
         read < MOST_RELOCATION_SECTIONS && pfz_elf_section_at(n->elf, i, &section); i++) {
        if (section.type == PFZ_SHT_RELA || section.type == PFZ_SHT_REL) {
            read_relocations(n, &section);
            read++;
        }
    }
    if (n->relocations.size)
        qsort(n->relocations.data, n->relocations.size / sizeof(relocation), sizeof(relocation),
              compare_slots);
}

static const relocation *relocation_of(const namer *n, uint64_t slot)
{
    return n->relocations.size ? bsearch(&(relocation){slot}, n->relocations.data,
                                         n->relocations.size / sizeof(relocation),
                                         sizeof(relocation), compare_slots)
                               : NULL;
}

static void add_stub(namer *n, const relocation *to, uint64_t start, uint64_t size)
{
    pfz_elf_symbol symbol;
    pfz_symbol_range resolver;
    const char *name = "";
    size_t room = LONGEST_NAME;
    if (!to->symbol && pfz_symbols_find(n->functions, to->addend, &resolver)) {
        name = resolver.name;
    } else if (to->symbol && pfz_elf_symbol_at(n->elf, n->dynamic_symbols, to->symbol, &symbol) &&
               symbol.name < n->dynamic_names.size) {
        name = (const char *)n->dynamic_names.data + symbol.name;
        room = PFZ_MIN(room, n->dynamic_names.size - symbol.name);
    }
    pfz_buf *strings = &n->stubs->strings;
    pfz_symbol_entry entry = {start, start + size, strings->size, .has_size = true};
    if (!*name || strings->size > MOST_TEXT)
        return;
    pfz_buf_append(strings, name, strnlen(name, room));
    pfz_symbols_add_text(n->stubs, "@plt", 4);
    pfz_buf_append(&n->stubs->entries, &entry, sizeof entry);
}

/* Linkers differ in what surrounds the indirect jump. */
static void name_x86_stubs(namer *n, const pfz_elf_section *plt)
{
    enum {
        JUMP_SIZE = 6
    };
    size_t size = (plt->entry_size ? plt->entry_size : plt->alignment) == 8 ? 8 : 16;
    pfz_elf_section got = {0};
    if (!pfz_elf_section_named(n->elf, ".got.plt", &got))
        pfz_elf_section_named(n->elf, ".got", &got);
    for (size_t at = 0; at + JUMP_SIZE <= plt->bytes.size; at++) {
        const uint8_t *code = plt->bytes.data + at;
        if (code[0] != 0xff || (code[1] != 0x25 && code[1] != 0xa3))
            continue;
        uint64_t base = code[1] == 0xa3                 ? got.address
                        : n->elf->machine == PFZ_EM_386 ? 0
                                                        : plt->address + at + JUMP_SIZE;
        uint64_t slot = base + (uint64_t)(int64_t)(int32_t)pfz_load32(code + 2, PFZ_LITTLE_ENDIAN);
        const relocation *to = relocation_of(n, n->elf->wide ? slot : (uint32_t)slot);
        if (to)
            add_stub(n, to, plt->address + at / size * size, size);
    }
}

/* From `adrp x16` or the `bti c` before it, through `ldr x17`, to `br x17`. */
static void name_arm64_stubs(namer *n, const pfz_elf_section *plt)
{
    pfz_cursor in = pfz_cursor_over(plt->bytes.data, plt->bytes.size, PFZ_LITTLE_ENDIAN);
    uint64_t start = 0, slot = 0;
    uint32_t previous = 0;
    for (uint64_t at = plt->address; in.left >= 4; at += 4) {
        uint32_t code = pfz_take32(&in);
        if ((code & 0x9f00001f) == 0x90000010) {
            uint64_t pages = (code >> 5 & 0x7ffff) << 2 | (code >> 29 & 3);
            start = previous == 0xd503245f ? at - 4 : at;
            slot = (at & ~UINT64_C(0xfff)) + (((pages ^ PFZ_BIT(20)) - PFZ_BIT(20)) << 12);
        } else if ((code & 0xffc003ff) == 0xf9400211) {
            slot += UINT64_C(8) * (code >> 10 & 0xfff);
        } else if (code == 0xd61f0220 && relocation_of(n, slot)) {
            add_stub(n, relocation_of(n, slot), start, at + 4 - start);
        }
        previous = code;
    }
}

static const struct machine {
    uint16_t machine;
    uint32_t irelative;
    void (*decode)(namer *n, const pfz_elf_section *plt);
    uint8_t header_size, stub_size; /* without `decode`, stubs are in their relocations' order */
} machines[] = {
    {PFZ_EM_X86_64, 37, name_x86_stubs},      {PFZ_EM_386, 42, name_x86_stubs},
    {PFZ_EM_AARCH64, 1032, name_arm64_stubs}, {PFZ_EM_ARM, 160, NULL, 20, 12},
    {PFZ_EM_RISCV, 58, NULL, 32, 16},         {PFZ_EM_LOONGARCH, 12, NULL, 32, 16},
    {PFZ_EM_S390, 61, NULL, 32, 32},
};

static void name_in_order(namer *n, const struct machine *machine)
{
    pfz_elf_section plt, table;
    if (!pfz_elf_section_named(n->elf, ".plt", &plt) ||
        (!pfz_elf_section_named(n->elf, ".rela.plt", &table) &&
         !pfz_elf_section_named(n->elf, ".rel.plt", &table)))
        return;
    read_relocations(n, &table);
    const relocation *all = (const void *)n->relocations.data;
    size_t count = n->relocations.size / sizeof *all;
    /* Any other size means another layout, in which these names would be wrong. */
    if (plt.size != machine->header_size + (uint64_t)count * machine->stub_size)
        return;
    for (size_t i = 0; i < count; i++)
        add_stub(n, &all[i], plt.address + machine->header_size + i * machine->stub_size,
                 machine->stub_size);
}

static void name_stubs(namer *n, const struct machine *machine)
{
    static const char *const tables[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    pfz_elf_section section, names;
    n->irelative = machine->irelative;
    if (pfz_elf_section_of_type(n->elf, PFZ_SHT_DYNSYM, &section) &&
        pfz_elf_section_at(n->elf, section.link, &names)) {
        n->dynamic_symbols = section.bytes;
        n->dynamic_names = names.bytes;
    }
    if (!machine->decode) {
        name_in_order(n, machine);
        return;
    }
    read_all_relocations(n);
    for (size_t i = 0; i < PFZ_COUNT(tables); i++) {
        if (pfz_elf_section_named(n->elf, tables[i], &section))
            machine->decode(n, &section);
    }
}

pfz_status pfz_symbols_from_plt(const pfz_elf *elf, const pfz_symbols *functions,
                                pfz_symbols **stubs, pfz_error *error)
{
    namer n = {elf, functions, *stubs = pfz_symbols_new()};
    if (!*stubs)
        return pfz_fail_no_memory(error);
    for (size_t i = 0; i < PFZ_COUNT(machines) && !elf->is_relocatable; i++) {
        if (machines[i].machine == elf->machine)
            name_stubs(&n, &machines[i]);
    }
    pfz_status status = n.relocations.failed ? pfz_fail_no_memory(error) : PFZ_OK;
    pfz_buf_free(&n.relocations);
    return pfz_symbols_finish(stubs, status, error);
}
