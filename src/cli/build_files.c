#include "cli/build_files.h"

#include "common/os/alloc.h"
#include "lib/base/io.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* FOLDER/name for the image's FOLDER, if `name` and then `inside` lead to a file. */
static char *beside(const char *image, const char *name, const char *inside)
{
    char *path = xprintf("%.*s%s", pfz_folder_length(image), image, name);
    char *file = xprintf("%s%s", path, inside);
    if (access(file, R_OK) != 0) {
        free(path);
        path = NULL;
    }
    free(file);
    return path;
}

/* scripts/build-kernel leaves it beside the image, and the kernel's own build three folders up. */
char *vmlinux_of(const char *image)
{
    char *path = beside(image, "vmlinux", "");
    bool is_in_tree = strstr(image, "/boot/") && strstr(image, "arch/");
    return path || !is_in_tree ? path : beside(image, "../../../vmlinux", "");
}

char *notes_of(const char *image)
{
    return beside(image, ".", "/kernel/events/core.gcno");
}
