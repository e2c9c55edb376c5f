#include "kernel/patch/patch.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/patch/mail.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    patch *changes;
    pfz_lines lines;
    pfz_span function, noted; /* the one that the current line lies in, and the last one listed */
    bool is_system_call, in_message;
    pfz_span old_path;
    changed_file *file;   /* whose hunks these are, or NULL */
    changed_file earlier; /* its lines before this diff */
    size_t carried;       /* how many of those have been passed */
    int64_t shift;        /* of the lines after the latest hunk */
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
    if (end == SIZE_MAX || !is_name_char(code.data[0]) || pfz_span_has(code, ";"))
        return;
    while (start && is_name_char(code.data[start - 1]))
        start--;
    p->function = (pfz_span){code.data + start, end - start};
    p->is_system_call = pfz_span_starts(p->function, "SYSCALL_DEFINE");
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

static void note_attr_members(parser *p, pfz_span code)
{
    for (size_t at; (at = pfz_span_find(code, "attr")) != SIZE_MAX;) {
        size_t size = 0;
        code = pfz_span_skip(code, at + 4);
        if (!pfz_span_consume(&code, ".") && !pfz_span_consume(&code, "->"))
            continue;
        while (size < code.size && is_name_char(code.data[size]))
            size++;
        pfz_buf_printf(&p->changes->attr_members, "%.*s\n", (int)size, code.data);
    }
}

static uint32_t hash_line(pfz_span line)
{
    line = pfz_span_trim(line);
    return (uint32_t)pfz_hash(PFZ_HASH_START, line.data, line.size);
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

/* Moves what earlier diffs have added before that old line to its new place. */
static void carry_lines(parser *p, uint64_t end)
{
    for (; p->carried < p->earlier.line_count && p->earlier.lines[p->carried].number < end;
         p->carried++) {
        added_line line = p->earlier.lines[p->carried];
        line.number = (uint32_t)(line.number + p->shift);
        *XPUSH(p->file->lines, p->file->line_count) = line;
    }
}

static void end_file(parser *p)
{
    carry_lines(p, UINT64_MAX);
    free(p->earlier.lines);
    p->earlier = (changed_file){0};
    p->file = NULL;
    p->carried = 0;
    p->shift = 0;
}

static pfz_status parse_hunk(parser *p, pfz_span header)
{
    uint64_t old, old_left, number, new_left;
    pfz_span mark;
    if (!p->file || !parse_range(&header, "-", &old, &old_left) ||
        !parse_range(&header, "+", &number, &new_left) || !pfz_span_next_word(&header, &mark))
        return BAD_LINE(p, "%s", "a hunk must follow '+++ FILE', and start '@@ -N,N +N,N @@'");
    /* An empty range names the line before it. */
    old += !old_left;
    number += !new_left;
    p->function = (pfz_span){0};
    follow_function(p, pfz_span_trim(header));
    char last_sign = ' ';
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
        carry_lines(p, old);
        if (sign == '+') {
            *XPUSH(p->file->lines, p->file->line_count) =
                (added_line){(uint32_t)number, hash_line(pfz_span_skip(line, 1))};
            note_attr_members(p, line);
        }
        bool is_earlier =
            p->carried < p->earlier.line_count && p->earlier.lines[p->carried].number == old;
        if (sign == ' ' && last_sign == '-' && !is_earlier)
            *XPUSH(p->file->lines, p->file->line_count) =
                (added_line){(uint32_t)number, hash_line(line), true};
        p->carried += sign == '-' && is_earlier;
        last_sign = sign;
        old += sign != '+';
        number += sign != '-';
        p->shift = (int64_t)number - (int64_t)old;
    }
    return PFZ_OK;
}

static pfz_span path_in(pfz_span rest)
{
    pfz_span path, top;
    pfz_span_cut(&rest, '\t', &path);
    path = pfz_span_trim(path);
    /* The first folder is "b" or the tree's name, unless the diff was made with --no-prefix. */
    if (!pfz_span_starts(path, "kernel/") && pfz_span_has(path, "/"))
        pfz_span_cut(&path, '/', &top);
    return path;
}

static changed_file *find_file(const patch *changes, pfz_span path)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (pfz_span_equals(path, changes->files[i].path))
            return &changes->files[i];
    }
    return NULL;
}

static void rename_file(parser *p, pfz_span path)
{
    changed_file *file = find_file(p->changes, p->old_path);
    if (file) {
        free(file->path);
        file->path = xspandup(path);
    }
}

static pfz_status start_file(parser *p, pfz_span path)
{
    end_file(p);
    /* Of a file that goes, the hunk takes every line away. */
    path = pfz_span_equals(path, "dev/null") ? p->old_path : path;
    p->file = find_file(p->changes, path);
    if (!p->file && p->changes->count == PATCH_MAX_FILES)
        return BAD_LINE(p, "past the limit of %d files", PATCH_MAX_FILES);
    if (!p->file)
        (p->file = XPUSH(p->changes->files, p->changes->count))->path = xspandup(path);
    p->earlier = *p->file;
    *p->file = (changed_file){p->earlier.path};
    return PFZ_OK;
}

static pfz_status parse_line(parser *p, pfz_span line)
{
    pfz_span next = {0};
    pfz_lines_next(&(pfz_lines){p->lines.rest}, &next);
    if (pfz_span_starts(line, "Subject:") || pfz_span_starts(line, "commit ") ||
        pfz_span_starts(line, "diff ")) {
        end_file(p);
        p->in_message = *line.data != 'd';
    } else if (pfz_span_consume(&line, "--- ")) {
        p->old_path = path_in(line);
    } else if (pfz_span_consume(&line, "rename from ")) {
        p->old_path = line;
    } else if (!p->in_message && pfz_span_consume(&line, "rename to ")) {
        rename_file(p, line);
    } else if ((!p->in_message || pfz_span_starts(next, "@@ -")) &&
               pfz_span_consume(&line, "+++ ")) {
        p->in_message = false;
        return start_file(p, path_in(line));
    } else if (pfz_span_starts(line, "+++") && pfz_span_starts(next, "@@")) {
        return BAD_LINE(p, "%s", "expected '+++ FILE' and '@@ -', with plain spaces");
    } else if (!p->in_message && pfz_span_consume(&line, "@@")) {
        return parse_hunk(p, line);
    }
    return PFZ_OK;
}

/* A cover letter has no diff. */
static pfz_status parse_mails(pfz_span text, patch *changes, pfz_error *error)
{
    mail *mails;
    pfz_status status = PFZ_OK;
    size_t count = mails_of_series(text, &mails);
    for (size_t i = 0; i < count && status == PFZ_OK; i++) {
        parser p = {
            changes, {pfz_span_of_buf(&mails[i].text), mails[i].first_line}, .error = error};
        for (pfz_span line; status == PFZ_OK && pfz_lines_next(&p.lines, &line);)
            status = parse_line(&p, line);
        end_file(&p);
    }
    mails_free(mails, count);
    return status;
}

pfz_status patch_parse(pfz_span text, patch *changes, pfz_error *error)
{
    pfz_status status = parse_mails(text, changes, error);
    if (status == PFZ_OK && changes->count == 0)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        pfz_span_trim(text).size
                            ? "not a unified diff in UTF-8: no line starts with '+++ '"
                            : "the patch is empty");
    return status;
}

static pfz_status load_file(const char *path, bool is_part, patch *changes, pfz_error *error)
{
    pfz_buf text = {0};
    pfz_status status = file_read(path, PATCH_MAX_BYTES, &text, error);
    if (status == PFZ_OK && (status = (is_part ? parse_mails : patch_parse)(
                                 pfz_span_of_buf(&text), changes, error)) != PFZ_OK)
        pfz_error_prefix(error, "%s", path);
    pfz_buf_free(&text);
    return status;
}

pfz_status patch_load(const char *path, patch *changes, pfz_error *error)
{
    name_list names;
    if (!folder_exists(path))
        return load_file(path, false, changes, error);
    pfz_status status = folder_list(path, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        const char *suffix = strrchr(names.names[i], '.');
        char *file = xprintf("%s/%s", path, names.names[i]);
        if (suffix && pfz_span_is(pfz_span_of(suffix), ".patch"))
            status = load_file(file, true, changes, error);
        free(file);
    }
    name_list_free(&names);
    if (status == PFZ_OK && changes->count == 0)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: holds no *.patch with a diff",
                        path);
    return status;
}

bool patch_is_applied(const changed_file *file, pfz_span source)
{
    pfz_lines lines = {source};
    size_t next = 0;
    for (pfz_span line; next < file->line_count && pfz_lines_next(&lines, &line);)
        next += lines.number == file->lines[next].number &&
                hash_line(line) == file->lines[next].text_hash;
    return next == file->line_count;
}

void patch_clear(patch *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->files[i].path);
        free(changes->files[i].lines);
    }
    free(changes->files);
    pfz_buf_free(&changes->functions);
    pfz_buf_free(&changes->attr_members);
    *changes = (patch){0};
}
