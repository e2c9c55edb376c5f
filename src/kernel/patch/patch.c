#include "kernel/patch/patch.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct parser {
    patch *changes;
    pfz_lines lines;
    pfz_span function, noted; /* the one that the current line lies in, and the last one listed */
    bool is_system_call;
    pfz_error *error;
} parser;

#define BAD_LINE(p, format, ...)                                                                 \
    pfz_fail((p)->error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "line %zu: " format, (p)->lines.number, \
             __VA_ARGS__)

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* In the kernel's style, a definition starts in the first column, and so does its closing brace. */
static void follow_function(parser *p, pfz_span code)
{
    size_t end = pfz_span_find(code, "("), start = end;
    if (code.size && code.data[0] == '}')
        p->function = (pfz_span){0};
    if (end == SIZE_MAX || !is_name_char(code.data[0]) || pfz_span_find(code, ";") != SIZE_MAX)
        return;
    while (start && is_name_char(code.data[start - 1]))
        start--;
    p->function = (pfz_span){code.data + start, end - start};
    p->is_system_call = pfz_span_find(p->function, "SYSCALL_DEFINE") == 0;
    pfz_span rest = pfz_span_skip(code, end + 1);
    if (p->is_system_call)
        pfz_span_cut(&rest, ',', &p->function);
}

static void note_function(parser *p)
{
    /* A system call's body ends up in one of these. */
    static const char *const prefixes[] = {"", "__do_sys_", "__se_sys_", "__x64_sys_",
                                           "__arm64_sys_"};
    size_t count = p->is_system_call ? PFZ_COUNT(prefixes) : 1;
    for (size_t i = p->is_system_call;
         i < count && p->function.size && p->function.data != p->noted.data; i++)
        pfz_buf_printf(&p->changes->functions, "%s%.*s\n", prefixes[i], PFZ_SPAN_ARGS(p->function));
    p->noted = p->function;
}

static uint64_t hash_line(uint64_t hash, pfz_span line)
{
    line = pfz_span_trim(line);
    return pfz_hash(hash, line.data, line.size);
}

/* "12,5", or "12" for one line. */
static bool parse_range(pfz_span *header, const char *sign, uint64_t *first, uint64_t *count)
{
    pfz_span range, start;
    *count = 1;
    return pfz_span_next_word(header, &range) && pfz_span_consume(&range, sign) &&
           (!pfz_span_cut(&range, ',', &start) || pfz_parse_digits(range, 10, count)) &&
           pfz_parse_digits(start, 10, first) && *first < INT32_MAX && *count < INT32_MAX;
}

static pfz_status parse_hunk(parser *p, pfz_span header)
{
    uint64_t unused, old_left, number, new_left;
    pfz_span mark;
    if (!p->changes->count || !parse_range(&header, "-", &unused, &old_left) ||
        !parse_range(&header, "+", &number, &new_left) || !pfz_span_next_word(&header, &mark))
        return BAD_LINE(p, "%s", "a hunk must follow '+++ FILE', and start '@@ -N,N +N,N @@'");
    changed_file *file = &p->changes->files[p->changes->count - 1];
    p->function = (pfz_span){0};
    follow_function(p, pfz_span_trim(header));
    for (pfz_span line; old_left || new_left;) {
        if (!pfz_lines_next(&p->lines, &line))
            return BAD_LINE(p, "%s", "the patch ends in the middle of a hunk");
        /* Editors and mailers strip the space of an empty line. */
        char sign = (char)(line.size ? line.data[0] : ' ');
        if (sign == '\\')
            continue;
        if ((sign != ' ' && sign != '+' && sign != '-') || (sign != '+' && !old_left--) ||
            (sign != '-' && !new_left--))
            return BAD_LINE(p, "%s", "the hunk does not have the lines that its header counts");
        follow_function(p, pfz_span_skip(line, 1));
        if (sign != ' ')
            note_function(p);
        if (sign == '+') {
            *XPUSH(file->lines, file->line_count) = (uint32_t)number;
            file->text_hash = hash_line(file->text_hash, pfz_span_skip(line, 1));
        }
        number += sign != '-';
    }
    return PFZ_OK;
}

static pfz_status parse_file(parser *p, pfz_span rest)
{
    pfz_span path, top;
    pfz_span_cut(&rest, '\t', &path);
    path = pfz_span_trim(path);
    /* The first folder is "b" or the tree's name, unless the diff was made with --no-prefix. */
    if (pfz_span_find(path, "kernel/") != 0 && pfz_span_find(path, "/") != SIZE_MAX)
        pfz_span_cut(&path, '/', &top);
    for (size_t i = 0; i < p->changes->count && !pfz_span_equals(path, "dev/null"); i++) {
        if (pfz_span_equals(path, p->changes->files[i].path))
            return BAD_LINE(p,
                            "%.*s is changed again, which moves its lines; give the whole series "
                            "as one diff, as from 'git diff BASE'",
                            PFZ_SPAN_ARGS(path));
    }
    if (p->changes->count == PATCH_MAX_FILES)
        return BAD_LINE(p, "past the limit of %d files", PATCH_MAX_FILES);
    XPUSH(p->changes->files, p->changes->count)->path = xspandup(path);
    return PFZ_OK;
}

pfz_status patch_parse(pfz_span text, patch *changes, pfz_error *error)
{
    parser p = {changes, {text}, .error = error};
    pfz_status status = PFZ_OK;
    for (pfz_span line; status == PFZ_OK && pfz_lines_next(&p.lines, &line);) {
        if (pfz_span_consume(&line, "+++ "))
            status = parse_file(&p, line);
        else if (pfz_span_consume(&line, "@@ "))
            status = parse_hunk(&p, line);
    }
    if (status == PFZ_OK && changes->count == 0)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        pfz_span_trim(text).size
                            ? "not a unified diff in UTF-8: no line starts with '+++ '"
                            : "the patch is empty");
    return status;
}

pfz_status patch_load(const char *path, patch *changes, pfz_error *error)
{
    pfz_buf text = {0};
    pfz_status status = file_read(path, PATCH_MAX_BYTES, &text, error);
    if (status == PFZ_OK &&
        (status = patch_parse(pfz_span_of_buf(&text), changes, error)) != PFZ_OK)
        pfz_error_prefix(error, "%s", path);
    pfz_buf_free(&text);
    return status;
}

bool patch_is_applied(const changed_file *file, pfz_span source)
{
    pfz_lines lines = {source};
    uint64_t hash = 0;
    size_t next = 0;
    for (pfz_span line; next < file->line_count && pfz_lines_next(&lines, &line);) {
        if (lines.number == file->lines[next]) {
            hash = hash_line(hash, line);
            next++;
        }
    }
    return next == file->line_count && hash == file->text_hash;
}

void patch_clear(patch *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->files[i].path);
        free(changes->files[i].lines);
    }
    free(changes->files);
    pfz_buf_free(&changes->functions);
    *changes = (patch){0};
}
