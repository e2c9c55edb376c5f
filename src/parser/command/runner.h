/* Tries inputs on the command, and takes each new finding from there to its folder. */
#ifndef PFZ_COMMAND_RUNNER_H
#define PFZ_COMMAND_RUNNER_H

#include "parser/command/board.h"
#include "parser/mutator/mutator.h"

typedef struct runner {
    const blackbox_options *options;
    board *shared;
    subject *program;
    mutator *mutator;
    uint64_t usual_ms; /* a moving average, over the runs that ended by themselves */

    const finding_group *shrinking;
    uint64_t shrink_deadline_ms;
    pfz_buf messages; /* of the last input that failed as the group does */
} runner;

runner runner_start(const blackbox_options *options, board *shared, const char *scratch);
void runner_finish(runner *self);

/* The machine can stall or kill any program, so a new finding of that sort must happen twice. */
outcome runner_run(runner *self, pfz_span input);
/* Counts each of the outcome's titles that many times. A new one is shrunk, explained and saved. */
void runner_take_findings(runner *self, pfz_span input, const outcome *result, uint64_t times);

void input_assign(pfz_buf *input, pfz_span contents);

#endif
