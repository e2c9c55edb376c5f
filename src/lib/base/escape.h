/* Making bytes from a file or a guest safe to show. */
#ifndef PFZ_BASE_ESCAPE_H
#define PFZ_BASE_ESCAPE_H

#include "lib/base/buf.h"

/*
 * The length of the UTF-8 character at `text`, or 0 when it is malformed or would steer a terminal
 * (C0 and C1 controls, line separators, direction overrides).
 */
size_t pfz_printable_length(const char *text, size_t size);

/* Appends the text with each other byte written as \xNN. */
void pfz_buf_printable(pfz_buf *buf, const char *text, size_t size);
/* The same into a string of `capacity` bytes, cut where it is full. */
void pfz_copy_printable(char *to, size_t capacity, const char *text, size_t size);

/* Appends the text in double quotes, with \", \\ and \xNN. pfz_unquote reverses it. */
void pfz_buf_quoted(pfz_buf *buf, const char *text, size_t size);
/* The same as a JSON string, with \u00NN for \xNN. */
void pfz_buf_json_quoted(pfz_buf *buf, const char *text, size_t size);
/* Appends what the quoted text stands for. Returns false when it is not well formed. */
bool pfz_unquote(pfz_buf *buf, const char *text, size_t size);

#endif
