/* Another program that answers each line that it is given, as addr2line and c++filt do. */
#ifndef PFZ_OS_FILTER_H
#define PFZ_OS_FILTER_H

#include "lib/base/text.h"

typedef struct filter filter;

/* NULL if it cannot be started. What it says on standard error is dropped. */
filter *filter_open(char *const *argv, pfz_error *error);
void filter_close(filter *other);

/* Take each answer before the next question, or both sides may wait for ever. */
bool filter_ask(filter *other, const char *format, ...) PFZ_PRINTF(2, 3);
/* The line is good until the next call, and has no newline. False once the program has ended. */
bool filter_read_line(filter *other, pfz_span *line);
/* Appends all that it still says. False if that is more than the limit. */
bool filter_read_rest(filter *other, size_t limit, pfz_buf *out);

#endif
