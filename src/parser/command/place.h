/*
 * Where a stopped thread is, in words that stay the same from run to run. Programs come stripped
 * and without frame pointers, so callers are found by searching the stack for return addresses.
 */
#ifndef PFZ_COMMAND_PLACE_H
#define PFZ_COMMAND_PLACE_H

#include "lib/base/text.h"

#include <sys/types.h>

enum {
    SNAPSHOT_WORDS = 4096
};

typedef struct stack_snapshot {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t words[SNAPSHOT_WORDS]; /* from `sp` upwards */
    size_t word_count;
    bool in_system_call;
} stack_snapshot;

bool snapshot_take(pid_t thread, stack_snapshot *snapshot);

/*
 * Narrows `common` to the part of the stack that `later` has too. Over many snapshots of a loop,
 * what remains are the frames that never return.
 */
void snapshot_intersect(stack_snapshot *common, const stack_snapshot *later);

/* Appends " in parse", and is then true. Else " in libc.so.6, called from prog+0x1234". */
bool place_of_fault(pid_t thread, const stack_snapshot *snapshot, pfz_buf *out);
/* Appends " in main", or without symbols " in a call from prog+0x1234". */
void place_of_call(pid_t thread, const stack_snapshot *snapshot, pfz_buf *out);

/* A fault in memcpy or abort says little about the bug; its caller says more. */
bool place_is_in_system_library(const char *path);
bool place_is_sanitizer(const char *function);
/* By an address as the ELF file has it. NULL if there is none; good until the next call. */
const char *place_function_at(const char *path, uint64_t address);

#endif
