/*
 * Looks for programs that leak kernel objects. A census after every few hundred programs tells
 * whether any kind has grown. Those programs then run again in parts, and the one that is left is
 * repeated. Only growth with each of its runs is a finding.
 */
#ifndef PFZ_CAMPAIGN_LEAKS_H
#define PFZ_CAMPAIGN_LEAKS_H

#include "kernel/vm/outcome.h"

/* One guest's. Start from {0}. */
typedef struct leak_search {
    prog_list programs; /* since the last census that showed nothing */
    uint64_t awaited;   /* the sequence number of a census that is on its way, or 0 */
    size_t counted;     /* the programs that come before it */
    int64_t growth[OBJECT_KINDS], slack[OBJECT_KINDS];

    bool is_narrowing;
    size_t kind;       /* that has grown */
    int64_t amount;    /* over the programs from `first` to `end` */
    size_t first, end; /* the guilty one is among these */
    size_t next, stop; /* these are still to run before the next census */
    enum {
        SETTLING,
        FIRST_PART,
        REST,
        REPEATING
    } stage;
} leak_search;

/* While it narrows, no other job may run. False when it has none before the next answer. */
bool leaks_next_job(leak_search *s, job *work);
/* For each job as it is sent, once it is numbered. It may ask for a census. */
void leaks_note_job(leak_search *s, job *work, bool is_last);
void leaks_note_answer(leak_search *s, const job *work, const evidence *seen);
/* After a reboot, and at the end. */
void leaks_forget(leak_search *s);

#endif
