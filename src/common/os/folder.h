/* Folders. Every error message names the path. */
#ifndef PFZ_OS_FOLDER_H
#define PFZ_OS_FOLDER_H

#include "perfuzz/common.h"

typedef struct name_list {
    char **names;
    size_t count;
} name_list;

/* Creates the folder and any missing parents. */
pfz_status folder_create(const char *path, pfz_error *error);
/* A new, private folder under $TMPDIR. NULL on failure. Free the path. */
char *folder_create_scratch(pfz_error *error);
/* Moves these entries to another folder, which it creates. */
pfz_status folder_move_entries(const char *from, const char *to, const name_list *entries,
                               pfz_error *error);
/* With all that it holds, as far as that can be removed. */
void folder_remove(const char *path);
/* The same, but a kill leaves it whole or without its name. */
void folder_discard(const char *path);
/* Gives the partial folder that path, and removes what had it. The partial one is gone after. */
pfz_status folder_replace(const char *path, const char *partial, pfz_error *error);
bool folder_exists(const char *path);
/* Whether both paths lead to one folder. */
bool folder_is_same(const char *a, const char *b);

/* The entries that do not start with a dot, sorted bytewise. Empty on failure. */
pfz_status folder_list(const char *path, name_list *list, pfz_error *error);
void name_list_free(name_list *list);
bool folder_has(const char *folder, const char *name);

/* Creates and locks it, or gives -1. The lock goes with the descriptor, so a killed run leaves
 * none. */
int folder_lock(const char *path, const char *if_taken, pfz_error *error);

/* A hidden name in the same folder, for what will be renamed to the path. Free it. */
char *partial_path_beside(const char *path);
bool name_is_partial(const char *name);
/* Removes the folder's entries of that kind that are so old that their writer was killed. */
void folder_sweep(const char *path);

#endif
