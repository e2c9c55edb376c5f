/* What the parts of the importer share. */
#ifndef PFZ_SYZKALLER_IMPORTER_H
#define PFZ_SYZKALLER_IMPORTER_H

#include "common/prog/prog.h"
#include "kernel/syzkaller/syntax.h"

enum {
    SYZ_PAGE = 4096,
    SYZ_DESCRIPTORS = 1024
};

/* Descriptors are numbered as if each call succeeds, so a closed one's number is used again. */
typedef struct descriptor {
    enum {
        FD_IS_CLOSED,
        FD_IS_FILE,
        FD_IS_CGROUP,
        FD_IS_EVENT
    } kind;
    uint8_t name; /* of its event or its cgroup */
} descriptor;

typedef struct resource {
    enum {
        IS_UNSET,
        IS_DESCRIPTOR,
        IS_TASK
    } kind;
    uint16_t number;
} resource;

typedef struct importer {
    prog *program;
    prog_checker tasks;
    const syz_call *call;
    unsigned task;        /* that makes the call */
    resource result;      /* of the call */
    const char *overflow; /* why an operation found no place, or NULL */
    resource resources[SYZ_RESOURCES];
    descriptor descriptors[SYZ_DESCRIPTORS];
    unsigned used_events; /* bit N: eN has been opened */
    struct {
        uint64_t start, pages; /* no pages is no ring */
    } rings[PROG_RINGS];
} importer;

#define ARGUMENT(im, index) syz_item(&(im)->call->arguments, index)
#define NUMBER(im, index) (ARGUMENT(im, index)->number)

/* Gives NULL, or why the call is left out. */
typedef const char *translation(importer *im);

/* syzkaller.c: for the call's task. It takes over the operation. */
void import_op(importer *im, op step);

/* attrs.c: gives the operation the attr that the pointer points at. */
void import_attr(const syz_value *pointer, op *step);

/* calls.c */

/* NULL for a call that perfuzz has nothing for. */
translation *translation_of(pfz_span name);
/* A word of the argument `event`. */
uint64_t import_event_name(const importer *im, const syz_value *value);
resource import_descriptor(importer *im, descriptor made);
/* Gives the child, or 0 if there is no room for one. */
unsigned import_fork(importer *im, child_kind as);

/* memory.c */
translation import_mmap, import_munmap, import_mremap, import_mprotect, import_madvise;

#endif
