#include "kernel/vm/launcher.h"

#include <string.h>
#include <sys/stat.h>

typedef struct entry {
    const char *name;
    unsigned mode, major, minor;
} entry;

static void pad(pfz_buf *archive)
{
    pfz_buf_zeros(archive, (0 - archive->size) % 4);
}

/* The "newc" form: a magic number, 13 fields in hex, the name, and then the contents. */
static void add(pfz_buf *archive, const entry *file, pfz_span contents)
{
    size_t name_size = strlen(file->name) + 1;
    size_t inode = archive->size + 1;
    const size_t fields[] = {inode, file->mode,  0,           0,         1, 0, contents.size, 0,
                             0,     file->major, file->minor, name_size, 0};
    pfz_buf_puts(archive, "070701");
    for (size_t i = 0; i < PFZ_COUNT(fields); i++)
        pfz_buf_printf(archive, "%08zx", fields[i]);
    pfz_buf_append(archive, file->name, name_size);
    pad(archive);
    pfz_buf_append(archive, contents.data, contents.size);
    pad(archive);
}

void initramfs_build(pfz_span init, pfz_buf *archive)
{
    static const entry others[] = {
        {"proc", S_IFDIR | 0755},
        {"sys", S_IFDIR | 0755},
        {"dev", S_IFDIR | 0755},
        {"dev/console", S_IFCHR | 0600, 5, 1},
        {"dev/kmsg", S_IFCHR | 0600, 1, 11},
        {"TRAILER!!!"},
    };
    add(archive, &(entry){"init", S_IFREG | 0755}, init);
    for (size_t i = 0; i < PFZ_COUNT(others); i++)
        add(archive, &others[i], (pfz_span){0});
}
