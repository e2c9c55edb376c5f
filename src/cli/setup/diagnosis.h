/* What this machine and a kernel offer, and what to do about each gap. */
#ifndef PFZ_SETUP_DIAGNOSIS_H
#define PFZ_SETUP_DIAGNOSIS_H

#include "kernel/vm/launcher.h"

typedef enum health {
    HEALTH_OK,
    HEALTH_GAP,     /* fuzzing works, but tests or tells less */
    HEALTH_BLOCKED, /* nothing can be fuzzed */
    HEALTH_LIMIT
} health;

extern const char *const health_names[HEALTH_LIMIT];

/* The texts may hold anything that a guest or a program said. */
typedef struct remark {
    const char *topic;
    health state;
    char *detail;
    char *remedy; /* NULL when it is ok */
} remark;

/* Start from {0}. */
typedef struct diagnosis {
    remark *remarks;
    size_t count;
} diagnosis;

/* Runs nothing on this machine's kernel. */
void examine_host(const machine_options *options, bool needs_qemu, diagnosis *out);
/* Boots the kernel, or takes this one, and probes it. */
void examine_kernel(const machine_options *options, diagnosis *out);

/* The remedy is left out when the state is HEALTH_OK. */
void diagnosis_add(diagnosis *to, const char *topic, health state, const char *remedy,
                   const char *format, ...) PFZ_PRINTF(5, 6);
bool diagnosis_is_blocked(const diagnosis *found);
void diagnosis_clear(diagnosis *found);

#endif
