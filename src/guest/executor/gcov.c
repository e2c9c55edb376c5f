#include "common/os/file.h"
#include "guest/executor/executor.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define GCOV_ROOT DEBUGFS "/gcov"
#define WANTED_FOLDER "/kernel/events/"

/* nftw passes no context. */
static queue *destination;

static void add_file(const char *name, pfz_span contents)
{
    bulk_file header = {.size = contents.size};
    char *end = destination->bulk + destination->bulk_size;
    if (sizeof header + contents.size > sizeof destination->bulk - destination->bulk_size)
        return;
    snprintf(header.name, sizeof header.name, "%s", name);
    memcpy(end, &header, sizeof header);
    memcpy(end + sizeof header, contents.data, contents.size);
    destination->bulk_size += (uint32_t)(sizeof header + contents.size);
}

/* The tree mirrors the folder that the kernel was built in. */
static int visit(const char *path, const struct stat *info, int type, struct FTW *place)
{
    const char *folder = strstr(path, WANTED_FOLDER);
    const char *suffix = strrchr(path, '.');
    pfz_buf contents = {0};
    (void)info;
    if (type == FTW_F && folder && suffix && strcmp(suffix, ".gcda") == 0 &&
        file_read(path, QUEUE_BULK_BYTES, &contents, NULL) == PFZ_OK) {
        if (destination->bulk_size == 0)
            add_file(GCOV_BUILD_FILE,
                     pfz_span_skip((pfz_span){path, (size_t)(folder - path)}, strlen(GCOV_ROOT)));
        add_file(path + place->base, pfz_span_of_buf(&contents));
    }
    pfz_buf_free(&contents);
    return 0;
}

void gcov_collect(queue *shared)
{
    destination = shared;
    shared->bulk_size = 0;
    nftw(GCOV_ROOT, visit, 16, FTW_PHYS);
}
