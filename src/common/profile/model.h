/*
 * What a profile holds. Stacks are collected as places in objects and named only at the end, since
 * a pipe may give build ids last. Everything is numbered by an intern table, so keys have no
 * padding.
 */
#ifndef PFZ_PROFILE_MODEL_H
#define PFZ_PROFILE_MODEL_H

#include "common/profile/intern.h"
#include "common/profile/profile.h"

/* What a process has mapped at one moment of a recording. */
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

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
    /* A process is still sampled after its EXIT, so its maps stay until so many more end. */
    ENDED_PROCESSES_KEPT = 1024
};

typedef enum object_kind {
    OBJECT_UNKNOWN,   /* places are addresses */
    OBJECT_ANONYMOUS, /* places are addresses in the process `pid` */
    OBJECT_FILE,      /* places are file offsets */
    OBJECT_KERNEL,    /* places are addresses; `base` is that of the symbol `detail`, or 0 */
    OBJECT_MODULE,    /* places are addresses, from `base` on */
    OBJECT_FUNCTION,  /* code that the kernel made and called `detail`, from `base` on */
} object_kind;

typedef struct object {
    uint64_t base;
    uint64_t inode, generation; /* 0 when not recorded */
    object_kind kind;
    uint32_t path, detail; /* texts */
    int32_t pid;
    pfz_binary_id id; /* when the mapping itself has one */
    uint8_t unused[3];
} object;

typedef struct frame {
    uint64_t place;
    uint32_t object;
    uint32_t is_return; /* the place follows a call, which may be its function's last instruction */
} frame;

/* What profile_name finds for a frame. */
typedef struct frame_name {
    uint64_t address; /* as a disassembler of the object shows it, if the object is at hand */
    uint32_t function;
} frame_name;

typedef struct function {
    uint32_t path, name; /* texts */
} function;

typedef struct stack {
    uint32_t event;
    uint32_t command;  /* a text */
    uint32_t frames[]; /* innermost first; there is at least one */
} stack;

struct profile {
    const pfz_reader *reader;
    intern_table texts;
    intern_table objects;
    intern_table frames; /* to frame_name */
    intern_table functions;
    intern_table stacks;  /* to profile_cost */
    profile_cost *totals; /* for each event */
    size_t total_count;
    uint64_t not_unwound;
    pfz_buf recorded_kallsyms; /* simpleperf stores them */

    /* The state of the recorded machine. */
    intern_table tasks;
    int32_t ended[ENDED_PROCESSES_KEPT]; /* a ring of pids */
    size_t ended_count;
    address_space *kernel_space;     /* modules and generated code */
    uint32_t kernel, unknown, guest; /* objects */
    intern_table counters;           /* an id to its last value */
    intern_table deferred; /* a thread to the samples that wait for their user callchain */
    pfz_buf scratch;
};

static inline const char *text_of(const profile *p, uint32_t text)
{
    return intern_key(&p->texts, text);
}

static inline size_t stack_depth(const profile *p, uint32_t number)
{
    return (intern_key_size(&p->stacks, number) - sizeof(stack)) / sizeof(uint32_t);
}

static inline profile_cost stack_cost(const profile *p, uint32_t number)
{
    return *(const profile_cost *)intern_value(&p->stacks, number);
}

static inline uint64_t offset_in(const object *holder, const frame *at)
{
    return at->place - (at->place >= holder->base ? holder->base : 0);
}

static inline bool is_guest_mode(unsigned mode)
{
    return mode == PFZ_RECORD_MISC_GUEST_KERNEL || mode == PFZ_RECORD_MISC_GUEST_USER;
}

static inline void cost_add(profile_cost *sum, profile_cost cost)
{
    sum->samples += cost.samples;
    sum->period += cost.period;
}

static inline uint64_t cost_in(profile_view view, profile_cost cost)
{
    return view.by_samples ? cost.samples : cost.period;
}

/* "libc.so.6" for "/lib/libc.so.6". */
const char *short_name_of(const char *path);

/* An id of zeros, which some writers store for a file that has none, is no id. */
pfz_binary_id binary_id_of(pfz_bytes bytes);

/* The tracker follows the state of the recorded machine. */
void tracker_start(profile *p);
void tracker_free(profile *p);
/* Valid until the next update. */
const address_space *tracker_space(profile *p, int32_t pid);
/* Takes a record that may change what is mapped or what a thread is called. */
void tracker_update(profile *p, const pfz_record *record);
/* The frame of an address that was seen in a CPU mode, a PFZ_RECORD_MISC_ value. */
uint32_t tracker_frame(profile *p, const address_space *space, unsigned mode, uint64_t address,
                       bool is_return);
uint32_t tracker_command(profile *p, const pfz_sample *sample);

/* Finding the symbols of a recorded object, and proving that they are its own. */
typedef pfz_status symbol_parser(const void *data, size_t size, pfz_symbols **symbols,
                                 pfz_error *error);

void refuse_symbols(const profile_sources *sources, const char *path, const char *reason);
/* Frees `path`. NULL when there is no such file, or it is refused. */
pfz_symbols *load_symbols(const profile_sources *sources, char *path, symbol_parser *parse);
/* "FOLDER/.build-id/ab/cdef...SUFFIX". Free it with free(). */
char *path_by_id(const char *folder, const pfz_binary_id *id, const char *suffix);

typedef struct file_symbols {
    pfz_symbols *binary; /* NULL when it is not at hand */
    pfz_symbols *debug;  /* from a separate debug file, or NULL */
} file_symbols;

/* `id` is the recorded one, or empty. */
file_symbols file_symbols_find(const profile_sources *sources, const object *file, const char *path,
                               const pfz_binary_id *id);

typedef struct kernel_symbols {
    const pfz_symbols *table; /* NULL when there is none */
    pfz_symbols *owned;
    uint64_t shift; /* a recorded address plus this is the table's */
} kernel_symbols;

kernel_symbols kernel_symbols_find(const profile *p, const profile_sources *sources,
                                   const pfz_binary_id *id);
/* The module's name in the table, or NULL unless the table has it where it was recorded. */
const char *kernel_module_name(const kernel_symbols *kernel, const char *path, uint64_t base);

#endif
