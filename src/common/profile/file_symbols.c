#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/profile/model.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A regular file in memory. A recording may name anything, so no other kind is ever opened. */
typedef struct mapped_file {
    void *data;
    size_t size;
    struct stat info;
    uint32_t generation; /* 0 when the file system does not tell */
} mapped_file;

/* Files of /proc and /sys pass for regular, but mapping some of them touches a device. */
static bool is_stored_file(const char *path)
{
    struct stat info;
    struct statfs system;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && statfs(path, &system) == 0 &&
           system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC;
}

static bool mapped_file_open(mapped_file *file, const char *path)
{
    int fd = is_stored_file(path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    inputs_add(path);
    *file = (mapped_file){.data = MAP_FAILED};
    if (fstat(fd, &file->info) == 0 && S_ISREG(file->info.st_mode)) {
        file->size = (size_t)file->info.st_size;
        file->data = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, fd, 0);
        /* The request is declared with a long, but file systems store an int. */
        uint32_t generation[2] = {0};
        if (ioctl(fd, FS_IOC_GETVERSION, generation) == 0)
            file->generation = generation[0];
    }
    close(fd);
    return file->data != MAP_FAILED;
}

void refuse_symbols(const profile_sources *sources, const char *path, const char *reason)
{
    if (sources->on_refusal)
        sources->on_refusal(sources->context, path, reason);
}

/* Leaves what is known of the file in `file`. */
static pfz_symbols *parse_file(const profile_sources *sources, const char *path,
                               symbol_parser *parse, mapped_file *file)
{
    pfz_symbols *symbols = NULL;
    pfz_error error;
    if (!mapped_file_open(file, path))
        return NULL;
    if (parse(file->data, file->size, &symbols, &error))
        refuse_symbols(sources, path, error.message);
    munmap(file->data, file->size);
    return symbols;
}

pfz_symbols *load_symbols(const profile_sources *sources, char *path, symbol_parser *parse)
{
    mapped_file file;
    pfz_symbols *symbols = parse_file(sources, path, parse, &file);
    free(path);
    return symbols;
}

char *path_by_id(const char *folder, const pfz_binary_id *id, const char *suffix)
{
    pfz_buf path = {0};
    pfz_buf_printf(&path, "%s/.build-id/%02x/", folder, id->bytes[0]);
    pfz_buf_hex_bytes(&path, id->bytes + 1, id->size - 1U);
    pfz_buf_puts(&path, suffix);
    return must_have(path.failed ? NULL : path.data);
}

static pfz_symbols *load_by_id(const profile_sources *sources, const char *folder,
                               const pfz_binary_id *id, const char *suffix)
{
    if (!folder || !id->size)
        return NULL;
    pfz_symbols *symbols =
        load_symbols(sources, path_by_id(folder, id, suffix), pfz_symbols_from_elf);
    if (symbols && pfz_binary_id_matches(pfz_symbols_binary_id(symbols), id))
        return symbols;
    pfz_symbols_free(symbols);
    return NULL;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Why the file at the recorded path may not be the recorded one, or NULL. */
static const char *doubt_about(const profile_sources *sources, const object *recorded,
                               const pfz_binary_id *id, const mapped_file *file,
                               const pfz_symbols *symbols)
{
    if (id->size)
        return pfz_binary_id_matches(pfz_symbols_binary_id(symbols), id)
                   ? NULL
                   : "its build id is not the recorded one";
    if (sources->root)
        return NULL;
    bool is_same =
        recorded->inode == file->info.st_ino &&
        (!recorded->generation || !file->generation || recorded->generation == file->generation) &&
        !is_later(file->info.st_ctim, sources->recorded_by);
    return is_same ? NULL
                   : "no build id is recorded, and it may be another file (--symfs / trusts it)";
}

file_symbols file_symbols_find(const profile_sources *sources, const object *file, const char *path,
                               const pfz_binary_id *id)
{
    const char *root = sources->root ? sources->root : "";
    bool is_vdso = strncmp(path, "[vdso", 5) == 0;
    file_symbols found = {load_by_id(sources, sources->cache, id, is_vdso ? "/vdso" : "/elf")};
    char *local = xprintf("%s%s", root, path);
    /* It is an input even when the cache's copy is read in its place. */
    inputs_add(local);
    if (!found.binary && path[0] == '/') {
        mapped_file seen;
        found.binary = parse_file(sources, local, pfz_symbols_from_elf, &seen);
        const char *doubt =
            found.binary ? doubt_about(sources, file, id, &seen, found.binary) : NULL;
        if (doubt) {
            refuse_symbols(sources, local, doubt);
            pfz_symbols_free(found.binary);
            found.binary = NULL;
        }
    }
    free(local);
    if (found.binary) {
        char *folder = xprintf("%s/usr/lib/debug", root);
        const pfz_binary_id *own_id = pfz_symbols_binary_id(found.binary);
        found.debug = load_by_id(sources, folder, own_id, ".debug");
        if (!found.debug)
            found.debug = load_by_id(sources, sources->cache, own_id, "/debug");
        free(folder);
    }
    return found;
}
