/*
 * Tells perfuzz's files from the user's in a folder that holds both. Each pattern is an extended
 * regular expression that must match a whole name.
 */
#ifndef PFZ_OS_OWNED_H
#define PFZ_OS_OWNED_H

#include "common/os/folder.h"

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

#endif
