#include "lib/record/record.h"

enum {
    BRANCH_ENTRY_SIZE = 24
};

/* A big-endian compiler fills the word from its top bit down. */
static void unpack_branch_flags(pfz_branch *entry, uint64_t word, pfz_byte_order order)
{
    unsigned used = 0;
    for (size_t i = 0; i < PFZ_COUNT(pfz_branch_flags); i++) {
        const pfz_branch_flag *flag = &pfz_branch_flags[i];
        unsigned shift = order == PFZ_BIG_ENDIAN ? 64 - used - flag->width : used;
        pfz_member_store(&flag->member, entry, word >> shift & pfz_low_bits(flag->width));
        used += flag->width;
    }
}

static void take_branches(pfz_decoding *decoding, uint64_t type, pfz_branch_stack *stack)
{
    pfz_cursor *cursor = &decoding->cursor;
    uint64_t count = pfz_take64(cursor);
    if (type & PFZ_SAMPLE_BRANCH_HW_INDEX && (count || !stack->bare))
        stack->hw_index = pfz_take64(cursor);
    pfz_branch *entries = NULL;
    if (count <= cursor->left / BRANCH_ENTRY_SIZE)
        entries = pfz_arena_zeroed(decoding->arena, (size_t)count, sizeof *entries);
    if (!entries) {
        pfz_decoding_fail(decoding);
        return;
    }
    stack->count = (size_t)count;
    stack->entries = entries;
    for (size_t i = 0; i < count; i++) {
        entries[i].from = pfz_take64(cursor);
        entries[i].to = pfz_take64(cursor);
        unpack_branch_flags(&entries[i], pfz_take64(cursor), cursor->order);
    }
    for (size_t i = 0; i < count && pfz_has_branch_counters(type, stack); i++)
        entries[i].counters = pfz_take64(cursor);
}

uint64_t pfz_simd_word_count(const pfz_regs *regs)
{
    uint64_t vectors, predicates, total;
    bool fits = pfz_mul(regs->vector_count, regs->vector_qwords, &vectors) &&
                pfz_mul(regs->predicate_count, regs->predicate_qwords, &predicates) &&
                pfz_add(vectors, predicates, &total);
    return fits ? total : UINT64_MAX;
}

static void take_regs(pfz_decoding *decoding, uint64_t mask, pfz_regs *regs)
{
    pfz_cursor *cursor = &decoding->cursor;
    regs->abi = pfz_take64(cursor);
    if (regs->abi == PFZ_SAMPLE_REGS_ABI_NONE)
        return;
    regs->mask = mask;
    regs->count = pfz_popcount(mask);
    regs->values = pfz_take_words(decoding, regs->count);
    if (!(regs->abi & PFZ_SAMPLE_REGS_ABI_SIMD))
        return;
    regs->vector_count = pfz_take64(cursor);
    regs->vector_qwords = pfz_take64(cursor);
    regs->predicate_count = pfz_take64(cursor);
    regs->predicate_qwords = pfz_take64(cursor);
    uint64_t count = pfz_simd_word_count(regs);
    regs->simd = pfz_take_words(decoding, count);
    regs->simd_count = (size_t)count;
}

static pfz_bytes take_bytes(pfz_cursor *cursor, uint64_t size)
{
    return (pfz_bytes){pfz_take(cursor, size), (size_t)size};
}

static void take_stack(pfz_decoding *decoding, pfz_sample *sample)
{
    pfz_cursor *cursor = &decoding->cursor;
    sample->stack_user = take_bytes(cursor, pfz_take64(cursor));
    if (sample->stack_user.size)
        sample->stack_user_used = pfz_take64(cursor);
    if (sample->stack_user_used > sample->stack_user.size)
        pfz_decoding_fail(decoding);
}

static void take_field(const pfz_sample_field *field, const pfz_layout *layout,
                       pfz_decoding *decoding, pfz_sample *sample)
{
    pfz_cursor *cursor = &decoding->cursor;
    void *to = (uint8_t *)sample + field->at;
    switch (field->shape) {
    case PFZ_SHAPE_DECIMAL_WORD:
    case PFZ_SHAPE_HEX_WORD:
        *(uint64_t *)to = pfz_take64(cursor);
        break;
    case PFZ_SHAPE_TID:
        sample->pid = (int32_t)pfz_take32(cursor);
        sample->tid = (int32_t)pfz_take32(cursor);
        break;
    case PFZ_SHAPE_CPU:
        sample->cpu = pfz_take32(cursor);
        sample->cpu_reserved = pfz_take32(cursor);
        break;
    case PFZ_SHAPE_READ:
        pfz_take_read_values(decoding, to);
        break;
    case PFZ_SHAPE_CALLCHAIN: {
        uint64_t count = pfz_take64(cursor);
        sample->callchain = pfz_take_words(decoding, count);
        sample->callchain_count = (size_t)count;
        break;
    }
    case PFZ_SHAPE_RAW:
        sample->raw = take_bytes(cursor, pfz_take32(cursor));
        break;
    case PFZ_SHAPE_BRANCHES:
        take_branches(decoding, layout->branch_sample_type, to);
        break;
    case PFZ_SHAPE_REGS:
        take_regs(decoding, to == &sample->regs_user ? layout->regs_user : layout->regs_intr, to);
        break;
    case PFZ_SHAPE_STACK:
        take_stack(decoding, sample);
        break;
    case PFZ_SHAPE_WEIGHT:
        sample->weight = pfz_take64(cursor);
        if (layout->sample_fields & PFZ_SAMPLE_WEIGHT_STRUCT) {
            sample->weight2 = (uint16_t)(sample->weight >> 32);
            sample->weight3 = (uint16_t)(sample->weight >> 48);
            sample->weight &= UINT32_MAX;
        }
        break;
    case PFZ_SHAPE_AUX:
        sample->aux = take_bytes(cursor, pfz_take64(cursor));
        break;
    }
}

/* In the host's order the plain fields are only copied. Returns how many steps that has done. */
static size_t copy_plain_fields(const pfz_layout *layout, pfz_cursor *cursor, pfz_sample *sample)
{
    size_t count = layout->plain_step_count;
    if (cursor->order != pfz_host_order() || cursor->left < 8 * count)
        return 0;
    const uint8_t *from = pfz_take(cursor, 8 * count);
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)sample + layout->plain_places[i], from + 8 * i, 8);
    return count;
}

bool pfz_sample_decode(const pfz_layout *layout, bool trailer, pfz_decoding *decoding,
                       pfz_sample *sample)
{
    const uint8_t *steps = trailer ? layout->trailer_steps : layout->sample_steps;
    size_t count = trailer ? layout->trailer_step_count : layout->sample_step_count;
    sample->fields = trailer ? layout->trailer_fields : layout->sample_fields;
    size_t done = trailer ? 0 : copy_plain_fields(layout, &decoding->cursor, sample);
    for (size_t i = done; i < count; i++) {
        const pfz_sample_field *field = &pfz_sample_fields[steps[i]];
        take_field(field, layout, decoding, sample);
        if (decoding->cursor.overrun) {
            decoding->failed_at = field->name;
            return false;
        }
    }
    if (!(sample->fields & PFZ_SAMPLE_ID))
        sample->id = sample->identifier;
    return true;
}
