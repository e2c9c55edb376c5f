/* Reads an attr's text form. */
#include "lib/attr/attr.h"
#include "lib/base/error.h"

#include <inttypes.h>

typedef struct parser {
    pfz_attr *attr;
    bool given[PFZ_ATTR_FIELD_COUNT];
    bool length_given;
    uint64_t length;
    pfz_error *error;
} parser;

#define INVALID(p, ...) pfz_fail((p)->error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, __VA_ARGS__)

static pfz_status check_limit(parser *p, uint64_t length)
{
    if (length <= PFZ_ATTR_MAX_LENGTH)
        return PFZ_OK;
    return pfz_fail(p->error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                    "past the limit of %d bytes for an attr", PFZ_ATTR_MAX_LENGTH);
}

static pfz_status parse_length(parser *p, pfz_span value)
{
    if (p->length_given)
        return INVALID(p, "given twice");
    p->length_given = true;
    return pfz_parse_uint(value, &p->length) ? check_limit(p, p->length)
                                             : INVALID(p, "needs a number of bytes");
}

static pfz_status merge_bytes(parser *p, size_t offset, const pfz_buf *bytes)
{
    size_t end = offset + bytes->size;
    size_t room = PFZ_MIN(2 * end, PFZ_ATTR_MAX_LENGTH);
    if (bytes->failed || (end > p->attr->length && !pfz_attr_set_length(p->attr, room)))
        return pfz_fail_no_memory(p->error);
    for (size_t i = 0; i < bytes->size; i++)
        p->attr->bytes[offset + i] |= (uint8_t)bytes->data[i];
    return PFZ_OK;
}

static pfz_status parse_bytes(parser *p, pfz_span position, pfz_span value)
{
    uint64_t offset;
    if (!pfz_parse_uint(position, &offset))
        return INVALID(p, "needs a byte offset after the @");
    if (check_limit(p, offset) != PFZ_OK || check_limit(p, offset + value.size / 2) != PFZ_OK)
        return PFZ_ERR_LIMIT;
    pfz_buf bytes = {0};
    pfz_status status = value.size && pfz_parse_hex_bytes(value, &bytes)
                            ? merge_bytes(p, (size_t)offset, &bytes)
                            : INVALID(p, "needs pairs of hex digits");
    pfz_buf_free(&bytes);
    return status;
}

static pfz_status parse_value(parser *p, pfz_attr_field field, pfz_span text, uint64_t *value)
{
    const pfz_field_info *info = &pfz_fields[field];
    int64_t number;
    if (text.size == 0)
        return INVALID(p, "needs a value after =, with no space between");
    if (info->style == PFZ_STYLE_SIGNED && pfz_parse_int(text, &number) && number < 0) {
        bool fits = ~(uint64_t)number >> (info->width - 1) == 0;
        *value = (uint64_t)number & (fits ? pfz_low_bits(info->width) : UINT64_MAX);
        return PFZ_OK;
    }
    return pfz_constants_parse(pfz_attr_constants_of(p->attr, field), text, value, p->error);
}

/* `text` is NULL for a bare name, which sets a flag. */
static pfz_status parse_field(parser *p, pfz_span name, const pfz_span *text)
{
    pfz_attr_field field;
    pfz_nearest nearest;
    if (!pfz_field_find(name, &field, &nearest))
        return INVALID(p, "unknown field%s%s%s", PFZ_NEAREST_ARGS(nearest));
    if (p->given[field])
        return INVALID(p, "%s is given twice", pfz_fields[field].name);
    p->given[field] = true;

    uint64_t value = 1;
    unsigned width = pfz_fields[field].width;
    if (text || width > 1) {
        pfz_status status = parse_value(p, field, text ? *text : (pfz_span){0}, &value);
        if (status != PFZ_OK)
            return status;
    }
    if (value > pfz_low_bits(width))
        return INVALID(p, "does not fit in %u bit%s", width, width == 1 ? "" : "s");
    /* Bytes by position, or an overlay, may have set some bits already. */
    pfz_attr_set(p->attr, field, pfz_attr_get(p->attr, field) | value);
    return PFZ_OK;
}

/* `type` gives the names in `config` their meaning, so a first pass reads it alone. */
static pfz_status parse_words(parser *p, pfz_span text, bool type_pass)
{
    const char *start = text.data;
    for (pfz_span word; pfz_span_next_word(&text, &word);) {
        pfz_span name;
        pfz_span value = word;
        bool has_value = pfz_span_cut(&value, '=', &name);
        if (pfz_span_is(name, "type") != type_pass)
            continue;
        pfz_span position = name;
        pfz_status status;
        if (pfz_span_consume_any_case(&position, "bytes@"))
            status = parse_bytes(p, position, value);
        else if (pfz_span_is(name, "length"))
            status = parse_length(p, value);
        else
            status = parse_field(p, name, has_value ? &value : NULL);
        if (status != PFZ_OK) {
            pfz_error_prefix(p->error, "%.*s", PFZ_SPAN_ARGS(name));
            if (p->error)
                p->error->offset = (uint64_t)(word.data - start);
            return status;
        }
    }
    return PFZ_OK;
}

static pfz_status settle_length(parser *p)
{
    size_t used = pfz_attr_used_length(p->attr);
    if (!p->given[PFZ_ATTR_SIZE])
        pfz_attr_set(p->attr, PFZ_ATTR_SIZE, p->length_given ? p->length : pfz_attr_abi_size(used));
    uint64_t length = p->length_given ? p->length : pfz_attr_stated_size(p->attr);
    if (check_limit(p, length) != PFZ_OK) {
        pfz_error_prefix(p->error, "size=%" PRIu64 " with no length=N", length);
        return PFZ_ERR_LIMIT;
    }
    if (used > length) {
        return INVALID(p, "the fields given need %zu bytes, but %s is %" PRIu64, used,
                       p->length_given ? "length" : "size", length);
    }
    return pfz_attr_set_length(p->attr, (size_t)length) ? PFZ_OK : pfz_fail_no_memory(p->error);
}

pfz_attr *pfz_attr_parse(const char *text, size_t size, pfz_error *error)
{
    parser p = {.attr = pfz_attr_new(PFZ_ATTR_KNOWN_SIZE), .error = error};
    if (!p.attr) {
        pfz_fail_no_memory(error);
        return NULL;
    }
    pfz_attr_set(p.attr, PFZ_ATTR_SIZE, 0);
    pfz_span span = {text, size};
    if (parse_words(&p, span, true) == PFZ_OK && parse_words(&p, span, false) == PFZ_OK &&
        settle_length(&p) == PFZ_OK)
        return p.attr;
    pfz_attr_free(p.attr);
    return NULL;
}
