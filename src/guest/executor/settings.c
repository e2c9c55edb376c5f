#include "common/os/file.h"
#include "guest/executor/executor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* c2 lies inside c1, and the others inside c0. */
static const char *const cgroup_folders[PROG_CGROUPS] = {"", "/c1", "/c1/c2", "/c3"};

typedef struct path_text {
    char text[96];
} path_text;

static path_text setting_path(setting_id setting)
{
    path_text path;
    const char *folder = setting == SETTING_MUX_INTERVAL ? "/sys/bus/event_source/devices/software"
                                                         : "/proc/sys/kernel";
    snprintf(path.text, sizeof path.text, "%s/perf_%s", folder,
             prog_args[ARG_SETTING].words[setting]);
    return path;
}

static path_text cpu_path(uint64_t cpu)
{
    path_text path;
    snprintf(path.text, sizeof path.text, "/sys/devices/system/cpu/cpu%" PRIu64 "/online", cpu);
    return path;
}

static bool read_short_file(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, capacity - 1);
    text[size < 0 ? 0 : size] = '\0';
    if (fd >= 0)
        close(fd);
    return size > 0;
}

bool setting_read(setting_id setting, char *text, size_t capacity)
{
    return read_short_file(setting_path(setting).text, text, capacity);
}

bool setting_write(setting_id setting, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    return file_write_text(setting_path(setting).text, text);
}

bool cpu_set_online(uint64_t cpu, bool online)
{
    errno = ERANGE;
    return cpu < MAX_HOTPLUG_CPUS && file_write_text(cpu_path(cpu).text, online ? "1" : "0");
}

void settings_save(settings *saved)
{
    *saved = (settings){0};
    for (setting_id id = 0; id < SETTING_LIMIT; id++)
        setting_read(id, saved->values[id], sizeof saved->values[id]);
    long cpus = PFZ_MIN(sysconf(_SC_NPROCESSORS_CONF), MAX_HOTPLUG_CPUS);
    for (long cpu = 0; cpu < cpus; cpu++) {
        char state[4];
        saved->online[cpu] =
            read_short_file(cpu_path((uint64_t)cpu).text, state, sizeof state) && state[0] == '1';
    }
}

bool settings_restore_values(const settings *saved)
{
    bool is_busy = false;
    for (setting_id id = 0; id < SETTING_LIMIT; id++) {
        char now[sizeof saved->values[id]];
        if (saved->values[id][0] && setting_read(id, now, sizeof now) &&
            strcmp(now, saved->values[id]) != 0)
            is_busy |= !file_write_text(setting_path(id).text, saved->values[id]) && errno == EBUSY;
    }
    return !is_busy;
}

void settings_restore_cpus(const settings *saved)
{
    settings now;
    settings_save(&now);
    for (uint64_t cpu = 0; cpu < MAX_HOTPLUG_CPUS; cpu++) {
        if (now.online[cpu] != saved->online[cpu])
            cpu_set_online(cpu, saved->online[cpu]);
    }
}

const char *cgroups_hierarchy(void)
{
    if (access("/sys/fs/cgroup/perf_event/cgroup.procs", F_OK) == 0)
        return "/sys/fs/cgroup/perf_event";
    return access("/sys/fs/cgroup/cgroup.procs", F_OK) == 0 ? "/sys/fs/cgroup" : NULL;
}

void cgroups_choose_root(char root[CGROUP_PATH_SIZE])
{
    const char *hierarchy = cgroups_hierarchy();
    if (hierarchy)
        snprintf(root, CGROUP_PATH_SIZE, "%s/perfuzz-%ld", hierarchy, (long)getpid());
    if (!hierarchy || !cgroups_create(root))
        root[0] = '\0';
}

void cgroup_path(const char *root, uint64_t cgroup, const char *file, char *path, size_t capacity)
{
    snprintf(path, capacity, "%s%s%s", root[0] ? root : "/nonexistent", cgroup_folders[cgroup],
             file);
}

bool cgroups_create(const char *root)
{
    bool created = root[0] != '\0';
    for (uint64_t cgroup = 0; created && cgroup < PROG_CGROUPS; cgroup++) {
        char path[2 * CGROUP_PATH_SIZE];
        cgroup_path(root, cgroup, "", path, sizeof path);
        created = mkdir(path, 0755) == 0 || errno == EEXIST;
    }
    return created;
}

void cgroups_remove(const char *root)
{
    for (uint64_t cgroup = PROG_CGROUPS; root[0] && cgroup-- > 0;) {
        char path[2 * CGROUP_PATH_SIZE];
        cgroup_path(root, cgroup, "", path, sizeof path);
        rmdir(path);
    }
}
