/* A ring's mapping. Where there is none, an operation gets ENXIO. */
#ifndef PFZ_RUNTIME_RINGS_H
#define PFZ_RUNTIME_RINGS_H

#include "guest/runtime/signals.h"

#include <stddef.h>
#include <sys/mman.h>

static struct ring {
    char *start;
    size_t size;
} rings[4];

typedef volatile struct perf_event_mmap_page control_page;

struct mapping_mode {
    int protection, flags;
};

#define access_rw ((struct mapping_mode){PROT_READ | PROT_WRITE, MAP_SHARED})

#define access_ro ((struct mapping_mode){PROT_READ, MAP_SHARED})

#define access_none ((struct mapping_mode){PROT_NONE, MAP_SHARED})

#define access_rwx ((struct mapping_mode){PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED})

#define access_private ((struct mapping_mode){PROT_READ | PROT_WRITE, MAP_PRIVATE})

static int map_ring(struct ring *ring, int event, uint64_t offset, uint64_t pages,
                    struct mapping_mode how)
{
    char *start =
        mmap(NULL, pages * PAGE, how.protection, how.flags, event, (off_t)(offset * PAGE));

    if (start == MAP_FAILED)
        return -1;
    *ring = (struct ring){start, pages * PAGE};
    return 0;
}

static void store_word(void *address, uint64_t value)
{
    *(volatile uint64_t *)address = value;
}

static int scribble(struct ring *ring, uint64_t offset, uint64_t value)
{
    return ring->start ? guarded(store_word, ring->start + offset % PAGE / 8 * 8, value)
                       : fail_with(ENXIO);
}

/* The kernel maps an AUX area only where the control page says that it is. */
static int map_aux_area(struct ring *control, struct ring *area, int event, uint64_t offset,
                        uint64_t pages, struct mapping_mode how)
{
    scribble(control, offsetof(struct perf_event_mmap_page, aux_offset), offset * PAGE);
    scribble(control, offsetof(struct perf_event_mmap_page, aux_size), pages * PAGE);
    return map_ring(area, event, offset, pages, how);
}

static char *reserve(char *start, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start ? MAP_FIXED : 0);

    return mmap(start, size, PROT_NONE, flags, -1, 0);
}

/* 0 pages is all the rest. The addresses stay reserved, or something else could be taken for it. */
static int unmap_ring(struct ring *ring, uint64_t first, uint64_t pages)
{
    struct ring old = *ring;

    if (first >= old.size / PAGE)
        return fail_with(ENXIO);
    if (pages == 0 || pages > old.size / PAGE - first)
        pages = old.size / PAGE - first;
    if (pages * PAGE == old.size)
        *ring = (struct ring){NULL, 0};
    return reserve(old.start + first * PAGE, pages * PAGE) == MAP_FAILED ? -1 : 0;
}

static int move_ring(struct ring *ring, uint64_t pages)
{
    struct ring old = *ring;
    size_t size = pages ? pages * PAGE : old.size;

    if (!old.start)
        return fail_with(ENXIO);
    char *place = reserve(NULL, size);
    if (place == MAP_FAILED ||
        mremap(old.start, old.size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED)
        return -1;
    *ring = (struct ring){place, size};
    return 0;
}

/* A child has no ring, unless it was asked to keep it. */
static void forget_lost_rings(void)
{
    for (struct ring *ring = rings; ring < rings + sizeof rings / sizeof *rings; ring++) {
        if (ring->start && msync(ring->start, ring->size, MS_ASYNC) != 0)
            *ring = (struct ring){NULL, 0};
    }
}

/* What came after the records that were looked at is not consumed with them. */
static _Thread_local struct {
    int is_set;
    uint64_t head;
} looked_at;

/* Where the records lie. A backward ring's head counts down from 0, and is at its newest. */
static uint64_t pending_bytes(const struct ring *ring, uint64_t head, uint64_t *first)
{
    int is_backward = (int64_t)head < 0;
    uint64_t size = ring->size - PAGE;

    looked_at.is_set = 1;
    looked_at.head = head;
    /* Pairs with the smp_wmb() before the kernel's store to data_head. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    *first = is_backward ? head : ((control_page *)ring->start)->data_tail;
    return !is_backward ? head - *first : 0 - head < size ? 0 - head : size;
}

static void move_tails(void *start, uint64_t writes)
{
    control_page *control = start;
    uint64_t head = looked_at.is_set ? looked_at.head : control->data_head;

    looked_at.is_set = 0;
    /* Pairs with the kernel's load of data_tail, on which its writing depends. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (writes) {
        control->data_tail = head;
        control->aux_tail = control->aux_head;
    }
}

/* The tail of a read-only ring cannot be written, which is no failure. */
static int consume(struct ring *ring)
{
    char *start = ring->start;

    if (!start)
        return fail_with(ENXIO);
    return guarded(move_tails, start, 1) == 0 ? 0 : guarded(move_tails, start, 0);
}

static int touch(struct ring *ring, int (*how)(char *start, size_t size))
{
    struct ring now = *ring;

    return now.start ? how(now.start, now.size) : fail_with(ENXIO);
}

static void touch_byte(void *address, uint64_t writes)
{
    char value = *(volatile char *)address;

    if (writes)
        *(volatile char *)address = value;
}

static int touch_pages(char *start, size_t size, uint64_t writes)
{
    for (size_t end = PAGE; end <= size; end += PAGE) {
        if (guarded(touch_byte, start + end - 1, writes) != 0)
            return -1;
    }
    return 0;
}

static int how_read(char *start, size_t size)
{
    return touch_pages(start, size, 0);
}

static int how_write(char *start, size_t size)
{
    return touch_pages(start, size, 1);
}

static int how_protect(char *start, size_t size)
{
    return mprotect(start, size, PROT_READ);
}

static int how_unprotect(char *start, size_t size)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE);
}

static int how_discard(char *start, size_t size)
{
    return madvise(start, size, MADV_DONTNEED);
}

static int how_keep_on_fork(char *start, size_t size)
{
    return madvise(start, size, MADV_DOFORK);
}

/* Without a system call, as a program that monitors itself does. */
static void read_counter(void *start, uint64_t attempts)
{
    control_page *control = start;

    for (uint32_t lock = ~control->lock; attempts-- && lock != control->lock;) {
        lock = control->lock;
#if defined(__x86_64__)
        uint32_t index = control->cap_user_rdpmc ? control->index : 0;
        if (index)
            __asm__ volatile("rdpmc" : : "c"(index - 1) : "rax", "rdx");
#endif
    }
}

static int how_monitor(char *start, size_t size)
{
    (void)size;
    return guarded(read_counter, start, 4);
}

#endif
