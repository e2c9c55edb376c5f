/* Reads a program of syzkaller's as one of ours. */
#ifndef PFZ_SYZKALLER_SYZKALLER_H
#define PFZ_SYZKALLER_SYZKALLER_H

#include "common/prog/prog.h"

/* Appends a line to `notes` for each call that it leaves out or changes. A message names the line.
 */
prog *syzkaller_import(pfz_span text, pfz_buf *notes, pfz_error *error);

#endif
