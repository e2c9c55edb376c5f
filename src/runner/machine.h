/*
 * One executor and the kernel under it, across reboots. Programs go in and come out in order, and
 * several may be on their way. A machine belongs to one thread.
 */
#ifndef PFZ_RUNNER_MACHINE_H
#define PFZ_RUNNER_MACHINE_H

#include "exec/protocol.h"
#include "report/report.h"
#include "runner/launcher.h"

enum {
    MACHINE_HISTORY = 256,   /* damage can take long to show */
    MACHINE_SETTLE_MS = 200, /* enough for an RCU grace period */
    MOST_BOOT_REPORTS = 8
};

#define MACHINE_SILENT_TITLE "the machine fell silent"

#define MACHINE_FAST_CLOCK "the guest's clock runs too fast"
/* These two are formats, for a detector's name and for a release. */
#define MACHINE_DETECTOR_OFF "%s was off before any program ran, so nothing was tested under it"
#define MACHINE_NEWER_KERNEL                                                                    \
    "Linux %s is newer than this perfuzz: the bits and ids that it was seen to have added are " \
    "not "                                                                                      \
    "taken for reserved, and what follows their use in a program is not checked"

typedef struct machine machine;

/* What a kernel said before any program ran. */
typedef struct boot_notes {
    report reports[MOST_BOOT_REPORTS]; /* each with another title */
    size_t count;
    const char *lost_detector; /* one that is off already, such as "lockdep"; or NULL */
} boot_notes;

/* Adds the report, unless the notes have its title or are full. */
void boot_notes_add(boot_notes *notes, const report *found);
bool boot_notes_have(const boot_notes *notes, const char *title);

typedef struct job {
    prog *program;
    uint64_t sequence; /* rises from job to job, and is never 0 */
    trace_kind trace;
    void *owner;     /* the caller's */
    bool audit;      /* afterwards, look for what it and those since the last audit have leaked */
    pfz_span binary; /* a static executable to run in the program's place, while nothing else is
                        pending */
} job;

typedef enum outcome_kind {
    OUTCOME_NONE, /* nothing yet */
    OUTCOME_DONE,
    OUTCOME_CRASH, /* the kernel reported a bug, reset or fell silent */
    OUTCOME_LOST,  /* QEMU or the executor failed, which says nothing about the kernel */
} outcome_kind;

/* What it points at is good until the machine is next used. */
typedef struct outcome {
    outcome_kind kind;
    const job *job; /* after a crash or a loss: the one then running, or NULL */
    const queue_answer *answer;
    const violations *wrong;       /* with an answer: the ABI checks that failed */
    char title[REPORT_TITLE_SIZE]; /* of the crash, or the cause of the loss */
    const known_bug *known;        /* that the crash is, or NULL */
} outcome;

/* A crash or a violation. It points into its outcome. */
typedef struct symptom {
    const char *title;
    const known_bug *known; /* may be NULL */
    const violation *wrong; /* NULL for a crash */
} symptom;

size_t outcome_symptoms(const outcome *result, symptom all[MOST_VIOLATIONS]);
/* Whether something has leaked or broken that the executor cannot make up for, but a reboot can. */
bool outcome_has_lasting_damage(const outcome *result);
/* Whether its program ran to the end, and opened an event. */
bool outcome_has_tested(const outcome *result);
/* Why its program did not run to the end, or NULL. */
const char *outcome_cut_short(const outcome *result);
/* Whether an open lacked a named PMU or tracepoint; with `needs_every_open`, as open_lacks says. */
bool outcome_lacks_events(const outcome *result, bool needs_every_open);
/* Whether no open succeeded, for want of permission or support. A wrong attr is a test. */
bool outcome_was_refused(const outcome *result);
/* The PMU, tracepoint or symbol that another machine may have had for this open, or NULL. */
const char *open_lacks(const op *open, int32_t status, const target *kernel, const char **name);

machine *machine_new(launcher *from);
void machine_free(machine *m);

/* Starts it, or starts it again after a crash or a loss. Jobs that did not get to run still will.
 */
pfz_status machine_boot(machine *m, pfz_error *error);
/* What the executor said about its kernel at the last boot, for target_parse. */
pfz_span machine_facts(const machine *m);
/* The same as a target, which is not probed. NULL before the first boot. */
const target *machine_target(const machine *m);
/* Of the last boot. */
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

#endif
