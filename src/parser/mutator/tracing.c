/* The TRACING_DATA section: a format for each tracepoint event of the file. */
#include "parser/mutator/editor.h"

#include <inttypes.h>

static const field_form common_fields[] = {
    {"unsigned short common_type", 2},
    {"unsigned char common_flags", 1},
    {"unsigned char common_preempt_count", 1},
    {"int common_pid", 4, true},
};

static const field_form own_fields[] = {
    {"pid_t pid", 4, true},        {"char comm[16]", 16},        {"unsigned long ip", 8},
    {"const void * ptr", 8},       {"s16 delta", 2, true},       {"bool flag", 1},
    {"__data_loc char[] name", 4}, {"__rel_loc char[] path", 4}, {"__data_loc u8[] blob", 4},
    {"u32 words[2]", 8},           {"long state", 8, true},      {"char buf[]", 0},
};

static void put_field(editor *ed, pfz_buf *text, const field_form *form, uint64_t *offset)
{
    uint64_t size = form->size;
    uint64_t at = *offset;
    *offset += size;
    if (ed->wild && pfz_rng_one_in(ed->rng, 16))
        size = value_mutated(ed, size, 4);
    if (ed->wild && pfz_rng_one_in(ed->rng, 16))
        at = value_mutated(ed, at, 4);
    pfz_buf_printf(text, "\tfield:%s;\toffset:%" PRIu64 ";\tsize:%" PRIu64 ";\tsigned:%d;\n",
                   form->declaration, at, size, form->is_signed);
}

/* The text with its size before it. The size is right even when the text is mangled. */
static void put_text(editor *ed, pfz_buf *out, pfz_buf *text)
{
    pfz_bytes bytes = bytes_of_buf(text);
    while (ed->wild && pfz_rng_one_in(ed->rng, 3))
        bytes = bytes_mutated(ed, bytes);
    pfz_buf_put64(out, bytes.size, ed->file->order);
    pfz_buf_append(out, bytes.data, bytes.size);
    pfz_buf_truncate(text, 0);
}

static void put_format(editor *ed, pfz_buf *out, pfz_buf *text, uint64_t id)
{
    uint64_t offset = 0;
    const known_tracepoint *known = tracepoint_known(id);
    if (known)
        pfz_buf_printf(text, "name: %s\n", known->name);
    else
        pfz_buf_printf(text, "name: demo%" PRIu64 "\n", id);
    pfz_buf_printf(text, "ID: %" PRIu64 "\nformat:\n", id);
    for (size_t i = 0; i < PFZ_COUNT(common_fields); i++)
        put_field(ed, text, &common_fields[i], &offset);
    pfz_buf_putc(text, '\n');
    for (size_t i = 0; known && known->fields[i].size; i++)
        put_field(ed, text, &known->fields[i], &offset);
    for (size_t i = 0; !known && i < PFZ_COUNT(own_fields); i++) {
        if (i == 0 || pfz_rng_one_in(ed->rng, 4))
            put_field(ed, text, &own_fields[i], &offset);
    }
    pfz_buf_printf(text, "\nprint fmt: \"pid=%%d\", REC->%spid\n", known ? "common_" : "");
    put_text(ed, out, text);
}

static void put_systems(editor *ed, pfz_buf *out, pfz_buf *text)
{
    const model *file = ed->file;
    uint64_t ids[MODEL_MAX_EVENTS];
    uint32_t count = 0;
    for (const model_event *event = file->events; event < file->events + file->event_count;
         event++) {
        if (pfz_attr_get(event->attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT)
            ids[count++] = pfz_attr_get(event->attr, PFZ_ATTR_CONFIG);
    }
    if (count == 0)
        ids[count++] = 1;
    /* ftrace's own events come first, under no system's name. */
    uint32_t unnamed = ed->wild && pfz_rng_one_in(ed->rng, 4);
    pfz_buf_put32(out, unnamed, file->order);
    if (unnamed)
        put_format(ed, out, text, ids[--count]);
    pfz_buf_put32(out, count, file->order);
    for (uint32_t i = 0; i < count; i++) {
        const char *system = tracepoint_known(ids[i]) ? tracepoint_known(ids[i])->system : "demo";
        pfz_buf_append(out, system, strlen(system) + 1);
        pfz_buf_put32(out, 1, file->order);
        put_format(ed, out, text, ids[i]);
    }
}

pfz_bytes tracing_data_make(editor *ed)
{
    static const field_form page_fields[] = {
        {" u64 timestamp", 8},
        {" local_t commit", 8, true},
        {" int overwrite", 1, true},
        {" char data", 4080},
    };
    pfz_byte_order order = ed->file->order;
    pfz_buf out = {0};
    pfz_buf text = {0};
    pfz_buf_append(&out, "\x17\x08\x44tracing0.6", sizeof "\x17\x08\x44tracing0.6");
    pfz_buf_putc(&out, order == PFZ_BIG_ENDIAN ? 1 : 0);
    pfz_buf_putc(&out, 8); /* the size of a long */
    pfz_buf_put32(&out, 4096, order);

    pfz_buf_append(&out, "header_page", sizeof "header_page");
    uint64_t offset = 0;
    for (size_t i = 0; i < PFZ_COUNT(page_fields); i++)
        put_field(ed, &text, &page_fields[i], &offset);
    put_text(ed, &out, &text);
    pfz_buf_append(&out, "header_event", sizeof "header_event");
    put_text(ed, &out, &text);
    put_systems(ed, &out, &text);
    pfz_buf_zeros(&out, 4 + 4); /* no kallsyms, and no printk formats */
    pfz_buf_printf(&text, "%d demo\n", FIRST_PID);
    put_text(ed, &out, &text);

    pfz_bytes section = model_keep(ed->file, out.data, out.size);
    pfz_buf_free(&out);
    pfz_buf_free(&text);
    return section;
}
