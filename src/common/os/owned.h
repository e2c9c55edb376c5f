/*
 * Tells perfuzz's files from the user's in a folder that holds both. Each pattern is an extended
 * regular expression that must match a whole name.
 */
#ifndef PFZ_OS_OWNED_H
#define PFZ_OS_OWNED_H

#include "common/os/folder.h"
#include "perfuzz/common.h"

/* As folder_list, but only the names that match. Empty if it cannot be read. */
name_list folder_list_matching(const char *path, const char *pattern);

/* What lies below a folder, by its path from there. An empty folder's path ends with a slash. */
typedef struct folder_contents {
    name_list own, foreign;
} folder_contents;

/* Follows no link below the folder, which need not exist. Free the result even on failure. */
pfz_status folder_survey(const char *path, const char *own, folder_contents *contents,
                         pfz_error *error);
void folder_contents_free(folder_contents *contents);

/* As folder_replace, but what `own` does not match stays, even if the partial one has its name. */
pfz_status folder_replace_own(const char *path, const char *partial, const char *own,
                              pfz_error *error);
/* As folder_discard, but what `own` does not match stays, and the folder with it. */
pfz_status folder_discard_own(const char *path, const char *own, pfz_error *error);

/* claim.c: takes a folder for results, unless that would cost a file that it did not write. */

/* A file that the command replaces. Its own has all of the words, in any letter case. */
typedef struct marked_file {
    const char *name;
    const char *words[3];
} marked_file;

/* Names that the command replaces or removes, and writes only after a marked file. */
typedef struct later_names {
    const char *folder;  /* below the claimed one, with a slash after it; or "" */
    const char *pattern; /* as for folder_list_matching */
} later_names;

typedef struct folder_use {
    const char *command;
    const char *if_taken;      /* what to say when it is locked */
    const marked_file *marked; /* ends with {0} */
    const later_names *later;  /* likewise, or NULL */
} folder_use;

/* As folder_lock. A folder that is refused is left as it was. */
int folder_claim(const char *path, const folder_use *use, pfz_error *error);

#endif
