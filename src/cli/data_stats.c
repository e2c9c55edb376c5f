#include "cli/data_input.h"
#include "common/os/alloc.h"
#include "lib/base/escape.h"
#include "lib/data/features.h"
#include "lib/record/print.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct event_totals {
    uint64_t samples, period;
} event_totals;

typedef struct totals {
    uint64_t records, samples, lost_records, lost_samples;
    uint64_t first_time, last_time; /* of samples; both 0 when none has a time */
    uint64_t *by_kind;              /* as pfz_record_kinds, then all unknown types */
    event_totals *events;
    size_t event_count;
} totals;

static const char *const form_names[] = {"file", "pipe", "directory"};
static const char *const order_names[] = {"little", "big"};

static event_totals *totals_of(totals *sum, size_t event)
{
    while (sum->event_count <= event)
        (void)XPUSH(sum->events, sum->event_count);
    return &sum->events[event];
}

static void count_sample(totals *sum, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    event_totals *event = totals_of(sum, record->event->index);
    sum->samples++;
    event->samples++;
    if (sample->fields & PFZ_SAMPLE_PERIOD)
        event->period += sample->period;
    else
        event->period += pfz_attr_get(record->attr, PFZ_ATTR_SAMPLE_PERIOD);
    if (sample->time && (!sum->first_time || sample->time < sum->first_time))
        sum->first_time = sample->time;
    sum->last_time = PFZ_MAX(sum->last_time, sample->time);
}

static void count_record(totals *sum, const pfz_record *record)
{
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    sum->records++;
    sum->by_kind[kind ? (size_t)(kind - pfz_record_kinds) : pfz_record_kind_count]++;
    if (record->type == PFZ_RECORD_SAMPLE)
        count_sample(sum, record);
    else if (record->type == PFZ_RECORD_LOST)
        sum->lost_records += record->lost->lost;
    else if (record->type == PFZ_RECORD_LOST_SAMPLES)
        sum->lost_samples += record->lost->lost;
}

static const char *kind_name(size_t index)
{
    return index < pfz_record_kind_count ? pfz_record_kinds[index].name : "UNKNOWN";
}

static void print_feature(pfz_printer *printer, const pfz_reader *reader,
                          const pfz_section *section)
{
    const pfz_schema *schema = pfz_feature_schema(section->id);
    if (section->damaged)
        pfz_print_bool(printer, "damaged", true);
    if (schema && !section->damaged)
        pfz_print_schema(printer, schema, pfz_reader_features(reader), 0);
    else
        pfz_print_unsigned(printer, "size", section->bytes.size);
}

static void print_features(pfz_printer *printer, const pfz_reader *reader)
{
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        const pfz_section *section = pfz_reader_section(reader, id);
        if (!section)
            continue;
        char *name = pfz_feature_name(id) ? xstrdup(pfz_feature_name(id)) : xprintf("%u", id);
        if (printer->json) {
            pfz_print_open(printer, name, '{');
        } else {
            pfz_buf_printf(printer->out, "  %-16s", name);
            printer->needs_separator = true;
        }
        print_feature(printer, reader, section);
        pfz_print_close(printer, printer->json ? '}' : '\n');
        free(name);
    }
}

static void print_json(const pfz_reader *reader, totals *sum, pfz_buf *out)
{
    const pfz_reader_info *info = pfz_reader_get_info(reader);
    pfz_printer json = {out, .json = true};
    pfz_print_open(&json, NULL, '{');
    pfz_print_string(&json, "form", form_names[info->form]);
    pfz_print_string(&json, "byte_order", order_names[info->order]);
    pfz_print_unsigned(&json, "samples", sum->samples);
    pfz_print_unsigned(&json, "records", sum->records);
    pfz_print_unsigned(&json, "lost_records", sum->lost_records);
    pfz_print_unsigned(&json, "lost_samples", sum->lost_samples);
    pfz_print_unsigned(&json, "skipped_records", info->skipped_records);
    pfz_print_unsigned(&json, "compressed_records", info->compressed_records);
    pfz_print_unsigned(&json, "warnings", info->warnings);
    pfz_print_unsigned(&json, "first_time", sum->first_time);
    pfz_print_unsigned(&json, "last_time", sum->last_time);
    pfz_print_open(&json, "types", '{');
    for (size_t i = 0; i <= pfz_record_kind_count; i++) {
        if (sum->by_kind[i])
            pfz_print_unsigned(&json, kind_name(i), sum->by_kind[i]);
    }
    pfz_print_close(&json, '}');
    pfz_print_open(&json, "events", '[');
    for (size_t i = 0; i < pfz_reader_event_count(reader); i++) {
        pfz_print_open(&json, NULL, '{');
        pfz_print_string(&json, "name", pfz_reader_event(reader, i)->name);
        pfz_print_unsigned(&json, "samples", totals_of(sum, i)->samples);
        pfz_print_unsigned(&json, "period", totals_of(sum, i)->period);
        pfz_print_attr(&json, "attr", pfz_reader_event(reader, i)->attr);
        pfz_print_close(&json, '}');
    }
    pfz_print_close(&json, ']');
    pfz_print_open(&json, "features", '{');
    print_features(&json, reader);
    pfz_buf_puts(out, "}}\n");
}

static void print_line(pfz_buf *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    pfz_buf_printf(out, "%-10s", label);
    pfz_buf_printable(out, text, strlen(text));
    pfz_buf_putc(out, '\n');
}

static void print_summary(const pfz_reader *reader, const totals *sum, pfz_buf *out)
{
    const pfz_reader_info *info = pfz_reader_get_info(reader);
    const pfz_features *features = pfz_reader_features(reader);
    pfz_buf_printf(out, "form      %s, %s-endian%s\n", form_names[info->form],
                   order_names[info->order], info->compressed_records ? ", compressed" : "");
    print_line(out, "host", features->hostname);
    print_line(out, "kernel", features->os_release);
    print_line(out, "arch", features->arch);
    print_line(out, "perf", features->perf_version);
    pfz_buf_printf(out, "records   %" PRIu64 "\nsamples   %" PRIu64 "\n", sum->records,
                   sum->samples);
    if (sum->last_time)
        pfz_buf_printf(out, "duration  %.6f s\n", (double)(sum->last_time - sum->first_time) / 1e9);
    if (sum->lost_records || sum->lost_samples) {
        pfz_buf_printf(out, "lost      %" PRIu64 " records, %" PRIu64 " samples\n",
                       sum->lost_records, sum->lost_samples);
    }
}

static void print_text(const pfz_reader *reader, totals *sum, bool verbose, pfz_buf *out)
{
    print_summary(reader, sum, out);
    pfz_buf_printf(out, "\n%12s  %s\n", "records", "type");
    for (size_t i = 0; i <= pfz_record_kind_count; i++) {
        if (sum->by_kind[i])
            pfz_buf_printf(out, "%12" PRIu64 "  %s\n", sum->by_kind[i], kind_name(i));
    }
    pfz_buf_printf(out, "\n%12s  %16s  %s\n", "samples", "period", "event");
    for (size_t i = 0; i < pfz_reader_event_count(reader); i++) {
        const pfz_event *event = pfz_reader_event(reader, i);
        const event_totals *counted = totals_of(sum, i);
        pfz_buf_printf(out, "%12" PRIu64 "  %16" PRIu64 "  ", counted->samples, counted->period);
        pfz_buf_printable(out, event->name, strlen(event->name));
        if (verbose)
            pfz_print_attr(&(pfz_printer){out, .needs_separator = true}, NULL, event->attr);
        pfz_buf_putc(out, '\n');
    }
    if (verbose) {
        pfz_buf_puts(out, "\nfeatures\n");
        print_features(&(pfz_printer){out}, reader);
    }
}

static int run(const cli_command *command, int argc, char **argv)
{
    bool json = false;
    bool verbose = false;
    data_input input = {0};
    const cli_option options[] = {
        {"json", .help = "print one JSON object", .flag = &json},
        {"verbose", .help = "also print each attr and feature", .flag = &verbose, .letter = 'v'},
        data_input_limit_option(&input),
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    if (!data_input_open(&input, data_input_operand(command, operands, argv)))
        return CLI_INVALID;
    totals sum = {.by_kind = xcalloc(pfz_record_kind_count + 1, sizeof(uint64_t))};
    for (const pfz_record *record; (record = data_input_next(&input));)
        count_record(&sum, record);
    pfz_buf out = {0};
    if (!input.failed && json)
        print_json(input.reader, &sum, &out);
    else if (!input.failed)
        print_text(input.reader, &sum, verbose, &out);
    input.failed |= !cli_flush(&out);
    pfz_buf_free(&out);
    free(sum.by_kind);
    free(sum.events);
    return data_input_close(&input);
}

const cli_command cmd_data_stats = {
    .name = "data stats",
    .operands = "[FILE]",
    .summary = "Count a recording's records and samples, and show its events and features",
    .example = "perfuzz data stats --json perf.data",
    .run = run,
};
