/* What the data commands share: opening a recording, its warnings and errors, and progress. */
#ifndef PFZ_CLI_DATA_INPUT_H
#define PFZ_CLI_DATA_INPUT_H

#include "cli/cli.h"
#include "perfuzz/data.h"

/* Start from {0}, and set what you need of the first four. It must not move while it is open. */
typedef struct data_input {
    bool time_order;
    uint64_t max_decompressed;
    pfz_warning_fn *on_problem; /* gets warnings and errors in place of standard error */
    void *context;

    const char *name; /* for messages */
    pfz_reader *reader;
    int stream; /* the descriptor of a pipe that is being read, or -1 */
    bool failed;
    bool cut_off; /* a warning said that the recording ends in the middle of something */
    uint64_t records;
    uint64_t messages;
    bool shows_progress; /* clear it while the command itself prints to the terminal */
    bool progress_visible;
    uint64_t next_progress_ms;
} data_input;

/* The row of --max-decompressed, for a command's options. */
cli_option data_input_limit_option(data_input *input);

/* A usage error if the output is a file of the recording, or another input so far. Either may be
 * "-". */
void data_check_output(const cli_command *command, const char *output, const char *recording);

/* The one operand, or "perf.data" when there is none. More are a usage error. */
const char *data_input_operand(const cli_command *command, int operands, char **argv);

/* "-" is standard input. On failure, says why and returns false; there is nothing to close. */
bool data_input_open(data_input *input, const char *path);
/* NULL at the end, and after an error, which it has reported and marked in `failed`. */
const pfz_record *data_input_next(data_input *input);
/* The same in two parts, for a command that takes the records in another way. */
void data_input_count(data_input *input);
void data_input_end(data_input *input, const pfz_error *error);
/* Takes the progress line off the terminal. The end of the records does so too. */
void data_input_clear_progress(data_input *input);
/* Returns CLI_OK, or CLI_INVALID after an error. Warnings alone are no failure. */
int data_input_close(data_input *input);

#endif
