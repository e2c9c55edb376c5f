/* The lines that begin a report. */
#ifndef PFZ_CONSOLE_KIND_H
#define PFZ_CONSOLE_KIND_H

#include "lib/base/text.h"

/* What a title has after the kind's name. */
typedef enum title_form {
    FORM_NO_REPORT,  /* the line only looks like one */
    FORM_ALONE,      /* nothing */
    FORM_FUNCTION,   /* the guilty function */
    FORM_WORD,       /* the line's next word, and the guilty function */
    FORM_SUBJECT,    /* the line up to " in " or the like, and the guilty function */
    FORM_REST,       /* the rest of the line */
    FORM_MESSAGE,    /* the whole line, unless the WARN or BUG that it belongs to follows */
    FORM_WARNING,    /* the guilty function, and the message before the line */
    FORM_HUNG_TASK,  /* the guilty function of the task that is most to blame */
    FORM_RACE,       /* the two functions that the line names */
    FORM_UNWINDER,   /* the line up to " at ", and the function that it names */
    FORM_LEAK,       /* the guilty function of kmemleak's own kind of trace */
    FORM_EACH_COUNT, /* nothing; the line comes once for each counter of the object that it names */
} title_form;

typedef struct report_kind {
    const char *start;
    const char *also; /* must occur later in the line, unless NULL */
    const char *name;
    title_form form;
    /* A later line with one of these belongs to this report, though it could begin one. */
    const char *const *sequels;
} report_kind;

/* The kind that the line begins, or NULL. `rest` gets what follows the kind's start. */
const report_kind *kind_of(pfz_span text, pfz_span *rest);

/* Whether the line is a panic that some earlier report has asked for. */
bool kind_is_panic_on_report(pfz_span text);
/* Whether it is a panic over the task that an oops has killed. */
bool kind_is_panic_on_exit(pfz_span text);

/* The name of the detector that this line says is off, or NULL. */
const char *kind_detector_lost(pfz_span text);

#endif
