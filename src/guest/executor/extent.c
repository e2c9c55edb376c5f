/*
 * How far this kernel's interface reaches, asked of the kernel itself. A release after the tables'
 * may know bits that they take to be reserved. One that accepts the far end of a range as well has
 * no new feature there, but a missing check, and so it is given credit for none of that range.
 */
#include "common/target/facts.h"
#include "common/target/target.h"
#include "guest/executor/executor.h"
#include "guest/runtime/audit.h"
#include "perfuzz/sample.h"

#include <stdalign.h>
#include <sys/ioctl.h>

#define SET(attr, field, value) pfz_attr_set((attr), PFZ_ATTR_##field, (value))

enum {
    LARGEST_ATTR = 1024
};

/* An event that anyone may open. */
static pfz_attr simplest(uint8_t bytes[LARGEST_ATTR])
{
    pfz_attr attr = {LARGEST_ATTR, memset(bytes, 0, LARGEST_ATTR)};
    SET(&attr, TYPE, PFZ_TYPE_SOFTWARE);
    SET(&attr, SIZE, LARGEST_ATTR);
    SET(&attr, DISABLED, 1);
    SET(&attr, EXCLUDE_KERNEL, 1);
    SET(&attr, EXCLUDE_HV, 1);
    SET(&attr, EXCLUDE_CALLCHAIN_KERNEL, 1);
    return attr;
}

/* 0 or the errno. */
static int try_open(const pfz_attr *attr, uint64_t flags)
{
    int fd = perf_event_open(attr->bytes, 0, -1, -1, flags);
    return fd < 0 ? errno : close(fd);
}

/* A new bit may need others, as sigtrap needs remove_on_exec. One for a PMU gets that far. */
static bool knows_bit(size_t bit)
{
    static const uint64_t samples[] = {0, PFZ_SAMPLE_TID | PFZ_SAMPLE_CALLCHAIN,
                                       PFZ_SAMPLE_BRANCH_STACK};
    alignas(8) uint8_t bytes[LARGEST_ATTR];
    for (size_t i = 0; i < PFZ_COUNT(samples); i++) {
        pfz_attr attr = simplest(bytes);
        SET(&attr, SAMPLE_TYPE, samples[i]);
        SET(&attr, SAMPLE_PERIOD, i ? 1000000 : 0);
        SET(&attr, INHERIT, i == 1);
        SET(&attr, REMOVE_ON_EXEC, i == 1);
        SET(&attr, BRANCH_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_ANY);
        bytes[bit / 8] |= (uint8_t)(1u << bit % 8);
        /* Without a branch stack its filter is not looked at. */
        if (i < 2 && bit / 64 == pfz_fields[PFZ_ATTR_BRANCH_SAMPLE_TYPE].offset / 8u)
            continue;
        int status = try_open(&attr, 0);
        if (status != EINVAL && status != E2BIG)
            return true;
    }
    return false;
}

static void add_newer_bits(pfz_buf *facts)
{
    uint8_t named[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr all = {sizeof named, named};
    pfz_attr_known_bytes(named);
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_field_is_mask(field))
            pfz_attr_set(&all, field, pfz_field_known_bits(field));
    }
    /* A reserved field may become a number, of which every bit is valid. */
    for (size_t first = 0, end; first < 8 * sizeof named; first = end + 1) {
        for (end = first; end < 8 * sizeof named && !(named[end / 8] >> end % 8 & 1);)
            end++;
        bool is_whole_field = end - first == 16 && first % 16 == 0;
        if (end == first || (!is_whole_field && knows_bit(end - 1)))
            continue;
        for (size_t bit = first; bit < end; bit++) {
            if (knows_bit(bit))
                facts_add_number(facts, "newer/bit", bit);
        }
    }
}

static void add_newer_flags(pfz_buf *facts)
{
    alignas(8) uint8_t bytes[LARGEST_ATTR];
    pfz_attr attr = simplest(bytes);
    uint64_t flags = 0, named = pfz_constants_union(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS));
    for (uint64_t flag = named + 1; flag; flag <<= 1)
        flags |= try_open(&attr, flag) != EINVAL ? flag : 0;
    facts_add_number(facts, "newer/flags", flags >> 31 ? 0 : flags);
}

/* An id is known if it is not refused in the way that the last of its range is. */
static void add_newer_ids(pfz_buf *facts, const id_range *range)
{
    alignas(8) uint8_t bytes[LARGEST_ATTR];
    int refusal = 0;
    uint64_t ids = 0;
    for (unsigned id = 64; id-- > 0 && (id == 63 || refusal);) {
        pfz_attr attr = simplest(bytes);
        SET(&attr, TYPE, range->type);
        SET(&attr, USE_CLOCKID, range->field == PFZ_ATTR_CLOCKID);
        SET(&attr, BP_LEN, range->type == PFZ_TYPE_BREAKPOINT ? 8 : 0);
        pfz_attr_set(&attr, range->field, id);
        int status = try_open(&attr, 0);
        refusal = id == 63 ? status : refusal;
        ids |= status != refusal ? PFZ_BIT(id) : 0;
    }
    facts_add_number(facts, range->fact, ids);
}

/* A kernel without the unwinder for it takes defer_callchain, and unwinds at once. */
static bool defers_callchains(void)
{
    alignas(8) uint8_t bytes[LARGEST_ATTR];
    size_t page = (size_t)getpagesize();
    pfz_attr attr = simplest(bytes);
    SET(&attr, CONFIG, PFZ_COUNT_SW_PAGE_FAULTS);
    SET(&attr, SAMPLE_PERIOD, 1);
    SET(&attr, SAMPLE_TYPE, PFZ_SAMPLE_CALLCHAIN);
    SET(&attr, DEFER_CALLCHAIN, 1);
    int fd = perf_event_open(bytes, 0, -1, -1, 0);
    if (fd < 0)
        return false;
    uint64_t *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    char *fresh = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool defers = ring != MAP_FAILED && fresh != MAP_FAILED;
    if (defers) {
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
        *(volatile char *)fresh = 1;
        ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
        /* After the sample's header, and the callchain's length. */
        defers = ring[page / sizeof *ring + 2] == PFZ_CONTEXT_USER_DEFERRED;
    }
    munmap(ring, 2 * page);
    munmap(fresh, page);
    close(fd);
    return defers;
}

void extent_add_facts(pfz_buf *facts, uint32_t release)
{
    facts_add_number(facts, "attr_extent", kernel_attr_size());
    facts_add_number(facts, "defers_callchains", defers_callchains());
    /* A maintainer's tree for the next release, and a backport, keep the old number. */
    if (release < TABLES_RELEASE)
        return;
    add_newer_bits(facts);
    add_newer_flags(facts);
    for (size_t i = 0; i < ID_RANGES; i++)
        add_newer_ids(facts, &id_ranges[i]);
}
