/* The validity rules that need the rest of the call, or the kernel, besides the attr. */
#ifndef PFZ_TARGET_RULES_H
#define PFZ_TARGET_RULES_H

#include "common/target/privilege.h"
#include "common/target/target.h"
#include "lib/attr/rules.h"

typedef enum call_scope {
    SCOPE_TASK,
    SCOPE_ALL_TASKS,
    SCOPE_CGROUP
} call_scope;

/* A call of perf_event_open, without the numbers of one boot. */
typedef struct open_call {
    const pfz_attr *attr;
    const pmu *unit;        /* NULL when unknown */
    const char *tracepoint; /* likewise */
    unsigned denied;        /* the privileges that the caller lacks, as far as this call goes */
    call_scope scope;
    unsigned subject; /* tells tasks apart, and cgroups */
    int64_t cpu;
    uint64_t flags;
    const struct open_call *leader; /* NULL when the event joins no group */
} open_call;

typedef struct target_rule {
    pfz_attr_rule base;
    enum {
        NEEDS_ATTR,
        NEEDS_CALL,
        /* Only an event that samples has a use for the field, and so may be meant for a group. */
        NEEDS_CALL_IF_SAMPLING
    } needs;
    bool (*test)(const open_call *call, const target *kernel);
} target_rule;

extern const target_rule target_rules[];
extern const size_t target_rule_count;

enum {
    MAX_BROKEN_RULES = 64
};

/*
 * Lists every rule of both tables that is broken, the one that gives the errno first. With
 * `attr_only`, the rest of the call is taken to be right.
 */
size_t target_check(const target *kernel, const open_call *call, bool attr_only,
                    const pfz_attr_rule *broken[MAX_BROKEN_RULES]);

#endif
