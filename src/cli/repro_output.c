#include "cli/repro_output.h"

#include "cli/machine_args.h"
#include "common/os/errno_name.h"
#include "common/prog/places.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

void repro_print_start(repro_format format, size_t case_count, pfz_buf *out)
{
    if (format == FORMAT_KTAP)
        pfz_buf_printf(out, "KTAP version 1\n1..%zu\n", case_count);
}

static const known_bug *bug_of(const case_result *result)
{
    return result->hits ? result->t.known : NULL;
}

void repro_print_evidence(const case_result *result, const char *prefix, pfz_buf *out)
{
    const trial *t = &result->t;
    pfz_lines lines = {pfz_span_of_buf(&t->trace)};
    for (pfz_span line; result->hits && pfz_lines_next(&lines, &line);)
        pfz_buf_printf(out, "%s%.*s\n", prefix, (int)line.size, line.size ? line.data : "");
    lines = (pfz_lines){pfz_span_of_buf(&t->output)};
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_putc(out, '\n')) {
        pfz_buf_printf(out, "%s> ", prefix);
        pfz_buf_printable(out, line.data, line.size);
    }
    if (t->was_stopped)
        pfz_buf_printf(out, "%sit ran until its time was up\n", prefix);
    if (result->missing.size)
        pfz_buf_printf(out, "%smissing here: %s\n", prefix, result->missing.data);
    if (result->opens && !result->opened && !result->hits && !result->untested)
        pfz_buf_printf(out, "%sthe kernel refused each of its opens\n", prefix);
    if (t->other[0])
        pfz_buf_printf(out, "%salso seen, and not counted: %s\n", prefix, t->other);
    ignored_print(&result->ignored, prefix, out);
}

static void print_text(const case_result *result, pfz_buf *out)
{
    repro_print_evidence(result, "  ", out);
    pfz_buf_printable(out, result->item->path, strlen(result->item->path));
    if (result->untested)
        pfz_buf_printf(out, ": not tested: %s\n", result->untested);
    else
        pfz_buf_printf(out, ": %s (%" PRIu64 " of %" PRIu64 ")%s\n",
                       result->hits            ? result->t.title
                       : result->ignored.count ? "no other finding"
                                               : "no finding",
                       result->hits, result->runs, known_mark(bug_of(result)).text);
}

static void print_ktap(const case_result *result, pfz_buf *out)
{
    repro_print_evidence(result, "# ", out);
    bool has_failed = result->hits || (result->untested && !result->is_skipped);
    pfz_buf_printf(out, "%sok %zu ", has_failed ? "not " : "", result->number);
    size_t start = out->size;
    pfz_buf_printable(out, result->item->path, strlen(result->item->path));
    /* It would start a directive. */
    for (size_t i = start; i < out->size; i++)
        out->data[i] = (char)(out->data[i] == '#' ? '_' : out->data[i]);
    if (result->untested)
        pfz_buf_printf(out, " # %s %s",
                       result->is_skipped ? "SKIP"
                       : result->stuck    ? "TIMEOUT"
                                          : "ERROR",
                       result->untested);
    else if (result->hits)
        pfz_buf_printf(out, " # found: %s (%" PRIu64 " of %" PRIu64 ")%s", result->t.title,
                       result->hits, result->runs, known_mark(bug_of(result)).text);
    pfz_buf_putc(out, '\n');
}

static void print_json(const case_result *result, pfz_buf *out)
{
    pfz_json json = {out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_string(&json, "path", result->item->path);
    pfz_json_string(&json, "result",
                    result->hits       ? "finding"
                    : result->untested ? "untested"
                                       : "ok");
    pfz_json_string(&json, "title", result->hits ? result->t.title : NULL);
    if (bug_of(result))
        pfz_json_string(&json, "known", bug_of(result)->name);
    if (result->hits && title_is_of_check(result->t.title) && !result->item->source.size)
        violation_print_json(&result->t.wrong, "violation", &json);
    pfz_json_string(&json, "untested", result->untested);
    pfz_json_uint(&json, "hits", result->hits);
    pfz_json_uint(&json, "runs", result->runs);
    pfz_json_uint(&json, "stuck", result->stuck);
    pfz_json_string(&json, "other", result->t.other[0] ? result->t.other : NULL);
    pfz_json_string(&json, "missing", result->missing.size ? result->missing.data : NULL);
    if (result->item->source.size) {
        pfz_json_string(&json, "output", pfz_buf_string(&result->t.output));
        pfz_json_bool(&json, "stopped", result->t.was_stopped);
    }
    ignored_print_json(&result->ignored, &json);
    pfz_json_end_object(&json);
    pfz_buf_putc(out, '\n');
}

void repro_print_case(repro_format format, const case_result *result, pfz_buf *out)
{
    (format == FORMAT_TEXT   ? print_text
     : format == FORMAT_KTAP ? print_ktap
                             : print_json)(result, out);
}

static void print_result(const op *step, const op_result *result, pfz_buf *out)
{
    op_print(step, out);
    pfz_buf_printf(out, " # %s",
                   result->status == 0                ? "ok"
                   : result->status == STATUS_NOT_RUN ? "not run"
                   : result->status == STATUS_MISSING ? "missing on this kernel"
                                                      : errno_name(result->status).text);
    if (step->kind == OP_READ && result->status == 0)
        pfz_buf_printf(out, " %" PRIu64 " bytes", result->value);
    if (step->kind == OP_POLL && result->status == 0)
        pfz_buf_printf(out, " %" PRIu64 " as revents", result->value);
    if (op_text(step, ARG_AT) && result->status == 0)
        pfz_buf_puts(out, result->value == HOLD_KEPT          ? " and held"
                          : result->value == HOLD_NOT_REACHED ? " but never reached"
                                                              : " and held to the time limit");
    for (uint32_t type = 0; step->kind == OP_CONSUME && type < 64; type++) {
        if ((result->value >> type & 1) && pfz_record_type_name(type))
            pfz_buf_printf(out, " %s", pfz_record_type_name(type));
    }
    pfz_buf_putc(out, '\n');
}

void repro_print_answer(const outcome *answered, pfz_buf *out)
{
    const prog *program = answered->job->program;
    for (size_t i = 0; i < program->count; i++)
        print_result(&program->ops[i], &answered->answer->results[i], out);
}
