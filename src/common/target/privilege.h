/* What perf_event_paranoid and capabilities allow, by the kernel's admin guide on perf security. */
#ifndef PFZ_TARGET_PRIVILEGE_H
#define PFZ_TARGET_PRIVILEGE_H

#include <stdint.h>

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

#endif
