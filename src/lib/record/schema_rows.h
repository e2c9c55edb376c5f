/* Shorthands for the tables of schemas. Each is a row for member `m` of the struct T. */
#ifndef PFZ_RECORD_SCHEMA_ROWS_H
#define PFZ_RECORD_SCHEMA_ROWS_H

#include "lib/record/schema.h"

/* clang-format off */
#define UNSIGNED(m) {PFZ_NUMBER(UNSIGNED, T, m)}
#define SIGNED(m) {PFZ_NUMBER(SIGNED, T, m)}
#define HEX(m) {PFZ_NUMBER(HEX, T, m)}
#define STRING(m) {PFZ_AT(STRING, T, m)}
#define TEXT(m) {PFZ_AT(COUNTED_STRING, T, m)}
#define FLAG(m, bit) {PFZ_AT(MISC_FLAG, T, m), .wire = PFZ_RECORD_MISC_##bit}
/* Two rows: the count `n`, stored in `bytes` bytes, then the array. */
#define LIST(m, n, bytes, schema) {PFZ_COUNTER(T, n, bytes)}, {PFZ_ARRAY(T, m, n, schema)}
/* clang-format on */

#endif
