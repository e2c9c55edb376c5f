/* The functions in a report. A name comes without suffixes such as ".isra.0", or is empty. */
#ifndef PFZ_CONSOLE_FRAME_H
#define PFZ_CONSOLE_FRAME_H

#include "lib/base/text.h"

/* That of a frame or a program counter's line. A frame with a question mark has none. */
pfz_span frame_function(pfz_span text);
/* The last that a line of prose gives as "name+0x1f/0x40". */
pfz_span frame_function_named(pfz_span text);

/* Whether it notices or prints a bug, waits, or serves every caller alike. */
bool frame_is_bystander(pfz_span function);
/* Appends the name, with a system call's wrappers named as the function that they inline. */
void frame_append_function(pfz_buf *out, pfz_span function);

#endif
