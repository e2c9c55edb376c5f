/* Finds the FDE of an address. The index is made here, as static programs have no .eh_frame_hdr. */
#include "lib/unwind/dwarf.h"

#include <stdlib.h>

enum {
    PE_FORMAT = 0x07,
    PE_SIGNED = 0x08,
    PE_BASE = 0x70,
    PE_PCREL = 0x10,
    LONGEST_AUGMENTATION = 8,
};

static uint64_t take_encoded(pfz_cursor *in, uint8_t encoding, unsigned word_size, uint64_t here)
{
    static const uint8_t sizes[PE_FORMAT + 1] = {0, 0, 2, 4, 8};
    unsigned format = encoding & PE_FORMAT, base = encoding & PE_BASE;
    if (format > 4 || base > PE_PCREL) {
        pfz_take(in, UINT64_MAX);
        return 0;
    }
    uint64_t value =
        format == 1 ? pfz_take_leb128(in, encoding & PE_SIGNED)
                    : pfz_take_number(in, format ? sizes[format] : word_size, encoding & PE_SIGNED);
    return (value + (base ? here : 0)) & pfz_low_bits(8 * word_size);
}

uint64_t pfz_take_pointer(const pfz_cfi *cfi, pfz_cursor *in, uint8_t encoding)
{
    uint64_t here = cfi->address + (uint64_t)(in->at - (const uint8_t *)cfi->bytes.data);
    return take_encoded(in, encoding, cfi->word_size, here);
}

/* What follows an entry's length. It is empty at the end. */
static pfz_cursor entry_at(const pfz_cfi *cfi, uint64_t offset)
{
    pfz_cursor in = pfz_cursor_over(cfi->bytes.data, cfi->bytes.size, cfi->order);
    pfz_take(&in, offset);
    uint64_t size = pfz_take32(&in);
    size = size == UINT32_MAX ? pfz_take64(&in) : size;
    in.left = size <= in.left ? (size_t)size : 0;
    return in;
}

/* Sets `*has_data` if its FDEs have augmentation data. */
static bool read_cie(const pfz_cfi *cfi, pfz_cursor in, pfz_fde *fde, bool *has_data)
{
    char letters[LONGEST_AUGMENTATION + 1] = "";
    uint32_t id = pfz_take32(&in);
    uint8_t version = pfz_take8(&in);
    for (size_t i = 0; (letters[i] = (char)pfz_take8(&in)); i++) {
        if (i == LONGEST_AUGMENTATION)
            return false;
    }
    *has_data = letters[0] == 'z';
    if (id != 0 || (version != 1 && version != 3) || (letters[0] && !*has_data))
        return false;
    fde->code_alignment = pfz_take_leb128(&in, false);
    fde->data_alignment = pfz_take_leb128(&in, true);
    fde->return_column = version == 1 ? pfz_take8(&in) : pfz_take_leb128(&in, false);
    uint64_t size = *has_data ? pfz_take_leb128(&in, false) : 0;
    pfz_cursor data = pfz_cursor_over(pfz_take(&in, size), (size_t)size, in.order);
    for (const char *letter = letters; *letter && !in.overrun; letter++) {
        fde->is_signal |= *letter == 'S';
        if (*letter == 'R')
            fde->pointer_encoding = pfz_take8(&data);
        else if (*letter == 'L')
            pfz_take8(&data);
        else if (*letter == 'P')
            take_encoded(&data, pfz_take8(&data) & (PE_FORMAT | PE_SIGNED), cfi->word_size, 0);
    }
    fde->initial = in;
    return !in.overrun && !data.overrun && fde->return_column < PFZ_UNWIND_REGISTERS;
}

/* False for a CIE too. */
static bool read_fde(const pfz_cfi *cfi, pfz_cursor in, pfz_fde *fde)
{
    uint64_t here = (uint64_t)(in.at - (const uint8_t *)cfi->bytes.data);
    uint32_t back = pfz_take32(&in);
    bool has_data;
    *fde = (pfz_fde){0};
    if (back == 0 || back > here || !read_cie(cfi, entry_at(cfi, here - back), fde, &has_data))
        return false;
    fde->start = pfz_take_pointer(cfi, &in, fde->pointer_encoding);
    fde->size = pfz_take_pointer(cfi, &in, fde->pointer_encoding & (PE_FORMAT | PE_SIGNED));
    pfz_take(&in, has_data ? pfz_take_leb128(&in, false) : 0);
    fde->instructions = in;
    return !in.overrun && fde->size;
}

/* For a file without section headers. The entries end with an empty one, or with their segment. */
static pfz_bytes find_by_header(const pfz_elf *elf, uint64_t *address)
{
    pfz_elf_segment segment;
    *address = 0;
    for (size_t i = 0; pfz_elf_segment_at(elf, i, &segment); i++) {
        pfz_cursor in = pfz_cursor_over(segment.bytes.data, segment.bytes.size, elf->order);
        const uint8_t *header = pfz_take(&in, 4);
        if (segment.type == PFZ_PT_GNU_EH_FRAME && header)
            *address = take_encoded(&in, header[1], elf->wide ? 8 : 4, segment.address + 4);
    }
    for (size_t i = 0; *address && pfz_elf_segment_at(elf, i, &segment); i++) {
        uint64_t offset = *address - segment.address;
        if (segment.type == PFZ_PT_LOAD && offset < segment.bytes.size)
            return (pfz_bytes){segment.bytes.data + offset, segment.bytes.size - (size_t)offset};
    }
    return (pfz_bytes){0};
}

static int compare_functions(const void *left, const void *right)
{
    const pfz_cfi_function *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start ? 1 : -1)
                                : (a->fde > b->fde) - (a->fde < b->fde);
}

bool pfz_cfi_read(pfz_cfi *cfi, const pfz_elf *elf)
{
    pfz_elf_section section;
    if (!pfz_elf_section_named(elf, ".eh_frame", &section))
        section.bytes = find_by_header(elf, &section.address);
    *cfi = (pfz_cfi){.address = section.address,
                     .order = elf->order,
                     .word_size = elf->wide ? 8 : 4,
                     .machine = elf->machine};
    pfz_buf_append(&cfi->bytes, section.bytes.data, section.bytes.size);
    for (size_t offset = 0; offset < cfi->bytes.size;) {
        pfz_cursor entry = entry_at(cfi, offset);
        pfz_fde fde;
        if (!entry.left)
            break;
        if (read_fde(cfi, entry, &fde))
            pfz_buf_append(&cfi->functions, &(pfz_cfi_function){fde.start, offset},
                           sizeof(pfz_cfi_function));
        offset = (size_t)(entry.at - (const uint8_t *)cfi->bytes.data) + entry.left;
    }
    if (cfi->functions.size)
        qsort(cfi->functions.data, cfi->functions.size / sizeof(pfz_cfi_function),
              sizeof(pfz_cfi_function), compare_functions);
    return !cfi->bytes.failed && !cfi->functions.failed;
}

void pfz_cfi_free(pfz_cfi *cfi)
{
    pfz_buf_free(&cfi->bytes);
    pfz_buf_free(&cfi->functions);
}

bool pfz_cfi_find(const pfz_cfi *cfi, uint64_t address, pfz_fde *fde)
{
    const pfz_cfi_function *functions = (const void *)cfi->functions.data;
    size_t low = 0, high = cfi->functions.size / sizeof *functions;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && read_fde(cfi, entry_at(cfi, functions[low - 1].fde), fde) &&
           address - fde->start < fde->size;
}
