/* Writes JSON into a buffer, on one line. A NULL key stands for an array element or the root. */
#ifndef PFZ_BASE_JSON_H
#define PFZ_BASE_JSON_H

#include "lib/base/buf.h"

typedef struct pfz_json {
    pfz_buf *out;
    bool needs_comma;
} pfz_json;

void pfz_json_begin_object(pfz_json *json, const char *key);
void pfz_json_end_object(pfz_json *json);
void pfz_json_begin_array(pfz_json *json, const char *key);
void pfz_json_end_array(pfz_json *json);

void pfz_json_bool(pfz_json *json, const char *key, bool value);
void pfz_json_uint(pfz_json *json, const char *key, uint64_t value);
void pfz_json_int(pfz_json *json, const char *key, int64_t value);
/* With three decimals. */
void pfz_json_real(pfz_json *json, const char *key, double value);
/* As the string "0x1f": a double cannot hold an address or a mask. */
void pfz_json_hex(pfz_json *json, const char *key, uint64_t value);
/* As a string of two digits for each byte. */
void pfz_json_hex_bytes(pfz_json *json, const char *key, const void *data, size_t size);
/* Any bytes: one that is not printable UTF-8 becomes \u00NN. */
void pfz_json_text(pfz_json *json, const char *key, const char *text, size_t size);
/* NULL becomes null. */
void pfz_json_string(pfz_json *json, const char *key, const char *text);

#endif
