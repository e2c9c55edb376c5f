/* Finds a tracepoint's fields, and reads their values from a sample. */
#include "perfuzz/tracepoint.h"

#include "lib/base/bytes.h"

#include <string.h>

const pfz_trace_field *pfz_tracepoint_field(const pfz_tracepoint *tracepoint, const char *name)
{
    for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
        if (strcmp(tracepoint->fields[i]->name, name) == 0)
            return tracepoint->fields[i];
    }
    return NULL;
}

static bool slice(pfz_bytes whole, uint64_t offset, uint64_t size, pfz_bytes *part)
{
    if (!whole.size || offset > whole.size || size > whole.size - offset)
        return false;
    *part = (pfz_bytes){whole.data + offset, (size_t)size};
    return true;
}

static uint64_t number_in(pfz_bytes bytes, pfz_byte_order order, bool is_signed)
{
    bool big = order == PFZ_BIG_ENDIAN;
    uint64_t number = is_signed && bytes.data[big ? 0 : bytes.size - 1] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | bytes.data[big ? i : bytes.size - 1 - i];
    return number;
}

bool pfz_trace_field_read(const pfz_trace_field *field, const pfz_sample *sample,
                          pfz_trace_value *value)
{
    pfz_bytes *bytes = &value->bytes;
    *value = (pfz_trace_value){0};
    if (!field || !slice(sample->raw, field->offset, field->size, bytes))
        return false;
    if (field->location != PFZ_TRACE_INLINE) {
        uint32_t place = pfz_load32(bytes->data, field->order);
        uint64_t base = field->location == PFZ_TRACE_REL_LOC ? (uint64_t)field->offset + 4 : 0;
        if (!slice(sample->raw, base + (place & 0xffff), place >> 16, bytes))
            return false;
    } else if (field->size == 0) {
        bytes->size = sample->raw.size - field->offset;
    }
    if (field->kind == PFZ_TRACE_STRING)
        bytes->size = strnlen((const char *)bytes->data, bytes->size);
    else if (field->kind != PFZ_TRACE_BYTES)
        value->number = number_in(*bytes, field->order, field->kind == PFZ_TRACE_SIGNED);
    return true;
}
