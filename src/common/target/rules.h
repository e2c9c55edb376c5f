/* The validity rules that need the rest of the call, or the kernel, besides the attr. */
#ifndef PFZ_TARGET_RULES_H
#define PFZ_TARGET_RULES_H

#include "common/target/target.h"
#include "lib/attr/rules.h"

#include <stdint.h>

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

/* privilege.c: what perf_event_paranoid and capabilities allow, by the kernel's admin guide. */

typedef enum privilege {
    PRIVILEGE_KERNEL = 1 << 0,
    PRIVILEGE_CPU = 1 << 1,
    PRIVILEGE_TRACEPOINT = 1 << 2,
    PRIVILEGE_PERFMON = 1 << 3,
    PRIVILEGE_SYS_ADMIN = 1 << 4,
    PRIVILEGE_UNLIMITED_RINGS = 1 << 5,
    /* These two are about a task of another user. */
    PRIVILEGE_OBSERVE = 1 << 6,
    PRIVILEGE_SIGNAL = 1 << 7,
    PRIVILEGES_OVER_OTHERS = PRIVILEGE_OBSERVE | PRIVILEGE_SIGNAL
} privilege;

/* The privileges that a task lacks. Bit N of `capabilities` is the capability N. */
unsigned privileges_denied(int64_t paranoid, uint64_t capabilities);

enum {
    DEFAULT_PARANOID = 2,
    UNUSED_TYPES = 1 << 16 /* the kernel numbers PMUs from 6 up, also those that sysfs lacks */
};

/* Those that an ordinary user lacks for its own tasks. */
static inline unsigned privileges_denied_to_user(int64_t paranoid)
{
    return privileges_denied(paranoid, 0) & ~(unsigned)PRIVILEGES_OVER_OTHERS;
}

#endif
