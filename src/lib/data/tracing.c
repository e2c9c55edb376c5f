#include "lib/data/reader.h"

#include "lib/base/text.h"
#include "lib/record/schema.h"

enum {
    MOST_FIELDS = 1024 /* of a tracepoint, as callers walk them for every sample */
};

/* Finds "key:value;" in a line of a format file. */
static bool find_number(pfz_span line, const char *key, uint32_t *value)
{
    pfz_span item;
    uint64_t number;
    while (line.size) {
        pfz_span_cut(&line, ';', &item);
        item = pfz_span_trim(item);
        if (pfz_span_consume(&item, key) && pfz_parse_uint(item, &number) && number <= UINT32_MAX) {
            *value = (uint32_t)number;
            return true;
        }
    }
    return false;
}

/* The last word of "unsigned long args[6]" or of "__data_loc char[] name", without brackets. */
static pfz_span name_in(pfz_span declaration)
{
    size_t end = declaration.size;
    if (end && declaration.data[end - 1] == ']')
        end = PFZ_MIN(pfz_span_find(declaration, "["), end);
    size_t start = end;
    while (start && !strchr(" \t*]", declaration.data[start - 1]))
        start--;
    return (pfz_span){declaration.data + start, end - start};
}

static pfz_trace_kind kind_of(pfz_span declaration, const pfz_trace_field *field, bool is_signed)
{
    pfz_span type = {declaration.data, (size_t)(name_in(declaration).data - declaration.data)};
    bool is_pointer = pfz_span_has(type, "*");
    if (field->location != PFZ_TRACE_INLINE || pfz_span_has(declaration, "[") || field->size == 0) {
        bool is_text = pfz_span_has(type, "char") && !pfz_span_has(type, "unsigned") && !is_pointer;
        return is_text ? PFZ_TRACE_STRING : PFZ_TRACE_BYTES;
    }
    if (field->size > 8 || pfz_popcount(field->size) != 1)
        return PFZ_TRACE_BYTES;
    return is_pointer ? PFZ_TRACE_POINTER : is_signed ? PFZ_TRACE_SIGNED : PFZ_TRACE_UNSIGNED;
}

/* Reads what follows "field:". NULL when it is no field, or the arena has failed. */
static const pfz_trace_field *parse_field(pfz_span line, pfz_byte_order order, pfz_arena *arena)
{
    pfz_trace_field parsed = {.order = order};
    pfz_span declaration;
    uint32_t is_signed = 0;
    pfz_span_cut(&line, ';', &declaration);
    declaration = pfz_span_trim(declaration);
    if (!find_number(line, "offset:", &parsed.offset) || !find_number(line, "size:", &parsed.size))
        return NULL;
    find_number(line, "signed:", &is_signed);
    if (parsed.size == 4 && pfz_span_has(declaration, "__data_loc"))
        parsed.location = PFZ_TRACE_DATA_LOC;
    if (parsed.size == 4 && pfz_span_has(declaration, "__rel_loc"))
        parsed.location = PFZ_TRACE_REL_LOC;
    parsed.kind = kind_of(declaration, &parsed, is_signed);
    pfz_span name = name_in(declaration);
    parsed.name = pfz_arena_copy(arena, name.data, name.size);
    parsed.declaration = pfz_arena_copy(arena, declaration.data, declaration.size);
    pfz_trace_field *field = pfz_arena_alloc(arena, 1, sizeof *field);
    if (field)
        *field = parsed;
    return field;
}

/* One that lacks its name or its id is passed over. */
static void parse_format(pfz_span text, const char *system, pfz_byte_order order, pfz_arena *arena,
                         pfz_id_map *tracepoints)
{
    size_t most_fields = PFZ_MIN(text.size / strlen("field:;offset:0;size:0"), MOST_FIELDS);
    pfz_tracepoint parsed = {.system = system};
    const pfz_trace_field **fields = pfz_arena_alloc(arena, most_fields, sizeof(void *));
    bool has_id = false;
    pfz_lines lines = {text};
    for (pfz_span line; !arena->failed && pfz_lines_next(&lines, &line);) {
        line = pfz_span_trim(line);
        if (pfz_span_consume(&line, "print fmt:"))
            break;
        if (pfz_span_consume(&line, "name:")) {
            line = pfz_span_trim(line);
            parsed.name = pfz_arena_copy(arena, line.data, line.size);
        } else if (pfz_span_consume(&line, "ID:")) {
            has_id = pfz_parse_uint(pfz_span_trim(line), &parsed.id);
        } else if (pfz_span_consume(&line, "field:") && parsed.field_count < most_fields) {
            const pfz_trace_field *field = parse_field(line, order, arena);
            if (field)
                fields[parsed.field_count++] = field;
        }
    }
    parsed.fields = fields;
    pfz_tracepoint *kept = has_id && parsed.name ? pfz_arena_alloc(arena, 1, sizeof *kept) : NULL;
    if (!kept || arena->failed)
        return;
    *kept = parsed;
    arena->failed = !pfz_id_map_add(tracepoints, kept->id, kept);
}

static pfz_span take_file(pfz_cursor *cursor)
{
    uint64_t size = pfz_take64(cursor);
    const char *text = (const char *)pfz_take(cursor, size);
    return (pfz_span){text, text ? (size_t)size : 0};
}

static void take_formats(pfz_decoding *decoding, const char *system, pfz_id_map *tracepoints)
{
    pfz_cursor *cursor = &decoding->cursor;
    for (uint32_t left = pfz_take32(cursor); left && !cursor->overrun; left--)
        parse_format(take_file(cursor), system, cursor->order, decoding->arena, tracepoints);
}

bool pfz_tracing_parse(pfz_bytes data, pfz_arena *arena, pfz_id_map *tracepoints)
{
    static const char magic[] = "\x17\x08\x44tracing";
    pfz_decoding decoding = {pfz_cursor_over(data.data, data.size, PFZ_LITTLE_ENDIAN),
                             .arena = arena};
    pfz_cursor *cursor = &decoding.cursor;
    const uint8_t *start = pfz_take(cursor, strlen(magic));
    if (!start || memcmp(start, magic, strlen(magic)) != 0)
        return false;
    pfz_take_string(&decoding); /* the version */
    /* It keeps the order of the machine that traced, and so do the samples' raw data. */
    cursor->order = pfz_take8(cursor) ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    pfz_take(cursor, 1 + 4); /* the sizes of a long and of a page */
    for (int header = 0; header < 2; header++) {
        pfz_take_string(&decoding);
        take_file(cursor);
    }
    take_formats(&decoding, "ftrace", tracepoints);
    for (uint32_t left = pfz_take32(cursor); left && !cursor->overrun; left--)
        take_formats(&decoding, pfz_take_string(&decoding), tracepoints);
    return !cursor->overrun && !arena->failed;
}
