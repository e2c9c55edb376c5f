/* A file of code that a program can probe, and then take away. */
#ifndef PFZ_RUNTIME_PROBED_H
#define PFZ_RUNTIME_PROBED_H

#include "guest/runtime/signals.h"

#include <sys/mman.h>

/* A uprobe names it as /proc/self/fd/900. */
static struct {
    int fd;
    void *code;
} probed = {-1, NULL};

static int probed_create(void)
{
#if defined(__aarch64__)
    static const uint32_t nop_and_return[] = {0xd503201f, 0xd65f03c0};
#else
    static const uint8_t nop_and_return[] = {0x90, 0xc3};
#endif
    if (probed.fd >= 0)
        return fail_with(EEXIST);
    int fd = (int)syscall(SYS_memfd_create, "probed", 0);
    if (write(fd, nop_and_return, sizeof nop_and_return) > 0)
        probed.fd = fcntl(fd, F_DUPFD_CLOEXEC, 900);
    close(fd);
    return probed.fd < 0 ? -1 : 0;
}

static void call_code(void *code, uint64_t unused)
{
    (void)unused;
    ((void (*)(void))(uintptr_t)code)();
}

static int probed_call(void)
{
    void *code = probed.code ? probed.code
                             : mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, probed.fd, 0);

    return code == MAP_FAILED ? -1 : guarded(call_code, probed.code = code, 0);
}

static int probed_truncate(void)
{
    return ftruncate(probed.fd, 0);
}

/* The address stays reserved, as another thread may be about to call it. */
static int probed_remove(void)
{
    if (probed.code && mmap(probed.code, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                            -1, 0) != MAP_FAILED)
        probed.code = NULL;
    return close_event(&probed.fd);
}

#endif
