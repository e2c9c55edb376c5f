/*
 * The body of each type of record. Strings end in a NUL, are never NULL, and hold whatever bytes
 * the input did. Later versions add members at the end, except to the elements of arrays, of which
 * pfz_build_id is one.
 */
#ifndef PERFUZZ_RECORD_BODIES_H
#define PERFUZZ_RECORD_BODIES_H

#include "perfuzz/attr.h"
#include "perfuzz/sample.h"

/* The kernel's records. */

/* MMAP and MMAP2. */
typedef struct pfz_mmap_record {
    int32_t pid, tid;
    uint64_t addr, len, pgoff;
    const char *filename;
    /* MMAP2 alone. With PFZ_RECORD_MISC_MMAP_BUILD_ID, build_id replaces the device and inode. */
    uint32_t maj, min;
    uint64_t ino, ino_generation;
    pfz_bytes build_id;
    uint32_t prot, flags;
} pfz_mmap_record;

/* LOST, and LOST_SAMPLES, which has no id. */
typedef struct pfz_lost_record {
    uint64_t id, lost;
} pfz_lost_record;

typedef struct pfz_comm_record {
    int32_t pid, tid;
    const char *name;
    bool exec; /* PFZ_RECORD_MISC_COMM_EXEC */
} pfz_comm_record;

/* FORK and EXIT. ITRACE_START has only pid and tid. */
typedef struct pfz_task_record {
    int32_t pid, ppid, tid, ptid;
    uint64_t time;
} pfz_task_record;

/* THROTTLE and UNTHROTTLE. */
typedef struct pfz_throttle_record {
    uint64_t time, id, stream_id;
} pfz_throttle_record;

typedef struct pfz_read_record {
    int32_t pid, tid;
    pfz_read_values values;
} pfz_read_record;

typedef struct pfz_aux_record {
    uint64_t aux_offset, aux_size, flags;
} pfz_aux_record;

/* SWITCH, and SWITCH_CPU_WIDE, which names the other task. */
typedef struct pfz_switch_record {
    int32_t next_prev_pid, next_prev_tid;
    bool out;       /* PFZ_RECORD_MISC_SWITCH_OUT */
    bool preempted; /* PFZ_RECORD_MISC_SWITCH_OUT_PREEMPT */
} pfz_switch_record;

typedef struct pfz_namespace {
    uint64_t dev, inode;
} pfz_namespace;

typedef struct pfz_namespaces_record {
    int32_t pid, tid;
    size_t count;
    const pfz_namespace *namespaces;
} pfz_namespaces_record;

typedef struct pfz_ksymbol_record {
    uint64_t addr;
    uint32_t len;
    uint16_t ksym_type, flags;
    const char *name;
} pfz_ksymbol_record;

typedef struct pfz_bpf_event_record {
    uint16_t bpf_type, flags;
    uint32_t id;
    pfz_bytes tag;
} pfz_bpf_event_record;

typedef struct pfz_cgroup_record {
    uint64_t id;
    const char *path;
} pfz_cgroup_record;

typedef struct pfz_text_poke_record {
    uint64_t addr;
    pfz_bytes old_bytes, new_bytes;
} pfz_text_poke_record;

typedef struct pfz_hw_id_record {
    uint64_t hw_id;
} pfz_hw_id_record;

typedef struct pfz_deferred_callchain_record {
    uint64_t cookie;
    size_t count;
    const uint64_t *ips;
} pfz_deferred_callchain_record;

/* The perf tool's records. */

typedef struct pfz_attr_record {
    const pfz_attr *attr;
    size_t id_count;
    const uint64_t *ids;
} pfz_attr_record;

typedef struct pfz_event_type_record {
    uint64_t config;
    const char *name;
} pfz_event_type_record;

/* HEADER_TRACING_DATA, whose data is the record's `payload` or, from simpleperf, its `extra`. */
typedef struct pfz_tracing_data_record {
    uint32_t data_size;
} pfz_tracing_data_record;

typedef struct pfz_build_id {
    int32_t pid;
    uint16_t misc; /* its CPU mode says whether the file is the kernel's */
    pfz_bytes build_id;
    const char *filename;
} pfz_build_id;

typedef struct pfz_id_index_entry {
    uint64_t id, idx;
    int64_t cpu, tid;
} pfz_id_index_entry;

typedef struct pfz_id_index_guest {
    int64_t machine_pid, vcpu;
} pfz_id_index_guest;

typedef struct pfz_id_index_record {
    size_t count;
    const pfz_id_index_entry *entries;
    bool has_guests;
    const pfz_id_index_guest *guests; /* one for each entry */
} pfz_id_index_record;

typedef struct pfz_auxtrace_info_record {
    uint32_t trace_type;
    size_t count;
    const uint64_t *words;
} pfz_auxtrace_info_record;

/* The trace is the record's `payload`. */
typedef struct pfz_auxtrace_record {
    uint64_t data_size, aux_offset, reference;
    uint32_t idx;
    int32_t tid, cpu;
} pfz_auxtrace_record;

typedef struct pfz_auxtrace_error_record {
    uint32_t error_type, code;
    int32_t cpu, pid, tid;
    uint32_t format; /* 1 adds the time, 2 the guest */
    uint64_t ip, time;
    const char *message;
    int32_t machine_pid, vcpu;
} pfz_auxtrace_error_record;

typedef struct pfz_thread_map_entry {
    int64_t pid;
    const char *comm;
} pfz_thread_map_entry;

typedef struct pfz_thread_map_record {
    size_t count;
    const pfz_thread_map_entry *threads;
} pfz_thread_map_record;

enum pfz_cpu_map_kind {
    PFZ_CPU_MAP_LIST = 0,
    PFZ_CPU_MAP_MASK = 1,
    PFZ_CPU_MAP_RANGE = 2,
};

typedef struct pfz_cpu_map {
    uint16_t kind;
    size_t count;        /* of cpus or of mask */
    const int16_t *cpus; /* a list; -1 is any CPU */
    uint16_t word_size;  /* a mask: each word holds this many bytes of it, 4 or 8 */
    const uint64_t *mask;
    uint8_t any_cpu; /* a range */
    uint16_t first_cpu, last_cpu;
} pfz_cpu_map;

typedef struct pfz_stat_term {
    uint64_t tag, value;
} pfz_stat_term;

typedef struct pfz_stat_config_record {
    size_t count;
    const pfz_stat_term *terms;
} pfz_stat_config_record;

typedef struct pfz_stat_record {
    uint64_t id;
    uint32_t cpu, thread; /* a CPU, or from older perf its index in the map; a thread's index */
    uint64_t value, time_enabled, time_running;
} pfz_stat_record;

typedef struct pfz_stat_round_record {
    uint64_t round_type, time;
} pfz_stat_round_record;

enum pfz_event_update_kind {
    PFZ_EVENT_UPDATE_UNIT = 0,
    PFZ_EVENT_UPDATE_SCALE = 1,
    PFZ_EVENT_UPDATE_NAME = 2,
    PFZ_EVENT_UPDATE_CPUS = 3,
};

/* Only the member that `kind` chooses is set. */
typedef struct pfz_event_update_record {
    uint64_t kind, id;
    const char *text; /* the unit or the name */
    double scale;
    const pfz_cpu_map *cpus;
} pfz_event_update_record;

typedef struct pfz_time_conv_record {
    uint64_t time_shift, time_mult, time_zero;
    bool is_long; /* the members below were present */
    uint64_t time_cycles, time_mask;
    uint8_t cap_user_time_zero, cap_user_time_short;
} pfz_time_conv_record;

typedef struct pfz_feature_record {
    uint64_t feature;
    pfz_bytes data;
} pfz_feature_record;

/* COMPRESSED, COMPRESSED2, and simpleperf's KERNEL_SYMBOL (kallsyms), SPLIT and TRACING_DATA. */
typedef struct pfz_blob_record {
    pfz_bytes data;
} pfz_blob_record;

typedef struct pfz_key_value {
    const char *key, *value;
} pfz_key_value;

/* The variables of a BPF program whose names start with bpf_metadata_. */
typedef struct pfz_bpf_metadata_record {
    const char *prog_name;
    size_t count;
    const pfz_key_value *entries;
} pfz_bpf_metadata_record;

/* A CPU's line of /proc/schedstat, of that file's `version`. */
typedef struct pfz_schedstat_cpu_record {
    uint64_t timestamp;
    uint32_t cpu;
    uint16_t version;
    uint32_t yld_count, array_exp, sched_count, sched_goidle, ttwu_count, ttwu_local;
    uint64_t rq_cpu_time, run_delay, pcount;
} pfz_schedstat_cpu_record;

/* A domain's line. The counters are in that line's order, which differs with the version. */
typedef struct pfz_schedstat_domain_record {
    uint64_t timestamp;
    uint32_t cpu;
    uint16_t version, domain;
    size_t count;
    const uint32_t *counters;
} pfz_schedstat_domain_record;

/* simpleperf's records. */

typedef struct pfz_dso_record {
    uint64_t dso_type, dso_id, min_vaddr;
    const char *name;
} pfz_dso_record;

typedef struct pfz_symbol_record {
    uint64_t addr, len, dso_id;
    const char *name;
} pfz_symbol_record;

typedef struct pfz_event_id {
    uint64_t event_index, id;
} pfz_event_id;

typedef struct pfz_event_id_record {
    size_t count;
    const pfz_event_id *ids;
} pfz_event_id_record;

typedef struct pfz_unwound_record {
    int32_t pid, tid;
    uint64_t chain_type, time;
    size_t count;
    const uint64_t *ips, *sps;
} pfz_unwound_record;

#endif
