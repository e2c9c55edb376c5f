#include "cli/data_input.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_WARNINGS_SHOWN = 10,
    RECORDS_BETWEEN_CLOCK_READS = 1024,
    FIRST_PROGRESS_MS = 500,
    PROGRESS_INTERVAL_MS = 200,
    STOP_CHECK_MS = 200,
};

cli_option data_input_limit_option(data_input *input)
{
    return (cli_option){"max-decompressed", "BYTES",
                        "fail if the records unpack to more (default 0: no limit)",
                        .number = &input->max_decompressed};
}

static bool stat_operand(const char *path, struct stat *info)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, info) : stat(path, info)) == 0;
}

void data_check_output(const cli_command *command, const char *output, const char *recording)
{
    pfz_error error;
    inputs_add(strcmp(recording, "-") == 0 ? "/dev/stdin" : recording);
    inputs_add_folder(recording);
    if (inputs_check_output(strcmp(output, "-") == 0 ? "/dev/stdout" : output, &error) != PFZ_OK)
        cli_usage_error(command, "%s", error.message);
}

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
    input->cut_off |= warning->status == PFZ_ERR_TRUNCATED;
    if (input->on_problem || input->messages < MOST_WARNINGS_SHOWN) {
        input->messages++;
        report(input, "warning: ", warning);
    }
}

/* A plain read would wait on through a signal that the command has caught. */
static ptrdiff_t read_unless_stopped(void *context, void *buffer, size_t size)
{
    const data_input *input = context;
    while (!signals_stop_requested()) {
        int ready = poll(&(struct pollfd){input->stream, POLLIN}, 1, STOP_CHECK_MS);
        if (ready)
            return ready < 0 ? -1 : read(input->stream, buffer, size);
    }
    errno = ECANCELED;
    return -1;
}

/* -1 for anything but a pipe or a socket. */
static int open_stream(const char *path)
{
    struct stat info;
    if (!stat_operand(path, &info) || !(S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)))
        return -1;
    return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                  : open(path, O_RDONLY | O_CLOEXEC);
}

static void close_stream(data_input *input)
{
    if (input->stream >= 0)
        close(input->stream);
    input->stream = -1;
}

bool data_input_open(data_input *input, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    pfz_reader_options options = {sizeof options, .time_order = input->time_order,
                                  .max_decompressed = input->max_decompressed,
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
    input->stream = open_stream(path);
    if (input->stream >= 0)
        input->reader = pfz_reader_open_stream(read_unless_stopped, input, &options, &error);
    else if (is_stdin)
        input->reader = pfz_reader_open_fd(STDIN_FILENO, &options, &error);
    else
        input->reader = pfz_reader_open(path, &options, &error);
    input->failed = !input->reader;
    if (input->failed) {
        report(input, "", &error);
        close_stream(input);
    }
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

void data_input_count(data_input *input)
{
    if (++input->records % RECORDS_BETWEEN_CLOCK_READS == 0 && input->shows_progress)
        show_progress(input);
}

void data_input_end(data_input *input, const pfz_error *error)
{
    data_input_clear_progress(input);
    if (error->status != PFZ_OK && !input->failed) {
        input->failed = true;
        if (!signals_stop_requested())
            report(input, "", error);
    }
}

const pfz_record *data_input_next(data_input *input)
{
    pfz_error error;
    const pfz_record *record = pfz_reader_next(input->reader, &error);
    if (record)
        data_input_count(input);
    else
        data_input_end(input, &error);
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
    close_stream(input);
    return input->failed ? CLI_INVALID : CLI_OK;
}
