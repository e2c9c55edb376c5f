
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_MARKED_FILE = 64 << 20
};

static pfz_status refuse(const char *path, const folder_use *use, pfz_error *error)
{
    return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                    "%s: 'perfuzz %s' did not write this, and would replace it; name another "
                    "folder, or move it away",
                    path, use->command);
}

/* An empty one passes, since a machine's crash can leave that of a file just renamed. */
static pfz_status check_marked(const char *folder, const marked_file *file, const folder_use *use,
                               bool *is_there, pfz_error *error)
{
    char *path = xprintf("%s/%s", folder, file->name);
    pfz_buf text = {0};
    struct stat info;
    pfz_status status = PFZ_OK;
    if (lstat(path, &info) == 0) {
        *is_there = true;
        status = S_ISREG(info.st_mode) && info.st_size <= LARGEST_MARKED_FILE
                     ? file_read(path, LARGEST_MARKED_FILE, &text, error)
                     : refuse(path, use, error);
    }
    for (size_t i = 0; i < PFZ_COUNT(file->words) && text.size && status == PFZ_OK; i++) {
        if (file->words[i] && !strcasestr(pfz_buf_string(&text), file->words[i]))
            status = refuse(path, use, error);
    }
    pfz_buf_free(&text);
    free(path);
    return status;
}

static pfz_status check_absent(const char *folder, const later_names *names, const folder_use *use,
                               pfz_error *error)
{
    char *parent = xprintf("%s/%s", folder, names->folder);
    name_list found = folder_list_matching(parent, names->pattern);
    char *first = found.count ? xprintf("%s%s", parent, found.names[0]) : NULL;
    pfz_status status = first ? refuse(first, use, error) : PFZ_OK;
    free(first);
    name_list_free(&found);
    free(parent);
    return status;
}

int folder_claim(const char *path, const folder_use *use, pfz_error *error)
{
    int lock = folder_lock(path, use->if_taken, error);
    if (lock < 0)
        return -1;
    pfz_status status = PFZ_OK;
    bool was_used = false;
    for (const marked_file *file = use->marked; file->name && status == PFZ_OK; file++)
        status = check_marked(path, file, use, &was_used, error);
    for (const later_names *names = was_used ? NULL : use->later;
         names && names->folder && status == PFZ_OK; names++)
        status = check_absent(path, names, use, error);
    if (status == PFZ_OK)
        return lock;
    close(lock);
    return -1;
}
