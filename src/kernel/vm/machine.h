/*
 * One executor and the kernel under it, across reboots. Programs go in and come out in order, and
 * several may be on their way. A machine belongs to one thread.
 */
#ifndef PFZ_VM_MACHINE_H
#define PFZ_VM_MACHINE_H

#include "kernel/vm/launcher.h"
#include "kernel/vm/outcome.h"

enum {
    MACHINE_SETTLE_MS = 200 /* enough for an RCU grace period */
};

#define MACHINE_SILENT_TITLE "the machine fell silent"

/* These two are formats, for a detector's name and for a release. */
#define MACHINE_DETECTOR_OFF "%s was off before any program ran, so nothing was tested under it"
#define MACHINE_NEWER_KERNEL                                                                    \
    "Linux %s is newer than this perfuzz: the bits and ids that it was seen to have added are " \
    "not "                                                                                      \
    "taken for reserved, and what follows their use in a program is not checked"

typedef struct machine machine;

machine *machine_new(launcher *from);
void machine_free(machine *m);

/* Starts it, or starts it again after a crash or a loss. Jobs that have not run still will. */
pfz_status machine_boot(machine *m, pfz_error *error);
/* Makes the next start a real boot, as new options need. */
void machine_forget_snapshot(machine *m);
/* What the executor said about its kernel at the last boot, for target_parse. */
pfz_span machine_facts(const machine *m);
/* The same as a target, which is not probed. NULL before the first boot. */
const target *machine_target(const machine *m);
/* Of the last boot. If that failed, they have only what the executor's own first events set off. */
const boot_notes *machine_boot_notes(const machine *m);
pfz_span machine_console(const machine *m);
/* After a crash: where in the console's text the report starts, or its end if there is none. */
size_t machine_report_offset(const machine *m);

size_t machine_pending(const machine *m);
bool machine_has_room(const machine *m);
/* Takes over the job's program. */
void machine_submit(machine *m, job work);
/* Waits a moment for the oldest pending job. */
outcome machine_wait(machine *m);
/* Waits for it to the end. OUTCOME_NONE after a Ctrl-C. */
outcome machine_finish(machine *m);
/* Submits one job, when none is pending, and finishes it. */
outcome machine_run(machine *m, job work);
/* As machine_wait, but gives the kernel that long to report what the last program set off. */
outcome machine_settle(machine *m, uint64_t milliseconds);
/* The jobs of this boot that have come out, 0 being the newest. NULL past the oldest kept. */
const job *machine_history(const machine *m, size_t age);

/* Counts one of several losses in a row, and fails once it is time to give up. */
pfz_status machine_count_loss(unsigned *losses, const outcome *loss, pfz_error *error);

/* The kernel's gcov counters, as bulk_file records. False if the machine fails first. */
bool machine_fetch_gcov(machine *m, pfz_buf *files);

/* With a debugger, after a finding that the kernel has not reported: returns when that goes on. */
void machine_stop_for_debugger(machine *m, const char *title);

#endif
