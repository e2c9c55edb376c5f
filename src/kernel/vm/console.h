/* A machine's console: keeps its text within bounds, and notices when a report starts. */
#ifndef PFZ_VM_CONSOLE_H
#define PFZ_VM_CONSOLE_H

#include "lib/base/text.h"

typedef struct console {
    pfz_buf text;
    size_t scanned;            /* the lines before this have been looked at */
    size_t watched;            /* reports count from here on */
    bool works;                /* the executor's test message has come */
    bool is_watched;           /* the boot is over */
    const char *lost_detector; /* the latest that has said that it is off, or NULL */
    bool has_report;
    bool has_mark; /* the executor has marked a program's end since the report started */
} console;

void console_add(console *log, pfz_span text);
/* Adds a record as /dev/kmsg gives it, in the form that a serial console has. */
void console_add_kmsg(console *log, pfz_span record);
/* Adds what can be read at once, up to a limit. Returns how many bytes that was. */
size_t console_read(console *log, int fd, bool is_kmsg);
/* It takes no more, so that the report stays whole. */
bool console_is_full(const console *log);
/* Forgets any report so far, and any detector that was lost. */
void console_watch_from_here(console *log);
pfz_span console_watched_text(const console *log);
pfz_span console_last_line(const console *log);

#endif
