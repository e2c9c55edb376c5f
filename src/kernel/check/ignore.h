/* The findings that the user knows about. */
#ifndef PFZ_CHECK_IGNORE_H
#define PFZ_CHECK_IGNORE_H

#include "kernel/check/known.h"

/* Start from {0}. */
typedef struct ignore_list {
    pfz_buf text;
} ignore_list;

/* A line is a title's pattern, or "known: NAME" for a known bug, or a comment after #. */
pfz_status ignore_load(ignore_list *list, const char *path, pfz_error *error);
/* `known` may be NULL, and so may the list. */
bool ignore_matches(const ignore_list *list, const char *title, const known_bug *known);

#endif
