/* The places in the kernel at which an operation of a race was seen, and could be held. */
#ifndef PFZ_PROG_PLACES_H
#define PFZ_PROG_PLACES_H

#include "common/prog/prog.h"

/* Their calls from kernel/events are the places. A kernel may lack any of them. */
/* clang-format off */
#define WATCHED_FUNCTIONS(X) \
    X(mutex_lock, TAKES_MUTEX) X(mutex_unlock, DROPS_MUTEX) X(_raw_spin_lock, TAKES_SPINLOCK) \
    X(_raw_spin_lock_irq, TAKES_SPINLOCK) X(_raw_spin_lock_irqsave, TAKES_SPINLOCK) \
    X(put_ctx, TAKES_NO_LOCK) X(ring_buffer_get, TAKES_NO_LOCK) X(ring_buffer_put, TAKES_NO_LOCK) \
    X(perf_output_end, TAKES_NO_LOCK) X(smp_call_function_single, TAKES_NO_LOCK)
/* clang-format on */

typedef enum lock_use {
    TAKES_MUTEX,
    DROPS_MUTEX,
    TAKES_SPINLOCK,
    TAKES_NO_LOCK
} lock_use;

#define WATCHED_ID(name, use) WATCHED_##name,
enum {
    WATCHED_FUNCTIONS(WATCHED_ID) WATCHED_LIMIT
};
#undef WATCHED_ID

typedef struct watched_function {
    const char *name;
    lock_use use;
} watched_function;

extern const watched_function watched_functions[WATCHED_LIMIT];

/* A trace of places is an array of these, the first side's first. */
typedef struct seen_place {
    uint64_t object; /* the call's first argument */
    uint32_t offset; /* in the caller, just past the call */
    uint16_t side, function;
    char caller[56];
} seen_place;

enum {
    PLACE_WORDS = sizeof(seen_place) / sizeof(uint64_t),
    MOST_PLACES = 512
};

/* Where one side has been, in order. */
typedef struct kernel_path {
    seen_place places[MOST_PLACES];
    size_t count;
} kernel_path;

void path_take(kernel_path *taken, const uint64_t *trace, size_t words, unsigned side);
/* Which call of its function by its caller that place is, from 1. */
uint64_t path_nth(const kernel_path *side, size_t index);
void hold_at_place(op *hold, const kernel_path *side, size_t index);

/* A `hold`'s result has this as its value. */
typedef enum hold_result {
    HOLD_NOT_REACHED,
    HOLD_ALONE, /* the other side did not even start in time */
    HOLD_KEPT,
    HOLD_RAN_OUT /* the other side did not end in time; most likely it waits for the held one */
} hold_result;

#endif
