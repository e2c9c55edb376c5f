/* Finds attrs in what strace, `perf -vv` and `perf evlist -v` print. */
#ifndef PFZ_CLI_ATTR_PASTED_H
#define PFZ_CLI_ATTR_PASTED_H

#include "lib/attr/attr.h"

/* What goes with an attr in a log. */
typedef struct pasted_call {
    size_t line;
    size_t shown_bytes; /* strace has left out what lies past them; or SIZE_MAX */
    bool has_arguments;
    int64_t pid, cpu, group_fd;
    uint64_t flags;
    int64_t result; /* a descriptor, an errno negated, or 0 if it is unknown */
} pasted_call;

/* Gets NULL for the attr, and the error, if it cannot be read. */
typedef void pasted_visitor(void *context, const pfz_attr *attr, const pasted_call *call,
                            const pfz_error *error);

/* Start from {visit, context}. */
typedef struct pasted_reader {
    pasted_visitor *visit;
    void *context;
    enum {
        BETWEEN_ATTRS,
        IN_BRACES,
        IN_BLOCK,
        AFTER_BLOCK,
        AFTER_CALL
    } place;
    pfz_buf fields; /* as "name=value, …" */
    pasted_call call;
} pasted_reader;

bool pasted_starts_attr(pfz_span line);
/* Any other line is passed over. */
void pasted_read_line(pasted_reader *r, pfz_span line, size_t number);
void pasted_finish(pasted_reader *r);

#endif
