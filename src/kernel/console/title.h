/* Makes the title of one report, from its lines in order. */
#ifndef PFZ_CONSOLE_TITLE_H
#define PFZ_CONSOLE_TITLE_H

#include "kernel/console/kind.h"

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

#endif
