/* What goes into a machine, and what a job or a boot has shown. */
#ifndef PFZ_VM_OUTCOME_H
#define PFZ_VM_OUTCOME_H

#include "common/prog/queue.h"
#include "kernel/check/check.h"
#include "kernel/console/report.h"

enum {
    MACHINE_HISTORY = 256, /* jobs are kept; damage can take long to show */
    MOST_BOOT_REPORTS = 8
};

#define MACHINE_FAST_CLOCK "the guest's clock runs too fast"

/* What a kernel said before any program ran. */
typedef struct boot_notes {
    report reports[MOST_BOOT_REPORTS]; /* each with another title */
    size_t count;
    const char *lost_detector; /* one that is off already, such as "lockdep"; or NULL */
} boot_notes;

/* Adds the report, unless the notes have its title or are full. */
void boot_notes_add(boot_notes *notes, const report *found);
/* Adds each report of a console's text. */
void boot_notes_read(boot_notes *notes, pfz_span text);
void boot_notes_merge(boot_notes *notes, const boot_notes *more);
bool boot_notes_have(const boot_notes *notes, const char *title);

typedef struct job {
    prog *program;
    uint64_t sequence; /* rises from job to job, and is never 0 */
    trace_kind trace;
    void *owner;      /* the caller's */
    bool audit;       /* afterwards, look for what it and those since the last audit have leaked */
    bool idle_events; /* idle ones spare it the cost of first opens and last closes */
    pfz_span binary;  /* a static executable to run in the program's place, while nothing else is
                         pending */
    void *parent;     /* the caller's */
    census_kind census;
    uint32_t binary_ms, binary_uid; /* 0 is as long as ten operations may take, and root */
} job;

/* Of a long run of programs, every tenth stretch goes without idle events. */
static inline bool job_may_have_idle_events(uint64_t number)
{
    return number / 32 % 10 != 5;
}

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
/* Whether an operation lacked a named PMU, place or tracepoint; with `needs_every_open`, as
 * op_lacks says. */
bool outcome_lacks_events(const outcome *result, bool needs_every_open);
/* Whether no open succeeded, for want of permission or support. A wrong attr is a test. */
bool outcome_was_refused(const outcome *result);
/* The PMU, tracepoint, symbol or facility that another machine may have had for it, or NULL. */
const char *op_lacks(const op *step, int32_t status, const target *kernel, const char **name);

#endif
