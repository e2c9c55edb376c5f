/* A kernel's report, with the file and the line of each frame. */
#ifndef PFZ_TRIAGE_TRACE_H
#define PFZ_TRIAGE_TRACE_H

#include "kernel/vm/module.h"

/* The trace is printable. With NULL for the vmlinux, only the modules' frames get lines. */
void trace_print(pfz_span trace, const char *vmlinux, const module_list *modules, pfz_buf *out);

#endif
