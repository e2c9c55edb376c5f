/* Compiles a C reproducer for a guest. */
#ifndef PFZ_TRIAGE_COMPILE_H
#define PFZ_TRIAGE_COMPILE_H

#include "kernel/vm/arch.h"
#include "lib/base/buf.h"

/* $CC or cc, or the cross compiler. */
const char *compiler_for(arch_id arch);
/* These append a static executable. */
pfz_status compile_file(arch_id arch, const char *path, pfz_buf *binary, pfz_error *error);
pfz_status compile_static(arch_id arch, const pfz_buf *source, pfz_buf *binary, pfz_error *error);

#endif
