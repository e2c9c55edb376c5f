/* Compiles a C reproducer for a guest. */
#ifndef PFZ_REPRO_COMPILE_H
#define PFZ_REPRO_COMPILE_H

#include "base/buf.h"
#include "runner/arch.h"

/* $CC or cc, or the cross compiler. */
const char *compiler_for(arch_id arch);
/* Appends a static executable. */
pfz_status compile_static(arch_id arch, const pfz_buf *source, pfz_buf *binary, pfz_error *error);

#endif
