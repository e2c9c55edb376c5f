/*
 * A recording's samples, each with its thread's name, its period and its stack of named frames:
 *
 *     pfz_resolver *resolver = pfz_resolver_new(reader, NULL, &error);
 *     while ((sample = pfz_resolver_next(resolver, &error)))
 *         ...
 *     pfz_resolver_free(resolver);
 *
 * Objects, symbols and strings are valid until the resolver is freed. Strings hold whatever bytes
 * a file did, and names are not demangled.
 */
#ifndef PERFUZZ_RESOLVER_H
#define PERFUZZ_RESOLVER_H

#include "perfuzz/data.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pfz_resolver pfz_resolver;

typedef enum pfz_object_kind {
    PFZ_OBJECT_UNKNOWN = 0,   /* nothing is known to be mapped there */
    PFZ_OBJECT_ANONYMOUS = 1, /* memory of one process, where a JIT compiler puts its code */
    PFZ_OBJECT_FILE = 2,      /* the vdso too */
    PFZ_OBJECT_KERNEL = 3,
    PFZ_OBJECT_MODULE = 4,
    PFZ_OBJECT_KSYMBOL = 5, /* one function that the kernel made, such as a BPF program */
} pfz_object_kind;

/* Why an object lacks names. */
typedef enum pfz_object_problem {
    PFZ_PROBLEM_NONE = 0,
    PFZ_PROBLEM_MISSING = 1,
    PFZ_PROBLEM_STRIPPED = 2, /* only what it exports has a name */
    PFZ_PROBLEM_OTHER_BUILD = 3,
    PFZ_PROBLEM_UNPROVEN = 4, /* it may be another file by now, and no build id tells */
    PFZ_PROBLEM_UNREADABLE = 5,
} pfz_object_problem;

/* Something that holds code. Later versions add members at the end. */
typedef struct pfz_object {
    size_t index; /* from 0, in the order of their first frames */
    pfz_object_kind kind;
    const char *path;   /* as recorded, or such as "[kernel.kallsyms]" and "[anon]" */
    pfz_bytes build_id; /* as recorded */
    const char *file;   /* the ELF file that has its source lines, or NULL */
    pfz_object_problem problem;
    const char *problem_path;  /* with a problem: the file that was tried */
    const char *problem_cause; /* with PFZ_PROBLEM_UNREADABLE: one printable line */
} pfz_object;

/* A function. Two of one name are two symbols. Later versions add members at the end. */
typedef struct pfz_symbol {
    size_t index; /* from 0, in the order of their first frames */
    const char *name;
    const pfz_object *object;
    uint64_t start, end; /* as a frame's object_address */
    /* Where several names are equally strong: all of them, in their file's order. Else none. */
    pfz_strings aliases;
} pfz_symbol;

typedef struct pfz_mapping {
    uint64_t start, end;
    uint64_t offset; /* of `start`, as a frame's */
} pfz_mapping;

typedef struct pfz_frame {
    uint64_t address;
    pfz_mapping mapping;      /* as it was then; zero where none is recorded */
    const pfz_object *object; /* never NULL */
    const pfz_symbol *symbol; /* NULL when it has no name */
    uint64_t offset;          /* into the file, the kernel or the module; else the address */
    uint64_t object_address;  /* as the object's symbols and a disassembler have it */
    size_t place;   /* from 0; the same for the same object, offset and is_return in any process */
    bool is_return; /* it follows a call, so its symbol and its line are those of the byte before */
    uint8_t cpumode;      /* PFZ_RECORD_MISC_USER, PFZ_RECORD_MISC_KERNEL and so on */
    uint64_t reserved[2]; /* zero. The size of a frame never changes */
} pfz_frame;

/* Later versions add members at the end. */
typedef struct pfz_resolved_sample {
    const pfz_record *record;
    const pfz_event *event; /* a record that reads a group comes once for each counter that moved */
    int32_t pid, tid;
    const char *comm; /* the thread's name at the time; equal names are one pointer */
    uint64_t period;  /* what it stands for: events, or nanoseconds off the CPU */
    size_t frame_count;
    const pfz_frame *frames; /* innermost first; there is at least one */
    bool not_unwound;        /* it has a copy of the stack, but of a machine that is not known */
} pfz_resolved_sample;

/* Zero is each member's default: pfz_resolver_options options = {sizeof options}; */
typedef struct pfz_resolver_options {
    size_t struct_size;
    const char *symfs;       /* holds the recorded machine's files, which are then trusted */
    const char *buildid_dir; /* perf's cache; $HOME/.debug by default */
    const char *jit_dir;     /* holds perf-PID.map; /tmp by default, if it was recorded here */
    const char *kallsyms;    /* one of these two: the recorded kernel's symbols */
    const char *vmlinux;
    /* Gets every record that is read, before the samples that it gives. */
    void (*on_record)(void *context, const pfz_record *record);
    /* Gets the path of each binary, debug file and list of symbols that is looked for. */
    void (*on_file)(void *context, const char *path);
    /* Unpacks xz data, for .gnu_debugdata and modules. Gives memory from malloc(), or NULL. */
    void *(*unxz)(void *context, const void *data, size_t size, size_t *unpacked_size);
    void *context;
} pfz_resolver_options;

/*
 * The reader must have `time_order`, and outlive the resolver. Take no record from it yourself.
 * `options` may be NULL, and its strings are copied.
 */
PFZ_API pfz_resolver *pfz_resolver_new(pfz_reader *reader, const pfz_resolver_options *options,
                                       pfz_error *error);
/* Accepts NULL. */
PFZ_API void pfz_resolver_free(pfz_resolver *resolver);

/*
 * The next sample, valid until the next call. NULL at the end, where error->status is PFZ_OK, and
 * on failure. A sample with a deferred callchain comes when that does.
 */
PFZ_API const pfz_resolved_sample *pfz_resolver_next(pfz_resolver *resolver, pfz_error *error);

/*
 * Any other address, such as a branch's, as of the last record. `cpumode` is PFZ_RECORD_MISC_USER
 * or PFZ_RECORD_MISC_KERNEL. False when memory runs out.
 */
PFZ_API bool pfz_resolver_find(pfz_resolver *resolver, int32_t pid, unsigned cpumode,
                               uint64_t address, bool is_return, pfz_frame *frame);

#ifdef __cplusplus
}
#endif
#endif
