/*
 * The memory that the host shares with an executor: a guest's ivshmem device, or a shared mapping.
 * The host fills slot (submitted % QUEUE_DEPTH) and counts it; the executor answers in the same
 * slot and counts it in `finished`. The host trusts nothing that it reads here.
 */
#ifndef PFZ_PROG_QUEUE_H
#define PFZ_PROG_QUEUE_H

#include "common/prog/evidence.h"

#include <stdatomic.h>

#define QUEUE_MAGIC UINT64_C(0x317a7a7566726570)
/* What an executor that cannot reach the queue prints before its reason. */
#define EXECUTOR_FATAL_MARK "perfuzz: fatal: "
/* Logged as a warning in a guest, to prove that the kernel's warnings reach the host. */
#define EXECUTOR_CONSOLE_MARK "perfuzz: the console works"
/* Logged with its sequence number after a program during which the kernel has logged anything. */
#define EXECUTOR_PROGRAM_MARK "perfuzz: end of program "
/* Begins its own report in the kernel's log. A stack follows. */
#define EXECUTOR_UNKILLABLE_MARK "perfuzz: unkillable task"
/* The first argument of an executor that serves this kernel. The second is the queue's fd. */
#define EXECUTOR_THIS_KERNEL "this-kernel"

enum {
    QUEUE_BYTES = 32 << 20, /* a PCI device's memory is a power of two */
    QUEUE_DEPTH = 16,
    QUEUE_BULK_BYTES = 8 << 20,
    TRACE_WORDS = 1 << 17,
    TRACE_CALLS = OP_LIMIT * IOC_LIMIT + 1,
    COMPARISON_WORDS = 4, /* its type, its two operands and its address */
    BINARY_OUTPUT_BYTES = 4096,
};

typedef enum executor_state {
    EXECUTOR_STARTING,
    EXECUTOR_READY,
    EXECUTOR_FAILED
} executor_state;

/*
 * The executor sends what KCOV wrote, and the host reduces that to the form given here. Among
 * addresses, a word below TRACE_CALLS tells which call those that follow belong to.
 */
typedef enum trace_kind {
    TRACE_NOTHING,
    TRACE_EDGES,       /* the low half of an address, under that of the one before, its call or 0 */
    TRACE_COMPARISONS, /* pairs: a value, and what the kernel compared it with */
    TRACE_PLACES,      /* not KCOV's: see prog/places.h */
} trace_kind;

/* What the two sides write never shares a cache line: see process_sync_queue. */
#define OWN_CACHE_LINE _Alignas(256)

typedef struct queue_answer {
    uint64_t sequence; /* the slot's, which tells an answer from garbage or an earlier one */
    uint32_t stuck;    /* the program was killed */
    uint32_t milliseconds;
    uint32_t trace_count;
    int32_t exit_status; /* of a binary, whose output is in the bytes of `seen` */
    op_result results[PROG_MAX_OPS];
    evidence seen;
    uint64_t trace[TRACE_WORDS];
} queue_answer;

typedef struct queue_slot {
    uint64_t sequence;
    uint64_t trace_kind;
    uint32_t audit;       /* look for leaks afterwards */
    uint32_t census;      /* a census_kind */
    uint32_t idle_events; /* see executor/idle.c */
    uint32_t binary_size; /* if not 0, run the executable in the bulk area instead of the program */
    uint32_t binary_ms;   /* until it is killed */
    uint32_t binary_uid;
    wire_prog program;
    OWN_CACHE_LINE queue_answer answer;
} queue_slot;

/* Comes with gcov's counters, and holds the path of the folder that the kernel was built in. */
#define GCOV_BUILD_FILE "build-folder.txt"

/* With gcov's counters, the bulk area holds this header and then `size` bytes, for each file. */
typedef struct bulk_file {
    char name[120];
    uint64_t size;
} bulk_file;

typedef struct queue {
    /* From the host. */
    uint64_t magic;
    uint32_t uid;                 /* programs run as this user */
    int32_t paranoid;             /* an executor that may not set it writes back what it is */
    uint32_t stuck_ms;            /* how long one operation may take */
    uint32_t unkillable_ms;       /* and how long its tasks may take to end, once killed */
    char wanted_formats[2048];    /* tracepoints, one a line */
    char wanted_functions[32768]; /* kernel functions, one a line */
    _Atomic uint32_t submitted;
    _Atomic uint32_t gcov_asked;

    /* From the executor. */
    OWN_CACHE_LINE _Atomic uint32_t state;
    _Atomic uint32_t finished;
    _Atomic uint32_t heartbeat; /* moves while the kernel makes progress */
    _Atomic uint32_t turn;      /* how far the running program has come, when that is slow */
    _Atomic uint32_t gcov_answered;
    _Atomic uint64_t clock_ms; /* since the kernel booted, as the latest program started */
    uint32_t bulk_size;
    char failure[400];

    queue_slot slots[QUEUE_DEPTH];
    char bulk[QUEUE_BULK_BYTES]; /* the target's facts when the executor gets ready */
} queue;

_Static_assert(sizeof(queue) <= QUEUE_BYTES, "the queue fits its memory");

#endif
