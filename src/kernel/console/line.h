/* One line of a log, as the kernel printed it, whichever tool saved it. */
#ifndef PFZ_CONSOLE_LINE_H
#define PFZ_CONSOLE_LINE_H

#include "lib/base/text.h"

enum {
    LINE_SIZE = 2048 /* printk cuts a message at half of this */
};

/* The task or CPU that CONFIG_PRINTK_CALLER names, or 0 where the log does not say. */
typedef uint64_t caller_id;

typedef struct log_line {
    pfz_span text; /* trimmed, without prefixes and colours; may point into `plain` */
    caller_id caller;
    char plain[LINE_SIZE];
} log_line;

void line_parse(pfz_span raw, log_line *line);
/* What follows the prefixes, with its indentation. */
pfz_span line_after_prefixes(pfz_span raw, caller_id *caller);

/* These two take a list that ends with NULL. */
bool line_starts_any(pfz_span text, const char *const *starts);
bool line_has_any(pfz_span text, const char *const *parts);
/* All of the text if it lacks the separator. */
pfz_span line_before(pfz_span text, const char *separator);
/* The letters, digits and underscores that the text starts with. */
pfz_span line_leading_word(pfz_span text);

#endif
