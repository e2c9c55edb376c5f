/* A PMU as sysfs describes it, and the text formats of that description. */
#ifndef PFZ_TARGET_PMU_H
#define PFZ_TARGET_PMU_H

#include "lib/attr/attr.h"
#include "lib/base/rng.h"

enum {
    MAX_CPUS = 8192
};

typedef struct cpu_list {
    uint32_t *cpus;
    size_t count;
} cpu_list;

/* A file of format/: the bits of a config field that hold one term, such as "umask". */
typedef struct pmu_format {
    char *name;
    pfz_attr_field field;
    uint64_t mask;
} pmu_format;

/* A file of events/ or caps/. */
typedef struct pmu_entry {
    char *name;
    char *text;
} pmu_entry;

/* What opening events has shown a PMU to accept. */
typedef enum pmu_ability {
    PMU_COUNTS_TASK = 1 << 0,
    PMU_COUNTS_CPU = 1 << 1,
    PMU_EXCLUDES = 1 << 2, /* the exclude_* flags */
    PMU_SAMPLES = 1 << 3,
    PMU_ANY_CLOCK = 1 << 4,   /* clocks that an NMI may not read */
    PMU_AUX_OUTPUT = 1 << 5,  /* leads events that have aux_output */
    PMU_AUX_SAMPLES = 1 << 6, /* leads events that have aux_sample_size */
    PMU_AUX_PAUSE = 1 << 7,
    PMU_AUX_AREA = 1 << 8,
    PMU_EVERYTHING = (1 << 9) - 1,
} pmu_ability;

typedef struct pmu {
    char *name;
    uint32_t type;
    const char *module; /* of the target, which has brought it; or NULL */
    bool is_core;       /* serves the generic hardware, cache and raw events */
    cpu_list cpus;      /* from cpumask or cpus; empty when any CPU will do */
    pmu_format *formats;
    size_t format_count;
    pmu_entry *aliases;
    size_t alias_count;
    pmu_entry *caps;
    size_t cap_count;
    uint64_t address_filters; /* how many an event may have */

    uint64_t abilities;
    uint64_t precise_levels; /* bit N: precise_ip=N opens */
    uint64_t branch_bits;
    uint64_t hardware_ids; /* bit N: the generic hardware event N opens */
    uint64_t cache_ids;    /* bit N: pmu_cache_config(N) opens */
} pmu;

enum {
    PMU_CACHE_EVENTS = 7 * 3 * 2
};

uint64_t pmu_cache_config(unsigned index);

/* "0-3,8". Replaces the list. */
bool cpu_list_parse(pfz_span text, cpu_list *list);
/* "config:0-7,32-35" */
bool pmu_format_parse(pfz_span text, pmu_format *format);

/* Takes in one file, such as "format/event", of the PMU's folder. False if it is malformed. */
bool pmu_add_file(pmu *unit, pfz_span path, pfz_span contents);
void pmu_clear(pmu *unit);
bool pmu_is_in_software(const pmu *unit);

/* Spreads the value's low bits over the format's bits, lowest first. */
void pmu_format_store(const pmu_format *format, uint64_t value, pfz_attr *attr);
/* Applies "event=0x3c,edge,core=?", drawing a value for each "?". False at a term it lacks. */
bool pmu_apply_terms(const pmu *unit, pfz_span terms, pfz_rng *rng, pfz_attr *attr);
/* The number in a file of caps/, or `fallback`. */
uint64_t pmu_cap(const pmu *unit, const char *name, uint64_t fallback);

#endif
