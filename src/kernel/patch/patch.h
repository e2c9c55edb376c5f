/* The lines and functions that a unified diff changes, or a series of them. */
#ifndef PFZ_PATCH_PATCH_H
#define PFZ_PATCH_PATCH_H

#include "lib/base/text.h"

enum {
    PATCH_MAX_BYTES = 16 << 20,
    PATCH_MAX_FILES = 4096
};

typedef struct added_line {
    uint32_t number;       /* in the patched file */
    uint32_t text_hash;    /* without white space at either end */
    bool follows_deletion; /* it is an old line, and stands for those that went before it */
} added_line;

typedef struct changed_file {
    char *path; /* from the top of the tree */
    added_line *lines;
    size_t line_count;
} changed_file;

/* Start from {0}. */
typedef struct patch {
    changed_file *files;
    size_t count;
    pfz_buf functions;    /* names, one a line */
    pfz_buf attr_members; /* the same, of what its added lines take from an `attr` */
} patch;

/* Applies it on top of the changes so far. A message names the line. */
pfz_status patch_parse(pfz_span text, patch *changes, pfz_error *error);
/* Of a folder, it takes the files *.patch in the order of their names. */
pfz_status patch_load(const char *path, patch *changes, pfz_error *error);
/* Whether the source has the added lines in their places. */
bool patch_is_applied(const changed_file *file, pfz_span source);
void patch_clear(patch *changes);

#endif
