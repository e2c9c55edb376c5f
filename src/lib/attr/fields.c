/* The field table, and what follows from it. */
#include "lib/attr/attr.h"

#include <string.h>

const pfz_field_info pfz_fields[PFZ_ATTR_FIELD_COUNT] = {
#define PFZ_FIELD(id, name, offset, bytes, bit, width, since, style, constants) \
    {#name, offset, bytes, bit, width, since, PFZ_STYLE_##style, PFZ_CONSTANTS_##constants},
#define PFZ_ALIAS(...)
#include "perfuzz/attr_fields.def"
};

const pfz_field_alias pfz_field_aliases[] = {
#define PFZ_FIELD(...)
#define PFZ_ALIAS(id, name, field, chosen_by, value) \
    {#name, PFZ_ATTR_##field, PFZ_ATTR_##chosen_by, value},
#include "perfuzz/attr_fields.def"
};

const size_t pfz_field_alias_count = PFZ_COUNT(pfz_field_aliases);

const char *pfz_attr_field_name(pfz_attr_field field)
{
    return (unsigned)field < PFZ_ATTR_FIELD_COUNT ? pfz_fields[field].name : NULL;
}

bool pfz_field_find(pfz_span name, pfz_attr_field *field, pfz_nearest *nearest)
{
    PFZ_FOR_EACH_FIELD (each) {
        *field = each;
        if (pfz_span_is(name, pfz_fields[each].name))
            return true;
    }
    for (size_t i = 0; i < pfz_field_alias_count; i++) {
        *field = pfz_field_aliases[i].field;
        if (pfz_span_is(name, pfz_field_aliases[i].name))
            return true;
    }
    *nearest = (pfz_nearest){.typed = name};
    PFZ_FOR_EACH_FIELD (each)
        pfz_nearest_offer(nearest, pfz_fields[each].name);
    for (size_t i = 0; i < pfz_field_alias_count; i++)
        pfz_nearest_offer(nearest, pfz_field_aliases[i].name);
    return false;
}

uint64_t pfz_field_known_bits(pfz_attr_field field)
{
    const pfz_field_info *info = &pfz_fields[field];
    if (info->style == PFZ_STYLE_HEX && info->constants != PFZ_CONSTANTS_NONE)
        return pfz_constants_union(pfz_constants(info->constants));
    return pfz_low_bits(info->width);
}

void pfz_attr_known_bytes(uint8_t mask[PFZ_ATTR_KNOWN_SIZE])
{
    pfz_attr all = {PFZ_ATTR_KNOWN_SIZE, memset(mask, 0, PFZ_ATTR_KNOWN_SIZE)};
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_fields[field].style != PFZ_STYLE_OVERLAY)
            pfz_attr_set(&all, field, UINT64_MAX);
    }
}

size_t pfz_attr_abi_size(size_t length)
{
    size_t size = PFZ_MAX(length, PFZ_ATTR_KNOWN_SIZE);
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_fields[field].since >= length)
            size = PFZ_MIN(size, pfz_fields[field].since);
    }
    return size;
}

const char *pfz_attr_name_of(const pfz_attr *attr, pfz_attr_field field)
{
    for (size_t i = 0; i < pfz_field_alias_count; i++) {
        const pfz_field_alias *alias = &pfz_field_aliases[i];
        if (alias->field == field && pfz_attr_get(attr, alias->chosen_by) == alias->chosen_value)
            return alias->name;
    }
    return pfz_fields[field].name;
}

const pfz_constant_set *pfz_attr_constants_of(const pfz_attr *attr, pfz_attr_field field)
{
    static const pfz_constants_id config_by_type[] = {
        [PFZ_TYPE_HARDWARE] = PFZ_CONSTANTS_HARDWARE_IDS,
        [PFZ_TYPE_SOFTWARE] = PFZ_CONSTANTS_SOFTWARE_IDS,
        [PFZ_TYPE_HW_CACHE] = PFZ_CONSTANTS_CACHE_IDS,
    };
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_TYPE);
    if (field == PFZ_ATTR_CONFIG && type < PFZ_COUNT(config_by_type))
        return pfz_constants(config_by_type[type]);
    return pfz_constants(pfz_fields[field].constants);
}
