#include "kernel/syzkaller/syntax.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 100
};

typedef struct reader {
    const char *start;
    pfz_span rest;
    const char *lacking; /* what the first fault lacks, or NULL */
    size_t depth;
} reader;

static bool lacks(reader *r, const char *what)
{
    r->lacking = r->lacking ? r->lacking : what;
    return false;
}

static bool takes(reader *r, const char *text)
{
    r->rest = pfz_span_trim(r->rest);
    return pfz_span_consume_any_case(&r->rest, text);
}

static bool needs(reader *r, const char *text)
{
    return takes(r, text) || lacks(r, text);
}

static pfz_span take_word(reader *r)
{
    pfz_span word = {(r->rest = pfz_span_trim(r->rest)).data, 0};
    while (word.size < r->rest.size && (isalnum((unsigned char)word.data[word.size]) ||
                                        word.data[word.size] == '_' || word.data[word.size] == '$'))
        word.size++;
    r->rest = pfz_span_skip(r->rest, word.size);
    return word;
}

static bool take_number(reader *r, uint64_t *number)
{
    pfz_span before = pfz_span_trim(r->rest);
    if (pfz_parse_uint(take_word(r), number))
        return true;
    r->rest = before;
    return lacks(r, "a number");
}

static bool take_resource(reader *r, uint64_t *number)
{
    return needs(r, "r") && take_number(r, number) &&
           (*number < SYZ_RESOURCES || lacks(r, "a resource below r16384"));
}

static bool take_escape(reader *r, pfz_buf *bytes)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    bool is_hex = pfz_span_consume(&r->rest, "x");
    size_t size = is_hex ? 2 : 1;
    if (r->rest.size < size ||
        (is_hex && !pfz_parse_hex_bytes((pfz_span){r->rest.data, size}, bytes)))
        return lacks(r, "a whole escape");
    const char *letter = memchr(letters, *r->rest.data, sizeof letters - 1);
    if (!is_hex)
        pfz_buf_putc(bytes, *(letter ? &meanings[letter - letters] : r->rest.data));
    r->rest = pfz_span_skip(r->rest, size);
    return true;
}

static bool take_string(reader *r, pfz_buf *bytes)
{
    while (r->rest.size && *r->rest.data != '\'') {
        if (pfz_span_consume(&r->rest, "\\")) {
            if (!take_escape(r, bytes))
                return false;
        } else {
            pfz_buf_putc(bytes, *r->rest.data);
            r->rest = pfz_span_skip(r->rest, 1);
        }
    }
    return needs(r, "'");
}

/* After a $ it is a compressed image, which no call of perf's takes. */
static bool take_blob(reader *r, pfz_buf *bytes)
{
    pfz_span rest = r->rest, digits;
    if (!pfz_span_cut(&rest, '"', &digits))
        return lacks(r, "a closing \"");
    if (digits.size && *digits.data != '$' && !pfz_parse_hex_bytes(digits, bytes))
        return lacks(r, "pairs of hex digits");
    r->rest = rest;
    return true;
}

static bool take_value(reader *r, syz_value *value);

static bool take_items(reader *r, syz_value *group, const char *end)
{
    group->kind = SYZ_GROUP;
    while (!takes(r, end)) {
        if (group->count && !takes(r, ","))
            return lacks(r, end);
        if (!take_value(r, XPUSH(group->items, group->count)))
            return false;
    }
    return true;
}

/* A size or an offset that follows a value. */
static bool skip_operands(reader *r)
{
    for (uint64_t unused; takes(r, "/") || takes(r, "+") || takes(r, "-");) {
        if (!take_number(r, &unused))
            return false;
    }
    return true;
}

static bool take_pointer(reader *r, syz_value *value)
{
    value->kind = SYZ_POINTER;
    if (!takes(r, "AUTO") &&
        !(needs(r, "(") && take_number(r, &value->number) && skip_operands(r) && needs(r, ")")))
        return false;
    if (!takes(r, "="))
        return true;
    value->is_squashed = takes(r, "ANY=");
    return take_value(r, XPUSH(value->items, value->count));
}

static bool take_plain_value(reader *r, syz_value *value)
{
    if (takes(r, "<")) {
        value->is_result = true;
        return take_resource(r, &value->result) && needs(r, "=>") && take_value(r, value);
    }
    if (takes(r, "&"))
        return take_pointer(r, value);
    if (takes(r, "{"))
        return take_items(r, value, "}");
    if (takes(r, "["))
        return take_items(r, value, "]");
    if (takes(r, "(")) /* a number of pages, in programs of before 2018 */
        return take_number(r, &value->number) && needs(r, ")");
    if (takes(r, "@")) {
        *value = (syz_value){SYZ_UNION, .name = take_word(r)};
        return !takes(r, "=") || take_value(r, XPUSH(value->items, value->count));
    }
    if (takes(r, "'") || takes(r, "\"")) {
        value->kind = SYZ_BYTES;
        return (r->rest.data[-1] == '"' ? take_blob : take_string)(r, &value->bytes) &&
               skip_operands(r);
    }
    if (takes(r, "nil") || (value->is_auto = takes(r, "AUTO")))
        return true;
    value->kind =
        r->rest.size && tolower((unsigned char)*r->rest.data) == 'r' ? SYZ_RESOURCE : SYZ_NUMBER;
    return value->kind == SYZ_NUMBER ? take_number(r, &value->number)
                                     : take_resource(r, &value->number) && skip_operands(r);
}

static bool take_value(reader *r, syz_value *value)
{
    bool is_read =
        ++r->depth <= DEEPEST ? take_plain_value(r, value) : lacks(r, "at most 100 levels");
    r->depth--;
    return is_read;
}

static bool take_properties(reader *r, syz_call *call)
{
    do {
        uint64_t number = 0;
        pfz_span name = take_word(r);
        if (takes(r, ":") && !take_number(r, &number))
            return false;
        call->is_async |= pfz_span_is(name, "async");
        call->reruns = pfz_span_is(name, "rerun") ? number : call->reruns;
        call->failing_nth = pfz_span_is(name, "fail_nth") ? number : call->failing_nth;
    } while (takes(r, ","));
    return needs(r, ")");
}

static bool take_call(reader *r, syz_call *call)
{
    reader ahead = *r;
    take_word(&ahead);
    if (takes(&ahead, "=") && !(take_resource(r, &call->result) && needs(r, "=")))
        return false;
    call->arguments.name = take_word(r);
    return (call->arguments.name.size || lacks(r, "the name of a call")) && needs(r, "(") &&
           take_items(r, &call->arguments, ")") && (!takes(r, "(") || take_properties(r, call)) &&
           (takes(r, "#") || !r->rest.size || lacks(r, "the end of the line"));
}

pfz_status syz_parse_call(pfz_span line, syz_call *call, pfz_error *error)
{
    reader r = {line.data, line};
    *call = (syz_call){.result = SYZ_NO_RESULT};
    return take_call(&r, call) ? PFZ_OK
                               : pfz_fail(error, PFZ_ERR_INVALID, (uint64_t)(r.rest.data - r.start),
                                          "expected %s", r.lacking);
}

void syz_value_clear(syz_value *value)
{
    for (size_t i = 0; i < value->count; i++)
        syz_value_clear(&value->items[i]);
    free(value->items);
    pfz_buf_free(&value->bytes);
}

const syz_value *syz_item(const syz_value *group, size_t index)
{
    static const syz_value zero = {SYZ_NUMBER};
    return index < group->count ? &group->items[index] : &zero;
}
