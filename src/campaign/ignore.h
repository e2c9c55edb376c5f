/* The titles of bugs that the user knows about. */
#ifndef PFZ_CAMPAIGN_IGNORE_H
#define PFZ_CAMPAIGN_IGNORE_H

#include "base/text.h"

/* Start from {0}. */
typedef struct ignore_list {
    pfz_buf text;
} ignore_list;

/* A title a line, in any case, where * stands for any text. A line that starts with # is a comment.
 */
pfz_status ignore_load(ignore_list *list, const char *path, pfz_error *error);
bool ignore_matches(const ignore_list *list, const char *title);
void ignore_clear(ignore_list *list);

#endif
