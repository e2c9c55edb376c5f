/* What the checks on one record share. */
#ifndef PFZ_CHECK_SUBJECT_H
#define PFZ_CHECK_SUBJECT_H

#include "kernel/check/ring.h"

typedef struct subject {
    const checker *c;
    const consumed *ring;
    const event_state *writer;
    const pfz_record *record;
    const pfz_sample *sample;
    const char *name;
    violation *wrong;
} subject;

/* clang-format off */
/* Fills in the violation and is true. */
#define WRONG(s, check, ...) (*(s)->wrong = VIOLATION((s)->c, check, (s)->writer, __VA_ARGS__), true)

#define MODE(s) SEEN(CPUMODE, mode_of(s))
#define KERNEL_HALF NUMBER(UINT64_C(1) << 63)
/* clang-format on */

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

static inline bool is_bpf_output(const event_state *writer)
{
    return FIELD(writer, TYPE) == PFZ_TYPE_SOFTWARE &&
           FIELD(writer, CONFIG) == PFZ_COUNT_SW_BPF_OUTPUT;
}

/* Hardware samples skid, and a BPF program writes from wherever it runs. */
static inline bool is_exact_sample(const subject *s)
{
    return is_sample(s) && event_is_software(s->writer) && !is_bpf_output(s->writer);
}

/*
 * Holds if its user registers show x86's 32-bit code segment. Before 5.11 the kernel went by the
 * task's executable instead.
 */
static inline condition is_in_compat_mode(const subject *s)
{
    const unsigned number = 10, selector = 0x23;
    const pfz_regs *regs = &s->sample->regs_user;
    size_t i = pfz_popcount(regs->mask & pfz_low_bits(number));
    bool is_shown = target_is_x86(&s->c->m->kernel) &&
                    s->c->m->kernel.release_number >= RELEASE(5, 11) &&
                    (regs->mask >> number & 1) && i < regs->count && regs->values[i] == selector;
    return (condition){SEEN_AT(FIELD, "REGS_USER", selector, 8 + 8 * i),
                       is_shown ? EQUALS : RELATION_NONE, NUMBER(selector)};
}

/* Tells a record whose origin is known from the others of its type. */
static inline condition is_this_one(const subject *s)
{
    uint32_t type = s->record->type;
    return (condition){RECORDS_BEFORE(type, s->ring->passed[type]),
                       s->ring->from ? EQUALS : RELATION_NONE, NUMBER(s->ring->passed[type])};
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

/* samples.c and origins.c */
bool has_wrong_sample(const subject *s);
bool has_wrong_time(const subject *s);
bool has_wrong_origin(const subject *s);
bool has_wrong_body(const subject *s);

/* callchains.c */
bool shows_kernel_callchain(const subject *s);
bool has_wrong_callchain(const subject *s);

#endif
