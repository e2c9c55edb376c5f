/* Which lines of kernel/events have run, as gcov counts them. */
#ifndef PFZ_COVER_COVERAGE_H
#define PFZ_COVER_COVERAGE_H

#include "lib/base/text.h"

enum {
    COVER_MAX_LINE = 1 << 20
};

typedef struct covered_line {
    uint64_t runs;
    bool is_code;
} covered_line;

typedef struct covered_function {
    char *name;
    uint32_t first_line, last_line;
    uint64_t calls;
} covered_function;

typedef struct covered_file {
    char *path;          /* where the source lay when it was built */
    const char *name;    /* the end of `path`, from "kernel/events/" on */
    covered_line *lines; /* by line number */
    size_t line_count;
    covered_function *functions;
    size_t function_count;
} covered_file;

/* Start from {0}. */
typedef struct coverage {
    covered_file *files;
    size_t count;
} coverage;

typedef struct line_share {
    uint64_t reached, total;
} line_share;

/* Adds it if need be. NULL for a file that does not count: a header, or from another subsystem. */
covered_file *coverage_file(coverage *all, const char *path);
/* These two add to what the file has. */
void coverage_add_line(covered_file *file, uint32_t number, uint64_t runs);
void coverage_add_function(covered_file *file, const covered_function *function);
/* Puts files in the order of their names, and functions in that of their lines. */
void coverage_sort(coverage *all);
void coverage_clear(coverage *all);

line_share coverage_of_all(const coverage *all);
line_share coverage_of_file(const covered_file *file);
line_share coverage_of_function(const covered_file *file, const covered_function *function);
double line_share_percent(line_share share);
/* Appends the function's lines that never ran, as "12-15 31". */
void coverage_print_gaps(const covered_file *file, const covered_function *function, pfz_buf *out);

/* gcov_json.c: adds what `gcov --json-format` printed. */
pfz_status coverage_add_gcov_json(coverage *all, pfz_span json, pfz_error *error);

/* lcov.c: the tracefile format of lcov and genhtml. */
void coverage_print_lcov(const coverage *all, pfz_buf *out);

#endif
