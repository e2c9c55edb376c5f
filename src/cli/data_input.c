#include "cli/data_input.h"

#include "os/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_WARNINGS_SHOWN = 10,
    RECORDS_BETWEEN_CLOCK_READS = 1024,
    FIRST_PROGRESS_MS = 500,
    PROGRESS_INTERVAL_MS = 200,
};

const char *data_input_operand(const cli_command *command, int operands, char **argv)
{
    if (operands > 1)
        cli_usage_error(command, "it reads one file, but got %d", operands);
    return operands ? argv[0] : "perf.data";
}

void data_input_clear_progress(data_input *input)
{
    if (input->progress_visible)
        fputs("\r\033[K", stderr);
    input->progress_visible = false;
}

static void report(data_input *input, const char *label, const pfz_error *problem)
{
    data_input_clear_progress(input);
    if (input->on_problem) {
        input->on_problem(input->context, problem);
    } else if (problem->offset == PFZ_NO_OFFSET) {
        cli_message("%s%s: %s", label, input->name, problem->message);
    } else {
        cli_message("%s%s: offset %" PRIu64 ": %s", label, input->name, problem->offset,
                    problem->message);
    }
}

static void on_warning(void *context, const pfz_error *warning)
{
    data_input *input = context;
    if (input->on_problem || input->messages < MOST_WARNINGS_SHOWN) {
        input->messages++;
        report(input, "warning: ", warning);
    }
}

bool data_input_open(data_input *input, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    pfz_reader_options options = {sizeof options, .time_order = input->time_order,
                                  .on_warning = on_warning, .context = input};
    pfz_error error;
    input->name = is_stdin ? "standard input" : path;
    if (is_stdin && isatty(STDIN_FILENO)) {
        cli_message("standard input is a terminal, not a recording");
        input->failed = true;
        return false;
    }
    input->shows_progress = isatty(STDERR_FILENO);
    input->next_progress_ms = clock_now_ms() + FIRST_PROGRESS_MS;
    input->reader = is_stdin ? pfz_reader_open_fd(STDIN_FILENO, &options, &error)
                             : pfz_reader_open(path, &options, &error);
    input->failed = !input->reader;
    if (input->failed)
        report(input, "", &error);
    return !input->failed;
}

static void show_progress(data_input *input)
{
    const pfz_reader_info *info = pfz_reader_get_info(input->reader);
    uint64_t now = clock_now_ms();
    if (now < input->next_progress_ms)
        return;
    input->next_progress_ms = now + PROGRESS_INTERVAL_MS;
    input->progress_visible = true;
    fprintf(stderr, "\r%" PRIu64 " records, %" PRIu64 " MiB", input->records,
            info->bytes_read >> 20);
    if (info->bytes_total)
        fprintf(stderr, " (%" PRIu64 "%%)", 100 * info->bytes_read / info->bytes_total);
    fputs("\033[K", stderr);
}

const pfz_record *data_input_next(data_input *input)
{
    pfz_error error;
    const pfz_record *record = pfz_reader_next(input->reader, &error);
    if (!record) {
        data_input_clear_progress(input);
        if (error.status != PFZ_OK && !input->failed) {
            input->failed = true;
            report(input, "", &error);
        }
    } else if (++input->records % RECORDS_BETWEEN_CLOCK_READS == 0 && input->shows_progress) {
        show_progress(input);
    }
    return record;
}

int data_input_close(data_input *input)
{
    const pfz_reader_info *info = pfz_reader_get_info(input->reader);
    data_input_clear_progress(input);
    if (!input->on_problem && info->warnings > input->messages) {
        cli_message("warning: %s: %" PRIu64 " more warnings; see 'perfuzz data check'", input->name,
                    info->warnings - input->messages);
    }
    if (!input->on_problem && info->late_records) {
        cli_message("warning: %s: %" PRIu64 " records came too late to be put in time order",
                    input->name, info->late_records);
    }
    pfz_reader_close(input->reader);
    input->reader = NULL;
    return input->failed ? CLI_INVALID : CLI_OK;
}
