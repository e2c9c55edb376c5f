/*
 * struct perf_event_attr of any size and either byte order, with no Linux header. An attr holds
 * bytes: those that this version has no name for survive every conversion.
 */
#ifndef PERFUZZ_ATTR_H
#define PERFUZZ_ATTR_H

#include "perfuzz/abi.h"
#include "perfuzz/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The longest attr, in bytes. A kernel accepts at most one page. */
#define PFZ_ATTR_MAX_LENGTH 65536

typedef struct pfz_attr pfz_attr;

/* PFZ_ATTR_ and the field's name in capitals: PFZ_ATTR_SAMPLE_TYPE, PFZ_ATTR_BP_ADDR. */
typedef enum pfz_attr_field {
#define PFZ_FIELD(id, ...) PFZ_ATTR_##id,
#define PFZ_ALIAS(...)
#include "perfuzz/attr_fields.def"
    PFZ_ATTR_FIELD_COUNT, /* grows from version to version */
#define PFZ_FIELD(...)
#define PFZ_ALIAS(id, name, field, ...) PFZ_ATTR_##id = PFZ_ATTR_##field,
#include "perfuzz/attr_fields.def"
} pfz_attr_field;

/* These four return NULL when memory runs out, or for a length past the limit. */

/* An attr of `length` bytes, all zero but for `size`, which is the length. */
PFZ_API pfz_attr *pfz_attr_new(size_t length);
PFZ_API pfz_attr *pfz_attr_clone(const pfz_attr *attr);
/* Takes exactly `length` bytes, whatever their `size` field says. */
PFZ_API pfz_attr *pfz_attr_decode(const void *bytes, size_t length, pfz_byte_order order,
                                  pfz_error *error);
/* Reads the text form. An error's offset is that of the word at fault. */
PFZ_API pfz_attr *pfz_attr_parse(const char *text, size_t size, pfz_error *error);

/* Accepts NULL. */
PFZ_API void pfz_attr_free(pfz_attr *attr);

/* How many bytes the attr holds. A malformed one differs from its `size` field. */
PFZ_API size_t pfz_attr_length(const pfz_attr *attr);
/* Cuts the attr or extends it with zeros, and sets `size` to match. False when it cannot. */
PFZ_API bool pfz_attr_resize(pfz_attr *attr, size_t length);

/* What lies past the attr's end reads as 0, as it does for the kernel. */
PFZ_API uint64_t pfz_attr_get(const pfz_attr *attr, pfz_attr_field field);
/* Stores the bits that fit the field and the attr. False if any did not. */
PFZ_API bool pfz_attr_set(pfz_attr *attr, pfz_attr_field field, uint64_t value);

/* NULL for a number that is no field. */
PFZ_API const char *pfz_attr_field_name(pfz_attr_field field);

/* Writes pfz_attr_length(attr) bytes. */
PFZ_API void pfz_attr_encode(const pfz_attr *attr, pfz_byte_order order, void *bytes);
/* The text form, on one line: "type=SOFTWARE size=64 config=TASK_CLOCK". Free it with free(). */
PFZ_API char *pfz_attr_format(const pfz_attr *attr);

/* A reason for which every kernel refuses an attr. */
typedef struct pfz_attr_rule pfz_attr_rule;

/*
 * The first rule that the attr breaks, in the kernel's order, or the first after `after` when that
 * is not NULL. NULL when there is none.
 */
PFZ_API const pfz_attr_rule *pfz_attr_check(const pfz_attr *attr, const pfz_attr_rule *after);
PFZ_API const char *pfz_attr_rule_name(const pfz_attr_rule *rule);
PFZ_API const char *pfz_attr_rule_explanation(const pfz_attr_rule *rule);
PFZ_API int pfz_attr_rule_errno(const pfz_attr_rule *rule);

#ifdef __cplusplus
}
#endif
#endif
