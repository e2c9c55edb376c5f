#include "lib/attr/attr.h"
#include "lib/record/schema.h"

static const pfz_member hex64 = {NULL, PFZ_MEMBER_HEX, 0, 8, 8};
static const pfz_member decimal64 = {NULL, PFZ_MEMBER_UNSIGNED, 0, 8, 8};
const pfz_schema pfz_schema_hex64 = {&hex64, 1, 8};
const pfz_schema pfz_schema_decimal64 = {&decimal64, 1, 8};

static uint64_t take_number(pfz_cursor *cursor, unsigned bytes)
{
    const uint8_t *at = pfz_take(cursor, bytes);
    return at ? pfz_load_sized(at, bytes, cursor->order) : 0;
}

void pfz_member_store(const pfz_member *member, void *body, uint64_t value)
{
    pfz_store_sized((uint8_t *)body + member->at, value, member->size, pfz_host_order());
}

uint64_t pfz_member_load(const pfz_member *member, const void *body)
{
    uint64_t value =
        pfz_load_sized((const uint8_t *)body + member->at, member->size, pfz_host_order());
    uint64_t magnitude = pfz_low_bits(8u * member->size - 1);
    return member->kind == PFZ_MEMBER_SIGNED && value > magnitude ? value | ~magnitude : value;
}

/* Room for `count` values, each of which takes at least `wire` bytes of the input. */
static void *allocate(pfz_decoding *decoding, uint64_t count, size_t wire, size_t size)
{
    void *values = NULL;
    if (count <= decoding->cursor.left / wire)
        values = pfz_arena_zeroed(decoding->arena, (size_t)count, size);
    if (!values)
        pfz_decoding_fail(decoding);
    return values;
}

const uint64_t *pfz_take_words(pfz_decoding *decoding, uint64_t count)
{
    pfz_cursor *cursor = &decoding->cursor;
    uint64_t *words = NULL;
    if (count <= cursor->left / 8)
        words = pfz_arena_alloc(decoding->arena, (size_t)count, 8);
    if (!words) {
        pfz_decoding_fail(decoding);
        return NULL;
    }
    if (count)
        memcpy(words, cursor->at, 8 * (size_t)count);
    pfz_take(cursor, 8 * count);
    if (cursor->order != pfz_host_order()) {
        for (size_t i = 0; i < count; i++)
            words[i] = pfz_swap64(words[i]);
    }
    return words;
}

void pfz_take_read_values(pfz_decoding *decoding, pfz_read_values *values)
{
    pfz_cursor *cursor = &decoding->cursor;
    uint64_t format = values->format = decoding->read_format;
    bool group = format & PFZ_FORMAT_GROUP;
    uint64_t first = pfz_take64(cursor);
    if (format & PFZ_FORMAT_TOTAL_TIME_ENABLED)
        values->time_enabled = pfz_take64(cursor);
    if (format & PFZ_FORMAT_TOTAL_TIME_RUNNING)
        values->time_running = pfz_take64(cursor);
    pfz_counter *counters = group ? allocate(decoding, first, 8, sizeof *counters)
                                  : pfz_arena_zeroed(decoding->arena, 1, sizeof *counters);
    if (!counters) {
        pfz_decoding_fail(decoding);
        return;
    }
    values->counters = counters;
    values->count = group ? (size_t)first : 1;
    for (size_t i = 0; i < values->count; i++) {
        counters[i].value = group ? pfz_take64(cursor) : first;
        if (format & PFZ_FORMAT_ID)
            counters[i].id = pfz_take64(cursor);
        if (format & PFZ_FORMAT_LOST)
            counters[i].lost = pfz_take64(cursor);
    }
}

const char *pfz_take_fixed_string(pfz_decoding *decoding, uint32_t size)
{
    const char *text = (const char *)pfz_take(&decoding->cursor, size);
    if (!text || !size)
        return "";
    if (!memchr(text, 0, size) && !(text = pfz_arena_copy(decoding->arena, text, size)))
        pfz_decoding_fail(decoding);
    return text;
}

const char *pfz_take_counted_string(pfz_decoding *decoding)
{
    return pfz_take_fixed_string(decoding, pfz_take32(&decoding->cursor));
}

static void take_alignment(pfz_decoding *decoding)
{
    size_t left = decoding->cursor.left;
    size_t padding = (left - decoding->start_left) % 8;
    decoding->odd_padding |= padding > left;
    pfz_take(&decoding->cursor, PFZ_MIN(padding, left));
}

const char *pfz_take_string(pfz_decoding *decoding)
{
    pfz_cursor *cursor = &decoding->cursor;
    const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    return (const char *)pfz_take(cursor, end ? (uint64_t)(end - cursor->at) + 1 : UINT64_MAX);
}

const pfz_attr *pfz_take_attr(pfz_decoding *decoding, uint64_t length)
{
    bool possible = length >= PFZ_ATTR_FIRST_SIZE && length <= PFZ_ATTR_MAX_LENGTH;
    const uint8_t *bytes = pfz_take(&decoding->cursor, possible ? length : UINT64_MAX);
    if (!bytes)
        return NULL;
    pfz_attr *decoded = pfz_attr_decode(bytes, (size_t)length, decoding->cursor.order, NULL);
    const pfz_attr *attr = decoded ? pfz_arena_copy_attr(decoding->arena, decoded) : NULL;
    pfz_attr_free(decoded);
    if (!attr) {
        decoding->arena->failed = true;
        pfz_decoding_fail(decoding);
    }
    return attr;
}

const pfz_attr *pfz_arena_copy_attr(pfz_arena *arena, const pfz_attr *attr)
{
    size_t size = PFZ_MAX(attr->length, PFZ_ATTR_KNOWN_SIZE);
    pfz_attr *copy = pfz_arena_alloc(arena, 1, sizeof *copy + size);
    if (copy)
        *copy = (pfz_attr){attr->length, memcpy(copy + 1, attr->bytes, size)};
    return copy;
}

static const pfz_attr *take_self_sized_attr(pfz_decoding *decoding)
{
    pfz_cursor ahead = decoding->cursor;
    pfz_take32(&ahead);
    uint32_t size = pfz_take32(&ahead);
    return pfz_take_attr(decoding, size ? size : PFZ_ATTR_FIRST_SIZE);
}

/* The fewest bytes that one value can take, which bounds an array by its input. */
static size_t least_wire_size(const pfz_schema *schema)
{
    size_t total = 0;
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (!member->when)
            total += member->kind == PFZ_MEMBER_COUNTED_STRING ? 4 : member->wire;
    }
    return PFZ_MAX(total, 1);
}

static const void *take_array(pfz_decoding *decoding, const pfz_schema *element, uint64_t count)
{
    uint8_t *values = allocate(decoding, count, least_wire_size(element), element->struct_size);
    for (size_t i = 0; values && i < count && !decoding->cursor.overrun; i++)
        pfz_schema_decode(element, decoding, values + i * element->struct_size);
    return values;
}

static void decode_member(const pfz_member *member, pfz_decoding *decoding, uint8_t *body)
{
    pfz_cursor *cursor = &decoding->cursor;
    void *to = body + member->at;
    const void *pointer = NULL;
    switch (member->kind) {
    case PFZ_MEMBER_UNSIGNED:
    case PFZ_MEMBER_SIGNED:
    case PFZ_MEMBER_HEX:
    case PFZ_MEMBER_REAL:
        pfz_member_store(member, body, take_number(cursor, member->wire));
        return;
    case PFZ_MEMBER_COUNT: {
        uint64_t count = take_number(cursor, member->wire);
        *(size_t *)to = (size_t)PFZ_MIN(count, SIZE_MAX);
        return;
    }
    case PFZ_MEMBER_BYTES: {
        pfz_bytes *bytes = to;
        if (member->count || member->wire)
            bytes->size = member->wire ? member->wire : (size_t)member->count(body, cursor->left);
        bytes->data = pfz_take(cursor, bytes->size);
        return;
    }
    case PFZ_MEMBER_PADDING:
        pfz_take(cursor, member->wire);
        return;
    case PFZ_MEMBER_ALIGN:
        take_alignment(decoding);
        return;
    case PFZ_MEMBER_MISC_FLAG:
        *(bool *)to = decoding->misc & member->wire;
        return;
    case PFZ_MEMBER_MORE:
        *(bool *)to = cursor->left >= member->wire;
        return;
    case PFZ_MEMBER_READ_VALUES:
        pfz_take_read_values(decoding, to);
        return;
    case PFZ_MEMBER_STRING:
        pointer = pfz_take_string(decoding);
        take_alignment(decoding);
        break;
    case PFZ_MEMBER_FIXED_STRING:
        pointer = pfz_take_fixed_string(decoding, member->wire);
        break;
    case PFZ_MEMBER_COUNTED_STRING:
        pointer = pfz_take_counted_string(decoding);
        break;
    case PFZ_MEMBER_ARRAY: {
        size_t *stored = (void *)(body + member->count_at);
        uint64_t count = member->count ? member->count(body, cursor->left) : *stored;
        pointer = take_array(decoding, member->element, count);
        *stored = (size_t)count;
        break;
    }
    case PFZ_MEMBER_STRUCT:
        pointer = take_array(decoding, member->element, 1);
        break;
    case PFZ_MEMBER_ATTR:
        pointer = take_self_sized_attr(decoding);
        break;
    }
    memcpy(to, &pointer, sizeof pointer);
}

bool pfz_schema_decode(const pfz_schema *schema, pfz_decoding *decoding, void *body)
{
    for (size_t i = 0; i < schema->member_count && !decoding->cursor.overrun; i++) {
        const pfz_member *member = &schema->members[i];
        if (member->when && !member->when(body, decoding->misc))
            continue;
        if (member->decode)
            member->decode(decoding, body);
        else
            decode_member(member, decoding, body);
        if (decoding->cursor.overrun && !decoding->failed_at)
            decoding->failed_at = member->name;
        if (pfz_member_ends(member, body))
            break;
    }
    return !decoding->cursor.overrun;
}
