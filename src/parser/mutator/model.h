/*
 * A perf.data file taken apart. It holds no offset and no size that could be wrong: writing it
 * works them out afresh. Records and features stay bytes until a mutation looks inside one.
 */
#ifndef PFZ_MUTATOR_MODEL_H
#define PFZ_MUTATOR_MODEL_H

#include "lib/attr/attr.h"
#include "lib/base/rng.h"
#include "lib/record/record.h"
#include "perfuzz/features.h"

enum {
    MODEL_MAX_EVENTS = 64
};

typedef struct model_event {
    pfz_attr *attr; /* its own, in the arena, so it cannot be resized */
    pfz_layout layout;
    size_t id_count;
    uint64_t *ids;
    const uint8_t *stored; /* the attr in the bytes that were parsed, or NULL */
} model_event;

typedef struct model_record {
    uint32_t type;
    bool packed;     /* it is written inside compressed records */
    pfz_bytes bytes; /* the header, the body and the payload */
    size_t payload_size;
} model_record;

typedef struct model_feature {
    unsigned id;
    pfz_bytes bytes;
} model_feature;

/* Start from {0}. What it points to lies in the arena, or in the bytes that it was parsed from. */
typedef struct model {
    pfz_byte_order order;
    bool pipe;
    bool old_magic;     /* PERFFILE */
    bool narrow_bitmap; /* the feature bitmap has 32-bit words */
    bool compressed2;   /* packed records go in COMPRESSED2 */
    size_t event_count;
    size_t feature_count;
    size_t record_count;
    model_event events[MODEL_MAX_EVENTS];
    model_feature features[PFZ_FEATURE_LIMIT]; /* in order of id */
    model_record *records;
    size_t record_capacity;
    pfz_arena arena;
} model;

void model_clear(model *file);
void model_free(model *file);

/* Zeroed, and never NULL. */
void *model_alloc(model *file, size_t count, size_t size);
pfz_bytes model_keep(model *file, const void *data, size_t size);
/* A copy of `length` bytes, whose size field is left as it was. */
pfz_attr *model_keep_attr(model *file, const pfz_attr *attr, size_t length);

/* NULL when there is no room. The event has no ids yet. */
model_event *model_add_event(model *file, const pfz_attr *attr);
/* The event that a kernel's record names by id, or else the first. NULL when there is none. */
model_event *model_event_of(model *file, const model_record *record);

void model_remove_records_of(model *file, const model_event *event);
void model_remove_event(model *file, model_event *event);

/* Builds a record whose header, and whose payload's size field, are right. Cuts a long body. */
model_record model_make_record(model *file, uint32_t type, uint16_t misc, pfz_bytes body,
                               pfz_bytes payload);
uint16_t model_record_misc(const model *file, const model_record *record);
pfz_bytes model_record_body(const model_record *record);
pfz_bytes model_record_payload(const model_record *record);
void model_insert_record(model *file, size_t index, model_record record);
void model_remove_records(model *file, size_t index, size_t count);

/* NULL when the file lacks it. */
model_feature *model_feature_of(model *file, unsigned id);
void model_set_feature(model *file, unsigned id, pfz_bytes bytes);
void model_remove_feature(model *file, unsigned id);

/* Salvages whatever parts it can. False when the bytes have no perf.data header at all. */
bool model_parse(model *file, pfz_bytes input);

/* A size, an offset or a count that the container holds. */
typedef struct model_site {
    size_t offset;
    unsigned width; /* in bytes */
} model_site;

/* Replaces `out`. `sites` may be NULL, or is replaced with an array of model_site. */
void model_emit(const model *file, pfz_rng *rng, pfz_buf *out, pfz_buf *sites);

/* For the two above: compressed records from and to the records inside them. */
void model_unpack(model *file);
/* Appends the whole records at the cursor, and leaves the rest. */
void model_take_records(model *file, pfz_cursor *cursor, bool packed);
/* Appends compressed records that hold `plain`. `open` tells whether a zstd frame is open. */
void model_pack(const model *file, pfz_bytes plain, bool *open, pfz_rng *rng, pfz_buf *out);

/* Which byte of the bitmap holds a feature's bit. */
static inline size_t model_bitmap_byte(const model *file, unsigned id)
{
    unsigned word_size = file->narrow_bitmap ? 4 : 8;
    return file->order == PFZ_BIG_ENDIAN ? id / 8 ^ (word_size - 1) : id / 8;
}

static inline pfz_bytes bytes_of_buf(const pfz_buf *buf)
{
    return (pfz_bytes){(const uint8_t *)pfz_buf_string(buf), buf->size};
}

#endif
