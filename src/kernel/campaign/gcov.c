#include "kernel/campaign/gcov.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/prog/queue.h"

#include <stdlib.h>
#include <string.h>

static bool is_gcov_name(const char *name)
{
    size_t stem = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    return (stem && strcmp(name + stem, ".gcda") == 0) || strcmp(name, GCOV_BUILD_FILE) == 0;
}

pfz_status gcov_save_files(pfz_span files, const char *folder, pfz_error *error)
{
    pfz_status status = folder_create(folder, error);
    for (bulk_file file; status == PFZ_OK && files.size >= sizeof file;) {
        memcpy(&file, files.data, sizeof file);
        files = pfz_span_skip(files, sizeof file);
        file.name[sizeof file.name - 1] = '\0';
        if (file.size > files.size || !is_gcov_name(file.name))
            break;
        char *path = xprintf("%s/%s", folder, file.name);
        status = file_replace(path, files.data, (size_t)file.size, error);
        files = pfz_span_skip(files, (size_t)file.size);
        free(path);
    }
    return status;
}
