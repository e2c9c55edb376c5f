#include "lib/base/buf.h"

#include "lib/base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char hex_digits[] = "0123456789abcdef";

void pfz_buf_free(pfz_buf *buf)
{
    free(buf->data);
    *buf = (pfz_buf){0};
}

void pfz_buf_truncate(pfz_buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

const char *pfz_buf_string(const pfz_buf *buf)
{
    return buf->data ? buf->data : "";
}

static bool grow(pfz_buf *buf, size_t extra)
{
    if (extra > SIZE_MAX / 2 || buf->capacity > SIZE_MAX / 4)
        return false;
    size_t capacity = PFZ_MAX(buf->size + extra + 1, PFZ_MAX(2 * buf->capacity, 64));
    char *data = realloc(buf->data, capacity);
    if (!data)
        return false;
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

void *pfz_buf_extend(pfz_buf *buf, size_t size)
{
    if (buf->failed || (size >= buf->capacity - buf->size && !grow(buf, size))) {
        buf->failed = true;
        return NULL;
    }
    char *start = buf->data + buf->size;
    buf->size += size;
    start[size] = '\0';
    return start;
}

void pfz_buf_append(pfz_buf *buf, const void *data, size_t size)
{
    void *to = pfz_buf_extend(buf, size);
    if (to && size)
        memcpy(to, data, size);
}

void pfz_buf_zeros(pfz_buf *buf, size_t size)
{
    void *to = pfz_buf_extend(buf, size);
    if (to)
        memset(to, 0, size);
}

void pfz_buf_putc(pfz_buf *buf, char c)
{
    pfz_buf_append(buf, &c, 1);
}

void pfz_buf_puts(pfz_buf *buf, const char *text)
{
    pfz_buf_append(buf, text, strlen(text));
}

void pfz_buf_printf(pfz_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *to = length < 0 ? NULL : pfz_buf_extend(buf, (size_t)length);
    if (!to) {
        buf->failed = true;
        return;
    }
    va_start(args, format);
    vsnprintf(to, (size_t)length + 1, format, args);
    va_end(args);
}

void pfz_buf_decimal(pfz_buf *buf, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    pfz_buf_append(buf, digits + at, sizeof digits - at);
}

void pfz_buf_hex(pfz_buf *buf, uint64_t value)
{
    char digits[18];
    size_t at = sizeof digits;
    do {
        digits[--at] = hex_digits[value & 15];
        value >>= 4;
    } while (value);
    digits[--at] = 'x';
    digits[--at] = '0';
    pfz_buf_append(buf, digits + at, sizeof digits - at);
}

void pfz_buf_hex_bytes(pfz_buf *buf, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *to = pfz_buf_extend(buf, size > SIZE_MAX / 2 ? SIZE_MAX : 2 * size);
    for (size_t i = 0; to && i < size; i++) {
        to[2 * i] = hex_digits[bytes[i] >> 4];
        to[2 * i + 1] = hex_digits[bytes[i] & 15];
    }
}

#define DEFINE_PUT(bits)                                                             \
    void pfz_buf_put##bits(pfz_buf *buf, uint##bits##_t value, pfz_byte_order order) \
    {                                                                                \
        void *to = pfz_buf_extend(buf, sizeof value);                                \
        if (to)                                                                      \
            pfz_store##bits(to, value, order);                                       \
    }

DEFINE_PUT(16)
DEFINE_PUT(32)
DEFINE_PUT(64)
