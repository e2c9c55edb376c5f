#include "common/os/folder.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PARTIAL_PREFIX ".partial"

enum {
    ABANDONED_AFTER_SECONDS = 3600,
    OPEN_FOLDERS = 16
};

bool folder_exists(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool folder_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

pfz_status folder_create(const char *path, pfz_error *error)
{
    char *prefix = xstrdup(path);
    pfz_status status = PFZ_OK;
    for (size_t end = 0, length = strlen(path); end <= length && status == PFZ_OK; end++) {
        if (end < length && (path[end] != '/' || end == 0))
            continue;
        prefix[end] = '\0';
        int cause = mkdir(prefix, 0777) == 0 ? 0 : errno;
        if (cause && !folder_exists(prefix)) {
            errno = cause == EEXIST ? ENOTDIR : cause;
            status = pfz_fail_errno(error, "cannot create the folder %s", prefix);
        }
        prefix[end] = path[end];
    }
    free(prefix);
    return status;
}

char *folder_create_scratch(pfz_error *error)
{
    const char *parent = getenv("TMPDIR");
    char *path = xprintf("%s/perfuzz-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (mkdtemp(path))
        return path;
    pfz_fail_errno(error, "cannot create the folder %s", path);
    free(path);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void folder_discard(const char *path)
{
    char *hidden = partial_path_beside(path);
    folder_remove(rename(path, hidden) == 0 ? hidden : path);
    free(hidden);
}

pfz_status folder_replace(const char *path, const char *partial, pfz_error *error)
{
    pfz_status status = PFZ_OK;
    /* Where two names cannot be exchanged, as on NFS, the path is missing for a moment. */
    if (syscall(SYS_renameat2, AT_FDCWD, partial, AT_FDCWD, path, RENAME_EXCHANGE) != 0) {
        char *old = partial_path_beside(path);
        if ((folder_exists(path) && rename(path, old) != 0) || rename(partial, path) != 0) {
            status = pfz_fail_errno(error, "cannot create %s", path);
            rename(old, path);
        }
        folder_remove(old);
        free(old);
    }
    folder_remove(partial);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

pfz_status folder_list(const char *path, name_list *list, pfz_error *error)
{
    *list = (name_list){0};
    DIR *folder = opendir(path);
    if (!folder)
        return pfz_fail_errno(error, "%s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            *XPUSH(list->names, list->count) = xstrdup(entry->d_name);
    }
    closedir(folder);
    if (list->count)
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    return PFZ_OK;
}

void name_list_free(name_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (name_list){0};
}

pfz_status folder_move_entries(const char *from, const char *to, const name_list *entries,
                               pfz_error *error)
{
    pfz_status status = folder_create(to, error);
    for (size_t i = 0; i < entries->count && status == PFZ_OK; i++) {
        char *old = xprintf("%s/%s", from, entries->names[i]);
        char *new = xprintf("%s/%s", to, entries->names[i]);
        if (rename(old, new) != 0)
            status = pfz_fail_errno(error, "cannot move %s to %s", old, to);
        free(old);
        free(new);
    }
    return status;
}

bool folder_has(const char *folder, const char *name)
{
    char *path = xprintf("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* Machines that share a folder may have processes with the same id. */
char *partial_path_beside(const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return xprintf("%.*s" PARTIAL_PREFIX "-%ld-%ld", pfz_folder_length(path), path, (long)getpid(),
                   now.tv_nsec);
}

/* The folder may be the user's, with names that only start alike. */
bool name_is_partial(const char *name)
{
    int length = 0;
    sscanf(name, PARTIAL_PREFIX "-%*[0123456789]-%*[0123456789]%n", &length);
    return length && !name[length];
}

void folder_sweep(const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat info;
        if (!name_is_partial(entry->d_name))
            continue;
        char *partial = xprintf("%s/%s", path, entry->d_name);
        if (lstat(partial, &info) == 0 && time(NULL) - info.st_mtime > ABANDONED_AFTER_SECONDS)
            folder_remove(partial);
        free(partial);
    }
    if (folder)
        closedir(folder);
}

int folder_lock(const char *path, const char *if_taken, pfz_error *error)
{
    if (folder_create(path, error) != PFZ_OK)
        return -1;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        pfz_fail_errno(error, "%s", path);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "%s: %s", path, if_taken);
        close(fd);
        fd = -1;
    }
    return fd;
}
