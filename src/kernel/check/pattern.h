/* Patterns of titles, as people type and paste them. */
#ifndef PFZ_CHECK_PATTERN_H
#define PFZ_CHECK_PATTERN_H

#include "lib/base/text.h"

/* Also those of a web page or a mail, such as the no-break space. False if there is none. */
bool title_skip_spaces(pfz_span *text);
/* In any case. * stands for any text, and any run of spaces for any other. */
bool title_fits(pfz_span pattern, const char *title);

#endif
