/*
 * The arguments of operations. An argument has one name and one meaning in every operation that
 * takes it. Saved programs use the names, so a name is never removed or given another meaning.
 */
#ifndef PFZ_PROG_ARGS_H
#define PFZ_PROG_ARGS_H

#include "lib/attr/constants.h"

enum {
    PROG_TASKS = 4,
    PROG_EVENTS = 16,
    PROG_RINGS = 4,
    PROG_CGROUPS = 4,
    PROG_BPFS = 2,
    PROG_READ_BYTES = 32768, /* the most that a read asks for */
    PROG_NOBODY = 65534      /* the user that `drop` becomes */
};

/* What `file` makes, as a uprobe names it. */
#define PROG_PROBED_FILE "/proc/self/fd/900"

/* In the order in which they print. */
typedef enum arg_id {
    ARG_RING,
    ARG_EVENT,
    ARG_REQUEST,
    ARG_KIND,
    ARG_CHILD,
    ARG_AS,
    ARG_ACTION,
    ARG_CGROUP,
    ARG_SETTING,
    ARG_HOW,
    ARG_THEN,
    ARG_USE,
    ARG_BPF,
    ARG_HOOK,
    ARG_DOES,
    ARG_PID,
    ARG_CPU,
    ARG_GROUP,
    ARG_TO,
    ARG_FLAGS,
    ARG_CONTROL,
    ARG_OFFSET,
    ARG_PAGES,
    ARG_ACCESS,
    ARG_SIZE,
    ARG_COUNT,
    ARG_DEPTH,
    ARG_VALUE,
    ARG_ON,
    ARG_POINTER,
    ARG_SITE,
    ARG_COUNTER,
    ARG_COPIES,
    ARG_KEEP,
    ARG_PMU,
    ARG_TRACEPOINT,
    ARG_SYMBOL,
    ARG_FILTER,
    ARG_AT,
    ARG_IN,
    ARG_MODULE,
    ARG_LIMIT,
    ARG_FIRST_TEXT = ARG_PMU,
} arg_id;

typedef enum arg_type {
    ARG_IS_WORD, /* the value is an index into `words` */
    ARG_IS_NUMBER,
    ARG_IS_SIGNED,
    ARG_IS_OPEN_FLAGS,
    ARG_IS_TEXT,
} arg_type;

typedef struct arg_info {
    const char *name;
    arg_type type;
    const char *const *words;
    size_t word_count;
    uint64_t fallback; /* when the argument is not given */
} arg_info;

extern const arg_info prog_args[ARG_LIMIT];

#define FOR_EACH_ARG(id) for (arg_id id = 0; (id) < ARG_LIMIT; (id)++)

/* Each list gives an enumeration here and the words of the text form in args.c. */
/* clang-format off */
#define EVENT_WORDS(X) \
    X(FD_NONE, none) /* -1 */ \
    X(FD_BAD, bad)   /* a descriptor that is not open */ \
    X(FD_FILE, file) /* one that is open, but no event */
#define PID_WORDS(X) \
    X(PID_T0, t0) X(PID_T1, t1) X(PID_T2, t2) X(PID_T3, t3) \
    X(PID_C0, c0) X(PID_C1, c1) X(PID_C2, c2) X(PID_C3, c3) \
    X(PID_SELF, self) X(PID_ALL, all) X(PID_GONE, gone) X(PID_NEGATIVE, negative)
#define REQUEST_WORDS(X) /* in the order of their ioctl numbers */ \
    X(IOC_ENABLE, ENABLE) X(IOC_DISABLE, DISABLE) X(IOC_REFRESH, REFRESH) X(IOC_RESET, RESET) \
    X(IOC_PERIOD, PERIOD) X(IOC_SET_OUTPUT, SET_OUTPUT) X(IOC_SET_FILTER, SET_FILTER) \
    X(IOC_ID, ID) X(IOC_SET_BPF, SET_BPF) X(IOC_PAUSE_OUTPUT, PAUSE_OUTPUT) \
    X(IOC_QUERY_BPF, QUERY_BPF) X(IOC_MODIFY_ATTRIBUTES, MODIFY_ATTRIBUTES) X(IOC_UNKNOWN, UNKNOWN)
#define WORK_WORDS(X) \
    X(WORK_SPIN, spin) X(WORK_FAULT, fault) X(WORK_HUGE_FAULT, huge_fault) X(WORK_SLEEP, sleep) \
    X(WORK_YIELD, yield) X(WORK_MIGRATE, migrate) X(WORK_SYSCALL, syscall) X(WORK_FILE, file) \
    X(WORK_LOAD, load) X(WORK_STORE, store) X(WORK_CALL, call) X(WORK_RECURSE, recurse) \
    X(WORK_UNWIND, unwind) X(WORK_CALL_FORK, call_fork) X(WORK_BAD_LOAD, bad_load) \
    X(WORK_TRAP, trap) X(WORK_SIGNAL, signal) X(WORK_MAP_CODE, map_code) \
    X(WORK_MAP_DATA, map_data) X(WORK_RENAME, rename) X(WORK_SPAWN, spawn) \
    X(WORK_UNSHARE, unshare) X(WORK_PATCH_TEXT, patch_text) X(WORK_BAD_SPAWN, bad_spawn) \
    X(WORK_DEBUG, debug) X(WORK_LINGER, linger) X(WORK_CONTAIN, contain) X(WORK_BUSY, busy)
#define SITE_WORDS(X) \
    X(SITE_NONE, none) X(SITE_DATA, data) X(SITE_CALL, call) X(SITE_RECURSE, recurse) \
    X(SITE_LOAD, load) X(SITE_FORK, fork) X(SITE_TRAP, trap)
#define POINTER_WORDS(X) \
    X(POINTER_GOOD, good) X(POINTER_NULL, null) X(POINTER_UNMAPPED, unmapped) \
    X(POINTER_KERNEL, kernel) X(POINTER_READ_ONLY, read_only) X(POINTER_UNALIGNED, unaligned)
#define ACCESS_WORDS(X) \
    X(ACCESS_RW, rw) X(ACCESS_RO, ro) X(ACCESS_NONE, none) X(ACCESS_RWX, rwx) \
    X(ACCESS_PRIVATE, private)
#define HOW_WORDS(X) \
    X(HOW_READ, read) X(HOW_WRITE, write) X(HOW_PROTECT, protect) X(HOW_UNPROTECT, unprotect) \
    X(HOW_DISCARD, discard) X(HOW_KEEP_ON_FORK, keep_on_fork) X(HOW_MONITOR, monitor)
#define THEN_WORDS(X) /* the ioctls first, in the order of their numbers */ \
    X(THEN_ENABLE, enable) X(THEN_DISABLE, disable) X(THEN_REFRESH, refresh) X(THEN_RESET, reset) \
    X(THEN_PERIOD, period) X(THEN_READ, read) X(THEN_CLOSE, close) X(THEN_UNMAP, unmap) \
    X(THEN_JOIN, join) X(THEN_SPAWN, spawn)
#define USE_WORDS(X) \
    X(USE_CREATE, create) X(USE_CALL, call) X(USE_TRUNCATE, truncate) X(USE_REMOVE, remove)
#define AS_WORDS(X) X(AS_PROCESS, process) X(AS_THREAD, thread)
#define ACTION_WORDS(X) X(ACTION_ENTER, enter) X(ACTION_REMOVE, remove) X(ACTION_CREATE, create)
#define SETTING_WORDS(X) /* each is kernel.perf_<word>, but for the last */ \
    X(SETTING_PARANOID, event_paranoid) X(SETTING_MAX_STACK, event_max_stack) \
    X(SETTING_MAX_CONTEXTS, event_max_contexts_per_stack) X(SETTING_MLOCK_KB, event_mlock_kb) \
    X(SETTING_CPU_PERCENT, cpu_time_max_percent) X(SETTING_SAMPLE_RATE, event_max_sample_rate) \
    X(SETTING_MUX_INTERVAL, event_mux_interval_ms) /* of the software PMU */
#define KEEP_WORDS(X) /* capabilities */ \
    X(KEEP_NONE, none) X(KEEP_PERFMON, perfmon) X(KEEP_SYS_ADMIN, sys_admin) \
    X(KEEP_SYS_PTRACE, sys_ptrace) X(KEEP_IPC_LOCK, ipc_lock) X(KEEP_KILL, kill)
#define HOOK_WORDS(X) \
    X(HOOK_PERF_EVENT, perf_event) X(HOOK_TRACEPOINT, tracepoint) X(HOOK_KPROBE, kprobe)
#define DOES_WORDS(X) \
    X(DOES_ACCEPT, accept) X(DOES_DROP, drop) X(DOES_OUTPUT, output) X(DOES_READ, read) \
    X(DOES_STACK, stack)

#define WORD_ID(id, word) id,
enum { FD_LAST_EVENT = PROG_EVENTS - 1, EVENT_WORDS(WORD_ID) };
enum { RING_NONE = PROG_RINGS };
enum { BPF_NONE = PROG_BPFS };
typedef enum pid_word { PID_WORDS(WORD_ID) } pid_word;
typedef enum ioctl_request { REQUEST_WORDS(WORD_ID) IOC_LIMIT } ioctl_request;
typedef enum work_kind { WORK_WORDS(WORD_ID) WORK_LIMIT } work_kind;
typedef enum site_id { SITE_WORDS(WORD_ID) SITE_LIMIT } site_id;
typedef enum pointer_kind { POINTER_WORDS(WORD_ID) POINTER_LIMIT } pointer_kind;
typedef enum ring_access { ACCESS_WORDS(WORD_ID) ACCESS_LIMIT } ring_access;
typedef enum touch_kind { HOW_WORDS(WORD_ID) HOW_LIMIT } touch_kind;
typedef enum reaction_kind { THEN_WORDS(WORD_ID) THEN_LIMIT } reaction_kind;
typedef enum file_use { USE_WORDS(WORD_ID) } file_use;
typedef enum child_kind { AS_WORDS(WORD_ID) } child_kind;
typedef enum cgroup_action { ACTION_WORDS(WORD_ID) } cgroup_action;
typedef enum setting_id { SETTING_WORDS(WORD_ID) SETTING_LIMIT } setting_id;
typedef enum bpf_hook { HOOK_WORDS(WORD_ID) HOOK_LIMIT } bpf_hook;
typedef enum bpf_body { DOES_WORDS(WORD_ID) DOES_LIMIT } bpf_body;
typedef enum kept_capability { KEEP_WORDS(WORD_ID) KEEP_LIMIT } kept_capability;
#undef WORD_ID
/* clang-format on */

/* These make children, which end at once. */
#define WORKS_THAT_FORK                                                        \
    (PFZ_BIT(WORK_SPAWN) | PFZ_BIT(WORK_BAD_SPAWN) | PFZ_BIT(WORK_CALL_FORK) | \
     PFZ_BIT(WORK_DEBUG) | PFZ_BIT(WORK_CONTAIN))

/* Each as a mask, in which bit N is the capability N. */
extern const uint64_t kept_capabilities[KEEP_LIMIT];

static inline bool arg_names_event(arg_id id)
{
    return id == ARG_EVENT || id == ARG_GROUP || id == ARG_TO;
}

static inline bool pid_is_cgroup(uint64_t pid)
{
    return pid >= PID_C0 && pid <= PID_C3;
}

#endif
