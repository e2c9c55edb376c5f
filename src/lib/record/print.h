/* Decoded values as one line of text (key=value) or of JSON. */
#ifndef PFZ_RECORD_PRINT_H
#define PFZ_RECORD_PRINT_H

#include "lib/record/record.h"

/* Keys are plain words that need no escaping. A NULL key stands for an element of an array. */
typedef struct pfz_printer {
    pfz_buf *out;
    bool json;
    bool needs_separator;
} pfz_printer;

/* `bracket` is one of {}[]. */
void pfz_print_open(pfz_printer *printer, const char *key, char bracket);
void pfz_print_close(pfz_printer *printer, char bracket);

void pfz_print_unsigned(pfz_printer *printer, const char *key, uint64_t value);
void pfz_print_signed(pfz_printer *printer, const char *key, int64_t value);
void pfz_print_hex(pfz_printer *printer, const char *key, uint64_t value);
void pfz_print_real(pfz_printer *printer, const char *key, double value);
void pfz_print_bool(pfz_printer *printer, const char *key, bool value);
void pfz_print_text(pfz_printer *printer, const char *key, const char *text, size_t size);
void pfz_print_string(pfz_printer *printer, const char *key, const char *text);
void pfz_print_bytes(pfz_printer *printer, const char *key, pfz_bytes bytes);
void pfz_print_words(pfz_printer *printer, const char *key, const uint64_t *words, size_t count);
void pfz_print_attr(pfz_printer *printer, const char *key, const pfz_attr *attr);

void pfz_print_schema(pfz_printer *printer, const pfz_schema *schema, const void *body,
                      uint16_t misc);
/* The fields that the sample has, among the PFZ_SAMPLE_ bits in `wanted`. */
void pfz_print_sample(pfz_printer *printer, const pfz_sample *sample, uint64_t wanted);

/*
 * Every decoded field of a record: misc, the body, the sample or "sample_id", and "extra". Nothing
 * in it depends on the byte order, or on where the record lay.
 */
void pfz_print_record(pfz_printer *printer, const pfz_record *record);

#endif
