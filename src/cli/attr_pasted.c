#include "cli/attr_pasted.h"

#include "common/os/errno_name.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <string.h>

#define STRACE_START "{type="
#define BLOCK_START "perf_event_attr:"
#define EVLIST_START ": type: "

enum {
    MOST_TEXT_BYTES = 1 << 16,
    ERRNO_LIMIT = 600
};

/* Moves the span past the text, if it has that. */
static bool skip_past(pfz_span *span, const char *text)
{
    size_t at = pfz_span_find(*span, text);
    *span = at == SIZE_MAX ? *span : pfz_span_skip(*span, at + strlen(text));
    return at != SIZE_MAX;
}

static pfz_span first_word(pfz_span text)
{
    pfz_span word = {0};
    pfz_span_next_word(&text, &word);
    return word;
}

/* Our names for the parts of a cache event include their shifts. */
static void print_value(pfz_span value, pfz_buf *out)
{
    static const uint8_t sizes[] = {64, 72, 80, 96, 104, 112, 120, 128, 136, 144};
    for (pfz_span term, base; value.size; pfz_buf_puts(out, value.size ? "|" : "")) {
        uint64_t number, shift = 0;
        pfz_span_cut(&value, '|', &term);
        bool is_shifted =
            pfz_span_cut(&term, '<', &base) && pfz_parse_uint(pfz_span_skip(term, 1), &shift);
        pfz_span version = base;
        if (is_shifted && shift < 64 && pfz_parse_uint(base, &number))
            pfz_buf_hex(out, number << shift);
        else if (pfz_span_consume(&version, "PERF_ATTR_SIZE_VER") &&
                 pfz_parse_uint(version, &number) && number < sizeof sizes)
            pfz_buf_decimal(out, sizes[number]);
        else
            pfz_buf_append(out, base.data, base.size);
    }
}

/* The comment on the first one says where it starts: "Bits 63..38". */
static bool print_reserved(pfz_span name, pfz_span value, pfz_buf *out)
{
    static const struct {
        const char *name;
        unsigned offset, bytes;
    } fields[] = {{"__reserved_1", 40, 8}, {"__reserved_2", 110, 2}, {"__reserved_3", 116, 4}};
    uint64_t number, shift = 0;
    pfz_span comment = value;
    if (skip_past(&comment, ".."))
        pfz_parse_uint(first_word(comment), &shift);
    for (size_t i = 0; i < PFZ_COUNT(fields); i++) {
        if (!pfz_span_equals(name, fields[i].name) || !pfz_parse_uint(first_word(value), &number))
            continue;
        pfz_buf_printf(out, " bytes@%u=", fields[i].offset);
        for (unsigned byte = 0; byte < fields[i].bytes; byte++)
            pfz_buf_printf(out, "%02x", (uint8_t)(number << shift % 64 >> 8 * byte));
        return true;
    }
    return false;
}

/* In our own text. A value's first word is all of it, and what follows is a comment. */
static void print_fields(pfz_span fields, pasted_call *call, pfz_buf *out)
{
    size_t shown = 0;
    bool has_flags = false;
    for (pfz_span value, name; fields.size;) {
        pfz_attr_field field;
        pfz_span_cut(&fields, ',', &value);
        pfz_span_cut(&value, '=', &name);
        name = pfz_span_trim(name);
        if (pfz_span_equals(name, "..."))
            call->shown_bytes = shown;
        if (!name.size || *name.data == '.' || print_reserved(name, value, out))
            continue;
        if (pfz_field_find(name, &field, &(pfz_nearest){{0}})) {
            has_flags |= field == PFZ_ATTR_READ_FORMAT;
            pfz_attr_field last =
                has_flags && field < PFZ_ATTR_DISABLED ? PFZ_ATTR_DISABLED : field;
            shown = PFZ_MAX(shown, (size_t)pfz_fields[last].offset + pfz_fields[last].bytes);
        }
        pfz_buf_printf(out, " %.*s=", PFZ_SPAN_ARGS(name));
        print_value(first_word(value), out);
    }
}

/* The size may be one that the kernel refuses, and is then no guide to the length. */
static pfz_attr *parse_fields(pfz_buf *text, pfz_error *error)
{
    pfz_attr *attr = pfz_attr_parse(text->data, text->size, error);
    pfz_buf_printf(text, " length=%d", PFZ_ATTR_KNOWN_SIZE);
    return attr ? attr : pfz_attr_parse(text->data, text->size, error);
}

static void hand_in(pasted_reader *r)
{
    pfz_buf text = {0};
    pfz_error error;
    pfz_attr *attr = NULL;
    if (r->place == BETWEEN_ATTRS)
        return;
    print_fields(pfz_span_of_buf(&r->fields), &r->call, &text);
    if (r->place == IN_BRACES || !text.size)
        pfz_fail(&error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "the attr is cut short");
    else
        attr = parse_fields(&text, &error);
    r->visit(r->context, attr, &r->call, &error);
    r->place = BETWEEN_ATTRS;
    pfz_attr_free(attr);
    pfz_buf_free(&text);
    pfz_buf_free(&r->fields);
}

/* With strace -y, what it is follows a descriptor in angle brackets. */
static bool take_number(pfz_span *text, char end, int64_t *number)
{
    pfz_span argument, digits;
    pfz_span_cut(text, end, &argument);
    argument = first_word(argument);
    pfz_span_cut(&argument, '<', &digits);
    return pfz_parse_int(digits, number);
}

/* ", PID, CPU, GROUP, FLAGS) = -1 EINVAL (…)" */
static void read_strace_call(pfz_span rest, pasted_call *call)
{
    pfz_span flags;
    call->has_arguments = skip_past(&rest, ",") && take_number(&rest, ',', &call->pid) &&
                          take_number(&rest, ',', &call->cpu) &&
                          take_number(&rest, ',', &call->group_fd) &&
                          pfz_span_cut(&rest, ')', &flags) &&
                          pfz_constants_parse(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS),
                                              first_word(flags), &call->flags, NULL) == PFZ_OK;
    if (!skip_past(&rest, "= ") || !take_number(&rest, ' ', &call->result) || call->result >= 0)
        return;
    call->result = 0;
    for (int error = 1; error < ERRNO_LIMIT; error++)
        call->result =
            pfz_span_equals(first_word(rest), errno_name(error).text) ? -error : call->result;
}

/* A mail may have wrapped it, and a terminal even within a word. */
static void read_in_braces(pasted_reader *r, pfz_span line)
{
    pfz_span inside;
    bool ends = pfz_span_cut(&line, '}', &inside);
    pfz_buf_puts(&r->fields, inside.size && *inside.data == '/' ? " " : "");
    pfz_buf_append(&r->fields, inside.data, inside.size);
    if (ends) {
        read_strace_call(line, &r->call);
        r->place = AFTER_CALL;
    }
    if (ends || r->fields.size > MOST_TEXT_BYTES)
        hand_in(r);
}

/* "name value" or "name: value". A union is "{ name, other name }". Gives what follows the value.
 */
static pfz_span read_perf_field(pasted_reader *r, pfz_span text)
{
    pfz_span name, value;
    text = pfz_span_trim(text);
    bool is_union = pfz_span_consume(&text, "{");
    name = first_word(text);
    if (is_union)
        skip_past(&text, "}");
    else
        text = pfz_span_skip(text, name.size);
    pfz_span_consume(&text, ":");
    name.size -= name.size && strchr(",:", name.data[name.size - 1]);
    pfz_span_cut(&text, ',', &value);
    pfz_buf_printf(&r->fields, "%.*s=", PFZ_SPAN_ARGS(name));
    pfz_buf_append(&r->fields, value.data, value.size);
    pfz_buf_putc(&r->fields, ',');
    return text;
}

/* "sys_perf_event_open: pid 1  cpu 0  group_fd -1  flags 0x8 = 5" */
static void read_perf_call(pfz_span rest, pasted_call *call)
{
    call->has_arguments = skip_past(&rest, "pid ") && take_number(&rest, ' ', &call->pid) &&
                          skip_past(&rest, "cpu ") && take_number(&rest, ' ', &call->cpu) &&
                          skip_past(&rest, "group_fd ") &&
                          take_number(&rest, ' ', &call->group_fd) && skip_past(&rest, "flags ") &&
                          pfz_parse_uint(first_word(rest), &call->flags);
    if (skip_past(&rest, "= "))
        take_number(&rest, ' ', &call->result);
}

/* Of the calls with one attr, the first that fails stands for all, or else the last. */
static void read_after_start(pasted_reader *r, pfz_span line)
{
    pfz_span rest = pfz_span_trim(line);
    if (!rest.size)
        return;
    if (r->place == IN_BRACES) {
        read_in_braces(r, line);
    } else if (r->place != BETWEEN_ATTRS && skip_past(&rest, "sys_perf_event_open:")) {
        r->call.result = 0;
        read_perf_call(rest, &r->call);
        r->place = AFTER_CALL;
    } else if (r->place == IN_BLOCK && *rest.data == '-') {
        r->place = AFTER_BLOCK;
    } else if (r->place == IN_BLOCK && r->fields.size < MOST_TEXT_BYTES) {
        read_perf_field(r, rest);
    } else {
        if (skip_past(&rest, "sys_perf_event_open failed, error ") && !r->call.result)
            take_number(&rest, ' ', &r->call.result);
        hand_in(r);
    }
}

static pfz_span unquoted(pfz_span line)
{
    for (pfz_span rest = pfz_span_trim(line); pfz_span_consume(&rest, ">");
         rest = pfz_span_trim(rest))
        line = rest;
    return line;
}

/* perf leaves out a type of 0. */
static size_t evlist_start(pfz_span line)
{
    return pfz_span_has(line, ", size: ")          ? pfz_span_find(line, EVLIST_START)
           : pfz_span_has(line, ", sample_type: ") ? pfz_span_find(line, ": size: ")
                                                   : SIZE_MAX;
}

/* Other calls have a struct that starts with a type too. */
static size_t strace_start(pfz_span line)
{
    pfz_span start = pfz_span_trim(unquoted(line));
    bool is_attr =
        pfz_span_has(line, "perf_event_open(") || pfz_span_has(line, "PERF_EVENT_IOC_") ||
        pfz_span_has(line, STRACE_START "PERF_TYPE_") || pfz_span_consume(&start, STRACE_START);
    return is_attr ? pfz_span_find(line, STRACE_START) : SIZE_MAX;
}

bool pasted_starts_attr(pfz_span line)
{
    return strace_start(line) != SIZE_MAX || pfz_span_has(line, BLOCK_START) ||
           evlist_start(line) != SIZE_MAX;
}

void pasted_read_line(pasted_reader *r, pfz_span line, size_t number)
{
    line = unquoted(line);
    if (!pasted_starts_attr(line)) {
        read_after_start(r, line);
        return;
    }
    hand_in(r);
    r->call = (pasted_call){number, SIZE_MAX};
    size_t brace = strace_start(line), list = evlist_start(line);
    r->place = brace != SIZE_MAX ? IN_BRACES : IN_BLOCK;
    if (brace != SIZE_MAX) {
        read_in_braces(r, pfz_span_skip(line, brace + 1));
    } else if (list != SIZE_MAX) {
        for (pfz_span rest = pfz_span_skip(line, list + 1); rest.size;)
            rest = read_perf_field(r, rest);
        hand_in(r);
    }
}

void pasted_finish(pasted_reader *r)
{
    hand_in(r);
}
