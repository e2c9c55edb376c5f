#include "kernel/console/report.h"

#include "kernel/console/kind.h"
#include "kernel/console/line.h"
#include "lib/base/escape.h"

#include <string.h>

pfz_span report_strip_prefix(pfz_span line)
{
    caller_id caller;
    return pfz_span_trim(line_after_prefixes(line, &caller));
}

bool report_starts_at(pfz_span line)
{
    log_line parsed;
    pfz_span rest;
    line_parse(line, &parsed);
    const report_kind *kind = kind_of(parsed.text, &rest);
    return kind && kind->form != FORM_NO_REPORT;
}

const char *report_detector_lost_at(pfz_span line)
{
    log_line parsed;
    line_parse(line, &parsed);
    return kind_detector_lost(parsed.text);
}

static uint64_t next_program_mark(pfz_span text)
{
    pfz_lines lines = {text};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        uint64_t sequence;
        line = report_strip_prefix(line);
        if (pfz_span_consume(&line, EXECUTOR_PROGRAM_MARK) && pfz_parse_digits(line, 10, &sequence))
            return sequence;
    }
    return 0;
}

static bool keep_first(const report *found, void *first)
{
    *(report *)first = *found;
    return false;
}

bool report_find(pfz_span console, report *found)
{
    report first = {.offset = SIZE_MAX};
    report_each(console, keep_first, &first);
    if (first.offset == SIZE_MAX)
        return false;
    *found = first;
    found->program = next_program_mark(pfz_span_skip(console, first.offset));
    return true;
}

void report_extract(pfz_span from_report, pfz_buf *out)
{
    enum {
        MOST_LINES = 150
    };
    pfz_lines lines = {from_report};
    for (pfz_span line; lines.number < MOST_LINES && pfz_lines_next(&lines, &line);) {
        caller_id caller;
        line = line_after_prefixes(line, &caller);
        pfz_span_consume(&line, " ");
        if (pfz_span_has(line, EXECUTOR_PROGRAM_MARK))
            return;
        /* A frame with a question mark is only something that lay on the stack. */
        if (pfz_span_starts(line, " ? ") || pfz_span_starts(line, "  ? "))
            continue;
        for (pfz_span part; pfz_span_cut(&line, '\t', &part) || part.size; part.size = 0) {
            pfz_buf_printable(out, part.data, part.size);
            pfz_buf_puts(out, line.size ? "    " : "");
        }
        pfz_buf_putc(out, '\n');
        if (strstr(pfz_buf_string(out), "---[ end "))
            return;
    }
}
