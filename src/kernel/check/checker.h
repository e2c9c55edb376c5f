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

/* opens.c, results.c, rings.c, counts.c and times.c: each judges the current operation. */

void check_open(checker *c);
void check_result(checker *c);
void check_poll(checker *c);
void check_mmap(checker *c);
void check_consume(checker *c);
void check_read(checker *c);
void check_work(checker *c);
void check_times(checker *c, event_state *counter, const uint64_t *words);
/* What the event counts once in each round of the current `work`, or NULL. */
const char *check_what_it_counts(const checker *c, const event_state *counter);
/* Those that the call surely breaks. */
size_t check_broken_rules(const checker *c, const event_state *opened, const open_call *call,
                          const pfz_attr_rule *broken[MAX_BROKEN_RULES]);

/* due.c */

/* Whether it runs whenever the current task does, and nothing drops what it has to write. */
bool check_follows_task(const checker *c, const event_state *each);
void due_add(const checker *c, const event_state *writer, uint32_t type, uint64_t count);
void due_note_operation(checker *c);
/* Before every operation, judged or not. */
void due_watch_silence(checker *c);
bool due_has_room(const checker *c, const event_state *owner, uint32_t type,
                  const ring_evidence *state);
void check_due(checker *c, event_state *owner, const uint64_t counts[RECORD_TYPES],
               const ring_evidence *state);

/* deferred.c */

/* What one `consume` met. Start from {0}. */
typedef struct deferred_tally {
    uint64_t awaited; /* a sample's cookie that no record has had yet, or 0 */
    bool has_lost;
} deferred_tally;

void deferred_note_work(checker *c);
void deferred_note_record(deferred_tally *tally, const checker *c, const event_state *writer,
                          const pfz_record *record);
void check_deferred(checker *c, event_state *owner, const deferred_tally *tally,
                    const ring_evidence *state);

/* records.c */

enum {
    RECORD_CHECKS = 15
};

/* What is wrong with a record, if one particular event wrote it. */
typedef struct record_faults {
    violation items[RECORD_CHECKS];
    size_t count;
    size_t passed; /* the checks before the first that fails, which tell best who wrote it */
} record_faults;

void check_record(const checker *c, const event_state *writer, const pfz_record *record,
                  record_faults *faults);

#endif
