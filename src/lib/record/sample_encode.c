#include "lib/record/record.h"

static void put_word(pfz_encoding *encoding, uint64_t word)
{
    pfz_buf_put64(encoding->out, word, encoding->order);
}

static void put_pair(pfz_encoding *encoding, uint32_t first, uint32_t second)
{
    pfz_buf_put32(encoding->out, first, encoding->order);
    pfz_buf_put32(encoding->out, second, encoding->order);
}

/* Exactly `wanted` words, or enough of them to overflow the record. */
static void put_words(pfz_encoding *encoding, const uint64_t *words, size_t count, uint64_t wanted)
{
    for (size_t i = 0; i < PFZ_MIN(wanted, PFZ_RECORD_MAX_SIZE / 8 + 1); i++)
        put_word(encoding, i < count ? words[i] : 0);
}

static uint64_t pack_branch_flags(const pfz_branch *entry, pfz_byte_order order)
{
    uint64_t word = 0;
    unsigned used = 0;
    for (size_t i = 0; i < PFZ_COUNT(pfz_branch_flags); i++) {
        const pfz_branch_flag *flag = &pfz_branch_flags[i];
        uint64_t value = pfz_member_load(&flag->member, entry) & pfz_low_bits(flag->width);
        word |= value << (order == PFZ_BIG_ENDIAN ? 64 - used - flag->width : used);
        used += flag->width;
    }
    return word;
}

static void put_branches(pfz_encoding *encoding, uint64_t type, const pfz_branch_stack *stack)
{
    put_word(encoding, stack->count);
    if (type & PFZ_SAMPLE_BRANCH_HW_INDEX && (stack->count || !stack->bare))
        put_word(encoding, stack->hw_index);
    for (size_t i = 0; i < stack->count; i++) {
        put_word(encoding, stack->entries[i].from);
        put_word(encoding, stack->entries[i].to);
        put_word(encoding, pack_branch_flags(&stack->entries[i], encoding->order));
    }
    for (size_t i = 0; i < stack->count && pfz_has_branch_counters(type, stack); i++)
        put_word(encoding, stack->entries[i].counters);
}

static void put_regs(pfz_encoding *encoding, uint64_t mask, const pfz_regs *regs)
{
    put_word(encoding, regs->abi);
    if (regs->abi != PFZ_SAMPLE_REGS_ABI_NONE)
        put_words(encoding, regs->values, regs->count, pfz_popcount(mask));
    if (regs->abi & PFZ_SAMPLE_REGS_ABI_SIMD) {
        put_word(encoding, regs->vector_count);
        put_word(encoding, regs->vector_qwords);
        put_word(encoding, regs->predicate_count);
        put_word(encoding, regs->predicate_qwords);
        put_words(encoding, regs->simd, regs->simd_count, pfz_simd_word_count(regs));
    }
}

static void put_sized_bytes(pfz_encoding *encoding, pfz_bytes bytes)
{
    put_word(encoding, bytes.size);
    pfz_put_padded(encoding->out, bytes, bytes.size);
}

/* `id` stands for both, unless the sample was decoded with the two of them. */
static uint64_t identifier_of(const pfz_sample *sample)
{
    bool has_both = sample->fields & PFZ_SAMPLE_ID && sample->fields & PFZ_SAMPLE_IDENTIFIER;
    return has_both || !sample->id ? sample->identifier : sample->id;
}

static void put_field(const pfz_sample_field *field, const pfz_layout *layout,
                      pfz_encoding *encoding, const pfz_sample *sample)
{
    const void *from = (const uint8_t *)sample + field->at;
    switch (field->shape) {
    case PFZ_SHAPE_DECIMAL_WORD:
    case PFZ_SHAPE_HEX_WORD:
        put_word(encoding,
                 from == &sample->identifier ? identifier_of(sample) : *(const uint64_t *)from);
        break;
    case PFZ_SHAPE_TID:
        put_pair(encoding, (uint32_t)sample->pid, (uint32_t)sample->tid);
        break;
    case PFZ_SHAPE_CPU:
        put_pair(encoding, sample->cpu, sample->cpu_reserved);
        break;
    case PFZ_SHAPE_READ:
        pfz_put_read_values(encoding, from);
        break;
    case PFZ_SHAPE_CALLCHAIN:
        put_word(encoding, sample->callchain_count);
        put_words(encoding, sample->callchain, sample->callchain_count, sample->callchain_count);
        break;
    case PFZ_SHAPE_RAW: {
        /* A kernel pads the data to end on a word, so it never writes none. */
        size_t size = sample->raw.data || sample->raw.size ? sample->raw.size : 4;
        pfz_buf_put32(encoding->out, (uint32_t)size, encoding->order);
        pfz_put_padded(encoding->out, sample->raw, size);
        break;
    }
    case PFZ_SHAPE_BRANCHES:
        put_branches(encoding, layout->branch_sample_type, from);
        break;
    case PFZ_SHAPE_REGS:
        put_regs(encoding, from == &sample->regs_user ? layout->regs_user : layout->regs_intr,
                 from);
        break;
    case PFZ_SHAPE_STACK:
        put_sized_bytes(encoding, sample->stack_user);
        if (sample->stack_user.size)
            put_word(encoding, sample->stack_user_used);
        break;
    case PFZ_SHAPE_WEIGHT:
        put_word(encoding, layout->sample_fields & PFZ_SAMPLE_WEIGHT_STRUCT
                               ? (sample->weight & UINT32_MAX) | (uint64_t)sample->weight2 << 32 |
                                     (uint64_t)sample->weight3 << 48
                               : sample->weight);
        break;
    case PFZ_SHAPE_AUX:
        put_sized_bytes(encoding, sample->aux);
        break;
    }
}

void pfz_sample_encode(const pfz_layout *layout, bool trailer, pfz_encoding *encoding,
                       const pfz_sample *sample)
{
    const uint8_t *steps = trailer ? layout->trailer_steps : layout->sample_steps;
    size_t count = trailer ? layout->trailer_step_count : layout->sample_step_count;
    for (size_t i = 0; i < count; i++)
        put_field(&pfz_sample_fields[steps[i]], layout, encoding, sample);
}
