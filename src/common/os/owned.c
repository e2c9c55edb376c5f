#include "common/os/owned.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void compile(regex_t *compiled, const char *pattern)
{
    char *whole = xprintf("^(%s)$", pattern);
    /* The patterns are constants. */
    if (regcomp(compiled, whole, REG_EXTENDED | REG_NOSUB) != 0)
        out_of_memory();
    free(whole);
}

static bool matches(const regex_t *compiled, const char *name)
{
    return regexec(compiled, name, 0, NULL, 0) == 0;
}

name_list folder_list_matching(const char *path, const char *pattern)
{
    name_list all, matching = {0};
    regex_t compiled;
    compile(&compiled, pattern);
    folder_list(path, &all, NULL);
    for (size_t i = 0; i < all.count; i++) {
        if (matches(&compiled, all.names[i]))
            *XPUSH(matching.names, matching.count) = xstrdup(all.names[i]);
    }
    name_list_free(&all);
    regfree(&compiled);
    return matching;
}

typedef struct survey {
    const char *root;
    regex_t own;
    folder_contents *contents;
} survey;

static void sort_in(survey *s, const char *name)
{
    name_list *list = matches(&s->own, name) ? &s->contents->own : &s->contents->foreign;
    *XPUSH(list->names, list->count) = xstrdup(name);
}

/* `below` is empty, or ends with a slash. */
static pfz_status survey_below(survey *s, const char *below, pfz_error *error)
{
    char *path = xprintf("%s/%s", s->root, below);
    DIR *folder = opendir(path);
    pfz_status status = folder || errno == ENOENT ? PFZ_OK : pfz_fail_errno(error, "%s", path);
    bool is_empty = true;
    for (const struct dirent *entry; folder && status == PFZ_OK && (entry = readdir(folder));) {
        const char *base = entry->d_name;
        if (strcmp(base, ".") == 0 || strcmp(base, "..") == 0 || name_is_partial(base))
            continue;
        struct stat info;
        bool is_folder =
            fstatat(dirfd(folder), base, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(info.st_mode);
        char *name = xprintf("%s%s%s", below, base, is_folder ? "/" : "");
        if (is_folder)
            status = survey_below(s, name, error);
        else
            sort_in(s, name);
        free(name);
        is_empty = false;
    }
    if (is_empty && *below)
        sort_in(s, below);
    if (folder)
        closedir(folder);
    free(path);
    return status;
}

pfz_status folder_survey(const char *path, const char *own, folder_contents *contents,
                         pfz_error *error)
{
    survey s = {path, .contents = contents};
    *contents = (folder_contents){0};
    compile(&s.own, own);
    pfz_status status = survey_below(&s, "", error);
    regfree(&s.own);
    return status;
}

void folder_contents_free(folder_contents *contents)
{
    name_list_free(&contents->own);
    name_list_free(&contents->foreign);
}

/* A link, so that the file is in its place when a kill comes, and an editor keeps hold of it. */
static pfz_status carry_over(const char *from, const char *to, const char *name, pfz_error *error)
{
    char *old = xprintf("%s/%s", from, name);
    char *new = xprintf("%s/%s", to, name);
    const char *slash = strrchr(new, '/');
    char *parent = xspandup((pfz_span){new, (size_t)(slash - new)});
    pfz_status status = folder_create(parent, error);
    if (status == PFZ_OK && slash[1]) {
        folder_remove(new);
        if (linkat(AT_FDCWD, old, AT_FDCWD, new, 0) != 0)
            status = pfz_fail_errno(error, "move %s elsewhere, as it cannot be kept", old);
    }
    free(parent);
    free(new);
    free(old);
    return status;
}

pfz_status folder_replace_own(const char *path, const char *partial, const char *own,
                              pfz_error *error)
{
    folder_contents old;
    pfz_status status = folder_survey(path, own, &old, error);
    for (size_t i = 0; i < old.foreign.count && status == PFZ_OK; i++)
        status = carry_over(path, partial, old.foreign.names[i], error);
    folder_contents_free(&old);
    if (status == PFZ_OK)
        return folder_replace(path, partial, error);
    folder_remove(partial);
    return status;
}

pfz_status folder_discard_own(const char *path, const char *own, pfz_error *error)
{
    folder_contents old;
    pfz_status status = folder_survey(path, own, &old, error);
    if (status == PFZ_OK && old.foreign.count) {
        char *partial = partial_path_beside(path);
        status = folder_replace_own(path, partial, own, error);
        free(partial);
    } else if (status == PFZ_OK) {
        folder_discard(path);
    }
    folder_contents_free(&old);
    return status;
}
