/*
 * What a kernel's own files say about it, as text that can cross from a guest to the host: one
 * `key "value"` a line. target_parse reads it.
 */
#ifndef PFZ_TARGET_FACTS_H
#define PFZ_TARGET_FACTS_H

#include "lib/base/text.h"

void facts_add(pfz_buf *facts, const char *key, pfz_span value);
void facts_add_number(pfz_buf *facts, const char *key, uint64_t value);
/* False when the file cannot be read, which adds nothing. */
bool facts_add_file(pfz_buf *facts, const char *key, const char *path);

/* The PMUs and CPUs of the sysfs mounted at `sysfs`. */
void facts_add_sysfs(pfz_buf *facts, const char *sysfs);
/* The name of every tracepoint of the tracefs mounted at `tracefs`. */
void facts_add_tracepoints(pfz_buf *facts, const char *tracefs);
/* Where each function named in `names`, one a line, lies according to kallsyms. */
void facts_add_functions(pfz_buf *facts, const char *kallsyms, pfz_span names);
/* The fields of one tracepoint, "system:name". Call it after facts_add_tracepoints. */
void facts_add_tracepoint_format(pfz_buf *facts, const char *tracefs, const char *name);

#endif
