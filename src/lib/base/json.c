#include "lib/base/json.h"

#include "lib/base/escape.h"

#include <string.h>

/* Writes what precedes a value, and returns where to write the value. */
static pfz_buf *begin_value(pfz_json *json, const char *key)
{
    if (json->needs_comma)
        pfz_buf_putc(json->out, ',');
    json->needs_comma = true;
    if (key) {
        pfz_buf_json_quoted(json->out, key, strlen(key));
        pfz_buf_putc(json->out, ':');
    }
    return json->out;
}

static void begin_container(pfz_json *json, const char *key, char bracket)
{
    pfz_buf_putc(begin_value(json, key), bracket);
    json->needs_comma = false;
}

static void end_container(pfz_json *json, char bracket)
{
    pfz_buf_putc(json->out, bracket);
    json->needs_comma = true;
}

void pfz_json_begin_object(pfz_json *json, const char *key)
{
    begin_container(json, key, '{');
}

void pfz_json_end_object(pfz_json *json)
{
    end_container(json, '}');
}

void pfz_json_begin_array(pfz_json *json, const char *key)
{
    begin_container(json, key, '[');
}

void pfz_json_end_array(pfz_json *json)
{
    end_container(json, ']');
}

void pfz_json_bool(pfz_json *json, const char *key, bool value)
{
    pfz_buf_puts(begin_value(json, key), value ? "true" : "false");
}

void pfz_json_uint(pfz_json *json, const char *key, uint64_t value)
{
    pfz_buf_decimal(begin_value(json, key), value);
}

void pfz_json_int(pfz_json *json, const char *key, int64_t value)
{
    pfz_buf *out = begin_value(json, key);
    if (value < 0)
        pfz_buf_putc(out, '-');
    pfz_buf_decimal(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void pfz_json_real(pfz_json *json, const char *key, double value)
{
    /* JSON has no NaN and no infinity. */
    if (value > -1e300 && value < 1e300)
        pfz_buf_printf(begin_value(json, key), "%.3f", value);
    else
        pfz_json_string(json, key, NULL);
}

void pfz_json_hex(pfz_json *json, const char *key, uint64_t value)
{
    pfz_buf_putc(begin_value(json, key), '"');
    pfz_buf_hex(json->out, value);
    pfz_buf_putc(json->out, '"');
}

void pfz_json_hex_bytes(pfz_json *json, const char *key, const void *data, size_t size)
{
    pfz_buf_putc(begin_value(json, key), '"');
    pfz_buf_hex_bytes(json->out, data, size);
    pfz_buf_putc(json->out, '"');
}

void pfz_json_text(pfz_json *json, const char *key, const char *text, size_t size)
{
    pfz_buf_json_quoted(begin_value(json, key), text, size);
}

void pfz_json_string(pfz_json *json, const char *key, const char *text)
{
    if (text)
        pfz_json_text(json, key, text, strlen(text));
    else
        pfz_buf_puts(begin_value(json, key), "null");
}
