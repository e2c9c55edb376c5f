/* Takes a folder for one command's results, unless that would cost a file that it did not write. */
#ifndef PFZ_OS_CLAIM_H
#define PFZ_OS_CLAIM_H

#include "perfuzz/common.h"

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
