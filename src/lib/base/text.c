#include "lib/base/text.h"

#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

pfz_span pfz_span_of(const char *text)
{
    return (pfz_span){text, strlen(text)};
}

pfz_span pfz_span_of_buf(const pfz_buf *buf)
{
    return (pfz_span){pfz_buf_string(buf), buf->size};
}

pfz_span pfz_span_skip(pfz_span span, size_t count)
{
    count = PFZ_MIN(count, span.size);
    return count ? (pfz_span){span.data + count, span.size - count} : span;
}

static pfz_span trim_start(pfz_span span)
{
    while (span.size && is_space(span.data[0]))
        span = pfz_span_skip(span, 1);
    return span;
}

pfz_span pfz_span_trim(pfz_span span)
{
    while (span.size && is_space(span.data[span.size - 1]))
        span.size--;
    return trim_start(span);
}

bool pfz_span_equals(pfz_span span, const char *text)
{
    return pfz_span_consume(&span, text) && span.size == 0;
}

bool pfz_span_is(pfz_span span, const char *word)
{
    return pfz_span_consume_any_case(&span, word) && span.size == 0;
}

static bool consume(pfz_span *span, const char *prefix, bool any_case)
{
    size_t i = 0;
    for (; prefix[i]; i++) {
        if (i == span->size)
            return false;
        if (any_case ? lower(span->data[i]) != lower(prefix[i]) : span->data[i] != prefix[i])
            return false;
    }
    *span = pfz_span_skip(*span, i);
    return true;
}

bool pfz_span_starts(pfz_span span, const char *prefix)
{
    return pfz_span_consume(&span, prefix);
}

bool pfz_span_has(pfz_span span, const char *text)
{
    return pfz_span_find(span, text) != SIZE_MAX;
}

bool pfz_span_consume(pfz_span *span, const char *prefix)
{
    return consume(span, prefix, false);
}

bool pfz_span_consume_any_case(pfz_span *span, const char *prefix)
{
    return consume(span, prefix, true);
}

size_t pfz_span_find(pfz_span span, const char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at < span.size && length <= span.size - at; at++) {
        if (span.data[at] == text[0] && memcmp(span.data + at, text, length) == 0)
            return at;
    }
    return SIZE_MAX;
}

bool pfz_span_cut(pfz_span *span, char separator, pfz_span *head)
{
    const char *found = span->size ? memchr(span->data, separator, span->size) : NULL;
    *head = (pfz_span){span->data, found ? (size_t)(found - span->data) : span->size};
    *span = pfz_span_skip(*span, head->size + 1);
    return found != NULL;
}

bool pfz_span_next_word(pfz_span *span, pfz_span *word)
{
    pfz_span rest = trim_start(*span);
    bool quoted = false;
    size_t end = 0;
    while (end < rest.size && (unsigned char)rest.data[end] > '"')
        end++;
    for (; end < rest.size && (quoted || !is_space(rest.data[end])); end++) {
        if (rest.data[end] == '"')
            quoted = !quoted;
        else if (quoted && rest.data[end] == '\\' && end + 1 < rest.size)
            end++;
    }
    *word = (pfz_span){rest.data, end};
    *span = pfz_span_skip(rest, end);
    return end > 0;
}

bool pfz_lines_next(pfz_lines *lines, pfz_span *line)
{
    pfz_span *rest = &lines->rest;
    pfz_span_consume(rest, "\xef\xbb\xbf");
    if (rest->size == 0)
        return false;
    size_t end = 0;
    while (end < rest->size && rest->data[end] != '\n' && rest->data[end] != '\r')
        end++;
    *line = (pfz_span){rest->data, end};
    *rest = pfz_span_skip(*rest, end);
    if (!pfz_span_consume(rest, "\r\n"))
        *rest = pfz_span_skip(*rest, 1);
    lines->number++;
    return true;
}

bool pfz_is_utf16(pfz_span text)
{
    return pfz_span_consume(&text, "\xff\xfe") || pfz_span_consume(&text, "\xfe\xff");
}

/* 16 for a character that is no digit. */
static unsigned digit_value(char c)
{
    int folded = lower(c);
    if (folded >= '0' && folded <= '9')
        return (unsigned)(folded - '0');
    return folded >= 'a' && folded <= 'f' ? (unsigned)(folded - 'a' + 10) : 16;
}

bool pfz_parse_digits(pfz_span text, unsigned base, uint64_t *value)
{
    uint64_t total = 0, most = UINT64_MAX / base;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = digit_value(text.data[i]);
        if (digit >= base || total > most || !pfz_add(total * base, digit, &total))
            return false;
    }
    *value = total;
    return text.size > 0;
}

bool pfz_parse_uint(pfz_span text, uint64_t *value)
{
    unsigned base = pfz_span_consume_any_case(&text, "0x") ? 16 : 10;
    return pfz_parse_digits(text, base, value);
}

bool pfz_parse_int(pfz_span text, int64_t *value)
{
    bool negative = pfz_span_consume(&text, "-");
    uint64_t magnitude;
    if (!pfz_parse_uint(text, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = negative && magnitude ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return true;
}

bool pfz_parse_hex_bytes(pfz_span text, pfz_buf *bytes)
{
    if (text.size % 2)
        return false;
    for (size_t at = 0; at < text.size; at += 2) {
        uint64_t byte;
        if (!pfz_parse_digits((pfz_span){text.data + at, 2}, 16, &byte))
            return false;
        pfz_buf_putc(bytes, (char)byte);
    }
    return true;
}

enum {
    LONGEST_SUGGESTION = 63
};

/* To swap two neighbours is one edit, like inserting, deleting or replacing a letter. */
static size_t edit_distance(pfz_span typed, const char *name)
{
    size_t rows[3][LONGEST_SUGGESTION + 1] = {0}, at = 0;
    for (size_t i = 0; i <= typed.size; i++)
        rows[0][i] = i;
    for (; name[at]; at++) {
        size_t *row = rows[(at + 1) % 3];
        const size_t *above = rows[at % 3], *two_above = rows[(at + 2) % 3];
        row[0] = at + 1;
        for (size_t i = 1; i <= typed.size; i++) {
            size_t replace = above[i - 1] + (lower(typed.data[i - 1]) != lower(name[at]));
            size_t insert_or_delete = PFZ_MIN(above[i], row[i - 1]) + 1;
            row[i] = PFZ_MIN(replace, insert_or_delete);
            if (at > 0 && i > 1 && lower(typed.data[i - 1]) == lower(name[at - 1]) &&
                lower(typed.data[i - 2]) == lower(name[at]))
                row[i] = PFZ_MIN(row[i], two_above[i - 2] + 1);
        }
    }
    return rows[at % 3][typed.size];
}

void pfz_nearest_offer(pfz_nearest *nearest, const char *name)
{
    if (nearest->typed.size > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(nearest->typed, name);
    bool near = distance <= 1 + nearest->typed.size / 4 && distance < nearest->typed.size;
    if (near && (!nearest->name || distance < nearest->distance)) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
