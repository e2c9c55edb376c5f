/* An attr as text and as JSON. */
#include "lib/attr/attr.h"

#include <inttypes.h>

/* A zero is left out, unless it says something. */
static bool is_shown(const pfz_attr *attr, pfz_attr_field field)
{
    if (pfz_fields[field].style == PFZ_STYLE_OVERLAY)
        return false;
    if (field == PFZ_ATTR_CLOCKID && pfz_attr_get(attr, PFZ_ATTR_USE_CLOCKID))
        return true;
    return pfz_attr_get(attr, field) || field == PFZ_ATTR_TYPE || field == PFZ_ATTR_SIZE ||
           field == PFZ_ATTR_CONFIG;
}

static int64_t sign_extended(uint64_t value, unsigned width)
{
    return value >> (width - 1) ? -(int64_t)(~value & pfz_low_bits(width)) - 1 : (int64_t)value;
}

static void print_value(const pfz_attr *attr, pfz_attr_field field, pfz_buf *out)
{
    uint64_t value = pfz_attr_get(attr, field);
    if (pfz_constants_print(pfz_attr_constants_of(attr, field), value, out))
        return;
    if (pfz_fields[field].style == PFZ_STYLE_SIGNED)
        pfz_buf_printf(out, "%" PRId64, sign_extended(value, pfz_fields[field].width));
    else if (pfz_fields[field].style == PFZ_STYLE_HEX)
        pfz_buf_hex(out, value);
    else
        pfz_buf_decimal(out, value);
}

/* They go by position, not by a name such as "reserved", which would move as fields are added. */
static void print_unknown_bytes(const pfz_attr *attr, pfz_buf *out)
{
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    bool in_run = false;
    for (size_t at = 0; at < attr->length; at++) {
        uint8_t unknown = attr->bytes[at] & (at < sizeof known ? (uint8_t)~known[at] : 0xff);
        if (unknown && !in_run)
            pfz_buf_printf(out, " bytes@%zu=", at);
        if (unknown)
            pfz_buf_hex_bytes(out, &unknown, 1);
        in_run = unknown != 0;
    }
}

void pfz_attr_print(const pfz_attr *attr, pfz_buf *out)
{
    PFZ_FOR_EACH_FIELD (field) {
        if (!is_shown(attr, field))
            continue;
        if (field != PFZ_ATTR_TYPE)
            pfz_buf_putc(out, ' ');
        pfz_buf_puts(out, pfz_attr_name_of(attr, field));
        pfz_buf_putc(out, '=');
        print_value(attr, field, out);
    }
    print_unknown_bytes(attr, out);
    if (attr->length != pfz_attr_stated_size(attr))
        pfz_buf_printf(out, " length=%zu", attr->length);
}

char *pfz_attr_format(const pfz_attr *attr)
{
    pfz_buf text = {0};
    pfz_attr_print(attr, &text);
    if (text.failed)
        pfz_buf_free(&text);
    return text.data;
}

void pfz_attr_print_json(const pfz_attr *attr, pfz_json *json)
{
    PFZ_FOR_EACH_FIELD (field) {
        if (!is_shown(attr, field))
            continue;
        const char *name = pfz_attr_name_of(attr, field);
        uint64_t value = pfz_attr_get(attr, field);
        if (pfz_fields[field].style == PFZ_STYLE_SIGNED)
            pfz_json_int(json, name, sign_extended(value, pfz_fields[field].width));
        else if (pfz_fields[field].style == PFZ_STYLE_HEX)
            pfz_json_hex(json, name, value);
        else
            pfz_json_uint(json, name, value);
    }
    pfz_json_uint(json, "length", attr->length);
    pfz_json_hex_bytes(json, "hex", attr->bytes, attr->length);
}
