#include "parser/mutator/fields.h"

#include "common/os/alloc.h"
#include "lib/data/features.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_FIELDS = 4096,
    NAME_CAPACITY = 160
};

typedef struct lister {
    model *file;
    pfz_bytes input;
    field_list list;
} lister;

static const char *name_of(lister *l, const char *format, ...) PFZ_PRINTF(2, 3);

static const char *name_of(lister *l, const char *format, ...)
{
    char *name = model_alloc(l->file, NAME_CAPACITY, 1);
    va_list args;
    va_start(args, format);
    vsnprintf(name, NAME_CAPACITY, format, args);
    va_end(args);
    return name;
}

static stored_field *add(lister *l, const char *name, const uint8_t *at, size_t size)
{
    uintptr_t offset = (uintptr_t)at - (uintptr_t)l->input.data;
    if (!size || offset > l->input.size || size > l->input.size - offset ||
        l->list.count == MOST_FIELDS)
        return NULL;
    stored_field *field = XPUSH(l->list.items, l->list.count);
    *field = (stored_field){name, offset, size};
    return field;
}

/* What has no structure that is known here counts as words. */
static void add_words(lister *l, const char *name, const uint8_t *at, size_t size)
{
    for (size_t done = 0, width = 8; done < size && l->list.count < MOST_FIELDS; done += width) {
        while (width > size - done)
            width /= 2;
        add(l, width == size ? name : name_of(l, "%s, from its byte %zu", name, done), at + done,
            width);
    }
}

static void add_text(lister *l, const char *name, const uint8_t *at, size_t size)
{
    stored_field *field = add(l, name, at, strnlen((const char *)at, size));
    if (field)
        field->is_text = true;
}

static void add_members(lister *l, const char *owner, const pfz_schema *schema,
                        pfz_decoding *decoding, void *body);

static void add_member(lister *l, const char *name, const pfz_member *member, pfz_decoding from,
                       size_t size, const void *body)
{
    const uint8_t *at = from.cursor.at;
    bool is_nested = member->element && !member->decode;
    if (is_nested) {
        size_t count = member->kind == PFZ_MEMBER_ARRAY ? pfz_member_count(member, body) : 1;
        for (size_t i = 0; i < count && from.cursor.left && l->list.count < MOST_FIELDS; i++)
            add_members(l, name_of(l, "%s[%zu]", name, i), member->element, &from,
                        model_alloc(l->file, 1, member->element->struct_size));
    } else if (member->kind == PFZ_MEMBER_COUNTED_STRING && size >= 4) {
        add(l, name_of(l, "%s, its length", name), at, 4);
        add_text(l, name, at + 4, size - 4);
    } else if (member->kind == PFZ_MEMBER_STRING || member->kind == PFZ_MEMBER_FIXED_STRING) {
        add_text(l, name, at, size);
    } else {
        add_words(l, name, at, size);
    }
}

/* Decodes one member at a time, to see where each ends. */
static void add_members(lister *l, const char *owner, const pfz_schema *schema,
                        pfz_decoding *decoding, void *body)
{
    const pfz_member *end = schema->members + schema->member_count;
    for (const pfz_member *member = schema->members; member < end && decoding->cursor.left;
         member++) {
        pfz_decoding from = *decoding;
        const pfz_member *named = member;
        while (member->kind == PFZ_MEMBER_COUNT && !named->name && named + 1 < end)
            named++;
        pfz_schema_decode(&(pfz_schema){member, 1, schema->struct_size}, decoding, body);
        const char *name = !named->name ? owner
                           : named == member
                               ? name_of(l, "%s, %s", owner, named->name)
                               : name_of(l, "%s, the count of %s", owner, named->name);
        if (from.cursor.left != decoding->cursor.left)
            add_member(l, name, member, from, from.cursor.left - decoding->cursor.left, body);
        if (pfz_member_ends(member, body))
            break;
    }
}

static pfz_decoding decoding_of(lister *l, pfz_bytes bytes)
{
    return (pfz_decoding){pfz_cursor_over(bytes.data, bytes.size, l->file->order), bytes.size,
                          &l->file->arena};
}

static void add_sample(lister *l, const char *owner, pfz_layout layout, bool is_trailer,
                       pfz_decoding *decoding)
{
    const pfz_layout whole = layout;
    size_t count = is_trailer ? whole.trailer_step_count : whole.sample_step_count;
    layout.plain_step_count = 0;
    layout.sample_step_count = 1;
    for (size_t i = 0; i < count && decoding->cursor.left; i++) {
        pfz_cursor from = decoding->cursor;
        layout.sample_steps[0] = is_trailer ? whole.trailer_steps[i] : whole.sample_steps[i];
        const pfz_sample_field *field = &pfz_sample_fields[layout.sample_steps[0]];
        pfz_sample_decode(&layout, false, decoding, &(pfz_sample){0});
        size_t size = from.left - decoding->cursor.left;
        bool has_halves = field->shape == PFZ_SHAPE_TID || field->shape == PFZ_SHAPE_CPU ||
                          field->shape == PFZ_SHAPE_RAW;
        size_t first = has_halves && size >= 4 ? 4 : 0;
        add(l,
            name_of(l, "%s, %s", owner,
                    field->shape == PFZ_SHAPE_TID   ? "pid"
                    : field->shape == PFZ_SHAPE_CPU ? "cpu"
                                                    : "the size of raw"),
            from.at, first);
        add_words(l,
                  name_of(l, "%s, %s", owner,
                          field->shape == PFZ_SHAPE_CPU ? "the word after cpu" : field->name),
                  from.at + first, size - first);
    }
}

static void add_record(lister *l, size_t index)
{
    const model_record *record = &l->file->records[index];
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    const model_event *event =
        pfz_is_kernel_record(record->type) ? model_event_of(l->file, record) : NULL;
    const pfz_layout layout = event ? event->layout : (pfz_layout){0};
    const char *owner = name_of(l, "record %zu (%s)", index + 1, kind ? kind->name : "unknown");
    pfz_decoding decoding = decoding_of(l, model_record_body(record));
    decoding.misc = model_record_misc(l->file, record);
    decoding.read_format = layout.read_format;
    add(l, name_of(l, "%s, misc", owner), record->bytes.data + 4, 2);
    if (kind && kind->schema)
        add_members(l, owner, kind->schema, &decoding,
                    model_alloc(l->file, 1, kind->schema->struct_size));
    add_sample(l, owner, layout, record->type != PFZ_RECORD_SAMPLE, &decoding);
    add_words(l, name_of(l, "%s, the rest", owner), decoding.cursor.at, decoding.cursor.left);
    pfz_bytes payload = model_record_payload(record);
    add_words(l, name_of(l, "%s, its payload", owner), payload.data, payload.size);
}

static void add_attr(lister *l, size_t index)
{
    const model_event *event = &l->file->events[index];
    size_t done = 0;
    PFZ_FOR_EACH_FIELD (id) {
        const pfz_field_info *info = &pfz_fields[id];
        if (info->offset < done || info->offset + info->bytes > event->attr->length ||
            id == PFZ_ATTR_SIZE)
            continue;
        done = (size_t)info->offset + info->bytes;
        const char *name = pfz_field_is_bitfield(id)
                               ? name_of(l, "attr %zu, the flags from %s on", index + 1, info->name)
                               : name_of(l, "attr %zu, %s", index + 1, info->name);
        stored_field *field = add(l, name, event->stored + info->offset, info->bytes);
        if (field)
            field->of_attr = true;
    }
}

field_list model_fields(model *file, pfz_bytes input)
{
    lister l = {file, input};
    pfz_features values = {0};
    for (size_t i = 0; i < file->event_count; i++)
        add_attr(&l, i);
    for (const model_feature *each = file->features; each < file->features + file->feature_count;
         each++) {
        const char *name = pfz_feature_name(each->id);
        const char *owner = name_of(&l, "feature %u (%s)", each->id, name ? name : "unknown");
        pfz_decoding decoding = decoding_of(&l, each->bytes);
        if (pfz_feature_schema(each->id))
            add_members(&l, owner, pfz_feature_schema(each->id), &decoding, &values);
        add_words(&l, owner, decoding.cursor.at, decoding.cursor.left);
    }
    for (size_t i = 0; i < file->record_count && l.list.count < MOST_FIELDS; i++)
        add_record(&l, i);
    return l.list;
}
