#include "cli/data_input.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/profile/profile.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLGRIND,
    FOLDED,
    JSON
};

enum {
    KERNEL_FILE_LIMIT = INT32_MAX,
    REFUSALS_SHOWN = 10,
};

static const char *const format_names[] = {"callgrind", "folded", "json", NULL};
static void (*const printers[])(const profile *, profile_view, pfz_buf *) = {
    profile_print_callgrind, profile_print_folded, profile_print_json};

typedef struct request {
    const char *input, *output, *event;
    const char *kallsyms, *vmlinux;
    unsigned format;
    bool by_samples;
    profile_sources sources;
} request;

static void report_refusal(void *context, const char *object, const char *reason)
{
    unsigned *count = context;
    if (++*count <= REFUSALS_SHOWN)
        cli_message("no names from %s: %s", object, reason);
    else if (*count == REFUSALS_SHOWN + 1)
        cli_message("no names from more files, which are not listed");
}

static int write_output(const char *path, pfz_buf *out)
{
    if (!path)
        return cli_flush(out) ? CLI_OK : CLI_INVALID;
    pfz_error error;
    pfz_status status = file_write_output(path, out, &error);
    if (status == PFZ_OK)
        return CLI_OK;
    cli_message("%s", error.message);
    return status == PFZ_ERR_USAGE ? CLI_USAGE : CLI_INVALID;
}

static bool load_kernel(const request *job, pfz_symbols **symbols)
{
    const char *path = job->vmlinux ? job->vmlinux : job->kallsyms;
    if (!path)
        return true;
    pfz_buf contents = {0};
    pfz_error error;
    if (file_read(path, KERNEL_FILE_LIMIT, &contents, &error))
        cli_message("%s", error.message);
    else if ((job->vmlinux ? pfz_symbols_from_elf : pfz_symbols_from_kallsyms)(
                 contents.data, contents.size, symbols, &error))
        cli_message("%s: %s", path, error.message);
    pfz_buf_free(&contents);
    return *symbols != NULL;
}

/* "cycles" also names "cycles:u", unless an event has just that name. */
static bool is_named(const pfz_reader *reader, const char *name, const char *typed)
{
    if (pfz_span_is(pfz_span_of(name), typed))
        return true;
    const pfz_event *other;
    for (size_t i = 0; (other = pfz_reader_event(reader, i)); i++)
        if (pfz_span_is(pfz_span_of(other->name), typed))
            return false;
    pfz_span rest = pfz_span_of(name);
    return pfz_span_consume_any_case(&rest, typed) && pfz_span_consume(&rest, ":");
}

static bool choose_events(const request *job, const data_input *input, const profile *p,
                          bool *chosen)
{
    const char *first = NULL;
    bool left_out = false;
    pfz_buf sampled = {0};
    const pfz_event *event;
    for (size_t i = 0; (event = pfz_reader_event(input->reader, i)); i++) {
        if (profile_total(p, i).samples == 0)
            continue;
        pfz_buf_printf(&sampled, "%s%s", sampled.size ? ", " : "", event->name);
        if (job->event && !is_named(input->reader, event->name, job->event))
            continue;
        first = first ? first : event->name;
        /* Folded stacks have one number a line, and different events do not add up. */
        chosen[i] = job->format != FOLDED || strcmp(event->name, first) == 0;
        left_out |= !chosen[i];
    }
    if (sampled.size == 0)
        cli_message("%s: there are no samples to export", input->name);
    else if (!first)
        cli_message("%s: no samples of %s; there are some of %s", input->name, job->event,
                    pfz_buf_string(&sampled));
    else if (left_out)
        cli_message("exporting %s only; --event chooses among %s", first, pfz_buf_string(&sampled));
    pfz_buf_free(&sampled);
    return first != NULL;
}

static int print_profile(request *job, const data_input *input, profile *p)
{
    bool *chosen = xcalloc(pfz_reader_event_count(input->reader), sizeof *chosen);
    int code = CLI_INVALID;
    if (choose_events(job, input, p, chosen)) {
        if (profile_not_unwound(p))
            cli_message("%" PRIu64 " samples hold a copy of the user stack, which is not unwound; "
                        "record with --call-graph fp to see their callers",
                        profile_not_unwound(p));
        job->sources.recorded_by = data_written_at(job->input);
        profile_name(p, &job->sources);

        pfz_buf out = {0};
        printers[job->format](p, (profile_view){chosen, job->by_samples}, &out);
        code = write_output(job->output, &out);
        pfz_buf_free(&out);
    }
    free(chosen);
    return code;
}

static int export_recording(request *job, data_input *input)
{
    if (!data_input_open(input, job->input))
        return CLI_INVALID;
    profile *p = profile_new(input->reader);
    for (const pfz_record *record; (record = data_input_next(input));)
        profile_add(p, record);
    profile_finish(p);
    int code = input->failed ? CLI_INVALID : print_profile(job, input, p);
    profile_free(p);
    data_input_close(input);
    return code;
}

static void check_request(const cli_command *command, const request *job)
{
    if (job->kallsyms && job->vmlinux)
        cli_usage_error(command, "give --kallsyms or --vmlinux, not both");
    if (job->kallsyms || job->vmlinux)
        inputs_add(job->kallsyms ? job->kallsyms : job->vmlinux);
    if (job->output)
        data_check_output(command, job->output, job->input);
    const char *folders[] = {job->sources.root, job->sources.cache, job->sources.jit_folder};
    for (size_t i = 0; i < PFZ_COUNT(folders); i++)
        if (folders[i] && !folder_exists(folders[i]))
            cli_usage_error(command, "%s is not a folder", folders[i]);
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const costs[] = {"period", "samples", NULL};
    unsigned cost = 0, refusals = 0;
    bool json = false, has_format = false;
    request job = {.sources = {.on_refusal = report_refusal, .context = &refusals}};
    data_input input = {.time_order = true};
    const cli_option options[] = {
        {"format", .help = "what to write; callgrind by default", .choice = &job.format,
         .choices = format_names, .given = &has_format},
        {"json", .help = "the same as --format json", .flag = &json},
        {"output", "FILE", "write here, not to standard output", .text = &job.output,
         .letter = 'o'},
        {"event", "NAME", "export this event alone", .text = &job.event, .letter = 'e'},
        {"cost", .help = "what to add up; period by default", .choice = &cost, .choices = costs},
        {"symfs", "DIR", "look for the recorded binaries under this folder",
         .text = &job.sources.root},
        {"buildid-dir", "DIR", "perf's build-id cache; ~/.debug by default",
         .text = &job.sources.cache},
        {"kallsyms", "FILE", "the recorded kernel's kallsyms or System.map", .text = &job.kallsyms},
        {"vmlinux", "FILE", "the recorded kernel's ELF file", .text = &job.vmlinux},
        {"jit-dir", "DIR", "name generated code from DIR/perf-PID.map",
         .text = &job.sources.jit_folder},
        data_input_limit_option(&input),
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    job.input = data_input_operand(command, operands, argv);
    if (json && has_format && job.format != JSON)
        cli_usage_error(command, "--json conflicts with --format %s", format_names[job.format]);
    job.format = json ? JSON : job.format;
    job.by_samples = cost == 1;
    if (job.output && strcmp(job.output, "-") == 0)
        job.output = NULL;
    inputs_remember_from_now_on();
    check_request(command, &job);

    const char *home = getenv("HOME");
    char *default_cache = home ? xprintf("%s/.debug", home) : NULL;
    if (!job.sources.cache)
        job.sources.cache = default_cache;
    pfz_symbols *kernel = NULL;
    bool loaded = load_kernel(&job, &kernel);
    job.sources.kernel = kernel;
    int status = loaded ? export_recording(&job, &input) : CLI_INVALID;
    pfz_symbols_free(kernel);
    free(default_cache);
    return status;
}

const cli_command cmd_data_export = {
    .name = "data export",
    .operands = "[FILE]",
    .summary = "Turn a recording into a profile for KCachegrind or a flame graph",
    .example = "perfuzz data export -o callgrind.out perf.data",
    .run = run,
};
