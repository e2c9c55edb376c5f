/* The inside of a resolver. Where memory runs out, a function marks it and does nothing more. */
#ifndef PFZ_RESOLVE_RESOLVER_H
#define PFZ_RESOLVE_RESOLVER_H

#include "lib/base/intern.h"
#include "lib/base/io.h"
#include "lib/data/reader.h"
#include "lib/resolve/address_space.h"
#include "lib/symbols/table.h"
#include "lib/unwind/unwind.h"
#include "perfuzz/resolver.h"

#include <sys/stat.h>

#define PFZ_KERNEL_PATH "[kernel.kallsyms]"

enum {
    /* A process is still sampled after its EXIT, so its maps stay until so many more end. */
    PFZ_ENDED_PROCESSES_KEPT = 1024,
    PFZ_RECENT_BITS = 10,
    PFZ_MOST_READ = INT32_MAX,
};

/* All that a recording says of an object. It is a key, so it has no padding. */
typedef struct pfz_identity {
    uint64_t base;              /* where a kernel's object starts */
    uint64_t inode, generation; /* 0 when not recorded */
    const char *path;           /* these two from pfz_text */
    const char *symbol;         /* the kernel's at `base`, or a KSYMBOL's */
    uint32_t major, minor;
    int32_t pid; /* of anonymous memory */
    uint8_t kind;
    bool is_low; /* a vdso in the first 4 GiB, and so that of a 32-bit task */
    pfz_binary_id id;
    uint8_t unused[5];
} pfz_identity;

/* An object, with what has been read of it since its first frame. */
typedef struct pfz_binary {
    pfz_object object;
    const pfz_identity *recorded;
    bool is_loaded;
    pfz_binary_id id; /* the recorded one */
    pfz_symbols *symbols, *stubs;
    pfz_cfi cfi;
    bool is_borrowed; /* those three are of another object in the same file */
    /* Of the kernel and its modules. */
    const pfz_symbols *kallsyms;
    const char *module; /* its name there; NULL for any */
    uint64_t shift;     /* a recorded address plus this is the table's */
} pfz_binary;

/* An offset in an object. */
typedef struct pfz_place {
    pfz_binary *binary;
    const pfz_symbol *symbol;
    uint64_t object_address;
    bool is_in_file;  /* that address is an ELF file's */
    bool is_at_entry; /* the function has done nothing yet */
    bool has_row;
    const pfz_cfi_row *row;
} pfz_place;

/* An address that was looked up lately. */
typedef struct pfz_recent {
    const pfz_space *space;
    uint64_t map_changes; /* at the time */
    pfz_place *place;
    pfz_frame frame;
} pfz_recent;

typedef struct pfz_charge {
    const pfz_event *event;
    uint64_t period;
} pfz_charge;

/* A record's stack, and the events that it counts for. */
typedef struct pfz_stack {
    pfz_resolved_sample sample;
    pfz_buf frames, charges;
    size_t charges_given;
    bool repeats_ip; /* the callchain's next entry may be the sample's own address */
    bool is_deferred;
    uint64_t cookie;

    /* Of one that waits for its user callchain. */
    pfz_record kept;
    pfz_buf bytes;
    struct pfz_stack *next;
} pfz_stack;

typedef struct pfz_stack_queue {
    pfz_stack *first, *last;
} pfz_stack_queue;

struct pfz_resolver {
    pfz_reader *reader;
    pfz_resolver_options options;
    bool out_of_memory;
    pfz_arena arena;
    pfz_intern_table texts;
    pfz_intern_table binaries; /* pfz_identity to pfz_binary */
    pfz_intern_table places, symbols;
    pfz_intern_table files; /* a device and an inode to the binary that has read that */
    size_t object_count;
    pfz_intern_table recorded_ids; /* a path to a pfz_binary_id */
    size_t ids_indexed;
    uint16_t machine;

    /* The recorded machine. */
    pfz_space_pool pool;
    pfz_intern_table tasks;
    int32_t ended[PFZ_ENDED_PROCESSES_KEPT]; /* a ring of pids */
    size_t ended_count;
    pfz_space *kernel_space; /* modules and generated code */
    uint64_t map_changes;
    pfz_mapping kernel_mapping;
    pfz_binary *kernel, *unknown, *guest;

    /* The kernel's symbols, which are looked for once. */
    pfz_symbols *kernel_table, *running_table;
    bool kernel_is_searched, kernel_is_trusted, running_is_searched;
    pfz_object kernel_source;  /* its file, or its problem */
    pfz_buf recorded_kallsyms; /* simpleperf stores them */

    /* Samples on their way out. */
    pfz_intern_table counters; /* an id to its last value */
    pfz_intern_table waiting;  /* a thread to its pfz_stack_queue */
    pfz_stack_queue ready;
    pfz_stack own, *current;
    pfz_decoder decoder;
    bool ended_reading;

    pfz_recent recent[1 << PFZ_RECENT_BITS];
};

/* A copy that lasts, and is the same pointer for the same text. */
const char *pfz_text(pfz_resolver *r, const char *text);
/* For a path. It is not interned. */
const char *pfz_format(pfz_resolver *r, const char *format, ...) PFZ_PRINTF(2, 3);

static inline bool pfz_is_guest_mode(unsigned mode)
{
    return mode == PFZ_RECORD_MISC_GUEST_KERNEL || mode == PFZ_RECORD_MISC_GUEST_USER;
}

/* tracker.c follows the recorded machine. */

/* An id of zeros, which some writers store for a file that has none, is no id. */
pfz_binary_id pfz_binary_id_of(pfz_bytes bytes);
void pfz_tracker_start(pfz_resolver *r);
/* Takes a record that may change what is mapped or what a thread is called. */
void pfz_tracker_update(pfz_resolver *r, const pfz_record *record);
/* Valid until the next update. */
const pfz_space *pfz_tracker_space(const pfz_resolver *r, int32_t pid);
const char *pfz_tracker_comm(pfz_resolver *r, int32_t tid);

/* frames.c */

/* For an address that was seen in a CPU mode, a PFZ_RECORD_MISC_ value. NULL without memory. */
pfz_place *pfz_frame_find(pfz_resolver *r, const pfz_space *space, unsigned mode, uint64_t address,
                          bool is_return, pfz_frame *frame);

/* stacks.c */

/* Fills the stack's frames, thread and period. */
void pfz_stack_build(pfz_resolver *r, pfz_stack *stack, const pfz_record *record);
void pfz_stack_complete(pfz_resolver *r, pfz_stack *stack,
                        const pfz_deferred_callchain_record *chain);

/* files.c reads what a recording names, which may be anything. */

typedef struct pfz_file {
    const char *path;
    pfz_bytes bytes;
    bool is_mapped; /* else they are from malloc() */
    struct stat status;
    uint32_t major, minor; /* of its device */
    uint32_t generation;   /* 0 when the file system does not tell */
    pfz_elf elf;
} pfz_file;

/* Only a regular file. One that is not there is PFZ_ERR_IO with ENOENT. Close it either way. */
pfz_status pfz_file_open(pfz_resolver *r, pfz_file *file, const char *path, pfz_error *error);
/* Also unpacks it, and fills `elf`. */
pfz_status pfz_file_open_elf(pfz_resolver *r, pfz_file *file, const char *path, pfz_error *error);
/* An ELF file that is compressed with xz or zstd. */
pfz_status pfz_file_unpack_elf(pfz_resolver *r, pfz_file *file, pfz_bytes packed, pfz_error *error);
/* This process's vdso. */
bool pfz_file_open_vdso(pfz_file *file);
void pfz_file_close(pfz_file *file);
/* "FOLDER/.build-id/ab/cdef...SUFFIX", or "" without a folder or an id. */
const char *pfz_path_by_id(pfz_resolver *r, const char *folder, const pfz_binary_id *id,
                           const char *suffix);

/* binaries.c, debug_files.c and kernel.c find an object's symbols, and prove that they are its own.
 */

void pfz_binary_load(pfz_resolver *r, pfz_binary *binary);
void pfz_binary_load_elf(pfz_resolver *r, pfz_binary *binary);
void pfz_binary_free(pfz_binary *binary);
pfz_binary_id pfz_recorded_id(pfz_resolver *r, const pfz_identity *recorded);
bool pfz_is_recorded_here(const pfz_resolver *r);
/* From a failure to read `path`. */
void pfz_note_failure(pfz_resolver *r, pfz_object *object, const char *path,
                      const pfz_error *error);

/*
 * The best file that has more than `binary`: a symbol table, or else source lines. `stale` gets one
 * that was passed over as of another build, or NULL.
 */
bool pfz_debug_file_open(pfz_resolver *r, const char *recorded_path, const pfz_file *binary,
                         pfz_file *debug, const char **stale);

/* Reads the file that the options name, if any. */
pfz_status pfz_kernel_read_given(pfz_resolver *r, pfz_error *error);
void pfz_kernel_load(pfz_resolver *r, pfz_binary *kernel);
void pfz_module_load(pfz_resolver *r, pfz_binary *module);

#endif
