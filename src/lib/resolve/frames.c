/* From an address to its object and its symbol. Each place in an object is looked up once. */
#include "lib/resolve/resolver.h"

enum {
    MOST_ALIASES = 256
};

typedef struct place_key {
    uint64_t offset;
    uint32_t object, is_return;
} place_key;

static pfz_strings aliases_of(pfz_resolver *r, const pfz_binary *binary, pfz_symbol_range found)
{
    const char *names[MOST_ALIASES];
    size_t count =
        binary->symbols ? pfz_symbols_aliases(binary->symbols, &found, names, MOST_ALIASES) : 0;
    /* A name may be in several tables. */
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < distinct && strcmp(names[same], names[i]) != 0)
            same++;
        names[same] = names[i];
        distinct += same == distinct;
    }
    count = distinct;
    const char **kept =
        count > 1 ? pfz_arena_grow(&r->arena, names, count, count, sizeof *names) : NULL;
    return (pfz_strings){kept ? count : 0, kept};
}

static const pfz_symbol *symbol_of(pfz_resolver *r, pfz_binary *binary, pfz_symbol_range found,
                                   bool is_stub)
{
    const uint64_t key[] = {binary->object.index, found.start};
    const pfz_interned *entry = pfz_intern(&r->symbols, key, sizeof key);
    if (!entry)
        return NULL;
    pfz_symbol *symbol = entry->value;
    if (!symbol->name)
        *symbol = (pfz_symbol){
            entry->number, found.name, &binary->object,
            found.start,   found.end,  is_stub ? (pfz_strings){0} : aliases_of(r, binary, found)};
    return symbol;
}

/* Sets the place's address, and looks for the symbol `back` bytes before it. */
static bool find_symbol(pfz_place *place, const pfz_frame *frame, uint64_t back,
                        pfz_symbol_range *found)
{
    const pfz_binary *binary = place->binary;
    uint64_t *address = &place->object_address;
    *address = frame->offset;
    if (binary->object.kind == PFZ_OBJECT_KSYMBOL) {
        *found = (pfz_symbol_range){binary->recorded->symbol, "", 0,
                                    frame->mapping.end - binary->recorded->base};
        return *found->name;
    }
    if (binary->kallsyms) {
        *address = frame->address + binary->shift;
        return pfz_symbols_find(binary->kallsyms, *address - back, found) &&
               (!binary->module || strcmp(found->module, binary->module) == 0);
    }
    if (binary->object.kind == PFZ_OBJECT_KERNEL)
        *address = frame->address;
    if (!binary->symbols)
        return false;
    if (binary->object.kind == PFZ_OBJECT_FILE) {
        place->is_in_file =
            pfz_symbols_address_of_offset(binary->symbols, frame->offset - back, address);
        if (!place->is_in_file)
            return false;
        *address += back;
        place->is_at_entry =
            binary->stubs && pfz_symbols_find(binary->stubs, *address - back, found);
    }
    return place->is_at_entry || pfz_symbols_find(binary->symbols, *address - back, found);
}

static pfz_mapped find_mapped(const pfz_resolver *r, const pfz_space *space, unsigned mode,
                              uint64_t address)
{
    bool is_kernel = mode == PFZ_RECORD_MISC_KERNEL;
    if (pfz_is_guest_mode(mode) || mode == PFZ_RECORD_MISC_HYPERVISOR)
        return (pfz_mapped){.binary = pfz_is_guest_mode(mode) ? r->guest : r->unknown};
    const pfz_mapped *mapped = pfz_space_find(is_kernel ? r->kernel_space : space, address);
    if (mapped && mapped->binary)
        return *mapped;
    if (!is_kernel || mapped)
        return (pfz_mapped){.binary = r->unknown};
    uint64_t base = r->kernel->recorded->base;
    return (pfz_mapped){r->kernel_mapping.start, r->kernel_mapping.end, address >= base ? base : 0,
                        r->kernel};
}

static pfz_place *look_up(pfz_resolver *r, const pfz_space *space, unsigned mode, uint64_t address,
                          bool is_return, pfz_frame *frame)
{
    const pfz_mapped mapped = find_mapped(r, space, mode, address - is_return);
    pfz_binary *binary = mapped.binary;
    if (!binary->is_loaded)
        pfz_binary_load(r, binary);
    *frame = (pfz_frame){address,
                         {mapped.start, mapped.end, mapped.end ? mapped.start - mapped.bias : 0},
                         &binary->object,
                         .offset = address - mapped.bias,
                         .is_return = is_return,
                         .cpumode = (uint8_t)mode};
    /* Below its base, a kernel's offsets are addresses, and those must not meet the others. */
    uint64_t where = binary->object.kind == PFZ_OBJECT_KERNEL ? address : frame->offset;
    const place_key key = {where, (uint32_t)binary->object.index, is_return};
    const pfz_interned *entry = pfz_intern(&r->places, &key, sizeof key);
    if (!entry)
        return NULL;
    pfz_place *place = entry->value;
    if (!place->binary) {
        pfz_symbol_range found;
        place->binary = binary;
        /* No call precedes the code to which a signal's handler returns. */
        if (find_symbol(place, frame, is_return, &found) ||
            (is_return && find_symbol(place, frame, 0, &found))) {
            place->symbol = symbol_of(r, binary, found, place->is_at_entry);
            place->is_at_entry =
                !is_return && (place->is_at_entry || found.start == place->object_address);
        }
    }
    frame->symbol = place->symbol;
    frame->object_address = place->object_address;
    frame->place = entry->number;
    return place;
}

pfz_place *pfz_frame_find(pfz_resolver *r, const pfz_space *space, unsigned mode, uint64_t address,
                          bool is_return, pfz_frame *frame)
{
    pfz_recent *recent =
        &r->recent[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PFZ_RECENT_BITS)];
    if (!recent->place || recent->frame.address != address || recent->space != space ||
        recent->map_changes != r->map_changes || recent->frame.is_return != is_return ||
        recent->frame.cpumode != mode) {
        recent->place = look_up(r, space, mode, address, is_return, &recent->frame);
        recent->space = space;
        recent->map_changes = r->map_changes;
    }
    *frame = recent->frame;
    return recent->place;
}
