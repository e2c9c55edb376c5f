/* Goes from a frame's registers to its caller's. */
#include "lib/unwind/dwarf.h"

enum {
    /* Twice what the largest copy of a stack can hold. Only a loop gets there. */
    MOST_STEPS = 8192,
    /* Above these, an arm64 return address may hold a signature. */
    ARM64_ADDRESS_BITS = 48,
};

/* clang-format off */
static const pfz_unwind_machine machines[] = {
    {PFZ_EM_X86_64, 8, .sp = 7, .fp = 6, .return_column = 16, .perf_pc = 8, .count = 17,
     .perf_numbers = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8}},
    {PFZ_EM_386, 4, .sp = 4, .fp = 5, .return_column = 8, .perf_pc = 8, .count = 9,
     .perf_numbers = {0, 2, 3, 1, 7, 6, 4, 5, 8}},
    {PFZ_EM_AARCH64, 8, .sp = 31, .fp = 29, .return_column = 30, .has_link_register = true,
     .perf_pc = 32, .count = 32,
     .perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15,
                      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}},
};
/* clang-format on */

static void set(pfz_unwinder *u, unsigned number, bool is_known, uint64_t value)
{
    u->registers[number] = value & pfz_low_bits(8U * u->machine->word_size);
    u->known = (u->known & ~(UINT32_C(1) << number)) | (uint32_t)is_known << number;
}

bool pfz_unwind_start(pfz_unwinder *u, uint16_t machine, const pfz_sample *sample,
                      pfz_byte_order order)
{
    const pfz_regs *regs = &sample->regs_user;
    bool is_narrow = regs->abi & PFZ_SAMPLE_REGS_ABI_32;
    machine = machine == PFZ_EM_X86_64 && is_narrow ? PFZ_EM_386 : machine;
    *u = (pfz_unwinder){.stack = {sample->stack_user.data, (size_t)sample->stack_user_used},
                        .order = order};
    for (size_t i = 0; i < PFZ_COUNT(machines); i++) {
        if (machines[i].machine == machine && is_narrow == (machines[i].word_size == 4))
            u->machine = &machines[i];
    }
    if (!u->machine || !regs->count)
        return false;
    uint64_t values[64] = {0};
    for (size_t number = 0, next = 0; next < regs->count && number < PFZ_COUNT(values); number++)
        values[number] = regs->mask >> number & 1 ? regs->values[next++] : 0;
    for (unsigned i = 0; i < u->machine->count; i++) {
        unsigned number = u->machine->perf_numbers[i];
        set(u, i, regs->mask >> number & 1, values[number]);
    }
    u->pc = values[u->machine->perf_pc];
    if (!pfz_unwind_register(u, u->machine->sp, &u->stack_start))
        u->stack.size = 0;
    return true;
}

static bool follow(const pfz_unwinder *u, const pfz_rule *rule, uint64_t cfa, uint64_t *value)
{
    uint64_t address = cfa + rule->offset;
    switch (rule->kind) {
    case PFZ_RULE_IS_OFFSET:
        *value = address;
        return true;
    case PFZ_RULE_IN_REGISTER:
        if (!pfz_unwind_register(u, rule->source, value))
            return false;
        *value += rule->offset;
        return true;
    case PFZ_RULE_IS_EXPRESSION:
        return pfz_unwind_evaluate(u, rule->expression, cfa, value);
    case PFZ_RULE_AT_EXPRESSION:
        return pfz_unwind_evaluate(u, rule->expression, cfa, &address) &&
               pfz_unwind_load(u, address, value);
    case PFZ_RULE_AT_OFFSET:
        /* Compilers do not tell when an epilogue has popped a register, which then has its value.
         */
        if (address < u->stack_start && u->steps == 0)
            return pfz_unwind_register(u, rule->target, value);
        return pfz_unwind_load(u, address, value);
    case PFZ_RULE_SAME:
    case PFZ_RULE_UNDEFINED:
        break;
    }
    return false;
}

static void step_by_row(pfz_unwinder *u, const pfz_cfi_row *row, bool has_cfa, uint64_t cfa)
{
    uint64_t values[PFZ_UNWIND_REGISTERS];
    bool found[PFZ_UNWIND_REGISTERS];
    for (size_t i = 0; i < row->count; i++) {
        values[i] = 0;
        found[i] = has_cfa && follow(u, &row->rules[i], cfa, &values[i]);
    }
    /* Only a function that has made no call can have its return address in a register still. */
    if (u->is_return || !u->machine->has_link_register)
        set(u, row->return_column, false, 0);
    set(u, u->machine->sp, has_cfa, cfa);
    for (size_t i = 0; i < row->count; i++)
        set(u, row->rules[i].target, found[i], values[i]);
    set(u, u->machine->return_column, u->known >> row->return_column & 1,
        u->registers[row->return_column]);
}

static void step_from_entry(pfz_unwinder *u)
{
    const pfz_unwind_machine *m = u->machine;
    uint64_t sp, caller = 0;
    if (m->has_link_register)
        return;
    bool is_found = pfz_unwind_register(u, m->sp, &sp) && pfz_unwind_load(u, sp, &caller);
    set(u, m->return_column, is_found, caller);
    set(u, m->sp, is_found, sp + m->word_size);
}

static void step_by_frame_pointer(pfz_unwinder *u)
{
    const pfz_unwind_machine *m = u->machine;
    uint64_t fp, outer = 0, caller = 0;
    bool is_found = pfz_unwind_register(u, m->fp, &fp) && pfz_unwind_load(u, fp, &outer) &&
                    pfz_unwind_load(u, fp + m->word_size, &caller);
    u->known = 0;
    set(u, m->return_column, is_found, caller);
    set(u, m->fp, outer > fp, outer);
    /* On arm64 the pair may lie anywhere in the frame. */
    set(u, m->sp, !m->has_link_register, fp + UINT64_C(2) * m->word_size);
}

bool pfz_unwind_step(pfz_unwinder *u, const pfz_cfi_row *row, bool is_at_entry)
{
    const pfz_unwind_machine *m = u->machine;
    uint64_t cfa = 0, sp_before, sp;
    row = row && row->machine == m->machine ? row : NULL;
    bool had_sp = pfz_unwind_register(u, m->sp, &sp_before);
    bool has_cfa = row && follow(u, &row->cfa, 0, &cfa);
    u->is_guess = row ? !has_cfa && u->is_guess : !is_at_entry;
    if (u->is_guess)
        step_by_frame_pointer(u);
    else if (row)
        step_by_row(u, row, has_cfa, cfa);
    else
        step_from_entry(u);

    /* A signal's handler may have had a stack of its own. */
    bool is_signal = pfz_cfi_row_is_signal(row);
    if (had_sp && !is_signal && pfz_unwind_register(u, m->sp, &sp) &&
        (sp < sp_before || (sp == sp_before && u->is_return)))
        return false;
    if (++u->steps > MOST_STEPS || !pfz_unwind_register(u, m->return_column, &u->pc))
        return false;
    if (m->machine == PFZ_EM_AARCH64)
        u->pc &= pfz_low_bits(ARM64_ADDRESS_BITS);
    u->is_return = !is_signal;
    return u->pc != 0;
}
