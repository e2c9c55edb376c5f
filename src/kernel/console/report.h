/* Finds what a kernel reports in its console text, and gives each bug one stable title. */
#ifndef PFZ_CONSOLE_REPORT_H
#define PFZ_CONSOLE_REPORT_H

#include "common/prog/queue.h"
#include "lib/base/text.h"

enum {
    REPORT_TITLE_SIZE = 160
};

typedef struct report {
    char title[REPORT_TITLE_SIZE]; /* printable, with no address and no line number */
    size_t offset;                 /* of the report's first line in the text */
    uint64_t program;              /* that of the first mark after it, or 0 */
} report;

/* The line without its time stamp, caller and log level. */
pfz_span report_strip_prefix(pfz_span line);
/* Appends the report that the text starts with, printable and without time stamps. */
void report_extract(pfz_span from_report, pfz_buf *out);

bool report_starts_at(pfz_span line);
/* Finds the first report in the text. */
bool report_find(pfz_span console, report *found);

/* Returns whether to go on. */
typedef bool (*report_visitor)(const report *found, void *context);
/* Visits every report in order, in time linear in the text. `program` is left at 0. */
void report_each(pfz_span console, report_visitor visit, void *context);

/* A short, static name if the line says that a detector has run out of room and is off, or NULL. */
const char *report_detector_lost_at(pfz_span line);

#endif
