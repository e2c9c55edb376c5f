/* What the checks need to know besides a program and its results. */
#ifndef PFZ_CHECK_SETUP_H
#define PFZ_CHECK_SETUP_H

#include "common/target/target.h"
#include "perfuzz/record.h"

/* Gets each record that passed its checks, with the id of the event that wrote it, or 0. */
typedef void record_visitor(void *context, size_t consume_op, const pfz_record *record,
                            uint64_t id);

typedef struct check_setup {
    const target *kernel; /* not probed: a wrong kernel must not teach us what is right */
    int32_t paranoid;
    uint32_t skipped;          /* bit N: the check N is off */
    record_visitor *on_record; /* may be NULL */
    void *context;
    uint64_t remapped_pages; /* of the programs since the last audit */
    uint64_t stopped_pmus;   /* of those since the boot */
    uint32_t other_release;  /* its known bugs count as this kernel's too; may be 0 */
} check_setup;

#endif
