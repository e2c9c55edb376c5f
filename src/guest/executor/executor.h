/*
 * The executor's outer processes. The keeper (PID 1 in a guest) prepares the system and puts it
 * back at the end. Its child, the server, starts a fresh process for each program: see task.h.
 */
#ifndef PFZ_EXECUTOR_EXECUTOR_H
#define PFZ_EXECUTOR_EXECUTOR_H

#include "common/prog/queue.h"

#define TRACEFS "/sys/kernel/tracing"
#define DEBUGFS "/sys/kernel/debug"

/* guest.c */

/* Mounts the basics and finds the queue. If it cannot, it says why on the console and stops. */
queue *guest_start(void);
/* Mounts what is missing of tracefs, debugfs and cgroups. */
void mount_interfaces(void);

/* settings.c: what programs may change beyond their own processes. */

enum {
    MAX_HOTPLUG_CPUS = 1024,
    CGROUP_PATH_SIZE = 96
};

typedef struct settings {
    char values[SETTING_LIMIT][24];
    bool online[MAX_HOTPLUG_CPUS];
} settings;

bool setting_write(setting_id setting, int64_t value);
bool setting_read(setting_id setting, char *text, size_t capacity);
bool cpu_set_online(uint64_t cpu, bool online);
void settings_save(settings *saved);
/* False while the kernel says that one is in use. */
bool settings_restore_values(const settings *saved);
void settings_restore_cpus(const settings *saved);

/* Where cgroups are mounted, or NULL. */
const char *cgroups_hierarchy(void);
/* Creates the folder that is c0, or gives "". */
void cgroups_choose_root(char root[CGROUP_PATH_SIZE]);
void cgroup_path(const char *root, uint64_t cgroup, const char *file, char *path, size_t capacity);
bool cgroups_create(const char *root);
void cgroups_remove(const char *root);

/* audit.c: what a program may leave behind in the kernel. */

typedef struct holdings {
    uint32_t users[2];       /* root, and the one that programs run as or become */
    int64_t locked_pages[2]; /* of each; -1 is past telling */
    uint64_t breakpoint_slots, probes;
    bool has_leaked_memory;
} holdings;

holdings audit_start(uint32_t uid);
/* A number that changes with the breakpoints and uprobes that are set on all tasks. */
uint64_t audit_traps(void);
/* Notes the leaks that are still there after that long. The baseline then takes them in. */
void audit_check(holdings *baseline, uint64_t patience_ms, evidence *seen);
/* What perf_event_mlock_kb has to gain for every user to have as much left as at the start. */
int64_t audit_lost_allowance_kb(const holdings *start, const holdings *now);

/* extent.c */
void extent_add_facts(pfz_buf *facts, uint32_t release);

/* discover.c */
void discover(queue *shared, bool has_cgroups, bool has_kcov);

/* gcov.c: copies the kernel's counters to the bulk area. */
void gcov_collect(queue *shared);

/* names.c: the number that a name has on this boot. False when the kernel lacks it. */
bool resolve_pmu(const char *name, uint64_t *type);
bool resolve_tracepoint(const char *name, uint64_t *id);

/* kcov.c: one buffer for each task of a program. */

bool kcov_open(int fds[PROG_TASKS]);
void kcov_enable(int fd, trace_kind kind);
/* Empties the buffers into the answer, without most repeats. */
void kcov_collect(trace_kind kind, queue_answer *answer);

/* server.c */
_Noreturn void serve(queue *shared, const char *cgroup_root);
void report_failure(queue *shared, const char *format, ...) PFZ_PRINTF(2, 3);

#endif
