/* The fields of a tracepoint's samples, as the recording's tracing data describes them. */
#ifndef PERFUZZ_TRACEPOINT_H
#define PERFUZZ_TRACEPOINT_H

#include "perfuzz/sample.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pfz_trace_kind {
    PFZ_TRACE_UNSIGNED = 0,
    PFZ_TRACE_SIGNED = 1,
    PFZ_TRACE_POINTER = 2,
    PFZ_TRACE_STRING = 3,
    PFZ_TRACE_BYTES = 4, /* any other array, or a struct */
} pfz_trace_kind;

typedef enum pfz_trace_location {
    PFZ_TRACE_INLINE = 0,   /* a size of 0 means the rest of the data */
    PFZ_TRACE_DATA_LOC = 1, /* the field holds the value's length and offset */
    PFZ_TRACE_REL_LOC = 2,  /* the same, with the offset counted from the field's end */
} pfz_trace_location;

/* Later versions add members at the end of these two. */
typedef struct pfz_trace_field {
    const char *name;
    const char *declaration; /* "char prev_comm[16]" */
    uint32_t offset, size;
    pfz_trace_kind kind;
    pfz_trace_location location;
    pfz_byte_order order;
} pfz_trace_field;

typedef struct pfz_tracepoint {
    uint64_t id; /* the config of its events */
    const char *system, *name;
    size_t field_count;
    const pfz_trace_field *const *fields; /* the common_ ones first */
} pfz_tracepoint;

/* This layout never changes. */
typedef struct pfz_trace_value {
    uint64_t number; /* of an integer or a pointer; cast a signed one to int64_t */
    pfz_bytes bytes; /* in the sample. A string's stop before its NUL, which may be missing */
} pfz_trace_value;

/* NULL when there is no such field, or `tracepoint` is NULL. */
PFZ_API const pfz_trace_field *pfz_tracepoint_field(const pfz_tracepoint *tracepoint,
                                                    const char *name);
/* False when the value lies outside the sample's raw data, or `field` is NULL. */
PFZ_API bool pfz_trace_field_read(const pfz_trace_field *field, const pfz_sample *sample,
                                  pfz_trace_value *value);

#ifdef __cplusplus
}
#endif
#endif
