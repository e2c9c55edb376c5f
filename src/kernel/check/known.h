/* The bugs that released kernels are known to have. check/known_bugs.def is their table. */
#ifndef PFZ_CHECK_KNOWN_H
#define PFZ_CHECK_KNOWN_H

#include "kernel/check/setup.h"
#include "kernel/check/violation.h"
#include "lib/base/text.h"

struct checker;

typedef struct known_bug {
    const char *name, *what, *titles, *seen_in, *fixed_in, *fix;
    /* Of a bug that an ABI check shows: whether it accounts for just this violation. */
    bool (*explains)(const struct checker *c, const violation *wrong);
    /* Of one that the kernel reports: the operation that may set it off, or NO_OP. */
    size_t (*trigger)(const prog *program);
    bool lasts; /* a silent one, until the next boot */
} known_bug;

extern const known_bug known_bugs[];
extern const size_t known_bug_count;

/* These give NULL where there is none. */

/* By its name, or by what it does, which is how perfuzz 0.2.0 titled it. */
const known_bug *known_bug_find(const char *name);
const known_bug *known_bug_of_violation(const struct checker *c, const violation *wrong);
const known_bug *known_bug_of_report(const check_setup *setup, const char *title,
                                     const prog *program);

bool known_bug_is_in(const known_bug *bug, uint32_t release);

typedef struct known_text {
    char text[64];
} known_text;

/* What follows a title wherever it is shown: " [known bug: NAME]", or nothing for NULL. */
known_text known_mark(const known_bug *bug);

/* pattern.c: titles as people type and paste them. */
/* Also those of a web page or a mail, such as the no-break space. False if there is none. */
bool title_skip_spaces(pfz_span *text);
/* In any case. * stands for any text, and any run of spaces for any other. */
bool title_fits(pfz_span pattern, const char *title);

#endif
