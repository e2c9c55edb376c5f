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
    const char *hits;   /* how often it did, for the opening comment; may be NULL */
} emit_request;

void emit_c(const emit_request *request, pfz_buf *out);

#endif
