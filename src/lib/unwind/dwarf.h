/* The parts of call frame information, as DWARF 5's section 6.4 and the LSB describe them. */
#ifndef PFZ_UNWIND_DWARF_H
#define PFZ_UNWIND_DWARF_H

#include "lib/base/bytes.h"
#include "lib/unwind/unwind.h"

/* A signed one comes as its two's complement, as all of this arithmetic wraps. */
static inline uint64_t pfz_take_leb128(pfz_cursor *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = pfz_take8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 ? value | ~pfz_low_bits(shift + 7) : value;
    }
    pfz_take(in, UINT64_MAX);
    return 0;
}

static inline uint64_t pfz_take_number(pfz_cursor *in, unsigned size, bool is_signed)
{
    const uint8_t *at = pfz_take(in, size);
    uint64_t sign = is_signed ? pfz_low_bits(8 * size) / 2 + 1 : 0;
    return at ? (pfz_load_sized(at, size, in->order) ^ sign) - sign : 0;
}

typedef struct pfz_cfi_function {
    uint64_t start;
    size_t fde; /* its offset */
} pfz_cfi_function;

/* An FDE, with what its CIE says. */
typedef struct pfz_fde {
    uint64_t start, size;
    uint64_t code_alignment, data_alignment, return_column;
    uint8_t pointer_encoding;
    bool is_signal;
    pfz_cursor initial, instructions;
} pfz_fde;

bool pfz_cfi_find(const pfz_cfi *cfi, uint64_t address, pfz_fde *fde);
/* The cursor must be over the pfz_cfi's bytes. */
uint64_t pfz_take_pointer(const pfz_cfi *cfi, pfz_cursor *in, uint8_t encoding);

typedef enum pfz_rule_kind {
    PFZ_RULE_SAME,
    PFZ_RULE_UNDEFINED,
    PFZ_RULE_AT_OFFSET, /* these two from the CFA */
    PFZ_RULE_IS_OFFSET,
    PFZ_RULE_IN_REGISTER, /* plus the offset */
    PFZ_RULE_AT_EXPRESSION,
    PFZ_RULE_IS_EXPRESSION,
} pfz_rule_kind;

typedef struct pfz_rule {
    uint64_t offset;
    pfz_bytes expression;
    pfz_rule_kind kind;
    uint8_t target, source; /* registers */
} pfz_rule;

struct pfz_cfi_row {
    pfz_rule cfa;
    uint16_t machine;
    uint8_t return_column;
    bool is_signal;
    uint8_t count;
    pfz_rule rules[]; /* of the registers that do not stay the same */
};

typedef struct pfz_unwind_machine {
    uint16_t machine;
    uint8_t word_size;
    uint8_t sp, fp, return_column; /* as DWARF numbers them */
    bool has_link_register;
    uint8_t perf_pc;
    uint8_t count;
    uint8_t perf_numbers[PFZ_UNWIND_REGISTERS]; /* of each of DWARF's registers */
} pfz_unwind_machine;

static inline bool pfz_unwind_register(const pfz_unwinder *u, uint64_t number, uint64_t *value)
{
    bool is_known = number < PFZ_UNWIND_REGISTERS && u->known >> number & 1;
    *value = is_known ? u->registers[number] : 0;
    return is_known;
}

/* False unless the word is in the copy of the stack. */
static inline bool pfz_unwind_load(const pfz_unwinder *u, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - u->stack_start;
    if (offset >= u->stack.size || u->stack.size - offset < u->machine->word_size)
        return false;
    *value = pfz_load_sized(u->stack.data + offset, u->machine->word_size, u->order);
    return true;
}

/* `first` is on the stack at the start. */
bool pfz_unwind_evaluate(const pfz_unwinder *u, pfz_bytes expression, uint64_t first,
                         uint64_t *value);

#endif
