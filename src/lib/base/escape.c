#include "lib/base/escape.h"

#include "lib/base/text.h"

#include <stdio.h>
#include <string.h>

static bool steers_terminal(uint32_t code)
{
    return code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

size_t pfz_printable_length(const char *text, size_t size)
{
    static const uint32_t smallest_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (size == 0)
        return 0;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return bytes[0] >= 0x20 && bytes[0] < 0x7f;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > size)
        return 0;
    uint32_t code = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < smallest_code[length] || code > 0x10ffff || surrogate || steers_terminal(code))
        return 0;
    return length;
}

/* A byte that is not printable becomes `escape` and two hex digits. */
static void append_escaped(pfz_buf *buf, const char *text, size_t size, bool quoting,
                           const char *escape)
{
    size_t plain = 0;
    for (size_t at = 0; at < size;) {
        size_t length = pfz_printable_length(text + at, size - at);
        if (length && !(quoting && (text[at] == '"' || text[at] == '\\'))) {
            at += length;
            continue;
        }
        pfz_buf_append(buf, text + plain, at - plain);
        if (length)
            pfz_buf_printf(buf, "\\%c", text[at]);
        else
            pfz_buf_printf(buf, "%s%02x", escape, (uint8_t)text[at]);
        plain = ++at;
    }
    if (plain < size)
        pfz_buf_append(buf, text + plain, size - plain);
}

void pfz_buf_printable(pfz_buf *buf, const char *text, size_t size)
{
    append_escaped(buf, text, size, false, "\\x");
}

void pfz_copy_printable(char *to, size_t capacity, const char *text, size_t size)
{
    size_t used = 0;
    for (size_t at = 0; at < size;) {
        size_t length = pfz_printable_length(text + at, size - at);
        size_t written = length ? length : 4;
        if (written >= capacity - used)
            break;
        if (length)
            memcpy(to + used, text + at, length);
        else
            snprintf(to + used, 5, "\\x%02x", (uint8_t)text[at]);
        used += written;
        at += length ? length : 1;
    }
    to[used] = '\0';
}

static void append_quoted(pfz_buf *buf, const char *text, size_t size, const char *escape)
{
    pfz_buf_putc(buf, '"');
    append_escaped(buf, text, size, true, escape);
    pfz_buf_putc(buf, '"');
}

void pfz_buf_quoted(pfz_buf *buf, const char *text, size_t size)
{
    append_quoted(buf, text, size, "\\x");
}

void pfz_buf_json_quoted(pfz_buf *buf, const char *text, size_t size)
{
    append_quoted(buf, text, size, "\\u00");
}

bool pfz_unquote(pfz_buf *buf, const char *text, size_t size)
{
    if (size < 2 || text[0] != '"' || text[size - 1] != '"')
        return false;
    for (size_t at = 1, end = size - 1; at < end; at++) {
        char c = text[at];
        if (c == '"' || (c == '\\' && ++at == end))
            return false;
        if (c != '\\' || text[at] == '"' || text[at] == '\\') {
            pfz_buf_putc(buf, text[at]);
        } else if ((text[at] == 'x' || text[at] == 'X') && end - at > 2 &&
                   pfz_parse_hex_bytes((pfz_span){text + at + 1, 2}, buf)) {
            at += 2;
        } else {
            return false;
        }
    }
    return true;
}
