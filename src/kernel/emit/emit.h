/* Writes programs as one standalone C file. */
#ifndef PFZ_EMIT_EMIT_H
#define PFZ_EMIT_EMIT_H

#include "kernel/check/check.h"

enum {
    SWEEP_ROUNDS = 512 /* take a race through all of its delays */
};

typedef struct emit_request {
    prog *const *programs; /* they run one after another */
    size_t count;
    const char *title, *kernel; /* for the opening comment; any text, or NULL */
    uint32_t uid;
    int32_t paranoid;
    uint64_t rounds; /* how often to run them; 0 means once */
    /* Of the last program: the file tests for it and exits 1. May be NULL. */
    const violation *wrong;
    bool shows_results; /* it prints each operation's */
    bool holds;         /* a schedule's sides as the executor does, where it would sweep a delay */
    bool is_for_anyone; /* it has hit without a privilege */
    /* For a leak: it changes no setting to measure that, and cannot tell where a user has too
     * little. */
    bool is_plain;
    const char *hits; /* how often it did, for the opening comment; may be NULL */
} emit_request;

/* Gives whether the file says that it takes root. */
bool emit_c(const emit_request *request, pfz_buf *out);

/* heading.c */

/* What the opening comment of a C file says. */
typedef struct c_heading {
    bool is_ours, is_syzkallers;
    pfz_span title, known; /* of ours; the latter may be empty */
} c_heading;

c_heading c_heading_of(pfz_span source);

/* kselftest.c: one of our files as a test of the kernel's, in KTAP. False for any other text. */
bool emit_kselftest(pfz_span source, pfz_buf *out);

#endif
