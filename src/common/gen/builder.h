/* The generator's inside: a program being built, and the model of what it should have made. */
#ifndef PFZ_GEN_BUILDER_H
#define PFZ_GEN_BUILDER_H

#include "common/gen/gen.h"
#include "common/model/model.h"

enum {
    NO_EVENT = -1,
    NO_TASK = -1,
    MOST_COPIES = 280 /* of one open, which must not look stuck */
};

typedef struct builder {
    const generator *gen;
    const target *kernel;
    pfz_rng *rng;
    prog *program;
    model m;
    bool attr_only;           /* only the attr will be used, so break no rule of the call */
    unsigned task;            /* runs what is emitted next */
    unsigned reserved_events; /* for operations that will follow */
} builder;

builder builder_start(const generator *gen, pfz_rng *rng);
/* Gives the program. */
prog *builder_finish(builder *b);
/* Appends the operation, as if it goes as meant. One that cannot come next is dropped. */
bool builder_emit(builder *b, op step);

/* One argument, for EMIT. */
typedef struct arg_value {
    arg_id id;
    uint64_t value;
} arg_value;

op builder_op(const builder *b, op_kind kind, const arg_value *args, size_t count);

/* clang-format off */
#define WITH(id, value) {ARG_##id, (uint64_t)(value)}
/* clang-format on */
/* An operation of the current task. At most one of its arguments may draw a random number. */
#define MAKE(b, kind, ...)                                       \
    builder_op((b), OP_##kind, (const arg_value[]){__VA_ARGS__}, \
               PFZ_COUNT(((const arg_value[]){__VA_ARGS__})))
#define EMIT(b, kind, ...) builder_emit((b), MAKE((b), kind, __VA_ARGS__))
#define EMIT_BARE(b, kind) builder_emit((b), op_make(OP_##kind, (b)->task))

#define CHANCE(b, percent) pfz_rng_percent((b)->rng, (percent))
#define BELOW(b, bound) pfz_rng_below((b)->rng, (bound))
#define BETWEEN(b, low, high) pfz_rng_between((b)->rng, (low), (high))
#define GET(attr, field) pfz_attr_get((attr), PFZ_ATTR_##field)
#define SET(attr, field, value) pfz_attr_set((attr), PFZ_ATTR_##field, (uint64_t)(value))

/* The latest open with that name, and the latest event that such an open has made. */
op *builder_open_of(const builder *b, int name);
const event_state *builder_event(const builder *b, int name);
open_call builder_call_of(builder *b, const op *open);
bool builder_is_privileged(const builder *b);
/* The number of a random set bit, or -1. */
int builder_pick(builder *b, uint64_t mask);
uint64_t builder_pick_cpu(builder *b);
unsigned builder_breakpoints(builder *b);
/* These are masks: what the current task holds, and the tasks that live. */
unsigned builder_held_events(builder *b);
unsigned builder_held_rings(builder *b);
unsigned builder_live_tasks(const builder *b);
/* Those that any task holds. */
unsigned builder_open_events(builder *b);

/* kinds.c: which event. */

typedef enum event_kind {
    KIND_ANY,
    KIND_HARDWARE,
    KIND_CACHE,
    KIND_RAW,
    KIND_SOFTWARE,
    KIND_CLOCK,
    KIND_TRACEPOINT,
    KIND_BREAKPOINT,
    KIND_DYNAMIC,
    KIND_KPROBE,
    KIND_UPROBE,
    KIND_MODULE,
    KIND_LIMIT,
} event_kind;

/*
 * Sets the type and configuration of an event whose PMU has the abilities and may share a group
 * with `leader`. Falls back on another kind. Returns the PMU.
 */
const pmu *choose_event(builder *b, op *open, event_kind wanted, uint64_t abilities,
                        const pmu *leader);
void fill_breakpoint(builder *b, op *step);
void fill_dynamic(builder *b, op *open, const pmu *unit);

/* triggers.c: what makes an event fire. */

typedef struct trigger {
    const char *name;
    work_kind work;
    unsigned moments; /* at which it fires too */
} trigger;

extern const trigger tracepoint_triggers[], kprobe_triggers[];
extern const size_t tracepoint_trigger_count, kprobe_trigger_count;

/* Times at which an event is in an unusual state. */
typedef enum moment {
    DURING_EXIT = 1,     /* or exec */
    DURING_DELIVERY = 2, /* of a signal or a wake-up */
    BEFORE_SLEEP = 4,
    FOR_ANOTHER_TASK = 8 /* whose events then count it */
} moment;

const char *tracepoint_that_fires(moment when, pfz_rng *rng);
work_kind work_that_fires(const op *open);
/* A workload for one of the side-band records that the attr asks for, or WORK_LIMIT. */
work_kind work_for_side_band(const pfz_attr *attr, pfz_rng *rng);
uint64_t work_amount(work_kind work, pfz_rng *rng);
uint64_t work_most(work_kind work);

/* fields.c: the rest of a plausible attr. */

void fill_fields(builder *b, op *open, const pmu *unit, bool sampling);
uint64_t plausible_period(builder *b, const pfz_attr *attr);
bool is_clock(const pfz_attr *attr);
uint64_t slow_period(builder *b, const pfz_attr *clock);

/* force.c: making a rule's conditions true or false. */

void force_condition(const pfz_condition *condition, pfz_attr *attr, pfz_rng *rng);
/* Sets the flag that a rule asks for along with another. False if the rule is not of that form. */
bool supply_prerequisite(const pfz_attr_rule *rule, pfz_attr *attr, const uint64_t *accepted);
bool undo_rule(const pfz_attr_rule *rule, pfz_attr *attr);

/* open.c and invalid.c: whole opens. */

typedef struct open_request {
    gen_mode mode;
    int leader;
    event_kind kind;
    bool has_pid;
    pid_word pid;
    const char *fields;     /* attr text: flags to set or clear, where the target has them */
    bool samples_slowly;    /* in a long program, where a clock's interrupts would take most of the
                               time */
    const char *tracepoint; /* in place of `kind`, where the target has it */
} open_request;

gen_mode choose_mode(builder *b);
op plausible_open(builder *b, const open_request *request);
/* Changes its attr until it breaks no rule. */
void mend_open(builder *b, op *open);
/* These emit the open and return its event, or NO_EVENT when the program is full. */
int open_event(builder *b, open_request request);
int open_aux_leader(builder *b);
int emit_open(builder *b, op open);

op invalid_open(builder *b, const open_request *request);
void forget_event(op *open);
void set_boundary_field(pfz_attr *attr, pfz_rng *rng);

/* hardware.c: for PMUs that trace. */

/* Maps an AUX area beside the event's ring, if it has one. */
void emit_aux_area(builder *b, int event);
void make_address_filters(builder *b, const pmu *unit, pfz_buf *text);

/* actions.c: what programs do. */

void emit_work(builder *b, work_kind work);
void emit_ioctl(builder *b, int event, ioctl_request request);
/* Returns the ring, or NO_RING. */
int emit_mmap(builder *b, int event);
/* Causes one of the records beside samples that the attr asks for. */
void emit_side_band(builder *b, const pfz_attr *attr, bool surely);
/* Returns the child, or NO_TASK. */
int emit_fork(builder *b, child_kind as);
/* Gives the event what it needs to be of use: a ring, a signal, a filter, and enables it. */
void emit_attach(builder *b, int event);
/* Makes the event fire, in the task that it counts. */
void emit_trigger(builder *b, int event);
/* Looks at what the event has counted and written. */
void emit_collect(builder *b, int event);
void emit_action(builder *b);
/* One that neither waits nor starts a task. The task must hold an event. */
void emit_quick_action(builder *b);

/* scenarios.c: what the files of scenarios share. */

bool holds_event(builder *b, int event);
/* Opens and attaches an event. NO_EVENT when it is not expected to open. */
int start_event(builder *b, open_request request);
void add_members(builder *b, int leader, size_t count);
/* Makes the event fire, and looks at the result. */
void exercise_event(builder *b, int event);

void emit_scenario(builder *b);
void spin_past_tick(builder *b);
void scenario_across_ticks(builder *b);
void scenario_multiplexing(builder *b);
void scenario_tracing(builder *b);
void scenario_privileges(builder *b);

/* drivers.c */

void scenario_driver(builder *b);
void scenario_unloading(builder *b);

/* decidable.c */

void scenario_decidable(builder *b);
void scenario_at_limits(builder *b);
void scenario_one_source(builder *b);

/* scale.c, lifetimes.c, overflows.c and failures.c */

uint64_t large_ring_pages(builder *b);
void scenario_large_group(builder *b);
void scenario_all_descriptors(builder *b);
void scenario_deep_stack(builder *b);
void emit_linger(builder *b);
/* The rings and events that the current task holds. */
void emit_release_all(builder *b);
void scenario_lifetimes(builder *b);
void emit_reaction(builder *b, int event);
void scenario_own_overflow(builder *b);
void scenario_pending_overflow(builder *b);
void scenario_failing_allocation(builder *b);
void scenario_each_allocation_fails(builder *b);

#endif
