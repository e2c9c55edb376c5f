/* Makes the title of one report, from its lines in order. */
#ifndef PFZ_CONSOLE_TITLE_H
#define PFZ_CONSOLE_TITLE_H

#include "kernel/console/kind.h"
#include "lib/base/text.h"

typedef struct title_draft {
    const report_kind *kind;
    pfz_buf head;    /* what comes before the function */
    pfz_buf message; /* what comes after it */
    pfz_buf named;   /* the function in the first line */
    pfz_buf guilty;  /* the first that is no bystander */
    pfz_buf exiting; /* that of the first hung task that was on its way out */
    bool wants_frames;
    bool is_past_named; /* the trace has come to the named function */
    bool is_exiting;    /* the trace has do_exit */
} title_draft;

/* `rest` is what kind_of gave for the line, and `message` the line after a "cut here". */
void title_begin(title_draft *draft, const report_kind *kind, pfz_span line, pfz_span rest,
                 pfz_span message);
void title_add_line(title_draft *draft, pfz_span line);
/* Whether the next hung task takes the place of this one, in the same report. */
bool title_move_to_next_task(title_draft *draft);

/* Writes the title, printable and cut to fit. */
void title_write(const title_draft *draft, char *title, size_t capacity);
void title_free(title_draft *draft);

/* frame.c: a name comes without suffixes such as ".isra.0", or is empty. */

/* That of a frame or a program counter's line. A frame with a question mark has none. */
pfz_span frame_function(pfz_span text);
/* The last that a line of prose gives as "name+0x1f/0x40". */
pfz_span frame_function_named(pfz_span text);

/* Whether it notices or prints a bug, waits, or serves every caller alike. */
bool frame_is_bystander(pfz_span function);
/* Appends the name, with a system call's wrappers named as the function that they inline. */
void frame_append_function(pfz_buf *out, pfz_span function);

/* message.c: a report's own words, as a title has them. */

/* Appends the text with each number as N or ADDR, and each symbol as its function's name. */
void message_append_scrubbed(pfz_buf *title, pfz_span text);
/* The same for a warning's message, in the wording of the newest kernel. */
void message_append_warning(pfz_buf *title, pfz_span text);

/* Whether the text is a C expression, as x86 prints one in the place of a warning's message. */
bool message_is_condition(pfz_span text);
/* Whether a kernel under load prints the line at any time, even in the middle of a report. */
bool message_is_routine(pfz_span text);

#endif
