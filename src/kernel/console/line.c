#include "kernel/console/line.h"

#include <string.h>

enum {
    LONGEST_PREFIX = 128
};

static const char digits[] = "0123456789";

bool line_starts_any(pfz_span text, const char *const *starts)
{
    while (*starts && !pfz_span_starts(text, *starts))
        starts++;
    return *starts != NULL;
}

bool line_has_any(pfz_span text, const char *const *parts)
{
    while (*parts && !pfz_span_has(text, *parts))
        parts++;
    return *parts != NULL;
}

pfz_span line_before(pfz_span text, const char *separator)
{
    size_t at = pfz_span_find(text, separator);
    text.size = PFZ_MIN(text.size, at);
    return text;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_char(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_';
}

pfz_span line_leading_word(pfz_span text)
{
    size_t length = 0;
    while (length < text.size && is_word_char(text.data[length]))
        length++;
    return (pfz_span){text.data, length};
}

/* Removes the characters of the set from the start, and counts them. */
static size_t consume_run(pfz_span *text, const char *set)
{
    size_t length = 0;
    while (length < text->size && text->data[length] && strchr(set, text->data[length]))
        length++;
    *text = pfz_span_skip(*text, length);
    return length;
}

static caller_id parse_caller(pfz_span text)
{
    uint64_t number;
    bool is_task = pfz_span_consume(&text, "T");
    if (!(is_task || pfz_span_consume(&text, "C")) || !pfz_parse_digits(text, 10, &number))
        return 0;
    return 2 * number + 1 + is_task;
}

/* Each of these removes one prefix. After a failure the text is of no use. */

/* "<4>" */
static bool consume_level(pfz_span *text)
{
    return pfz_span_consume(text, "<") && consume_run(text, digits) && pfz_span_consume(text, ">");
}

/* "kern  :warn  : ", from dmesg -x */
static bool consume_decoded_level(pfz_span *text)
{
    return pfz_span_consume(text, "kern  :") && consume_run(text, "abcdefghijklmnopqrstuvwxyz ") &&
           pfz_span_consume(text, ": ");
}

/* "2026-01-02T03:04:05,678901+00:00 " */
static bool consume_iso_time(pfz_span *text)
{
    return consume_run(text, digits) == 4 && consume_run(text, "0123456789-") == 6 &&
           pfz_span_consume(text, "T") && consume_run(text, "0123456789:,.+-Z") &&
           pfz_span_consume(text, " ");
}

/* "Jan 02 03:04:05 host kernel: ", from journalctl or syslog, or what a time stamp leaves of it. */
static bool consume_journal_tag(pfz_span *text)
{
    pfz_span start = {text->data, PFZ_MIN(text->size, LONGEST_PREFIX)};
    pfz_span head = line_before(start, "kernel: ");
    if (head.size == start.size || (head.size && head.data[head.size - 1] != ' '))
        return false;
    *text = pfz_span_skip(*text, head.size + strlen("kernel: "));
    /* A message may have the word too. Before the tag is a host alone, or a time and a host. */
    return !pfz_span_has(head, ": ") && (!pfz_span_has(pfz_span_trim(head), " ") ||
                                         pfz_span_has(head, ":") || is_digit(head.data[0]));
}

/* "4,310,5000123,-,caller=T91;", from /dev/kmsg */
static bool consume_record_header(pfz_span *text, caller_id *caller)
{
    pfz_span fields, field;
    for (unsigned i = 0; i < 3; i++) {
        if (!consume_run(text, digits) || !pfz_span_consume(text, ","))
            return false;
    }
    if (!pfz_span_cut(text, ';', &fields))
        return false;
    while (fields.size) {
        pfz_span_cut(&fields, ',', &field);
        if (pfz_span_consume(&field, "caller="))
            *caller = parse_caller(field);
    }
    return true;
}

/* "[   12.345678]", "[  T123]", or a time from dmesg -T, -e or -d, but no bracket of a message. */
static bool consume_stamp(pfz_span *text, caller_id *caller)
{
    pfz_span inside;
    if (!pfz_span_consume(text, "[") || !pfz_span_cut(text, ']', &inside) || inside.size == 0)
        return false;
    char last = inside.data[inside.size - 1];
    caller_id named = parse_caller(pfz_span_trim(inside));
    *caller = named ? named : *caller;
    /* dmesg puts a space between the time and the caller. */
    if (pfz_span_starts(*text, " [") && !named) {
        pfz_span next = line_before(pfz_span_skip(*text, 2), "]");
        *text = pfz_span_skip(*text, parse_caller(pfz_span_trim(next)) != 0);
    }
    return is_digit(last) || (last == '>' && pfz_span_has(inside, "."));
}

/* A prompt that did not end its line, or a mail's quoting, up to the kernel's own time stamp. */
static bool consume_foreign_text(pfz_span *text)
{
    size_t at = pfz_span_find((pfz_span){text->data, PFZ_MIN(text->size, LONGEST_PREFIX)}, "[");
    if (at == SIZE_MAX)
        return false;
    *text = pfz_span_skip(*text, at);
    pfz_span stamp = pfz_span_skip(*text, 1);
    consume_run(&stamp, " ");
    return consume_run(&stamp, digits) && pfz_span_consume(&stamp, ".") &&
           consume_run(&stamp, digits) == 6 && pfz_span_starts(stamp, "]");
}

pfz_span line_after_prefixes(pfz_span raw, caller_id *caller)
{
    static bool (*const before_stamps[])(pfz_span *) = {consume_level, consume_decoded_level,
                                                        consume_iso_time, consume_foreign_text};
    *caller = 0;
    pfz_span rest = raw;
    if (consume_record_header(&rest, caller))
        return rest;
    for (size_t i = 0; i < PFZ_COUNT(before_stamps); i++) {
        rest = raw;
        raw = before_stamps[i](&rest) ? rest : raw;
    }
    for (rest = raw; consume_stamp(&rest, caller);)
        raw = rest;
    rest = raw;
    if (consume_journal_tag(&rest)) {
        for (raw = rest; consume_stamp(&rest, caller);)
            raw = rest;
    }
    return raw;
}

static bool consume_colour(pfz_span *text)
{
    pfz_span rest = *text;
    if (!pfz_span_consume(&rest, "\033["))
        return false;
    consume_run(&rest, "0123456789;:");
    if (!pfz_span_consume(&rest, "m") && !pfz_span_consume(&rest, "K"))
        return false;
    *text = rest;
    return true;
}

void line_parse(pfz_span raw, log_line *line)
{
    raw.size = PFZ_MIN(raw.size, sizeof line->plain);
    if (raw.size && (memchr(raw.data, '\033', raw.size) || memchr(raw.data, 0xa0, raw.size))) {
        size_t size = 0;
        while (raw.size) {
            /* Mail and web pages make no-break spaces of indentation. */
            if (pfz_span_consume(&raw, "\xc2\xa0")) {
                line->plain[size++] = ' ';
            } else if (!consume_colour(&raw)) {
                line->plain[size++] = raw.data[0];
                raw = pfz_span_skip(raw, 1);
            }
        }
        raw = (pfz_span){line->plain, size};
    }
    line->text = pfz_span_trim(line_after_prefixes(raw, &line->caller));
}
