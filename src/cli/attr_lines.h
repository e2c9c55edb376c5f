/* What the attr commands share: one attr a line, in hex, text or JSON. */
#ifndef PFZ_CLI_ATTR_LINES_H
#define PFZ_CLI_ATTR_LINES_H

#include "cli/attr_pasted.h"
#include "cli/cli.h"
#include "common/prog/prog.h"
#include "lib/attr/attr.h"

typedef enum attr_format {
    ATTR_HEX,
    ATTR_TEXT,
    ATTR_JSON
} attr_format;

/* The words for a --format option, in the order of attr_format. */
extern const char *const attr_format_names[];

void attr_line_print(const pfz_attr *attr, attr_format format, pfz_byte_order order, pfz_buf *out);

typedef struct attr_input {
    bool accepts_hex;
    bool accepts_text;
    pfz_byte_order order; /* of hex */
    /* Appends the attr's line of output. False makes the exit code 1. */
    bool (*handle)(const pfz_attr *attr, size_t line, void *context, pfz_buf *out);
    /* Likewise for a file that is a program, with each operation's line. May be NULL. */
    bool (*handle_program)(const prog *program, const size_t *lines, void *context, pfz_buf *out);
    /* Likewise for one from the output of strace or perf. May be NULL. */
    bool (*handle_pasted)(const pfz_attr *attr, const pasted_call *call, void *context,
                          pfz_buf *out);
    void *context;
} attr_input;

/*
 * Reads the files, or standard input when there is none. Blank lines and # comments are skipped. A
 * bad line is reported, and the others are still handled. Returns the exit code.
 */
int attr_lines_read(const attr_input *input, int file_count, char *const *files);

#endif
