/* Reading text as people save it: spans, lines, words and numbers. The locale plays no part. */
#ifndef PFZ_BASE_TEXT_H
#define PFZ_BASE_TEXT_H

#include "lib/base/buf.h"

/* Text that need not end in a NUL. */
typedef struct pfz_span {
    const char *data;
    size_t size;
} pfz_span;

/* The arguments of "%.*s", cut to a length that suits a message. */
#define PFZ_SPAN_ARGS(span) (int)PFZ_MIN((span).size, 80), (span).size ? (span).data : ""

pfz_span pfz_span_of(const char *text);
pfz_span pfz_span_of_buf(const pfz_buf *buf);
pfz_span pfz_span_skip(pfz_span span, size_t count);
/* Without white space at either end. */
pfz_span pfz_span_trim(pfz_span span);

bool pfz_span_equals(pfz_span span, const char *text);
/* Equal but for letter case. */
bool pfz_span_is(pfz_span span, const char *word);
bool pfz_span_starts(pfz_span span, const char *prefix);
bool pfz_span_has(pfz_span span, const char *text);
/* If the span starts with the prefix, removes it and returns true. */
bool pfz_span_consume(pfz_span *span, const char *prefix);
bool pfz_span_consume_any_case(pfz_span *span, const char *prefix);
/* Where the text first occurs, or SIZE_MAX. */
size_t pfz_span_find(pfz_span span, const char *text);

/*
 * Moves what precedes the first separator to `head`, and leaves what follows it. With no separator,
 * `head` gets everything and the result is false.
 */
bool pfz_span_cut(pfz_span *span, char separator, pfz_span *head);
/* Takes the next word; spaces in double quotes belong to it. False at the end. */
bool pfz_span_next_word(pfz_span *span, pfz_span *word);

/* Splits text at LF, CRLF or CR, and skips a UTF-8 byte order mark at the start of a line. */
typedef struct pfz_lines {
    pfz_span rest;
    size_t number; /* of the line last returned, from 1 */
} pfz_lines;

bool pfz_lines_next(pfz_lines *lines, pfz_span *line);
/* Whether the text starts with the mark of UTF-16, which needs a message of its own. */
bool pfz_is_utf16(pfz_span text);

/* Decimal, or hex after 0x. False for anything else, and on overflow. */
bool pfz_parse_uint(pfz_span text, uint64_t *value);
/* Digits alone, in base 10 or 16. */
bool pfz_parse_digits(pfz_span text, unsigned base, uint64_t *value);
/* As pfz_parse_uint, with an optional minus sign. */
bool pfz_parse_int(pfz_span text, int64_t *value);
/* Appends one byte for each pair of hex digits. False when the text holds anything else. */
bool pfz_parse_hex_bytes(pfz_span text, pfz_buf *bytes);

/* Finds what a mistyped word meant: offer every known name, then read `name`. */
typedef struct pfz_nearest {
    pfz_span typed;
    const char *name; /* NULL while nothing is near */
    size_t distance;
} pfz_nearest;

void pfz_nearest_offer(pfz_nearest *nearest, const char *name);

/* The arguments of "%s%s%s" that give " (did you mean NAME?)", or nothing. */
#define PFZ_NEAREST_ARGS(nearest)                                                  \
    (nearest).name ? " (did you mean " : "", (nearest).name ? (nearest).name : "", \
        (nearest).name ? "?)" : ""

#endif
