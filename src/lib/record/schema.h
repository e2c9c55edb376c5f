/*
 * A schema describes a stored structure and the C struct that it decodes to. Decoding, encoding and
 * printing all walk it, for records and for feature sections alike.
 */
#ifndef PFZ_RECORD_SCHEMA_H
#define PFZ_RECORD_SCHEMA_H

#include "lib/base/arena.h"
#include "lib/base/buf.h"
#include "lib/base/bytes.h"
#include "perfuzz/record.h"

typedef enum pfz_member_kind {
    /* Numbers of `wire` bytes. */
    PFZ_MEMBER_UNSIGNED,
    PFZ_MEMBER_SIGNED,
    PFZ_MEMBER_HEX,
    PFZ_MEMBER_REAL,
    PFZ_MEMBER_COUNT, /* a size_t that a later ARRAY or BYTES uses */

    PFZ_MEMBER_STRING,         /* ends in a NUL, and is padded to a multiple of 8 */
    PFZ_MEMBER_FIXED_STRING,   /* `wire` bytes */
    PFZ_MEMBER_COUNTED_STRING, /* a 32-bit length first */
    PFZ_MEMBER_BYTES,          /* a pfz_bytes: `wire` of them, or else as many as its size says */
    PFZ_MEMBER_ARRAY,          /* a pointer to as many of `element` as lie at `count_at` */
    PFZ_MEMBER_STRUCT,         /* a pointer to one `element` */
    PFZ_MEMBER_PADDING,        /* `wire` bytes */
    PFZ_MEMBER_ALIGN,          /* up to a multiple of 8 */
    PFZ_MEMBER_MISC_FLAG,      /* a bool that mirrors the bit `wire` of the record's misc */
    PFZ_MEMBER_MORE,           /* a bool: `wire` bytes remain. If not, the structure ends here */
    PFZ_MEMBER_ATTR,           /* a pointer to an attr, which states its own size */
    PFZ_MEMBER_READ_VALUES,
} pfz_member_kind;

typedef struct pfz_decoding {
    pfz_cursor cursor;
    size_t start_left; /* cursor.left at a multiple of 8 */
    pfz_arena *arena;
    uint16_t misc;
    uint64_t read_format;
    const char *failed_at; /* the name of the first member that did not fit */
    bool odd_padding;      /* some was missing, or was where none belongs */
} pfz_decoding;

typedef struct pfz_encoding {
    pfz_buf *out;
    size_t start; /* out->size at a multiple of 8 */
    pfz_byte_order order;
    uint16_t misc;
    uint64_t read_format;
} pfz_encoding;

typedef struct pfz_schema pfz_schema;

typedef struct pfz_member {
    const char *name; /* NULL for what is not printed, and for the one member of a plain value */
    pfz_member_kind kind;
    uint16_t at;   /* in the struct */
    uint16_t size; /* in the struct, for a number */
    uint16_t wire;
    uint16_t count_at;
    const pfz_schema *element;
    /* Optional: whether the member is present. */
    bool (*when)(const void *body, uint16_t misc);
    /* Optional: the count of an ARRAY or BYTES that no COUNT precedes. */
    uint64_t (*count)(const void *body, size_t bytes_left);
    /* Optional: a stored form that the kind does not describe. */
    void (*decode)(pfz_decoding *decoding, void *body);
    void (*encode)(pfz_encoding *encoding, const void *body);
} pfz_member;

struct pfz_schema {
    const pfz_member *members;
    size_t member_count;
    size_t struct_size;
};

#define PFZ_SCHEMA(name, type, ...)                           \
    static const pfz_member name##_members[] = {__VA_ARGS__}; \
    static const pfz_schema name = {name##_members, PFZ_COUNT(name##_members), sizeof(type)}

/* The start of a row, for the member `m` of the struct T. */
#define PFZ_AT(kind, T, m) #m, PFZ_MEMBER_##kind, offsetof(T, m)
#define PFZ_NUMBER(kind, T, m) PFZ_AT(kind, T, m), sizeof(((T *)0)->m), sizeof(((T *)0)->m)
#define PFZ_COUNTER(T, m, bytes) NULL, PFZ_MEMBER_COUNT, offsetof(T, m), sizeof(size_t), bytes
#define PFZ_ARRAY(T, m, n, schema) \
    PFZ_AT(ARRAY, T, m), .count_at = offsetof(T, n), .element = &(schema)
#define PFZ_PADDING(bytes) NULL, PFZ_MEMBER_PADDING, .wire = (bytes)

/* Elements of arrays: a uint64_t, printed in hex or in decimal. */
extern const pfz_schema pfz_schema_hex64, pfz_schema_decimal64;

/* `body` starts zeroed. False when the bytes do not fit the schema, or the arena has failed. */
bool pfz_schema_decode(const pfz_schema *schema, pfz_decoding *decoding, void *body);
/* A NULL string, array or struct stands for an empty or zeroed one. */
void pfz_schema_encode(const pfz_schema *schema, pfz_encoding *encoding, const void *body);

/* The value of a number or a count, sign-extended if it is signed. */
uint64_t pfz_member_load(const pfz_member *member, const void *body);
void pfz_member_store(const pfz_member *member, void *body, uint64_t value);

static inline const void *pfz_member_pointer(const pfz_member *member, const void *body)
{
    const void *pointer;
    memcpy(&pointer, (const uint8_t *)body + member->at, sizeof pointer);
    return pointer;
}

/* Of an array. */
static inline size_t pfz_member_count(const pfz_member *member, const void *body)
{
    size_t count;
    memcpy(&count, (const uint8_t *)body + member->count_at, sizeof count);
    return count;
}

/* Whether the structure ends at this member. */
static inline bool pfz_member_ends(const pfz_member *member, const void *body)
{
    return member->kind == PFZ_MEMBER_MORE && !((const uint8_t *)body)[member->at];
}

/* A copy that is never passed to pfz_attr_free or resized. */
const pfz_attr *pfz_arena_copy_attr(pfz_arena *arena, const pfz_attr *attr);

/* Ends a decoding as a failure. */
static inline void pfz_decoding_fail(pfz_decoding *decoding)
{
    decoding->cursor.overrun = true;
    decoding->cursor.left = 0;
}

/* Takes `count` 64-bit words into the arena. NULL when they are not there. */
const uint64_t *pfz_take_words(pfz_decoding *decoding, uint64_t count);
/* Takes a string and its NUL. NULL when there is no NUL. */
const char *pfz_take_string(pfz_decoding *decoding);
/* Takes `size` bytes, which need hold no NUL. */
const char *pfz_take_fixed_string(pfz_decoding *decoding, uint32_t size);
/* Takes a 32-bit length and that many bytes. */
const char *pfz_take_counted_string(pfz_decoding *decoding);
/* Takes an attr of `length` bytes into the arena. */
const pfz_attr *pfz_take_attr(pfz_decoding *decoding, uint64_t length);
void pfz_take_read_values(pfz_decoding *decoding, pfz_read_values *values);

void pfz_put_counted_string(pfz_encoding *encoding, const char *text);
void pfz_put_attr(pfz_encoding *encoding, const pfz_attr *attr);
void pfz_put_read_values(pfz_encoding *encoding, const pfz_read_values *values);
/* Exactly `size` bytes: the given ones, cut or padded with zeros. */
void pfz_put_padded(pfz_buf *out, pfz_bytes bytes, size_t size);

#endif
