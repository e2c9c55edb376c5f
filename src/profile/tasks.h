/* What each process has mapped, and what each thread is called, at one moment of a recording. */
#ifndef PFZ_PROFILE_TASKS_H
#define PFZ_PROFILE_TASKS_H

#include "profile/intern.h"

typedef struct mapping {
    uint64_t start, end;
    uint64_t bias; /* an address minus this is the place in the object */
    uint32_t object;
} mapping;

/* NULL is the empty space. Processes share all of one but the parts that either has changed. */
typedef struct address_space address_space;

/* Replaces whatever it overlaps, as mmap() does. */
void space_map(address_space **space, mapping added);
const mapping *space_find(const address_space *space, uint64_t address);
address_space *space_share(address_space *space);
/* Leaves the space empty. */
void space_drop(address_space **space);

/* A process is the task of its first thread. */
typedef struct task {
    address_space *space;
    bool has_name;
    uint32_t name;
    bool exited;
    bool is_counted;        /* among the other_threads of its process */
    uint32_t other_threads; /* of a process: those known to run, besides the first */
} task;

#define TASK_TABLE ((intern_table){.value_size = sizeof(task)})

/* Valid until the next call. */
task *task_of(intern_table *tasks, int32_t id);
void tasks_free(intern_table *tasks);

#endif
