#include "cli/setup/shipped.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>

/* From the command's folder. A build's own come first, as the folder above it may be anyone's. */
static const char *const data[] = {"share", INSTALLED_DATA, NULL};
static const char *const libraries[] = {"fuzz", INSTALLED_LIBRARIES, NULL};

static const struct {
    const char *name;
    const char *const *folders;
    const char *path;
} files[SHIPPED_LIMIT] = {
    [SHIPPED_CORPUS] = {"corpus", data, "corpus/kernel"},
    [SHIPPED_DATA_SEEDS] = {"data-seeds", data, "corpus/seeds/reader"},
    [SHIPPED_KNOWN_BUGS] = {"known-bugs", data, "known-bugs.txt"},
    [SHIPPED_SCRIPTS] = {"scripts", data, "scripts"},
    [SHIPPED_AFL_MUTATOR] = {"afl-mutator", libraries, "libperfuzz-afl-mutator.so"},
    [SHIPPED_LIBFUZZER_MUTATOR] = {"libfuzzer-mutator", libraries,
                                   "libperfuzz-libfuzzer-mutator.a"},
};

const char *shipped_name(shipped_id id)
{
    return files[id].name;
}

char *shipped_find(shipped_id id, pfz_error *error)
{
    char *home = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!home) {
        pfz_fail_errno(error, "cannot tell where perfuzz lies: /proc/self/exe");
        return NULL;
    }
    *strrchr(home, '/') = '\0';
    for (const char *const *folder = files[id].folders; *folder && !found; folder++) {
        char *path = xprintf("%s/%s/%s", home, *folder, files[id].path);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET,
                 "%s/%s/%s is missing; install all of perfuzz, and not the command alone", home,
                 files[id].folders[1], files[id].path);
    free(home);
    return found;
}
