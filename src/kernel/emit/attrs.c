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

static bool is_uprobe(const op *step)
{
    return op_text(step, ARG_PMU) && strcmp(op_text(step, ARG_PMU), "uprobe") == 0;
}

/* Whether the field's value gives way to one of the running kernel. */
static bool is_replaced(const op *step, pfz_attr_field field)
{
    uint64_t type = pfz_attr_get(step->attr, PFZ_ATTR_TYPE);
    if (field == PFZ_ATTR_TYPE)
        return op_text(step, ARG_PMU) && !pfz_type_is_generic(type);
    if (field == PFZ_ATTR_CONFIG)
        return op_text(step, ARG_TRACEPOINT);
    return field == PFZ_ATTR_CONFIG1 &&
           (op_text(step, ARG_SYMBOL) || (is_uprobe(step) && step->arg[ARG_SITE] != SITE_NONE));
}

static bool is_worth_naming(const op *step, pfz_attr_field field)
{
    const pfz_attr *attr = step->attr;
    if (is_replaced(step, field) || pfz_fields[field].style == PFZ_STYLE_OVERLAY)
        return false;
    return pfz_attr_get(attr, field) || field == PFZ_ATTR_TYPE ||
           (field == PFZ_ATTR_CONFIG && pfz_attr_constants_of(attr, field)->count) ||
           (field == PFZ_ATTR_CLOCKID && pfz_attr_get(attr, PFZ_ATTR_USE_CLOCKID));
}

static void define(emitter *e, const op *step, const char *name)
{
    const pfz_attr *attr = step->attr;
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
        if (!is_worth_naming(step, field))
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

static void assign_text(pfz_buf *out, const char *attr, const char *start, const char *text,
                        const char *end)
{
    pfz_buf_printf(out, "    %s.%s", attr, start);
    emit_string(text, out);
    pfz_buf_printf(out, "%s\n", end);
}

/* As bind_attr does for the executor. */
static void bind_names(emitter *e, const op *step, const char *attr)
{
    pfz_buf *out = &e->set_up;
    const char *site = prog_args[ARG_SITE].words[step->arg[ARG_SITE]];
    if (op_text(step, ARG_PMU) && is_replaced(step, PFZ_ATTR_TYPE))
        assign_text(out, attr, "type = pmu_type(", op_text(step, ARG_PMU), ");");
    else if (op_text(step, ARG_PMU))
        assign_text(out, attr, "config += pmu_type(", op_text(step, ARG_PMU), ") << 32;");
    if (op_text(step, ARG_TRACEPOINT))
        assign_text(out, attr, "config = tracepoint_id(", op_text(step, ARG_TRACEPOINT), ");");
    if (op_text(step, ARG_SYMBOL))
        assign_text(out, attr, "config1 = (uintptr_t)", op_text(step, ARG_SYMBOL),
                    "; /* kprobe_func */");
    if (step->arg[ARG_SITE] == SITE_NONE)
        return;
    if (!is_uprobe(step)) {
        pfz_buf_printf(out, "    %s.bp_addr += (uintptr_t)site_%s;\n", attr, site);
        return;
    }
    assign_text(out, attr, "config1 = (uintptr_t)", "/proc/self/exe", "; /* uprobe_path */");
    pfz_buf_printf(out, "    %s.config2 += file_offset((uintptr_t)site_%s); /* probe_offset */\n",
                   attr, site);
    if (step->arg[ARG_COUNTER])
        pfz_buf_printf(
            out,
            "    %s.config += file_offset((uintptr_t)site_counters) << 32; /* ref_ctr_offset */\n",
            attr);
}

void emit_attr(emitter *e, size_t index)
{
    const op *step = &e->program->ops[index];
    uint64_t slot = step->arg[ARG_EVENT];
    char *name = e->attr_names[index].text;
    unsigned number = ++e->attrs_of_event[slot];
    snprintf(name, sizeof(c_name), number > 1 ? "%s_attr%u" : "%s_attr",
             prog_args[ARG_EVENT].words[slot], number);
    define(e, step, name);
    set_unknown_bytes(e, step->attr, name);
    bind_names(e, step, emit_attr_pointer(e, index).text + 1);
}
