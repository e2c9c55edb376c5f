/* The model's events and rings. */
#ifndef PFZ_MODEL_STATE_H
#define PFZ_MODEL_STATE_H

#include "common/model/range.h"
#include "common/prog/wire.h"
#include "common/target/rules.h"
#include "perfuzz/record.h"

#define FIELD(event, name) pfz_attr_get((event)->attr, PFZ_ATTR_##name)

enum {
    NO_RING = -1,
    ANY_CPU = -1,
    EVERY_TASK = (1 << PROG_TASKS) - 1,
    RECORD_TYPES = PFZ_RECORD_CALLCHAIN_DEFERRED + 1,
    LARGEST_LOST = 72, /* a LOST record, with every sample id */
    MOST_ORIGINS = 48
};

/* What an event counts. sources.c says what sets each off. */
typedef enum event_source {
    COUNTS_UNKNOWN,
    COUNTS_NOTHING,
    COUNTS_TIME,
    COUNTS_FAULTS,
    COUNTS_SWITCHES,
    COUNTS_MIGRATIONS,
    COUNTS_STORES,
    COUNTS_LOADS,
    COUNTS_ACCESSES,
    COUNTS_CALLS,
    COUNTS_PROBED_CALLS,
    COUNTS_GETPPID,
    COUNTS_SYSTEM_CALLS,
    COUNTS_LIMIT
} event_source;

static inline bool source_is_breakpoint(event_source source)
{
    return source >= COUNTS_STORES && source <= COUNTS_CALLS;
}

/* What a read gives of an event. */
typedef enum meter_id {
    METER_COUNT,
    METER_ENABLED,
    METER_RUNNING,
    METER_LOST,
    METER_LIMIT
} meter_id;

typedef struct reading {
    bool valid;
    bool idle;     /* the event has been off ever since */
    bool is_rough; /* a time that may be of another CPU's clock */
    size_t op;     /* NO_OP for the 0 that it starts with, or was reset to */
    size_t word;   /* its place in what was read */
    uint64_t value;
} reading;

typedef struct meter {
    reading last;
    size_t since; /* the operation that read, opened or reset it */
    range growth;
    uint64_t idle_ns; /* of a time: for so long it has surely stood still since */
} meter;

/* Records of one type that one operation surely wrote. */
typedef struct origin {
    uint32_t type;
    unsigned task; /* PROG_TASKS for a workload's child */
    int64_t cpu;
    size_t op;
    uint64_t count;
    /* Of samples: their event as it then was, and its counts unless `period` is 0. */
    event_source source;
    uint64_t watched, first_value, period;
} origin;

typedef struct ring_state {
    struct event_state *owner;
    uint64_t bytes, watermark;
    bool keeps_history; /* a `consume` sees all that was ever written */
    bool is_unsure;     /* who has written to it, or where its tail is */
    bool is_scribbled;  /* its control page, anywhere */
    switch_state paused;
    unsigned paused_by;
    const struct event_state *writer; /* the first */
    bool has_other_writers, has_been_full, has_been_paused;
    uint32_t types;      /* bit N: it may have had records of type N */
    range head, samples; /* since it was mapped */
    range wakeups;       /* since the last poll */
    range untold;        /* records that were lost, and that no LOST record has counted yet */
    reading published[METER_LOST]; /* the last read before the control page was surely updated */

    /* Since the last `consume`. */
    struct pending {
        range bytes;
        range due[RECORD_TYPES]; /* as long as there is room */
        const struct event_state *cause[RECORD_TYPES];
        range told;        /* the sum over its LOST records, likewise */
        uint32_t untraced; /* bit N: the origins lack some records of type N */
        size_t origin_count;
        origin origins[MOST_ORIGINS];
    } pending;
    struct ring_state *next;
} ring_state;

typedef struct event_state {
    op open; /* a shallow copy */
    size_t opened_at;
    pfz_attr *attr; /* as the kernel saw it */
    open_call call;
    uint64_t id; /* 0 when unknown */
    uint64_t max_stack;

    unsigned counted, may_count; /* bit N: it surely counts task N, or may */
    switch_state state;
    switch_state states[PROG_TASKS]; /* of its copy in each task, which an exec enables alone */
    bool may_be_closed;
    bool started_alone; /* it went on while its leader may have been on already */
    bool has_seen_exec, has_been_off;

    event_source source;
    uint64_t watched;        /* a breakpoint's offset in its site */
    uint64_t period;         /* 0 if it does not sample, or at no known period */
    range hits;              /* since it has had that period */
    uint64_t lag;            /* for so many more, an old period may hold */
    uint64_t longest_period; /* of the old ones */
    uint64_t limit;          /* the overflows that REFRESH has left it, or 0 */
    uint64_t sig_data;
    switch_state passes;   /* whether its BPF program lets samples through */
    switch_state notifies; /* with SIGIO */
    unsigned notified;     /* the task that gets it */
    bool has_bpf, has_new_period;
    bool was_busy_at_new_period; /* it may have had a tick's worth of overflows by then */
    bool may_stop;               /* at a limit that is not known, or with its CPU or cgroup */
    bool has_used_up_limit;
    range latest_hits; /* in the operation that was entered last */
    meter meters[METER_LIMIT];

    struct event_state *leader; /* itself, if it was opened as one */
    /* Of a leader: members may have left or unknown ones joined; it may itself have left them. */
    bool group_changed, may_be_detached;
    bool group_has_hardware, is_limited; /* the latter once any member has had a REFRESH */

    /* Leads to the one that stands for all that ever shared a ring with it. */
    struct event_state *output;
    bool ring_overwrites, ring_scribbled, ring_has_unknown_writers; /* of that one */
    bool aux_overwrites, aux_waits; /* which kinds of AUX area it has had */
    uint64_t aux_pages;             /* of the largest */

    int ring; /* the name of its latest mapping, or NO_RING */
    uint64_t ring_pages;
    unsigned mappings;   /* of its ring, made through it */
    unsigned unmappings; /* those of them that are surely gone */
    bool ring_was_split; /* unmapped or moved in part */
    bool was_redirected;
    ring_state *sink; /* what surely gets its records, for as long as that is mapped; or NULL */
    bool may_stray;   /* without one, they may go to any ring that it has shared */
    struct event_state *next;
} event_state;

static inline ring_state *event_own_ring(const event_state *counter)
{
    return counter->sink && counter->sink->owner == counter ? counter->sink : NULL;
}

#endif
