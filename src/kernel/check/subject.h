/* What the checks on one record share. */
#ifndef PFZ_CHECK_SUBJECT_H
#define PFZ_CHECK_SUBJECT_H

#include "kernel/check/model.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct subject {
    const model *m;
    const event *writer;
    const pfz_record *record;
    const pfz_sample *sample;
    const char *name;
    violation *wrong;
} subject;

/* Fills in the violation and is true. The C test applies to records of this type. */
#define WRONG(s, check, title, detail, test)                                         \
    (*(s)->wrong = check_describe((s)->m, CHECK_##check, (s)->writer, UNPACK title), \
     DETAIL(*(s)->wrong, UNPACK detail), C_TEST(*(s)->wrong, UNPACK test), true)
#define UNPACK(...) __VA_ARGS__

static inline bool is_sample(const subject *s)
{
    return s->record->type == PFZ_RECORD_SAMPLE;
}

static inline unsigned mode_of(const subject *s)
{
    return s->record->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_kernel_address(uint64_t address)
{
    return address >> 63;
}

static inline bool is_bpf_output(const event *writer)
{
    return FIELD(writer, TYPE) == PFZ_TYPE_SOFTWARE &&
           FIELD(writer, CONFIG) == PFZ_COUNT_SW_BPF_OUTPUT;
}

/* Hardware samples skid, and a BPF program writes from wherever it runs. */
static inline bool is_exact_sample(const subject *s)
{
    return is_sample(s) && event_is_software(s->writer) && !is_bpf_output(s->writer);
}

/* records.c */

/* Where a field of fixed place lies: from a sample's start, or back from another record's end. */
int offset_of(const subject *s, uint64_t field);

/* Each of the rest is one check, and true if the record fails it. */

/* exclusion.c */
bool is_excluded(const subject *s);
bool has_wrong_branch(const subject *s);
bool shows_kernel_ip(const subject *s);
bool shows_kernel_registers(const subject *s);
bool shows_kernel_branch(const subject *s);

/* callchains.c */
bool shows_kernel_callchain(const subject *s);
bool has_wrong_callchain(const subject *s);

#endif
