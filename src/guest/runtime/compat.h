/* What a 32-bit task does on x86-64. Where the kernel has no such tasks, it is done the usual way.
 */
#ifndef PFZ_RUNTIME_COMPAT_H
#define PFZ_RUNTIME_COMPAT_H

#include "guest/runtime/work.h"

/* Spins in the 32-bit code segment, with that stack and frame pointer. */
void compat_spin(uint32_t *stack, uint32_t *frame);
long compat_syscall(long number, long first, long second, long third);
#if defined(__x86_64__)
__asm__(".pushsection .text\n.weak compat_spin, compat_syscall\n"
        "compat_spin: push %rbp; mov %rsp, %r8; lea -8(%rdi), %rsp; mov %esi, %ebp\n"
        "lea 2f(%rip), %rax; mov %eax, (%rsp); movl $0x33, 4(%rsp); mov $20000, %ecx\n"
        "lea 1f(%rip), %rax; push $0x23; push %rax; lretq\n"
        ".code32\n1: dec %ecx; jnz 1b; lret\n.code64\n2: mov %r8, %rsp; pop %rbp; ret\n"
        "compat_syscall: push %rbx; mov %edi, %eax; mov %esi, %ebx; xchg %edx, %ecx\n"
        "int $0x80; cltq; pop %rbx; ret\n.popsection");
#else
#define compat_spin(stack, frame) ((void)(stack), (void)(frame))
#define compat_syscall(number, first, second, third) \
    ((void)(first), (void)(second), (void)(third), -ENOSYS)
#endif

#define LOW_WORDS 32768

static void get_compat_pid(void *pid, uint64_t unused)
{
    *(long *)pid = compat_syscall(20, 0, 0, (long)unused);
}

/* This thread's memory below 4 GiB, or NULL. A position-independent program has none. */
static uint32_t *low_memory(void)
{
    static uint32_t areas[8][LOW_WORDS];
    static _Atomic unsigned taken;
    static _Thread_local uint32_t *area;
    long pid = 0;

    if (!area && (uintptr_t)areas <= INT32_MAX && !guarded(get_compat_pid, &pid, 0) && pid > 0)
        area = areas[taken++ % 8];
    return area;
}

static int check_compat(int on)
{
    return on && !low_memory() ? fail_with(ENOSYS) : 0;
}

static long compat_ioctl(int fd, unsigned long request, long value)
{
    if (!low_memory())
        return ioctl(fd, request, value);
    long result = compat_syscall(54, fd, (long)request, value);
    return result < 0 ? fail_with((int)-result) : result;
}

/* A request's number holds the size of its argument, which for all but PERIOD is a pointer. */
static long compat_ioctl_on(int fd, unsigned long request, const void *data, size_t size)
{
    if (!low_memory() || size > sizeof(uint32_t[LOW_WORDS]))
        return ioctl(fd, request, data);
    request -= request == PERF_EVENT_IOC_PERIOD ? 0 : 4u << _IOC_SIZESHIFT;
    return compat_ioctl(fd, request, (long)memcpy(low_memory(), data, size));
}

static long compat_modify(int fd, void *attr)
{
    uint32_t size = ((uint32_t *)attr)[1];

    return compat_ioctl_on(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, attr, size ? size : 64);
}

/* Beneath one frame, which returns to 0x5a32. */
static void work_compat_spin(uint64_t microseconds)
{
    if (!low_memory()) {
        work_spin(microseconds);
        return;
    }
    uint32_t *frame = low_memory() + LOW_WORDS - 4;
    frame[0] = 0;
    frame[1] = 0x5a32;
    for (uint64_t start = now_ns(CLOCK_MONOTONIC);
         (now_ns(CLOCK_MONOTONIC) - start) / 1000 < microseconds;)
        compat_spin(frame, frame);
}

#endif
