/* What a kernel offers, as plain data. Its files give the first part, and probing the rest. */
#ifndef PFZ_TARGET_TARGET_H
#define PFZ_TARGET_TARGET_H

#include "common/target/pmu.h"
#include "common/target/release.h"

typedef struct tracepoint_field {
    char *name;
    bool is_text;
} tracepoint_field;

typedef struct tracepoint {
    char *name; /* "system:event" */
    tracepoint_field *fields;
    size_t field_count; /* 0 when its format was not fetched */
} tracepoint;

typedef struct kernel_function {
    char *name;
    uint64_t start, end;
} kernel_function;

typedef enum target_allowance {
    TARGET_KERNEL_MODE = 1 << 0, /* events without exclude_kernel */
    TARGET_CPU_SCOPE = 1 << 1,
    TARGET_INHERITED_READ = 1 << 2,
} target_allowance;

/* A field whose values are ids, of which a newer kernel may have more. */
typedef struct id_range {
    const char *fact;
    uint32_t type;
    pfz_attr_field field;
} id_range;

enum {
    ID_RANGES = 5
};

extern const id_range id_ranges[ID_RANGES];

/* What a release after the tables' was seen to know, of all that they take to be reserved. */
typedef struct newer_knowledge {
    uint8_t attr_bits[PFZ_ATTR_KNOWN_SIZE];
    uint64_t open_flags;
    uint64_t ids[ID_RANGES]; /* bit N: the id N */
} newer_knowledge;

typedef struct target {
    char *release;
    uint32_t release_number;
    char *machine; /* as uname -m */
    /* For a report. Each may be NULL. */
    char *banner, *command_line;
    char *options; /* those of its configuration that are seen to be on, with a space between */
    cpu_list online;
    cpu_list possible;
    uint64_t page_size;
    uint64_t max_sample_rate;
    uint64_t max_stack;
    uint64_t tick_us;
    int64_t paranoid;
    uint64_t capabilities; /* those that a program starts with */
    uint64_t attr_extent;  /* from where on a byte that is set gets E2BIG; 0 if unknown */
    newer_knowledge newer;
    /* These are 0 or 1. */
    uint64_t defers_callchains;
    uint64_t lockdep_is_off; /* it is built in, and was off before any program ran */
    uint64_t is_root;        /* programs run as root */
    uint64_t is_guest;       /* the executor is the file /init */
    uint64_t has_cgroups;
    uint64_t has_compat; /* 32-bit tasks */
    uint64_t has_kcov;
    uint64_t has_gcov;
    uint64_t has_kasan;
    uint64_t has_fine_clock;
    uint64_t has_fault_injection;
    pmu *pmus;
    size_t pmu_count;
    char **modules; /* the names of those that the guest was given */
    size_t module_count;
    tracepoint *tracepoints; /* sorted by name */
    size_t tracepoint_count;
    kernel_function *functions; /* only those that were asked for */
    size_t function_count;

    /* From probing. Until then the target is taken to accept everything. */
    size_t attr_size;
    uint64_t accepted[PFZ_ATTR_FIELD_COUNT]; /* the bits that the software PMU takes */
    uint64_t software_ids;                   /* bit N: the software event N opens */
    uint64_t symbols;                        /* bit N: a kprobe opens on the generator's symbol N */
    uint64_t allows;                         /* of target_allowance */
} target;

/* Reads the text of target/facts.h. It never fails: a guest may send anything. */
target *target_parse(pfz_span facts);
/* A made-up machine with every feature, for generating without a kernel. */
target *target_everything(void);
void target_free(target *kernel);

/* These return NULL when there is none. */
const pmu *target_find_pmu(const target *kernel, const char *name);
const pmu *target_pmu_of_type(const target *kernel, uint64_t type);
/* The one that serves hardware, cache and raw events which name no PMU. */
const pmu *target_core_pmu(const target *kernel);
const tracepoint *target_find_tracepoint(const target *kernel, const char *name);

bool target_is_x86(const target *kernel);
/* The number of that system call, or 0 on an architecture that perfuzz does not know. */
uint64_t target_getppid(const target *kernel);
/* Whether any PMU has it. */
bool target_has_ability(const target *kernel, pmu_ability ability);

#endif
