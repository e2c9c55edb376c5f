/* Takes a finding from the programs that ran before it to a small, confirmed reproducer. */
#ifndef PFZ_TRIAGE_TRIAGE_H
#define PFZ_TRIAGE_TRIAGE_H

#include "kernel/triage/replay.h"

typedef struct triage_options {
    machine_options conditions;
    const char *vmlinux;     /* for source lines; may be NULL */
    const launcher *healthy; /* a kernel on which the C file must pass; may be NULL */
    void (*on_step)(void *context, const char *what); /* may be NULL */
    void *context;
} triage_options;

/*
 * Writes the reproducers and the report into the finding's folder, and sets item->found.repro for
 * the caller to save. When it fails or is interrupted, what it has shrunk so far is kept. An
 * earlier reproducer is never replaced by a worse one. PFZ_ERR_UNSUPPORTED: the finding did not
 * come, but neither did enough runs end well to say that it does not.
 */
pfz_status triage_run(replayer *r, const triage_options *options, replay_case *item,
                      pfz_error *error);

/* Only shrinks the item's programs, and writes nothing. False unless they hit readily. */
bool triage_shrink(replayer *r, const triage_options *options, replay_case *item);

#endif
