#include "kernel/vm/launcher.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MODULE_FOLDER "perfuzz-modules" /* see runtime/modules.h */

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

static void add_to_modules(pfz_buf *archive, const char *name, const char *suffix,
                           pfz_span contents)
{
    char *path = xprintf(MODULE_FOLDER "/%s%s", name, suffix);
    add(archive, &(entry){path, S_IFREG | 0644}, contents);
    free(path);
}

static void add_modules(pfz_buf *archive, const module_list *modules)
{
    pfz_buf order = {0};
    add(archive, &(entry){MODULE_FOLDER, S_IFDIR | 0755}, (pfz_span){0});
    for (const module_file *each = modules->items; each < modules->items + modules->count; each++) {
        add_to_modules(archive, each->name, ".ko", pfz_span_of_buf(&each->image));
        add_to_modules(archive, each->name, ".args", pfz_span_of(each->parameters));
        pfz_buf_printf(&order, "%s\n", each->name);
    }
    add_to_modules(archive, "order", "", pfz_span_of_buf(&order));
    pfz_buf_free(&order);
}

void initramfs_build(pfz_span init, const module_list *modules, pfz_buf *archive)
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
    if (modules->count)
        add_modules(archive, modules);
    for (size_t i = 0; i < PFZ_COUNT(others); i++)
        add(archive, &others[i], (pfz_span){0});
}
