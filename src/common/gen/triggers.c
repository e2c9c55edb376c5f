/* Which workload makes which event fire, and how much of it to ask for. */
#include "common/gen/builder.h"

#include <string.h>

const trigger tracepoint_triggers[] = {
    {"sched:sched_switch", WORK_SLEEP, DURING_EXIT | BEFORE_SLEEP},
    {"sched:sched_wakeup", WORK_SLEEP, DURING_DELIVERY | FOR_ANOTHER_TASK},
    {"sched:sched_stat_runtime", WORK_YIELD, FOR_ANOTHER_TASK},
    {"sched:sched_migrate_task", WORK_MIGRATE},
    {"sched:sched_process_fork", WORK_SPAWN},
    {"sched:sched_process_exit", WORK_SPAWN, DURING_EXIT},
    {"sched:sched_process_exec", WORK_SPAWN, DURING_EXIT},
    {"task:task_rename", WORK_RENAME, DURING_EXIT},
    {"task:task_newtask", WORK_SPAWN},
    {"syscalls:sys_enter_getppid", WORK_SYSCALL},
    {"syscalls:sys_exit_getppid", WORK_SYSCALL},
    {"syscalls:sys_enter_openat", WORK_FILE},
    {"raw_syscalls:sys_enter", WORK_SYSCALL, DURING_EXIT | DURING_DELIVERY | BEFORE_SLEEP},
    {"exceptions:page_fault_user", WORK_FAULT},
    {"kmem:mm_page_alloc", WORK_FAULT},
    {"kmem:kmem_cache_free", WORK_FILE, DURING_EXIT | DURING_DELIVERY},
    {"signal:signal_generate", WORK_SIGNAL, DURING_DELIVERY},
    {"signal:signal_deliver", WORK_SIGNAL, DURING_EXIT | DURING_DELIVERY},
};
const size_t tracepoint_trigger_count = PFZ_COUNT(tracepoint_triggers);

/* None is called from an interrupt, where a probe could starve the machine. */
const trigger kprobe_triggers[] = {
    {"__x64_sys_getppid", WORK_SYSCALL},
    {"__arm64_sys_getppid", WORK_SYSCALL},
    {"do_filp_open", WORK_FILE},
    {"vfs_read", WORK_FILE},
    {"handle_mm_fault", WORK_FAULT},
    {"kernel_clone", WORK_SPAWN},
    {"do_exit", WORK_SPAWN},
    {"hrtimer_nanosleep", WORK_SLEEP},
};
const size_t kprobe_trigger_count = PFZ_COUNT(kprobe_triggers);

static const work_kind software_work[] = {
    [PFZ_COUNT_SW_PAGE_FAULTS] = WORK_FAULT,      [PFZ_COUNT_SW_CONTEXT_SWITCHES] = WORK_SLEEP,
    [PFZ_COUNT_SW_CPU_MIGRATIONS] = WORK_MIGRATE, [PFZ_COUNT_SW_PAGE_FAULTS_MIN] = WORK_FAULT,
    [PFZ_COUNT_SW_PAGE_FAULTS_MAJ] = WORK_FAULT,  [PFZ_COUNT_SW_DUMMY] = WORK_RENAME,
    [PFZ_COUNT_SW_BPF_OUTPUT] = WORK_SYSCALL,     [PFZ_COUNT_SW_CGROUP_SWITCHES] = WORK_SLEEP,
};

static const work_kind site_work[SITE_LIMIT] = {
    [SITE_DATA] = WORK_STORE,    [SITE_CALL] = WORK_CALL,      [SITE_RECURSE] = WORK_RECURSE,
    [SITE_LOAD] = WORK_BAD_LOAD, [SITE_FORK] = WORK_CALL_FORK, [SITE_TRAP] = WORK_TRAP,
};

static const struct {
    pfz_attr_field flag;
    work_kind work;
} side_band_work[] = {
    {PFZ_ATTR_MMAP, WORK_MAP_CODE},
    {PFZ_ATTR_MMAP2, WORK_MAP_CODE},
    {PFZ_ATTR_BUILD_ID, WORK_MAP_CODE},
    {PFZ_ATTR_MMAP_DATA, WORK_MAP_DATA},
    {PFZ_ATTR_COMM, WORK_RENAME},
    {PFZ_ATTR_TASK, WORK_SPAWN},
    {PFZ_ATTR_INHERIT, WORK_SPAWN},
    {PFZ_ATTR_NAMESPACES, WORK_UNSHARE},
    {PFZ_ATTR_CONTEXT_SWITCH, WORK_SLEEP},
    {PFZ_ATTR_TEXT_POKE, WORK_PATCH_TEXT},
    {PFZ_ATTR_INHERIT_STAT, WORK_BAD_SPAWN},
};

/* Enough to fire and to wrap a small ring, and little enough for an emulated CPU. */
static const struct {
    uint16_t usual, most;
} amounts[WORK_LIMIT] = {
    [WORK_SPIN] = {1000, 12000}, [WORK_FAULT] = {24, 512},   [WORK_HUGE_FAULT] = {1, 2},
    [WORK_SLEEP] = {3, 40},      [WORK_YIELD] = {6, 100},    [WORK_MIGRATE] = {2, 8},
    [WORK_SYSCALL] = {24, 1000}, [WORK_FILE] = {3, 30},      [WORK_LOAD] = {12, 300},
    [WORK_STORE] = {12, 300},    [WORK_CALL] = {8, 200},     [WORK_RECURSE] = {6, 150},
    [WORK_UNWIND] = {3, 100},    [WORK_CALL_FORK] = {1, 2},  [WORK_BAD_LOAD] = {2, 8},
    [WORK_TRAP] = {2, 8},        [WORK_SIGNAL] = {3, 30},    [WORK_MAP_CODE] = {2, 30},
    [WORK_MAP_DATA] = {4, 30},   [WORK_RENAME] = {6, 300},   [WORK_SPAWN] = {1, 4},
    [WORK_UNSHARE] = {2, 3},     [WORK_PATCH_TEXT] = {1, 2}, [WORK_BAD_SPAWN] = {1, 2},
    [WORK_DEBUG] = {1, 2},       [WORK_LINGER] = {2, 100},   [WORK_CONTAIN] = {1, 2},
    [WORK_BUSY] = {1500, 6000},
};

static work_kind find_work(const trigger *triggers, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(triggers[i].name, name) == 0)
            return triggers[i].work;
    }
    return WORK_FILE;
}

const char *tracepoint_that_fires(moment when, pfz_rng *rng)
{
    for (;;) {
        const trigger *each = &tracepoint_triggers[pfz_rng_below(rng, tracepoint_trigger_count)];
        if (each->moments & when)
            return each->name;
    }
}

work_kind work_that_fires(const op *open)
{
    uint64_t config = GET(open->attr, CONFIG);
    if (op_text(open, ARG_TRACEPOINT))
        return find_work(tracepoint_triggers, tracepoint_trigger_count,
                         op_text(open, ARG_TRACEPOINT));
    if (op_text(open, ARG_SYMBOL))
        return find_work(kprobe_triggers, kprobe_trigger_count, op_text(open, ARG_SYMBOL));
    if (GET(open->attr, TYPE) == PFZ_TYPE_SOFTWARE && config < PFZ_COUNT(software_work))
        return software_work[config];
    return site_work[open->arg[ARG_SITE]];
}

work_kind work_for_side_band(const pfz_attr *attr, pfz_rng *rng)
{
    size_t start = pfz_rng_below(rng, PFZ_COUNT(side_band_work));
    for (size_t i = 0; i < PFZ_COUNT(side_band_work); i++) {
        size_t row = (start + i) % PFZ_COUNT(side_band_work);
        if (pfz_attr_get(attr, side_band_work[row].flag))
            return side_band_work[row].work;
    }
    return WORK_LIMIT;
}

uint64_t work_amount(work_kind work, pfz_rng *rng)
{
    return pfz_rng_between(rng, 1,
                           pfz_rng_one_in(rng, 12) ? amounts[work].most : amounts[work].usual);
}

uint64_t work_most(work_kind work)
{
    return amounts[work].most;
}

void gen_wanted_tracepoints(pfz_buf *names)
{
    for (size_t i = 0; i < tracepoint_trigger_count; i++)
        pfz_buf_printf(names, "%s\n", tracepoint_triggers[i].name);
}
