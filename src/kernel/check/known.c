#include "kernel/check/known.h"

#include "kernel/check/triggers.h"

#include <stdio.h>
#include <string.h>

const known_bug known_bugs[] = {
#define SILENT(name, what, titles, seen_in, fixed_in, fix, test) \
    {name, what, titles, seen_in, fixed_in, fix, .explains = (test)},
#define REPORTED(name, what, titles, seen_in, fixed_in, fix, test) \
    {name, what, titles, seen_in, fixed_in, fix, .trigger = (test)},
#define LASTING(name, what, titles, seen_in, fixed_in, fix, test) \
    {name, what, titles, seen_in, fixed_in, fix, .explains = (test), .lasts = true},
#include "kernel/check/known_bugs.def"
};

const size_t known_bug_count = PFZ_COUNT(known_bugs);

const known_bug *known_bug_find(const char *name)
{
    for (const known_bug *bug = known_bugs; bug < known_bugs + known_bug_count; bug++) {
        if (pfz_span_is(pfz_span_of(name), bug->name) || strcmp(name, bug->what) == 0)
            return bug;
    }
    return NULL;
}

bool known_bug_is_in(const known_bug *bug, uint32_t release)
{
    for (pfz_span rest = pfz_span_of(bug->fixed_in), word; pfz_span_next_word(&rest, &word);) {
        uint32_t fixed = release_parse(word);
        bool is_backport = fixed != RELEASE_SERIES(fixed) && rest.size;
        if (release >= fixed && (!is_backport || RELEASE_SERIES(release) == RELEASE_SERIES(fixed)))
            return false;
    }
    return release >= release_parse(pfz_span_of(bug->seen_in));
}

static bool has_title(const known_bug *bug, const char *title)
{
    for (pfz_span rest = pfz_span_of(bug->titles), pattern; rest.size;) {
        pfz_span_cut(&rest, '|', &pattern);
        if (title_fits(pattern, title))
            return true;
    }
    return false;
}

/* A release before the first one seen may have the bug too, but one with the fix may not. */
static bool is_expected(const known_bug *bug, const check_setup *setup)
{
    uint32_t release = setup->kernel->release_number;
    return known_bug_is_in(bug, release) || (known_bug_is_in(bug, setup->other_release) &&
                                             release < release_parse(pfz_span_of(bug->seen_in)));
}

static const known_bug *bug_that_explains(const checker *c, const violation *wrong)
{
    for (const known_bug *bug = known_bugs; bug < known_bugs + known_bug_count; bug++) {
        if (bug->explains && is_expected(bug, c->setup) && has_title(bug, wrong->title) &&
            bug->explains(c, wrong))
            return bug;
    }
    return NULL;
}

/* An event that a bug keeps from counting never uses up its REFRESH, and so its group goes on. */
static const known_bug *bug_that_outlasts_limit(const checker *c, const violation *wrong)
{
    FOR_EACH_EVENT (c->m, each) {
        const event_state *limited = each->has_used_up_limit ? each : each->leader;
        if (each->opened_at == wrong->subject && limited->has_used_up_limit)
            return bug_that_explains(
                c, &(violation){.check = CHECK_NOTIFICATION,
                                .title = "ABI notification: too few overflows come",
                                .subject = limited->opened_at});
    }
    return NULL;
}

const known_bug *known_bug_of_violation(const checker *c, const violation *wrong)
{
    const known_bug *bug = bug_that_explains(c, wrong);
    bool is_excess = wrong->check == CHECK_COUNT_DISABLED || strstr(wrong->title, ": too many ") ||
                     strstr(wrong->title, "while its event is disabled");
    return bug || !is_excess ? bug : bug_that_outlasts_limit(c, wrong);
}

const known_bug *known_bug_of_report(const check_setup *setup, const char *title,
                                     const prog *program)
{
    for (const known_bug *bug = known_bugs; bug < known_bugs + known_bug_count; bug++) {
        if (bug->trigger && is_expected(bug, setup) && has_title(bug, title) &&
            bug->trigger(program) != NO_OP)
            return bug;
    }
    return NULL;
}

known_text known_mark(const known_bug *bug)
{
    known_text mark = {""};
    if (bug)
        snprintf(mark.text, sizeof mark.text, " [known bug: %s]", bug->name);
    return mark;
}
