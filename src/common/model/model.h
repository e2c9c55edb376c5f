/*
 * What a program has made so far, going by the results of its operations. The generator and the
 * guidance ask it what exists, and the checks what to expect. Where it cannot be sure, it says so.
 */
#ifndef PFZ_MODEL_MODEL_H
#define PFZ_MODEL_MODEL_H

#include "common/model/state.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `each` */
#define FOR_EACH_EVENT(m, each) for (event_state *each = (m)->first; each; (each) = (each)->next)

enum {
    DEFAULT_MAX_CONTEXTS = 8,
    NO_CGROUP = -1,
    SURE_INTERRUPT_US = 5000 /* after an overflow, for a hardware PMU or an emulated one */
};

typedef struct mapping {
    event_state *owner; /* NULL is none, or unknown */
    bool is_whole_ring;
} mapping;

/* Descriptors and mappings, which threads share. */
typedef struct process {
    event_state *events[PROG_EVENTS];
    mapping rings[PROG_RINGS];
    bool bpf_drops[PROG_BPFS];
    int cgroup;
} process;

typedef enum event_signal {
    SIGNAL_IO,
    SIGNAL_TRAP,
    SIGNAL_LIMIT
} event_signal;

/* Those that the next operation's task gets while it runs. */
typedef struct due_signals {
    range count;
    const event_state *cause;
    bool has_other_causes;
    switch_state is_at_limit; /* the last one comes as REFRESH's limit is reached */
} due_signals;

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
    bool has_forked, has_entered_cgroup, has_hotplug, has_set_rate, has_copies;
    bool has_failed_allocation, has_tracing_bpf, has_just_run_exec;
    uint8_t forked_by[PROG_TASKS];
    int64_t cpus[PROG_TASKS]; /* the one that each task is bound to, or ANY_CPU */
    /* What only a whole run tells: a signal's handler ran, and it disabled the events. */
    bool has_signals, may_be_disabled;
    due_signals signals[SIGNAL_LIMIT];
    bool may_be_under_way[SIGNAL_LIMIT]; /* such a signal, at any time from now on */

    event_state *first; /* all that were opened, in order */
    size_t event_count, breakpoints, watchpoints, uprobes;
    ring_state *rings;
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
/* Whether the kernel has no cause to lower perf_event_max_sample_rate by itself. */
bool model_knows_rate(const model *m);
/* The tasks that end with the next operation, as a mask. */
unsigned model_ending_tasks(const model *m);
/* Whether the process of the next operation has the event's ring mapped, and whether any has. */
bool model_holds_ring(const model *m, const event_state *owner);
bool model_has_mapped(const model *m, const event_state *owner);
bool model_never_had_ring(const event_state *counter);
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

static inline void may_fail(outcomes *all, bool applies, int error)
{
    all->errors |= applies ? PFZ_BIT(error) : 0;
}

/* Where a call has several faults, the kernel may name any of them. */
static inline void must_fail(outcomes *all, bool applies, int error, const char *fault)
{
    may_fail(all, applies, error);
    if (applies && !all->fault)
        *all = (outcomes){all->errors, error, fault};
}

/* Of the next operation, unless that is an open. False if the model cannot tell. */
bool model_predict(model *m, outcomes *all);

/* opens.c */

/*
 * How the next operation, which would open that event, may end if it breaks no rule. False if the
 * model cannot tell.
 */
bool model_predict_open(model *m, const event_state *opened, outcomes *all);

/* sources.c */

/* Of an open, or of a MODIFY_ATTRIBUTES. */
event_source source_of(const op *step, const pfz_attr *attr, const open_call *call);
/* What is left of it once the filter is set. */
event_source source_under_filter(const event_state *counter, const char *filter,
                                 const target *kernel);
/* Such as "page faults". */
const char *source_name(event_source source);
/* A workload that sets it off, or WORK_LIMIT. */
work_kind source_work(event_source source);
/* Equal for two events whose records have the same clock. */
uint64_t model_clock_of(const event_state *counter);
/* Whether the event's copy in the task is enabled, and whether it is on the PMU as the task runs.
 */
switch_state model_is_enabled(const model *m, const event_state *counter, unsigned task);
switch_state model_runs_with(const model *m, const event_state *counter, unsigned task);
/* Whether the event may run at all during the next operation. */
bool model_may_run(const model *m, const event_state *counter);
bool model_may_throttle(const model *m, const event_state *counter);
/* How often the next operation's workload does what it is named for. */
range model_rounds(const model *m, op_result result);
/* What the event counts during the next operation. For a clock, the least is in nanoseconds. */
range model_occurrences(const model *m, const event_state *counter, op_result result);

/* ledger.c */

/*
 * Enters what the events count, write and signal during the next operation. Only checks need it,
 * and they call it before each step.
 */
void model_account(model *m, op_result result);

/* side_band.c */

switch_state event_asks_for(const event_state *writer, uint32_t type);
/* Gives whether a writer that sends SIGIO may write anything. */
bool model_account_side_band(model *m, op_result result);

/* rings.c */

ring_state *ring_new(model *m, event_state *owner, uint64_t pages, bool overwrites);
/* `from` says all but their count. */
void ring_write(model *m, event_state *writer, origin from, range count);
void ring_consume(ring_state *ring, bool is_raced);
/* Its owner's counts and times have just gone to its control page. */
void ring_publish(ring_state *ring);
range model_record_bytes(const model *m, const event_state *writer, uint32_t type);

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
