/* Gives a race that was hit by luck the schedule that makes it hit every time. */
#ifndef PFZ_TRIAGE_SCHEDULING_H
#define PFZ_TRIAGE_SCHEDULING_H

#include "kernel/triage/replay.h"
#include "kernel/triage/shrink.h"

/*
 * Holds each of two operations that may overlap at each of its places, until the clock says
 * `ends_at`. Gives the first such program that `hits`, or NULL.
 */
prog *find_schedule(replayer *r, const prog *program, uint64_t ends_at, shrink_test *hits,
                    void *context);

#endif
