/* The lines and functions that a unified diff changes. */
#ifndef PFZ_PATCH_PATCH_H
#define PFZ_PATCH_PATCH_H

#include "lib/base/text.h"

enum {
    PATCH_MAX_BYTES = 16 << 20,
    PATCH_MAX_FILES = 4096
};

typedef struct changed_file {
    char *path;      /* from the top of the tree */
    uint32_t *lines; /* those that were added, as the patched file numbers them */
    size_t line_count;
    uint64_t text_hash; /* of those lines, without white space at either end */
} changed_file;

/* Start from {0}. */
typedef struct patch {
    changed_file *files;
    size_t count;
    pfz_buf functions; /* names, one a line */
} patch;

/* A message names the line. */
pfz_status patch_parse(pfz_span text, patch *changes, pfz_error *error);
pfz_status patch_load(const char *path, patch *changes, pfz_error *error);
/* Whether the source has the added lines in their places. */
bool patch_is_applied(const changed_file *file, pfz_span source);
void patch_clear(patch *changes);

#endif
