/* Follows the recorded machine through its mmap, fork, exec and exit records. */
#include "common/profile/model.h"

#include <stdio.h>
#include <string.h>

enum {
    KSYMBOL_TYPE_BPF = 1,
    KSYMBOL_UNREGISTER = 1
};

_Static_assert(sizeof(object) == offsetof(object, unused) + 3, "an object is a key");

/* A process is the task of its first thread. */
typedef struct task {
    address_space *space;
    bool has_name;
    uint32_t name;
    bool exited;
    bool is_counted;        /* among the other_threads of its process */
    uint32_t other_threads; /* of a process: those known to run, besides the first */
} task;

/* Valid until the next call. */
static task *task_of(profile *p, int32_t id)
{
    return intern_value_of(&p->tasks, &id, sizeof id);
}

static uint32_t add_object(profile *p, object added, const char *path, const char *detail)
{
    added.path = intern_text(&p->texts, path);
    added.detail = intern_text(&p->texts, detail);
    return intern(&p->objects, &added, sizeof added);
}

void tracker_start(profile *p)
{
    p->tasks.value_size = sizeof(task);
    p->unknown = add_object(p, (object){.kind = OBJECT_UNKNOWN}, "[unknown]", "");
    p->guest = add_object(p, (object){.kind = OBJECT_UNKNOWN}, "[guest]", "");
    p->kernel = add_object(p, (object){.kind = OBJECT_KERNEL}, KERNEL_PATH, "");
}

void tracker_free(profile *p)
{
    for (uint32_t i = 0; i < p->tasks.count; i++)
        space_drop(&((task *)intern_value(&p->tasks, i))->space);
    intern_free(&p->tasks);
    space_drop(&p->kernel_space);
}

const address_space *tracker_space(profile *p, int32_t pid)
{
    return task_of(p, pid)->space;
}

pfz_binary_id binary_id_of(pfz_bytes bytes)
{
    pfz_binary_id id = {.size = (uint8_t)PFZ_MIN(bytes.size, sizeof id.bytes)};
    bool all_zero = true;
    for (size_t i = 0; i < id.size; i++) {
        id.bytes[i] = bytes.data[i];
        all_zero &= bytes.data[i] == 0;
    }
    return all_zero ? (pfz_binary_id){0} : id;
}

static mapping mapping_of(uint64_t start, uint64_t size, uint32_t mapped)
{
    return (mapping){start, start + PFZ_MIN(size, UINT64_MAX - start), 0, mapped};
}

static void map_in_kernel(profile *p, const pfz_mmap_record *map)
{
    object added = {.kind = OBJECT_MODULE, .base = map->addr, .id = binary_id_of(map->build_id)};
    if (strncmp(map->filename, KERNEL_PATH, strlen(KERNEL_PATH)) != 0) {
        uint32_t module = add_object(p, added, map->filename, "");
        space_map(&p->kernel_space, mapping_of(map->addr, map->len, module));
        return;
    }
    /* The name goes on with that of a symbol, and the offset is where that symbol was. */
    const char *anchor = map->filename + strlen(KERNEL_PATH);
    added.kind = OBJECT_KERNEL;
    added.base = *anchor ? map->pgoff : 0;
    p->kernel = add_object(p, added, KERNEL_PATH, anchor);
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

static void map_in_process(profile *p, const pfz_mmap_record *map)
{
    mapping added = mapping_of(map->addr, map->len, 0);
    if (is_anonymous(map->filename)) {
        object memory = {.kind = OBJECT_ANONYMOUS, .pid = map->pid};
        added.object = add_object(p, memory, "[anon]", "");
    } else {
        object file = {.kind = OBJECT_FILE, .id = binary_id_of(map->build_id)};
        file.inode = map->ino;
        file.generation = map->ino_generation;
        added.object = add_object(p, file, map->filename, "");
        added.bias = map->addr - map->pgoff;
    }
    space_map(&task_of(p, map->pid)->space, added);
}

static void map_generated_code(profile *p, const pfz_ksymbol_record *symbol)
{
    uint32_t code = p->unknown;
    if (!(symbol->flags & KSYMBOL_UNREGISTER))
        code =
            add_object(p, (object){.kind = OBJECT_FUNCTION, .base = symbol->addr},
                       symbol->ksym_type == KSYMBOL_TYPE_BPF ? "[bpf]" : KERNEL_PATH, symbol->name);
    space_map(&p->kernel_space, mapping_of(symbol->addr, symbol->len, code));
}

static void count_thread(profile *p, int32_t pid, int32_t tid, bool runs)
{
    task *thread = task_of(p, tid);
    thread->exited = !runs;
    if (tid == pid || thread->is_counted == runs)
        return;
    thread->is_counted = runs;
    task *process = task_of(p, pid);
    if (runs)
        process->other_threads++;
    else if (process->other_threads)
        process->other_threads--;
}

static bool has_ended(const task *process)
{
    return process->exited && !process->other_threads;
}

static void exit_task(profile *p, const pfz_task_record *gone)
{
    count_thread(p, gone->pid, gone->tid, false);
    if (!has_ended(task_of(p, gone->pid)))
        return;
    int32_t *slot = &p->ended[p->ended_count % ENDED_PROCESSES_KEPT];
    if (p->ended_count++ >= ENDED_PROCESSES_KEPT && has_ended(task_of(p, *slot)))
        space_drop(&task_of(p, *slot)->space);
    *slot = gone->pid;
}

static void rename_thread(profile *p, const pfz_comm_record *comm)
{
    if (comm->exec) {
        task *process = task_of(p, comm->pid);
        space_drop(&process->space);
        process->other_threads = 0;
    }
    count_thread(p, comm->pid, comm->tid, true);
    task *thread = task_of(p, comm->tid);
    thread->has_name = true;
    thread->name = intern_text(&p->texts, comm->name);
}

/* The id may have been another task's before, so nothing of that one is kept. */
static void fork_task(profile *p, const pfz_task_record *fork, bool inherits_maps)
{
    if (fork->tid == fork->ptid)
        return;
    const task *parent = task_of(p, fork->ptid);
    task child = {.has_name = parent->has_name, .name = parent->name};
    bool is_process = fork->pid != fork->ppid && fork->pid == fork->tid;
    child.space = is_process && inherits_maps ? space_share(task_of(p, fork->ppid)->space) : NULL;
    task *slot = task_of(p, fork->tid);
    space_drop(&slot->space);
    *slot = child;
    count_thread(p, fork->pid, fork->tid, true);
}

void tracker_update(profile *p, const pfz_record *record)
{
    unsigned mode = record->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
    if (record->type == PFZ_RECORD_SIMPLEPERF_KERNEL_SYMBOL) {
        pfz_buf_truncate(&p->recorded_kallsyms, 0);
        pfz_buf_append(&p->recorded_kallsyms, record->blob->data.data, record->blob->data.size);
    }
    if (is_guest_mode(mode))
        return;
    switch (record->type) {
    case PFZ_RECORD_MMAP:
    case PFZ_RECORD_MMAP2:
        if (mode == PFZ_RECORD_MISC_KERNEL)
            map_in_kernel(p, record->mmap);
        else
            map_in_process(p, record->mmap);
        break;
    case PFZ_RECORD_KSYMBOL:
        map_generated_code(p, record->ksymbol);
        break;
    case PFZ_RECORD_COMM:
        rename_thread(p, record->comm);
        break;
    case PFZ_RECORD_FORK:
        /* perf marks the forks that it makes up for running tasks, and lists their maps itself. */
        fork_task(p, record->task, !(record->misc & PFZ_RECORD_MISC_FORK_EXEC));
        break;
    case PFZ_RECORD_EXIT:
        exit_task(p, record->task);
        break;
    default:
        break;
    }
}

uint32_t tracker_frame(profile *p, const address_space *space, unsigned mode, uint64_t address,
                       bool is_return)
{
    frame found = {address, p->unknown, is_return};
    const mapping *map = NULL;
    if (mode == PFZ_RECORD_MISC_KERNEL) {
        found.object = p->kernel;
        map = space_find(p->kernel_space, address - is_return);
    } else if (is_guest_mode(mode)) {
        found.object = p->guest;
    } else if (mode != PFZ_RECORD_MISC_HYPERVISOR) {
        map = space_find(space, address - is_return);
    }
    if (map) {
        found.object = map->object;
        found.place -= map->bias;
    }
    return intern(&p->frames, &found, sizeof found);
}

uint32_t tracker_command(profile *p, const pfz_sample *sample)
{
    if (!(sample->fields & PFZ_SAMPLE_TID))
        return intern_text(&p->texts, "[unknown]");
    task *thread = task_of(p, sample->tid);
    if (thread->has_name)
        return thread->name;
    char number[16];
    snprintf(number, sizeof number, ":%d", (int)sample->tid);
    return intern_text(&p->texts, sample->tid == 0 ? "swapper" : number);
}
