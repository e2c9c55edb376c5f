/* Where each field of a file's attrs, features and records lies, by name. */
#ifndef PFZ_MUTATOR_FIELDS_H
#define PFZ_MUTATOR_FIELDS_H

#include "parser/mutator/model.h"

typedef struct stored_field {
    const char *name; /* such as "record 2 (MMAP2), len"; in the model's arena */
    size_t offset, size;
    bool is_text; /* else a number of 1, 2, 4 or 8 bytes */
    bool of_attr;
} stored_field;

typedef struct field_list {
    stored_field *items;
    size_t count;
} field_list;

/* Of a model that was parsed from `input`. What is compressed has no place there. Free `items`. */
field_list model_fields(model *file, pfz_bytes input);

#endif
