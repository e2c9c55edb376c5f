#include "lib/attr/attr.h"
#include "lib/record/schema.h"

enum {
    COUNTED_STRING_ALIGNMENT = 64, /* as perf pads them */
    LARGEST_STRUCT_WORDS = 16,
};

static const uint64_t zeroed_struct[LARGEST_STRUCT_WORDS];

static void put_number(pfz_encoding *encoding, uint64_t value, unsigned bytes)
{
    void *to = pfz_buf_extend(encoding->out, bytes);
    if (to)
        pfz_store_sized(to, value, bytes, encoding->order);
}

static pfz_bytes bytes_of(const char *text)
{
    return (pfz_bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

void pfz_put_padded(pfz_buf *out, pfz_bytes bytes, size_t size)
{
    size_t kept = bytes.data ? PFZ_MIN(bytes.size, size) : 0;
    pfz_buf_append(out, bytes.data, kept);
    pfz_buf_zeros(out, size - kept);
}

void pfz_put_counted_string(pfz_encoding *encoding, const char *text)
{
    pfz_bytes bytes = bytes_of(text);
    size_t size = (bytes.size / COUNTED_STRING_ALIGNMENT + 1) * COUNTED_STRING_ALIGNMENT;
    put_number(encoding, size, 4);
    pfz_put_padded(encoding->out, bytes, size);
}

void pfz_put_attr(pfz_encoding *encoding, const pfz_attr *attr)
{
    void *to = attr ? pfz_buf_extend(encoding->out, pfz_attr_length(attr)) : NULL;
    if (to)
        pfz_attr_encode(attr, encoding->order, to);
    else
        pfz_buf_zeros(encoding->out, PFZ_ATTR_FIRST_SIZE); /* what a size of 0 means */
}

void pfz_put_read_values(pfz_encoding *encoding, const pfz_read_values *values)
{
    static const pfz_counter none;
    uint64_t format = encoding->read_format;
    bool group = format & PFZ_FORMAT_GROUP;
    const pfz_counter *counters = values->count ? values->counters : &none;
    put_number(encoding, group ? values->count : counters->value, 8);
    if (format & PFZ_FORMAT_TOTAL_TIME_ENABLED)
        put_number(encoding, values->time_enabled, 8);
    if (format & PFZ_FORMAT_TOTAL_TIME_RUNNING)
        put_number(encoding, values->time_running, 8);
    for (size_t i = 0; i < (group ? values->count : 1); i++) {
        if (group)
            put_number(encoding, counters[i].value, 8);
        if (format & PFZ_FORMAT_ID)
            put_number(encoding, counters[i].id, 8);
        if (format & PFZ_FORMAT_LOST)
            put_number(encoding, counters[i].lost, 8);
    }
}

static void put_alignment(pfz_encoding *encoding)
{
    pfz_buf_zeros(encoding->out, (encoding->start - encoding->out->size) % 8);
}

static void put_array(pfz_encoding *encoding, const pfz_schema *element, const uint8_t *values,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        pfz_schema_encode(element, encoding, values ? values + i * element->struct_size : NULL);
}

static void encode_member(const pfz_member *member, pfz_encoding *encoding, const uint8_t *body)
{
    const void *from = body + member->at;
    switch (member->kind) {
    case PFZ_MEMBER_UNSIGNED:
    case PFZ_MEMBER_SIGNED:
    case PFZ_MEMBER_HEX:
    case PFZ_MEMBER_REAL:
    case PFZ_MEMBER_COUNT:
        put_number(encoding, pfz_member_load(member, body), member->wire);
        break;
    case PFZ_MEMBER_STRING: {
        pfz_bytes text = bytes_of(pfz_member_pointer(member, body));
        pfz_put_padded(encoding->out, text, text.size + 1);
        put_alignment(encoding);
        break;
    }
    case PFZ_MEMBER_FIXED_STRING:
        pfz_put_padded(encoding->out, bytes_of(pfz_member_pointer(member, body)), member->wire);
        break;
    case PFZ_MEMBER_COUNTED_STRING:
        pfz_put_counted_string(encoding, pfz_member_pointer(member, body));
        break;
    case PFZ_MEMBER_BYTES: {
        const pfz_bytes *bytes = from;
        pfz_put_padded(encoding->out, *bytes, member->wire ? member->wire : bytes->size);
        break;
    }
    case PFZ_MEMBER_ARRAY:
        put_array(encoding, member->element, pfz_member_pointer(member, body),
                  pfz_member_count(member, body));
        break;
    case PFZ_MEMBER_STRUCT:
        put_array(encoding, member->element, pfz_member_pointer(member, body), 1);
        break;
    case PFZ_MEMBER_PADDING:
        pfz_buf_zeros(encoding->out, member->wire);
        break;
    case PFZ_MEMBER_ALIGN:
        put_alignment(encoding);
        break;
    case PFZ_MEMBER_ATTR:
        pfz_put_attr(encoding, pfz_member_pointer(member, body));
        break;
    case PFZ_MEMBER_READ_VALUES:
        pfz_put_read_values(encoding, from);
        break;
    case PFZ_MEMBER_MISC_FLAG:
    case PFZ_MEMBER_MORE:
        break;
    }
}

void pfz_schema_encode(const pfz_schema *schema, pfz_encoding *encoding, const void *body)
{
    if (!body)
        body = zeroed_struct;
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (member->when && !member->when(body, encoding->misc))
            continue;
        if (pfz_member_ends(member, body))
            break;
        if (member->encode)
            member->encode(encoding, body);
        else
            encode_member(member, encoding, body);
    }
}
