/* The loop of one job: make an input, run the command, keep what is new. */
#ifndef PFZ_COMMAND_WORKER_H
#define PFZ_COMMAND_WORKER_H

#include "parser/command/board.h"

typedef struct input_list {
    pfz_buf *inputs;
    size_t count;
} input_list;

void input_list_free(input_list *list);

/* Runs until the session's limits or a signal end it. A failure is left on the board. */
void blackbox_work(const blackbox_options *options, board *shared, const input_list *seeds,
                   unsigned job, const char *scratch);

#endif
