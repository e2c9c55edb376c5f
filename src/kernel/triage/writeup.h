/* A finding's report.txt: plain text, fit for a mailing list. */
#ifndef PFZ_TRIAGE_WRITEUP_H
#define PFZ_TRIAGE_WRITEUP_H

#include "common/target/target.h"
#include "kernel/triage/finding_file.h"
#include "kernel/vm/module.h"

typedef struct writeup {
    const finding *found;
    const prog_list *programs; /* the minimal ones; NULL until there are any */
    const target *kernel;
    const char *accel;
    const char *privilege,
        *c_note;            /* with `programs`; the note: when repro.c hit, or why there is none */
    const violation *wrong; /* or NULL */
    const prog *last;       /* the program that showed it, or NULL */
    pfz_span trace;         /* printable */
    const char *race;       /* the paragraphs on its schedule, or NULL */
    const char *vmlinux;    /* may be NULL */
    const module_list *modules;
} writeup;

pfz_status writeup_save(const writeup *text, const char *folder, pfz_error *error);
/* Says in a report that has no reproducer that minimizing found none. */
pfz_status writeup_note_failure(const char *folder, pfz_error *error);

#endif
