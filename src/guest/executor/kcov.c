#include "guest/executor/executor.h"

#include <fcntl.h>
#include <linux/kcov.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BUFFER_WORDS = 1 << 17,
    SEEN_BITS = 14,
    /* Further apart, two addresses are most likely a call or a preemption, and no branch. */
    NEAR_BYTES = 1024,
};

static uint64_t *buffers[PROG_TASKS];
/* What was sent lately. Each program salts its entries, which saves clearing the table. */
static uint64_t *seen;

/* Programs do not inherit the mapping, which keeps fork fast and the contents safe. */
static uint64_t *map_words(int fd, size_t words)
{
    size_t size = words * sizeof(uint64_t);
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    return memory == MAP_FAILED || madvise(memory, size, MADV_DONTFORK) != 0 ? NULL : memory;
}

bool kcov_open(int fds[PROG_TASKS])
{
    for (size_t task = 0; task < PROG_TASKS; task++) {
        fds[task] = open(DEBUGFS "/kcov", O_RDWR);
        if (fds[task] < 0 || ioctl(fds[task], KCOV_INIT_TRACE, (unsigned long)BUFFER_WORDS) != 0 ||
            !(buffers[task] = map_words(fds[task], BUFFER_WORDS)))
            return false;
    }
    seen = map_words(-1, PFZ_BIT(SEEN_BITS));
    return seen != NULL;
}

void kcov_enable(int fd, trace_kind kind)
{
    if (kind != TRACE_NOTHING)
        ioctl(fd, KCOV_ENABLE, kind == TRACE_EDGES ? KCOV_TRACE_PC : KCOV_TRACE_CMP);
}

static bool is_new(uint64_t key, uint64_t salt)
{
    uint64_t *entry = &seen[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_BITS)];
    if (*entry == (key ^ salt))
        return false;
    *entry = key ^ salt;
    return true;
}

static size_t add_edges(const uint64_t *buffer, uint64_t salt, uint64_t *trace, size_t count)
{
    uint32_t before = 0;
    const uint64_t *end = buffer + 1 + PFZ_MIN(buffer[0], BUFFER_WORDS - 1);
    for (const uint64_t *at = buffer + 1; at < end; at++) {
        uint32_t address = (uint32_t)*at;
        uint64_t edge = address - before + NEAR_BYTES < 2 * NEAR_BYTES
                            ? (uint64_t)before << 32 | address
                            : address;
        if (is_new(edge, salt) && count < TRACE_WORDS)
            trace[count++] = edge;
        before = address;
    }
    return count;
}

static size_t add_pair(uint64_t value, uint64_t other, uint64_t salt, uint64_t *trace, size_t count)
{
    if (value != other && count + 2 <= TRACE_WORDS &&
        is_new(value * 0x10001 + other * 0x7f4a7c15, salt)) {
        trace[count++] = value;
        trace[count++] = other;
    }
    return count;
}

static size_t add_comparisons(const uint64_t *buffer, uint64_t salt, uint64_t *trace, size_t count)
{
    struct comparison {
        uint64_t type, first, second, address;
    };
    const struct comparison *each = (const struct comparison *)(buffer + 1);
    for (uint64_t left = PFZ_MIN(buffer[0], BUFFER_WORDS / 4 - 1); left; left--, each++) {
        count = add_pair(each->second, each->first, salt, trace, count);
        if (!(each->type & KCOV_CMP_CONST))
            count = add_pair(each->first, each->second, salt, trace, count);
    }
    return count;
}

void kcov_collect(trace_kind kind, queue_answer *answer)
{
    static uint64_t salt;
    size_t count = 0;
    salt += UINT64_C(0x9e3779b97f4a7c15);
    for (size_t task = 0; kind != TRACE_NOTHING && task < PROG_TASKS; task++) {
        count = (kind == TRACE_EDGES ? add_edges : add_comparisons)(buffers[task], salt,
                                                                    answer->trace, count);
        buffers[task][0] = 0;
    }
    answer->trace_count = (uint32_t)count;
}
