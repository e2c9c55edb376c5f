#include "campaign/ignore.h"

#include "base/error.h"
#include "os/file.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 1 << 20
};

pfz_status ignore_load(ignore_list *list, const char *path, pfz_error *error)
{
    pfz_status status = file_read(path, MAX_FILE_BYTES, &list->text, error);
    if (status == PFZ_OK && strlen(pfz_buf_string(&list->text)) != list->text.size)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: holds a NUL byte; save it as UTF-8 text", path);
    return status;
}

static bool fits(pfz_span pattern, const char *title)
{
    size_t at = 0, star = SIZE_MAX;
    for (const char *retry = title; *title;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            star = ++at;
            retry = title;
        } else if (at < pattern.size &&
                   tolower((unsigned char)pattern.data[at]) == tolower((unsigned char)*title)) {
            at++;
            title++;
        } else if (star == SIZE_MAX) {
            return false;
        } else {
            at = star;
            title = ++retry;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

bool ignore_matches(const ignore_list *list, const char *title)
{
    pfz_lines lines = {pfz_span_of_buf(&list->text)};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        line = pfz_span_trim(line);
        if (line.size && line.data[0] != '#' && fits(line, title))
            return true;
    }
    return false;
}

void ignore_clear(ignore_list *list)
{
    pfz_buf_free(&list->text);
}
