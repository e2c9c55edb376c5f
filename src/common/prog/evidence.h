/*
 * What an executor saw while it ran a program, for src/kernel/check to judge on the host. An
 * operation's result says where its part of `bytes` lies: what a `read` got, or one of the structs
 * below.
 */
#ifndef PFZ_PROG_EVIDENCE_H
#define PFZ_PROG_EVIDENCE_H

#include "common/prog/objects.h"
#include "common/prog/wire.h"

#include <stdatomic.h>
#include <string.h>

enum {
    EVIDENCE_BYTES = 184 << 10,
    EVIDENCE_RING_BYTES = 32 << 10, /* of one `consume`: the records that start within them */
    EVIDENCE_READ_WORDS = 31,
    EVIDENCE_CLOCKS = 12
};

/* Of a ring's control page. */
/* clang-format off */
#define PAGE_FIELDS(X) \
    X(index) X(offset) X(time_enabled) X(time_running) X(cap_bit0) X(cap_bit0_is_deprecated) X(size) \
    X(data_offset) X(data_size)
/* clang-format on */

/* Of a `consume`. The first of the pending bytes follow. */
typedef struct ring_evidence {
    uint64_t pending;
    uint64_t ring_bytes;
    uint64_t head_moved; /* the kernel wrote more while they were copied */
#define PAGE_MEMBER(name) uint64_t name;
    PAGE_FIELDS(PAGE_MEMBER)
#undef PAGE_MEMBER
} ring_evidence;

/* Of a `work` that had signals, a reference or an event. Its value is its SIGIOs, and its SIGTRAPs
 * << 32. */
typedef struct work_evidence {
    uint64_t code;                       /* of the last SIGIO */
    uint64_t addr, perf_data, perf_type; /* of the last SIGTRAP */
    uint64_t references;                 /* in the counter that uprobes share */
    /* Of its event, before, between and after two rounds. */
    struct {
        int64_t size;
        uint64_t words[EVIDENCE_READ_WORDS];
    } readings[3];
} work_evidence;

typedef enum leak_kind {
    LEAK_LOCKED_MEMORY,
    LEAK_BREAKPOINT_SLOTS,
    LEAK_PROBES,
    LEAK_OBJECTS,
    LEAK_LIMIT
} leak_kind;

typedef struct task_ids {
    int32_t pid, tid; /* as the task started; 0 if it did not */
} task_ids;

typedef struct evidence {
    task_ids tasks[PROG_TASKS];
    uint32_t signalled;       /* a signal's handler ran */
    uint32_t events_disabled; /* so often that it disabled the events */
    uint32_t was_killed;      /* it got stuck, or the run was stopped */
    uint32_t has_ended_late;  /* a task was still ending when the next operation began */
    uint32_t leaks;           /* bit N: the leak N, by this program or one since the last audit */
    /* How much more locked memory is charged, if it leaked; -1 for less, or past telling. */
    int32_t leaked_pages;
    uint32_t leaked_kind;         /* of the objects, if they leaked */
    int32_t leaked_objects;       /* in LEAK_RUNS runs */
    int32_t growth[OBJECT_KINDS]; /* with a census: since the one before */
    uint32_t mlock_kb;            /* perf_event_mlock_kb as the program started */
    uint64_t site_data, site_call, site_stores, site_stored, own_inode;
    /* Each clock that an event can have, by its id: before the program, and after it. */
    uint64_t clocks[2][EVIDENCE_CLOCKS];
    _Atomic uint32_t used;
    _Alignas(8) uint8_t bytes[EVIDENCE_BYTES];
} evidence;

/* Copies only what is in use. `from` may hold nonsense. */
static inline void evidence_copy(evidence *to, const evidence *from)
{
    memcpy(to, from, offsetof(evidence, bytes));
    to->used = PFZ_MIN(to->used, EVIDENCE_BYTES);
    memcpy(to->bytes, from->bytes, to->used);
}

#endif
