#include "common/os/file.h"

#include "common/os/alloc.h"
#include "common/os/folder.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct input {
    dev_t device;
    ino_t inode;
    char *path;
} input;

static bool remembers;
static input *inputs;
static size_t input_count;

void inputs_remember_from_now_on(void)
{
    remembers = true;
}

void inputs_add(const char *path)
{
    struct stat info;
    if (remembers && stat(path, &info) == 0 && S_ISREG(info.st_mode))
        *XPUSH(inputs, input_count) = (input){info.st_dev, info.st_ino, xstrdup(path)};
}

void inputs_add_folder(const char *folder)
{
    name_list entries;
    folder_list(folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++) {
        char *path = xprintf("%s/%s", folder, entries.names[i]);
        inputs_add(path);
        free(path);
    }
    name_list_free(&entries);
}

pfz_status inputs_check_output(const char *path, pfz_error *error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return PFZ_OK;
    for (size_t i = 0; i < input_count; i++) {
        if (inputs[i].device == info.st_dev && inputs[i].inode == info.st_ino)
            return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                            "writing %s would overwrite the input %s; name another output", path,
                            inputs[i].path);
    }
    return PFZ_OK;
}
