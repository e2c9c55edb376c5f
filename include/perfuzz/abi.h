/* The constants of Linux's perf interface, for any system. PFZ_X is the kernel's PERF_X. */
#ifndef PERFUZZ_ABI_H
#define PERFUZZ_ABI_H

enum pfz_event_type {
    PFZ_TYPE_HARDWARE = 0,
    PFZ_TYPE_SOFTWARE = 1,
    PFZ_TYPE_TRACEPOINT = 2,
    PFZ_TYPE_HW_CACHE = 3,
    PFZ_TYPE_RAW = 4,
    PFZ_TYPE_BREAKPOINT = 5,
};

/* The high half of a hardware or cache event's config may name a PMU by its type. */
enum {
    PFZ_PMU_TYPE_SHIFT = 32
};

enum pfz_hardware_id {
    PFZ_COUNT_HW_CPU_CYCLES = 0,
    PFZ_COUNT_HW_INSTRUCTIONS = 1,
    PFZ_COUNT_HW_CACHE_REFERENCES = 2,
    PFZ_COUNT_HW_CACHE_MISSES = 3,
    PFZ_COUNT_HW_BRANCH_INSTRUCTIONS = 4,
    PFZ_COUNT_HW_BRANCH_MISSES = 5,
    PFZ_COUNT_HW_BUS_CYCLES = 6,
    PFZ_COUNT_HW_STALLED_CYCLES_FRONTEND = 7,
    PFZ_COUNT_HW_STALLED_CYCLES_BACKEND = 8,
    PFZ_COUNT_HW_REF_CPU_CYCLES = 9,
};

/* A cache event's config is cache | operation << 8 | result << 16. */
enum pfz_cache_id {
    PFZ_COUNT_HW_CACHE_L1D = 0,
    PFZ_COUNT_HW_CACHE_L1I = 1,
    PFZ_COUNT_HW_CACHE_LL = 2,
    PFZ_COUNT_HW_CACHE_DTLB = 3,
    PFZ_COUNT_HW_CACHE_ITLB = 4,
    PFZ_COUNT_HW_CACHE_BPU = 5,
    PFZ_COUNT_HW_CACHE_NODE = 6,
};

enum pfz_cache_operation {
    PFZ_COUNT_HW_CACHE_OP_READ = 0,
    PFZ_COUNT_HW_CACHE_OP_WRITE = 1,
    PFZ_COUNT_HW_CACHE_OP_PREFETCH = 2,
};

enum pfz_cache_result {
    PFZ_COUNT_HW_CACHE_RESULT_ACCESS = 0,
    PFZ_COUNT_HW_CACHE_RESULT_MISS = 1,
};

enum pfz_software_id {
    PFZ_COUNT_SW_CPU_CLOCK = 0,
    PFZ_COUNT_SW_TASK_CLOCK = 1,
    PFZ_COUNT_SW_PAGE_FAULTS = 2,
    PFZ_COUNT_SW_CONTEXT_SWITCHES = 3,
    PFZ_COUNT_SW_CPU_MIGRATIONS = 4,
    PFZ_COUNT_SW_PAGE_FAULTS_MIN = 5,
    PFZ_COUNT_SW_PAGE_FAULTS_MAJ = 6,
    PFZ_COUNT_SW_ALIGNMENT_FAULTS = 7,
    PFZ_COUNT_SW_EMULATION_FAULTS = 8,
    PFZ_COUNT_SW_DUMMY = 9,
    PFZ_COUNT_SW_BPF_OUTPUT = 10,
    PFZ_COUNT_SW_CGROUP_SWITCHES = 11,
};

/* The kernel calls these HW_BREAKPOINT_X. */
enum pfz_breakpoint_type {
    PFZ_BREAKPOINT_R = 1,
    PFZ_BREAKPOINT_W = 2,
    PFZ_BREAKPOINT_RW = 3,
    PFZ_BREAKPOINT_X = 4,
};

/* Linux's numbers for the clocks that an event may use. */
enum pfz_clock {
    PFZ_CLOCK_REALTIME = 0,
    PFZ_CLOCK_MONOTONIC = 1,
    PFZ_CLOCK_MONOTONIC_RAW = 4,
    PFZ_CLOCK_BOOTTIME = 7,
    PFZ_CLOCK_TAI = 11,
};

enum pfz_sample_bit {
    PFZ_SAMPLE_IP = 1 << 0,
    PFZ_SAMPLE_TID = 1 << 1,
    PFZ_SAMPLE_TIME = 1 << 2,
    PFZ_SAMPLE_ADDR = 1 << 3,
    PFZ_SAMPLE_READ = 1 << 4,
    PFZ_SAMPLE_CALLCHAIN = 1 << 5,
    PFZ_SAMPLE_ID = 1 << 6,
    PFZ_SAMPLE_CPU = 1 << 7,
    PFZ_SAMPLE_PERIOD = 1 << 8,
    PFZ_SAMPLE_STREAM_ID = 1 << 9,
    PFZ_SAMPLE_RAW = 1 << 10,
    PFZ_SAMPLE_BRANCH_STACK = 1 << 11,
    PFZ_SAMPLE_REGS_USER = 1 << 12,
    PFZ_SAMPLE_STACK_USER = 1 << 13,
    PFZ_SAMPLE_WEIGHT = 1 << 14,
    PFZ_SAMPLE_DATA_SRC = 1 << 15,
    PFZ_SAMPLE_IDENTIFIER = 1 << 16,
    PFZ_SAMPLE_TRANSACTION = 1 << 17,
    PFZ_SAMPLE_REGS_INTR = 1 << 18,
    PFZ_SAMPLE_PHYS_ADDR = 1 << 19,
    PFZ_SAMPLE_AUX = 1 << 20,
    PFZ_SAMPLE_CGROUP = 1 << 21,
    PFZ_SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    PFZ_SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    PFZ_SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum pfz_branch_sample_bit {
    PFZ_SAMPLE_BRANCH_USER = 1 << 0,
    PFZ_SAMPLE_BRANCH_KERNEL = 1 << 1,
    PFZ_SAMPLE_BRANCH_HV = 1 << 2,
    PFZ_SAMPLE_BRANCH_ANY = 1 << 3,
    PFZ_SAMPLE_BRANCH_ANY_CALL = 1 << 4,
    PFZ_SAMPLE_BRANCH_ANY_RETURN = 1 << 5,
    PFZ_SAMPLE_BRANCH_IND_CALL = 1 << 6,
    PFZ_SAMPLE_BRANCH_ABORT_TX = 1 << 7,
    PFZ_SAMPLE_BRANCH_IN_TX = 1 << 8,
    PFZ_SAMPLE_BRANCH_NO_TX = 1 << 9,
    PFZ_SAMPLE_BRANCH_COND = 1 << 10,
    PFZ_SAMPLE_BRANCH_CALL_STACK = 1 << 11,
    PFZ_SAMPLE_BRANCH_IND_JUMP = 1 << 12,
    PFZ_SAMPLE_BRANCH_CALL = 1 << 13,
    PFZ_SAMPLE_BRANCH_NO_FLAGS = 1 << 14,
    PFZ_SAMPLE_BRANCH_NO_CYCLES = 1 << 15,
    PFZ_SAMPLE_BRANCH_TYPE_SAVE = 1 << 16,
    PFZ_SAMPLE_BRANCH_HW_INDEX = 1 << 17,
    PFZ_SAMPLE_BRANCH_PRIV_SAVE = 1 << 18,
    PFZ_SAMPLE_BRANCH_COUNTERS = 1 << 19,
};

enum pfz_read_format_bit {
    PFZ_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
    PFZ_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
    PFZ_FORMAT_ID = 1 << 2,
    PFZ_FORMAT_GROUP = 1 << 3,
    PFZ_FORMAT_LOST = 1 << 4,
};

/* The last argument of perf_event_open. */
enum pfz_open_flag {
    PFZ_FLAG_FD_NO_GROUP = 1 << 0,
    PFZ_FLAG_FD_OUTPUT = 1 << 1,
    PFZ_FLAG_PID_CGROUP = 1 << 2,
    PFZ_FLAG_FD_CLOEXEC = 1 << 3,
};

#endif
