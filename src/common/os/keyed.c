#include "common/os/keyed.h"

#include "common/os/file.h"
#include "lib/base/error.h"

#include <inttypes.h>

#define PREFIX "perfuzz-"

enum {
    MAX_FILE_BYTES = 1 << 20
};

void format_print_version(const file_format *format, pfz_buf *out)
{
    pfz_buf_printf(out, PREFIX "%s %u\n", format->name, format->version);
}

pfz_status format_check_version(const file_format *format, pfz_span line, pfz_error *error)
{
    pfz_span word;
    uint64_t version;
    if (!pfz_span_next_word(&line, &word) || !pfz_span_consume_any_case(&word, PREFIX) ||
        !pfz_span_is(word, format->name) || !pfz_parse_uint(pfz_span_trim(line), &version) ||
        version == 0)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "not a %s file: it must start with '" PREFIX "%s %u'", format->name,
                        format->name, format->version);
    if (version > format->version)
        return pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                        "format version %" PRIu64 " needs a newer perfuzz; this one reads up to %u",
                        version, format->version);
    return PFZ_OK;
}

pfz_status keyed_read(const char *path, const file_format *format, keyed_visitor *visit,
                      void *context, pfz_error *error)
{
    pfz_buf text = {0};
    pfz_status status = file_read(path, MAX_FILE_BYTES, &text, error);
    pfz_lines lines = {pfz_span_of_buf(&text)};
    bool versioned = false;
    for (pfz_span line, key; status == PFZ_OK && pfz_lines_next(&lines, &line);) {
        pfz_span value = line;
        if (!pfz_span_next_word(&value, &key))
            continue;
        if (!versioned)
            status = format_check_version(format, line, error);
        else if (!visit(context, key, pfz_span_trim(value)))
            status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%.*s needs a number",
                              PFZ_SPAN_ARGS(key));
        if (status != PFZ_OK)
            pfz_error_prefix(error, "%s: line %zu", path, lines.number);
        versioned = true;
    }
    pfz_buf_free(&text);
    return status;
}
