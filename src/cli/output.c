#include "cli/cli.h"
#include "common/os/alloc.h"
#include "lib/base/escape.h"
#include "lib/base/io.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void PFZ_PRINTF(1, 0) print_message(const char *format, va_list args)
{
    char text[4096];
    char printable[2 * sizeof text];
    vsnprintf(text, sizeof text, format, args);
    pfz_copy_printable(printable, sizeof printable, text, strlen(text));
    fprintf(stderr, "perfuzz: %s\n", printable);
}

void cli_message(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
}

void cli_usage_error(const cli_command *command, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
    fprintf(stderr, "Try 'perfuzz %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    exit(CLI_USAGE);
}

bool cli_flush(pfz_buf *out)
{
    if (out->failed)
        out_of_memory();
    bool written = pfz_write_all(STDOUT_FILENO, out->data, out->size);
    if (!written)
        cli_message("cannot write to standard output: %s", strerror(errno));
    pfz_buf_truncate(out, 0);
    return written;
}

int cli_conclude(const run_account *account)
{
    verdict result = verdict_of(account);
    if (account->gap[0])
        cli_message("%s", account->gap);
    else if (result == VERDICT_UNTESTED)
        cli_message("nothing was tested");
    return (int)result;
}
