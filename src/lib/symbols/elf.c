/* The parts of an ELF file that name its code: segments, the build id and symbol tables. */
#include "lib/base/bytes.h"
#include "lib/base/error.h"
#include "lib/symbols/table.h"

enum {
    IDENT_SIZE = 16,
    FILE_EXECUTABLE = 2,
    FILE_SHARED = 3,
    MACHINE_ARM = 40,
    SEGMENT_LOAD = 1,
    SEGMENT_NOTE = 4,
    SECTION_SYMTAB = 2,
    SECTION_STRTAB = 3,
    SECTION_NOTE = 7,
    SECTION_DYNSYM = 11,
    SECTION_IS_CODE = 4,
    FIRST_RESERVED_SECTION = 0xff00,
    SYMBOL_LABEL = 0,
    SYMBOL_FUNCTION = 2,
    SYMBOL_INDIRECT_FUNCTION = 10,
    BIND_LOCAL = 0,
    BIND_WEAK = 2,
    NOTE_BUILD_ID = 3,
    /* Real files have a few of each, and every one costs a pass. */
    MAX_SEGMENTS = 256,
    MAX_NOTE_BYTES = 1 << 20,
};

/* A field's offset and size, for the 32-bit and the 64-bit class. */
typedef struct field {
    uint8_t offset[2], size[2];
} field;

/* clang-format off */
static const field
    e_type      = {{16, 16}, {2, 2}}, e_machine   = {{18, 18}, {2, 2}},
    e_phoff     = {{28, 32}, {4, 8}}, e_shoff     = {{32, 40}, {4, 8}},
    e_phentsize = {{42, 54}, {2, 2}}, e_phnum     = {{44, 56}, {2, 2}},
    e_shentsize = {{46, 58}, {2, 2}}, e_shnum     = {{48, 60}, {2, 2}},
    p_type      = {{ 0,  0}, {4, 4}}, p_offset    = {{ 4,  8}, {4, 8}},
    p_vaddr     = {{ 8, 16}, {4, 8}}, p_filesz    = {{16, 32}, {4, 8}},
    sh_type     = {{ 4,  4}, {4, 4}}, sh_flags    = {{ 8,  8}, {4, 8}},
    sh_addr     = {{12, 16}, {4, 8}}, sh_offset   = {{16, 24}, {4, 8}},
    sh_size     = {{20, 32}, {4, 8}}, sh_link     = {{24, 40}, {4, 4}},
    st_name     = {{ 0,  0}, {4, 4}}, st_value    = {{ 4,  8}, {4, 8}},
    st_size     = {{ 8, 16}, {4, 8}}, st_info     = {{12,  4}, {1, 1}},
    st_shndx    = {{14,  6}, {2, 2}};
/* clang-format on */

static const uint8_t header_size[] = {52, 64}, segment_size[] = {32, 56}, section_size[] = {40, 64},
                     symbol_size[] = {16, 24};

typedef struct elf_table {
    const uint8_t *rows;
    size_t count, row_size;
} elf_table;

typedef struct elf_file {
    const uint8_t *data;
    size_t size;
    bool wide;
    pfz_byte_order order;
    elf_table segments, sections;
    size_t note_bytes_read;
    pfz_symbols *symbols;
    pfz_error *error;
} elf_file;

static uint64_t get(const elf_file *elf, const uint8_t *row, field which)
{
    return pfz_load_sized(row + which.offset[elf->wide], which.size[elf->wide], elf->order);
}

static const uint8_t *row_of(elf_table table, uint64_t index)
{
    return index < table.count ? table.rows + (size_t)index * table.row_size : NULL;
}

/* False when the table does not lie within the file. */
static bool locate(const elf_file *elf, uint64_t offset, uint64_t count, size_t row_size,
                   elf_table *table)
{
    *table = (elf_table){elf->data, 0, row_size};
    if (count == 0)
        return true;
    if (offset > elf->size || count > (elf->size - offset) / row_size)
        return false;
    *table = (elf_table){elf->data + offset, (size_t)count, row_size};
    return true;
}

static bool locate_section(const elf_file *elf, const uint8_t *section, size_t row_size,
                           elf_table *table)
{
    return locate(elf, get(elf, section, sh_offset), get(elf, section, sh_size) / row_size,
                  row_size, table);
}

static pfz_status refuse(const elf_file *elf, const uint8_t *at, const char *cause)
{
    return pfz_fail(elf->error, PFZ_ERR_INVALID, (uint64_t)(at - elf->data), "%s", cause);
}

static pfz_status read_header(elf_file *elf)
{
    const uint8_t *header = elf->data;
    if (elf->size < IDENT_SIZE || memcmp(header, "\177ELF", 4) != 0)
        return pfz_fail(elf->error, PFZ_ERR_INVALID, 0, "not an ELF file");
    if (header[4] < 1 || header[4] > 2 || header[5] < 1 || header[5] > 2)
        return refuse(elf, header + 4, "unknown ELF class or byte order");
    elf->wide = header[4] == 2;
    elf->order = header[5] == 2 ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    if (elf->size < header_size[elf->wide])
        return pfz_fail(elf->error, PFZ_ERR_TRUNCATED, elf->size, "the ELF header is cut short");
    uint64_t type = get(elf, header, e_type);
    if (type != FILE_EXECUTABLE && type != FILE_SHARED)
        return pfz_fail(elf->error, PFZ_ERR_UNSUPPORTED, IDENT_SIZE,
                        "neither an executable nor a shared object");

    uint64_t count = get(elf, header, e_phnum);
    if (count > MAX_SEGMENTS)
        return pfz_fail(elf->error, PFZ_ERR_LIMIT, 0, "more than %d segments", MAX_SEGMENTS);
    if ((count && get(elf, header, e_phentsize) != segment_size[elf->wide]) ||
        !locate(elf, get(elf, header, e_phoff), count, segment_size[elf->wide], &elf->segments))
        return refuse(elf, header, "the segment table is malformed or outside the file");

    uint64_t offset = get(elf, header, e_shoff);
    if (offset == 0)
        return PFZ_OK;
    count = get(elf, header, e_shnum);
    /* A count that is too large for the header is in the first section's size. */
    if (count == 0 && locate(elf, offset, 1, section_size[elf->wide], &elf->sections))
        count = get(elf, elf->sections.rows, sh_size);
    if (get(elf, header, e_shentsize) != section_size[elf->wide] ||
        !locate(elf, offset, count, section_size[elf->wide], &elf->sections))
        return refuse(elf, header, "the section table is malformed or outside the file");
    return PFZ_OK;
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

static void read_notes(elf_file *elf, uint64_t offset, uint64_t size)
{
    elf_table notes;
    size = PFZ_MIN(size, MAX_NOTE_BYTES - elf->note_bytes_read);
    if (elf->symbols->id.size || !locate(elf, offset, size, 1, &notes))
        return;
    elf->note_bytes_read += notes.count;
    elf->symbols->id = pfz_binary_id_in_notes(notes.rows, notes.count, elf->order);
}

static void read_segments(elf_file *elf)
{
    const uint8_t *row;
    for (size_t i = 0; (row = row_of(elf->segments, i)); i++) {
        pfz_segment segment = {get(elf, row, p_offset), get(elf, row, p_filesz),
                               get(elf, row, p_vaddr)};
        uint64_t type = get(elf, row, p_type);
        if (type == SEGMENT_LOAD)
            pfz_buf_append(&elf->symbols->segments, &segment, sizeof segment);
        else if (type == SEGMENT_NOTE)
            read_notes(elf, segment.offset, segment.size);
    }
}

/* False for a symbol that does not name code. */
static bool read_symbol(const elf_file *elf, const uint8_t *symbol, const uint8_t *name,
                        pfz_symbol_entry *entry)
{
    uint64_t info = get(elf, symbol, st_info), type = info & 15, bind = info >> 4;
    uint64_t index = get(elf, symbol, st_shndx), size = get(elf, symbol, st_size);
    const uint8_t *section = index < FIRST_RESERVED_SECTION ? row_of(elf->sections, index) : NULL;
    if (!section || !(get(elf, section, sh_flags) & SECTION_IS_CODE))
        return false;
    /* Assemblers leave marks such as "$x" and ".L3", which are no functions. */
    bool is_label = type == SYMBOL_LABEL && *name != '$' && *name != '.';
    if (!is_label && type != SYMBOL_FUNCTION && type != SYMBOL_INDIRECT_FUNCTION)
        return false;

    entry->start = get(elf, symbol, st_value);
    if (get(elf, elf->data, e_machine) == MACHINE_ARM)
        entry->start &= ~UINT64_C(1); /* the bit marks Thumb code */
    entry->has_size = size != 0;
    entry->binding = bind == BIND_WEAK    ? PFZ_BINDING_WEAK
                     : bind == BIND_LOCAL ? PFZ_BINDING_LOCAL
                                          : PFZ_BINDING_GLOBAL;
    if (size)
        return pfz_add(entry->start, size, &entry->end);
    return pfz_add(get(elf, section, sh_addr), get(elf, section, sh_size), &entry->end);
}

static pfz_status read_symbol_table(elf_file *elf, const uint8_t *section)
{
    elf_table table, names;
    const uint8_t *names_section = row_of(elf->sections, get(elf, section, sh_link));
    if (!locate_section(elf, section, symbol_size[elf->wide], &table))
        return refuse(elf, section, "a symbol table is outside the file");
    if (!names_section || get(elf, names_section, sh_type) != SECTION_STRTAB ||
        !locate_section(elf, names_section, 1, &names))
        return refuse(elf, section, "the names of a symbol table are missing or outside the file");

    size_t names_at = pfz_symbols_add_text(elf->symbols, names.rows, names.count);
    const uint8_t *symbol;
    for (size_t i = 0; (symbol = row_of(table, i)); i++) {
        uint64_t name_offset = get(elf, symbol, st_name);
        const uint8_t *name = row_of(names, name_offset);
        pfz_symbol_entry entry = {.name = names_at + (size_t)name_offset};
        if (name && *name && read_symbol(elf, symbol, name, &entry))
            pfz_buf_append(&elf->symbols->entries, &entry, sizeof entry);
    }
    return PFZ_OK;
}

static pfz_status read_sections(elf_file *elf)
{
    const uint8_t *row, *full = NULL, *dynamic = NULL;
    for (size_t i = 0; (row = row_of(elf->sections, i)); i++) {
        uint64_t type = get(elf, row, sh_type);
        if (type == SECTION_SYMTAB)
            full = row;
        else if (type == SECTION_DYNSYM)
            dynamic = row;
        else if (type == SECTION_NOTE)
            read_notes(elf, get(elf, row, sh_offset), get(elf, row, sh_size));
    }
    pfz_status status = full ? read_symbol_table(elf, full) : PFZ_OK;
    return !status && dynamic ? read_symbol_table(elf, dynamic) : status;
}

pfz_status pfz_symbols_from_elf(const void *data, size_t size, pfz_symbols **symbols,
                                pfz_error *error)
{
    *symbols = pfz_symbols_new();
    if (!*symbols)
        return pfz_fail_no_memory(error);
    elf_file elf = {.data = data, .size = size, .symbols = *symbols, .error = error};
    pfz_status status = read_header(&elf);
    if (!status)
        status = read_sections(&elf);
    /* After the sections, as a debug file's segments may point at the wrong bytes. */
    if (!status)
        read_segments(&elf);
    return pfz_symbols_finish(symbols, status, error);
}
