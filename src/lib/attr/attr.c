/* An attr's storage, its fields and its binary form. */
#include "lib/attr/attr.h"

#include "lib/base/bytes.h"
#include "lib/base/error.h"

#include <stdlib.h>

pfz_attr *pfz_attr_new(size_t length)
{
    pfz_attr *attr = calloc(1, sizeof *attr);
    if (attr && !pfz_attr_resize(attr, length)) {
        free(attr);
        return NULL;
    }
    return attr;
}

void pfz_attr_free(pfz_attr *attr)
{
    if (attr)
        free(attr->bytes);
    free(attr);
}

pfz_attr *pfz_attr_clone(const pfz_attr *attr)
{
    return pfz_attr_decode(attr->bytes, attr->length, PFZ_LITTLE_ENDIAN, NULL);
}

size_t pfz_attr_length(const pfz_attr *attr)
{
    return attr->length;
}

bool pfz_attr_set_length(pfz_attr *attr, size_t length)
{
    size_t capacity = PFZ_MAX(length, PFZ_ATTR_KNOWN_SIZE);
    uint8_t *bytes = length > PFZ_ATTR_MAX_LENGTH ? NULL : realloc(attr->bytes, capacity);
    if (!bytes)
        return false;
    size_t kept = PFZ_MIN(length, attr->length);
    memset(bytes + kept, 0, capacity - kept);
    *attr = (pfz_attr){length, bytes};
    return true;
}

bool pfz_attr_resize(pfz_attr *attr, size_t length)
{
    if (!pfz_attr_set_length(attr, length))
        return false;
    pfz_attr_set(attr, PFZ_ATTR_SIZE, length);
    return true;
}

uint64_t pfz_attr_stated_size(const pfz_attr *attr)
{
    uint64_t size = pfz_attr_get(attr, PFZ_ATTR_SIZE);
    return size ? size : PFZ_ATTR_FIRST_SIZE;
}

size_t pfz_attr_used_length(const pfz_attr *attr)
{
    size_t used = attr->length;
    while (used && attr->bytes[used - 1] == 0)
        used--;
    return used;
}

bool pfz_attr_equal(const pfz_attr *a, const pfz_attr *b)
{
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* No field crosses an aligned 64-bit word. */
static size_t word_offset(const pfz_field_info *info)
{
    return info->offset & ~(size_t)7;
}

static unsigned word_shift(const pfz_field_info *info)
{
    return 8u * (info->offset & 7u) + info->bit;
}

uint64_t pfz_attr_get(const pfz_attr *attr, pfz_attr_field field)
{
    if ((unsigned)field >= PFZ_ATTR_FIELD_COUNT)
        return 0;
    const pfz_field_info *info = &pfz_fields[field];
    uint64_t word = pfz_load64(attr->bytes + word_offset(info), PFZ_LITTLE_ENDIAN);
    return word >> word_shift(info) & pfz_low_bits(info->width);
}

bool pfz_attr_set(pfz_attr *attr, pfz_attr_field field, uint64_t value)
{
    if ((unsigned)field >= PFZ_ATTR_FIELD_COUNT)
        return false;
    const pfz_field_info *info = &pfz_fields[field];
    size_t offset = word_offset(info);
    size_t present = attr->length > offset ? PFZ_MIN(attr->length - offset, 8) : 0;
    uint64_t mask = pfz_low_bits(info->width) << word_shift(info);
    mask &= pfz_low_bits(8 * (unsigned)present);
    uint64_t word = pfz_load64(attr->bytes + offset, PFZ_LITTLE_ENDIAN);
    word = (word & ~mask) | (value << word_shift(info) & mask);
    pfz_store64(attr->bytes + offset, word, PFZ_LITTLE_ENDIAN);
    return pfz_attr_get(attr, field) == value;
}

static void reverse_bytes(uint8_t *bytes, size_t count)
{
    for (size_t low = 0; low < count / 2; low++) {
        uint8_t byte = bytes[low];
        bytes[low] = bytes[count - 1 - low];
        bytes[count - 1 - low] = byte;
    }
}

static void reverse_bits(uint8_t *bytes, unsigned first, unsigned count)
{
    for (unsigned low = first, high = first + count - 1; low < high; low++, high--) {
        uint8_t differ = (bytes[low / 8] >> low % 8 ^ bytes[high / 8] >> high % 8) & 1;
        bytes[low / 8] ^= (uint8_t)(differ << low % 8);
        bytes[high / 8] ^= (uint8_t)(differ << high % 8);
    }
}

/*
 * A big-endian compiler fills a unit of bitfields from its top bit down, so each byte is mirrored,
 * but a field of several bits still has its top bit first.
 */
static void mirror_bitfields(uint8_t *bytes, size_t length, bool whole_units)
{
    PFZ_FOR_EACH_FIELD (field) {
        const pfz_field_info *info = &pfz_fields[field];
        if (!pfz_field_is_bitfield(field) || (size_t)info->offset + info->bytes > length)
            continue;
        if (!whole_units)
            reverse_bits(bytes + info->offset, info->bit, info->width);
        for (unsigned i = 0; whole_units && info->bit == 0 && i < info->bytes; i++)
            reverse_bits(bytes + info->offset + i, 0, 8);
    }
}

/* Bytes of no known field, and those of a field that the attr cuts short, stay where they are. */
static void swap_order(uint8_t *bytes, size_t length, pfz_byte_order from)
{
    PFZ_FOR_EACH_FIELD (field) {
        const pfz_field_info *info = &pfz_fields[field];
        if (!pfz_field_is_bitfield(field) && info->style != PFZ_STYLE_OVERLAY &&
            (size_t)info->offset + info->bytes <= length)
            reverse_bytes(bytes + info->offset, info->bytes);
    }
    mirror_bitfields(bytes, length, from == PFZ_BIG_ENDIAN);
    mirror_bitfields(bytes, length, from != PFZ_BIG_ENDIAN);
}

pfz_attr *pfz_attr_decode(const void *bytes, size_t length, pfz_byte_order order, pfz_error *error)
{
    if (length > PFZ_ATTR_MAX_LENGTH) {
        pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                 "an attr of %zu bytes is past the limit of %d", length, PFZ_ATTR_MAX_LENGTH);
        return NULL;
    }
    pfz_attr *attr = pfz_attr_new(length);
    if (!attr) {
        pfz_fail_no_memory(error);
        return NULL;
    }
    if (length)
        memcpy(attr->bytes, bytes, length);
    if (order == PFZ_BIG_ENDIAN)
        swap_order(attr->bytes, length, PFZ_BIG_ENDIAN);
    return attr;
}

void pfz_attr_encode(const pfz_attr *attr, pfz_byte_order order, void *bytes)
{
    if (attr->length)
        memcpy(bytes, attr->bytes, attr->length);
    if (order == PFZ_BIG_ENDIAN)
        swap_order(bytes, attr->length, PFZ_LITTLE_ENDIAN);
}
