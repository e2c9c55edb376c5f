/* The inside of an attr, and the table of its fields. */
#ifndef PFZ_ATTR_ATTR_H
#define PFZ_ATTR_ATTR_H

#include "lib/attr/constants.h"
#include "lib/base/json.h"
#include "perfuzz/attr.h"

/* As long as the table reaches. */
union pfz_attr_extent {
#define PFZ_FIELD(id, name, offset, bytes, ...) char name[(offset) + (bytes)];
#define PFZ_ALIAS(...)
#include "perfuzz/attr_fields.def"
};

enum {
    PFZ_ATTR_FIRST_SIZE = 64,
    PFZ_ATTR_KNOWN_SIZE = (sizeof(union pfz_attr_extent) + 7) / 8 * 8,
};

struct pfz_attr {
    size_t length;
    uint8_t *bytes; /* little-endian; at least PFZ_ATTR_KNOWN_SIZE of them, zero past `length` */
};

typedef enum pfz_field_style {
    PFZ_STYLE_DECIMAL,
    PFZ_STYLE_SIGNED,
    PFZ_STYLE_HEX,
    PFZ_STYLE_OVERLAY,
} pfz_field_style;

typedef struct pfz_field_info {
    const char *name;
    uint16_t offset; /* of the storage unit */
    uint8_t bytes;   /* of the storage unit */
    uint8_t bit;
    uint8_t width;
    uint16_t since; /* the attr size of the kernel that introduced it */
    pfz_field_style style;
    pfz_constants_id constants;
} pfz_field_info;

typedef struct pfz_field_alias {
    const char *name;
    pfz_attr_field field;
    pfz_attr_field chosen_by;
    uint64_t chosen_value;
} pfz_field_alias;

extern const pfz_field_info pfz_fields[PFZ_ATTR_FIELD_COUNT];
extern const pfz_field_alias pfz_field_aliases[];
extern const size_t pfz_field_alias_count;

#define PFZ_FOR_EACH_FIELD(field) \
    for (pfz_attr_field field = 0; (field) < PFZ_ATTR_FIELD_COUNT; (field)++)

static inline bool pfz_field_is_bitfield(pfz_attr_field field)
{
    return pfz_fields[field].width < 8 * pfz_fields[field].bytes;
}

/* Finds a field by its name or an alias, in any case. Else `nearest` may hold a suggestion. */
bool pfz_field_find(pfz_span name, pfz_attr_field *field, pfz_nearest *nearest);
/* The bits of a field that mean something: those of a mask's constants, or else all. */
uint64_t pfz_field_known_bits(pfz_attr_field field);

/* Whether its bits have names of their own. */
static inline bool pfz_field_is_mask(pfz_attr_field field)
{
    return pfz_field_known_bits(field) != pfz_low_bits(pfz_fields[field].width);
}

/* A generic event, whose config holds its PMU's number above PFZ_PMU_TYPE_SHIFT. */
static inline bool pfz_type_is_generic(uint64_t type)
{
    return type == PFZ_TYPE_HARDWARE || type == PFZ_TYPE_HW_CACHE;
}

/* One that the CPU's own PMU serves. */
static inline bool pfz_type_is_of_core(uint64_t type)
{
    return pfz_type_is_generic(type) || type == PFZ_TYPE_RAW;
}

/* Marks each bit that belongs to a field. */
void pfz_attr_known_bytes(uint8_t mask[PFZ_ATTR_KNOWN_SIZE]);
/* The least size that a kernel has had and that holds `length` bytes, or else `length`. */
size_t pfz_attr_abi_size(size_t length);

/* The union member, and the constants, that the attr's other fields choose. */
const char *pfz_attr_name_of(const pfz_attr *attr, pfz_attr_field field);
const pfz_constant_set *pfz_attr_constants_of(const pfz_attr *attr, pfz_attr_field field);

/* As pfz_attr_resize, but leaves the size field alone. */
bool pfz_attr_set_length(pfz_attr *attr, size_t length);
/* How many bytes a kernel reads: the size field, where 0 means 64. */
uint64_t pfz_attr_stated_size(const pfz_attr *attr);
/* The bytes up to the last that is not zero. */
size_t pfz_attr_used_length(const pfz_attr *attr);
bool pfz_attr_equal(const pfz_attr *a, const pfz_attr *b);

void pfz_attr_print(const pfz_attr *attr, pfz_buf *out);
/* Writes the members of an object: each field that is not zero, then "length" and "hex". */
void pfz_attr_print_json(const pfz_attr *attr, pfz_json *json);

#endif
