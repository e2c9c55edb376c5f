/* The table of feature sections, and their typed values. */
#ifndef PFZ_DATA_FEATURES_H
#define PFZ_DATA_FEATURES_H

#include "lib/record/schema.h"
#include "perfuzz/data.h"

/* Over pfz_features. NULL for TRACING_DATA, EVENT_DESC, and a feature that is empty or kept raw. */
const pfz_schema *pfz_feature_schema(unsigned id);

/* Sets the members of `values` that belong to a feature with a schema, or on failure none. */
bool pfz_feature_decode(unsigned id, pfz_decoding *decoding, pfz_features *values);

/* Appends the section of a feature that has a schema. */
void pfz_feature_encode(unsigned id, const pfz_features *values, pfz_byte_order order,
                        pfz_buf *out);

#endif
