/* What PID 1 has to do in a guest that has nothing but this program. */
#include "common/os/folder.h"
#include "guest/executor/executor.h"
#include "guest/runtime/system.h"

#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/mount.h>

#define PCI_DEVICES "/sys/bus/pci/devices"

/* arm64 allows no unaligned access to a device's memory, unless it is mapped write-combining. */
#if defined(__aarch64__)
#define MEMORY_BAR "resource2_wc"
#else
#define MEMORY_BAR "resource2"
#endif

static _Noreturn void fatal(const char *problem, const char *option)
{
    printf("\n" EXECUTOR_FATAL_MARK "%s: build the kernel with %s\n", problem, option);
    fflush(stdout);
    for (;;)
        pause();
}

void mount_interfaces(void)
{
    if (access(TRACEFS "/events", F_OK) != 0)
        mount("tracefs", TRACEFS, "tracefs", 0, NULL);
    mount("debugfs", DEBUGFS, "debugfs", 0, NULL);
    /* A fresh cgroup2 has no perf_event controller until some other one has been switched on. */
    if (access("/sys/fs/cgroup/cgroup.procs", F_OK) != 0 &&
        access("/sys/fs/cgroup/perf_event", F_OK) != 0 &&
        mount("cgroup", "/sys/fs/cgroup", "cgroup", 0, "perf_event") != 0)
        mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL);
}

/* QEMU's ivshmem device needs no driver: its third BAR is the shared memory. */
static queue *map_device(const char *device)
{
    char path[128], id[8];
    snprintf(path, sizeof path, PCI_DEVICES "/%s/device", device);
    if (strcmp(read_file(path, id, sizeof id), "0x1110\n") != 0)
        return NULL;
    snprintf(path, sizeof path, PCI_DEVICES "/%s/enable", device);
    write_file(path, "1");
    snprintf(path, sizeof path, PCI_DEVICES "/%s/" MEMORY_BAR, device);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    queue *shared = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        fatal(errno == EPERM ? "the kernel is locked down" : "cannot map the ivshmem device",
              "CONFIG_PCI and no lockdown");
    close(fd);
    return shared->magic == QUEUE_MAGIC ? shared : NULL;
}

/* With 'quiet' no warning would be printed, and lockdep says at debug level that it has stopped. */
static void open_console(void)
{
    enum {
        SET_CONSOLE_LEVEL = 8,
        ALL_LEVELS = 8
    };
    klogctl(SET_CONSOLE_LEVEL, NULL, ALL_LEVELS);
    write_file("/dev/kmsg", "<4>" EXECUTOR_CONSOLE_MARK "\n");
}

queue *guest_start(void)
{
    if (mount("proc", "/proc", "proc", 0, NULL) != 0 || !folder_exists("/proc/sys"))
        fatal("there is no /proc/sys", "CONFIG_PROC_FS and CONFIG_PROC_SYSCTL");
    if (mount("sysfs", "/sys", "sysfs", 0, NULL) != 0)
        fatal("there is no /sys", "CONFIG_SYSFS");
    mount_interfaces();
    open_console();

    queue *shared = NULL;
    name_list devices;
    folder_list(PCI_DEVICES, &devices, NULL);
    for (size_t i = 0; i < devices.count && !shared; i++)
        shared = map_device(devices.names[i]);
    name_list_free(&devices);
    if (!shared)
        fatal("the guest sees no ivshmem device", "CONFIG_PCI");
    return shared;
}
