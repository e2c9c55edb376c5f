#include "harness/recording.h"

#include "lib/attr/attr.h"

static uint64_t digest_words(uint64_t digest, const uint64_t *words, size_t count)
{
    return digest_bytes(digest, words, count * sizeof *words);
}

static uint64_t digest_span(uint64_t digest, pfz_bytes bytes)
{
    return digest_bytes(digest, bytes.data, bytes.size);
}

uint64_t digest_attr(uint64_t digest, const pfz_attr *attr)
{
    size_t used = PFZ_MAX(pfz_attr_used_length(attr), 8);
    return digest_bytes(digest_bytes(digest, attr->bytes, 4), attr->bytes + 8, used - 8);
}

static uint64_t digest_read(uint64_t digest, const pfz_read_values *values)
{
    digest = digest_number(digest_number(digest, values->time_enabled), values->time_running);
    return digest_bytes(digest, values->counters, values->count * sizeof *values->counters);
}

static uint64_t digest_regs(uint64_t digest, const pfz_regs *regs)
{
    const uint64_t numbers[] = {regs->abi,
                                regs->mask,
                                regs->vector_count,
                                regs->vector_qwords,
                                regs->predicate_count,
                                regs->predicate_qwords};
    digest = digest_words(digest, numbers, PFZ_COUNT(numbers));
    return digest_words(digest_words(digest, regs->values, regs->count), regs->simd,
                        regs->simd_count);
}

static uint64_t digest_branches(uint64_t digest, const pfz_branch_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const pfz_branch *entry = &stack->entries[i];
        const uint64_t numbers[] = {
            entry->from,      entry->to,           entry->counters,    entry->reserved,
            entry->cycles,    entry->mispredicted, entry->predicted,   entry->in_transaction,
            entry->aborted,   entry->type,         entry->speculation, entry->new_type,
            entry->privilege,
        };
        digest = digest_words(digest, numbers, PFZ_COUNT(numbers));
    }
    return digest_number(digest, stack->hw_index);
}

static uint64_t digest_field(uint64_t digest, const pfz_sample_field *field,
                             const pfz_sample *sample)
{
    const void *at = (const uint8_t *)sample + field->at;
    switch (field->shape) {
    case PFZ_SHAPE_DECIMAL_WORD:
    case PFZ_SHAPE_HEX_WORD:
        break;
    case PFZ_SHAPE_TID:
        return digest_number(digest_number(digest, (uint32_t)sample->pid), (uint32_t)sample->tid);
    case PFZ_SHAPE_CPU:
        return digest_number(digest_number(digest, sample->cpu), sample->cpu_reserved);
    case PFZ_SHAPE_READ:
        return digest_read(digest, at);
    case PFZ_SHAPE_CALLCHAIN:
        return digest_words(digest, sample->callchain, sample->callchain_count);
    case PFZ_SHAPE_RAW:
    case PFZ_SHAPE_AUX:
        return digest_span(digest, *(const pfz_bytes *)at);
    case PFZ_SHAPE_BRANCHES:
        return digest_branches(digest, at);
    case PFZ_SHAPE_REGS:
        return digest_regs(digest, at);
    case PFZ_SHAPE_STACK:
        REQUIRE(sample->stack_user_used <= sample->stack_user.size);
        return digest_number(digest_span(digest, sample->stack_user), sample->stack_user_used);
    case PFZ_SHAPE_WEIGHT:
        digest = digest_number(digest_number(digest, sample->weight2), sample->weight3);
        break;
    }
    return digest_number(digest, *(const uint64_t *)at);
}

static uint64_t digest_member(uint64_t digest, const pfz_member *member, const void *body,
                              uint16_t misc)
{
    const void *at = (const uint8_t *)body + member->at;
    switch (member->kind) {
    case PFZ_MEMBER_UNSIGNED:
    case PFZ_MEMBER_SIGNED:
    case PFZ_MEMBER_HEX:
    case PFZ_MEMBER_REAL:
        return digest_bytes(digest, at, member->size);
    case PFZ_MEMBER_STRING:
    case PFZ_MEMBER_FIXED_STRING:
    case PFZ_MEMBER_COUNTED_STRING:
        return digest_string(digest, pfz_member_pointer(member, body));
    case PFZ_MEMBER_BYTES:
        return digest_span(digest, *(const pfz_bytes *)at);
    case PFZ_MEMBER_ARRAY:
    case PFZ_MEMBER_STRUCT: {
        const uint8_t *values = pfz_member_pointer(member, body);
        size_t count = member->kind == PFZ_MEMBER_ARRAY ? pfz_member_count(member, body) : 1;
        for (size_t i = 0; i < count; i++)
            digest = digest_members(digest, member->element,
                                    values + i * member->element->struct_size, misc);
        return digest_number(digest, count);
    }
    case PFZ_MEMBER_MISC_FLAG:
    case PFZ_MEMBER_MORE:
        return digest_number(digest, *(const bool *)at);
    case PFZ_MEMBER_ATTR:
        return digest_attr(digest, pfz_member_pointer(member, body));
    case PFZ_MEMBER_READ_VALUES:
        return digest_read(digest, at);
    case PFZ_MEMBER_COUNT:
    case PFZ_MEMBER_PADDING:
    case PFZ_MEMBER_ALIGN:
        break;
    }
    return digest;
}

uint64_t digest_members(uint64_t digest, const pfz_schema *schema, const void *body, uint16_t misc)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (member->when && !member->when(body, misc))
            continue;
        digest = digest_member(digest, member, body, misc);
        if (pfz_member_ends(member, body))
            break;
    }
    return digest;
}

bool has_guessed_layout(const pfz_record *record)
{
    return record->sample->branches.bare;
}

uint64_t digest_record(uint64_t digest, const pfz_record *record)
{
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    const pfz_sample *sample = record->sample;
    digest = digest_number(digest_number(digest, record->type), record->misc);
    if (kind && kind->schema)
        digest = digest_members(digest, kind->schema, record->body, record->misc);
    uint64_t left = sample->fields;
    for (const pfz_sample_field *field = pfz_sample_fields; left; field++) {
        if (left & field->bits)
            digest = digest_field(digest, field, sample);
        left &= ~(uint64_t)field->bits;
    }
    digest = digest_number(digest, sample->fields);
    return digest_span(digest_span(digest, record->extra), record->payload);
}
