/* What the commands share: their description, option parsing, output and exit codes. */
#ifndef PFZ_CLI_CLI_H
#define PFZ_CLI_CLI_H

#include "common/os/verdict.h"
#include "lib/base/buf.h"

enum cli_exit {
    CLI_OK = 0,
    CLI_FINDING = 1, /* from a command that tests */
    CLI_INVALID = 1, /* from a command that reads input */
    CLI_USAGE = 2,
    CLI_COULD_NOT_TEST = 125,
};

typedef struct cli_command cli_command;
struct cli_command {
    const char *name;     /* one word or two: "fuzz", "attr gen" */
    const char *operands; /* for the usage line */
    const char *summary;  /* one line */
    const char *example;
    /* argv holds what follows the name. Returns the exit code. */
    int (*run)(const cli_command *command, int argc, char **argv);
};

typedef struct cli_texts {
    const char **items;
    size_t count, most;
} cli_texts;

/* One of flag, text, texts, number, integer and choice points at the variable to set. */
typedef struct cli_option {
    const char *name;       /* without the dashes */
    const char *value_name; /* for the help; a choice lists its words itself */
    const char *help;
    bool *flag;
    const char **text;
    cli_texts *texts; /* for one that may be repeated */
    uint64_t *number;
    int64_t *integer;
    unsigned *choice;           /* gets an index into `choices` */
    const char *const *choices; /* ends with NULL */
    int64_t min, max;           /* of a number or an integer; both 0 admits any */
    char letter;                /* the short form, if it has one */
    bool *given;                /* optional: set when the option occurs */
} cli_option;

/*
 * Sets the options' variables, moves the operands to the start of argv, ends them with NULL and
 * returns their number. All that follows "--" is operands. Exits after --help or wrong usage.
 */
int cli_parse(const cli_command *command, const cli_option *options, size_t option_count, int argc,
              char **argv);

_Noreturn void cli_usage_error(const cli_command *command, const char *format, ...)
    PFZ_PRINTF(2, 3);

/* Prints "perfuzz: <message>" on standard error, with control characters escaped. */
void cli_message(const char *format, ...) PFZ_PRINTF(1, 2);

/* The exit code of a command that tests. It also says what was left untested. */
int cli_conclude(const run_account *account);

/* Writes the buffer to standard output and empties it. On failure, says why and returns false. */
bool cli_flush(pfz_buf *out);

#endif
