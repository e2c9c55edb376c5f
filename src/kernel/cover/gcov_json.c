/*
 * Reads gcov's JSON: one document for each object file, as {"files": [{"file", "functions",
 * "lines"}]}. gcov writes the members of an object in any order.
 */
#include "common/os/alloc.h"
#include "kernel/cover/coverage.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

/* A string with its quotes, a number, a word, or a whole object or array. Empty if it is cut. */
static pfz_span take_value(pfz_span *text)
{
    *text = pfz_span_trim(*text);
    size_t depth = 0, at = 0;
    for (bool in_string = false; at < text->size; at++) {
        char c = text->data[at];
        if (in_string) {
            at += c == '\\';
            in_string = c != '"';
        } else if (depth == 0 && at && strchr(",:]}{[\n", c)) {
            break;
        } else {
            in_string = c == '"';
            depth += c == '{' || c == '[';
            depth -= depth && (c == '}' || c == ']');
        }
    }
    pfz_span value = {text->data, depth ? 0 : PFZ_MIN(at, text->size)};
    *text = pfz_span_skip(*text, at);
    return pfz_span_trim(value);
}

/* What lies between an object's, an array's or a string's first and last character. */
static pfz_span inside(pfz_span value)
{
    return value.size < 2 ? (pfz_span){0} : (pfz_span){value.data + 1, value.size - 2};
}

/* Steps through the elements of an array, or through the keys and values of an object in turn. */
static bool next_item(pfz_span *items, pfz_span *item)
{
    *item = take_value(items);
    *items = pfz_span_skip(*items, 1);
    return item->size != 0;
}

/* Empty when the object lacks it. */
static pfz_span member(pfz_span object, const char *name)
{
    pfz_span items = inside(object);
    for (pfz_span key, value; next_item(&items, &key) && next_item(&items, &value);) {
        if (pfz_span_equals(inside(key), name))
            return value;
    }
    return (pfz_span){0};
}

/* gcov escapes only quotes, backslashes and a few control characters. */
static void append_string(pfz_buf *to, pfz_span quoted)
{
    pfz_span text = inside(quoted);
    for (size_t at = 0; at < text.size; at++) {
        at += text.data[at] == '\\' && at + 1 < text.size;
        pfz_buf_putc(to, text.data[at]);
    }
}

/* The kernel's counters are not atomic, so a count that gcov derives may come out below 0. */
static uint64_t count_in(pfz_span object, const char *name)
{
    int64_t count;
    return pfz_parse_int(member(object, name), &count) && count > 0 ? (uint64_t)count : 0;
}

static uint32_t line_in(pfz_span object, const char *name)
{
    uint64_t number = count_in(object, name);
    return number < COVER_MAX_LINE ? (uint32_t)number : 0;
}

static void add_file(coverage *all, pfz_span folder, pfz_span object)
{
    pfz_buf text = {0};
    pfz_span path = member(object, "file");
    if (folder.size && !pfz_span_consume(&(pfz_span){path.data, path.size}, "\"/")) {
        append_string(&text, folder);
        pfz_buf_putc(&text, '/');
    }
    append_string(&text, path);
    covered_file *file = coverage_file(all, pfz_buf_string(&text));
    pfz_span lines = inside(member(object, "lines"));
    for (pfz_span line; file && next_item(&lines, &line);) {
        if (line_in(line, "line_number"))
            coverage_add_line(file, line_in(line, "line_number"), count_in(line, "count"));
    }
    pfz_span functions = inside(member(object, "functions"));
    for (pfz_span function; file && next_item(&functions, &function);) {
        pfz_buf_truncate(&text, 0);
        append_string(&text, member(function, "name"));
        coverage_add_function(file, &(covered_function){must_have(text.data),
                                                        line_in(function, "start_line"),
                                                        line_in(function, "end_line"),
                                                        count_in(function, "execution_count")});
    }
    pfz_buf_free(&text);
}

pfz_status coverage_add_gcov_json(coverage *all, pfz_span json, pfz_error *error)
{
    while (pfz_span_trim(json).size) {
        pfz_span document = take_value(&json);
        pfz_span files = member(document, "files");
        if (files.size == 0)
            return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                            "gcov's output is not the JSON of GCC 9 or later");
        pfz_span folder = member(document, "current_working_directory");
        files = inside(files);
        for (pfz_span file; next_item(&files, &file);)
            add_file(all, folder, file);
    }
    return PFZ_OK;
}
