/* Decoding and encoding one record, and the tables behind both. */
#ifndef PFZ_RECORD_RECORD_H
#define PFZ_RECORD_RECORD_H

#include "lib/record/schema.h"

enum {
    PFZ_RECORD_HEADER_SIZE = 8,
    PFZ_RECORD_MAX_SIZE = 65535,
    PFZ_SAMPLE_FIELD_COUNT = 24, /* the two kinds of weight share a place */
};

typedef struct pfz_record_kind {
    uint32_t type;
    const char *name;
    const pfz_schema *schema; /* NULL for SAMPLE, and for a body that is empty or kept raw */
    bool raw;
} pfz_record_kind;

/* Every known type, in ascending order. */
extern const pfz_record_kind pfz_record_kinds[];
extern const size_t pfz_record_kind_count;
/* NULL for an unknown type. */
const pfz_record_kind *pfz_record_kind_of(uint32_t type);

static inline bool pfz_is_padding(pfz_bytes bytes)
{
    size_t zeros = 0;
    while (zeros < bytes.size && bytes.data[zeros] == 0)
        zeros++;
    return zeros == bytes.size;
}

static inline bool pfz_is_kernel_record(uint32_t type)
{
    return type < PFZ_RECORD_HEADER_ATTR;
}

/* Older kernels gave these too large a size, and left stale bytes behind the trailer. */
static inline bool pfz_may_be_oversized(uint32_t type)
{
    return type == PFZ_RECORD_KSYMBOL || type == PFZ_RECORD_BPF_EVENT ||
           type == PFZ_RECORD_TEXT_POKE;
}

/* These keep the high half of their size in `misc`. */
static inline bool pfz_is_simpleperf_record(uint32_t type)
{
    return type >= 32768 && type < 32768 + 64;
}

typedef struct pfz_record_header {
    uint32_t type;
    uint16_t misc;
    uint32_t size;
} pfz_record_header;

/* Reads PFZ_RECORD_HEADER_SIZE bytes. */
static inline pfz_record_header pfz_record_header_at(const uint8_t *bytes, pfz_byte_order order)
{
    pfz_record_header header = {pfz_load32(bytes, order), pfz_load16(bytes + 4, order),
                                pfz_load16(bytes + 6, order)};
    if (pfz_is_simpleperf_record(header.type)) {
        header.size |= (uint32_t)header.misc << 16;
        header.misc = 0;
    }
    return header;
}

/* How many bytes follow a record, all of whose header.size bytes are at hand. */
static inline uint64_t pfz_record_payload_size(const uint8_t *bytes, pfz_record_header header,
                                               pfz_byte_order order)
{
    if (header.type == PFZ_RECORD_AUXTRACE && header.size >= 16)
        return pfz_load64(bytes + 8, order);
    /* A longer one is simpleperf's, with the data inside. */
    if (header.type == PFZ_RECORD_HEADER_TRACING_DATA && header.size >= 12 && header.size <= 16)
        return pfz_load32(bytes + 8, order);
    return 0;
}

typedef enum pfz_sample_shape {
    PFZ_SHAPE_DECIMAL_WORD,
    PFZ_SHAPE_HEX_WORD,
    PFZ_SHAPE_TID,
    PFZ_SHAPE_CPU, /* those up to here are plain: always 8 bytes */
    PFZ_SHAPE_READ,
    PFZ_SHAPE_CALLCHAIN,
    PFZ_SHAPE_RAW,
    PFZ_SHAPE_BRANCHES,
    PFZ_SHAPE_REGS,
    PFZ_SHAPE_STACK,
    PFZ_SHAPE_WEIGHT,
    PFZ_SHAPE_AUX,
} pfz_sample_shape;

typedef struct pfz_sample_field {
    uint32_t bits;
    const char *name;
    pfz_sample_shape shape;
    uint16_t at; /* in pfz_sample */
} pfz_sample_field;

/* In the order in which a sample stores them. */
extern const pfz_sample_field pfz_sample_fields[PFZ_SAMPLE_FIELD_COUNT];

/* All that an attr says about its records' layout, worked out once. */
typedef struct pfz_layout {
    const pfz_attr *attr;
    uint64_t sample_fields;  /* the known bits of sample_type */
    uint64_t trailer_fields; /* 0 without sample_id_all */
    uint64_t read_format;
    uint64_t branch_sample_type;
    uint64_t regs_user;
    uint64_t regs_intr;
    uint64_t period; /* for a sample that has none; a reader sets it */
    /* Indexes into pfz_sample_fields, in stored order. Each field of a trailer is 8 bytes. */
    uint8_t sample_steps[PFZ_SAMPLE_FIELD_COUNT];
    uint8_t trailer_steps[6];
    uint8_t sample_step_count;
    uint8_t trailer_step_count;
    /* A sample starts with fields of 8 bytes that pfz_sample lays out alike, at these offsets. */
    uint8_t plain_step_count;
    uint16_t plain_places[PFZ_SAMPLE_FIELD_COUNT];
    /* The word that holds the id, from 1: from a sample's start, and from a trailer's end. */
    uint8_t sample_id_word;
    uint8_t trailer_id_word;
} pfz_layout;

/* The layout points to the attr. NULL gives a layout with no fields. */
pfz_layout pfz_layout_of(const pfz_attr *attr);

/* May live anywhere: start from {0}, and release with pfz_arena_free(&decoder.arena). */
struct pfz_decoder {
    pfz_record record;
    pfz_sample sample;
    size_t sample_bytes_used; /* the rest of `sample` is zero */
    pfz_arena arena;
    bool some_event_counts_branches; /* then so may those of its group */
};

/* As pfz_decoder_decode. An error's offset is PFZ_NO_OFFSET. */
pfz_record *pfz_record_decode(pfz_decoder *decoder, const pfz_layout *layout, const void *bytes,
                              size_t size, pfz_byte_order order, pfz_error *error);

/*
 * Appends the record and its payload, made from its type, misc, body, sample, extra and no_trailer.
 * The layout alone chooses the sample's fields, so a record decoded under one layout encodes under
 * any other, with zeros for what it lacks. `body` and `sample` may be NULL; an `extra` with no
 * `body` is all of that. A record too long for its header is PFZ_ERR_LIMIT, and appends nothing.
 */
pfz_status pfz_record_encode(const pfz_record *record, const pfz_layout *layout,
                             pfz_byte_order order, pfz_buf *out, pfz_error *error);

/* The fields of a sample, or with `trailer` those of a sample_id. `sample` starts zeroed. */
bool pfz_sample_decode(const pfz_layout *layout, bool trailer, pfz_decoding *decoding,
                       pfz_sample *sample);
void pfz_sample_encode(const pfz_layout *layout, bool trailer, pfz_encoding *encoding,
                       const pfz_sample *sample);

static inline bool pfz_has_branch_counters(uint64_t branch_sample_type,
                                           const pfz_branch_stack *stack)
{
    return stack->of_group || (branch_sample_type & PFZ_SAMPLE_BRANCH_COUNTERS && !stack->bare);
}

/* How many words the counts of SIMD registers promise, or UINT64_MAX on overflow. */
uint64_t pfz_simd_word_count(const pfz_regs *regs);

/* The flags of a branch entry, lowest bits first. */
typedef struct pfz_branch_flag {
    pfz_member member;
    uint8_t width;
} pfz_branch_flag;

extern const pfz_branch_flag pfz_branch_flags[10];

/* HEADER_BUILD_ID's body, which the BUILD_ID feature shares. */
extern const pfz_schema pfz_schema_build_id;

#endif
