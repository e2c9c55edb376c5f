#include "cli/data_input.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "lib/base/io.h"
#include "perfuzz/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct conversion {
    data_input input;
    const char *output;
    bool to_stdout;
    uint64_t samples;
    uint64_t last_sample, last_round; /* their offsets */
} conversion;

static volatile sig_atomic_t interrupt_deferred;
static struct sigaction stop_action;

static void defer_interrupt(int number)
{
    static const char note[] = "perfuzz: waiting for the input to end; Ctrl-C again gives up\n";
    int saved = errno;
    interrupt_deferred = 1;
    sigaction(number, &stop_action, NULL);
    pfz_write_all(STDERR_FILENO, note, sizeof note - 1);
    errno = saved;
}

/* Ctrl-C is how a live `perf record -o -` ends, and its last records are still to come. */
static void defer_first_interrupt(void)
{
    struct sigaction defer = {.sa_handler = defer_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &defer, &stop_action);
}

static void note_record(conversion *job, const pfz_record *record)
{
    if (record->type == PFZ_RECORD_SAMPLE) {
        job->samples++;
        job->last_sample = PFZ_MAX(job->last_sample, record->offset);
    } else if (record->type == PFZ_RECORD_FINISHED_ROUND) {
        job->last_round = record->offset;
    }
}

/* At Ctrl-C perf finishes its round, whereas zcat and its like stop anywhere. */
static bool was_cut_by_interrupt(const conversion *job)
{
    return interrupt_deferred && (job->input.cut_off || job->last_round <= job->last_sample);
}

static const char *output_name(const conversion *job)
{
    return job->to_stdout ? "standard output" : job->output;
}

static void on_warning(void *context, const pfz_error *warning)
{
    conversion *job = context;
    data_input_clear_progress(&job->input);
    cli_message("warning: %s: %s", output_name(job), warning->message);
}

static pfz_status copy_all(conversion *job, pfz_writer *writer, pfz_error *error)
{
    const pfz_record *record;
    do {
        record = data_input_next(&job->input);
        if (record)
            note_record(job, record);
        if (signals_stop_requested() || (!record && was_cut_by_interrupt(job))) {
            data_input_clear_progress(&job->input);
            cli_message("interrupted");
            job->input.failed = true;
        }
        if (job->input.failed)
            return PFZ_OK;
        pfz_status status = pfz_writer_copy(writer, job->input.reader, record, error);
        if (status != PFZ_OK)
            return status;
    } while (record);
    return pfz_writer_finish(writer, error);
}

static void convert(conversion *job, pfz_form form, pfz_byte_order order)
{
    pfz_writer_options options = {sizeof options, form, order, on_warning, job};
    pfz_error error;
    signals_catch_stop();
    const pfz_reader_info *info = pfz_reader_get_info(job->input.reader);
    if (info->form == PFZ_FORM_PIPE && info->bytes_total == 0)
        defer_first_interrupt();
    pfz_writer *writer = job->to_stdout ? pfz_writer_open_fd(STDOUT_FILENO, &options, &error)
                                        : pfz_writer_open(job->output, &options, &error);
    if (!writer || copy_all(job, writer, &error) != PFZ_OK) {
        data_input_clear_progress(&job->input);
        cli_message("%s: %s", output_name(job), error.message);
        job->input.failed = true;
    }
    pfz_writer_close(writer);
}

static bool print_summary(const conversion *job)
{
    const pfz_reader_info *info = pfz_reader_get_info(job->input.reader);
    pfz_buf out = {0};
    pfz_buf_printf(&out,
                   "{\"records\":%" PRIu64 ",\"samples\":%" PRIu64 ",\"skipped_records\":%" PRIu64
                   ",\"warnings\":%" PRIu64 "}\n",
                   job->input.records, job->samples, info->skipped_records, info->warnings);
    bool printed = cli_flush(&out);
    pfz_buf_free(&out);
    return printed;
}

/* A wildcard gives two operands too, so without -o nothing is replaced. */
static const char *output_operand(const cli_command *command, const char *path)
{
    struct stat info;
    if (strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISREG(info.st_mode))
        cli_usage_error(command,
                        "%s exists; convert one file at a time, and name its output with -o", path);
    return path;
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const forms[] = {"file", "pipe", NULL};
    static const char *const orders[] = {"little", "big", NULL};
    conversion job = {0};
    unsigned form = PFZ_FORM_FILE, order = 0;
    bool has_form = false, has_order = false, json = false;
    const cli_option options[] = {
        {"output", "FILE", "where to write; - is standard output", .text = &job.output,
         .letter = 'o'},
        {"form", .help = "the default is file, or pipe for standard output", .choice = &form,
         .choices = forms, .given = &has_form},
        {"byte-order", .help = "the default is the input's", .choice = &order, .choices = orders,
         .given = &has_order},
        {"time-order", .help = "sort the records by time", .flag = &job.input.time_order},
        {"json", .help = "print what was read, as one JSON object", .flag = &json},
        data_input_limit_option(&job.input),
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    if (operands == 2 && !job.output)
        job.output = output_operand(command, argv[--operands]);
    const char *path = data_input_operand(command, operands, argv);
    if (!job.output)
        cli_usage_error(command, "name the output, with -o FILE");
    job.to_stdout = strcmp(job.output, "-") == 0;
    if (job.to_stdout && (json || isatty(STDOUT_FILENO)))
        cli_usage_error(command, "standard output is %s; name a file",
                        json ? "needed for --json" : "a terminal");
    inputs_remember_from_now_on();
    data_check_output(command, job.output, path);

    if (!data_input_open(&job.input, path))
        return CLI_INVALID;
    convert(&job, !has_form && job.to_stdout ? PFZ_FORM_PIPE : (pfz_form)form,
            has_order ? (pfz_byte_order)order : pfz_reader_get_info(job.input.reader)->order);
    if (json && !job.input.failed)
        job.input.failed = !print_summary(&job);
    return data_input_close(&job.input);
}

const cli_command cmd_data_convert = {
    .name = "data convert",
    .operands = "[FILE] -o OUTPUT",
    .summary = "Rewrite a recording: decompress it, repair it, change its form or byte order",
    .example = "perfuzz data convert killed.data -o repaired.data",
    .run = run,
};
