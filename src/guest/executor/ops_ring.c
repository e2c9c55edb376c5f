/* Operations on a ring's mapping. Any part of it may have been unmapped or protected. */
#include "guest/executor/task.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>

typedef volatile struct perf_event_mmap_page control_page;

static mapping *ring_of(const op_call *call)
{
    return &self.rings[call->arg[ARG_RING]];
}

static size_t bytes_of(uint64_t pages)
{
    return (size_t)(pages * self.page_size);
}

/*
 * Takes pages from a ring and leaves inaccessible ones there. If the addresses were free, something
 * else could get them and be written to as a ring.
 */
static int replace_with_hole(uint8_t *start, size_t size)
{
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return mmap(start, size, PROT_NONE, flags, -1, 0) == MAP_FAILED ? errno : 0;
}

/* The kernel maps an AUX area only where the control page says that it is. */
static void announce_aux_area(const void *context)
{
    const op_call *call = context;
    control_page *control = (control_page *)self.rings[call->arg[ARG_CONTROL]].start;
    control->aux_offset = bytes_of(call->arg[ARG_OFFSET]);
    control->aux_size = bytes_of(call->arg[ARG_PAGES]);
}

int run_mmap(const op_call *call)
{
    static const int protections[ACCESS_LIMIT] = {
        [ACCESS_RW] = PROT_READ | PROT_WRITE,
        [ACCESS_RO] = PROT_READ,
        [ACCESS_RWX] = PROT_READ | PROT_WRITE | PROT_EXEC,
        [ACCESS_PRIVATE] = PROT_READ | PROT_WRITE,
    };
    const uint64_t *arg = call->arg;
    if (arg[ARG_EVENT] == FD_FILE)
        return ENODEV; /* that file is the executor's own state */
    if (arg[ARG_CONTROL] != RING_NONE)
        guarded(announce_aux_area, call);
    size_t size = bytes_of(arg[ARG_PAGES]);
    uint8_t *start = mmap(NULL, size, protections[arg[ARG_ACCESS]],
                          arg[ARG_ACCESS] == ACCESS_PRIVATE ? MAP_PRIVATE : MAP_SHARED,
                          event_fd(arg[ARG_EVENT]), (off_t)bytes_of(arg[ARG_OFFSET]));
    if (start == MAP_FAILED)
        return errno;
    *ring_of(call) = (mapping){start, size};
    return 0;
}

int run_munmap(const op_call *call)
{
    mapping ring = *ring_of(call);
    uint64_t first = call->arg[ARG_OFFSET];
    if (!ring.start || first >= ring.size / self.page_size)
        return ENXIO;
    uint64_t left = ring.size / self.page_size - first;
    uint64_t pages = call->arg[ARG_PAGES] ? PFZ_MIN(call->arg[ARG_PAGES], left) : left;
    if (bytes_of(pages) == ring.size)
        *ring_of(call) = (mapping){0};
    return replace_with_hole(ring.start + bytes_of(first), bytes_of(pages));
}

int run_mremap(const op_call *call)
{
    mapping ring = *ring_of(call);
    if (!ring.start)
        return ENXIO;
    size_t size = call->arg[ARG_PAGES] ? bytes_of(call->arg[ARG_PAGES]) : ring.size;
    uint8_t *place =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (place == MAP_FAILED ||
        mremap(ring.start, ring.size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED)
        return errno;
    *ring_of(call) = (mapping){place, size};
    return 0;
}

static struct perf_event_header header_at(mapping ring, uint64_t at)
{
    struct perf_event_header header;
    uint64_t offset = at % (ring.size - self.page_size) & ~UINT64_C(7);
    memcpy(&header, ring.start + self.page_size + offset, sizeof header);
    return header;
}

/* The record that crosses the limit is kept whole, or a large one would never be checked. */
static size_t bytes_to_keep(mapping ring, uint64_t at, uint64_t pending)
{
    size_t kept = 0;
    for (size_t size = 1; pending > EVIDENCE_RING_BYTES && kept < EVIDENCE_RING_BYTES && size;
         kept += size)
        size = header_at(ring, at + kept).size;
    return PFZ_MIN((size_t)pending, PFZ_MAX(kept, EVIDENCE_RING_BYTES));
}

/* Copies what is pending, from `at` on, for the host to check. */
static void keep_records(const op_call *call, uint64_t head, uint64_t at, uint64_t pending)
{
    mapping ring = *ring_of(call);
    const uint8_t *data = ring.start + self.page_size;
    size_t size = ring.size - self.page_size;
    size_t kept = pending > size ? 0 : bytes_to_keep(ring, at, pending);
    ring_evidence *copy = task_reserve_evidence(sizeof *copy + kept);
    if (!copy)
        return;
    size_t start = kept ? at % size : 0, first = PFZ_MIN(kept, size - start);
    memcpy(copy + 1, data + start, first);
    memcpy((uint8_t *)(copy + 1) + first, data, kept - first);
    atomic_thread_fence(memory_order_acquire);
    *copy = (ring_evidence){pending, size, ((control_page *)ring.start)->data_head != head};
    task_keep_evidence(call, copy, sizeof *copy + kept);
}

/* Notes the type of each record, and gives its room back to the kernel. */
static void consume(const void *context)
{
    const op_call *call = context;
    mapping ring = *ring_of(call);
    control_page *control = (control_page *)ring.start;
    uint64_t size = ring.size - self.page_size;
    uint64_t head = control->data_head;
    atomic_thread_fence(memory_order_acquire);
    /* A backward ring's head counts down from 0, and its newest record lies at the head. */
    bool backward = (int64_t)head < 0;
    uint64_t at = backward ? head : control->data_tail;
    uint64_t left = backward ? PFZ_MIN(0 - head, size) : head - at;
    keep_records(call, head, at, left);
    for (left = left > size ? 0 : left; left >= sizeof(struct perf_event_header);) {
        struct perf_event_header header = header_at(ring, at);
        if (header.size < sizeof header || header.size > left)
            break;
        call->state->result.value |= PFZ_BIT(header.type % 64);
        at += header.size;
        left -= header.size;
    }
    atomic_thread_fence(memory_order_release);
    control->data_tail = head;
    control->aux_tail = control->aux_head;
}

int run_consume(const op_call *call)
{
    int status = ring_of(call)->start ? guarded(consume, call) : ENXIO;
    /* The tail of a read-only ring cannot be written, which is no failure. */
    return status == EFAULT && call->state->result.value ? 0 : status;
}

static void touch_pages(const void *context)
{
    const op_call *call = context;
    mapping ring = *ring_of(call);
    for (size_t end = self.page_size; end <= ring.size; end += self.page_size) {
        volatile uint8_t *byte = ring.start + end - 1;
        uint8_t value = *byte;
        if (call->arg[ARG_HOW] == HOW_WRITE)
            *byte = value;
    }
}

/* Reads the count without a system call, as a program that monitors itself does. */
static void monitor(const void *context)
{
    const op_call *call = context;
    control_page *control = (control_page *)ring_of(call)->start;
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        uint32_t lock = control->lock;
        uint32_t counter = control->cap_user_rdpmc ? control->index : 0;
#if defined(__x86_64__)
        uint32_t low, high;
        if (counter)
            __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter - 1));
#endif
        call->state->result.value =
            (counter ? 1u : 0) | (control->offset ? 2u : 0) | (control->time_running ? 4u : 0);
        if (control->lock == lock)
            break;
    }
}

int run_touch(const op_call *call)
{
    mapping ring = *ring_of(call);
    if (!ring.start)
        return ENXIO;
    switch ((touch_kind)call->arg[ARG_HOW]) {
    case HOW_PROTECT:
        return status_of(mprotect(ring.start, ring.size, PROT_READ));
    case HOW_UNPROTECT:
        return status_of(mprotect(ring.start, ring.size, PROT_READ | PROT_WRITE));
    case HOW_DISCARD:
        return status_of(madvise(ring.start, ring.size, MADV_DONTNEED));
    case HOW_KEEP_ON_FORK:
        return status_of(madvise(ring.start, ring.size, MADV_DOFORK));
    case HOW_MONITOR:
        return guarded(monitor, call);
    default:
        return guarded(touch_pages, call);
    }
}
