/* How a reproducer measures the quantities of check/violation.h. It is quoted as the runtime is. */
#ifndef PFZ_EMIT_MEASURES_H
#define PFZ_EMIT_MEASURES_H

#include "guest/runtime/rings.h"

#include <string.h>

static const struct perf_event_header *record;

static uint64_t bytes_left, records_before[64]; /* of each type */

static control_page *page_of(const struct ring *ring)
{
    if (!ring->start)
        _exit(125);
    return (control_page *)ring->start;
}

/* Points `record` at each pending record in turn. */
static int next_record(struct ring *ring)
{
    static uint64_t copy[8192 + 64], at;
    uint64_t size = ring->size - PAGE;

    if (record)
        records_before[record->type % 64]++;
    else
        bytes_left = pending_bytes(ring, page_of(ring)->data_head, &at);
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
    int64_t head = bytes_left ? (int64_t)page_of(ring)->data_head : 0;
    return head > -(int64_t)(ring->size - PAGE) ? bytes_left : 0;
}

static uint64_t free_bytes(const struct ring *ring)
{
    uint64_t size = ring->size - PAGE, head = page_of(ring)->data_head;
    uint64_t used = (int64_t)head < 0 ? 0 - head : head - page_of(ring)->data_tail;

    return used < size ? size - used : 0;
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

static uint64_t lost_in(struct ring *ring)
{
    uint64_t lost = 0;

    while (next_record(ring))
        lost += record->type == PERF_RECORD_LOST ? u64_at(record, 16) : 0;
    return lost;
}

static long unthrottled_in(struct ring *ring)
{
    long excess = 0;

    while (next_record(ring))
        excess += (record->type == PERF_RECORD_UNTHROTTLE) - (record->type == PERF_RECORD_THROTTLE);
    return excess;
}

#define WORDS(bits) (8L * __builtin_popcountll(bits))

static long past_read_values(const struct perf_event_attr *attr,
                             const struct perf_event_header *header, long at)
{
    uint64_t each = PERF_FORMAT_ID | PERF_FORMAT_LOST;
    long count = attr->read_format & PERF_FORMAT_GROUP ? (long)u64_at(header, at) % 65536 : 1;

    return at + WORDS(attr->read_format & ~each) + count * (8 + WORDS(attr->read_format & each));
}

static long size_of_field(const struct perf_event_attr *attr,
                          const struct perf_event_header *header, uint64_t field, long at)
{
    uint64_t branches = attr->branch_sample_type;
    long count = u32_at(header, at);

    if (field == PERF_SAMPLE_READ)
        return past_read_values(attr, header, at) - at;
    if (field == PERF_SAMPLE_BRANCH_STACK && count)
        return 8 + WORDS(branches & PERF_SAMPLE_BRANCH_HW_INDEX) +
               count * (24 + WORDS(branches & PERF_SAMPLE_BRANCH_COUNTERS));
    if (field == PERF_SAMPLE_REGS_USER || field == PERF_SAMPLE_REGS_INTR)
        return 8 + !!count * WORDS(field == PERF_SAMPLE_REGS_USER ? attr->sample_regs_user
                                                                  : attr->sample_regs_intr);
    return field == PERF_SAMPLE_CALLCHAIN             ? 8 + 8 * count
           : field == PERF_SAMPLE_RAW                 ? 4 + count
           : field == PERF_SAMPLE_STACK_USER && count ? 16 + count
           : field == PERF_SAMPLE_AUX                 ? 8 + count
                                                      : 8;
}

/* Where a sample's field lies, or would. With 0, where the sample ends. */
static long offset_of(const struct perf_event_attr *attr, const struct perf_event_header *header,
                      uint64_t field)
{
    /* The numbers of their bits in sample_type, in their order in a sample. */
    static const unsigned char order[] = {16, 0,  1,  2,  3,  6,  9,  7,  8,  4,  5,  10, 11,
                                          12, 13, 14, 24, 15, 17, 18, 19, 21, 22, 23, 20};
    long at = 8;

    for (size_t i = 0; i < sizeof order && field != 1u << order[i]; i++) {
        if (attr->sample_type >> order[i] & 1)
            at += size_of_field(attr, header, 1u << order[i], at);
    }
    return at;
}

/* Whether a user sample's cookie is in no later record. */
static int awaits_cookie(const struct perf_event_attr *attr, struct ring *ring)
{
    uint64_t cookie = 0;

    while (next_record(ring)) {
        if (!cookie && record->type == PERF_RECORD_SAMPLE &&
            (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
            cookie = cookie_of(record, offset_of(attr, record, PERF_SAMPLE_CALLCHAIN));
        if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED && u64_at(record, 8) == cookie)
            cookie = 0;
    }
    return cookie != 0;
}

static int has_kernel_branch(const struct perf_event_attr *attr,
                             const struct perf_event_header *header, int by_either_end)
{
    long at = offset_of(attr, header, PERF_SAMPLE_BRANCH_STACK), left = u32_at(header, at);

    at += 8 + WORDS(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    for (; left-- && at < header->size; at += 24) {
        if ((u64_at(header, at) | (by_either_end ? u64_at(header, at + 8) : 0)) >> 63)
            return 1;
    }
    return 0;
}

/* A small negative number is no address. */
static int has_kernel_register(const struct perf_event_attr *attr,
                               const struct perf_event_header *header, int of_interrupt, int index)
{
    long regs =
        offset_of(attr, header, of_interrupt ? PERF_SAMPLE_REGS_INTR : PERF_SAMPLE_REGS_USER);
    uint64_t value = u64_at(header, regs + 8 + 8 * index);

    return u64_at(header, regs) && value >> 48 == 0xffff && (int64_t)value < -(1 << 24);
}

/* The size that the record's fields add up to. */
static long size_under(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    /* By type: the bytes before any string or array. */
    static const unsigned char fixed[] = {0,  40, 24, 16, 32, 32, 32, 32, 16, 0,  72, 32,
                                          16, 16, 8,  16, 24, 24, 24, 16, 20, 16, 24};
    uint32_t type = header->type;
    long at = type < sizeof fixed ? fixed[type] : 0;

    if (type == PERF_RECORD_SAMPLE)
        return offset_of(attr, header, 0);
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

#define CLOCK_SLACK_NS 100000

/* By any clock, which may be a sixteenth faster than this one. */
static int64_t at_most_since(uint64_t then)
{
    return (int64_t)(now_ns(CLOCK_MONOTONIC) - then) / 16 * 17 + CLOCK_SLACK_NS;
}

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* The bytes that this user may still lock: rings grow until the excess shows as VmPin. */
static long allowance_left(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    long event = perf_event_open(&attr, 0, -1, -1, 0), size = 2 * PAGE, kb = 0;

    for (char line[256]; !kb; size += kb ? 0 : size - PAGE) {
        void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, event, 0);
        FILE *status = fopen("/proc/self/status", "r");
        while (status && fgets(line, sizeof line, status))
            sscanf(line, "VmPin: %ld", &kb);
        if (!status || fclose(status) || munmap(memory, size) || kb * 1024 == size)
            errx(125, "cannot measure what is left of perf_event_mlock_kb");
    }
    return size - kb * 1024;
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
