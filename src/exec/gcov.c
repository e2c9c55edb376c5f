#include "exec/executor.h"
#include "os/alloc.h"
#include "os/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_file(queue *shared, const char *path, const char *name)
{
    pfz_buf contents = {0};
    size_t room = sizeof shared->bulk - shared->bulk_size;
    if (room > sizeof(bulk_file) &&
        file_read(path, room - sizeof(bulk_file), &contents, NULL) == PFZ_OK) {
        bulk_file header = {.size = contents.size};
        snprintf(header.name, sizeof header.name, "%s", name);
        memcpy(shared->bulk + shared->bulk_size, &header, sizeof header);
        memcpy(shared->bulk + shared->bulk_size + sizeof header, pfz_buf_string(&contents),
               contents.size);
        shared->bulk_size += (uint32_t)(sizeof header + contents.size);
    }
    pfz_buf_free(&contents);
}

/* The tree mirrors the folder that the kernel was built in. Only kernel/events is wanted of it. */
static void add_folder(queue *shared, const char *folder)
{
    static const char wanted[] = "/kernel/events";
    size_t length = strlen(folder);
    bool is_wanted =
        length >= strlen(wanted) && strcmp(folder + length - strlen(wanted), wanted) == 0;
    name_list entries;
    folder_list(folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++) {
        const char *suffix = strrchr(entries.names[i], '.');
        char *path = xprintf("%s/%s", folder, entries.names[i]);
        if (is_wanted && suffix && strcmp(suffix, ".gcda") == 0)
            add_file(shared, path, entries.names[i]);
        else if (folder_exists(path))
            add_folder(shared, path);
        free(path);
    }
    name_list_free(&entries);
}

void gcov_collect(queue *shared)
{
    shared->bulk_size = 0;
    add_folder(shared, DEBUGFS "/gcov");
}
