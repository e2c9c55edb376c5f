#include "lib/record/print.h"

#include "lib/attr/attr.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"

enum {
    LONGEST_KEY = 40,
    LONGEST_NUMBER = 21, /* a separator, then "0x" and 16 digits in quotes */
};

/*
 * A dump spends its time here, so each value is written straight into room that is reserved once:
 * begin_value reserves it and writes the key, and end_value gives back what was not used.
 */
static char *begin_value(pfz_printer *printer, const char *key, size_t room)
{
    char *to = pfz_buf_extend(printer->out, LONGEST_KEY + 4 + room);
    if (!to)
        return NULL;
    if (printer->needs_separator)
        *to++ = printer->json ? ',' : ' ';
    printer->needs_separator = true;
    if (!key)
        return to;
    if (printer->json)
        *to++ = '"';
    for (size_t i = 0; i < LONGEST_KEY && key[i]; i++)
        *to++ = key[i];
    if (printer->json)
        *to++ = '"';
    *to++ = printer->json ? ':' : '=';
    return to;
}

static void end_value(pfz_printer *printer, char *end)
{
    if (end) {
        *end = '\0';
        printer->out->size = (size_t)(end - printer->out->data);
    }
}

static pfz_buf *put_key(pfz_printer *printer, const char *key)
{
    end_value(printer, begin_value(printer, key, 0));
    return printer->out;
}

/* Eight hex digits at once: spreads the nibbles to a byte each, then turns them into digits. */
static void write_hex32(char *to, uint32_t value)
{
    uint64_t nibbles = ((uint64_t)value << 16 | value) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles << 8 | nibbles) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles << 4 | nibbles) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t letters = (nibbles + 6 * ones) >> 4 & ones;
    pfz_store64(to, nibbles + '0' * ones + ('a' - '0' - 10) * letters, PFZ_BIG_ENDIAN);
}

static char *write_hex(char *to, uint64_t value, bool quoted)
{
    unsigned digits = 16;
    for (unsigned step = 8; step; step /= 2) {
        if (value >> (64 - 4 * step) == 0) {
            value <<= 4 * step;
            digits -= step;
        }
    }
    if (quoted)
        *to++ = '"';
    to[0] = '0';
    to[1] = 'x';
    write_hex32(to + 2, (uint32_t)(value >> 32));
    write_hex32(to + 10, (uint32_t)value);
    to += 2 + digits;
    if (quoted)
        *to++ = '"';
    return to;
}

static void print_decimal(pfz_printer *printer, const char *key, bool negative, uint64_t value)
{
    char digits[2 * LONGEST_NUMBER] = {0};
    size_t at = LONGEST_NUMBER;
    do {
        digits[--at] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    if (negative)
        digits[--at] = '-';
    char *to = begin_value(printer, key, LONGEST_NUMBER);
    if (to)
        end_value(printer, (char *)memcpy(to, digits + at, LONGEST_NUMBER) + LONGEST_NUMBER - at);
}

void pfz_print_open(pfz_printer *printer, const char *key, char bracket)
{
    pfz_buf_putc(put_key(printer, key), bracket);
    printer->needs_separator = false;
}

void pfz_print_close(pfz_printer *printer, char bracket)
{
    pfz_buf_putc(printer->out, bracket);
    printer->needs_separator = true;
}

void pfz_print_unsigned(pfz_printer *printer, const char *key, uint64_t value)
{
    print_decimal(printer, key, false, value);
}

void pfz_print_signed(pfz_printer *printer, const char *key, int64_t value)
{
    print_decimal(printer, key, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void pfz_print_hex(pfz_printer *printer, const char *key, uint64_t value)
{
    char *to = begin_value(printer, key, LONGEST_NUMBER);
    if (to)
        end_value(printer, write_hex(to, value, printer->json));
}

void pfz_print_words(pfz_printer *printer, const char *key, const uint64_t *words, size_t count)
{
    char *to = begin_value(printer, key, 2 + count * LONGEST_NUMBER);
    if (!to)
        return;
    bool json = printer->json;
    *to++ = '[';
    for (size_t i = 0; i < count; i++) {
        if (i)
            *to++ = json ? ',' : ' ';
        to = write_hex(to, words[i], json);
    }
    *to++ = ']';
    end_value(printer, to);
}

void pfz_print_real(pfz_printer *printer, const char *key, double value)
{
    /* JSON has no NaN and no infinity. */
    if (value > -1e308 && value < 1e308)
        pfz_buf_printf(put_key(printer, key), "%.17g", value);
    else
        pfz_buf_puts(put_key(printer, key), "null");
}

void pfz_print_bool(pfz_printer *printer, const char *key, bool value)
{
    pfz_buf_puts(put_key(printer, key), value ? "true" : "false");
}

void pfz_print_text(pfz_printer *printer, const char *key, const char *text, size_t size)
{
    pfz_buf *out = put_key(printer, key);
    if (printer->json)
        pfz_buf_json_quoted(out, text, size);
    else
        pfz_buf_quoted(out, text, size);
}

void pfz_print_string(pfz_printer *printer, const char *key, const char *text)
{
    pfz_print_text(printer, key, text ? text : "", text ? strlen(text) : 0);
}

void pfz_print_bytes(pfz_printer *printer, const char *key, pfz_bytes bytes)
{
    pfz_json json = {put_key(printer, key)};
    pfz_json_hex_bytes(&json, NULL, bytes.data, bytes.size);
}

void pfz_print_attr(pfz_printer *printer, const char *key, const pfz_attr *attr)
{
    pfz_print_open(printer, key, '{');
    pfz_json json = {printer->out};
    if (printer->json)
        pfz_attr_print_json(attr, &json);
    else
        pfz_attr_print(attr, printer->out);
    pfz_print_close(printer, '}');
}
