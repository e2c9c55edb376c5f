/*
 * What a program has made so far, going by the results of its operations. Where it cannot be sure,
 * it says so, and the checks that depend on that are waived.
 */
#ifndef PFZ_CHECK_MODEL_H
#define PFZ_CHECK_MODEL_H

#include "check/check.h"
#include "target/rules.h"

#define FIELD(event, name) pfz_attr_get((event)->attr, PFZ_ATTR_##name)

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
    uint64_t id;      /* 0 when unknown */
    bool is_confined; /* opened by a user who may not see the kernel */
    unsigned counted; /* bit N: it surely counts task N */
    switch_state state;
    bool meddled; /* something may drop or stop its counts, or has moved its breakpoint */
    reading last;

    struct event *leader; /* itself, if it was opened as one */
    bool group_changed;   /* of a leader: members may have left, or unknown ones joined */

    struct event *output; /* leads to the one that stands for all that ever shared a ring with it */
    bool ring_overwrites, ring_scribbled, ring_has_strangers; /* of that one */
    bool aux_overwrites, aux_waits; /* which kinds of AUX area it has had */
    uint64_t aux_pages;             /* of the largest */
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
    int64_t paranoid;
    unsigned dropped, sabotaged, has_run_exec; /* bit N: task N */
    process processes[PROG_TASKS];
    process *process_of[PROG_TASKS];
    event events[PROG_MAX_OPS];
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
bool model_is_confined(const model *m);
/* Software events of every kind, whose samples do not skid and which are never multiplexed. */
bool event_is_software(const event *counter);
bool event_has_pmu(const event *counter, const char *name);

/* check.c */

/* The current operation's evidence, or nothing if it is shorter than `least`. */
pfz_bytes check_evidence(const model *m, size_t least);
bool check_is_on(const model *m, check_id check);
bool check_release_is_from(const model *m, uint64_t major, uint64_t minor);
/* A kernel newer than our tables may know bits and records that we take to be reserved. */
bool check_kernel_is_newer(const model *m);
/* Starts a violation at the current operation. The rest is set with the two macros. */
violation check_describe(const model *m, check_id check, const event *subject, const char *format,
                         ...) PFZ_PRINTF(4, 5);
void check_report(model *m, const violation *wrong);
/* The same, but as the known fault of that name, unless that is NULL. */
void check_report_as(model *m, const char *known_fault, violation wrong);
#define DETAIL(wrong, ...) snprintf((wrong).detail, sizeof(wrong).detail, __VA_ARGS__)
#define C_TEST(wrong, ...) snprintf((wrong).c_test, sizeof(wrong).c_test, __VA_ARGS__)

/* opens.c, rings.c and counts.c: each judges the current operation. */

void check_open(model *m, const event *opened);
void check_consume(model *m);
void check_read(model *m);
void check_work(model *m);

/* known.c: each names the fault of released kernels that may explain a violation, or gives NULL. */

/* `record` is empty when the ring is too broken to tell where one starts. */
const char *known_ring_fault(const model *m, const event *writer, pfz_bytes record);

const char *known_count_fault(const model *m, const event *counter);

/* records.c */

/* How many of the record's checks it passes, if `writer` wrote it; SIZE_MAX for all. */
size_t check_record(const model *m, const event *writer, const pfz_record *record,
                    violation *wrong);

#endif
