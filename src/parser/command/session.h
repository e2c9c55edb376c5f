/* Fuzzes a program that reads perf.data and has no instrumentation. */
#ifndef PFZ_COMMAND_SESSION_H
#define PFZ_COMMAND_SESSION_H

#include "common/os/verdict.h"
#include "parser/command/board.h"

enum {
    SEED_FILE_LIMIT = 16 << 20,
    ALL_SEEDS_LIMIT = 1 << 30,
};

/* Called several times a second, and once at the end. */
typedef void session_observer(void *context, const board *shared);

/* Only mutated inputs count as tested. Any error is the account's gap. */
run_account blackbox_run(const blackbox_options *given, board *shared, session_observer *observe,
                         void *context);

/* worker.c: the loop of one job. */

typedef struct input_list {
    pfz_buf *inputs;
    size_t count;
} input_list;

void input_list_free(input_list *list);

/* Runs until the session's limits or a signal end it. A failure is left on the board. */
void blackbox_work(const blackbox_options *options, board *shared, const input_list *seeds,
                   unsigned job, const char *scratch);

#endif
