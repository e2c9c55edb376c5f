/* An attr as a C initialiser, and the statements that fill in the rest. */
#include "kernel/emit/emitter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What the header of Linux 4.4 has, which is the oldest that a reproducer compiles against. */
enum {
    OLD_ATTR_SIZE = 112
};

static bool is_in_old_header(pfz_attr_field field)
{
    return pfz_field_is_bitfield(field) ? field <= PFZ_ATTR_CONTEXT_SWITCH
                                        : field <= PFZ_ATTR_AUX_WATERMARK;
}

static bool needs_union(const pfz_attr *attr)
{
    return attr->length > OLD_ATTR_SIZE;
}

c_name emit_attr_pointer(const emitter *e, size_t index)
{
    c_name pointer;
    snprintf(pointer.text, sizeof pointer.text, "&%.24s%s", e->attr_names[index].text,
             needs_union(e->program->ops[index].attr) ? ".attr" : "");
    return pointer;
}

static void print_value(const pfz_attr *attr, pfz_attr_field field, pfz_buf *out)
{
    static const uint8_t versions[] = {64, 72, 80, 96, 104, 112};
    uint64_t value = pfz_attr_get(attr, field);
    const pfz_constant_set *set = pfz_attr_constants_of(attr, field);
    const uint8_t *version = field == PFZ_ATTR_SIZE && value < 256
                                 ? memchr(versions, (int)value, sizeof versions)
                                 : NULL;
    if (version)
        pfz_buf_printf(out, "PERF_ATTR_SIZE_VER%td", version - versions);
    else if (field == PFZ_ATTR_CLOCKID && !pfz_constants_find(set, value))
        pfz_buf_printf(out, "%" PRId32, (int32_t)value);
    else if (set->count || pfz_fields[field].style == PFZ_STYLE_HEX)
        pfz_constants_print_c(set, value, out);
    else
        emit_number(value, out);
}

static bool is_worth_naming(const pfz_attr *attr, const op_plan *plan, pfz_attr_field field)
{
    for (size_t i = 0; i < plan->binding_count; i++) {
        if (plan->bindings[i].field == field && !plan->bindings[i].adds)
            return false;
    }
    if (pfz_fields[field].style == PFZ_STYLE_OVERLAY)
        return false;
    return pfz_attr_get(attr, field) || field == PFZ_ATTR_TYPE ||
           (field == PFZ_ATTR_CONFIG && pfz_attr_constants_of(attr, field)->count) ||
           (field == PFZ_ATTR_CLOCKID && pfz_attr_get(attr, PFZ_ATTR_USE_CLOCKID));
}

static void define(emitter *e, const pfz_attr *attr, const op_plan *plan, const char *name)
{
    pfz_buf *out = &e->attrs;
    if (needs_union(attr))
        pfz_buf_printf(
            out,
            "static union {\n    struct perf_event_attr attr;\n    char bytes[%zu];\n} %s = {{\n",
            attr->length, name);
    else
        pfz_buf_printf(out, "static struct perf_event_attr %s = {\n", name);
    size_t empty = out->size;
    PFZ_FOR_EACH_FIELD (field) {
        if (!is_worth_naming(attr, plan, field))
            continue;
        const pfz_field_info *info = &pfz_fields[field];
        if (!is_in_old_header(field)) {
            pfz_buf_printf(&e->set_up, "    set_bits(&%s, %u, ", name,
                           8u * info->offset + info->bit);
            emit_number(pfz_attr_get(attr, field), &e->set_up);
            pfz_buf_printf(&e->set_up, "); /* %s */\n", info->name);
            continue;
        }
        pfz_buf_printf(out, "    .%s = ", pfz_attr_name_of(attr, field));
        print_value(attr, field, out);
        pfz_buf_puts(out, ",\n");
    }
    pfz_buf_printf(out, "%s%s;\n\n", out->size == empty ? "    .size = 0,\n" : "",
                   needs_union(attr) ? "}}" : "}");
}

static void set_unknown_bytes(emitter *e, const pfz_attr *attr, const char *name)
{
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    for (size_t at = 0; at < attr->length; at++) {
        unsigned unknown = attr->bytes[at] & (at < sizeof known ? ~known[at] : 0xff) & 0xff;
        if (unknown)
            pfz_buf_printf(&e->set_up, "    set_bits(&%s, %zu, %#x); /* reserved */\n", name,
                           8 * at, unknown);
    }
}

static void bind_numbers(emitter *e, size_t index)
{
#define SOURCE_TEXT(id, expression) #expression,
    static const char *const sources[SOURCE_LIMIT] = {SOURCES(SOURCE_TEXT)};
    const op_plan *plan = &e->plans[index];
    for (const binding *how = plan->bindings; how < plan->bindings + plan->binding_count; how++) {
        pfz_buf_printf(&e->set_up, "    %s.%s %s ", emit_attr_pointer(e, index).text + 1,
                       how->source == SOURCE_SITE_ADDRESS ? "bp_addr" : pfz_fields[how->field].name,
                       how->adds ? "+=" : "=");
        emit_expanded(e, index, pfz_span_of(sources[how->source]), &e->set_up);
        pfz_buf_printf(&e->set_up, how->shift ? " << %u;\n" : ";\n", how->shift);
    }
}

void emit_attr(emitter *e, size_t index)
{
    const op *step = &e->program->ops[index];
    uint64_t slot = step->arg[ARG_EVENT];
    char *name = e->attr_names[index].text;
    unsigned number = ++e->attrs_of_event[slot];
    snprintf(name, sizeof(c_name), number > 1 ? "%s_attr%u" : "%s_attr",
             prog_args[ARG_EVENT].words[slot], number);
    define(e, step->attr, &e->plans[index], name);
    set_unknown_bytes(e, step->attr, name);
    bind_numbers(e, index);
}
