/*
 * The kinds of kernel object that are watched for leaks: slab caches, and `cgroups`. One
 * that can hold another comes first, and names the leak.
 */
#ifndef PFZ_PROG_OBJECTS_H
#define PFZ_PROG_OBJECTS_H

/* clang-format off */
static const char *const object_kinds[] = {
    "filp", "perf_event", "task_struct", "mm_struct", "cgroups", "pid", "nsproxy", "pid_namespace",
    "uts_namespace", "mnt_cache", "user_namespace", "shmem_inode_cache",
    /* These vary with what the kernel caches, or frees late. */
    "cred", "fasync_cache", "kmalloc-8k", "kmalloc-4k", "kmalloc-2k", "kmalloc-1k", "kmalloc-512", "kmalloc-256", "kmalloc-192",
    "kmalloc-128", "kmalloc-96", "kmalloc-64", "kmalloc-32", "kmalloc-16", "kmalloc-8",
};
/* clang-format on */

enum {
    OBJECT_KINDS = sizeof object_kinds / sizeof *object_kinds,
    FIRST_VARYING_KIND = 12,
    /* A leak is confirmed over that many runs, of which at least one in four must leak. */
    LEAK_RUNS = 32,
    LEAK_RUNS_PER_OBJECT = 4
};

typedef enum census_kind {
    CENSUS_NONE,
    CENSUS_ONCE,     /* after the program, to see what has grown since the last one */
    CENSUS_REPEATING /* and then again as the program is repeated, to see what it leaks */
} census_kind;

#endif
