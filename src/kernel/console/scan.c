/* Deals the lines of a log out to its reports, in one pass. Several CPUs may print at once. */
#include "kernel/console/line.h"
#include "kernel/console/report.h"
#include "kernel/console/title.h"

enum {
    MOST_OPEN = 16,      /* reports, and warnings that have yet to print their first line */
    MOST_LINES = 1000,   /* from a report's first line to its last */
    MOST_CUT_LINES = 20, /* from "cut here" to the first line */
};

typedef struct open_report {
    title_draft draft;
    size_t offset, line_number; /* of its first line */
    caller_id caller;
    const char *const *sequels; /* that may still come */
    pfz_buf object;             /* for FORM_EACH_COUNT */
    bool is_closed;
    bool takes_any_caller; /* it has asked other CPUs for their traces */
} open_report;

/* A "cut here" line, after which a warning prints its own words. */
typedef struct cut {
    size_t line_number; /* 0 for an unused entry */
    caller_id caller;
    pfz_buf message;
} cut;

typedef struct scanner {
    open_report reports[MOST_OPEN]; /* a ring, in the order of their first lines */
    size_t begun, delivered;
    cut cuts[MOST_OPEN];
    size_t cut_count;
    size_t line_number, oops_line_number;
    bool boot_has_report;
    report_visitor visit;
    void *context;
    bool is_stopped;
} scanner;

static bool same_caller(caller_id a, caller_id b)
{
    return a == b || a == 0 || b == 0;
}

static open_report *report_at(scanner *s, size_t index)
{
    return &s->reports[index % MOST_OPEN];
}

static void deliver_oldest(scanner *s)
{
    open_report *oldest = report_at(s, s->delivered++);
    report found = {.offset = oldest->offset};
    title_write(&oldest->draft, found.title, sizeof found.title);
    title_free(&oldest->draft);
    pfz_buf_free(&oldest->object);
    s->is_stopped = s->is_stopped || !s->visit(&found, s->context);
}

static void deliver_finished(scanner *s)
{
    while (s->delivered < s->begun) {
        const open_report *oldest = report_at(s, s->delivered);
        if (!oldest->is_closed && s->line_number - oldest->line_number < MOST_LINES)
            return;
        deliver_oldest(s);
    }
}

static open_report *report_of(scanner *s, caller_id caller)
{
    for (size_t i = s->begun; i-- > s->delivered;) {
        if (same_caller(report_at(s, i)->caller, caller))
            return report_at(s, i)->is_closed ? NULL : report_at(s, i);
    }
    return NULL;
}

static open_report *newest_without_function(scanner *s)
{
    for (size_t i = s->begun; i-- > s->delivered;) {
        open_report *r = report_at(s, i);
        if (!r->is_closed && r->draft.wants_frames && r->draft.guilty.size == 0)
            return r;
    }
    return NULL;
}

static cut *cut_of(scanner *s, caller_id caller)
{
    for (size_t age = 1; age <= PFZ_MIN(s->cut_count, MOST_OPEN); age++) {
        cut *c = &s->cuts[(s->cut_count - age) % MOST_OPEN];
        if (c->line_number && s->line_number - c->line_number > MOST_CUT_LINES)
            break;
        if (c->line_number && same_caller(c->caller, caller))
            return c;
    }
    return NULL;
}

static void take_cut(scanner *s, caller_id caller)
{
    static const char *const bug_alone[] = {"kernel BUG at ", NULL};
    cut *earlier = cut_of(s, caller), *c = &s->cuts[s->cut_count++ % MOST_OPEN];
    if (earlier)
        earlier->line_number = 0;
    c->line_number = s->line_number;
    c->caller = caller;
    pfz_buf_truncate(&c->message, 0);

    /* A message comes before the cut of its BUG, but after that of its WARN. */
    open_report *own = report_of(s, caller);
    if (own && own->sequels && own->draft.kind->form == FORM_MESSAGE)
        own->sequels = bug_alone;
    else if (own && !own->sequels)
        own->is_closed = true;
}

static void offer_message(scanner *s, const log_line *line)
{
    cut *c = cut_of(s, line->caller);
    if (c && c->message.size == 0 && !message_is_routine(line->text))
        pfz_buf_append(&c->message, line->text.data, line->text.size);
}

static void take_plain_line(scanner *s, const log_line *line)
{
    static const char *const backtrace_starts[] = {"Sending NMI from CPU", "NMI backtrace for cpu",
                                                   NULL};
    offer_message(s, line);
    if (pfz_span_starts(line->text, "Linux version ")) {
        s->boot_has_report = false;
        s->oops_line_number = 0;
        while (s->delivered < s->begun)
            deliver_oldest(s);
    }
    open_report *own = report_of(s, line->caller), *waiting = newest_without_function(s);
    if (waiting && line_starts_any(line->text, backtrace_starts))
        waiting->takes_any_caller = true;
    if (waiting && waiting->takes_any_caller && (!own || own->line_number < waiting->line_number))
        own = waiting;
    if (own) {
        title_add_line(&own->draft, line->text);
        own->is_closed = pfz_span_starts(line->text, "---[ end ");
    }
}

static bool is_panic_over_earlier_report(const scanner *s, pfz_span text)
{
    bool after_oops = s->oops_line_number && s->line_number - s->oops_line_number < MOST_LINES;
    return (s->boot_has_report && kind_is_panic_on_report(text)) ||
           (after_oops && kind_is_panic_on_exit(text));
}

/* Whether a line that could begin a report belongs to the one that its caller is printing. */
static bool continues(open_report *own, const report_kind *kind, pfz_span text, pfz_span rest)
{
    if (own->sequels && line_has_any(text, own->sequels)) {
        own->sequels = kind->sequels;
        return true;
    }
    if (kind != own->draft.kind)
        return false;
    if (kind->form == FORM_EACH_COUNT)
        return pfz_span_equals(line_before(rest, " "), pfz_buf_string(&own->object));
    return title_move_to_next_task(&own->draft);
}

static open_report *begin_report(scanner *s, caller_id caller, size_t offset)
{
    if (s->begun - s->delivered == MOST_OPEN)
        deliver_oldest(s);
    open_report *r = report_at(s, s->begun++);
    *r = (open_report){.offset = offset, .line_number = s->line_number, .caller = caller};
    s->boot_has_report = true;
    return r;
}

static void take_first_line(scanner *s, const log_line *line, const report_kind *kind,
                            pfz_span rest, size_t offset)
{
    pfz_span message = {0};
    cut *c = cut_of(s, line->caller);
    if (kind->form == FORM_MESSAGE) {
        offer_message(s, line);
    } else if (c) {
        message = pfz_span_of_buf(&c->message);
        c->line_number = 0;
    }
    if (pfz_span_has(line->text, " [#"))
        s->oops_line_number = s->line_number;

    open_report *own = report_of(s, line->caller);
    if (own && kind->form != FORM_NO_REPORT && continues(own, kind, line->text, rest)) {
        if (own->draft.kind->form == FORM_MESSAGE) {
            title_draft words = own->draft;
            title_begin(&own->draft, kind, line->text, rest, pfz_span_of_buf(&words.head));
            title_free(&words);
        }
        return;
    }
    if (own)
        own->is_closed = true;
    if (kind->form == FORM_NO_REPORT || is_panic_over_earlier_report(s, line->text))
        return;
    own = begin_report(s, line->caller, offset);
    own->sequels = kind->sequels;
    title_begin(&own->draft, kind, line->text, rest, message);
    if (kind->form == FORM_EACH_COUNT)
        pfz_buf_append(&own->object, rest.data, line_before(rest, " ").size);
}

void report_each(pfz_span console, report_visitor visit, void *context)
{
    scanner s = {.visit = visit, .context = context};
    pfz_lines lines = {console};
    log_line line;
    for (pfz_span raw, rest; !s.is_stopped && pfz_lines_next(&lines, &raw);) {
        if (raw.size == 0)
            continue;
        line_parse(raw, &line);
        s.line_number++;
        const report_kind *kind = kind_of(line.text, &rest);
        if (kind)
            take_first_line(&s, &line, kind, rest, (size_t)(raw.data - console.data));
        else if (pfz_span_has(line.text, "[ cut here ]"))
            take_cut(&s, line.caller);
        else
            take_plain_line(&s, &line);
        deliver_finished(&s);
    }
    while (s.delivered < s.begun)
        deliver_oldest(&s);
    for (size_t i = 0; i < MOST_OPEN; i++)
        pfz_buf_free(&s.cuts[i].message);
}
