/*
 * What a program has made so far, going by the results of its operations. Where it cannot be sure,
 * it says so, and the checks that depend on that are waived.
 */
#ifndef PFZ_CHECK_MODEL_H
#define PFZ_CHECK_MODEL_H

#include "common/target/rules.h"
#include "kernel/check/check.h"

#define FIELD(event, name) pfz_attr_get((event)->attr, PFZ_ATTR_##name)

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `each` */
#define FOR_EACH_EVENT(m, each) \
    for (event *each = (m)->events; (each) < (m)->events + (m)->event_count; (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef enum switch_state {
    IS_OFF,
    IS_ON,
    IS_UNSURE
} switch_state;

/* The last count seen of an event. */
typedef struct reading {
    bool valid;
    bool idle;   /* the event has been off ever since */
    size_t op;   /* NO_OP for the 0 that it starts with */
    size_t word; /* its place in what was read */
    uint64_t value;
} reading;

typedef struct event {
    const op *open;
    size_t opened_at;
    pfz_attr *attr; /* as the kernel saw it */
    open_call call;
    uint64_t id; /* 0 when unknown */
    uint64_t max_stack;
    unsigned counted; /* bit N: it surely counts task N */
    switch_state state;
    bool meddled; /* something may drop or stop its counts, or has moved its breakpoint */
    bool has_bpf, has_new_period, may_be_closed;
    bool started_alone; /* it went on while its leader may have been on already */
    bool has_seen_exec;
    reading last;

    struct event *leader; /* itself, if it was opened as one */
    bool group_changed;   /* of a leader: members may have left, or unknown ones joined */

    struct event *output; /* leads to the one that stands for all that ever shared a ring with it */
    bool ring_overwrites, ring_scribbled, ring_has_strangers; /* of that one */
    bool aux_overwrites, aux_waits; /* which kinds of AUX area it has had */
    uint64_t aux_pages;             /* of the largest */

    unsigned mappings;      /* of its ring, made through it */
    bool ring_was_diverted; /* unmapped, paused, or replaced by another event's */
    bool ring_was_split;    /* unmapped or moved in part */
    unsigned unmappings;    /* those of them that are surely gone */
    uint64_t deferred_due;  /* since the ring was last consumed */
    const struct event *deferred_by;
} event;

/* Descriptors and mappings, which threads share. NULL is none, or unknown. */
typedef struct process {
    event *events[PROG_EVENTS];
    event *rings[PROG_RINGS];
} process;

typedef struct model {
    const check_setup *setup;
    const prog *program;
    const op_result *results;
    const evidence *seen;
    violations *found;
    pfz_decoder *decoder;

    size_t at;       /* the operation being judged; the rest describes the time just before it */
    size_t blind_at; /* from here on, a race or a dead task hides which event is which */
    bool raced[PROG_MAX_OPS];
    size_t raced_ring_ops;
    target kernel; /* with the sysctls as they now are */
    bool has_races, has_forked, has_entered_cgroup;
    uint64_t limited_pmus; /* bit N: a cgroup's event of type N has had a REFRESH */
    int64_t paranoid;
    uint64_t max_contexts, mlock_kb;
    unsigned dropped, sabotaged, has_run_exec; /* bit N: task N */
    unsigned half_dropped;                     /* likewise: a `drop` has failed on the way */
    uint64_t capabilities[PROG_TASKS];
    pfz_bytes record; /* the one being judged, if any */
    process processes[PROG_TASKS];
    process *process_of[PROG_TASKS];
    event *events; /* with room for one for each operation */
    size_t event_count;
} model;

/* model.c */

void model_start(model *m);
void model_finish(model *m);
/* Fills in all but the id. Free its attr, or hand it to model_step. */
event model_describe_open(model *m);
/* Takes in the effect of the operation `at`. */
void model_step(model *m, event *opened);

event *model_event(const model *m, arg_id id);
event *model_ring(const model *m);
event *model_output_of(event *writer);
bool model_is_off(const event *counter);
bool model_group_has_hardware(const model *m, const event *leader);
/* What the task of the current operation lacks. */
unsigned model_denied(const model *m);
/* A bound on the bytes of the event's samples. */
uint64_t model_largest_sample(const model *m, const event *writer);
/* Software events of every kind, whose samples do not skid and which are never multiplexed. */
bool event_is_software(const event *counter);
bool event_has_pmu(const event *counter, const char *name);

/* check.c */

/* The current operation's evidence, or nothing if it is shorter than `least`. */
pfz_bytes check_evidence(const model *m, size_t least);
bool check_is_on(const model *m, check_id check);
/* Starts a violation at the current operation. The rest is set with the two macros. */
violation check_describe(const model *m, check_id check, const event *subject, const char *format,
                         ...) PFZ_PRINTF(4, 5);
void check_report(model *m, const violation *wrong);
#define DETAIL(wrong, ...) snprintf((wrong).detail, sizeof(wrong).detail, __VA_ARGS__)
#define C_TEST(wrong, ...) snprintf((wrong).c_test, sizeof(wrong).c_test, __VA_ARGS__)

/* opens.c, rings.c and counts.c: each judges the current operation. */

void check_open(model *m, const event *opened);
void check_mmap(model *m);
void check_consume(model *m);
void check_read(model *m);
void check_work(model *m);
/* Those that the call surely breaks. */
size_t check_broken_rules(const model *m, const event *opened, const open_call *call,
                          const pfz_attr_rule *broken[MAX_BROKEN_RULES]);

/* deferred.c */

/* What one `consume` met. Start from {0}. */
typedef struct deferred_tally {
    uint64_t records;
    uint64_t awaited; /* a sample's cookie that no record has had yet, or 0 */
    bool has_lost;
} deferred_tally;

void deferred_note_work(model *m);
void deferred_note_record(deferred_tally *tally, const model *m, const event *writer,
                          const pfz_record *record);
void check_deferred(model *m, event *owner, const deferred_tally *tally,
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

void check_record(const model *m, const event *writer, const pfz_record *record,
                  record_faults *faults);

#endif
