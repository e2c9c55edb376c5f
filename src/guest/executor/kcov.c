#include "guest/executor/executor.h"

#include <fcntl.h>
#include <linux/kcov.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t *buffers[PROG_TASKS];

bool kcov_open(int fds[PROG_TASKS])
{
    const size_t size = TRACE_WORDS * sizeof(uint64_t), page = (size_t)getpagesize();
    for (size_t task = 0; task < PROG_TASKS; task++) {
        fds[task] = open(DEBUGFS "/kcov", O_RDWR);
        if (fds[task] < 0 || ioctl(fds[task], KCOV_INIT_TRACE, (unsigned long)TRACE_WORDS) != 0)
            return false;
        buffers[task] = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[task], 0);
        /* Programs inherit only the page with the position, which keeps fork fast. */
        if (buffers[task] == MAP_FAILED ||
            madvise((char *)buffers[task] + page, size - page, MADV_DONTFORK) != 0)
            return false;
    }
    return true;
}

static bool is_kcovs(trace_kind kind)
{
    return kind == TRACE_EDGES || kind == TRACE_COMPARISONS;
}

void kcov_enable(int fd, trace_kind kind)
{
    if (is_kcovs(kind))
        ioctl(fd, KCOV_ENABLE, kind == TRACE_EDGES ? KCOV_TRACE_PC : KCOV_TRACE_CMP);
}

uint32_t kcov_position(size_t task)
{
    return buffers[task] ? (uint32_t)buffers[task][0] : 0;
}

/* The first word of each operation's part gives way to the number of its call. */
static void mark_calls(size_t task, const wire_prog *program, const op_result *results,
                       uint64_t *words, size_t count)
{
    for (size_t i = 0, start = 0; i < program->count; i++) {
        const wire_op *step = &program->ops[i];
        size_t end = PFZ_MIN(results[i].trace_end, count);
        if (step->task != task || end <= start)
            continue;
        words[start] = 1 + step->kind + OP_LIMIT * step->arg[ARG_REQUEST];
        start = end;
    }
}

void kcov_collect(trace_kind kind, const wire_prog *program, queue_answer *answer)
{
    size_t count = 0, words = kind == TRACE_EDGES ? 1 : COMPARISON_WORDS;
    /* The first task comes last, and no other takes more than half of what is left. */
    for (size_t task = PROG_TASKS; is_kcovs(kind) && task-- > 0;) {
        size_t room = (TRACE_WORDS - 1 - count) / (task ? 2 : 1);
        size_t taken = words * PFZ_MIN(buffers[task][0], room / words);
        memcpy(answer->trace + count, buffers[task] + 1, taken * sizeof(uint64_t));
        if (kind == TRACE_EDGES)
            mark_calls(task, program, answer->results, answer->trace + count, taken);
        count += taken;
        buffers[task][0] = 0;
    }
    answer->trace_count = (uint32_t)count;
}
