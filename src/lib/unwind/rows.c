/* Runs an FDE's instructions up to an address. */
#include "lib/unwind/dwarf.h"

enum {
    /* Compilers nest one, and write a few thousand instructions for their largest functions. */
    MOST_REMEMBERED = 4,
    MOST_INSTRUCTIONS = 1 << 16,
};

typedef enum action {
    UNKNOWN,
    NOTHING,
    SET_LOCATION,
    ADVANCE,
    SET_RULE,
    RESTORE,
    REMEMBER_STATE,
    RESTORE_STATE,
    SET_CFA_REGISTER,
    SET_CFA_OFFSET,
    SET_CFA,
} action;

/* What follows the register, if there is one. A FACTORED offset counts in data alignments. */
typedef enum operand {
    NONE = 0,
    BYTE = 1,
    HALF = 2,
    WORD = 4,
    UNSIGNED,
    FACTORED,
    FACTORED_SIGNED,
    FACTORED_NEGATED,
    SOURCE_REGISTER,
    BLOCK,
} operand;

typedef struct instruction {
    action action;
    bool has_register;
    operand operand;
    pfz_rule_kind kind;
} instruction;

/* clang-format off */
static const instruction instructions[64] = {
    [0x00] = {NOTHING},
    [0x01] = {SET_LOCATION},
    [0x02] = {ADVANCE, false, BYTE},
    [0x03] = {ADVANCE, false, HALF},
    [0x04] = {ADVANCE, false, WORD},
    [0x05] = {SET_RULE, true, FACTORED, PFZ_RULE_AT_OFFSET},
    [0x06] = {RESTORE, true},
    [0x07] = {SET_RULE, true, NONE, PFZ_RULE_UNDEFINED},
    [0x08] = {SET_RULE, true, NONE, PFZ_RULE_SAME},
    [0x09] = {SET_RULE, true, SOURCE_REGISTER, PFZ_RULE_IN_REGISTER},
    [0x0a] = {REMEMBER_STATE},
    [0x0b] = {RESTORE_STATE},
    [0x0c] = {SET_CFA, true, UNSIGNED, PFZ_RULE_IN_REGISTER},
    [0x0d] = {SET_CFA_REGISTER, true},
    [0x0e] = {SET_CFA_OFFSET, false, UNSIGNED},
    [0x0f] = {SET_CFA, false, BLOCK, PFZ_RULE_IS_EXPRESSION},
    [0x10] = {SET_RULE, true, BLOCK, PFZ_RULE_AT_EXPRESSION},
    [0x11] = {SET_RULE, true, FACTORED_SIGNED, PFZ_RULE_AT_OFFSET},
    [0x12] = {SET_CFA, true, FACTORED_SIGNED, PFZ_RULE_IN_REGISTER},
    [0x13] = {SET_CFA_OFFSET, false, FACTORED_SIGNED},
    [0x14] = {SET_RULE, true, FACTORED, PFZ_RULE_IS_OFFSET},
    [0x15] = {SET_RULE, true, FACTORED_SIGNED, PFZ_RULE_IS_OFFSET},
    [0x16] = {SET_RULE, true, BLOCK, PFZ_RULE_IS_EXPRESSION},
    [0x2c] = {NOTHING}, /* these two tell that arm64's return address is signed */
    [0x2d] = {NOTHING},
    [0x2e] = {NOTHING, false, UNSIGNED}, /* the size of the arguments */
    [0x2f] = {SET_RULE, true, FACTORED_NEGATED, PFZ_RULE_AT_OFFSET},
};

/* By the top two bits. The other six are the distance or the register. */
static const instruction short_instructions[4] = {
    [1] = {ADVANCE}, [2] = {SET_RULE, false, FACTORED, PFZ_RULE_AT_OFFSET}, [3] = {RESTORE},
};
/* clang-format on */

typedef struct state {
    pfz_rule cfa;
    pfz_rule rules[PFZ_UNWIND_REGISTERS + 1]; /* the last stands for all other registers */
} state;

typedef struct interpreter {
    const pfz_cfi *cfi;
    const pfz_fde *fde;
    uint64_t location;
    state now, initial, remembered[MOST_REMEMBERED];
    size_t depth;
} interpreter;

static uint8_t take_register(pfz_cursor *in)
{
    uint64_t number = pfz_take_leb128(in, false);
    return (uint8_t)PFZ_MIN(number, PFZ_UNWIND_REGISTERS);
}

static void take_operand(pfz_cursor *in, operand form, uint64_t factor, pfz_rule *rule)
{
    if (form == BLOCK) {
        uint64_t size = pfz_take_leb128(in, false);
        rule->expression = (pfz_bytes){pfz_take(in, size), (size_t)size};
    } else if (form == SOURCE_REGISTER) {
        rule->source = take_register(in);
    } else if (form >= UNSIGNED) {
        factor = form == UNSIGNED ? 1 : form == FACTORED_NEGATED ? -factor : factor;
        rule->offset = pfz_take_leb128(in, form == FACTORED_SIGNED) * factor;
    } else if (form != NONE) {
        rule->offset = pfz_take_number(in, form, false);
    }
}

static bool run_one(interpreter *run, pfz_cursor *in)
{
    uint8_t code = pfz_take8(in), low = code & 63;
    const instruction *is = code >> 6 ? &short_instructions[code >> 6] : &instructions[code];
    pfz_rule rule = {.kind = is->kind, .offset = is->action == ADVANCE ? low : 0};
    rule.target = is->has_register ? take_register(in) : PFZ_MIN(low, PFZ_UNWIND_REGISTERS);
    take_operand(in, is->operand, run->fde->data_alignment, &rule);
    switch (is->action) {
    case UNKNOWN:
        return false;
    case NOTHING:
        break;
    case SET_LOCATION:
        run->location = pfz_take_pointer(run->cfi, in, run->fde->pointer_encoding);
        break;
    case ADVANCE:
        run->location += rule.offset * run->fde->code_alignment;
        break;
    case SET_RULE:
        run->now.rules[rule.target] = rule;
        break;
    case RESTORE:
        run->now.rules[rule.target] = run->initial.rules[rule.target];
        break;
    case REMEMBER_STATE:
        if (run->depth == MOST_REMEMBERED)
            return false;
        run->remembered[run->depth++] = run->now;
        break;
    case RESTORE_STATE:
        if (run->depth == 0)
            return false;
        run->now = run->remembered[--run->depth];
        break;
    case SET_CFA_REGISTER:
        run->now.cfa.kind = PFZ_RULE_IN_REGISTER;
        run->now.cfa.source = rule.target;
        break;
    case SET_CFA_OFFSET:
        run->now.cfa.offset = rule.offset;
        break;
    case SET_CFA:
        /* Some code goes back from an expression by naming only the register. */
        rule.offset = is->operand == BLOCK ? run->now.cfa.offset : rule.offset;
        rule.source = rule.target;
        run->now.cfa = rule;
        break;
    }
    return !in->overrun;
}

static bool run_to(interpreter *run, pfz_cursor in, uint64_t address)
{
    for (unsigned count = 0; in.left && run->location <= address; count++) {
        if (count == MOST_INSTRUCTIONS || !run_one(run, &in))
            return false;
    }
    return true;
}

const pfz_cfi_row *pfz_cfi_row_at(const pfz_cfi *cfi, uint64_t address, pfz_arena *arena)
{
    pfz_fde fde;
    if (!pfz_cfi_find(cfi, address, &fde))
        return NULL;
    interpreter run = {cfi, &fde, fde.start};
    if (!run_to(&run, fde.initial, address))
        return NULL;
    run.initial = run.now;
    if (!run_to(&run, fde.instructions, address))
        return NULL;

    uint8_t count = 0;
    for (size_t i = 0; i < PFZ_UNWIND_REGISTERS; i++) {
        if (run.now.rules[i].kind != PFZ_RULE_SAME)
            run.now.rules[count++] = run.now.rules[i];
    }
    pfz_cfi_row *row = pfz_arena_alloc(arena, 1, sizeof *row + count * sizeof(pfz_rule));
    if (row) {
        *row = (pfz_cfi_row){run.now.cfa, cfi->machine, (uint8_t)fde.return_column, fde.is_signal,
                             count};
        memcpy(row->rules, run.now.rules, count * sizeof(pfz_rule));
    }
    return row;
}

bool pfz_cfi_row_is_signal(const pfz_cfi_row *row)
{
    return row && row->is_signal;
}
