/* The parts of a title, for report.c. */
#ifndef PFZ_REPORT_TITLE_H
#define PFZ_REPORT_TITLE_H

#include "base/text.h"

/* Appends the text with each number written as N or ADDR, and without "+0x1f/0x40". */
void title_append_scrubbed(pfz_buf *title, pfz_span text);
/* The first function in the report's lines that is not the machinery of reporting, or nothing. */
pfz_span title_guilty_function(pfz_span report_text);

#endif
