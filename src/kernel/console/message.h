/* A report's own words, as a title has them. */
#ifndef PFZ_CONSOLE_MESSAGE_H
#define PFZ_CONSOLE_MESSAGE_H

#include "lib/base/text.h"

/* Appends the text with each number as N or ADDR, and each symbol as its function's name. */
void message_append_scrubbed(pfz_buf *title, pfz_span text);
/* The same for a warning's message, in the wording of the newest kernel. */
void message_append_warning(pfz_buf *title, pfz_span text);

/* Whether the text is a C expression, as x86 prints one in the place of a warning's message. */
bool message_is_condition(pfz_span text);
/* Whether a kernel under load prints the line at any time, even in the middle of a report. */
bool message_is_routine(pfz_span text);

#endif
