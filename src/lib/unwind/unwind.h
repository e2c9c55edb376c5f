/* Finds a sample's callers from its registers, its copy of the stack, and each binary's .eh_frame.
 */
#ifndef PFZ_UNWIND_UNWIND_H
#define PFZ_UNWIND_UNWIND_H

#include "lib/base/arena.h"
#include "lib/base/buf.h"
#include "lib/symbols/elf.h"

enum {
    /* DWARF numbers the general registers first, and the others play no part. */
    PFZ_UNWIND_REGISTERS = 32
};

/* A binary's call frame information. Start from {0}. */
typedef struct pfz_cfi {
    pfz_buf bytes;
    pfz_buf functions; /* of pfz_cfi_function, sorted */
    uint64_t address;  /* of the bytes */
    pfz_byte_order order;
    uint8_t word_size;
    uint16_t machine;
} pfz_cfi;

/* Copies what it needs, and leaves out what is malformed. False when memory runs out. */
bool pfz_cfi_read(pfz_cfi *cfi, const pfz_elf *elf);
void pfz_cfi_free(pfz_cfi *cfi);

/* How to find the caller's registers from one instruction. It points into the pfz_cfi. */
typedef struct pfz_cfi_row pfz_cfi_row;

/* NULL if nothing describes the address, or the arena has failed. */
const pfz_cfi_row *pfz_cfi_row_at(const pfz_cfi *cfi, uint64_t address, pfz_arena *arena);
/* Whether it is that of the code to which a signal handler returns, which no call precedes. */
bool pfz_cfi_row_is_signal(const pfz_cfi_row *row);

typedef struct pfz_unwinder {
    const struct pfz_unwind_machine *machine;
    uint64_t pc;
    bool is_return; /* the pc follows a call */
    bool is_guess;  /* it is from the frame pointer, which the code may not keep */
    uint32_t known; /* a bit for each register */
    uint64_t registers[PFZ_UNWIND_REGISTERS];
    pfz_bytes stack;
    uint64_t stack_start;
    pfz_byte_order order;
    unsigned steps;
} pfz_unwinder;

/* Starts at the sample's user registers. False for a machine that is not known here. */
bool pfz_unwind_start(pfz_unwinder *unwinder, uint16_t machine, const pfz_sample *sample,
                      pfz_byte_order order);
/*
 * Moves to the caller, or is false at the end. With no row, the function is taken to have a frame
 * pointer, unless `is_at_entry`: then it has done nothing yet.
 */
bool pfz_unwind_step(pfz_unwinder *unwinder, const pfz_cfi_row *row, bool is_at_entry);

#endif
