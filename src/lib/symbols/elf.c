#include "lib/symbols/elf.h"

#include "lib/base/bytes.h"
#include "lib/base/error.h"

enum {
    IDENT_SIZE = 16,
    ET_REL = 1,
    ET_DYN = 3,
    PT_NOTE = 4,
    SHT_NOTE = 7,
    SHT_NOBITS = 8,
    SHN_XINDEX = 0xffff,
    NOTE_BUILD_ID = 3,
    MAX_NOTE_BYTES = 1 << 20,
};

/* A field's offset and size, for the 32-bit and the 64-bit class. */
typedef struct field {
    uint8_t offset[2], size[2];
} field;

/* clang-format off */
static const field
    e_type       = {{16, 16}, {2, 2}}, e_machine  = {{18, 18}, {2, 2}},
    e_phoff      = {{28, 32}, {4, 8}}, e_shoff    = {{32, 40}, {4, 8}},
    e_phentsize  = {{42, 54}, {2, 2}}, e_phnum    = {{44, 56}, {2, 2}},
    e_shentsize  = {{46, 58}, {2, 2}}, e_shnum    = {{48, 60}, {2, 2}},
    e_shstrndx   = {{50, 62}, {2, 2}},
    p_type       = {{ 0,  0}, {4, 4}}, p_offset   = {{ 4,  8}, {4, 8}},
    p_vaddr      = {{ 8, 16}, {4, 8}}, p_filesz   = {{16, 32}, {4, 8}},
    sh_name      = {{ 0,  0}, {4, 4}},
    sh_type      = {{ 4,  4}, {4, 4}}, sh_flags   = {{ 8,  8}, {4, 8}},
    sh_addr      = {{12, 16}, {4, 8}}, sh_offset  = {{16, 24}, {4, 8}},
    sh_size      = {{20, 32}, {4, 8}}, sh_link    = {{24, 40}, {4, 4}},
    sh_addralign = {{32, 48}, {4, 8}}, sh_entsize = {{36, 56}, {4, 8}},
    st_name      = {{ 0,  0}, {4, 4}}, st_value   = {{ 4,  8}, {4, 8}},
    st_size      = {{ 8, 16}, {4, 8}}, st_info    = {{12,  4}, {1, 1}},
    st_shndx     = {{14,  6}, {2, 2}};
/* clang-format on */

static const uint8_t header_size[] = {52, 64}, segment_size[] = {32, 56}, section_size[] = {40, 64},
                     symbol_size[] = {16, 24};

static inline uint64_t get(const pfz_elf *elf, const uint8_t *row, field which)
{
    return pfz_load_sized(row + which.offset[elf->wide], which.size[elf->wide], elf->order);
}

static const uint8_t *row_of(pfz_bytes table, uint64_t index, size_t row_size)
{
    return index < table.size / row_size ? table.data + (size_t)index * row_size : NULL;
}

/* False, and empty, when the table does not lie within the file. */
static bool locate(const pfz_elf *elf, uint64_t offset, uint64_t count, size_t row_size,
                   pfz_bytes *table)
{
    bool is_inside = offset <= elf->file.size && count <= (elf->file.size - offset) / row_size;
    *table = is_inside ? (pfz_bytes){elf->file.data + offset, (size_t)count * row_size}
                       : (pfz_bytes){elf->file.data, 0};
    return is_inside || count == 0;
}

bool pfz_elf_segment_at(const pfz_elf *elf, size_t index, pfz_elf_segment *segment)
{
    const uint8_t *row = row_of(elf->segments, index, segment_size[elf->wide]);
    if (!row)
        return false;
    *segment = (pfz_elf_segment){(uint32_t)get(elf, row, p_type), get(elf, row, p_offset),
                                 get(elf, row, p_filesz), get(elf, row, p_vaddr)};
    locate(elf, segment->offset, segment->size, 1, &segment->bytes);
    return true;
}

bool pfz_elf_section_at(const pfz_elf *elf, size_t index, pfz_elf_section *section)
{
    const uint8_t *row = row_of(elf->sections, index, section_size[elf->wide]);
    if (!row)
        return false;
    *section = (pfz_elf_section){
        .index = index,
        .name = (uint32_t)get(elf, row, sh_name),
        .type = (uint32_t)get(elf, row, sh_type),
        .link = (uint32_t)get(elf, row, sh_link),
        .flags = get(elf, row, sh_flags),
        .address = get(elf, row, sh_addr),
        .offset = get(elf, row, sh_offset),
        .size = get(elf, row, sh_size),
        .alignment = get(elf, row, sh_addralign),
        .entry_size = get(elf, row, sh_entsize),
    };
    locate(elf, section->offset, section->type == SHT_NOBITS ? 0 : section->size, 1,
           &section->bytes);
    return true;
}

bool pfz_elf_section_named(const pfz_elf *elf, const char *name, pfz_elf_section *section)
{
    size_t size = strlen(name) + 1;
    pfz_bytes names = elf->section_names;
    for (size_t i = 0; pfz_elf_section_at(elf, i, section); i++) {
        if (section->name < names.size && size <= names.size - section->name &&
            memcmp(names.data + section->name, name, size) == 0)
            return true;
    }
    return false;
}

bool pfz_elf_section_of_type(const pfz_elf *elf, uint32_t type, pfz_elf_section *section)
{
    for (size_t i = 0; pfz_elf_section_at(elf, i, section); i++) {
        if (section->type == type)
            return true;
    }
    return false;
}

bool pfz_elf_symbol_at(const pfz_elf *elf, pfz_bytes table, uint64_t index, pfz_elf_symbol *symbol)
{
    const uint8_t *row = row_of(table, index, symbol_size[elf->wide]);
    if (!row)
        return false;
    uint8_t info = (uint8_t)get(elf, row, st_info);
    *symbol = (pfz_elf_symbol){
        .name = (uint32_t)get(elf, row, st_name),
        .type = info & 15,
        .binding = info >> 4,
        .section = (uint16_t)get(elf, row, st_shndx),
        .value = get(elf, row, st_value),
        .size = get(elf, row, st_size),
    };
    return true;
}

bool pfz_binary_id_matches(const pfz_binary_id *a, const pfz_binary_id *b)
{
    for (size_t i = 0; i < sizeof a->bytes; i++)
        if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
            return false;
    return a->size && b->size;
}

pfz_binary_id pfz_binary_id_in_notes(const void *notes, size_t size, pfz_byte_order order)
{
    pfz_binary_id id = {0};
    for (pfz_cursor in = pfz_cursor_over(notes, size, order); in.left && !id.size;) {
        uint64_t name_size = pfz_take32(&in);
        uint64_t value_size = pfz_take32(&in);
        uint32_t type = pfz_take32(&in);
        const uint8_t *name = pfz_take(&in, (name_size + 3) / 4 * 4);
        const uint8_t *value = pfz_take(&in, value_size);
        if (name && value && type == NOTE_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4)) {
            id.size = (uint8_t)PFZ_MIN(value_size, sizeof id.bytes);
            memcpy(id.bytes, value, id.size);
        }
        pfz_take(&in, -value_size % 4);
    }
    return id;
}

static void read_notes(pfz_elf *elf, pfz_bytes notes, size_t *budget)
{
    size_t size = PFZ_MIN(notes.size, *budget);
    *budget -= size;
    elf->id = pfz_binary_id_in_notes(notes.data, size, elf->order);
}

/* The sections come first, as a debug file's segments may point at the wrong bytes. */
static void find_id(pfz_elf *elf)
{
    size_t budget = MAX_NOTE_BYTES;
    pfz_elf_section section;
    pfz_elf_segment segment;
    for (size_t i = 0; !elf->id.size && pfz_elf_section_at(elf, i, &section); i++) {
        if (section.type == SHT_NOTE)
            read_notes(elf, section.bytes, &budget);
    }
    for (size_t i = 0; !elf->id.size && pfz_elf_segment_at(elf, i, &segment); i++) {
        if (segment.type == PT_NOTE)
            read_notes(elf, segment.bytes, &budget);
    }
}

static bool locate_sections(pfz_elf *elf)
{
    const uint8_t *header = elf->file.data;
    uint64_t offset = get(elf, header, e_shoff), count = get(elf, header, e_shnum);
    uint64_t names = get(elf, header, e_shstrndx);
    size_t row_size = section_size[elf->wide];
    pfz_elf_section section;
    if (offset == 0)
        return true;
    /* Numbers that are too large for the header are in the first section. */
    if (locate(elf, offset, 1, row_size, &elf->sections) && pfz_elf_section_at(elf, 0, &section)) {
        count = count ? count : section.size;
        names = names == SHN_XINDEX ? section.link : names;
    }
    if (get(elf, header, e_shentsize) != row_size ||
        !locate(elf, offset, count, row_size, &elf->sections))
        return false;
    if (pfz_elf_section_at(elf, (size_t)names, &section))
        elf->section_names = section.bytes;
    return true;
}

pfz_status pfz_elf_open(pfz_elf *elf, const void *data, size_t size, pfz_error *error)
{
    const uint8_t *header = data;
    *elf = (pfz_elf){{data, size}};
    if (size < IDENT_SIZE || memcmp(header, "\177ELF", 4) != 0)
        return pfz_fail(error, PFZ_ERR_INVALID, 0, "not an ELF file");
    if (header[4] < 1 || header[4] > 2 || header[5] < 1 || header[5] > 2)
        return pfz_fail(error, PFZ_ERR_INVALID, 4, "unknown ELF class or byte order");
    elf->wide = header[4] == 2;
    elf->order = header[5] == 2 ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    if (size < header_size[elf->wide])
        return pfz_fail(error, PFZ_ERR_TRUNCATED, size, "the ELF header is cut short");
    uint64_t type = get(elf, header, e_type), count = get(elf, header, e_phnum);
    if (type < ET_REL || type > ET_DYN)
        return pfz_fail(error, PFZ_ERR_UNSUPPORTED, IDENT_SIZE,
                        "no executable, shared object or module");
    elf->is_relocatable = type == ET_REL;
    elf->machine = (uint16_t)get(elf, header, e_machine);

    if (count > PFZ_ELF_MAX_SEGMENTS)
        return pfz_fail(error, PFZ_ERR_LIMIT, 0, "more than %d segments", PFZ_ELF_MAX_SEGMENTS);
    if ((count && get(elf, header, e_phentsize) != segment_size[elf->wide]) ||
        !locate(elf, get(elf, header, e_phoff), count, segment_size[elf->wide], &elf->segments))
        return pfz_fail(error, PFZ_ERR_INVALID, 0,
                        "the segment table is malformed or outside the file");
    if (!locate_sections(elf))
        return pfz_fail(error, PFZ_ERR_INVALID, 0,
                        "the section table is malformed or outside the file");
    find_id(elf);
    return PFZ_OK;
}
