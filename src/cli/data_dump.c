#include "cli/data_input.h"
#include "lib/attr/constants.h"
#include "lib/base/escape.h"
#include "lib/record/print.h"

#include <unistd.h>

enum {
    FLUSH_SIZE = 128 << 10,
};

typedef struct dump {
    bool json;
    bool payloads;
    uint64_t fields; /* of samples; 0 for all of every record */
    pfz_buf types;   /* of uint32_t; empty for all */
    pfz_buf out;
    const char *event_name; /* the last one, and below as it is printed */
    pfz_buf event_text;
} dump;

static void choose_types(const cli_command *command, pfz_span list, pfz_buf *types)
{
    for (bool more = true; more;) {
        pfz_span name;
        more = pfz_span_cut(&list, ',', &name);
        name = pfz_span_trim(name);
        uint64_t type;
        bool found = pfz_parse_uint(name, &type) && type <= UINT32_MAX;
        pfz_span_consume_any_case(&name, "PERF_RECORD_");
        pfz_nearest nearest = {name};
        for (size_t i = 0; !found && i < pfz_record_kind_count; i++) {
            type = pfz_record_kinds[i].type;
            found = pfz_span_is(name, pfz_record_kinds[i].name);
            pfz_nearest_offer(&nearest, pfz_record_kinds[i].name);
        }
        if (!found) {
            cli_usage_error(command, "no record type is called '%.*s'%s%s%s", PFZ_SPAN_ARGS(name),
                            PFZ_NEAREST_ARGS(nearest));
        }
        pfz_buf_put32(types, (uint32_t)type, pfz_host_order());
    }
}

static uint64_t choose_fields(const cli_command *command, pfz_span list)
{
    uint64_t fields = 0;
    for (bool more = true; more;) {
        pfz_span name;
        more = pfz_span_cut(&list, ',', &name);
        name = pfz_span_trim(name);
        uint64_t bits = pfz_span_is(name, "pid") ? PFZ_SAMPLE_TID : 0;
        pfz_nearest nearest = {name};
        pfz_nearest_offer(&nearest, "pid");
        for (size_t i = 0; i < PFZ_SAMPLE_FIELD_COUNT; i++) {
            bits |= pfz_span_is(name, pfz_sample_fields[i].name) ? pfz_sample_fields[i].bits : 0;
            pfz_nearest_offer(&nearest, pfz_sample_fields[i].name);
        }
        pfz_error error;
        if (!bits &&
            pfz_constants_parse(pfz_constants(PFZ_CONSTANTS_SAMPLE_BITS), name, &bits, &error)) {
            if (nearest.name)
                cli_usage_error(command, "--fields: no field is called '%.*s'%s%s%s",
                                PFZ_SPAN_ARGS(name), PFZ_NEAREST_ARGS(nearest));
            cli_usage_error(command, "--fields: %s", error.message);
        }
        fields |= bits;
    }
    return fields;
}

static bool is_chosen(const dump *state, uint32_t type)
{
    for (size_t at = 0; at < state->types.size; at += sizeof type) {
        if (pfz_load32(state->types.data + at, pfz_host_order()) == type)
            return true;
    }
    return state->types.size == 0;
}

/* The names come from the file, so unlike other keys they are escaped. */
static void print_trace_key(pfz_printer *printer, const char *name)
{
    if (printer->json) {
        pfz_print_string(printer, NULL, name);
    } else {
        pfz_buf_puts(printer->out, printer->needs_separator ? " " : "");
        pfz_buf_printable(printer->out, name, strlen(name));
    }
    pfz_print_close(printer, printer->json ? ':' : '=');
    printer->needs_separator = false;
}

static void print_trace(pfz_printer *printer, const pfz_tracepoint *tracepoint,
                        const pfz_sample *sample)
{
    pfz_print_open(printer, "trace", '{');
    /* Fields may overlap, and a file must not turn each of its bytes into gigabytes. */
    size_t limit = printer->out->size + (1 << 20);
    for (size_t i = 0; i < tracepoint->field_count && printer->out->size < limit; i++) {
        const pfz_trace_field *field = tracepoint->fields[i];
        pfz_trace_value value;
        if (!pfz_trace_field_read(field, sample, &value))
            continue;
        print_trace_key(printer, field->name);
        if (field->kind == PFZ_TRACE_UNSIGNED && value.number >> 53 == 0)
            pfz_print_unsigned(printer, NULL, value.number);
        else if (field->kind == PFZ_TRACE_SIGNED)
            pfz_print_signed(printer, NULL, (int64_t)value.number);
        else if (field->kind == PFZ_TRACE_STRING)
            pfz_print_text(printer, NULL, (const char *)value.bytes.data, value.bytes.size);
        else if (field->kind == PFZ_TRACE_BYTES)
            pfz_print_bytes(printer, NULL, value.bytes);
        else
            pfz_print_hex(printer, NULL, value.number);
    }
    pfz_print_close(printer, '}');
}

/* Escaping the same name for each sample would be a good part of the work. */
static void print_event(dump *state, const pfz_event *event)
{
    if (state->event_name != event->name) {
        state->event_name = event->name;
        pfz_buf_truncate(&state->event_text, 0);
        pfz_print_string(&(pfz_printer){&state->event_text, state->json, true}, "event",
                         event->name);
    }
    pfz_buf_append(&state->out, state->event_text.data, state->event_text.size);
}

static void print_type(dump *state, uint32_t type)
{
    const char *name = pfz_record_type_name(type);
    if (state->json)
        pfz_buf_puts(&state->out, "{\"type\":\"");
    pfz_buf_puts(&state->out, name ? name : "UNKNOWN");
    if (state->json)
        pfz_buf_putc(&state->out, '"');
    if (!name)
        pfz_print_unsigned(&(pfz_printer){&state->out, state->json, true}, "type_number", type);
}

static void print_line(dump *state, const pfz_record *record)
{
    pfz_printer printer = {&state->out, state->json, .needs_separator = true};
    bool is_sample = record->type == PFZ_RECORD_SAMPLE;
    bool is_brief = is_sample && state->fields;
    print_type(state, record->type);
    if (!is_brief && record->part)
        pfz_print_unsigned(&printer, "part", record->part - 1);
    if (!is_brief)
        pfz_print_unsigned(&printer, "offset", record->offset);
    if (record->event)
        print_event(state, record->event);
    if (is_brief)
        pfz_print_sample(&printer, record->sample, state->fields);
    else
        pfz_print_record(&printer, record);
    if (is_sample && record->event && record->event->tracepoint &&
        (!is_brief || state->fields & PFZ_SAMPLE_RAW))
        print_trace(&printer, record->event->tracepoint, record->sample);
    if (state->payloads && record->payload.size)
        pfz_print_bytes(&printer, "payload", record->payload);
    pfz_buf_puts(&state->out, state->json ? "}\n" : "\n");
}

static void print_all(dump *state, data_input *input)
{
    bool to_terminal = isatty(STDOUT_FILENO);
    input->shows_progress &= !to_terminal;
    for (const pfz_record *record; !input->failed && (record = data_input_next(input));) {
        if (is_chosen(state, record->type))
            print_line(state, record);
        if (state->out.size >= (to_terminal ? 1 : FLUSH_SIZE) && !cli_flush(&state->out)) {
            input->failed = true;
            return;
        }
    }
    input->failed |= !cli_flush(&state->out);
}

static int run(const cli_command *command, int argc, char **argv)
{
    dump state = {0};
    data_input input = {0};
    const char *types = NULL;
    const char *fields = NULL;
    const cli_option options[] = {
        {"json", .help = "print JSON Lines", .flag = &state.json},
        {"time-order", .help = "sort the records by time", .flag = &input.time_order},
        data_input_limit_option(&input),
        {"type", "LIST", "print only these types of record, such as sample,mmap2", .text = &types},
        {"fields", "LIST", "print only these fields of samples, such as tid,time,ip",
         .text = &fields},
        {"payloads", .help = "also print AUX traces and tracing data", .flag = &state.payloads},
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    const char *path = data_input_operand(command, operands, argv);
    if (fields)
        state.fields = choose_fields(command, pfz_span_of(fields));
    if (types)
        choose_types(command, pfz_span_of(types), &state.types);
    int code = CLI_INVALID;
    if (data_input_open(&input, path)) {
        print_all(&state, &input);
        code = data_input_close(&input);
    }
    pfz_buf_free(&state.types);
    pfz_buf_free(&state.out);
    pfz_buf_free(&state.event_text);
    return code;
}

const cli_command cmd_data_dump = {
    .name = "data dump",
    .operands = "[FILE]",
    .summary = "Print a recording's records, one a line",
    .example = "perfuzz data dump --json --time-order --type sample perf.data",
    .run = run,
};
