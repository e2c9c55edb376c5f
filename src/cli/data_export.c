#include "cli/data_input.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/xz.h"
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
    GAPS_SHOWN = 10
};

static const char *const format_names[] = {"callgrind", "folded", "json", NULL};
static void (*const printers[])(const profile *, profile_view, pfz_buf *) = {
    profile_print_callgrind, profile_print_folded, profile_print_json};

typedef struct request {
    const char *input, *output, *event;
    unsigned format;
    bool by_samples;
    profile_naming naming;
    pfz_resolver_options sources;
} request;

static void report_gaps(const profile *p, profile_view view)
{
    size_t count;
    profile_gap *gaps = profile_gaps(p, view, &count);
    for (size_t i = 0; i < PFZ_MIN(count, GAPS_SHOWN); i++) {
        pfz_buf text = {0};
        profile_gap_describe(&gaps[i], &text);
        cli_message("%s", pfz_buf_string(&text));
        pfz_buf_free(&text);
    }
    if (count > GAPS_SHOWN)
        cli_message("%zu more files lack names, in at most %" PRIu64 " samples each",
                    count - GAPS_SHOWN, gaps[GAPS_SHOWN].samples);
    free(gaps);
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

static bool has_event_named(const pfz_reader *reader, const char *typed)
{
    const pfz_event *event;
    for (size_t i = 0; (event = pfz_reader_event(reader, i)); i++)
        if (pfz_span_is(pfz_span_of(event->name), typed))
            return true;
    return false;
}

/* "cycles" also names "cycles:u", unless an event has just that name. */
static bool is_named(const char *name, const char *typed, bool is_whole)
{
    pfz_span rest = pfz_span_of(name);
    return pfz_span_consume_any_case(&rest, typed) &&
           (is_whole ? rest.size == 0 : pfz_span_consume(&rest, ":"));
}

static bool choose_events(const request *job, const data_input *input, const profile *p,
                          bool *chosen)
{
    const char *first = NULL;
    bool left_out = false, is_whole = job->event && has_event_named(input->reader, job->event);
    pfz_buf sampled = {0};
    const pfz_event *event;
    for (size_t i = 0; (event = pfz_reader_event(input->reader, i)); i++) {
        if (profile_total(p, i).samples == 0)
            continue;
        pfz_buf_printf(&sampled, "%s%s", sampled.size ? ", " : "", event->name);
        if (job->event && !is_named(event->name, job->event, is_whole))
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
        profile_view view = {chosen, job->by_samples};
        pfz_error error = {0};
        if (profile_not_unwound(p))
            cli_message("%" PRIu64 " samples hold a copy of a stack that is not unwound, as it is "
                        "neither x86 nor arm64; record with --call-graph fp to see their callers",
                        profile_not_unwound(p));
        report_gaps(p, view);
        if (profile_name(p, job->naming, &error) != PFZ_OK)
            cli_message("%s", error.message);

        pfz_buf out = {0};
        printers[job->format](p, view, &out);
        /* Names that stay mangled are still right, but lines that were asked for are missing. */
        if (error.status == PFZ_OK || !(job->naming.lines || job->naming.inlined))
            code = write_output(job->output, &out);
        pfz_buf_free(&out);
    }
    free(chosen);
    return code;
}

static void count_record(void *input, const pfz_record *record)
{
    (void)record;
    data_input_count(input);
}

static void protect_file(void *input, const char *path)
{
    (void)input;
    inputs_add(path);
}

static void *unxz(void *input, const void *data, size_t size, size_t *unpacked_size)
{
    pfz_buf unpacked = {0};
    pfz_error error;
    if (xz_unpack(data, size, &unpacked, &error) != PFZ_OK) {
        data_input_clear_progress(input);
        cli_message("%s", error.message);
        pfz_buf_free(&unpacked);
    }
    *unpacked_size = unpacked.size;
    return unpacked.data;
}

static int export_recording(request *job, data_input *input)
{
    pfz_error error;
    int code = CLI_INVALID;
    if (!data_input_open(input, job->input))
        return code;
    pfz_resolver *resolver = pfz_resolver_new(input->reader, &job->sources, &error);
    if (resolver) {
        profile *p = profile_new(input->reader);
        for (const pfz_resolved_sample *sample; (sample = pfz_resolver_next(resolver, &error));)
            profile_add(p, sample);
        data_input_end(input, &error);
        code = input->failed ? CLI_INVALID : print_profile(job, input, p);
        profile_free(p);
    } else {
        cli_message("%s", error.message);
    }
    pfz_resolver_free(resolver);
    data_input_close(input);
    return code;
}

static void check_request(const cli_command *command, const request *job)
{
    const pfz_resolver_options *sources = &job->sources;
    if (sources->kallsyms && sources->vmlinux)
        cli_usage_error(command, "give --kallsyms or --vmlinux, not both");
    if (sources->kallsyms || sources->vmlinux)
        inputs_add(sources->kallsyms ? sources->kallsyms : sources->vmlinux);
    if (job->output)
        data_check_output(command, job->output, job->input);
    const char *folders[] = {sources->symfs, sources->buildid_dir, sources->jit_dir};
    for (size_t i = 0; i < PFZ_COUNT(folders); i++)
        if (folders[i] && !folder_exists(folders[i]))
            cli_usage_error(command, "%s is not a folder", folders[i]);
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const costs[] = {"period", "samples", NULL};
    unsigned cost = 0;
    bool json = false, has_format = false;
    data_input input = {.time_order = true};
    request job = {.naming = {.say = cli_message},
                   .sources = {sizeof job.sources, .on_record = count_record,
                               .on_file = protect_file, .unxz = unxz, .context = &input}};
    const cli_option options[] = {
        {"format", .help = "what to write; callgrind by default", .choice = &job.format,
         .choices = format_names, .given = &has_format},
        {"json", .help = "the same as --format json", .flag = &json},
        {"output", "FILE", "write here, not to standard output", .text = &job.output,
         .letter = 'o'},
        {"event", "NAME", "export this event alone", .text = &job.event, .letter = 'e'},
        {"cost", .help = "what to add up; period by default", .choice = &cost, .choices = costs},
        {"lines", .help = "add source files and lines", .flag = &job.naming.lines},
        {"inline", .help = "give inlined functions frames of their own",
         .flag = &job.naming.inlined},
        {"no-demangle", .help = "leave C++ and Rust names as they are",
         .flag = &job.naming.mangled},
        {"symfs", "DIR", "look for the recorded binaries under this folder",
         .text = &job.sources.symfs},
        {"buildid-dir", "DIR", "perf's build-id cache; ~/.debug by default",
         .text = &job.sources.buildid_dir},
        {"kallsyms", "FILE", "the recorded kernel's kallsyms or System.map",
         .text = &job.sources.kallsyms},
        {"vmlinux", "FILE", "the recorded kernel's ELF file", .text = &job.sources.vmlinux},
        {"jit-dir", "DIR", "holds perf-PID.map; /tmp by default", .text = &job.sources.jit_dir},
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
    return export_recording(&job, &input);
}

const cli_command cmd_data_export = {
    .name = "data export",
    .operands = "[FILE]",
    .summary = "Turn a recording into a profile for KCachegrind or a flame graph",
    .example = "perfuzz data export -o callgrind.out perf.data",
    .run = run,
};
