/* Follows the recorded machine through its mmap, fork, exec and exit records. */
#include "lib/resolve/resolver.h"

#include <stdio.h>

enum {
    KSYMBOL_TYPE_BPF = 1,
    KSYMBOL_UNREGISTER = 1
};

_Static_assert(sizeof(pfz_identity) == offsetof(pfz_identity, unused) + 5, "an identity is a key");

/* A process is the task of its first thread. */
typedef struct task {
    pfz_space *space;
    const char *name; /* NULL until a record gives one */
    bool exited;
    bool is_counted;        /* among the other_threads of its process */
    uint32_t other_threads; /* of a process: those known to run, besides the first */
} task;

static task *task_of(pfz_resolver *r, int32_t id)
{
    return pfz_intern_value(&r->tasks, &id, sizeof id);
}

static pfz_binary *add_binary(pfz_resolver *r, pfz_identity added, const char *path,
                              const char *symbol)
{
    added.path = pfz_text(r, path);
    added.symbol = pfz_text(r, symbol);
    const pfz_interned *entry = pfz_intern(&r->binaries, &added, sizeof added);
    pfz_binary *binary = entry ? entry->value : NULL;
    if (binary)
        binary->recorded = pfz_key_of(entry);
    return binary;
}

void pfz_tracker_start(pfz_resolver *r)
{
    r->tasks.value_size = sizeof(task);
    r->unknown = add_binary(r, (pfz_identity){.kind = PFZ_OBJECT_UNKNOWN}, "[unknown]", "");
    r->guest = add_binary(r, (pfz_identity){.kind = PFZ_OBJECT_UNKNOWN}, "[guest]", "");
    r->kernel = add_binary(r, (pfz_identity){.kind = PFZ_OBJECT_KERNEL}, PFZ_KERNEL_PATH, "");
}

const pfz_space *pfz_tracker_space(const pfz_resolver *r, int32_t pid)
{
    const task *process = pfz_intern_find(&r->tasks, &pid, sizeof pid);
    return process ? process->space : NULL;
}

pfz_binary_id pfz_binary_id_of(pfz_bytes bytes)
{
    pfz_binary_id id = {.size = (uint8_t)PFZ_MIN(bytes.size, sizeof id.bytes)};
    bool all_zero = true;
    for (size_t i = 0; i < id.size; i++) {
        id.bytes[i] = bytes.data[i];
        all_zero &= bytes.data[i] == 0;
    }
    return all_zero ? (pfz_binary_id){0} : id;
}

static pfz_mapped range_of(uint64_t start, uint64_t size, uint64_t bias, pfz_binary *binary)
{
    return (pfz_mapped){start, start + PFZ_MIN(size, UINT64_MAX - start), bias, binary};
}

static void map_in_kernel(pfz_resolver *r, const pfz_mmap_record *map)
{
    pfz_identity added = {
        .kind = PFZ_OBJECT_MODULE, .base = map->addr, .id = pfz_binary_id_of(map->build_id)};
    pfz_mapped range = range_of(map->addr, map->len, map->addr, NULL);
    if (strncmp(map->filename, PFZ_KERNEL_PATH, strlen(PFZ_KERNEL_PATH)) != 0) {
        range.binary = add_binary(r, added, map->filename, "");
        pfz_space_map(&r->pool, &r->kernel_space, range);
        return;
    }
    /* The name goes on with that of a symbol, and the offset is where that symbol was. */
    const char *anchor = map->filename + strlen(PFZ_KERNEL_PATH);
    added.kind = PFZ_OBJECT_KERNEL;
    added.base = *anchor ? map->pgoff : 0;
    pfz_binary *kernel = add_binary(r, added, PFZ_KERNEL_PATH, anchor);
    r->kernel = kernel ? kernel : r->kernel;
    r->kernel_mapping = (pfz_mapping){range.start, range.end};
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV", "[heap]", "[stack", "[anon"};
    for (size_t i = 0; i < PFZ_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return !*path;
}

static void map_in_process(pfz_resolver *r, const pfz_mmap_record *map)
{
    pfz_mapped added = range_of(map->addr, map->len, 0, NULL);
    task *process = task_of(r, map->pid);
    if (is_anonymous(map->filename)) {
        added.binary = add_binary(r, (pfz_identity){.kind = PFZ_OBJECT_ANONYMOUS, .pid = map->pid},
                                  "[anon]", "");
    } else {
        /* Older kernels give the vdso's address as its offset. */
        bool is_vdso = strcmp(map->filename, "[vdso]") == 0;
        const pfz_identity file = {.inode = map->ino,
                                   .generation = map->ino_generation,
                                   .major = map->maj,
                                   .minor = map->min,
                                   .kind = PFZ_OBJECT_FILE,
                                   .is_low = is_vdso && map->addr <= UINT32_MAX,
                                   .id = pfz_binary_id_of(map->build_id)};
        added.binary = add_binary(r, file, map->filename, "");
        added.bias = map->addr - (is_vdso ? 0 : map->pgoff);
    }
    if (process)
        pfz_space_map(&r->pool, &process->space, added);
}

static void map_generated_code(pfz_resolver *r, const pfz_ksymbol_record *symbol)
{
    pfz_mapped code = range_of(symbol->addr, symbol->len, symbol->addr, NULL);
    if (!(symbol->flags & KSYMBOL_UNREGISTER))
        code.binary = add_binary(
            r, (pfz_identity){.kind = PFZ_OBJECT_KSYMBOL, .base = symbol->addr},
            symbol->ksym_type == KSYMBOL_TYPE_BPF ? "[bpf]" : PFZ_KERNEL_PATH, symbol->name);
    pfz_space_map(&r->pool, &r->kernel_space, code);
}

static void count_thread(task *process, task *thread, bool runs)
{
    thread->exited = !runs;
    if (thread == process || thread->is_counted == runs)
        return;
    thread->is_counted = runs;
    if (runs)
        process->other_threads++;
    else if (process->other_threads)
        process->other_threads--;
}

static bool has_ended(const task *process)
{
    return process && process->exited && !process->other_threads;
}

static void exit_task(pfz_resolver *r, const pfz_task_record *gone)
{
    task *process = task_of(r, gone->pid), *thread = task_of(r, gone->tid);
    if (process && thread)
        count_thread(process, thread, false);
    if (!has_ended(process))
        return;
    int32_t *slot = &r->ended[r->ended_count % PFZ_ENDED_PROCESSES_KEPT];
    task *oldest = r->ended_count++ >= PFZ_ENDED_PROCESSES_KEPT ? task_of(r, *slot) : NULL;
    if (has_ended(oldest))
        pfz_space_drop(&r->pool, &oldest->space);
    *slot = gone->pid;
}

static void rename_thread(pfz_resolver *r, const pfz_comm_record *comm)
{
    task *process = task_of(r, comm->pid), *thread = task_of(r, comm->tid);
    if (!process || !thread)
        return;
    if (comm->exec) {
        pfz_space_drop(&r->pool, &process->space);
        process->other_threads = 0;
    }
    count_thread(process, thread, true);
    thread->name = pfz_text(r, comm->name);
}

/* The id may have been another task's before, so nothing of that one is kept. */
static void fork_task(pfz_resolver *r, const pfz_task_record *fork, bool inherits_maps)
{
    task *parent = task_of(r, fork->ptid), *parent_process = task_of(r, fork->ppid);
    task *thread = task_of(r, fork->tid), *process = task_of(r, fork->pid);
    if (!parent || !parent_process || !thread || !process || thread == parent)
        return;
    bool is_process = process != parent_process && process == thread;
    const task child = {is_process && inherits_maps ? pfz_space_share(parent_process->space) : NULL,
                        parent->name};
    pfz_space_drop(&r->pool, &thread->space);
    *thread = child;
    count_thread(process, thread, true);
}

void pfz_tracker_update(pfz_resolver *r, const pfz_record *record)
{
    unsigned mode = record->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
    if (record->type == PFZ_RECORD_SIMPLEPERF_KERNEL_SYMBOL) {
        pfz_buf_truncate(&r->recorded_kallsyms, 0);
        pfz_buf_append(&r->recorded_kallsyms, record->blob->data.data, record->blob->data.size);
    }
    if (pfz_is_guest_mode(mode))
        return;
    switch (record->type) {
    case PFZ_RECORD_MMAP:
    case PFZ_RECORD_MMAP2:
        if (mode == PFZ_RECORD_MISC_KERNEL)
            map_in_kernel(r, record->mmap);
        else
            map_in_process(r, record->mmap);
        break;
    case PFZ_RECORD_KSYMBOL:
        map_generated_code(r, record->ksymbol);
        break;
    case PFZ_RECORD_COMM:
        rename_thread(r, record->comm);
        break;
    case PFZ_RECORD_FORK:
        /* perf marks the forks that it makes up for running tasks, and lists their maps itself. */
        fork_task(r, record->task, !(record->misc & PFZ_RECORD_MISC_FORK_EXEC));
        break;
    case PFZ_RECORD_EXIT:
        exit_task(r, record->task);
        break;
    default:
        return;
    }
    r->map_changes++;
}

const char *pfz_tracker_comm(pfz_resolver *r, int32_t tid)
{
    const task *thread = pfz_intern_find(&r->tasks, &tid, sizeof tid);
    if (thread && thread->name)
        return thread->name;
    char number[16];
    snprintf(number, sizeof number, ":%d", (int)tid);
    return pfz_text(r, tid == 0 ? "swapper" : number);
}
