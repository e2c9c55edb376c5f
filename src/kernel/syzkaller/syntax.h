/* One line of a program, as a tree. The text has no types, so the tree has none. */
#ifndef PFZ_SYZKALLER_SYNTAX_H
#define PFZ_SYZKALLER_SYNTAX_H

#include "lib/base/text.h"

enum {
    SYZ_RESOURCES = 1 << 14,
    SYZ_NO_RESULT = SYZ_RESOURCES
};

typedef enum syz_kind {
    SYZ_NUMBER, /* also nil and AUTO, as 0 */
    SYZ_RESOURCE,
    SYZ_POINTER, /* its one item, if it has any, is what it points at */
    SYZ_BYTES,
    SYZ_GROUP, /* a struct or an array, without the defaults that it ends in */
    SYZ_UNION, /* its one item, if it has any, is its option's value */
} syz_kind;

typedef struct syz_value {
    syz_kind kind;
    uint64_t number; /* the value, the resource's number or the address */
    pfz_span name;   /* of a union's option, or of a call */
    bool is_auto;
    bool is_result; /* the call leaves a resource there: the one of `result` */
    uint64_t result;
    bool is_squashed; /* a pointer to ANY: a list of blobs and resources */
    pfz_buf bytes;
    struct syz_value *items;
    size_t count;
} syz_value;

typedef struct syz_call {
    syz_value arguments; /* a group with the call's name */
    uint64_t result;     /* the resource's number, or SYZ_NO_RESULT */
    bool is_async;
    uint64_t reruns, failing_nth;
} syz_call;

/* The error's offset is in the line. Clear the arguments either way. */
pfz_status syz_parse_call(pfz_span line, syz_call *call, pfz_error *error);
void syz_value_clear(syz_value *value);
/* One that is not there is 0. */
const syz_value *syz_item(const syz_value *group, size_t index);

#endif
