/* A kernel's report, with the file and the line of each frame. */
#ifndef PFZ_TRIAGE_TRACE_H
#define PFZ_TRIAGE_TRACE_H

#include "lib/base/text.h"

/* The trace is printable. With NULL for the vmlinux it stays as it is. */
void trace_print(pfz_span trace, const char *vmlinux, pfz_buf *out);

#endif
