/* The fields of a sample, in the host's byte order and aligned. Only pfz_sample ever grows. */
#ifndef PERFUZZ_SAMPLE_H
#define PERFUZZ_SAMPLE_H

#include "perfuzz/abi.h"
#include "perfuzz/common.h"

typedef struct pfz_bytes {
    const uint8_t *data;
    size_t size;
} pfz_bytes;

/* A callchain entry from PFZ_CONTEXT_MAX up is no address: it says whose addresses follow. */
#define PFZ_CONTEXT_HV (UINT64_MAX - 31)
#define PFZ_CONTEXT_KERNEL (UINT64_MAX - 127)
#define PFZ_CONTEXT_USER (UINT64_MAX - 511)
#define PFZ_CONTEXT_USER_DEFERRED (UINT64_MAX - 639)
#define PFZ_CONTEXT_GUEST (UINT64_MAX - 2047)
#define PFZ_CONTEXT_GUEST_KERNEL (UINT64_MAX - 2175)
#define PFZ_CONTEXT_GUEST_USER (UINT64_MAX - 2559)
#define PFZ_CONTEXT_MAX (UINT64_MAX - 4094)

typedef struct pfz_counter {
    uint64_t value;
    uint64_t id;
    uint64_t lost;
} pfz_counter;

/* What read() gives: one counter, or with PFZ_FORMAT_GROUP one for each member. */
typedef struct pfz_read_values {
    uint64_t format; /* PFZ_FORMAT_ bits: the members that were present. The others are 0 */
    uint64_t time_enabled;
    uint64_t time_running;
    size_t count;
    const pfz_counter *counters;
} pfz_read_values;

typedef struct pfz_branch {
    uint64_t from;
    uint64_t to;
    uint64_t counters; /* with PFZ_SAMPLE_BRANCH_COUNTERS */
    uint32_t reserved; /* the 31 flag bits that have no name yet */
    uint16_t cycles;
    uint8_t mispredicted;
    uint8_t predicted;
    uint8_t in_transaction;
    uint8_t aborted;
    uint8_t type;
    uint8_t speculation;
    uint8_t new_type;
    uint8_t privilege;
} pfz_branch;

typedef struct pfz_branch_stack {
    size_t count;
    const pfz_branch *entries;
    uint64_t hw_index; /* with PFZ_SAMPLE_BRANCH_HW_INDEX */
    bool bare;         /* the kernel left out the counters and, with no entries, the index */
    bool of_group;     /* it has counters because another event of its group asks for them */
} pfz_branch_stack;

enum pfz_regs_abi {
    PFZ_SAMPLE_REGS_ABI_NONE = 0,
    PFZ_SAMPLE_REGS_ABI_32 = 1,
    PFZ_SAMPLE_REGS_ABI_64 = 2,
    PFZ_SAMPLE_REGS_ABI_SIMD = 4,
};

typedef struct pfz_regs {
    uint64_t abi;  /* 0 when the sample has no registers */
    uint64_t mask; /* from the attr: one value for each set bit, lowest first */
    size_t count;
    const uint64_t *values;
    /* With PFZ_SAMPLE_REGS_ABI_SIMD. */
    uint64_t vector_count;
    uint64_t vector_qwords;
    uint64_t predicate_count;
    uint64_t predicate_qwords;
    size_t simd_count;
    const uint64_t *simd; /* the vectors, then the predicates */
} pfz_regs;

/* A member whose bit is not in `fields` is zero, but for `period`. Later versions add members at
 * the end. */
typedef struct pfz_sample {
    uint64_t fields; /* PFZ_SAMPLE_ bits */
    uint64_t ip;
    int32_t pid; /* these two with PFZ_SAMPLE_TID */
    int32_t tid;
    uint64_t time;
    uint64_t addr;
    uint64_t id; /* with PFZ_SAMPLE_ID or PFZ_SAMPLE_IDENTIFIER */
    uint64_t identifier;
    uint64_t stream_id;
    uint32_t cpu;
    uint32_t cpu_reserved;
    uint64_t period; /* where a sample has none, a reader gives the attr's if that is fixed */
    pfz_read_values read;
    size_t callchain_count;
    const uint64_t *callchain; /* innermost first, with PFZ_CONTEXT_ markers */
    pfz_bytes raw;
    pfz_branch_stack branches;
    pfz_regs regs_user;
    pfz_bytes stack_user;     /* all that the record holds */
    uint64_t stack_user_used; /* how much of it the kernel filled; at most stack_user.size */
    uint64_t weight;          /* with PFZ_SAMPLE_WEIGHT_STRUCT, its first 32 bits */
    uint16_t weight2;         /* these two with PFZ_SAMPLE_WEIGHT_STRUCT */
    uint16_t weight3;
    uint64_t data_src;
    uint64_t transaction;
    pfz_regs regs_intr;
    uint64_t phys_addr;
    uint64_t cgroup;
    uint64_t data_page_size;
    uint64_t code_page_size;
    pfz_bytes aux;
} pfz_sample;

#endif
