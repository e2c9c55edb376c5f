#include "common/prog/args.h"

/* clang-format off */
#define WORD(id, word) #word,
static const char *const events[] = {
    "e0", "e1", "e2", "e3", "e4", "e5", "e6", "e7", "e8", "e9", "e10", "e11", "e12", "e13", "e14",
    "e15", EVENT_WORDS(WORD)
};
static const char *const rings[] = {"r0", "r1", "r2", "r3", "none"};
static const char *const tasks[] = {"t0", "t1", "t2", "t3"};
static const char *const cgroups[] = {"c0", "c1", "c2", "c3"};
static const char *const bpfs[] = {"b0", "b1", "none"};
static const char *const switches[] = {"no", "yes"};

#define ONE_OF(words) ARG_IS_WORD, words, PFZ_COUNT(words)
#define IN(list) ONE_OF(((const char *const[]){list(WORD)}))
/* clang-format on */

_Static_assert(PFZ_COUNT(events) == FD_FILE + 1 && PFZ_COUNT(rings) == RING_NONE + 1 &&
                   PFZ_COUNT(tasks) == PROG_TASKS && PFZ_COUNT(cgroups) == PROG_CGROUPS &&
                   PFZ_COUNT(bpfs) == BPF_NONE + 1 && (int)PID_C0 == PROG_TASKS,
               "every resource has a name");

const uint64_t kept_capabilities[KEEP_LIMIT] = {
    [KEEP_PERFMON] = PFZ_BIT(38),  [KEEP_SYS_ADMIN] = PFZ_BIT(21), [KEEP_SYS_PTRACE] = PFZ_BIT(19),
    [KEEP_IPC_LOCK] = PFZ_BIT(14), [KEEP_KILL] = PFZ_BIT(5),
};

const arg_info prog_args[ARG_LIMIT] = {
    [ARG_RING] = {"ring", ARG_IS_WORD, rings, PROG_RINGS},
    [ARG_EVENT] = {"event", ONE_OF(events), FD_NONE},
    [ARG_REQUEST] = {"request", IN(REQUEST_WORDS)},
    [ARG_KIND] = {"kind", IN(WORK_WORDS)},
    [ARG_CHILD] = {"child", ONE_OF(tasks)},
    [ARG_AS] = {"as", IN(AS_WORDS)},
    [ARG_ACTION] = {"action", IN(ACTION_WORDS)},
    [ARG_CGROUP] = {"cgroup", ONE_OF(cgroups)},
    [ARG_SETTING] = {"setting", IN(SETTING_WORDS)},
    [ARG_HOW] = {"how", IN(HOW_WORDS)},
    [ARG_THEN] = {"then", IN(THEN_WORDS)},
    [ARG_USE] = {"use", IN(USE_WORDS)},
    [ARG_BPF] = {"bpf", ONE_OF(bpfs), BPF_NONE},
    [ARG_HOOK] = {"hook", IN(HOOK_WORDS)},
    [ARG_DOES] = {"does", IN(DOES_WORDS)},
    [ARG_PID] = {"pid", IN(PID_WORDS), PID_SELF},
    [ARG_CPU] = {"cpu", ARG_IS_SIGNED, .fallback = UINT64_MAX},
    [ARG_GROUP] = {"group", ONE_OF(events), FD_NONE},
    [ARG_TO] = {"to", ONE_OF(events), FD_NONE},
    [ARG_FLAGS] = {"flags", ARG_IS_OPEN_FLAGS},
    [ARG_CONTROL] = {"control", ONE_OF(rings), RING_NONE},
    [ARG_OFFSET] = {"offset", ARG_IS_NUMBER},
    [ARG_PAGES] = {"pages", ARG_IS_NUMBER},
    [ARG_ACCESS] = {"access", IN(ACCESS_WORDS)},
    [ARG_SIZE] = {"size", ARG_IS_NUMBER, .fallback = 4096},
    [ARG_COUNT] = {"count", ARG_IS_NUMBER, .fallback = 1},
    [ARG_DEPTH] = {"depth", ARG_IS_NUMBER},
    [ARG_VALUE] = {"value", ARG_IS_SIGNED},
    [ARG_ON] = {"on", ONE_OF(switches), 1},
    [ARG_POINTER] = {"pointer", IN(POINTER_WORDS)},
    [ARG_SITE] = {"site", IN(SITE_WORDS)},
    [ARG_COUNTER] = {"counter", ONE_OF(switches)},
    [ARG_COPIES] = {"copies", ARG_IS_NUMBER},
    [ARG_KEEP] = {"keep", IN(KEEP_WORDS)},
    [ARG_PMU] = {"pmu", ARG_IS_TEXT},
    [ARG_TRACEPOINT] = {"tracepoint", ARG_IS_TEXT},
    [ARG_SYMBOL] = {"symbol", ARG_IS_TEXT},
    [ARG_FILTER] = {"filter", ARG_IS_TEXT},
    [ARG_AT] = {"at", ARG_IS_TEXT},
    [ARG_IN] = {"in", ARG_IS_TEXT},
    [ARG_MODULE] = {"module", ARG_IS_TEXT},
};
