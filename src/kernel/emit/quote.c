/* Picks from the runtime and the constant tables just what a piece of code refers to. */
#include "common/os/alloc.h"
#include "kernel/emit/emitter.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each file's path, and then its text. */
__asm__(".pushsection .rodata\n"
        "quoted_files:\n"
        ".irp path, " QUOTED_FILES "\n"
        ".asciz \"\\path\"\n.incbin \"" SOURCE_FOLDER "/\\path\"\n.byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection\n");
extern const char quoted_files[] __attribute__((visibility("hidden")));

/* What lies between blank lines, outside braces. */
typedef struct paragraph {
    const char *path;
    pfz_span text;
    pfz_span *names; /* that it defines */
    size_t name_count;
    bool is_used;
} paragraph;

typedef struct quoter {
    paragraph *all;
    size_t count;
    char **headers;
    size_t header_count;
} quoter;

size_t c_word_length(pfz_span text)
{
    size_t length = 0;
    while (length < text.size &&
           (isalnum((unsigned char)text.data[length]) || text.data[length] == '_'))
        length++;
    return length;
}

/* A word, a comment, a literal, a member's name with what selects it, or one character. */
static pfz_span take_token(pfz_span *text)
{
    pfz_span rest = *text;
    size_t size = PFZ_MAX(c_word_length(rest), 1);
    if (pfz_span_consume(&rest, "/*")) {
        size = PFZ_MIN(pfz_span_find(rest, "*/"), rest.size) + 4;
    } else if (pfz_span_consume(&rest, ".") || pfz_span_consume(&rest, "->")) {
        size = text->size - rest.size + c_word_length(rest);
    } else if (*text->data == '"' || *text->data == '\'') {
        while (size < text->size && text->data[size] != *text->data)
            size += text->data[size] == '\\' ? 2 : 1;
        size++;
    }
    pfz_span token = {text->data, PFZ_MIN(size, text->size)};
    *text = pfz_span_skip(*text, token.size);
    return token;
}

static bool is_same(pfz_span a, pfz_span b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool code_mentions(const pfz_buf *code, const char *word)
{
    /* Most words are absent, and the code of a long log is slow to take apart. */
    if (!strstr(pfz_buf_string(code), word))
        return false;
    for (pfz_span rest = pfz_span_of_buf(code); rest.size;) {
        if (pfz_span_equals(take_token(&rest), word))
            return true;
    }
    return false;
}

bool code_mentions_prefix(const pfz_buf *code, pfz_span prefix)
{
    for (pfz_span rest = pfz_span_of_buf(code); rest.size;) {
        pfz_span token = take_token(&rest);
        if (token.size >= prefix.size && memcmp(token.data, prefix.data, prefix.size) == 0)
            return true;
    }
    return false;
}

/* The first that has the name, since later ones only refer to it. */
static paragraph *definer_of(const quoter *q, pfz_span name)
{
    for (paragraph *each = q->all; each < q->all + q->count; each++) {
        for (size_t i = 0; i < each->name_count; i++) {
            if (is_same(each->names[i], name))
                return each;
        }
    }
    return NULL;
}

/* A name is what follows #define, or what outside all brackets is followed as a declarator is. */
static void take_paragraph(quoter *q, const char *path, pfz_span *rest)
{
    paragraph *added = XPUSH(q->all, q->count);
    *added = (paragraph){path, *rest};
    bool in_directive = false;
    for (int depth = 0; rest->size && (depth || strncmp(rest->data, "\n\n", 2) != 0);) {
        bool is_macro = pfz_span_consume(rest, "#define ");
        pfz_span token = take_token(rest), next = pfz_span_trim(*rest);
        char first = *token.data;
        in_directive =
            is_macro || first == '#' || (in_directive && (first != '\n' || token.data[-1] == '\\'));
        depth += (strchr("({[", first) != NULL) - (strchr(")}]", first) != NULL);
        if (is_macro ||
            (!depth && !in_directive && isalpha((unsigned char)first) &&
             !pfz_span_equals(token, "struct") && next.size && strchr("([{=;", *next.data)))
            *XPUSH(added->names, added->name_count) = token;
    }
    added->text.size -= rest->size;
    *rest = pfz_span_trim(*rest);
}

static void use_what_it_mentions(const quoter *q, pfz_span code, const paragraph *user)
{
    while (code.size) {
        pfz_span token = take_token(&code);
        paragraph *definer = c_word_length(token) ? definer_of(q, token) : NULL;
        if (definer && definer < user && !definer->is_used) {
            definer->is_used = true;
            use_what_it_mentions(q, definer->text, definer);
        }
    }
}

/* The system's headers that a file includes, also through others. */
static void add_headers_of(quoter *q, pfz_span path)
{
    for (const paragraph *each = q->all; each < q->all + q->count; each++) {
        pfz_lines lines = {pfz_span_equals(path, each->path) ? each->text : (pfz_span){0}};
        for (pfz_span line;
             pfz_lines_next(&lines, &line) && pfz_span_consume(&line, "#include ");) {
            pfz_span name = {line.data + 1, line.size - 2};
            if (*line.data == '<')
                *XPUSH(q->headers, q->header_count) = xspandup(name);
            else
                add_headers_of(q, name);
        }
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_includes(quoter *q, const pfz_buf *code, pfz_buf *out)
{
    /* What attrs, the rows of operations and tests may use directly. */
    static const char *const direct[] = {"err.h",       "fcntl.h",    "linux/hw_breakpoint.h",
                                         "poll.h",      "signal.h",   "string.h",
                                         "sys/ioctl.h", "sys/mman.h", "sys/wait.h"};
    if (q->all)
        add_headers_of(q, pfz_span_of(q->all->path));
    for (size_t i = 0; i < PFZ_COUNT(direct); i++)
        *XPUSH(q->headers, q->header_count) = xstrdup(direct[i]);
    const char *done = NULL;
    for (const paragraph *each = q->all; each < q->all + q->count; each++) {
        if (each->is_used && each->path != done)
            add_headers_of(q, pfz_span_of(done = each->path));
    }
    if (q->headers)
        qsort(q->headers, q->header_count, sizeof *q->headers, compare_texts);
    pfz_buf_puts(out, "#define _GNU_SOURCE\n");
    for (size_t i = 0; i < q->header_count; i++) {
        if ((i + 1 == q->header_count || strcmp(q->headers[i], q->headers[i + 1]) != 0) &&
            code_needs_header(code, q->headers[i]))
            pfz_buf_printf(out, "#include <%s>\n", q->headers[i]);
        free(q->headers[i]);
    }
    pfz_buf_putc(out, '\n');
    free(q->headers);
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

static void print_paragraph(pfz_span text, pfz_buf *out)
{
    pfz_lines lines = {text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (!pfz_span_has(line, "/* clang-format "))
            pfz_buf_printf(out, "%.*s\n", (int)line.size, line.data);
    }
    pfz_buf_putc(out, '\n');
}

void emit_prelude(const pfz_buf *code, pfz_buf *out)
{
    quoter q = {0};
    for (const char *path = quoted_files, *text; *path; path = text + strlen(text) + 1) {
        text = path + strlen(path) + 1;
        for (pfz_span rest = pfz_span_of(text); rest.size;)
            take_paragraph(&q, path, &rest);
    }
    use_what_it_mentions(&q, pfz_span_of_buf(code), q.all + q.count);
    pfz_buf used = {0};
    for (paragraph *each = q.all; each < q.all + q.count; each++) {
        if (each->is_used)
            print_paragraph(each->text, &used);
        free(each->names);
    }
    size_t quoted = used.size;
    pfz_buf_puts(&used, pfz_buf_string(code));
    print_includes(&q, &used, out);
    define_new_constants(&used, out);
    pfz_buf_append(out, used.data, quoted);
    pfz_buf_free(&used);
    free(q.all);
}
