#include "cli/patch_lines.h"

#include "cli/cli.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

typedef enum line_state {
    NOT_CODE,
    REACHED,
    NOT_REACHED
} line_state;

/* NULL for one that has no counters. */
static const covered_file *counters_of(const coverage *lines, const changed_file *file)
{
    for (size_t i = 0; i < lines->count; i++) {
        if (strcmp(lines->files[i].name, file->path) == 0)
            return &lines->files[i];
    }
    return NULL;
}

static line_state state_of(const covered_file *file, added_line line)
{
    uint32_t number = line.number;
    if (!file || line.follows_deletion || number >= file->line_count ||
        !file->lines[number].is_code)
        return NOT_CODE;
    return file->lines[number].runs ? REACHED : NOT_REACHED;
}

static void check_applied(const coverage *lines, const changed_file *file, run_account *account)
{
    const covered_file *counters = counters_of(lines, file);
    pfz_buf source = {0};
    if (counters && file_read(counters->path, PATCH_MAX_BYTES, &source, NULL) == PFZ_OK &&
        !patch_is_applied(file, pfz_span_of_buf(&source)))
        account_note_gap(account,
                         "%s does not have the patch's lines; was the kernel built with it?",
                         counters->path);
    pfz_buf_free(&source);
}

static void count_lines(const coverage *lines, const changed_file *file,
                        size_t counts[NOT_REACHED + 1])
{
    for (size_t i = 0; i < file->line_count; i++)
        counts[state_of(counters_of(lines, file), file->lines[i])]++;
}

static void print_lines(const coverage *lines, const changed_file *file, pfz_buf *out)
{
    const covered_file *counters = counters_of(lines, file);
    size_t counts[NOT_REACHED + 1] = {0};
    count_lines(lines, file, counts);
    pfz_buf_printable(out, file->path, strlen(file->path));
    if (counters)
        pfz_buf_printf(out, ": %zu of %zu changed lines of code reached%s", counts[REACHED],
                       counts[REACHED] + counts[NOT_REACHED],
                       counts[NOT_REACHED] ? "; never:" : "");
    else
        pfz_buf_puts(out, ": not measured");
    for (size_t i = 0; i < file->line_count; i++) {
        if (state_of(counters, file->lines[i]) == NOT_REACHED)
            pfz_buf_printf(out, " %" PRIu32, file->lines[i].number);
    }
    pfz_buf_putc(out, '\n');
}

static void print_lines_json(const coverage *lines, const changed_file *file, pfz_json *json)
{
    const covered_file *counters = counters_of(lines, file);
    pfz_json_begin_object(json, NULL);
    pfz_json_string(json, "path", file->path);
    pfz_json_bool(json, "measured", counters != NULL);
    for (line_state state = REACHED; state <= NOT_REACHED; state++) {
        pfz_json_begin_array(json, state == REACHED ? "reached" : "not_reached");
        for (size_t i = 0; i < file->line_count; i++) {
            if (state_of(counters, file->lines[i]) == state)
                pfz_json_uint(json, NULL, file->lines[i].number);
        }
        pfz_json_end_array(json);
    }
    pfz_json_end_object(json);
}

void patch_lines_print(const patch *changes, const coverage *lines, pfz_buf *out)
{
    for (size_t i = 0; i < changes->count; i++)
        print_lines(lines, &changes->files[i], out);
}

void patch_lines_print_json(const patch *changes, const coverage *lines, pfz_json *json)
{
    pfz_json_begin_array(json, "files");
    for (size_t i = 0; i < changes->count; i++)
        print_lines_json(lines, &changes->files[i], json);
    pfz_json_end_array(json);
}

void patch_lines_account(const patch *changes, const coverage *lines, uint64_t programs_in_patch,
                         run_account *account)
{
    size_t counts[NOT_REACHED + 1] = {0};
    for (size_t i = 0; i < changes->count; i++) {
        check_applied(lines, &changes->files[i], account);
        count_lines(lines, &changes->files[i], counts);
    }
    if (counts[NOT_REACHED] && !counts[REACHED])
        account_note_gap(account, "none of the patch's %zu changed lines of code was reached",
                         counts[NOT_REACHED]);
    else if (!counts[REACHED] && !programs_in_patch)
        account_note_gap(account, "no changed line or function was seen to run; without --patch, "
                                  "it tests the interface alone");
}
