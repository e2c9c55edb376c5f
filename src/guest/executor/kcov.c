#include "guest/executor/executor.h"

#include <fcntl.h>
#include <linux/kcov.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static uint64_t *buffers[PROG_TASKS];

bool kcov_open(int fds[PROG_TASKS])
{
    const size_t size = TRACE_WORDS * sizeof(uint64_t);
    for (size_t task = 0; task < PROG_TASKS; task++) {
        fds[task] = open(DEBUGFS "/kcov", O_RDWR);
        if (fds[task] < 0 || ioctl(fds[task], KCOV_INIT_TRACE, (unsigned long)TRACE_WORDS) != 0)
            return false;
        buffers[task] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[task], 0);
        /* Programs do not inherit the mapping, which keeps fork fast and the contents safe. */
        if (buffers[task] == MAP_FAILED || madvise(buffers[task], size, MADV_DONTFORK) != 0)
            return false;
    }
    return true;
}

void kcov_enable(int fd, trace_kind kind)
{
    if (kind != TRACE_NOTHING)
        ioctl(fd, KCOV_ENABLE, kind == TRACE_EDGES ? KCOV_TRACE_PC : KCOV_TRACE_CMP);
}

void kcov_collect(trace_kind kind, queue_answer *answer)
{
    size_t count = 0, words = kind == TRACE_EDGES ? 1 : COMPARISON_WORDS;
    /* The first task comes last, and no other takes more than half of what is left. */
    for (size_t task = PROG_TASKS; kind != TRACE_NOTHING && task-- > 0;) {
        size_t room = (TRACE_WORDS - 1 - count) / (task ? 2 : 1);
        size_t taken = words * PFZ_MIN(buffers[task][0], room / words);
        memcpy(answer->trace + count, buffers[task] + 1, taken * sizeof(uint64_t));
        count += taken;
        buffers[task][0] = 0;
    }
    answer->trace_count = (uint32_t)count;
}
