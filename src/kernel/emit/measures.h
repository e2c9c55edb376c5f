/* How a reproducer measures the quantities of check/violation.h. It is quoted as the runtime is. */
#ifndef PFZ_EMIT_MEASURES_H
#define PFZ_EMIT_MEASURES_H

#include "guest/runtime/rings.h"

#include <string.h>

static const struct perf_event_header *record;

static uint64_t bytes_left;

/* Points `record` at each pending record in turn. */
static int next_record(struct ring *ring)
{
    static uint64_t copy[8192 + 64], at;
    uint64_t size = ring->size - PAGE;

    if (!ring->start)
        _exit(125);
    if (!record)
        bytes_left = pending_bytes(ring, ((control_page *)ring->start)->data_head, &at);
    record = (const void *)copy;
    for (uint64_t i = 0; bytes_left <= size && i < bytes_left && (i < 8 || i < record->size); i++)
        ((char *)copy)[i] = ring->start[PAGE + (at + i) % size];
    if (bytes_left > size || record->size < 8 || record->size > bytes_left || record->size % 8)
        return 0;
    at += record->size;
    bytes_left -= record->size;
    return 1;
}

/* The oldest record of a full backward ring is overwritten in part. */
static uint64_t torn_bytes(struct ring *ring)
{
    while (next_record(ring))
        continue;
    int64_t head = bytes_left ? (int64_t)((control_page *)ring->start)->data_head : 0;
    return head > -(int64_t)(ring->size - PAGE) ? bytes_left : 0;
}

static uint64_t free_bytes(const struct ring *ring)
{
    control_page *control = (control_page *)ring->start;

    return control ? ring->size - PAGE - (control->data_head - control->data_tail) : 0;
}

/* A negative offset counts from the record's end. */
static uint64_t u64_at(const struct perf_event_header *header, long offset)
{
    uint64_t value = 0;

    if (offset > -8L - header->size && offset < header->size)
        memcpy(&value, (const char *)header + (offset < 0 ? header->size + offset : offset),
               sizeof value);
    return value;
}

static uint32_t u32_at(const struct perf_event_header *header, long offset)
{
    return (uint32_t)u64_at(header, offset);
}

#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* Where a callchain's user marker lies, or its end. What follows that may look like anything. */
static long user_part(const struct perf_event_header *header, long callchain)
{
    long at = callchain + 8, end = at + 8L * u32_at(header, callchain);

    while (at < end && at < header->size && u64_at(header, at) != (uint64_t)PERF_CONTEXT_USER &&
           u64_at(header, at) != PERF_CONTEXT_USER_DEFERRED)
        at += 8;
    return at;
}

static int has_context(const struct perf_event_header *header, long callchain, uint64_t marker)
{
    for (long at = callchain + 8;
         at <= user_part(header, callchain) && at <= callchain + 8L * u32_at(header, callchain);
         at += 8) {
        if (u64_at(header, at) == marker)
            return 1;
    }
    return 0;
}

static int has_odd_kernel_entry(const struct perf_event_header *header, long callchain)
{
    for (long at = callchain + 8; at < user_part(header, callchain); at += 8) {
        uint64_t entry = u64_at(header, at);

        if (at == callchain + 8 ? entry != (uint64_t)PERF_CONTEXT_KERNEL
                                : entry >= (uint64_t)PERF_CONTEXT_MAX || !(entry >> 63))
            return 1;
    }
    return 0;
}

static long frames_in(const struct perf_event_header *header, long callchain)
{
    return (long)u32_at(header, callchain) - has_context(header, callchain, PERF_CONTEXT_KERNEL) -
           has_context(header, callchain, PERF_CONTEXT_USER) -
           2 * has_context(header, callchain, PERF_CONTEXT_USER_DEFERRED);
}

/* 0 unless the callchain ends in the marker for it and one cookie. */
static uint64_t cookie_of(const struct perf_event_header *header, long callchain)
{
    long at = user_part(header, callchain);

    return at + 8 == callchain + 8L * u32_at(header, callchain) &&
                   u64_at(header, at) == PERF_CONTEXT_USER_DEFERRED
               ? u64_at(header, at + 8)
               : 0;
}

static uint64_t records_in(struct ring *ring, uint32_t type)
{
    uint64_t count = 0;

    while (next_record(ring))
        count += record->type == type;
    return count;
}

#define WORDS(bits) (8L * __builtin_popcountll(bits))

static long past_read_values(const struct perf_event_attr *attr,
                             const struct perf_event_header *header, long at)
{
    uint64_t each = PERF_FORMAT_ID | PERF_FORMAT_LOST;
    long count = attr->read_format & PERF_FORMAT_GROUP ? (long)u64_at(header, at) % 65536 : 1;

    return at + WORDS(attr->read_format & ~each) + count * (8 + WORDS(attr->read_format & each));
}

static long callchain_offset(const struct perf_event_attr *attr,
                             const struct perf_event_header *header)
{
    long at = 8 + WORDS(attr->sample_type &
                        (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                         PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                         PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));

    return attr->sample_type & PERF_SAMPLE_READ ? past_read_values(attr, header, at) : at;
}

/* Whether a user sample's cookie is in no later record. */
static int awaits_cookie(const struct perf_event_attr *attr, struct ring *ring)
{
    uint64_t cookie = 0;

    while (next_record(ring)) {
        if (!cookie && record->type == PERF_RECORD_SAMPLE &&
            (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
            cookie = cookie_of(record, callchain_offset(attr, record));
        if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED && u64_at(record, 8) == cookie)
            cookie = 0;
    }
    return cookie != 0;
}

static long branches_offset(const struct perf_event_attr *attr,
                            const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = callchain_offset(attr, header);

    if (type & PERF_SAMPLE_CALLCHAIN)
        at += 8 + 8L * u32_at(header, at);
    return type & PERF_SAMPLE_RAW ? at + 4L + u32_at(header, at) : at;
}

static int has_kernel_branch(const struct perf_event_attr *attr,
                             const struct perf_event_header *header, int by_either_end)
{
    long at = branches_offset(attr, header), left = u32_at(header, at);

    at += 8 + WORDS(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    for (; left-- && at < header->size; at += 24) {
        if ((u64_at(header, at) | (by_either_end ? u64_at(header, at + 8) : 0)) >> 63)
            return 1;
    }
    return 0;
}

static long user_regs_offset(const struct perf_event_attr *attr,
                             const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type, branches = attr->branch_sample_type;
    long at = branches_offset(attr, header);

    if (type & PERF_SAMPLE_BRANCH_STACK && u32_at(header, at))
        at += WORDS(branches & PERF_SAMPLE_BRANCH_HW_INDEX) +
              u32_at(header, at) * (24 + WORDS(branches & PERF_SAMPLE_BRANCH_COUNTERS));
    return at + WORDS(type & PERF_SAMPLE_BRANCH_STACK);
}

static long intr_regs_offset(const struct perf_event_attr *attr,
                             const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = user_regs_offset(attr, header);

    if (type & PERF_SAMPLE_REGS_USER)
        at += 8 + (u64_at(header, at) ? WORDS(attr->sample_regs_user) : 0);
    if (type & PERF_SAMPLE_STACK_USER)
        at += u32_at(header, at) ? 16L + u32_at(header, at) : 8;
    return at + WORDS(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |
                              PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
}

/* A small negative number is no address. */
static int has_kernel_register(const struct perf_event_attr *attr,
                               const struct perf_event_header *header, int of_interrupt, int index)
{
    long regs = (of_interrupt ? intr_regs_offset : user_regs_offset)(attr, header);
    uint64_t value = u64_at(header, regs + 8 + 8 * index);

    return u64_at(header, regs) && value >> 48 == 0xffff && (int64_t)value < -(1 << 24);
}

/* Where a sample's last field lies, or would. */
static long aux_data_offset(const struct perf_event_attr *attr,
                            const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = intr_regs_offset(attr, header);

    if (type & PERF_SAMPLE_REGS_INTR)
        at += 8 + (u64_at(header, at) ? WORDS(attr->sample_regs_intr) : 0);
    return at + WORDS(type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                              PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
}

/* The size that the record's fields add up to. */
static long size_under(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    /* By type: the bytes before any string or array. */
    static const unsigned char fixed[] = {0,  40, 24, 16, 32, 32, 32, 32, 16, 0,  72, 32,
                                          16, 16, 8,  16, 24, 24, 24, 16, 20, 16, 24};
    uint32_t type = header->type;
    long at = type < sizeof fixed ? fixed[type] : 0;

    if (type == PERF_RECORD_SAMPLE) {
        at = aux_data_offset(attr, header);
        return attr->sample_type & PERF_SAMPLE_AUX ? at + 8 + u32_at(header, at) : at;
    }
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
        type == PERF_RECORD_KSYMBOL || type == PERF_RECORD_CGROUP)
        at += strlen((const char *)header + at) + 1;
    if (type == PERF_RECORD_READ)
        at = past_read_values(attr, header, at);
    if (type == PERF_RECORD_CALLCHAIN_DEFERRED)
        at += 8L * u32_at(header, 16);
    if (type == PERF_RECORD_NAMESPACES)
        at += 16L * u32_at(header, 16);
    if (type == PERF_RECORD_TEXT_POKE)
        at += (u32_at(header, 16) & 0xffff) + (u32_at(header, 16) >> 16);
    at = (at + 7) / 8 * 8;
    return at + attr->sample_id_all *
                    WORDS(attr->sample_type &
                          (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                           PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
}

/* 0 and -1 both stand for a task that has no id any more. */
static uint32_t task_id_at(const struct perf_event_header *header, long offset)
{
    return u32_at(header, offset) == UINT32_MAX ? 0 : u32_at(header, offset);
}

/* Of the readings that `measure` took. */
static uint64_t least_growth(const uint64_t *readings, int word)
{
    const uint64_t *count = readings + 1 + word;

    for (int round = 0; round < 3; round++) {
        if ((int64_t)readings[32L * round] <= 8L * word)
            _exit(125);
    }
    return count[32] - count[0] < count[64] - count[32] ? count[32] - count[0]
                                                        : count[64] - count[32];
}

#endif
