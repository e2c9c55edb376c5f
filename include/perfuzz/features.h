/* What a recording says about its machine and itself. Only pfz_section and pfz_features grow. */
#ifndef PERFUZZ_FEATURES_H
#define PERFUZZ_FEATURES_H

#include "perfuzz/record_bodies.h"

#ifdef __cplusplus
extern "C" {
#endif

enum pfz_feature_id {
    PFZ_FEATURE_TRACING_DATA = 1,
    PFZ_FEATURE_BUILD_ID = 2,
    PFZ_FEATURE_HOSTNAME = 3,
    PFZ_FEATURE_OSRELEASE = 4,
    PFZ_FEATURE_VERSION = 5,
    PFZ_FEATURE_ARCH = 6,
    PFZ_FEATURE_NRCPUS = 7,
    PFZ_FEATURE_CPUDESC = 8,
    PFZ_FEATURE_CPUID = 9,
    PFZ_FEATURE_TOTAL_MEM = 10,
    PFZ_FEATURE_CMDLINE = 11,
    PFZ_FEATURE_EVENT_DESC = 12,
    PFZ_FEATURE_CPU_TOPOLOGY = 13,
    PFZ_FEATURE_NUMA_TOPOLOGY = 14,
    PFZ_FEATURE_BRANCH_STACK = 15,
    PFZ_FEATURE_PMU_MAPPINGS = 16,
    PFZ_FEATURE_GROUP_DESC = 17,
    PFZ_FEATURE_AUXTRACE = 18,
    PFZ_FEATURE_STAT = 19,
    PFZ_FEATURE_CACHE = 20,
    PFZ_FEATURE_SAMPLE_TIME = 21,
    PFZ_FEATURE_MEM_TOPOLOGY = 22,
    PFZ_FEATURE_CLOCKID = 23,
    PFZ_FEATURE_DIR_FORMAT = 24,
    PFZ_FEATURE_BPF_PROG_INFO = 25,
    PFZ_FEATURE_BPF_BTF = 26,
    PFZ_FEATURE_COMPRESSED = 27,
    PFZ_FEATURE_CPU_PMU_CAPS = 28,
    PFZ_FEATURE_CLOCK_DATA = 29,
    PFZ_FEATURE_HYBRID_TOPOLOGY = 30,
    PFZ_FEATURE_PMU_CAPS = 31,
    PFZ_FEATURE_CPU_DOMAIN_INFO = 32,
    PFZ_FEATURE_E_MACHINE = 33,
    PFZ_FEATURE_CLN_SIZE = 34,
    PFZ_FEATURE_MEMORY_RANGES = 35,
    PFZ_FEATURE_SIMPLEPERF_FILE = 128,
    PFZ_FEATURE_SIMPLEPERF_META_INFO = 129,
    PFZ_FEATURE_SIMPLEPERF_DEBUG_UNWIND = 130,
    PFZ_FEATURE_SIMPLEPERF_DEBUG_UNWIND_FILE = 131,
    PFZ_FEATURE_SIMPLEPERF_FILE2 = 132,
    PFZ_FEATURE_LIMIT = 256, /* every id is below this */
};

/* "HOSTNAME", or NULL for a feature that this version does not know. */
PFZ_API const char *pfz_feature_name(unsigned id);

/* A feature section as it is stored. Later versions add members at the end. */
typedef struct pfz_section {
    unsigned id;
    pfz_bytes bytes;
    pfz_byte_order order;
    uint64_t offset;
    bool damaged; /* it did not decode, and gave no typed values */
} pfz_section;

typedef struct pfz_strings {
    size_t count;
    const char *const *items;
} pfz_strings;

typedef struct pfz_cpu_place {
    int32_t core_id, socket_id;
} pfz_cpu_place;

typedef struct pfz_numa_node {
    uint32_t node;
    uint64_t total_kb, free_kb;
    const char *cpus;
} pfz_numa_node;

typedef struct pfz_pmu_mapping {
    uint32_t type;
    const char *name;
} pfz_pmu_mapping;

typedef struct pfz_group_desc {
    const char *name;
    uint32_t leader_index, member_count;
} pfz_group_desc;

typedef struct pfz_extent {
    uint64_t offset, size;
} pfz_extent;

typedef struct pfz_cache_desc {
    uint32_t level, line_size, sets, ways;
    const char *type, *size, *cpus;
} pfz_cache_desc;

typedef struct pfz_memory_node {
    uint64_t node, size, block_count;
    size_t word_count;
    const uint64_t *blocks; /* one bit for each memory block */
} pfz_memory_node;

/* `info` is a struct bpf_prog_info, in the byte order of the machine that recorded it. */
typedef struct pfz_bpf_program {
    uint64_t arrays;
    pfz_bytes info, data;
} pfz_bpf_program;

typedef struct pfz_btf {
    uint32_t id;
    pfz_bytes data;
} pfz_btf;

typedef struct pfz_hybrid_pmu {
    const char *name, *cpus;
} pfz_hybrid_pmu;

typedef struct pfz_pmu_caps {
    const char *name;
    size_t count;
    const pfz_key_value *caps;
} pfz_pmu_caps;

typedef struct pfz_sched_domain {
    uint32_t domain;
    const char *name; /* NULL before version 17 of /proc/schedstat */
    const char *cpu_mask, *cpus;
} pfz_sched_domain;

typedef struct pfz_cpu_domains {
    uint32_t cpu;
    size_t count;
    const pfz_sched_domain *domains;
} pfz_cpu_domains;

/* What an absent feature would give is 0 or NULL. Later versions add members at the end. */
typedef struct pfz_features {
    const char *hostname, *os_release, *perf_version, *arch, *cpu_description, *cpu_id;
    uint32_t cpus_available, cpus_online;
    uint64_t total_memory_kb;
    pfz_strings command_line;
    size_t build_id_count;
    const pfz_build_id *build_ids;

    /* CPU_TOPOLOGY: lists of CPUs such as "0-3", then the place of each CPU. */
    pfz_strings sockets, cores, dies;
    bool has_cpu_places, has_dies;
    size_t cpu_place_count;
    const pfz_cpu_place *cpu_places;
    const int32_t *die_ids; /* with has_dies, one for each of cpu_places */

    size_t numa_node_count;
    const pfz_numa_node *numa_nodes;
    size_t pmu_count;
    const pfz_pmu_mapping *pmus;
    size_t group_count;
    const pfz_group_desc *groups;
    size_t auxtrace_count;
    const pfz_extent *auxtrace_index;
    uint32_t cache_version;
    size_t cache_count;
    const pfz_cache_desc *caches;
    uint64_t first_sample_time, last_sample_time;
    uint64_t memory_version, memory_block_size;
    size_t memory_node_count;
    const pfz_memory_node *memory_nodes;
    uint64_t clock_resolution_ns;
    uint64_t directory_version;
    size_t bpf_program_count;
    const pfz_bpf_program *bpf_programs;
    size_t btf_count;
    const pfz_btf *btfs;
    uint32_t compression_version, compression_type, compression_level, compression_ratio;
    uint32_t compression_mmap_size;
    size_t cpu_cap_count;
    const pfz_key_value *cpu_caps;

    /* CLOCK_DATA: one moment, on the wall clock and on the clock of the samples. */
    uint32_t clock_version;
    int32_t clock_id;
    uint64_t wall_clock_ns, clock_ns;

    size_t hybrid_pmu_count;
    const pfz_hybrid_pmu *hybrid_pmus;
    size_t pmu_caps_count;
    const pfz_pmu_caps *pmu_caps;
    size_t meta_info_count;
    const pfz_key_value *meta_info; /* simpleperf's */

    /* CPU_DOMAIN_INFO: the scheduler's domains of each CPU. */
    uint32_t schedstat_version, max_sched_domains;
    size_t cpu_domains_count;
    const pfz_cpu_domains *cpu_domains;

    uint32_t e_machine, e_flags; /* as in an ELF header */
    uint32_t cache_line_size;
} pfz_features;

#ifdef __cplusplus
}
#endif
#endif
