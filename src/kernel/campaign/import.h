/* Makes programs from the events of a perf.data file. */
#ifndef PFZ_CAMPAIGN_IMPORT_H
#define PFZ_CAMPAIGN_IMPORT_H

#include "common/prog/prog.h"
#include "perfuzz/data.h"

enum {
    IMPORT_MOST_PROGRAMS = 2
};

/*
 * Gives a program that opens the event, with names in place of the recording machine's numbers and
 * addresses. An event that needs hardware gives a second one, with the same attr on a clock, which
 * any guest has. Returns how many it made.
 */
size_t import_event(const pfz_event *event, const pfz_features *features,
                    prog *programs[IMPORT_MOST_PROGRAMS]);

#endif
