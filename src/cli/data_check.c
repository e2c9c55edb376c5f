#include "cli/data_input.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/record/record.h"

#include <inttypes.h>

/* What is unusual but no fault: a newer kernel or tool may have written it. */
typedef enum oddity {
    UNKNOWN_TYPE,
    UNKNOWN_FIELDS,
    UNKNOWN_FEATURE,
    ODDITY_COUNT,
} oddity;

static const char *const oddity_texts[ODDITY_COUNT] = {
    "records of an unknown type",
    "records that are longer than their known fields",
    "unknown features",
};

typedef struct check {
    data_input input;
    bool as_json;
    pfz_buf out;
    pfz_json json;
    uint64_t problems_listed, samples;
    struct {
        uint64_t count, first_offset;
    } oddities[ODDITY_COUNT];
} check;

static void print_finding(check *state, const char *label, uint64_t offset, const char *message)
{
    if (state->as_json) {
        pfz_json_begin_object(&state->json, NULL);
        if (offset != PFZ_NO_OFFSET)
            pfz_json_uint(&state->json, "offset", offset);
        pfz_json_string(&state->json, "message", message);
        pfz_json_end_object(&state->json);
        return;
    }
    pfz_buf_printable(&state->out, state->input.name, strlen(state->input.name));
    if (offset != PFZ_NO_OFFSET)
        pfz_buf_printf(&state->out, ": offset %" PRIu64, offset);
    pfz_buf_printf(&state->out, ": %s%s\n", label, message);
}

static void on_problem(void *context, const pfz_error *problem)
{
    check *state = context;
    state->problems_listed++;
    print_finding(state, "", problem->offset, problem->message);
}

static void note(check *state, oddity kind, uint64_t offset)
{
    if (state->oddities[kind].count++ == 0)
        state->oddities[kind].first_offset = offset;
}

static void check_record(check *state, const pfz_record *record)
{
    state->samples += record->type == PFZ_RECORD_SAMPLE;
    if (record->exact)
        return;
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    if (!kind)
        note(state, UNKNOWN_TYPE, record->offset);
    else if (!kind->raw && record->type != PFZ_RECORD_HEADER_TRACING_DATA &&
             !pfz_is_padding(record->extra))
        note(state, UNKNOWN_FIELDS, record->offset);
}

/* Returns the number of problems. */
static uint64_t check_file(check *state, const char *path)
{
    data_input *input = &state->input;
    if (!data_input_open(input, path))
        return PFZ_MAX(state->problems_listed, 1);
    for (const pfz_record *record; (record = data_input_next(input));)
        check_record(state, record);
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++) {
        const pfz_section *section = pfz_reader_section(input->reader, id);
        if (section && !pfz_feature_name(id))
            note(state, UNKNOWN_FEATURE, section->offset);
    }
    uint64_t problems = pfz_reader_get_info(input->reader)->warnings + input->failed;
    /* `perf sched stats record` opens none. */
    bool needs_events = !pfz_reader_section(input->reader, PFZ_FEATURE_CPU_DOMAIN_INFO);
    if (!problems && needs_events && pfz_reader_event_count(input->reader) == 0) {
        print_finding(state, "", PFZ_NO_OFFSET, "the recording has no events");
        problems = state->problems_listed = 1;
    }
    data_input_close(input);
    return problems;
}

static void print_notes(check *state)
{
    pfz_buf message = {0};
    for (oddity kind = 0; kind < ODDITY_COUNT; kind++) {
        if (!state->oddities[kind].count)
            continue;
        pfz_buf_truncate(&message, 0);
        pfz_buf_printf(&message, "%s: %" PRIu64 ", the first here", oddity_texts[kind],
                       state->oddities[kind].count);
        print_finding(state, "note: ", state->oddities[kind].first_offset,
                      pfz_buf_string(&message));
    }
    pfz_buf_free(&message);
}

static void end_json(check *state, uint64_t problems)
{
    pfz_json *json = &state->json;
    pfz_json_end_array(json);
    pfz_json_begin_array(json, "notes");
    print_notes(state);
    pfz_json_end_array(json);
    pfz_json_bool(json, "ok", problems == 0);
    pfz_json_uint(json, "problem_count", problems);
    pfz_json_uint(json, "records", state->input.records);
    pfz_json_uint(json, "samples", state->samples);
    pfz_json_end_object(json);
}

static void end_text(check *state, uint64_t problems)
{
    pfz_buf *out = &state->out;
    print_notes(state);
    pfz_buf_printable(out, state->input.name, strlen(state->input.name));
    if (problems)
        pfz_buf_printf(out, ": %" PRIu64 " problem%s", problems, problems == 1 ? "" : "s");
    else
        pfz_buf_puts(out, ": ok");
    if (problems > state->problems_listed)
        pfz_buf_printf(out, " (%" PRIu64 " listed)", state->problems_listed);
    pfz_buf_printf(out, "; read %" PRIu64 " records, %" PRIu64 " samples", state->input.records,
                   state->samples);
}

static int run(const cli_command *command, int argc, char **argv)
{
    check state = {.input = {.on_problem = on_problem, .context = &state}, .json = {&state.out}};
    const cli_option options[] = {
        {"json", .help = "print one JSON object", .flag = &state.as_json},
        data_input_limit_option(&state.input),
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    const char *path = data_input_operand(command, operands, argv);
    if (state.as_json) {
        pfz_json_begin_object(&state.json, NULL);
        pfz_json_begin_array(&state.json, "problems");
    }
    uint64_t problems = check_file(&state, path);
    (state.as_json ? end_json : end_text)(&state, problems);
    pfz_buf_putc(&state.out, '\n');
    bool printed = cli_flush(&state.out);
    pfz_buf_free(&state.out);
    return printed && !problems ? CLI_OK : CLI_INVALID;
}

const cli_command cmd_data_check = {
    .name = "data check",
    .operands = "[FILE]",
    .summary = "Say what is wrong with a recording, and where",
    .example = "perfuzz data check perf.data",
    .run = run,
};
