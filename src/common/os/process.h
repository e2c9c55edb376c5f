/* Runs another program and keeps what it prints. */
#ifndef PFZ_OS_PROCESS_H
#define PFZ_OS_PROCESS_H

#include "lib/base/buf.h"

/* Appends its standard output to `output`. When it fails, the error quotes its standard error. */
pfz_status process_capture(char *const *argv, pfz_buf *output, pfz_error *error);

#endif
