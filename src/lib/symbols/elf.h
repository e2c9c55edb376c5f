/* The headers of an ELF file, of either class and byte order, read where they lie. */
#ifndef PFZ_SYMBOLS_ELF_H
#define PFZ_SYMBOLS_ELF_H

#include "perfuzz/sample.h"

enum {
    PFZ_EM_386 = 3,
    PFZ_EM_S390 = 22,
    PFZ_EM_ARM = 40,
    PFZ_EM_X86_64 = 62,
    PFZ_EM_AARCH64 = 183,
    PFZ_EM_RISCV = 243,
    PFZ_EM_LOONGARCH = 258,

    PFZ_PT_LOAD = 1,
    PFZ_PT_GNU_EH_FRAME = 0x6474e550,
    PFZ_SHT_SYMTAB = 2,
    PFZ_SHT_STRTAB = 3,
    PFZ_SHT_RELA = 4,
    PFZ_SHT_REL = 9,
    PFZ_SHT_DYNSYM = 11,
    PFZ_SHF_EXECINSTR = 4,
    /* Real files have a few, and every one costs a pass. */
    PFZ_ELF_MAX_SEGMENTS = 256,
};

/* A recording keeps no more than the first 20 bytes of a build id. Size 0 means none. */
typedef struct pfz_binary_id {
    uint8_t size;
    uint8_t bytes[20];
} pfz_binary_id;

/* Older recordings pad a short id with zeros, so the sizes do not count. No id matches nothing. */
bool pfz_binary_id_matches(const pfz_binary_id *a, const pfz_binary_id *b);
/* Looks through ELF notes, such as those of /sys/kernel/notes. */
pfz_binary_id pfz_binary_id_in_notes(const void *notes, size_t size, pfz_byte_order order);

typedef struct pfz_elf {
    pfz_bytes file;
    bool wide;
    bool is_relocatable; /* as a kernel's module is */
    pfz_byte_order order;
    uint16_t machine;
    pfz_binary_id id;
    pfz_bytes segments, sections, section_names;
} pfz_elf;

/* It points into the data, and there is nothing to free. */
pfz_status pfz_elf_open(pfz_elf *elf, const void *data, size_t size, pfz_error *error);

/* In both, `bytes` is empty unless all of them are in the file. */
typedef struct pfz_elf_segment {
    uint32_t type;
    uint64_t offset, size, address;
    pfz_bytes bytes;
} pfz_elf_segment;

typedef struct pfz_elf_section {
    size_t index;
    uint32_t name, type, link;
    uint64_t flags, address, offset, size, alignment, entry_size;
    pfz_bytes bytes;
} pfz_elf_section;

typedef struct pfz_elf_symbol {
    uint32_t name;
    uint8_t type, binding;
    uint16_t section;
    uint64_t value, size;
} pfz_elf_symbol;

/* Each is false when there is no such thing. */
bool pfz_elf_segment_at(const pfz_elf *elf, size_t index, pfz_elf_segment *segment);
bool pfz_elf_section_at(const pfz_elf *elf, size_t index, pfz_elf_section *section);
bool pfz_elf_section_named(const pfz_elf *elf, const char *name, pfz_elf_section *section);
bool pfz_elf_section_of_type(const pfz_elf *elf, uint32_t type, pfz_elf_section *section);
bool pfz_elf_symbol_at(const pfz_elf *elf, pfz_bytes table, uint64_t index, pfz_elf_symbol *symbol);

#endif
