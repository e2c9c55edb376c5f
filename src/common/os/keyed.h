/* The text files that perfuzz stores: each starts with the name and the version of its format. */
#ifndef PFZ_OS_KEYED_H
#define PFZ_OS_KEYED_H

#include "lib/base/text.h"

typedef struct file_format {
    const char *name; /* "program" for files that start with "perfuzz-program 1" */
    unsigned version; /* the one written; all up to it are read */
} file_format;

void format_print_version(const file_format *format, pfz_buf *out);
/* A later version is PFZ_ERR_UNSUPPORTED. */
pfz_status format_check_version(const file_format *format, pfz_span line, pfz_error *error);

/* False when the key takes a number, and the value is none. */
typedef bool keyed_visitor(void *context, pfz_span key, pfz_span value);

/* Reads a file of up to 1 MiB whose other lines are each a key and a value. */
pfz_status keyed_read(const char *path, const file_format *format, keyed_visitor *visit,
                      void *context, pfz_error *error);

#endif
