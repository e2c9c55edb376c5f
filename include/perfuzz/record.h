/* One record, from a perf.data file or from a kernel's ring. */
#ifndef PERFUZZ_RECORD_H
#define PERFUZZ_RECORD_H

#include "perfuzz/record_bodies.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each comment names the member of pfz_record that holds the body. */
enum pfz_record_type {
    PFZ_RECORD_MMAP = 1,                /* mmap */
    PFZ_RECORD_LOST = 2,                /* lost */
    PFZ_RECORD_COMM = 3,                /* comm */
    PFZ_RECORD_EXIT = 4,                /* task */
    PFZ_RECORD_THROTTLE = 5,            /* throttle */
    PFZ_RECORD_UNTHROTTLE = 6,          /* throttle */
    PFZ_RECORD_FORK = 7,                /* task */
    PFZ_RECORD_READ = 8,                /* read */
    PFZ_RECORD_SAMPLE = 9,              /* sample */
    PFZ_RECORD_MMAP2 = 10,              /* mmap */
    PFZ_RECORD_AUX = 11,                /* aux */
    PFZ_RECORD_ITRACE_START = 12,       /* task */
    PFZ_RECORD_LOST_SAMPLES = 13,       /* lost */
    PFZ_RECORD_SWITCH = 14,             /* context_switch */
    PFZ_RECORD_SWITCH_CPU_WIDE = 15,    /* context_switch */
    PFZ_RECORD_NAMESPACES = 16,         /* namespaces */
    PFZ_RECORD_KSYMBOL = 17,            /* ksymbol */
    PFZ_RECORD_BPF_EVENT = 18,          /* bpf_event */
    PFZ_RECORD_CGROUP = 19,             /* cgroup */
    PFZ_RECORD_TEXT_POKE = 20,          /* text_poke */
    PFZ_RECORD_AUX_OUTPUT_HW_ID = 21,   /* hw_id */
    PFZ_RECORD_CALLCHAIN_DEFERRED = 22, /* deferred_callchain */

    /* From here up, a tool wrote the record, and it has no sample_id trailer. */
    PFZ_RECORD_HEADER_ATTR = 64,         /* header_attr */
    PFZ_RECORD_HEADER_EVENT_TYPE = 65,   /* event_type */
    PFZ_RECORD_HEADER_TRACING_DATA = 66, /* tracing_data */
    PFZ_RECORD_HEADER_BUILD_ID = 67,     /* build_id */
    PFZ_RECORD_FINISHED_ROUND = 68,
    PFZ_RECORD_ID_INDEX = 69,       /* id_index */
    PFZ_RECORD_AUXTRACE_INFO = 70,  /* auxtrace_info */
    PFZ_RECORD_AUXTRACE = 71,       /* auxtrace */
    PFZ_RECORD_AUXTRACE_ERROR = 72, /* auxtrace_error */
    PFZ_RECORD_THREAD_MAP = 73,     /* thread_map */
    PFZ_RECORD_CPU_MAP = 74,        /* cpu_map */
    PFZ_RECORD_STAT_CONFIG = 75,    /* stat_config */
    PFZ_RECORD_STAT = 76,           /* stat */
    PFZ_RECORD_STAT_ROUND = 77,     /* stat_round */
    PFZ_RECORD_EVENT_UPDATE = 78,   /* event_update */
    PFZ_RECORD_TIME_CONV = 79,      /* time_conv */
    PFZ_RECORD_HEADER_FEATURE = 80, /* feature */
    PFZ_RECORD_COMPRESSED = 81,     /* blob */
    PFZ_RECORD_FINISHED_INIT = 82,
    PFZ_RECORD_COMPRESSED2 = 83, /* blob */
    PFZ_RECORD_BPF_METADATA = 84,
    PFZ_RECORD_SCHEDSTAT_CPU = 85,
    PFZ_RECORD_SCHEDSTAT_DOMAIN = 86,

    PFZ_RECORD_SIMPLEPERF_KERNEL_SYMBOL = 32769, /* blob */
    PFZ_RECORD_SIMPLEPERF_DSO = 32770,           /* dso */
    PFZ_RECORD_SIMPLEPERF_SYMBOL = 32771,        /* symbol */
    PFZ_RECORD_SIMPLEPERF_SPLIT = 32772,         /* blob */
    PFZ_RECORD_SIMPLEPERF_SPLIT_END = 32773,
    PFZ_RECORD_SIMPLEPERF_EVENT_ID = 32774,  /* event_id */
    PFZ_RECORD_SIMPLEPERF_CALLCHAIN = 32775, /* unwound */
    PFZ_RECORD_SIMPLEPERF_UNWINDING_RESULT = 32776,
    PFZ_RECORD_SIMPLEPERF_TRACING_DATA = 32777, /* blob */
    PFZ_RECORD_SIMPLEPERF_DEBUG = 32778,
};

enum pfz_record_misc {
    PFZ_RECORD_MISC_CPUMODE_MASK = 7,
    PFZ_RECORD_MISC_KERNEL = 1,
    PFZ_RECORD_MISC_USER = 2,
    PFZ_RECORD_MISC_HYPERVISOR = 3,
    PFZ_RECORD_MISC_GUEST_KERNEL = 4,
    PFZ_RECORD_MISC_GUEST_USER = 5,
    PFZ_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT = 1 << 12,
    PFZ_RECORD_MISC_MMAP_DATA = 1 << 13,
    PFZ_RECORD_MISC_COMM_EXEC = 1 << 13,
    PFZ_RECORD_MISC_FORK_EXEC = 1 << 13,
    PFZ_RECORD_MISC_SWITCH_OUT = 1 << 13,
    PFZ_RECORD_MISC_EXACT_IP = 1 << 14,
    PFZ_RECORD_MISC_SWITCH_OUT_PREEMPT = 1 << 14,
    PFZ_RECORD_MISC_MMAP_BUILD_ID = 1 << 14,
    PFZ_RECORD_MISC_BUILD_ID_SIZE = 1 << 15,
};

typedef struct pfz_event pfz_event;

/* Later versions add members at the end. */
typedef struct pfz_record {
    uint32_t type;
    uint16_t misc;
    /* A sample's fields, or those of another record's sample_id trailer. Never NULL. */
    const pfz_sample *sample;
    /* The member that the type chooses. NULL only for a type that has none. */
    union {
        const void *body;
        const pfz_mmap_record *mmap;
        const pfz_lost_record *lost;
        const pfz_comm_record *comm;
        const pfz_task_record *task;
        const pfz_throttle_record *throttle;
        const pfz_read_record *read;
        const pfz_aux_record *aux;
        const pfz_switch_record *context_switch;
        const pfz_namespaces_record *namespaces;
        const pfz_ksymbol_record *ksymbol;
        const pfz_bpf_event_record *bpf_event;
        const pfz_cgroup_record *cgroup;
        const pfz_text_poke_record *text_poke;
        const pfz_hw_id_record *hw_id;
        const pfz_deferred_callchain_record *deferred_callchain;
        const pfz_attr_record *header_attr;
        const pfz_event_type_record *event_type;
        const pfz_tracing_data_record *tracing_data;
        const pfz_build_id *build_id;
        const pfz_id_index_record *id_index;
        const pfz_auxtrace_info_record *auxtrace_info;
        const pfz_auxtrace_record *auxtrace;
        const pfz_auxtrace_error_record *auxtrace_error;
        const pfz_thread_map_record *thread_map;
        const pfz_cpu_map *cpu_map;
        const pfz_stat_config_record *stat_config;
        const pfz_stat_record *stat;
        const pfz_stat_round_record *stat_round;
        const pfz_event_update_record *event_update;
        const pfz_time_conv_record *time_conv;
        const pfz_feature_record *feature;
        const pfz_blob_record *blob;
        const pfz_bpf_metadata_record *bpf_metadata;
        const pfz_schedstat_cpu_record *schedstat_cpu;
        const pfz_schedstat_domain_record *schedstat_domain;
        const pfz_dso_record *dso;
        const pfz_symbol_record *symbol;
        const pfz_event_id_record *event_id;
        const pfz_unwound_record *unwound;
    };
    const pfz_attr *attr;   /* that lays out a kernel's record; NULL for a tool's */
    const pfz_event *event; /* from a reader: never NULL for a sample, else NULL when unknown */

    pfz_bytes bytes;      /* as stored, from the header on, without the payload */
    pfz_bytes extra;      /* what follows the last known field: the whole body of an unknown type */
    pfz_bytes payload;    /* what follows the record: AUXTRACE, and HEADER_TRACING_DATA in a pipe */
    pfz_byte_order order; /* of those three */
    bool exact;           /* the type is known, and its fields fill the record to the byte */
    bool no_trailer;      /* the attr asks for a sample_id trailer, but the record has none */

    /* From a reader. */
    bool compressed; /* `offset` is that of the compressed record that completed this one */
    uint32_t part;   /* in a directory, N + 1 for the file data.N; else 0 */
    uint64_t offset;
} pfz_record;

/* "MMAP2", or NULL for a type that this version does not know. */
PFZ_API const char *pfz_record_type_name(uint32_t type);

/* Decodes records that come with no file around them, such as those of a ring. */
typedef struct pfz_decoder pfz_decoder;

/* NULL when memory runs out. */
PFZ_API pfz_decoder *pfz_decoder_new(void);
/* Accepts NULL. */
PFZ_API void pfz_decoder_free(pfz_decoder *decoder);

/*
 * Decodes the record at the start of `bytes`, which need no alignment; the next one starts
 * bytes.size + payload.size further on. The result points into `bytes` and the decoder and to
 * `attr`, and is valid until the next call. `attr` may be NULL for a tool's record. Returns NULL
 * with PFZ_ERR_TRUNCATED when the record is longer than `size`, and PFZ_ERR_INVALID when its fields
 * do not fit in it.
 */
PFZ_API const pfz_record *pfz_decoder_decode(pfz_decoder *decoder, const pfz_attr *attr,
                                             const void *bytes, size_t size, pfz_byte_order order,
                                             pfz_error *error);

#ifdef __cplusplus
}
#endif
#endif
