#include <sched.h>
#include <string.h>

/* -1 is any CPU. */
static int run_on_cpu(int cpu)
{
    cpu_set_t cpus;

    memset(&cpus, cpu == -1 ? 0xff : 0, sizeof cpus);
    if (cpu >= 0 && cpu < CPU_SETSIZE)
        CPU_SET((size_t)cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus);
}
