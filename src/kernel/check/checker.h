/* What the checks share while they follow the model through one run of a program. */
#ifndef PFZ_CHECK_CHECKER_H
#define PFZ_CHECK_CHECKER_H

#include "common/model/model.h"
#include "common/prog/evidence.h"
#include "kernel/check/setup.h"
#include "kernel/check/violation.h"

typedef struct checker {
    model *m; /* just before the operation that is judged */
    const op *step;
    op_result result;
    const check_setup *setup;
    const evidence *seen;
    violations *found;
    pfz_decoder *decoder;
    const op_result *results;
    const op_plan *plans;
    pfz_bytes record; /* the one being judged, if any */
} checker;

/* findings.c */

/* The current operation's evidence, or nothing if it is shorter than `least`. */
pfz_bytes check_evidence(const checker *c, size_t least);
bool check_is_on(const checker *c, check_id check);
violation check_describe(const checker *c, check_id check, const event_state *subject,
                         const condition conditions[MOST_CONDITIONS], const char *title, ...)
    PFZ_PRINTF(5, 6);
void check_report(checker *c, violation wrong);

/* clang-format off */
/* At the current operation. The title is a format and its arguments, in parentheses. */
#define VIOLATION(c, check, subject, title, ...) \
    check_describe(c, CHECK_##check, subject, (const condition[MOST_CONDITIONS]){__VA_ARGS__}, UNPACK title)
#define UNPACK(...) __VA_ARGS__
#define REPORT(c, ...) check_report(c, VIOLATION(c, __VA_ARGS__))

/* Operands. Only those of the first condition need a value. */
#define SEEN_AT(what, name, value, at) {QUANTITY_##what, name, (uint64_t)(value), (int64_t)(at)}
#define SEEN(what, value) SEEN_AT(what, NULL, value, 0)
#define AT(what, at) SEEN_AT(what, NULL, 0, at)
#define UNKNOWN(what) {QUANTITY_##what, .is_unknown = true}
#define NUMBER(value) SEEN(NUMBER, value)
#define CONSTANT(name) SEEN_AT(NUMBER, "PERF_" #name, PFZ_##name, 0)
#define ERROR(name) SEEN_AT(NUMBER, #name, name, 0)
/* clang-format on */

/* A `read`'s word, as a meter's latest. */
reading check_reading(const checker *c, const event_state *counter, const uint64_t *words,
                      size_t word);
operand check_growth(const char *name, reading now, reading earlier);
condition check_against(const char *name, reading now, relation is, reading earlier);
void check_report_since(checker *c, reading earlier, violation wrong);
#define REPORT_SINCE(c, earlier, ...) check_report_since(c, earlier, VIOLATION(c, __VA_ARGS__))
/* Where a breakpoint of that source lies. */
operand check_watched_address(const checker *c, event_source source, uint64_t offset);

/* Each of these judges the current operation. */

void check_open(checker *c);
void check_result(checker *c);
void check_death(checker *c);
void check_poll(checker *c);
void check_signals(checker *c);
void check_mmap(checker *c);
void check_consume(checker *c);
void check_read(checker *c);
void check_work(checker *c);

/* results.c */

void check_outcome(checker *c, const event_state *named, const outcomes *right);

/* times.c */

void check_times(checker *c, event_state *counter, const uint64_t *words);
/* A time, or a clock's count, against the clock around the operations. */
void check_duration(checker *c, const event_state *counter, meter_id id, reading now);

/* opens.c */

/* Those that the call surely breaks. */
size_t check_broken_rules(const checker *c, const event_state *opened, const open_call *call,
                          const pfz_attr_rule *broken[MAX_BROKEN_RULES]);

#endif
