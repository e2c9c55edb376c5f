/* Picks from pieces/, src/guest/runtime and the constant tables, just what a piece of code refers
 * to. */
#include "common/os/alloc.h"
#include "kernel/emit/emitter.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define HELPER_MARK "\n//@ "

__asm__(".pushsection .rodata\n"
        "embedded_helpers:\n"
        ".irp name, basics, rings, tasks, work, bpf, leaks\n"
        ".incbin \"" SOURCES "/kernel/emit/pieces/\\name\\().inc\"\n"
        ".endr\n"
        ".irp name, " OP_FUNCTIONS "\n"
        ".ascii \"\\012//@ \\name\\():\\012\"\n"
        ".incbin \"" SOURCES "/guest/runtime/\\name\\().h\"\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection\n");
extern const char embedded_helpers[] __attribute__((visibility("hidden")));

typedef struct helper {
    pfz_span names, includes, text;
    bool is_used;
} helper;

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Outside comments, and string literals, where a program's own text could say anything. */
static bool mentions(pfz_span code, pfz_span word)
{
    bool in_string = false;
    for (size_t at = 0, end; at < code.size; at = PFZ_MAX(end, at + 1)) {
        for (end = at; end < code.size && is_word_char(code.data[end]);)
            end++;
        if (!in_string && end - at == word.size &&
            memcmp(code.data + at, word.data, word.size) == 0)
            return true;
        in_string ^= code.data[at] == '"';
        pfz_span rest = pfz_span_skip(code, at);
        if (!in_string && pfz_span_consume(&rest, "/*"))
            end += PFZ_MIN(pfz_span_find(rest, "*/"), rest.size) + 2;
        end += code.data[at] == '\\' ? 2 : 0;
    }
    return false;
}

bool code_mentions(const pfz_buf *code, const char *word)
{
    return mentions(pfz_span_of_buf(code), pfz_span_of(word));
}

/* A file of src/guest/runtime names its headers as C does, and not in its mark. */
static void take_include_lines(helper *piece)
{
    const char *start = piece->text.data;
    for (pfz_span rest = piece->text, line; pfz_span_consume(&rest, "#include ");) {
        pfz_span_cut(&rest, '\n', &line);
        piece->includes = (pfz_span){start, (size_t)(line.data + line.size - start)};
        piece->text = rest;
    }
}

static size_t split_helpers(helper **all)
{
    size_t count = 0;
    for (const char *at = strstr(embedded_helpers, HELPER_MARK), *next; at; at = next) {
        at += strlen(HELPER_MARK);
        next = strstr(at, HELPER_MARK);
        helper *added = XPUSH(*all, count);
        added->text = (pfz_span){at, next ? (size_t)(next - at) : strlen(at)};
        pfz_span_cut(&added->text, '\n', &added->includes);
        pfz_span_cut(&added->includes, ':', &added->names);
        take_include_lines(added);
        added->text = pfz_span_trim(added->text);
    }
    return count;
}

static bool mentions_any(const pfz_buf *code, pfz_span names)
{
    for (pfz_span name; pfz_span_next_word(&names, &name);) {
        if (mentions(pfz_span_of_buf(code), name))
            return true;
    }
    return false;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_includes(const helper *all, size_t count, pfz_buf *out)
{
    char **names = NULL;
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++) {
        for (pfz_span rest = all[i].includes, name;
             all[i].is_used && pfz_span_next_word(&rest, &name);) {
            if (pfz_span_consume(&name, "<"))
                name.size--;
            if (!pfz_span_equals(name, "#include"))
                *XPUSH(names, name_count) = xspandup(name);
        }
    }
    if (names)
        qsort(names, name_count, sizeof *names, compare_texts);
    pfz_buf_puts(out, "#define _GNU_SOURCE\n");
    for (size_t i = 0; i < name_count; i++) {
        if (i + 1 == name_count || strcmp(names[i], names[i + 1]) != 0)
            pfz_buf_printf(out, "#include <%s>\n", names[i]);
        free(names[i]);
    }
    pfz_buf_putc(out, '\n');
    free(names);
}

static void define_if_used(const pfz_buf *code, const char *prefix, const char *name,
                           uint64_t value, pfz_buf *out)
{
    char *full = xprintf("%s%s", prefix, name);
    if (code_mentions(code, full)) {
        pfz_buf_printf(out, "#define %s ", full);
        pfz_buf_printf(out, value > 64 ? "%#" PRIx64 "\n" : "%" PRIu64 "\n", value);
    }
    free(full);
}

/* The header has these as enumerators, or not at all, so a macro never clashes. */
static void define_new_constants(const pfz_buf *code, pfz_buf *out)
{
    static const struct {
        pfz_constants_id set;
        uint64_t first_new; /* since Linux 4.4 */
    } sets[] = {
        {PFZ_CONSTANTS_SOFTWARE_IDS, PFZ_COUNT_SW_CGROUP_SWITCHES},
        {PFZ_CONSTANTS_SAMPLE_BITS, PFZ_SAMPLE_PHYS_ADDR},
        {PFZ_CONSTANTS_READ_FORMATS, PFZ_FORMAT_LOST},
        {PFZ_CONSTANTS_BRANCH_BITS, PFZ_SAMPLE_BRANCH_NO_FLAGS},
    };
    pfz_buf lines = {0};
    for (size_t i = 0; i < PFZ_COUNT(sets); i++) {
        const pfz_constant_set *set = pfz_constants(sets[i].set);
        for (const pfz_constant *item = set->items; item < set->items + set->count; item++) {
            if (item->number >= sets[i].first_new)
                define_if_used(code, set->prefix, item->name, item->number, &lines);
        }
    }
    for (uint32_t type = PFZ_RECORD_NAMESPACES; pfz_record_type_name(type); type++)
        define_if_used(code, "PERF_RECORD_", pfz_record_type_name(type), type, &lines);
    if (lines.size)
        pfz_buf_printf(out, "/* Older headers lack these. */\n%s\n", lines.data);
    pfz_buf_free(&lines);
}

void emit_prelude(const pfz_buf *code, pfz_buf *out)
{
    helper *all = NULL;
    size_t count = split_helpers(&all);
    pfz_buf used = {0};
    pfz_buf_append(&used, code->data, code->size);
    /* A helper refers only to those before it. */
    for (size_t i = count; i-- > 0;) {
        all[i].is_used = mentions_any(&used, all[i].names);
        if (all[i].is_used)
            pfz_buf_printf(&used, "\n%.*s\n", (int)all[i].text.size, all[i].text.data);
    }
    print_includes(all, count, out);
    define_new_constants(&used, out);
    for (size_t i = 0; i < count; i++) {
        if (all[i].is_used && all[i].text.size)
            pfz_buf_printf(out, "%.*s\n\n", (int)all[i].text.size, all[i].text.data);
    }
    pfz_buf_free(&used);
    free(all);
}
