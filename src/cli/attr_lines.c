#include "cli/attr_lines.h"

#include "lib/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_LINE_BYTES = 1 << 20
};

const char *const attr_format_names[] = {"hex", "text", "json", NULL};

void attr_line_print(const pfz_attr *attr, attr_format format, pfz_byte_order order, pfz_buf *out)
{
    if (format == ATTR_HEX) {
        uint8_t bytes[PFZ_ATTR_MAX_LENGTH];
        pfz_attr_encode(attr, order, bytes);
        pfz_buf_hex_bytes(out, bytes, attr->length);
    } else if (format == ATTR_TEXT) {
        pfz_attr_print(attr, out);
    } else {
        pfz_json json = {out};
        pfz_json_begin_object(&json, NULL);
        pfz_attr_print_json(attr, &json);
        pfz_json_end_object(&json);
    }
    pfz_buf_putc(out, '\n');
}

/* Groups of digits, as xxd and od print them, are one run. */
static pfz_attr *parse_hex(pfz_span line, pfz_byte_order order, pfz_error *error)
{
    const char *start = line.data;
    pfz_buf bytes = {0};
    pfz_attr *attr = NULL;
    pfz_span word;
    bool valid = true;
    while (valid && pfz_span_next_word(&line, &word)) {
        pfz_span_consume_any_case(&word, "0x");
        valid = pfz_parse_hex_bytes(word, &bytes);
    }
    if (bytes.failed) {
        pfz_fail_no_memory(error);
    } else if (valid) {
        attr = pfz_attr_decode(bytes.data, bytes.size, order, error);
    } else {
        size_t good = 0;
        for (uint64_t digit;
             good < word.size && pfz_parse_digits((pfz_span){word.data + good, 1}, 16, &digit);)
            good++;
        uint64_t offset = (uint64_t)(word.data - start);
        if (good == word.size)
            pfz_fail(error, PFZ_ERR_INVALID, offset, "an odd number of hex digits (%zu)", good);
        else
            pfz_fail(error, PFZ_ERR_INVALID, offset + good,
                     "byte 0x%02x ('%.1s') is not a hex digit", (uint8_t)word.data[good],
                     word.data + good);
    }
    pfz_buf_free(&bytes);
    return attr;
}

static pfz_attr *parse_line(const attr_input *input, pfz_span line, pfz_error *error)
{
    /* Text starts with a name, and each name has a letter past f among its first five. */
    pfz_span start = pfz_span_trim(line);
    pfz_span_next_word(&(pfz_span){start.data, PFZ_MIN(start.size, 5)}, &start);
    uint64_t number;
    bool looks_hex = pfz_parse_digits(start, 16, &number) ||
                     pfz_parse_digits((pfz_span){start.data, 1}, 10, &number);
    if (input->accepts_hex && (looks_hex || !input->accepts_text))
        return parse_hex(line, input->order, error);
    return pfz_attr_parse(line.data, line.size, error);
}

typedef struct source {
    const char *name;
    pfz_lines lines;
    pfz_buf out;
    bool all_good;
    size_t filled; /* lines with more than a comment */
    bool is_program;
    pfz_buf program;
    size_t op_lines[PROG_MAX_OPS];
    const attr_input *input;
    pasted_reader pasted;
    bool is_pasted;
    /* Until an attr is read, a bad line may be the start of a log. Its message waits here. */
    bool is_undecided;
    pfz_buf complaints;
} source;

static void complain(source *from)
{
    pfz_lines lines = {pfz_span_of_buf(&from->complaints)};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        cli_message("%s: %.*s", from->name, (int)line.size, line.data);
    from->all_good &= !from->complaints.size;
    pfz_buf_free(&from->complaints);
}

static void handle_pasted(void *context, const pfz_attr *attr, const pasted_call *call,
                          const pfz_error *error)
{
    source *from = context;
    if (!attr)
        cli_message("%s: line %zu: %s", from->name, call->line, error->message);
    from->all_good &=
        attr && from->input->handle_pasted(attr, call, from->input->context, &from->out);
}

static void handle_program(const attr_input *input, source *from)
{
    pfz_error error;
    prog *program = prog_parse(pfz_span_of_buf(&from->program), &error);
    if (!program)
        cli_message("%s: %s", from->name, error.message);
    from->all_good =
        program && input->handle_program(program, from->op_lines, input->context, &from->out);
    from->all_good &= cli_flush(&from->out);
    prog_free(program);
}

static void handle_line(const attr_input *input, source *from, pfz_span line)
{
    pfz_span content, rest = line;
    pfz_span_cut(&rest, '#', &content);
    rest = pfz_span_trim(content);
    bool is_ours = from->pasted.place != IN_BRACES && pfz_span_consume_any_case(&rest, "type=");
    from->is_pasted |= input->handle_pasted && !from->is_program && pasted_starts_attr(content);
    if (from->is_pasted && !is_ours) {
        pfz_buf_free(&from->complaints);
        pasted_read_line(&from->pasted, line, from->lines.number);
        return;
    }
    pasted_finish(&from->pasted);
    rest = pfz_span_trim(content);
    bool is_blank = rest.size == 0;
    if (!is_blank && from->filled++ == 0)
        from->is_program = input->handle_program && pfz_span_consume_any_case(&rest, "perfuzz-");
    if (from->is_program || from->filled == 0) {
        pfz_buf_append(&from->program, line.data, is_blank ? 0 : line.size);
        pfz_buf_putc(&from->program, '\n');
    }
    if (!is_blank && from->filled > 1 && from->filled - 2 < PROG_MAX_OPS)
        from->op_lines[from->filled - 2] = from->lines.number;
    if (is_blank || from->is_program)
        return;
    pfz_error error;
    pfz_attr *attr = parse_line(input, content, &error);
    if (!attr && from->complaints.size < MAX_LINE_BYTES) {
        pfz_buf_printf(&from->complaints, "line %zu", from->lines.number);
        if (error.offset != PFZ_NO_OFFSET)
            pfz_buf_printf(&from->complaints, ", column %" PRIu64, error.offset + 1);
        pfz_buf_printf(&from->complaints, ": %s\n", error.message);
    }
    from->is_undecided &= !attr && !is_ours;
    if (!from->is_undecided)
        complain(from);
    if (attr && !input->handle(attr, from->lines.number, input->context, &from->out))
        from->all_good = false;
    pfz_attr_free(attr);
}

/* How much of the text is whole lines. A last CR may yet be followed by its LF. */
static size_t whole_lines_size(const pfz_buf *text)
{
    size_t size = text->size - (text->size && text->data[text->size - 1] == '\r');
    while (size && text->data[size - 1] != '\n' && text->data[size - 1] != '\r')
        size--;
    return size;
}

/* Answers each chunk as it arrives, so that the commands work in a pipe and at a terminal. */
static bool read_source(const attr_input *input, const char *name, int fd)
{
    source from = {.name = name,
                   .all_good = true,
                   .input = input,
                   .pasted = {handle_pasted, &from},
                   .is_undecided = input->handle_pasted && !isatty(fd)};
    pfz_buf pending = {0};
    const char *problem = NULL;
    char chunk[65536];
    for (ssize_t got = 1; got != 0 && !problem;) {
        got = read(fd, chunk, sizeof chunk);
        pfz_buf_append(&pending, chunk, got > 0 ? (size_t)got : 0);
        if (got < 0 || pending.failed) {
            problem = strerror(errno);
        } else if (from.lines.number == 0 && pfz_is_utf16(pfz_span_of_buf(&pending))) {
            problem = "this is UTF-16; save it as UTF-8";
        } else {
            size_t whole = got ? whole_lines_size(&pending) : pending.size;
            from.lines.rest = (pfz_span){pending.data, whole};
            for (pfz_span line; pfz_lines_next(&from.lines, &line);)
                handle_line(input, &from, line);
            memmove(pending.data, pending.data + whole, pending.size - whole);
            pfz_buf_truncate(&pending, pending.size - whole);
            if (pending.size > MAX_LINE_BYTES || from.program.size > PROG_MAX_FILE)
                problem = "longer than the limit of 1 MiB";
        }
        if (!cli_flush(&from.out)) {
            from.all_good = false;
            break;
        }
    }
    pasted_finish(&from.pasted);
    from.all_good &= cli_flush(&from.out);
    complain(&from);
    if (problem)
        cli_message("%s: line %zu: %s", name, from.lines.number + 1, problem);
    else if (from.is_program)
        handle_program(input, &from);
    pfz_buf_free(&from.program);
    pfz_buf_free(&pending);
    pfz_buf_free(&from.out);
    return from.all_good && !problem;
}

int attr_lines_read(const attr_input *input, int file_count, char *const *files)
{
    bool all_good = true;
    for (int i = 0; i < PFZ_MAX(file_count, 1); i++) {
        bool is_stdin = file_count == 0 || strcmp(files[i], "-") == 0;
        int fd = is_stdin ? STDIN_FILENO : open(files[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            cli_message("%s: %s", files[i], strerror(errno));
        all_good &= fd >= 0 && read_source(input, is_stdin ? "standard input" : files[i], fd);
        if (fd >= 0 && !is_stdin)
            close(fd);
    }
    return all_good ? CLI_OK : CLI_INVALID;
}
