/* Saves what programs' rings held as perf.data files: real kernel output, to seed parsers. */
#ifndef PFZ_TRIAGE_CAPTURE_H
#define PFZ_TRIAGE_CAPTURE_H

#include "kernel/check/check.h"

typedef struct capture capture;

/* Creates the folder. NULL on failure. */
capture *capture_open(const char *folder, pfz_error *error);
/* A record_visitor. A file holds one event's records from one `consume`, named by its hash. */
void capture_record(void *context, size_t consume_op, const pfz_record *record, uint64_t id);
/* Saves the last file, and tells of the first failure and of how many there are. Accepts NULL. */
pfz_status capture_close(capture *files, size_t *count, pfz_error *error);

#endif
