/* A place for gdb to attach to a guest: a socket in a private folder, and a script beside it. */
#ifndef PFZ_VM_DEBUGGER_H
#define PFZ_VM_DEBUGGER_H

#include "lib/base/buf.h"
#include "perfuzz/common.h"

#define DEBUGGER_SOCKET "socket"

/* Where the kernel begins a report, one a line. */
#define DEBUGGER_STOPS                                                                        \
    "__warn\noops_begin\ndie\nkasan_report\nkasan_report_invalid_free\ndump_stack_lvl\ndump_" \
    "stack\n"                                                                                 \
    "sched_show_task\nshow_regs\npanic\n"

typedef struct debugger {
    const char *vmlinux; /* may be NULL */
    void (*on_message)(const char *format, ...) PFZ_PRINTF(1, 2);
    char *folder;
    int listener;
} debugger;

/* Fills in the last two members. Close it either way. */
pfz_status debugger_open(debugger *gdb, pfz_error *error);
void debugger_close(debugger *gdb);

#endif
