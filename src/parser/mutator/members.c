/* Walks the library's schemas, so that a new record or feature is generated with no code here. */
#include "parser/mutator/editor.h"

static void set_pointer(const pfz_member *member, void *body, const void *pointer)
{
    memcpy((uint8_t *)body + member->at, &pointer, sizeof pointer);
}

static bool is_present(const pfz_member *member, const void *body, uint16_t misc)
{
    return !member->when || member->when(body, misc);
}

static void fill(editor *ed, const pfz_schema *schema, void *body, uint16_t misc, const char *name);

/* Keeps the first `kept` elements that the array has. */
static void resize_array(editor *ed, const pfz_member *member, void *body, size_t kept,
                         size_t count, uint16_t misc)
{
    size_t size = member->element->struct_size;
    const void *old = pfz_member_pointer(member, body);
    uint8_t *values = model_alloc(ed->file, count, size);
    kept = old ? PFZ_MIN(kept, count) : 0;
    if (kept)
        memcpy(values, old, kept * size);
    for (size_t i = kept; i < count; i++)
        fill(ed, member->element, values + i * size, misc, member->name);
    set_pointer(member, body, values);
}

/* Several arrays may share one count. */
static void set_count(editor *ed, const pfz_schema *schema, const pfz_member *array, void *body,
                      size_t count, uint16_t misc)
{
    size_t before = pfz_member_count(array, body);
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (member->kind != PFZ_MEMBER_ARRAY || member->count_at != array->count_at)
            continue;
        if (is_present(member, body, misc))
            resize_array(ed, member, body, before, count, misc);
        else if (member->at != array->at)
            set_pointer(member, body, NULL);
    }
    memcpy((uint8_t *)body + array->count_at, &count, sizeof count);
}

static void fill_member(editor *ed, const pfz_schema *schema, const pfz_member *member, void *body,
                        uint16_t misc, const char *name)
{
    void *to = (uint8_t *)body + member->at;
    switch (member->kind) {
    case PFZ_MEMBER_UNSIGNED:
    case PFZ_MEMBER_SIGNED:
    case PFZ_MEMBER_HEX:
        pfz_member_store(member, body, value_number(ed, name, member->size));
        break;
    case PFZ_MEMBER_REAL: {
        uint64_t quarter = UINT64_C(0x3fd0000000000000);
        pfz_member_store(member, body, ed->wild ? value_mutated(ed, quarter, 8) : quarter);
        break;
    }
    case PFZ_MEMBER_STRING:
    case PFZ_MEMBER_FIXED_STRING:
    case PFZ_MEMBER_COUNTED_STRING:
        set_pointer(member, body, value_text(ed, name));
        break;
    case PFZ_MEMBER_BYTES:
        *(pfz_bytes *)to = value_bytes(ed, member->wire ? member->wire : 8 * value_count(ed));
        break;
    case PFZ_MEMBER_ARRAY: {
        /* Another member may fix the count, or an array that shares it may have made this one. */
        uint64_t implied = member->count ? member->count(body, 0) : 0;
        if (!pfz_member_pointer(member, body))
            set_count(ed, schema, member, body,
                      implied ? (size_t)PFZ_MIN(implied, 64) : value_count(ed), misc);
        break;
    }
    case PFZ_MEMBER_STRUCT:
        resize_array(ed, member, body, 0, 1, misc);
        break;
    case PFZ_MEMBER_MORE:
        *(bool *)to = !pfz_rng_one_in(ed->rng, 3);
        break;
    case PFZ_MEMBER_ATTR:
        set_pointer(member, body, event_draw_attr(ed));
        break;
    case PFZ_MEMBER_READ_VALUES:
        read_values_fill(ed, event_pick(ed), to);
        break;
    case PFZ_MEMBER_COUNT:
    case PFZ_MEMBER_PADDING:
    case PFZ_MEMBER_ALIGN:
    case PFZ_MEMBER_MISC_FLAG:
        break;
    }
}

/* An element with no name of its own goes by its array's. */
static void fill(editor *ed, const pfz_schema *schema, void *body, uint16_t misc, const char *name)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (is_present(member, body, misc))
            fill_member(ed, schema, member, body, misc, member->name ? member->name : name);
    }
}

void members_fill(editor *ed, const pfz_schema *schema, void *body, uint16_t misc)
{
    fill(ed, schema, body, misc, NULL);
}

static const pfz_member *pick_member(editor *ed, const pfz_schema *schema, const void *body,
                                     uint16_t misc)
{
    const pfz_member *picked = NULL;
    for (size_t i = 0, seen = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        bool is_derived = member->kind == PFZ_MEMBER_COUNT || member->kind == PFZ_MEMBER_PADDING ||
                          member->kind == PFZ_MEMBER_ALIGN || member->kind == PFZ_MEMBER_MISC_FLAG;
        if (!is_derived && is_present(member, body, misc) && pfz_rng_below(ed->rng, ++seen) == 0)
            picked = member;
    }
    return picked;
}

static bool edit_array(editor *ed, const pfz_schema *schema, const pfz_member *member, void *body,
                       uint16_t misc)
{
    bool is_array = member->kind == PFZ_MEMBER_ARRAY;
    size_t count = is_array ? pfz_member_count(member, body) : 1;
    if (is_array && (count == 0 || pfz_rng_one_in(ed->rng, 3))) {
        set_count(ed, schema, member, body,
                  pfz_rng_one_in(ed->rng, 2) ? count + 1 : value_count(ed), misc);
        return true;
    }
    resize_array(ed, member, body, count, count, misc);
    uint8_t *values = (uint8_t *)pfz_member_pointer(member, body);
    size_t index = pfz_rng_below(ed->rng, count);
    return members_edit(ed, member->element, values + index * member->element->struct_size, misc);
}

bool members_edit(editor *ed, const pfz_schema *schema, void *body, uint16_t misc)
{
    const pfz_member *member = pick_member(ed, schema, body, misc);
    if (!member)
        return false;
    if (member->kind == PFZ_MEMBER_ARRAY || member->kind == PFZ_MEMBER_STRUCT)
        return edit_array(ed, schema, member, body, misc);
    bool afresh = pfz_rng_one_in(ed->rng, 3);
    bool is_text = member->kind == PFZ_MEMBER_STRING || member->kind == PFZ_MEMBER_FIXED_STRING ||
                   member->kind == PFZ_MEMBER_COUNTED_STRING;
    const char *text = is_text ? pfz_member_pointer(member, body) : NULL;
    pfz_bytes *bytes =
        member->kind == PFZ_MEMBER_BYTES ? (void *)((uint8_t *)body + member->at) : NULL;
    if (!afresh && member->kind <= PFZ_MEMBER_REAL)
        pfz_member_store(member, body,
                         value_mutated(ed, pfz_member_load(member, body), member->size));
    else if (!afresh && text)
        set_pointer(member, body,
                    bytes_mutated(ed, (pfz_bytes){(const uint8_t *)text, strlen(text)}).data);
    else if (!afresh && bytes)
        *bytes = bytes_mutated(ed, *bytes);
    else
        fill_member(ed, schema, member, body, misc, member->name);
    return true;
}
