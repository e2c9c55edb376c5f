/* Operations that reach beyond the program. The server undoes them afterwards. */
#include "common/os/file.h"
#include "guest/executor/task.h"

#include <sys/stat.h>
#include <unistd.h>

int run_cgroup(const op_call *call)
{
    char path[2 * CGROUP_PATH_SIZE];
    uint64_t action = call->arg[ARG_ACTION];
    cgroup_path(self.run->cgroup_root, call->arg[ARG_CGROUP],
                action == ACTION_ENTER ? "/cgroup.procs" : "", path, sizeof path);
    if (action == ACTION_ENTER)
        return file_write_text(path, "0") ? 0 : errno;
    self.run->changed |= CHANGED_CGROUPS;
    return status_of(action == ACTION_CREATE ? mkdir(path, 0755) : rmdir(path));
}

int run_hotplug(const op_call *call)
{
    self.run->changed |= CHANGED_CPUS;
    return cpu_set_online(call->arg[ARG_CPU], call->arg[ARG_ON]) ? 0 : errno;
}

int run_sysctl(const op_call *call)
{
    self.run->changed |= CHANGED_SETTINGS;
    return setting_write((setting_id)call->arg[ARG_SETTING], (int64_t)call->arg[ARG_VALUE]) ? 0
                                                                                            : errno;
}

int run_panic(const op_call *call)
{
    (void)call;
    return file_write_text("/proc/sysrq-trigger", "c") ? 0 : errno;
}
