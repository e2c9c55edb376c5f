/*
 * What a program has made so far, going by the results of its operations. The generator and the
 * guidance ask it what exists, and the checks what to expect. Where it cannot be sure, it says so.
 */
#ifndef PFZ_MODEL_MODEL_H
#define PFZ_MODEL_MODEL_H

#include "common/prog/wire.h"
#include "common/target/rules.h"
#include "perfuzz/record.h"

#define FIELD(event, name) pfz_attr_get((event)->attr, PFZ_ATTR_##name)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `each` */
#define FOR_EACH_EVENT(m, each) for (event_state *each = (m)->first; each; (each) = (each)->next)

enum {
    NO_RING = -1,
    DEFAULT_MAX_CONTEXTS = 8,
    RECORD_TYPES = PFZ_RECORD_CALLCHAIN_DEFERRED + 1
};

typedef enum switch_state {
    IS_OFF,
    IS_ON,
    IS_UNSURE
} switch_state;

/* The last count or time seen of an event. */
typedef struct reading {
    bool valid;
    bool idle;   /* the event has been off ever since */
    size_t op;   /* NO_OP for the 0 that it starts with */
    size_t word; /* its place in what was read */
    uint64_t value;
} reading;

/* Of one type, since their ring was last consumed. */
typedef struct due_records {
    uint64_t count;
    const struct event_state *cause;
} due_records;

typedef struct event_state {
    op open; /* a shallow copy */
    size_t opened_at;
    pfz_attr *attr; /* as the kernel saw it */
    open_call call;
    uint64_t id; /* 0 when unknown */
    uint64_t max_stack;
    unsigned counted; /* bit N: it surely counts task N */
    switch_state state;
    bool may_miss_counts; /* through a filter, a BPF program, a limit or a new attr */
    bool has_bpf, has_new_period, may_be_closed;
    bool started_alone; /* it went on while its leader may have been on already */
    bool has_seen_exec, has_been_off;
    reading last, last_time;

    struct event_state *leader; /* itself, if it was opened as one */
    bool group_changed;         /* of a leader: members may have left, or unknown ones joined */

    struct event_state
        *output; /* leads to the one that stands for all that ever shared a ring with it */
    bool ring_overwrites, ring_scribbled, ring_has_unknown_writers; /* of that one */
    bool aux_overwrites, aux_waits; /* which kinds of AUX area it has had */
    uint64_t aux_pages;             /* of the largest */

    int ring; /* the name of its latest mapping, or NO_RING */
    uint64_t ring_pages;
    unsigned mappings;   /* of its ring, made through it */
    unsigned unmappings; /* those of them that are surely gone */
    bool ring_was_split; /* unmapped or moved in part */
    bool was_redirected;

    /* The event whose first mapping surely gets its records, for as long as that lasts; or NULL. */
    struct event_state *sink;
    switch_state paused; /* of such an event, as is the rest */
    bool was_paused, must_be_empty;
    due_records due[RECORD_TYPES];
    struct event_state *next;
} event_state;

typedef struct mapping {
    event_state *owner; /* NULL is none, or unknown */
    bool is_whole_ring;
} mapping;

/* Descriptors and mappings, which threads share. */
typedef struct process {
    event_state *events[PROG_EVENTS];
    mapping rings[PROG_RINGS];
} process;

typedef struct model {
    const prog *program; /* it may grow between steps */
    size_t at;           /* the next operation; the rest describes the time just before it */
    target kernel;       /* with the sysctls as they now are */
    uint64_t max_contexts, mlock_kb;

    prog_checker tasks;
    process processes[PROG_TASKS];
    uint64_t capabilities[PROG_TASKS];
    /* Bit N: task N has given up root, has failed on the way there, has run exec, or is about to
     * have an allocation fail. */
    unsigned dropped, half_dropped, has_run_exec, fails_next;
    bool has_forked, has_entered_cgroup;
    uint8_t forked_by[PROG_TASKS];

    event_state *first; /* all that were opened, in order */
    size_t event_count;
    unsigned named_events, named_rings; /* bit N: an operation has tried to make eN or rN */
    uint64_t remapped_pages;            /* of rings that were mapped already */
    uint64_t limited_pmus;              /* bit N: a cgroup's event of type N has had a REFRESH */

    size_t unknown_from; /* from here on, a race or a dead task hides which event is which */
    bool raced[PROG_MAX_OPS], has_races;
    size_t raced_consumes;
} model;

/* model.c */

model model_start(const prog *program, const target *kernel);
void model_finish(model *m);

process *model_process(model *m, unsigned task);
/* What an argument of the next operation most likely names, or NULL. */
event_state *model_likely_event(model *m, arg_id id);
/* What it surely names, or NULL. */
event_state *model_event(model *m, arg_id id);
/* The PMU that an open is meant for, or NULL when the target has none such. */
const pmu *model_pmu_of(const op *open, const target *kernel);
/* Of an open that would come next. It points at that open's own attr. */
open_call model_call_of(model *m, const op *open);
/* The event that the next operation would open. Free its attr. */
event_state model_describe_open(model *m);
/* The privileges that the task of such an operation lacks. */
unsigned model_denied(const model *m, const op *step);

event_state *model_output_of(event_state *writer);
bool model_is_off(const event_state *counter);
bool model_group_has_hardware(const model *m, const event_state *leader);
/* A bound on the bytes of the event's samples. */
uint64_t model_largest_sample(const model *m, const event_state *writer);
/* Software events of every kind, whose samples do not skid and which are never multiplexed. */
bool event_is_software(const event_state *counter);
bool event_has_pmu(const event_state *counter, const char *name);

/* outcomes.c */

/* How a call may end. Without a fault it may also succeed. */
typedef struct outcomes {
    uint64_t errors; /* bit N: errno N */
    int error;       /* for the fault */
    const char *fault;
} outcomes;

/* Of the next operation. False if the model cannot tell. */
bool model_predict(model *m, outcomes *all);
/* Whether the process of the next operation has the event's ring mapped. */
bool model_holds_ring(model *m, const event_state *owner);
bool model_never_had_ring(const event_state *counter);

/* races.c */

/*
 * For a whole program, before its first step. Without this, none is taken to race. The operation
 * `ordered`, unless it is NO_OP, is taken to have won its race with the next.
 */
void model_find_races(model *m, const op_result *results, size_t ordered);
/* The first of two racing operations that must end as one of their two orders would; or NO_OP. */
size_t model_race_of_two_orders(const prog *program, const op_result *results);

/* steps.c */

/* Takes in the next operation, which had this result. */
void model_step(model *m, op_result result);
/* False for an operation whose effect on events is unknown. */
bool model_follows(op_kind kind);
/* True for one that has none. */
bool model_ignores(op_kind kind);

#endif
