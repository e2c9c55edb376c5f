#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* By number, since older headers lack the names. */
static int link_bpf(int event, int program)
{
    int32_t request[] = {program, event, 41 /* BPF_PERF_EVENT */, 0};

    return (int)syscall(SYS_bpf, 28 /* BPF_LINK_CREATE */, request, sizeof request);
}
