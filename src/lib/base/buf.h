/* A growing buffer of bytes or text. Start from {0}. */
#ifndef PFZ_BASE_BUF_H
#define PFZ_BASE_BUF_H

#include "lib/base/util.h"
#include "perfuzz/common.h"

/* When memory runs out, `failed` is set and later appends do nothing: test once, at the end. */
typedef struct pfz_buf {
    char *data; /* NULL, or followed by a NUL that `size` does not count */
    size_t size;
    size_t capacity;
    bool failed;
} pfz_buf;

void pfz_buf_free(pfz_buf *buf);
/* Shortens the buffer and keeps its memory. */
void pfz_buf_truncate(pfz_buf *buf, size_t size);
/* The contents as a string, never NULL. */
const char *pfz_buf_string(const pfz_buf *buf);

/* Appends `size` bytes for the caller to fill, or returns NULL. */
void *pfz_buf_extend(pfz_buf *buf, size_t size);
void pfz_buf_append(pfz_buf *buf, const void *data, size_t size);
void pfz_buf_zeros(pfz_buf *buf, size_t size);
void pfz_buf_putc(pfz_buf *buf, char c);
void pfz_buf_puts(pfz_buf *buf, const char *text);
void pfz_buf_printf(pfz_buf *buf, const char *format, ...) PFZ_PRINTF(2, 3);
void pfz_buf_decimal(pfz_buf *buf, uint64_t value);
/* "0x1f" */
void pfz_buf_hex(pfz_buf *buf, uint64_t value);
/* Two lower-case digits for each byte. */
void pfz_buf_hex_bytes(pfz_buf *buf, const void *data, size_t size);

void pfz_buf_put16(pfz_buf *buf, uint16_t value, pfz_byte_order order);
void pfz_buf_put32(pfz_buf *buf, uint32_t value, pfz_byte_order order);
void pfz_buf_put64(pfz_buf *buf, uint64_t value, pfz_byte_order order);

#endif
