#include "kernel/check/ignore.h"

#include "common/os/file.h"
#include "lib/base/error.h"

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

bool ignore_matches(const ignore_list *list, const char *title, const known_bug *known)
{
    pfz_lines lines = {list ? pfz_span_of_buf(&list->text) : (pfz_span){0}};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        title_skip_spaces(&line);
        if (line.size == 0 || line.data[0] == '#')
            continue;
        if (pfz_span_consume_any_case(&line, "known:") ? known && title_fits(line, known->name)
                                                       : title_fits(line, title))
            return true;
    }
    return false;
}
