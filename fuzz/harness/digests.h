/* Digests of decoded values. They read every field, and do not depend on the byte order. */
#ifndef PFZ_HARNESS_DIGESTS_H
#define PFZ_HARNESS_DIGESTS_H

#include "lib/record/record.h"

/* The `size` field and the zeros at the end are left out, as writers pad attrs. */
uint64_t digest_attr(uint64_t digest, const pfz_attr *attr);
uint64_t digest_members(uint64_t digest, const pfz_schema *schema, const void *body, uint16_t misc);
/* Not where the record lay, nor its event. */
uint64_t digest_record(uint64_t digest, const pfz_record *record);

/* A bare branch stack shows only in how the later bytes read, which depends on the byte order. */
bool has_guessed_layout(const pfz_record *record);

#endif
