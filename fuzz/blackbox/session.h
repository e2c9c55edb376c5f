/* Fuzzes a program that reads perf.data and has no instrumentation. */
#ifndef PFZ_BLACKBOX_SESSION_H
#define PFZ_BLACKBOX_SESSION_H

#include "blackbox/board.h"

enum {
    SEED_FILE_LIMIT = 16 << 20,
    ALL_SEEDS_LIMIT = 1 << 30,
};

/* Called several times a second, and once at the end. */
typedef void session_observer(void *context, const board *shared);

/* Fails when the command was not tested, or the results could not be kept. */
pfz_status blackbox_run(const blackbox_options *given, board *shared, session_observer *observe,
                        void *context, pfz_error *error);

#endif
